package licences

import (
	"context"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Seats in use outside are withheld over the horizon, on the guess that they
// stay in use that long. The hold is written anew once it has aged by renewAfter.
const (
	horizon    = 30 * models.Minute
	renewAfter = 5 * models.Minute
)

// syncWithheld makes the calendar agree with what the servers last said. It takes the lock only if something differs.
func (s *Service) syncWithheld(ctx context.Context) error {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	states, err := s.store.LicenceStates(ctx)
	if err != nil {
		return err
	}
	if len(withholdings(snapshot, states, s.calendar.Now())) > 0 {
		if err := s.calendar.Write(ctx, func(tx *calendar.Tx) error { return withhold(ctx, tx) }); err != nil {
			return err
		}
	}
	return s.warn(ctx)
}

func withhold(ctx context.Context, tx *calendar.Tx) error {
	states, err := tx.LicenceStates(ctx)
	if err != nil {
		return err
	}
	for _, w := range withholdings(tx.Snapshot(), states, tx.Now) {
		if err := w.write(ctx, tx); err != nil {
			return err
		}
	}
	return tx.DeleteOutsideHoldsEnded(ctx, tx.Now)
}

// withholding replaces a pool's hold for use outside Berth, if it has one, with one of so many seats.
type withholding struct {
	pool  *models.Pool
	old   models.Hold
	seats int
}

func withholdings(snapshot *plan.Snapshot, states map[models.ID]models.LicenceState, now models.Time) []withholding {
	var all []withholding
	for i := range snapshot.Inventory.Pools {
		pool := &snapshot.Inventory.Pools[i]
		w := withholding{pool, snapshot.OutsideHold(pool.ID, models.SpanOf(now, horizon)), states[pool.ID].Withheld(pool)}
		if w.seats != w.old.Amount || w.seats > 0 && w.old.Start.Add(renewAfter) <= now {
			all = append(all, w)
		}
	}
	return all
}

func (w withholding) write(ctx context.Context, tx *calendar.Tx) error {
	var edit models.Edit
	if w.old.ID != 0 {
		edit.Drop = []models.Hold{w.old}
	}
	if w.seats > 0 {
		edit.Put = []models.Hold{{Outside: true, Span: models.SpanOf(tx.Now, horizon), SiteID: w.pool.SiteID, PoolID: w.pool.ID, Amount: w.seats}}
	}
	if err := tx.Apply(ctx, edit); err != nil || w.seats == w.old.Amount {
		return err
	}
	what := fmt.Sprintf("Withheld %s of %s, which its licence server could not give to bookings", w.pool.Amount(w.seats), w.pool.Name)
	if w.seats == 0 {
		what = "Stopped withholding seats of " + w.pool.Name
	}
	return tx.Log(ctx, models.NewEvent(tx.Now, models.System(), what))
}
