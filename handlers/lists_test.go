package handlers_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/internal/pagetest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

// column reads one column of a table that was exported.
func column(t *testing.T, page *pagetest.Page, name string) string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(page.Expect(http.StatusOK).Body, "\uFEFF"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var cells []string
	for _, row := range rows[1:] {
		cells = append(cells, row[slices.Index(rows[0], name)])
	}
	return strings.Join(cells, " | ")
}

func TestBookingsAreFoundSortedAndExported(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	for i, b := range []struct {
		who, name, site string
		hosts           int
	}{{"member", "Übung 100%", "north", 3}, {"member", "=wing()", "south", 1}, {"lead", "Wing_tip [a]*", "north", 2}, {"other", "Wing of others", "north", 1}} {
		p.book(b.who, fmt.Sprintf("what=hosts/%s&count=%d&duration=1h&start=2027-03-%02dT00:00&name=%s", b.site, b.hosts, 2+i, url.QueryEscape(b.name)))
	}
	for query, want := range map[string]string{
		"":                              "Übung 100% | '=wing() | Wing_tip [a]*",
		"whose=":                        "Übung 100% | '=wing()",
		"q=WING":                        "'=wing() | Wing_tip [a]*",
		"q=wing+lead@":                  "Wing_tip [a]*",
		"q=übung":                       "Übung 100%",
		"q=ü*":                          "",
		"q=ü.":                          "",
		"q=ü[(%5C":                      "",
		"q=%25":                         "Übung 100%",
		"q=_":                           "Wing_tip [a]*",
		"q=%232":                        "'=wing()",
		"q=%00%ff'":                     "",
		"site=south":                    "'=wing()",
		"community=biology":             "",
		"from=2027-03-03&to=2027-03-03": "'=wing()",
		"sort=cost":                     "'=wing() | Wing_tip [a]* | Übung 100%",
		"sort=-start&page=7":            "Wing_tip [a]* | '=wing() | Übung 100%",
		"sort=1%3Bdrop":                 "Übung 100% | '=wing() | Wing_tip [a]*",
	} {
		if got := column(t, p.as("member").Get("/bookings?"+query+"&whose=all&export=bookings"), "Name"); got != want {
			t.Errorf("%s: %s, want %s", query, got, want)
		}
	}
	found := p.as("member").Get("/bookings?whose=all").Press("Find", "q", "wing", "sort", "-cost").Expect(http.StatusOK, "2 rows", "Wing_tip").Lacks("Übung")
	if got := column(t, found.Follow("Export"), "Start"); got != "2027-03-03T23:00:00Z | 2027-03-02T23:00:00Z" {
		t.Error(got)
	}
	found.Follow("Past").Expect(http.StatusOK, "Nothing matches").Follow("Show the whole list").Expect(http.StatusOK, "No past bookings")
	p.as("member").Get("/bookings?from=yesterday").Expect(http.StatusUnprocessableEntity, "such as 2027-03-22")
	p.as("member").Get("/bookings?site=west").Expect(http.StatusUnprocessableEntity, "no site called")
	p.as("member").Get("/bookings?export=members").Expect(http.StatusNotFound)
	p.as("").Get("/bookings?export=bookings").Expect(http.StatusUnauthorized)
}

func TestAListAtHandIsFoundSortedAndPaged(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	people := newPeoplePagesIn(t, p.World)
	for n := range 60 {
		if _, err := people.access.Invite(t.Context(), models.System(), "physics", fmt.Sprintf("student%d@example.org", n), models.RoleMember); err != nil {
			t.Fatal(err)
		}
	}
	lead := pagetest.New(t, people.server, p.Actor("lead@example.org"))
	first := lead.Get("/communities/physics").Press("Find", "q", "Student", "sort", "-name").Expect(http.StatusOK, "Rows 1 to 50 of 60", "student59@").Lacks("student9@")
	first.Follow("Next").Expect(http.StatusOK, "Rows 51 to 60 of 60", "student9@").Follow("Previous").Expect(http.StatusOK, "Rows 1 to 50")
	lead.Get("/communities/physics?page=99").Expect(http.StatusOK, "Rows 51 to 62 of 62")
	if got := column(t, lead.Get("/communities/physics?role=admin").Follow("Export members"), "Email"); got != "lead@example.org" {
		t.Error(got)
	}
	pagetest.New(t, people.server, p.Actor("other@example.org")).Get("/communities/physics?export=members").Expect(http.StatusForbidden)
}

func TestTheAuditShowsAdminsTheirOwnCommunity(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	people := access.New(p.Store, p.Clock)
	handlers.Members{Access: people}.Mount(p.server)
	p.book("member", "what=hosts/north&when=soon&name=Ours")
	p.book("other", "what=hosts/north&when=soon&name=Theirs")
	if _, err := people.Invite(t.Context(), p.Actor("lead@example.org"), "physics", "guest@example.org", models.RoleMember); err != nil {
		t.Fatal(err)
	}
	p.as("lead").Get("/audit").Expect(http.StatusOK, "member@example.org Ours", "Invited guest@example.org").Lacks("Theirs", "north")
	p.as("lead").Get("/audit?community=biology").Expect(http.StatusOK, "Nothing matches")
	p.as("operator").Get("/audit").Expect(http.StatusOK, "Ours", "Theirs", "Added site north")
	for query, want := range map[string]string{
		"by=people":                        "lead@example.org | other@example.org | member@example.org",
		"by=people&about=other+things":     "lead@example.org",
		"q=booked&sort=when&to=2027-03-01": "member@example.org | other@example.org",
		"from=2027-03-02":                  "",
	} {
		if got := column(t, p.as("operator").Get("/audit?export=changes&"+query), "Who"); got != want {
			t.Errorf("%s: %s, want %s", query, got, want)
		}
	}
}

func TestALongListIsExportedWholeAndInOrder(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	handlers.Members{Access: access.New(p.Store, p.Clock)}.Mount(p.server)
	const count = 450
	must.Get(booking.New(p.Store, p.Calendar).Book(t.Context(), p.Actor("member@example.org"), models.Request{
		Name: "Daily", Start: p.Calendar.Now().Add(models.Day), Duration: models.Hour, Parts: []models.Part{{Hosts: 1}},
		Repeat: &models.Repeat{Rule: fmt.Sprint("FREQ=DAILY;COUNT=", count)},
	}, ""))
	var rising []string
	for id := 1; id <= count; id++ {
		rising = append(rising, strconv.Itoa(id))
	}
	falling := slices.Clone(rising)
	slices.Reverse(falling)
	for address, want := range map[string][]string{
		"/bookings?whose=all&export=bookings":             rising,
		"/bookings?whose=all&sort=-start&export=bookings": falling,
		"/audit?q=daily&sort=when&export=changes":         rising,
		"/audit?q=daily&export=changes":                   falling,
	} {
		if got := column(t, p.as("lead").Get(address), "Booking"); got != strings.Join(want, " | ") {
			t.Errorf("%s has %s", address, got)
		}
	}
}
