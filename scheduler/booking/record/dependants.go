package record

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

func dependenciesOf(b *models.Booking, after []models.Dependency) []models.Dependency {
	dependencies := slices.Clone(after)
	for i := range dependencies {
		dependencies[i].BookingID = b.ID
	}
	return dependencies
}

// tellDependants follows some bookings' ends. What needed a success that did not come is cancelled at no cost, and so on down the graph.
// What goes because someone cancelled a booking has gone with it, with its fees.
func tellDependants(ctx context.Context, tx *calendar.Tx, by models.Actor, ended ...*models.Booking) error {
	for last := ended; len(last) > 0; {
		var err error
		if last, err = callOffDependants(ctx, tx, by, last); err != nil {
			return err
		}
		ended = append(ended, last...)
	}
	return releaseDependants(ctx, tx, ended)
}

// callOffDependants gives those that have ended in their turn.
func callOffDependants(ctx context.Context, tx *calendar.Tx, by models.Actor, ended []*models.Booking) (cancelled []*models.Booking, _ error) {
	unsuccessful := slices.DeleteFunc(slices.Clone(ended), (*models.Booking).Succeeded)
	needy, err := NeedingSuccessOf(ctx, tx.Store, unsuccessful, map[models.ID]bool{})
	if err != nil {
		return nil, err
	}
	for i := range needy {
		b := &needy[i].Booking
		b.CancelFee = 0
		if err := callOff(ctx, tx, by, b, needy[i].Because); err != nil {
			return nil, err
		}
		if b.State.Final() {
			cancelled = append(cancelled, b)
		}
	}
	return cancelled, nil
}

// NeedingSuccessOf reads the open bookings that can only follow the success of some that have had none, each with the reason why it must go.
// It leaves out those that have been seen, and marks the others as seen.
func NeedingSuccessOf(ctx context.Context, st *store.Store, unsuccessful []*models.Booking, seen map[models.ID]bool) (needy []models.CancelledBooking, _ error) {
	followed := map[models.ID]*models.Booking{}
	for _, b := range unsuccessful {
		if b.Followed {
			followed[b.ID] = b
		}
	}
	if len(followed) == 0 {
		return nil, nil
	}
	dependencies, err := st.DependenciesOn(ctx, slices.Collect(maps.Keys(followed))...)
	if err != nil {
		return nil, err
	}
	lacks := map[models.ID]*models.Booking{}
	for _, d := range dependencies {
		if !d.AnyEnd && !seen[d.BookingID] {
			lacks[d.BookingID], seen[d.BookingID] = followed[d.AfterID], true
		}
	}
	if len(lacks) == 0 {
		return nil, nil
	}
	dependants, err := st.Bookings(ctx, models.BookingFilter{IDs: slices.Collect(maps.Keys(lacks))})
	for _, b := range dependants {
		if b.Cancellable() {
			because := fmt.Sprintf("It depends on “%s”, which %s", lacks[b.ID].Name, quote.Fate(lacks[b.ID]))
			needy = append(needy, models.CancelledBooking{Booking: b, Because: because})
		}
	}
	return needy, err
}

// releaseDependants wakes what waited for some bookings that have ended, and what waited for them through others that ended out of turn.
// Queued ones have no step, and the end has woken the queue.
func releaseDependants(ctx context.Context, tx *calendar.Tx, ended []*models.Booking) error {
	var linked, inTurn []models.ID
	for _, b := range ended {
		if b.Dependent {
			if err := tx.MarkOutOfTurn(ctx, b.ID); err != nil {
				return err
			}
		} else if b.Followed {
			inTurn = append(inTurn, b.ID)
		}
		if b.Dependent || b.Followed {
			linked = append(linked, b.ID)
		}
	}
	for len(linked) > 0 {
		reached, err := tx.ReachTurns(ctx, linked)
		if err != nil {
			return err
		}
		if err := tx.WakeDependants(ctx, slices.Concat(inTurn, reached), tx.Now); err != nil {
			return err
		}
		linked, inTurn = reached, nil
	}
	return nil
}

// EndsByItself tells batch work from a session that people connect to, whose ordinary end is to be stopped.
func EndsByItself(inv *models.Inventory, b *models.Booking) bool {
	if b.Application == "" || b.IsBlock() {
		return b.IsSession()
	}
	application := session.Named(inv, b.Application)
	return application != nil && (len(application.Recipe.Connect) == 0 || b.Run.Parameters[application.Recipe.BatchWith] != "")
}
