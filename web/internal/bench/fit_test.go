//go:build bench

package bench

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/web/internal/app"
)

func yearOfBookings() *workload {
	return &workload{name: "100,000", bookings: 100_000, quarters: 35_040}
}

func decadeOfBookings() *workload {
	return &workload{name: "1,000,000", bookings: 1_000_000, quarters: 350_400}
}

func TestTenfoldFit(t *testing.T) { earliestFit(t, decadeOfBookings()) }

func TestEarliestFit(t *testing.T) {
	for _, w := range []*workload{
		yearOfBookings(),
		{name: "100,000 off the grid", bookings: 100_000, quarters: 35_040, offGrid: true},
		{name: "10,000", bookings: 10_000, quarters: 3_504},
	} {
		t.Run(w.name, func(t *testing.T) { earliestFit(t, w) })
	}
}

func heap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapInuse)
}

func earliestFit(t *testing.T, w *workload) {
	a, members, _ := open(t, app.Settings{Data: t.TempDir()})
	w.allow(t, a)
	inv := must.Get(a.Store.Inventory(t.Context()))

	before, began := heap(), time.Now()
	holds := w.fill()
	numbered := slices.Clone(holds)
	for i := range numbered {
		numbered[i].ID = models.ID(i + 1)
	}
	snapshot := plan.NewSnapshot(inv, numbered)
	report(t, w.name+": fill, and the heap after it", fmt.Sprintf("%v, %d MB", rounded(time.Since(began)), (heap()-before)/1e6), "5 s, 300 MB")

	var requests []models.Request
	var searches timings
	for range 1000 {
		req := w.next(12)
		requests = append(requests, req)
		searches.time(func() {
			demand := must.Get(plan.Resolve(inv, req, w.first, func(models.Part, *models.Site) bool { return true }))
			if _, found := snapshot.Earliest(demand, req.Window.Start, req.Window.End); !found {
				t.Fatalf("nothing fits %+v", req)
			}
		})
	}
	report(t, w.name+": earliest fit", fmt.Sprintf("mean %v, p99 %v", searches.mean(), searches.percentile(99)), "mean 2.9 µs")

	keep(t, a, members, holds)
	must.Get(a.Calendar.Snapshot(t.Context()))
	version := must.Get(a.Store.Stamp(t.Context()))
	// The whole call is timed, which is a little more than the time under the lock.
	var bookings timings
	for _, req := range requests {
		bookings.time(func() { must.Get(a.Bookings.Book(t.Context(), members[0], req, "")) })
	}
	var moved []int
	for _, change := range must.Get(a.Store.ChangesSince(t.Context(), version.Version)) {
		if n := len(change.Edits[0].Drop); n > 0 {
			moved = append(moved, n)
		}
	}
	slices.Sort(moved)
	report(t, w.name+": booking, with re-seating", fmt.Sprintf("median %v, p99 %v", bookings.percentile(50), bookings.percentile(99)), "p99 100 ms")
	report(t, w.name+": bookings that re-seated others", fmt.Sprintf("%d; median %d moved, most %d", len(moved), moved[len(moved)/2], moved[len(moved)-1]), "")
}
