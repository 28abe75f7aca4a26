package handlers_test

import (
	"net/http"
	"testing"

	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/views"
)

const bronzeAndGold = `
communities:
  - name: physics
    admins: [lead@example.org]
    members: [member@example.org]
    contracts: [{name: physics-bronze, tier: bronze}, {name: physics-gold, tier: gold}]
`

func (p *researchPortal) pass() {
	if _, err := p.queues.Pass(p.t.Context()); err != nil {
		p.t.Fatal(err)
	}
}

func TestQueuePages(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	p.Apply(bronzeAndGold)
	p.book("member", "what=hosts/south&count=4&duration=2h&when=soon")
	page := p.as("member").Get("/book?what=hosts/south&count=2&contract=physics-bronze&duration=&name=Secret").
		Expect(http.StatusOK, "Join the queue", "It has no end").Press("Queue").Expect(http.StatusOK, "Queued, with", "No set time", "is then queued again")
	page.Lacks("Add to my calendar", "Raise its priority", "1970")
	here := views.BookingPath(p.shownOn(page).ID)
	p.pass()

	p.as("member").Get(here).Expect(http.StatusOK, "1 in the", "11:00", "There is no room for its whole length yet")
	p.as("member").Get("/queue").Expect(http.StatusOK, "Secret", "No end", "11:00")
	p.as("member").Get("/calendar").Expect(http.StatusOK, "Tentative: Secret")
	p.as("member").Get("/bookings").Expect(http.StatusOK, "Secret", "No set time").Lacks("1970")
	for _, address := range []string{"/queue", "/calendar"} {
		p.as("other").Get(address).Expect(http.StatusOK).Lacks("Secret", "member@example.org", here)
	}
	for role, want := range map[string]int{"other": 404, "north-operator": 404, "member": 403, "lead": 403, "operator": 200} {
		p.as(role).Send(http.MethodPost, here+"/priority", "").Expect(want)
	}
	p.as("operator").Get(here).Expect(http.StatusOK, "Raised its priority").Press("Give it its ordinary priority").Expect(http.StatusOK, "Raise its priority")
	p.as("member").Get(here+"/cancel").Expect(http.StatusOK, "out of the queue").Press("Cancel").Expect(http.StatusOK, "Nothing was charged").Lacks("1970")
}

func TestAnUrgentSlotSaysWhatItDisplaces(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	p.Apply(bronzeAndGold)
	p.as("member").Get("/book?what=hosts/south&count=4&contract=physics-bronze&duration=2h").Press("Queue").Expect(http.StatusOK)
	p.pass()
	p.as("member").Get("/book?what=hosts/south&count=1&contract=physics-gold&when=urgent").
		Expect(http.StatusOK, "1 best-effort booking on 64 cores").Press("Book").Expect(http.StatusOK, "Booked for")
	p.as("member").Get("/book?what=hosts/south&count=4&contract=physics-gold&when=urgent").
		Expect(http.StatusOK, "That does not fit", "This would work instead").Press("Book").Expect(http.StatusOK, "Booked for")
}
