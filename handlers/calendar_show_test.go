package handlers_test

import (
	"net/http"
	"testing"

	"github.com/berth-portal/berth/handlers/internal/pagetest"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/views"
)

func TestCalendarShowsOtherCommunitiesOnlyAsBusyInEveryView(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	p.book("other", allOfSouth+"&name=Secret")
	p.book("member", oneAtNorth+"&name=%3C/script%3EWing")
	for _, view := range []string{"timeline", "week", "month", "agenda"} {
		p.as("member").Get("/calendar?view="+view).
			Expect(http.StatusOK, "Busy 4 hosts at south Tue 2 Mar, 10:00–12:00 CET", "</script>Wing yours 1 host at north").
			Lacks("Secret", "biology", "other@", "/bookings/1")
	}
}

func TestCalendarCountsAHostOnceHoweverManyPartsShareIt(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	p.book("member", "name=Wing&start=2027-03-02T10:00&what=hosts/south&take=instances&what2=hosts/south&take2=instances&count2=1")
	p.as("member").Get("/calendar?view=agenda").Expect(http.StatusOK, "Wing yours 1 host at south")
}

func TestCalendarKeepsItsFiltersFromPageToPage(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	p.book("member", "what=hosts/north&start=2027-04-20T10:00&name=Northern")
	p.book("member", "what=hosts/south&start=2027-04-20T10:00&name=Southern")
	p.as("member").Get("/calendar?date=2027-03-31").Press("Show", "site", "south").Follow("Month").Expect(http.StatusOK, "March 2027").
		Follow("›").Expect(http.StatusOK, "April 2027", "Southern", "America/Chicago").Lacks("Northern").
		Follow("Clear").Expect(http.StatusOK, "Southern", "Northern")
	p.as("member").Get("/calendar?view=week&date=2026-01-01").Expect(http.StatusOK, "29 Dec – 4 Jan 2026").Lacks("Free capacity")
	for _, query := range []string{"site=atlantis", "class=tiny", "pool=lake", "community=biology", "date=tomorrow", "page=x", "site=%00"} {
		p.as("member").Get("/calendar?"+query).Expect(http.StatusUnprocessableEntity, "Please check")
	}
}

func TestChartTellsTheCountAndFillsInTheForm(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	p.book("other", "what=hosts/south&count=3&duration=2h&start=2027-03-02T10:00")
	for _, address := range []string{"/", "/book", "/calendar"} {
		form := p.as("member").Get(address).Follow("1 of 4 hosts free, Tue 2 Mar, 10:00–12:00 CET").Expect(http.StatusOK, "Pick a slot")
		if form.Value("what") != "hosts/south/16c-64GiB" || form.Value("start") != "2027-03-02T10:00" {
			t.Errorf("%s led to %s at %s", address, form.Value("what"), form.Value("start"))
		}
	}
}

func TestHomeSuitsItsVisitor(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation, views.Suggestion{Title: "Try this", Link: "/book?when=soon"})
	p.as("").Get("/").Expect(http.StatusOK, "on one calendar", "Sign in").Lacks("north", "Bookings")
	p.as("newcomer").Get("/").Expect(http.StatusOK, "Join a community", "newcomer@example.org").Lacks("Operate")
	p.as("north-operator").Get("/").Expect(http.StatusOK, "Operate", "Maintenance").Lacks("Steps")
	p.as("operator").Get("/").Expect(http.StatusOK, "Steps")
	p.book("member", allOfSouth+"&name=Wing")
	p.as("member").Get("/").Expect(http.StatusOK, "“Wing” starts in 25 h.", "99,872.00 credits left").
		Follow("Try this").Expect(http.StatusOK, "Pick a slot")

	empty := newResearchPortal(t, "")
	for _, address := range []string{"/", "/book", "/calendar"} {
		empty.as("newcomer").Get(address).Expect(http.StatusOK, "nothing to book yet", "berth admin apply")
	}
}

func TestViewersZoneIsTheirChoiceThenTheBrowsersThenUTC(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	here := p.book("member", allOfSouth).URL.Path
	for _, c := range []struct{ chosen, cookie, want string }{
		{"Asia/Dubai", "America/Chicago", "13:00–15:00 UTC+04"},
		{"", "America/Chicago", "03:00–05:00 CST 2 h"}, // and not again as the site's
		{"", "../etc/passwd", "09:00–11:00 UTC"},
		{"", "Local", "09:00–11:00 UTC"},
	} {
		actor := p.Actor("member@example.org")
		actor.TimeZone = c.chosen
		pagetest.New(t, p.server, actor).Get(here, "Cookie", "berth_zone="+c.cookie).Expect(http.StatusOK, "When Tue 2 Mar, "+c.want)
	}
}
