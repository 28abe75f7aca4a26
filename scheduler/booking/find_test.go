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
