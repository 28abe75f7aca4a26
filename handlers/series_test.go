package handlers_test

import (
	"net/http"
	"testing"

	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestASeriesIsPreviewedChangedAndCancelledOnItsPages(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	p.book("member", "what=hosts/south&count=1&start=2027-03-09T09:00&duration=1h")
	p.book("member", "what=hosts/south&count=1&start=2027-03-23T11:00&duration=1h")
	first := p.as("member").Get("/book?what=hosts/south&count=4&start=2027-03-02T09:00&repeat=FREQ%3DWEEKLY&until=2027-03-23").
		Expect(http.StatusOK, "4 times", "Not enough hosts at south: this needs 4, and can have only 3.", "left out", "3 of the 4 times", "192.00 credits").
		Press("Book Tue 2 Mar, 09:00").Expect(http.StatusOK, "Booked 3 times, with 192.00 credits", "1 of 3 in a series", "Every week, by the clocks of Europe/Berlin")
	first.Press("Check time and price", "start", "2027-03-02T11:00", "scope", "all").Expect(http.StatusOK, "2 of the 3 times", "left as it is").
		Press("Change those that fit").Expect(http.StatusOK, "Changed 2 of 3 occurrences", "Tue 16 Mar, 11:00", "Tue 23 Mar, 09:00").
		Follow("Tue 16 Mar").Follow("Cancel").Follow("This and the following").Expect(http.StatusOK, "Cancel 2 occurrences", "Tue 16 Mar", "Tue 23 Mar", "128.00 credits").
		Press("Cancel them").Expect(http.StatusOK, "Cancelled 2 bookings")
}

func TestASeriesEndsOnTheDateThatWasTyped(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	const daily = "/book?what=hosts/south&start=2027-07-09T03:00:00Z&repeat=FREQ%3DDAILY&repeat_zone=America/Los_Angeles"
	p.as("member").Get(daily+"&until=2027-07-10").Expect(http.StatusOK, "3 times", "The first of 3")
	p.as("member").Get(daily).Expect(http.StatusUnprocessableEntity, "Say how many times, or until when")
	p.as("member").Get(daily+"&times=900").Expect(http.StatusUnprocessableEntity, "as far ahead as can be booked")
}
