package workflows

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// QuoteWorkflow gives what BookWorkflow would book now, or the same refusal.
func (s *Service) QuoteWorkflow(ctx context.Context, actor models.Actor, req models.WorkflowRequest) (*models.WorkflowOffer, error) {
	return calendar.Ask(ctx, s.calendar, func(ctx context.Context, view *calendar.View) (*models.WorkflowOffer, error) {
		found, err := decide(ctx, view, actor, req, 0)
		if err != nil {
			return nil, err
		}
		return &found.WorkflowOffer, nil
	})
}

// BookWorkflow books or queues every booking of a workflow, or none. A repeat
// with the same idempotency key, which may be empty, gives the first workflow again.
func (s *Service) BookWorkflow(ctx context.Context, actor models.Actor, req models.WorkflowRequest, idempotencyKey string) (*models.Workflow, error) {
	key, err := booking.NewKey(actor, idempotencyKey, req)
	if err != nil {
		return nil, err
	}
	var made models.ID
	attempts := 0
	earlier, err := key.Once(ctx, s.calendar, "workflow", s.store.WorkflowByKey, func(ctx context.Context, view *calendar.View) error {
		found, err := decide(ctx, view, actor, req, attempts)
		if err != nil {
			return err
		}
		attempts++
		return s.calendar.Commit(ctx, func(tx *calendar.Tx) (err error) {
			made, err = found.record(ctx, tx, view, key)
			return err
		})
	})
	s.bookings.CountRefusal("workflow", err)
	if err != nil {
		return nil, err
	}
	return s.Workflow(ctx, actor, cmp.Or(earlier, made))
}

func (p *placed) record(ctx context.Context, tx *calendar.Tx, view *calendar.View, key booking.Key) (models.ID, error) {
	decisions, err := record.Check(ctx, tx, view, p.plan)
	if err != nil {
		return 0, err
	}
	w, owner := p.order, decisions[0].Asker()
	if err := record.AllowStoring(ctx, tx, owner, record.RowsSize); err != nil {
		return 0, err
	}
	row := models.Workflow{
		Name: cmp.Or(strings.TrimSpace(w.Name), w.Items[0].Name), OwnerID: owner.ID, CommunityID: decisions[0].Booking().CommunityID,
		Window: w.Window, Items: w.Items, IdempotencyKey: key.Text, RequestDigest: key.Digest, BookedAt: tx.Now,
	}
	if err := tx.AddWorkflow(ctx, &row); err != nil {
		return 0, err
	}
	runs, followed := make([][]models.ID, len(w.Items)), map[int]bool{}
	for _, e := range slices.Concat(w.Before...) {
		followed[e.Item] = true
	}
	for _, i := range w.Order {
		var after []models.Dependency
		for _, e := range w.Before[i] {
			for _, id := range runs[e.Item] {
				after = append(after, models.Dependency{AfterID: id, AnyEnd: e.AnyEnd})
			}
		}
		for _, d := range decisions[:w.Items[i].Size()] {
			b := d.Booking()
			b.WorkflowID, b.WorkflowItem, b.Followed = row.ID, i, followed[i]
			if err := record.Book(ctx, tx, d, b, after); err != nil {
				return 0, err
			}
			runs[i] = append(runs[i], b.ID)
		}
		decisions = decisions[w.Items[i].Size():]
	}
	return row.ID, nil
}
