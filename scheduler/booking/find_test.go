package booking_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

func TestPagesOfTheWholeBookKeepTheirOrderAcrossStates(t *testing.T) {
	w := NewWorld(t)
	soonest := make([]models.ID, 7)
	for i, hour := range []int{4, 0, 6, 2, 1, 5, 3} {
		b := w.MustBook(South(1, float64(10+hour), float64(11+hour)))
		soonest[hour] = b.ID
		if i%3 == 0 {
			must.Get(w.Cancel(w.Context(), w.Member, b.ID))
		}
	}
	latest := slices.Clone(soonest)
	slices.Reverse(latest)
	for order, want := range map[models.Order][]models.ID{models.Soonest: soonest, models.Latest: latest} {
		filter := models.BookingFilter{Order: order, States: []models.State{models.Confirmed, models.Cancelled}}
		var got []models.ID
		for skip := 0; skip < len(want); skip += 2 {
			for _, b := range must.Get(w.Find(w.Context(), models.System(), filter, models.Search{Skip: skip, Take: 2})) {
				got = append(got, b.ID)
			}
		}
		Equal(w, "bookings", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func TestPagesOfTheWholeBookAreSortedAcrossStates(t *testing.T) {
	w := NewWorld(t)
	for i, name := range []string{"b", "D", "a", "C"} {
		req := South([]int{3, 1, 4, 2}[i], float64(20-i), float64(21-i))
		req.Name = name
		if b := w.MustBook(req); i%2 == 0 {
			must.Get(w.Cancel(w.Context(), w.Member, b.ID))
		}
	}
	filter := models.BookingFilter{Order: models.Soonest, States: []models.State{models.Confirmed, models.Cancelled}}
	for search, want := range map[models.Search]string{
		{Sort: "name"}: "abCD", {Sort: "name", Descending: true}: "DCba", {Sort: "booked"}: "bDaC", {Sort: "start"}: "CaDb", {Sort: "cost", Descending: true}: "CDab",
	} {
		got := ""
		for search.Take = 1; search.Skip < 4; search.Skip++ {
			got += must.Get(w.Find(w.Context(), models.System(), filter, search))[0].Name
		}
		Equal(w, "by "+search.Sort, got, want)
	}
}

func TestAListOfSomeDaysHasBookingsThatBeganLongBefore(t *testing.T) {
	w := NewWorld(t)
	const day = 40 * 24
	w.MustBook(South(1, 9, 10*24))
	long, week := w.MustBook(South(1, 10, day+1)), w.MustBook(South(1, day+1-7*24, day+1))
	w.MustBook(South(1, day-1, day))
	filter := models.BookingFilter{Order: models.Soonest, States: []models.State{models.Confirmed, models.Active}, During: Between(day, day+24)}
	found := func() []models.ID {
		return must.Get(w.Store.FindBookings(w.Context(), filter, models.Search{Take: 10}))
	}
	Equal(w, "bookings", fmt.Sprint(found()), fmt.Sprint([]models.ID{long.ID, week.ID}))
	must.Get(w.Cancel(w.Context(), w.Member, long.ID))
	Equal(w, "without the long one", fmt.Sprint(found()), fmt.Sprint([]models.ID{week.ID}))
}
