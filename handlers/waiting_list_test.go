package handlers_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestARefusalLeadsToTheWaitingListAndThenToTheBooking(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	const allOfSouth = "what=hosts/south&count=4&start=2027-03-02T10:00&duration=2h"
	taken, member := p.book("other", allOfSouth), p.as("member")
	member.Get("/waiting-list").Expect(http.StatusOK, "You are waiting for nothing")
	refused := member.Get("/book?name=Wing&"+allOfSouth).Expect(http.StatusOK, "Or wait for it", "For up to 128.00 credits, until Tue 2 Mar, 10:00 CET")
	refused.Press("Tell me", "expires", "2027-03-02T11:00").Expect(http.StatusUnprocessableEntity, "between now and the booking's latest start")
	refused.Press("Book it when").Expect(http.StatusOK, "Berth books it for up to 128.00 credits")
	refused.Press("Tell me", "expires", "2027-03-02T08:00").Expect(http.StatusOK, "1 row", "You will be told, until Tue 2 Mar, 08:00 CET").Lacks("Book it")

	taken.Follow("Cancel").Press("Cancel")
	if err := p.Waitlist().ServeWaitingList(t.Context()); err != nil {
		t.Fatal(err)
	}
	free := member.Get("/waiting-list").Expect(http.StatusOK, "free now", "For 128.00 credits")
	otherTab := member.Get("/waiting-list")
	free.Press("Book it").Expect(http.StatusOK, "Booked for Tue 2 Mar, 10:00–12:00 CET", "It came from the waiting list")
	otherTab.Press("Book it").Expect(http.StatusConflict, "it is booked")
	member.Get("/book?repeat=FREQ%3DDAILY&until=2027-03-03&"+allOfSouth).Expect(http.StatusOK, "does not fit").Lacks("Or wait for it")
}

func TestAnEntryIsNotBookedAtAPriceThatItsPageDidNotShow(t *testing.T) {
	p := newWholePortal(t)
	const allOfSouth = "what=hosts/south&count=4&start=2027-03-02T10:00&duration=2h"
	serve := func() {
		if err := p.Waitlist().ServeWaitingList(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	taken := p.book("other", allOfSouth)
	p.as("member").Get("/book?" + allOfSouth).Press("Tell me")
	taken.Follow("Cancel").Press("Cancel")
	serve()
	cheap := p.as("member").Get("/waiting-list").Expect(http.StatusOK, "For 128.00 credits")

	p.Clock.Advance(time.Hour)
	taken = p.book("other", allOfSouth)
	serve()
	p.as("operator").Get("/contracts/physics-silver/amend").Press("Save without", "prices.core_hour", "2")
	taken.Follow("Cancel").Press("Cancel")
	serve()
	cheap.Press("Book it").Expect(http.StatusConflict, "Nothing was done", "For 256.00 credits").Press("Book it").Expect(http.StatusOK, "256.00 credits set aside")
}
