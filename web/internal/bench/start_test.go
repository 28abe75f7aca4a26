//go:build bench

package bench

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store/storetest"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

var manyStarts = flag.Int("starts", 5000, "how many bookings start, and then end, in one second")

// shiftedClock lets a benchmark skip to the second that it measures.
type shiftedClock struct {
	clockwork.Clock
	by atomic.Int64
}

func (c *shiftedClock) Now() time.Time                  { return c.Clock.Now().Add(time.Duration(c.by.Load())) }
func (c *shiftedClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }
func (c *shiftedClock) skipTo(t models.Time)            { c.by.Store(int64(time.Until(t.UTC()))) }

func ownCPU() time.Duration {
	var use syscall.Rusage
	must.Do(syscall.Getrusage(syscall.RUSAGE_SELF, &use))
	return time.Duration(use.Utime.Nano() + use.Stime.Nano())
}

func openShifted(t *testing.T, shared bool) (*app.App, *shiftedClock) {
	clock := &shiftedClock{Clock: clockwork.NewRealClock()}
	settings := app.Settings{Data: t.TempDir(), WorkerName: "bench"}
	if shared {
		settings.DatabaseURL = storetest.PostgresURL(t)
		settings.RedisURL, _ = apptest.StartRedis(t)
	}
	a := must.Get(app.Open(t.Context(), settings, clock, slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { _ = a.Close() })
	return a, clock
}

func signedIn(t *testing.T, a *app.App, who int) models.Actor {
	must.Get(a.Access.SignIn(t.Context(), models.Identity{Issuer: "bench", Subject: fmt.Sprint(who), VerifiedEmail: member(who)}))
	return must.Get(a.Store.Actor(t.Context(), must.Get(a.Store.PersonByEmail(t.Context(), member(who))).ID))
}

// One member has all the bookings but one, which is due a second later. SQLite goes with the embedded Redis, and PostgreSQL with a real one.
func TestManyStartsAndEndsAtOnce(t *testing.T) {
	n := *manyStarts
	onBoth(t, func(t *testing.T, database string, shared bool) {
		a, clock := openShifted(t, shared)
		must.Get(a.Federation.Apply(t.Context(), models.System(), "federation", strings.NewReader(federation(n+1, 1))))
		start := a.Calendar.Now().Add(models.Day)
		bookAt := func(who int, start models.Time, times int) (last *models.Booking) {
			actor := signedIn(t, a, who)
			for range times {
				last = must.Get(a.Bookings.Book(t.Context(), actor, models.Request{Start: start, Duration: models.Hour, Parts: []models.Part{{Hosts: 1}}}, ""))
			}
			return last
		}
		bookAt(0, start, n)
		bystander := bookAt(1, start+1, 1)

		ctx, stop := context.WithCancel(t.Context())
		stopped := make(chan error)
		go func() { stopped <- a.Work(ctx) }()
		defer func() { stop(); must.Do(<-stopped) }()

		measure := func(what string, due models.Time, before ...models.State) {
			// Reminders are given first.
			clock.skipTo(due.Add(-models.Minute))
			time.Sleep(5 * time.Second)
			clock.skipTo(due)
			cpu, late := ownCPU(), time.Duration(0)
			for left := true; left || late == 0; {
				time.Sleep(50 * time.Millisecond)
				if late == 0 && !slices.Contains(before, must.Get(a.Store.BookingWithHolds(ctx, bystander.ID)).State) {
					late = clock.Since(due.Add(1).UTC())
				}
				left = len(must.Get(a.Store.FindBookings(ctx, models.BookingFilter{States: before, Order: models.Soonest}, models.Search{Take: 1}))) > 0
			}
			took, cpu, early := clock.Since(due.UTC()), ownCPU()-cpu, 0
			for _, b := range must.Get(a.Store.Bookings(ctx, models.BookingFilter{})) {
				if b.StartedAt < b.Start || b.State.Final() && b.EndedAt < b.End {
					early++
				}
			}
			report(t, fmt.Sprintf("%s: %d %s in one second", database, n, what),
				fmt.Sprintf("%v (%v of CPU), %d early; a bystander's is %v late", rounded(took), rounded(cpu), early, rounded(late)), "5 s, none early; 1 s")
		}
		measure("starts", start, models.Confirmed, models.Starting)
		measure("ends", start.Add(models.Hour), models.Active, models.Ending)
	})
}
