package handlers_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/features/feeds"
	"github.com/berth-portal/berth/scheduler/features/notices"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

// newNoticePortal is the research portal as in the demo, with a colleague whom an admin has invited.
func newNoticePortal(t *testing.T) (p *researchPortal, deliver func()) {
	p = newResearchPortal(t, schedulertest.Federation)
	service, people := &notices.Service{Store: p.Store, Calendar: p.Calendar, Demo: true}, access.New(p.Store, p.Clock)
	handlers.NoticePages{Notices: service}.Mount(p.server)
	handlers.Members{Access: people, Sharing: p.Sharing(), Feeds: feeds.New(p.Store, p.Calendar)}.Mount(p.server)
	if _, err := people.Invite(t.Context(), p.Actor("lead@example.org"), "physics", "colleague@example.org", models.RoleMember); err != nil {
		t.Fatal(err)
	}
	return p, func() {
		for range 2 {
			if err := service.Pass(t.Context()); err != nil {
				t.Fatal(err)
			}
			p.Clock.Advance(time.Minute)
		}
	}
}

func TestABookingIsSharedFromItsPageAndThoseAddedAreTold(t *testing.T) {
	p, deliver := newNoticePortal(t)
	colleague := p.Actor("colleague@example.org").ID.String()
	const pasted = "\"Doe, J\" <j@example.com>, K <k@example.com>; l@example.com,m@example.com\r\n\r\n N@Example.com \t"
	form := p.book("member", oneAtNorth+"&name=Review").Follow("Share")
	deliver()
	form = form.Press("Save", "description", "<b>Plots</b>", "meeting_url", "ftp://example.org", "attendees", pasted, "co_owners", colleague)
	form.Expect(http.StatusUnprocessableEntity)
	if !strings.Contains(form.Message("meeting_url"), "https://") || !strings.Contains(form.Text(), "K <k@example.com>") {
		t.Error(form.Text())
	}
	form.Press("Save", "description", "<b>Plots</b>", "meeting_url", "https://meet.example.org/r", "attendees", pasted, "co_owners", colleague).Expect(http.StatusOK,
		"<b>Plots</b>", "https://meet.example.org/r", "colleague@example.org", "j@example.com, k@example.com, l@example.com, m@example.com, n@example.com")
	deliver()

	p.as("colleague").Get("/notices?kind=shared&q=review").Expect(http.StatusOK, "Notices 2", "Shared: Review").Lacks("Changed: Review")
	home := p.as("colleague").Get("/").Expect(http.StatusOK, "Notices 2", "Review")
	inbox := home.Follow("Notices").Expect(http.StatusOK, "Membership: physics", "made you a co-owner").Lacks("Notices 2")
	inbox.Follow("Shared: Review").Expect(http.StatusOK, "Cancel")
	p.as("colleague").Get("/bookings").Expect(http.StatusOK, "Review")

	decline := p.as("member").Get("/notices/mail").Expect(http.StatusOK, "To j@example.com", "METHOD:REQUEST").Lacks("To colleague").Follow("Follow the link")
	p.as("").Send(http.MethodPost, decline.URL.Path, "List-Unsubscribe=One-Click").Expect(http.StatusOK, "no more mail")
	p.as("member").Get(form.URL.Path).Expect(http.StatusOK, "These have asked for no mail")
	p.as("").Get(decline.URL.Path).Press("Send me invitations again").Expect(http.StatusOK, "Stop mail")
}

func TestChoicesAreSavedFromThePage(t *testing.T) {
	p, deliver := newNoticePortal(t)
	p.as("member").Get("/notices/choices").Press("Save", "portal.confirmed", "", "mail.confirmed", "on").Expect(http.StatusOK, "Saved")
	p.book("member", oneAtNorth+"&name=Review")
	deliver()
	p.as("member").Get("/notices").Expect(http.StatusOK, "Nothing yet")
	p.as("member").Get("/notices/mail").Expect(http.StatusOK, "Confirmed: Review")
}

func TestARemovedMembersBookingsAreOffered(t *testing.T) {
	p, _ := newNoticePortal(t)
	booked := p.book("colleague", oneAtNorth+"&name=Review")
	offer := p.as("lead").Send(http.MethodPost, "/communities/physics/members/"+p.Actor("colleague@example.org").ID.String()+"/remove", "")
	offer.Expect(http.StatusOK, "They are removed", "colleague@example.org has 1 booking", "Review")
	offer.Press("Hand them over", "to", p.Actor("member@example.org").ID.String()).Expect(http.StatusOK, "Handed over 1 booking")
	if owner := p.shownOn(booked).Owner.Email; owner != "member@example.org" {
		t.Error(owner)
	}
}

func TestEveryNoticeRouteAsEveryRole(t *testing.T) {
	roles := [...]string{"", "newcomer", "member", "lead", "north-operator", "operator"}
	anyone := [...]int{401, 200, 200, 200, 200, 200}
	operators := func(status int) [len(roles)]int { return [...]int{401, 403, 403, 403, 403, status} }
	routes := map[string][len(roles)]int{
		"GET /notices": anyone, "POST /notices/seen": anyone, "GET /notices/choices": anyone, "POST /notices/choices": anyone,
		"GET /notices/mail":    {401, 404, 404, 404, 404, 404}, // This is not the demo.
		"GET /decline/:secret": {404, 404, 404, 404, 404, 404}, "POST /decline/:secret": {404, 404, 404, 404, 404, 404},
		"GET /operate/mail": operators(200), "POST /operate/mail/retry": operators(200),
		"POST /operate/mail/test": operators(409), "POST /operate/mail/:id/discard": operators(409),
	}
	p := newResearchPortal(t, schedulertest.Federation)
	p.server = bareServer(t, handlers.Config{Now: p.Calendar.Now})
	handlers.NoticePages{Notices: &notices.Service{Store: p.Store, Calendar: p.Calendar}}.Mount(p.server)
	for route, want := range routes {
		method, path, _ := strings.Cut(strings.Replace(route, ":id", "1", 1), " ")
		for i, role := range roles {
			if got := p.as(role).Send(method, path, "").Status; got != want[i] {
				t.Errorf("%s as %q: %d, want %d", route, role, got, want[i])
			}
		}
	}
}
