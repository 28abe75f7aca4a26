package record

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
)

func BatchIn(tx *calendar.Tx) *quote.Trial {
	return &quote.Trial{Store: tx.Store, Snapshot: tx.Snapshot(), Now: tx.Now, Tx: tx, Contracts: map[models.ID]*models.Contract{}}
}

// BookIn is try under the lock. It fills in and stores the booking.
func BookIn(ctx context.Context, b *quote.Trial, q *quote.Quoter, from models.Time, booking *models.Booking) error {
	booking.OwnerID, booking.Owner = q.Owner, q.Asker.Person
	err := Book(ctx, q, b.Tx, booking, from)
	q.PaidBy.Committed, b.Snapshot = q.PaidBy.Committed+booking.Cost, b.Tx.Snapshot()
	return err
}

func Book(ctx context.Context, q *quote.Quoter, tx *calendar.Tx, b *models.Booking, notBefore models.Time) error {
	first, last := q.Starts()
	offer, edit, err := q.Place(max(first, notBefore), last)
	if err != nil {
		return err
	}
	if offer.Victims != nil {
		if edit, err = displace(ctx, q, tx, offer); err != nil {
			return err
		}
	}
	b.UID, b.Name, b.State, b.Timing = rand.Text(), q.BookingName(), models.Confirmed, q.Timing()
	b.Community, b.CommunityID, b.Contract, b.ContractID = q.BookedFor, q.BookedFor.ID, *q.PaidBy, q.PaidBy.ID
	b.Span, b.Parts, b.Pools, b.Application = offer.Span, q.Parts, q.Pools, q.Application
	if b.Policy = q.Policy; !q.Queued {
		b.Parts = offer.Parts
	}
	b.Prices, b.Guarantees, b.Items, b.Cost = q.Prices(), q.PaidBy.Guarantees, offer.Items, offer.Cost
	b.Cores, b.GPUs, b.Run, b.UserData = offer.Cores, offer.GPUs, q.Run, q.UserData
	b.Eager = q.AtOnce && q.IsSession() && len(q.Pools) == 0 // Pools are not held before the start.
	b.ForNow = !q.Queued && (q.AtOnce || q.Flexible() && offer.Start <= q.Snapshot.Soonest(q.Demand))
	b.BookedAt, b.ChangedAt, b.Dependent = tx.Now, tx.Now, len(q.After) > 0
	what := "Booked"
	q.Await(b, &offer)
	if q.Queued {
		what, edit = "Queued", models.Edit{}
		enqueue(q, b, offer)
	} else if q.Flexible() {
		b.Window, what = q.Window, "Booked in a flexible window"
	}
	if b.State == models.Pending {
		what += "; it waits for approval from " + quote.Awaited(b.Approvals)
	}
	if err := KeepText(ctx, tx, q.Asker, b); err != nil {
		return err
	}
	if err := tx.AddBooking(ctx, b); err != nil {
		return err
	}
	if err := tx.AddDependencies(ctx, dependenciesOf(b, q.After)); err != nil {
		return err
	}
	b.Counted = b.Use()
	edit.Count = b.Counted
	if err := hold(ctx, tx, b, edit); err != nil {
		return err
	}
	b.Contract.Committed += b.Cost
	quote.FillInSeating(q.Snapshot.Inventory, b)
	for _, d := range q.After {
		if err := tx.MarkFollowed(ctx, d.AfterID); err != nil {
			return err
		}
	}
	if err := Schedule(ctx, tx, b); err != nil {
		return err
	}
	if err := post(ctx, tx, b, 0, models.LedgerEntry{Kind: models.EntryCommit, Committed: b.Cost}); err != nil {
		return err
	}
	return tx.Log(ctx, Event(tx, q.Asker, b, what, b.State, b.Span).Telling(noticeOfBooking(b)))
}

// CloseWaitFor closes the entry, if there is one, that a booking's owner no longer needs now that they have made it, or changed it
// from a former one. An entry that the former one met as well is for a second booking like it.
func CloseWaitFor(ctx context.Context, tx *calendar.Tx, b, former *models.Booking) error {
	open, err := tx.WaitsOf(ctx, b.OwnerID, models.Forever)
	i := slices.IndexFunc(open, func(w models.Wait) bool { return w.MetBy(b) && (former == nil || !w.MetBy(former)) })
	if err != nil || i < 0 {
		return err
	}
	open[i].Outcome, open[i].ClosedAt, open[i].BookingID = models.WaitBooked, tx.Now, b.ID
	return tx.SaveWait(ctx, &open[i])
}

// enqueue takes a new booking's time away again, and puts it in the queue of the site that had room first. Its price stays set aside.
func enqueue(q *quote.Quoter, b *models.Booking, offer models.Offer) {
	b.Queue = &models.Queueing{Preemptible: q.Preemptible, EndIfPreempted: q.EndIfPreempted, Profile: q.Profile.Or(q.Recipe.Profile)}
	if !q.Endless {
		b.Queue.Length = q.Duration
	}
	b.Queue.MaxHourly = new(pricing.Hourly(offer.Cost, q.Duration))
	if len(offer.Seating) > 0 {
		site := q.Snapshot.Inventory.SiteNamed(offer.Seating[0].Part.Site)
		// Whether a job gives way is for its tier's settings at the site to say.
		b.Queue.SiteID, b.Queue.AsJob = site.ID, site.Driver.HasOwnQueue() && q.WhyNotOneJob(q.Snapshot.Inventory, site) == ""
		b.Queue.Preemptible = b.Queue.Preemptible && !site.Driver.HasOwnQueue()
	}
	// Best effort is promised nothing.
	if b.Span, b.Guarantees = models.SpanOf(0, q.Duration), (models.Guarantees{}); b.State == models.Confirmed {
		b.State = models.Queued
	}
}
