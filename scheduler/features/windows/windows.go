// Package windows moves flexible bookings within their windows, at their own price, as room appears.
package windows

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/calendar/watch"
	"github.com/berth-portal/berth/scheduler/features/waitlist"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// Service moves flexible bookings.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
	waitlist *waitlist.Service
	// settled has the bookings that found no earlier room.
	settled watch.List[store.Revision]
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar, waitlist *waitlist.Service) *Service {
	return &Service{store: st, calendar: cal, waitlist: waitlist, settled: watch.List[store.Revision]{Longest: 10 * models.Minute}}
}

// MoveEarlier moves flexible bookings to the earliest time in their windows that now has room, the oldest first. Each keeps
// its hardware and its price. It skips those that nothing has made room for, and takes the lock only for those that can move.
func (s *Service) MoveEarlier(ctx context.Context) error {
	end, err := s.settled.Begin(ctx, s.store, s.calendar.Now())
	if err != nil {
		return err
	}
	defer end()
	movable, err := s.store.MovableBookings(ctx, s.calendar.Now())
	if err != nil {
		return err
	}
	p := &pass{Service: s, firstInLine: sync.OnceValues(func() ([]models.Wait, error) { return s.waitlist.FirstInLine(ctx) })}
	for some := range slices.Chunk(movable, readTogether) {
		err = errors.Join(err, p.moveSome(ctx, some))
	}
	return err
}

// readTogether is how many bookings one query reads.
const readTogether = 200

// pass is one look at the flexible bookings.
type pass struct {
	*Service
	view        *calendar.View
	firstInLine func() ([]models.Wait, error)
	// trial is the view with room taken for the entries in tried. Bookings with the same window can share it.
	trial *quote.Trial
	tried []models.Wait
}

func (p *pass) look(ctx context.Context) (err error) {
	p.trial = nil
	p.view, err = p.calendar.View(ctx)
	return err
}

func (p *pass) moveSome(ctx context.Context, movable []store.Revision) error {
	var ids []models.ID
	for _, revision := range movable {
		if !p.settled.Has(revision) {
			ids = append(ids, revision.ID)
		}
	}
	if ids == nil {
		return nil
	}
	if err := p.look(ctx); err != nil {
		return err
	}
	read, err := p.store.BookingsWithHolds(ctx, ids)
	if err != nil {
		return err
	}
	for _, revision := range movable {
		if p.settled.Has(revision) {
			continue
		}
		switch failure := p.moveEarlier(ctx, revision.ID, read[revision.ID]); {
		case failure == nil:
			clear(read) // The move may have re-seated any of the others.
			if err := p.look(ctx); err != nil {
				return err
			}
		case !errors.Is(failure, quote.ErrNoRoom):
			err = errors.Join(err, failure)
		}
	}
	return err
}

// moveEarlier reads the booking, unless that is given.
func (p *pass) moveEarlier(ctx context.Context, id models.ID, read *models.Booking) (err error) {
	if read == nil {
		if read, err = p.store.BookingWithHolds(ctx, id); err != nil {
			return err
		}
	}
	start, err := p.earlierStart(ctx, read)
	if err != nil {
		return err
	}
	p.settled.Freed(read.Holds)
	return p.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		b, err := tx.BookingWithHolds(ctx, id)
		if err != nil {
			return err
		}
		offer, edit, err := quote.Earlier(ctx, tx.View(), b, start)
		if err != nil {
			return err
		}
		if err := record.Retime(ctx, tx, b, offer, edit); err != nil {
			return err
		}
		if err := record.Save(ctx, tx, b); err != nil {
			return err
		}
		return tx.Log(ctx, record.Event(tx, models.System(), b, "Moved earlier in its window, where room appeared", "", offer.Span).Telling(models.NoticeMoved))
	})
}

// earlierStart finds one that leaves the waiting list its room, or gives quote.ErrNoRoom.
func (p *pass) earlierStart(ctx context.Context, b *models.Booking) (models.Time, error) {
	offer, _, err := quote.Earlier(ctx, p.view, b, 0)
	if errors.Is(err, quote.ErrNoRoom) {
		p.settled.Add(store.Revision{ID: b.ID, Sequence: b.Sequence}, wantOf(p.view.Snapshot().Inventory, b), errors.Is(err, quote.ErrRuledOut))
	}
	if err != nil {
		return 0, err
	}
	waits, err := p.firstInLine()
	taken := models.Span{Start: offer.Start - (b.Start - lifecycle.Begins(b)), End: b.End}
	waits = slices.DeleteFunc(slices.Clone(waits), func(w models.Wait) bool { return !w.Request.Bounds().Overlaps(taken) })
	if err != nil || len(waits) == 0 {
		return offer.Start, err
	}
	if p.trial == nil || !slices.EqualFunc(waits, p.tried, func(a, b models.Wait) bool { return a.ID == b.ID }) {
		p.trial, p.tried = p.waitlist.TrialAfter(ctx, p.view, waits), waits
	}
	offer, _, err = quote.Earlier(ctx, p.trial, p.trial.Current(b), 0)
	return offer.Start, err
}

// wantOf is the earlier part of a booking's window, at the sites that it has.
func wantOf(inv *models.Inventory, b *models.Booking) watch.Want {
	want := watch.WantOf(inv, b.Again(), models.Span{Start: b.Window.Start, End: b.End})
	want.Community, want.AnySite, want.Sites = b.CommunityID, false, nil
	for part := range b.Parts {
		want.Sites = append(want.Sites, b.SiteOf(part))
	}
	return want
}
