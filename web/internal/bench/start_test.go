//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func TestManyStarts(t *testing.T) {
	const n = 200
	onBoth(t, func(t *testing.T, database string, shared bool) {
		in := apptest.Install(t, shared)
		c, due := serve(in), time.Now().Truncate(time.Second).Add(5*time.Second)
		for range n {
			book(t, c, due, 1)
		}
		watcher := services(t, in.Settings)
		if time.Now().After(due) {
			t.Fatal("they were due before they were all booked")
		}
		apptest.Await(t, "all are active", func() bool {
			waiting := models.BookingFilter{States: []models.State{models.Confirmed, models.Starting}, Limit: 1}
			return len(must.Get(watcher.Store.Bookings(t.Context(), waiting))) == 0
		})
		took := time.Since(due)
		active, early := must.Get(watcher.Store.Bookings(t.Context(), models.BookingFilter{States: []models.State{models.Active}})), 0
		for _, b := range active {
			if b.StartedAt < b.Start {
				early++
			}
		}
		report(t, database+": 200 due in one second", fmt.Sprintf("%d active in %v, %d early", len(active), rounded(took), early), "5,000 in 5 s, none early")
	})
}
