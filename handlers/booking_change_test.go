package handlers_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestChangeIsPricedBeforeItIsMade(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	page := p.book("member", allOfSouth)
	for _, step := range []struct{ field, value, price, button, after string }{
		{"duration", "3 h", "64.00 credits more", "Extend", "10:00–13:00 CET; it was Tue 2 Mar, 10:00–12:00 CET. It costs 192.00 credits instead of 128"},
		{"start", "2027-03-03T14:00", "Same price", "Move", "is now Wed 3 Mar, 14:00–17:00 CET"},
		{"duration", "30 min", "160.00 credits back", "Shorten", "is now Wed 3 Mar, 14:00–14:30 CET"},
	} {
		before := p.shownOn(page).Span
		priced := page.Press("Check time and price", step.field, step.value).Expect(http.StatusOK, step.price)
		if p.shownOn(page).Span != before {
			t.Fatal("asking for the price changed the booking")
		}
		page = priced.Press(step.button).Expect(http.StatusOK, step.after)
	}
	page.Press("Check time and price").Expect(http.StatusUnprocessableEntity, "already has")
	if message := page.Press("Check time and price", "start", "2027-01-01T00:00").Message("start"); !strings.Contains(message, "has passed") {
		t.Errorf("a move into the past says %q", message)
	}
}

func TestRefusedMoveOffersATimeThatWorksAndLeadsBackToTheCalendar(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	p.book("other", allOfSouth)
	here := p.book("member", "what=hosts/south&duration=2h&start=2027-03-04T10:00").URL.Path
	member := p.as("member")
	member.Send(http.MethodPost, here+"/change", "start=2027-03-02T11:00").Expect(http.StatusConflict, "this needs 1, and can have none.")
	member.Get(here+"/change?start=2027-03-02T11:00").Press("Move").Expect(http.StatusOK, "is now Tue 2 Mar, 12:00–14:00 CET")
	if back := member.Send(http.MethodPost, here+"/change", "end=2027-03-02T15:00&calendar=view%3Dweek"); back.URL.RequestURI() != "/calendar?view=week" {
		t.Errorf("a drag ended at %s", back.URL)
	}
	member.Get(here).Expect(http.StatusOK, "Tue 2 Mar, 12:00–15:00 CET")
}

func TestExtendingInTheRepeatedHourDoesNotMoveTheBooking(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	const secondHalfPastTwo = "2027-10-31T01:30:00Z"
	extended := p.book("member", "start="+secondHalfPastTwo).Press("Check time and price", "duration", "2h").Press("Extend")
	if b := p.shownOn(extended); b.Start.String() != secondHalfPastTwo || b.Length() != 2*models.Hour {
		t.Errorf("it is now %s for %s", b.Start, b.Length())
	}
}

func TestRenamePageKeepsWhatWasTyped(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	renamed := p.book("member", oneAtNorth).Press("Rename", "name", "100% done; %s").Expect(http.StatusOK, "Renamed to “100% done; %s”")
	long := strings.Repeat("x", 201)
	if back := renamed.Press("Rename", "name", long).Expect(http.StatusUnprocessableEntity, "at most 200"); back.Value("name") != long {
		t.Errorf("the name came back as %q", back.Value("name"))
	}
}

func TestCancellingAndReleasingSayWhatComesBack(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	p.book("member", allOfSouth).Follow("Cancel").Expect(http.StatusOK, "You get back 128.00 credits of 128.00 credits").
		Press("Cancel the booking").Expect(http.StatusOK, "Cancelled. 128.00 credits went back to physics-silver").Lacks("Check time and price")

	running := p.book("member", "what=hosts/south&duration=2h")
	p.advance(p.shownOn(running).ID, 30*time.Minute, models.Starting, models.Active)
	p.as("member").Get(running.URL.Path).Expect(http.StatusOK, "Ends in 1 h 30 min").
		Follow("Release early").Expect(http.StatusOK, "You get back 24.00 credits of 32.00 credits").
		Press("Release now").Expect(http.StatusOK, "Released. 24.00 credits went back")
}

func TestNewsReplacesTheFormsOnlyWhenTheBookingHasChanged(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	b := p.shownOn(p.book("member", "when=soon"))
	news := fmt.Sprintf("/bookings/%s/news?seen=%d", b.ID, b.Sequence)
	p.as("member").Get(news).Expect(http.StatusOK, "Starts now").Lacks("Rename")
	p.advance(b.ID, 0, models.Starting, models.Active)
	p.as("member").Get(news).Expect(http.StatusOK, "active", "Release early", "Rename")
}

func TestBookingListIsPagedAndSortedIntoTabs(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	p.as("member").Get("/bookings").Expect(http.StatusOK, "Nothing is coming up")
	past := p.shownOn(p.book("member", "when=soon&name=Finished"))
	p.advance(past.ID, time.Hour, models.Starting, models.Active)
	p.advance(past.ID, 0, models.Ending, models.Done)
	p.book("member", oneAtNorth+"&name=Dropped").Follow("Cancel").Press("Cancel")
	p.book("lead", oneAtNorth+"&name=Colleague")
	p.book("other", oneAtNorth+"&name=Secret")
	for day := range 51 {
		p.book("member", fmt.Sprintf("start=%sT10:00&name=Day-%02d", time.Date(2027, time.March, 3+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), day))
	}
	list := p.as("member").Get("/bookings").Expect(http.StatusOK, "Day-00", "Day-49").Lacks("Day-50", "Colleague", "Finished", "Dropped")
	list.Follow("Next").Expect(http.StatusOK, "Day-50", "Rows 51 to 51 of 51").Lacks("Day-49", "Next")
	list.Follow("My communities").Expect(http.StatusOK, "Colleague").Lacks("Secret")
	list.Follow("Past").Expect(http.StatusOK, "Finished").Lacks("Day-", "Dropped")
	list.Follow("Cancelled").Expect(http.StatusOK, "Dropped").Lacks("Day-", "Finished")
}
