package record

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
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

// tellDependants follows a booking's end. What needed a success that did not come is cancelled at no cost, and so on down the graph.
// What goes because someone cancelled the booking has gone before it, with its fees.
func tellDependants(ctx context.Context, tx *calendar.Tx, by models.Actor, ended *models.Booking) error {
	outOfTurn := false
	if ended.Dependent {
		var err error
		if outOfTurn, err = tx.NoteTurn(ctx, ended.ID); err != nil {
			return err
		}
	}
	dependencies, err := tx.DependenciesOn(ctx, ended.ID)
	if err != nil || len(dependencies) == 0 {
		return err
	}
	for _, d := range dependencies {
		if d.AnyEnd || ended.Succeeded() {
			continue
		}
		// Each is read anew, since the end of one may have cancelled the next.
		b, err := tx.BookingWithHolds(ctx, d.BookingID)
		if err == nil && b.Cancellable() {
			b.CancelFee = 0
			err = CallOff(ctx, tx, by, b, LacksSuccessOf(ended))
		}
		if err != nil {
			return err
		}
	}
	if outOfTurn {
		return nil
	}
	return releaseDependants(ctx, tx, ended.ID)
}

// releaseDependants wakes what waited for a booking, and what waited for it through others that ended out of turn.
// Queued ones have no step, and the end has woken the queue.
func releaseDependants(ctx context.Context, tx *calendar.Tx, id models.ID) error {
	if err := tx.WakeDependants(ctx, id, tx.Now); err != nil {
		return err
	}
	reached, err := tx.ReachTurns(ctx, id)
	if err != nil {
		return err
	}
	for _, next := range reached {
		if err := releaseDependants(ctx, tx, next); err != nil {
			return err
		}
	}
	return nil
}

func LacksSuccessOf(b *models.Booking) string {
	return fmt.Sprintf("It depends on “%s”, which %s", b.Name, quote.Fate(b))
}

// EndsByItself tells batch work from a session that people connect to, whose ordinary end is to be stopped.
func EndsByItself(inv *models.Inventory, b *models.Booking) bool {
	if b.Application == "" {
		return b.IsSession()
	}
	application := session.Named(inv, b.Application)
	return application != nil && (len(application.Recipe.Connect) == 0 || b.Run.Parameters[application.Recipe.BatchWith] != "")
}
