//go:build full

package queues_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/berth-portal/berth/jobs/cbc"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/features/queues/queuestest"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
)

func TestTheSolverPlacesQueuedBookings(t *testing.T) {
	w, solver := newJointWorld(t), cbc.Find()
	if solver == nil {
		t.Fatal("install coinor-cbc")
	}
	w.Queues.Solver = solver
	// Two narrow bookings gain more from the fast hosts than the one that gains most for each host.
	all := together(w, tasks(3, 330, 1, 0), tasks(2, 200, 1, 0), tasks(2, 200, 1, 0))
	w.Equal("places", places(w, all...), "[lab:3 fast:2 fast:2]")
	w.Equal("by", w.Reread(all[0]).Queue.Allocated.By(), "the solver")
}

// BenchmarkJointPass is a pass that finds 40 bookings, which would more than fill ten sites, or 10 for five.
func BenchmarkJointPass(b *testing.B) {
	hangs := func(ctx context.Context, _ string) (map[string]float64, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	for _, c := range []struct {
		name            string
		solver          coalloc.Solver
		bookings, sites int
	}{{"cbc", cbc.Find(), 10, 5}, {"cbc", cbc.Find(), 40, 10}, {"hanging", hangs, 40, 10}, {"none", nil, 40, 10}} {
		b.Run(fmt.Sprintf("%s/%d on %d", c.name, c.bookings, c.sites), func(b *testing.B) {
			random, started, solved := rand.New(rand.NewPCG(1, 1)), 0, 0
			for b.Loop() {
				b.StopTimer()
				w := NewWorld(b, models.Joint)
				for i := range c.sites - 1 {
					w.Apply(fmt.Sprintf(`sites: [{name: s%d, queue: joint, uplink: 1Gb/s, hosts: [{names: "n[1-32]", cores: 1, memory: 1GiB, speed: %g}]}]`, i, 0.7+float64(i)/8))
				}
				var all []*models.Booking
				for range c.bookings {
					req := tasks(1+random.IntN(16), models.Seconds(600+random.IntN(7200)), 0.5+random.Float64()/2, models.Bandwidth(50*random.IntN(4)))
					all = append(all, must.Get(w.Bookings.Book(b.Context(), w.Member, req, "")))
				}
				w.Queues.Solver = c.solver
				b.StartTimer()
				must.Get(w.Queues.Pass(b.Context()))
				b.StopTimer()
				for _, booking := range all {
					if a := w.Reread(booking).Queue.Allocated; a != nil {
						started++
						if a.Unsolved == "" {
							solved++
						}
					}
				}
				b.StartTimer()
			}
			b.ReportMetric(float64(started)/float64(b.N), "started")
			b.ReportMetric(float64(solved)/float64(b.N), "by-solver")
		})
	}
}
