//go:build bench

package bench

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	fed "github.com/berth-portal/berth/scheduler/inventory/federation"
	"github.com/berth-portal/berth/web/internal/app"
)

var underLock = flag.Int("bookings", 1000, "how many bookings an operator's action concerns")

// lockScene is a portal's services in this process, with one contract's flexible bookings filling 100 hosts from tomorrow.
type lockScene struct {
	*app.App
	t     *testing.T
	clock *shiftedClock
	site  models.ID
	start models.Time
}

func (s *lockScene) apply(file string, options fed.ApplyOptions) {
	must.Get(s.Federation.ApplyWith(s.t.Context(), models.System(), "federation", strings.NewReader(file), options))
}

// measure reports the longest that an action kept any other from the calendar.
func (s *lockScene) measure(what string, action func()) {
	var longest time.Duration
	s.Calendar.Locked = func(_, held time.Duration) { longest = max(longest, held) }
	cpu := ownCPU()
	action()
	report(s.t, what, fmt.Sprintf("the lock is held for %v at most; %v of CPU", rounded(longest), rounded(ownCPU()-cpu)), "500 ms")
	s.Calendar.Locked = func(_, _ time.Duration) {}
}

// runUntil does the bookings' steps, each at its time.
func (s *lockScene) runUntil(end models.Time) {
	worker := s.Runner()
	for {
		next, err := s.Store.NextBookingStep(s.t.Context())
		if err != nil || next.Due > end {
			return
		}
		s.clock.skipTo(max(next.Due, s.Calendar.Now()))
		var ids []models.ID
		for _, step := range must.Get(worker.Due(s.t.Context())) {
			if step.BookingID != 0 {
				ids = append(ids, step.ID)
			}
		}
		must.Do(worker.Run(s.t.Context(), ids...))
	}
}

func TestOperatorsUnderTheLock(t *testing.T) {
	n := *underLock
	onBoth(t, func(t *testing.T, database string, shared bool) {
		s, ctx := &lockScene{t: t}, t.Context()
		s.App, s.clock = openShifted(t, shared)
		file := federation(100, 1)
		s.apply(file, fed.ApplyOptions{})
		s.site, s.start = must.Get(s.Store.Inventory(ctx)).Sites[0].ID, s.Calendar.Now().Add(models.Day)
		owner, days := signedIn(t, s.App, 0), models.Seconds(n/2400+1)*models.Day
		req := models.Request{Window: models.SpanOf(s.start, 3*days), Duration: models.Hour, Parts: []models.Part{{Hosts: 1}}}
		for range n {
			must.Get(s.Bookings.Book(ctx, owner, req, ""))
		}
		title := func(what string) string { return fmt.Sprintf("%s, %d bookings: %s", database, n, what) }

		m := models.Maintenance{SiteID: s.site, Whole: true, Span: models.SpanOf(s.start, days), Reason: "Power"}
		s.measure(title("preview maintenance"), func() { must.Get(s.Maintenance.Preview(ctx, models.System(), m)) })
		s.measure(title("save it"), func() { must.Get(s.Maintenance.Schedule(ctx, models.System(), &m)) })

		for _, edit := range []struct{ what, from, to string }{
			{"raise a price", "core_hour: 1", "core_hour: 2"},
			{"lower a budget", "budget: 100000000000", "budget: 1"},
			{"make the hosts smaller", "memory: 128GiB", "memory: 64GiB"},
		} {
			file = strings.Replace(file, edit.from, edit.to, 1)
			s.measure(title(edit.what+", as a dry run"), func() { s.apply(file, fed.ApplyOptions{DryRun: true}) })
			s.measure(title(edit.what), func() { s.apply(file, fed.ApplyOptions{}) })
		}

		s.runUntil(req.Window.End)
		outage := models.Outage{SiteID: s.site, Span: models.SpanOf(m.End, min(models.Day, models.Seconds(s.Calendar.Now()-m.End))), Reason: "Power"}
		s.measure(title("record a day's outage"), func() { must.Get(s.Outages.Save(ctx, models.System(), &outage)) })
	})
}
