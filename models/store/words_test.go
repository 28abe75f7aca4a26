package store_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

// manyRows is enough for a word in two ranges to be rare.
const manyRows = 12_300

// storeMany adds cancelled bookings, each with one line of the log a minute after the last. Change makes some differ.
func storeMany(w *World, change func(*models.Booking, *models.Event)) {
	contract := w.Contract()
	must.OK(w, w.Store.Transaction(w.Context(), func(tx *store.Store) error {
		for id := models.ID(1); id <= manyRows; id++ {
			b := &models.Booking{
				ID: id, Name: "plain run", OwnerID: w.Member.ID, CommunityID: contract.CommunityID, ContractID: contract.ID, State: models.Cancelled, Span: Between(1, 2),
			}
			line := models.Event{At: At(0).Add(models.Seconds(id) * models.Minute), BookingID: id, Who: "Somebody", What: "Booked"}
			change(b, &line)
			must.Do(tx.AddBooking(w.Context(), b))
			must.Do(tx.Log(w.Context(), line))
		}
		return nil
	}))
}

func TestSearchesFindTheSameWithAndWithoutTheIndexOfWords(t *testing.T) {
	w := NewWorld(t)
	lead, other := w.Actor("lead@example.org"), w.Actor("other@example.org")
	storeMany(w, func(b *models.Booking, line *models.Event) {
		switch b.ID {
		case 256:
			b.Name = "Left WING"
		case 257:
			b.Name = "Überflug ΟΔΟΣ 100%"
		case 300:
			b.Parts, b.Pools = []models.Part{{Site: "south", Hosts: 1}}, map[string]int{"solver": 1}
		case 900:
			b.OwnerID = lead.ID
		case 1000:
			b.State = models.Failed
		case 1100:
			b.CommunityID = other.Communities()[0]
		case 5000:
			line.Who, line.What = "Zoë", "Broke the swing"
		case manyRows:
			b.Name = "wingtip"
		}
	})
	bookings := map[string][]models.ID{
		"wing": {256, manyRows}, "wing left": {256}, "wing plain": nil, "missing": nil, "üBERF": {257}, "οδος": {257}, "0%": {257},
		"sout": {300}, "solv": {300}, "lead@": {900}, "failed": {1000}, "biolog": {1100}, "#77": {77}, "run #77": {77}, "plain": {1, 2, 3},
	}
	lines := map[string][]models.ID{
		"wing": {manyRows, 5000, 256}, "wing:": {manyRows, 256}, "ZOË": {5000}, "missing": nil, "#77": {77}, "booked left": {256},
		"plain broke": {5000}, "somebody": {manyRows, manyRows - 1, manyRows - 2},
	}
	linesOf := func(filter models.LogFilter, text string) (ids []models.ID) {
		filter.OfBookings = new(true)
		for _, line := range must.Get(w.Store.FindEvents(w.Context(), filter, models.Search{Text: text, Take: 3})) {
			ids = append(ids, line.BookingID)
		}
		return ids
	}
	expectAll := func(when string) {
		t.Helper()
		filter := models.BookingFilter{States: []models.State{models.Cancelled, models.Failed}, WithoutRuns: true}
		for text, want := range bookings {
			if got := must.Get(w.Store.FindBookings(w.Context(), filter, models.Search{Text: text, Take: 3})); !slices.Equal(got, want) {
				t.Errorf("%s, %q finds bookings %v, want %v", when, text, got, want)
			}
		}
		for text, want := range lines {
			if got := linesOf(models.LogFilter{}, text); !slices.Equal(got, want) {
				t.Errorf("%s, %q finds the lines of %v, want %v", when, text, got, want)
			}
		}
		for span, want := range map[models.Span]string{
			Between(10, 10.02): "[601 600]", {End: At(0.05)}: "[2 1]", {Start: At(205)}: "[12300]", {Start: At(206)}: "[]",
		} {
			Equal(w, when+", the lines of "+fmt.Sprint(span), fmt.Sprint(linesOf(models.LogFilter{During: span}, "")), want)
		}
	}
	expectAll("with no index")
	must.OK(t, w.Tidy(w.Context()))
	expectAll("with the index")
	Equal(w, "a word of one range is rare", must.Get(w.Store.IsRareInBookings(w.Context(), "wing")), true)
	Equal(w, "a word of all is rare", must.Get(w.Store.IsRareInBookings(w.Context(), "plain")), false)

	changed := must.Get(w.Store.BookingWithHolds(w.Context(), 7000))
	changed.Name, changed.Parts = "Rudder", []models.Part{{Site: "north", Hosts: 1}}
	must.OK(t, w.Store.SaveBooking(w.Context(), changed))
	bookings["rudder"], bookings["north"], lines["rudder"] = []models.ID{7000}, []models.ID{7000}, []models.ID{7000}
	expectAll("after a change")
	must.OK(t, w.Tidy(w.Context()))
	expectAll("after it was indexed")
}
