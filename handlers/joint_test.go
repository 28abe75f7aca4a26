package handlers_test

import (
	"net/http"
	"testing"

	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/views"
)

func TestABookingsPageSaysHowItWasPlacedJointly(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	p.Apply(bronzeAndGold + `
sites:
  - {name: north, queue: joint}
  - {name: south, queue: joint, hosts: [{names: "s[01-04]", cores: 16, memory: 64GiB, speed: 2}]}`)
	const ask = "/book?what=hosts&contract=physics-gold&duration=2h&when=queued"
	member := p.as("member")
	member.Get(ask+"&count=2&computing_share=80&task_bandwidth=fast").Expect(http.StatusUnprocessableEntity, "Write a number from 0 to 1", "bits a second")
	page := member.Get(ask+"&count=2&computing_share=0.8&task_bandwidth=100Mb/s").Press("Queue").
		Expect(http.StatusOK, "Compute for 80% of the time, and each sends 100Mb/s").Lacks("Placed jointly")
	p.pass()
	member.Get(views.BookingPath(p.shownOn(page).ID)).
		Expect(http.StatusOK, "2 hosts at south", "By local search", "No solver is installed", "40% shorter", "Left the queue, placed by local search")

	member.Get(views.BookingPath(p.shownOn(page).ID)+"/why").Expect(http.StatusOK, "chosen by joint allocation").Lacks("worst-fit")

	member.Get("/book?what=hosts/south&count=4&contract=physics-gold&duration=2h&when=queued").Press("Queue")
	p.pass()
	member.Get("/queue").Expect(http.StatusOK, "north, south", "All that fits starts together")
}
