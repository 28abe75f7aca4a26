// Package demo fills the demo's database with a federation and weeks of
// bookings. It uses the real services and the real runner, on a clock of its
// own that it winds through the past, and writes no row itself.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/web/internal/app"
)

//go:embed federation.yaml
var federation string

const (
	daysBehind = 21
	daysAhead  = 28
	// notice is how many days ahead the demo's people book.
	notice = 5
)

type seeder struct {
	*app.App
	clock *clockwork.FakeClock
	today time.Time
}

// Seed fills an empty demo. One that was filled long ago gets new weeks ahead.
func Seed(ctx context.Context, demo *app.App) error {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		return err
	}
	now := demo.Clock.Now()
	year, month, day := now.In(berlin).Date()
	s := seeder{today: time.Date(year, month, day, 0, 0, 0, 0, berlin)}
	latest, err := demo.Store.Bookings(ctx, models.BookingFilter{During: models.Span{End: models.TimeOf(s.day(daysAhead + 3))}, Order: models.Latest, Limit: 1})
	if err != nil {
		return err
	}
	if len(latest) > 0 {
		s.App = demo
		if err := s.renewDocking(ctx); err != nil {
			return err
		}
		return s.bookAhead(ctx, max(1, 1+int(latest[0].Start.UTC().Sub(s.today).Hours()/24)))
	}
	s.clock = clockwork.NewFakeClockAt(s.day(-daysBehind - notice))
	s.App = demo.WithClock(s.clock)
	described, err := withDatasets(withInstalled(federation), demo.Settings.Data)
	if err != nil {
		return err
	}
	if _, err := s.Federation.Apply(ctx, models.System(), "the demo's federation", strings.NewReader(described)); err != nil {
		return err
	}
	if err := s.liveThrough(ctx, now); err != nil {
		return err
	}
	if err := s.usePools(ctx); err != nil {
		return err
	}
	if err := s.negotiate(ctx); err != nil {
		return err
	}
	if err := s.bookAhead(ctx, notice+1); err != nil {
		return err
	}
	if err := s.unlessRefused(ctx, s.bookWorkflow(ctx), s.bookSeries(ctx), s.shareReview(ctx), s.joinWaitingList(ctx), s.teach(ctx)); err != nil {
		return err
	}
	if err := s.readDatasets(ctx); err != nil {
		return err
	}
	if err := s.unlessRefused(ctx, s.bookUnguaranteed(ctx), s.fillQueue(ctx)); err != nil {
		return err
	}
	if err := s.setQuotas(ctx); err != nil {
		return err
	}
	return s.planMaintenance(ctx)
}

func (s seeder) day(fromToday int) time.Time { return s.today.AddDate(0, 0, fromToday) }

// liveThrough books each past day a few days before it, and runs what falls due.
func (s seeder) liveThrough(ctx context.Context, now time.Time) error {
	for day := -daysBehind; day <= notice; day++ {
		if err := s.runUntil(ctx, s.day(day-notice)); err != nil {
			return err
		}
		if err := s.bookDay(ctx, day); err != nil {
			return err
		}
		if err := s.unlessRefused(ctx, s.goWrong(ctx, day-notice)); err != nil {
			return err
		}
		if err := s.queueJointly(ctx, day-notice); err != nil {
			return err
		}
		if err := s.preempt(ctx, day-notice); err != nil {
			return err
		}
		if err := s.tell(ctx, day-notice < 0); err != nil {
			return err
		}
		if day-notice == -1 {
			if err := s.unlessRefused(ctx, s.addImages(ctx), s.workInBursts(ctx, -1)); err != nil {
				return err
			}
		}
	}
	return s.runUntil(ctx, now)
}

func (s seeder) bookAhead(ctx context.Context, from int) error {
	for day := from; day <= daysAhead; day++ {
		if err := s.bookDay(ctx, day); err != nil {
			return err
		}
	}
	return nil
}

// runUntil winds the clock from each booking's step to the next.
func (s seeder) runUntil(ctx context.Context, end time.Time) error {
	for runner := s.Runner(); ; {
		step, err := s.Store.NextBookingStep(ctx)
		if errors.Is(err, models.ErrNotFound) || err == nil && step.Due.UTC().After(end) {
			s.clock.Advance(end.Sub(s.clock.Now()))
			return nil
		}
		if err != nil {
			return err
		}
		s.clock.Advance(max(0, step.Due.UTC().Sub(s.clock.Now())))
		if err := runner.Run(ctx, step.ID); err != nil {
			return err
		}
		if err := s.turnUp(ctx, step.BookingID); err != nil {
			return err
		}
	}
}

// bookDay draws from the date, so that a day looks the same whenever it is booked.
func (s seeder) bookDay(ctx context.Context, fromToday int) error {
	day := s.day(fromToday)
	r := rand.New(rand.NewPCG(uint64(day.Unix()), 0))
	for _, habit := range habits {
		req, falls := habit.on(day, r)
		// The further ahead, the fewer have booked yet.
		if !falls || r.IntN(2*daysAhead) < fromToday-notice {
			continue
		}
		if err := s.book(ctx, habit.who, req, r.IntN(15) == 0); err != nil {
			return fmt.Errorf("book %q: %w", req.Name, err)
		}
	}
	if day.YearDay()%3 != 0 {
		return nil
	}
	return s.unlessRefused(ctx, s.useConfocal(ctx, fromToday))
}

// book takes the first alternative if it is refused, as people do.
func (s seeder) book(ctx context.Context, who string, req models.Request, thenCancel bool) error {
	actor, err := s.actor(ctx, who)
	if err != nil {
		return err
	}
	b, err := s.Bookings.Book(ctx, actor, req, "")
	if refusal, refused := errors.AsType[*models.Refusal](err); refused && len(refusal.Alternatives) > 0 {
		b, err = s.Bookings.Book(ctx, actor, refusal.Alternatives[0].Request, "")
	}
	if err == nil && thenCancel {
		_, err = s.Bookings.Cancel(ctx, actor, b.ID)
	}
	return s.unlessRefused(ctx, err)
}

// unlessRefused lets the demo do without what does not fit. Each date draws other
// bookings, and a visitor may since have spent the budget or removed the hosts.
func (s seeder) unlessRefused(ctx context.Context, results ...error) error {
	for _, err := range results {
		if errors.As(err, new(*models.Refusal)) || errors.As(err, new(models.Invalid)) || errors.As(err, new(models.Conflict)) || errors.Is(err, models.ErrForbidden) {
			s.Log.WarnContext(ctx, "left something out of the demo", "reason", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s seeder) planMaintenance(ctx context.Context) error {
	snapshot, err := s.Calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	operator, err := s.actor(ctx, "site-operator")
	if err != nil {
		return err
	}
	north := snapshot.Inventory.ClassesAt(snapshot.Inventory.SiteNamed("north").ID)[0]
	_, err = s.Maintenance.Schedule(ctx, operator, &models.Maintenance{
		SiteID: north.SiteID, Hosts: north.Hosts.First(4), Reason: "Firmware upgrade",
		Span: models.SpanOf(models.TimeOf(s.day(4)).Add(8*models.Hour), 8*models.Hour),
	})
	return err
}

func (s seeder) actor(ctx context.Context, who string) (actor models.Actor, err error) {
	err = s.Store.Transaction(ctx, func(tx *store.Store) error {
		person, err := tx.PersonByEmail(ctx, who+"@example.org")
		if err == nil {
			actor, err = tx.Actor(ctx, person.ID)
		}
		return err
	})
	return actor, err
}
