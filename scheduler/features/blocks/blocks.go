// Package blocks is what the owner and the members of a block see of it, and how its owner changes what they run.
// Booking a block, and a seat in one, is package booking's.
package blocks

import (
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// Service shows and changes blocks.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{st, cal} }

// Status gives how a block stands, or nil for any other booking. A member sees their own seats, and whoever may change it sees all.
func (s *Service) Status(ctx context.Context, actor models.Actor, b *models.Booking) (*display.BlockStatus, error) {
	if !b.VisibleTo(actor) {
		return nil, models.ErrNotFound
	}
	if !b.IsBlock() {
		return nil, nil
	}
	view, err := s.calendar.View(ctx)
	if err != nil {
		return nil, err
	}
	inv := view.Snapshot().Inventory
	status := &display.BlockStatus{Booking: b, Room: b.Each.Seats(slices.Collect(maps.Values(inv.SizesHeld(b.Current()))))}
	if application := session.Named(inv, b.Application); application != nil && len(application.Recipe.Links) > 0 {
		status.Link = application.Recipe.Links[0].Name
	}
	if status.Members, err = s.store.CountMembers(ctx, b.CommunityID, view.Now()); err != nil {
		return nil, err
	}
	if status.Accepted, err = quote.HasAccepted(ctx, view, actor.ID, b); err != nil {
		return nil, err
	}
	filter := models.BookingFilter{Inside: b.ID, States: []models.State{models.Confirmed, models.Starting, models.Active}}
	if !b.RetimeableBy(actor) {
		filter.OwnerID = actor.ID
	}
	status.Seats, err = s.store.Bookings(ctx, filter)
	for i := range status.Seats {
		quote.FillInSeating(inv, &status.Seats[i])
	}
	return status, err
}

// Open gives the blocks of the actor's communities that can be entered now.
func (s *Service) Open(ctx context.Context, actor models.Actor) (open []*display.BlockStatus, _ error) {
	const most = 10
	if actor.Communities() == nil {
		return nil, actor.Allow(true)
	}
	found, err := s.store.Bookings(ctx, models.BookingFilter{
		Blocks: true, Communities: actor.Communities(), During: models.SpanOf(s.calendar.Now(), models.DoorsOpen+1),
		States: []models.State{models.Confirmed, models.Starting, models.Active}, Limit: most,
	})
	if err != nil {
		return nil, err
	}
	for i := range found {
		status, err := s.Status(ctx, actor, &found[i])
		if err != nil {
			return nil, err
		}
		open = append(open, status)
	}
	return open, nil
}

// SetProgram changes what a block's members get from now on. Each accepts it anew, and the sessions that they have keep what they accepted.
func (s *Service) SetProgram(ctx context.Context, actor models.Actor, id models.ID, reach models.Reach, application string, run models.Run) error {
	return s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		blocks, err := reached(ctx, tx.Store, actor, id, reach)
		if err != nil {
			return err
		}
		for i := range blocks {
			b := &blocks[i]
			was := b.ProgramDigest()
			if err := quote.SetProgram(tx.Snapshot(), b, application, run); err != nil {
				return err
			}
			if b.ProgramDigest() == was {
				continue
			}
			if err := record.KeepText(ctx, tx, actor, b); err != nil {
				return err
			}
			if err := record.Revised(ctx, tx, b, record.Event(tx, actor, b, "Changed what its members run", "", models.Span{})); err != nil {
				return err
			}
		}
		return nil
	})
}

func reached(ctx context.Context, st *store.Store, actor models.Actor, id models.ID, reach models.Reach) ([]models.Booking, error) {
	b, err := booking.Changeable(ctx, st, actor, id)
	switch {
	case err != nil:
		return nil, err
	case !b.IsBlock() || !b.Cancellable():
		return nil, models.Conflict("this is no block, or it is over, so there is nothing to choose for its members")
	case !reach.Several():
		return []models.Booking{*b}, nil
	}
	_, series, err := booking.Reached(ctx, st, actor, id, reach)
	if err != nil {
		return nil, err
	}
	return series.Bookings, nil
}
