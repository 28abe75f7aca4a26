package booking

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Amend renames, moves, extends, shortens or freezes a booking: all that is
// asked, or nothing.
func (s *Service) Amend(ctx context.Context, actor models.Actor, id models.ID, a models.Amendment) (_ *models.Booking, err error) {
	defer s.CountRefusal("change", &err)
	if a.Reach.Several() {
		return s.amendSeries(ctx, actor, id, a)
	}
	var r *quote.Change
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) (err error) {
		if r, err = newChange(ctx, tx.Store, tx.Snapshot(), tx.Now, actor, id, a); err != nil {
			return err
		}
		return record.Amend(ctx, r, tx, actor, a)
	})
	if errors.Is(err, quote.ErrNoRoom) {
		return nil, r.Refusal()
	}
	return s.GetAfter(ctx, actor, id, err)
}

// Preview gives the time and the price that Amend would, or the same refusal.
func (s *Service) Preview(ctx context.Context, actor models.Actor, id models.ID, a models.Amendment) (*models.Offer, error) {
	if a.Reach.Several() {
		c, err := newSeriesChange(ctx, s.store, s.calendar.Now(), actor, id, a)
		if err != nil {
			return nil, err
		}
		return s.previewSeries(ctx, c)
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	r, err := newChange(ctx, s.store, snapshot, s.calendar.Now(), actor, id, a)
	if err != nil {
		return nil, err
	}
	offer, _, err := r.Plan(r.Wanted)
	if errors.Is(err, quote.ErrNoRoom) {
		err = r.Refusal()
	}
	if err != nil {
		return nil, err
	}
	return &offer, nil
}

func newChange(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, actor models.Actor, id models.ID, a models.Amendment) (*quote.Change, error) {
	b, err := Changeable(ctx, st, actor, id)
	if err != nil {
		return nil, err
	}
	r := &quote.Change{Booking: b, Snapshot: snapshot.Apply(models.Edit{Uncount: b.Counted}), Now: now}
	if r.Wanted, err = quote.WantedSpan(b, a, now); err != nil {
		return nil, err
	}
	quote.FillInSeating(snapshot.Inventory, b)
	if r.Order, err = quote.Reorder(ctx, st, b); err != nil {
		return nil, err
	}
	if b.WorkflowID != 0 {
		workflow, err := st.Workflow(ctx, b.WorkflowID)
		if err != nil {
			return nil, err
		}
		r.Deadline = workflow.Window.End
	}
	r.Order.Asker, r.Order.MaxCost = actor, a.MaxCost
	if r.Wanted.Start != b.Start || r.Wanted.End > b.End {
		err = quote.MayUse(ctx, st, actor, r.Order.PayerAt(now))
	}
	return r, err
}
