package booking

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// Resize gives a running session another number of workers. New ones are paid for from now, and
// those that are dropped until they have stopped.
func (s *Service) Resize(ctx context.Context, actor models.Actor, id models.ID, workers int) (*models.Booking, error) {
	err := s.calendar.Decide(ctx, func(ctx context.Context, view *calendar.View) error {
		if r, err := decideResize(ctx, view, actor, id, workers); err != nil || r.had == workers {
			return s.unlessOvertaken(ctx, view, err, id)
		}
		// Placing workers that fit is quick, so that is the check.
		return s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
			r, err := decideResize(ctx, tx.View(), actor, id, workers)
			if err != nil || r.had == workers {
				return err
			}
			return r.record(ctx, tx, actor, workers)
		})
	})
	s.CountRefusal("resize", err)
	return s.GetAfter(ctx, actor, id, err)
}

// resize has either the workers that a session gains, or those that it drops.
type resize struct {
	booking *models.Booking
	had     int
	growth  *quote.Growth
	dropped []models.Slot
}

func decideResize(ctx context.Context, view *calendar.View, actor models.Actor, id models.ID, workers int) (*resize, error) {
	b, err := Changeable(ctx, view.Store, actor, id)
	if err != nil {
		return nil, err
	}
	running, _ := session.New(view.Snapshot().Inventory, b)
	if running.Processes, err = view.ProcessesOf(ctx, id); err != nil {
		return nil, err
	}
	r := &resize{booking: b, had: running.Workers()}
	switch spare := running.Spare(); {
	case b.State != models.Active || b.End <= view.Now() || !b.IsSession():
		return nil, models.Conflict("workers are added and dropped while a session runs")
	case !running.Recipe.Elastic:
		return nil, models.Conflictf("%s keeps the workers that it began with; start another session instead", cmp.Or(b.Application, "a member's script"))
	case b.Inside != 0 && workers > r.had:
		return nil, models.Conflict("a session inside a block keeps the workers that it began with; start another with the rest of your share")
	case len(b.Placeholders()) > 0:
		return nil, models.Conflict("this session runs in an ordinary Slurm job, which keeps the nodes that it began with; start another session instead")
	case workers < r.had-len(spare) || workers > quote.MaxWorkers:
		return nil, models.InvalidField("workers", "use a number from %d to %d, or end the session", r.had-len(spare), quote.MaxWorkers)
	case workers > r.had && running.IsIsolated():
		return nil, models.Conflict("the machines of this session's site cannot reach each other, so it can have no more workers")
	case workers > r.had:
		r.growth, err = quote.AddWorkers(ctx, view, actor, b, running, workers-r.had)
	default:
		r.dropped = spare[:r.had-workers]
	}
	return r, err
}

func (r *resize) record(ctx context.Context, tx *calendar.Tx, by models.Actor, workers int) (err error) {
	b := r.booking
	if r.growth != nil {
		err = record.AddWorkers(ctx, tx, b, r.growth)
	} else {
		b.CancelFee = quote.CancelFee(tx.Snapshot(), b, by, tx.Now)
		err = record.Dismiss(ctx, tx, b, func(slot models.Slot) bool { return slices.ContainsFunc(r.dropped, slot.Is) })
	}
	if err != nil {
		return err
	}
	return tx.Log(ctx, record.Event(tx, by, b, fmt.Sprintf("Changed from %s to %d", models.Count(r.had, "worker"), workers), "", models.Span{}))
}
