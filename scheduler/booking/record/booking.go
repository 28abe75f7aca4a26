package record

import (
	"context"
	"crypto/rand"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Bookings checks and stores the booking, or the series, that a plan makes. The first has the key.
func Bookings(ctx context.Context, tx *calendar.Tx, view *calendar.View, p *quote.Plan, key models.RequestKey) (booked []*models.Booking, _ error) {
	decisions, err := Check(ctx, tx, view, p)
	if err != nil {
		return nil, err
	}
	req, series := p.Offer.Request, models.Series{}
	if req.Repeat != nil {
		if err := AllowStoring(ctx, tx, decisions[0].Asker(), RowsSize); err != nil {
			return nil, err
		}
		series.Rule, series.TimeZone = req.Repeat.Rule, req.Repeat.TimeZone
		if err := tx.AddSeries(ctx, &series); err != nil {
			return nil, err
		}
	}
	for _, earlier := range req.After {
		if err := tx.MarkFollowed(ctx, earlier.AfterID); err != nil {
			return nil, err
		}
	}
	met := metWaits{}
	for i, d := range decisions {
		b := d.Booking()
		b.SeriesID = series.ID
		if i == 0 {
			b.IdempotencyKey, b.RequestDigest = key.Text, key.Digest
		}
		if err := Book(ctx, tx, d, b, req.After); err != nil {
			return nil, err
		}
		if !req.Queued {
			if err := met.close(ctx, tx, b, nil); err != nil {
				return nil, err
			}
		}
		booked = append(booked, b)
	}
	return booked, nil
}

// Book stores a new booking as it was decided, which depends on some others. The caller gets the booking
// from the decision, and adds what the request does not say, such as its series.
func Book(ctx context.Context, tx *calendar.Tx, d *quote.Decision, b *models.Booking, after []models.Dependency) error {
	b.UID, b.BookedAt, b.ChangedAt, b.Dependent = rand.Text(), tx.Now, tx.Now, len(after) > 0
	if err := KeepText(ctx, tx, d.Asker(), b); err != nil {
		return err
	}
	if err := tx.AddBooking(ctx, b); err != nil {
		return err
	}
	if err := tx.AddDependencies(ctx, dependenciesOf(b, after)); err != nil {
		return err
	}
	edit := d.Edit
	b.Counted = b.Use()
	edit.Count = b.Counted
	if err := hold(ctx, tx, b, edit); err != nil {
		return err
	}
	if b.Inside != 0 {
		if err := enterBlock(ctx, tx, b); err != nil {
			return err
		}
	}
	b.Contract.Committed += b.Cost
	quote.FillInSeating(tx.Snapshot().Inventory, b)
	if err := Schedule(ctx, tx, b); err != nil {
		return err
	}
	if err := post(ctx, tx, b, 0, models.LedgerEntry{Kind: models.EntryCommit, Committed: b.Cost}); err != nil {
		return err
	}
	return tx.Log(ctx, Event(tx, d.Asker(), b, describeBooking(b, d.Asker()), b.State, b.Span).Telling(noticeOfBooking(b)))
}

func describeBooking(b *models.Booking, by models.Actor) string {
	what := "Booked"
	switch b.Timing {
	case models.BestEffort:
		what = "Queued"
	case models.Flexible:
		what = "Booked in a flexible window"
	}
	if b.Inside != 0 {
		what = "Booked inside block " + b.Inside.String()
	}
	if by.ID != b.OwnerID {
		what += " for " + b.Owner.Label()
	}
	return what + describeWait(b)
}

func describeWait(b *models.Booking) string {
	if b.State != models.Pending {
		return ""
	}
	return "; it waits for approval from " + quote.Awaited(b.Approvals)
}
