// Package record stores a decision or a change of state, with its holds, ledger entries, step and log, in a
// transaction under the calendar lock. Nothing in it checks who is asking, or calls a site.
package record

import (
	"context"
	"reflect"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// hold stores an edit from the planner, whose new holds are the booking's.
func hold(ctx context.Context, tx *calendar.Tx, b *models.Booking, edit models.Edit) error {
	for i := range edit.Put {
		if h := &edit.Put[i]; h.ID == 0 && h.BookingID == 0 {
			h.BookingID, h.Yield = b.ID, yieldOf(tx.Snapshot().Inventory, b, edit.Put)
		}
	}
	if err := apply(ctx, tx, b, edit); err != nil || !timeClaims(tx.Snapshot().Inventory, tx.Now, b) {
		return err
	}
	return tx.SaveBooking(ctx, b)
}

// Schedule sets the step of a booking for when it begins, or must have been approved.
func Schedule(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	if b.State == models.Queued && len(b.Placeholders()) > 0 {
		if err := tx.WakeBooking(ctx, b.ID, tx.Now); err != nil {
			return err
		}
		return tx.WakeDuty(ctx, models.DutyQueue, tx.Now)
	}
	if b.State == models.Queued {
		if err := tx.DeleteStep(ctx, b.ID); err != nil {
			return err
		}
		return tx.WakeDuty(ctx, models.DutyQueue, tx.Now)
	}
	step := models.Step{BookingID: b.ID, Due: lifecycle.Begins(b)}
	if b.State == models.Pending {
		step.Due = b.DecideBy
	}
	step.Due = min(step.Due, nextClaim(tx.Snapshot().Inventory, tx.Now, b))
	for _, h := range b.Holds {
		if site := tx.Snapshot().Inventory.Site(h.SiteID); b.IsSession() && h.PoolID == 0 && site.Driver == models.DriverLocal {
			step.Worker = site.Settings.Local.Worker
		}
	}
	if err := tx.ScheduleStep(ctx, step); err != nil {
		return err
	}
	return wakeStaging(ctx, tx, b)
}

// wakeStaging has each site see to the booking's images, once they may be sent.
func wakeStaging(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	for _, h := range b.Current() {
		if h.VersionID == 0 {
			continue
		}
		site, due := tx.Snapshot().Inventory.Site(h.SiteID), tx.Now
		if !h.Pinned {
			due = max(due, h.Staging.Start.Add(-site.Settings.Images.Ahead))
		}
		if err := tx.WakeSiteDuty(ctx, site, models.DutyStage, due); err != nil {
			return err
		}
	}
	return nil
}

// apply stores an edit, and keeps the booking's own list of holds true.
func apply(ctx context.Context, tx *calendar.Tx, b *models.Booking, edit models.Edit) error {
	if err := tx.Apply(ctx, edit); err != nil {
		return err
	}
	b.Holds = slices.DeleteFunc(slices.Clone(b.Holds), func(h models.Hold) bool {
		return slices.ContainsFunc(edit.Drop, func(dropped models.Hold) bool { return dropped.ID == h.ID })
	})
	for _, h := range edit.Put {
		if h.BookingID == b.ID {
			b.Holds = append(b.Holds, h)
		}
	}
	slices.SortFunc(b.Holds, func(a, b models.Hold) int { return int(a.ID - b.ID) })
	return nil
}

// Save stores a changed booking as its next revision.
func Save(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	b.Sequence, b.ChangedAt = b.Sequence+1, tx.Now
	if use := b.Use(); !reflect.DeepEqual(use, b.Counted) {
		if err := tx.Apply(ctx, models.Edit{Uncount: b.Counted, Count: use}); err != nil {
			return err
		}
		b.Counted = use
	}
	// The booking forgets its jobs before they are read as ended, and they must not be charged again then.
	for _, p := range b.Placeholders() {
		if p.Job == "" {
			continue
		}
		if err := tx.NoteOwnJob(ctx, p.SiteID, p.Job, tx.Now); err != nil {
			return err
		}
	}
	return tx.SaveBooking(ctx, b)
}

// Event is a line for a booking's history, with the state that it entered and its new span, if it has those.
func Event(tx *calendar.Tx, by models.Actor, b *models.Booking, what string, entered models.State, span models.Span) models.Event {
	e := models.NewEvent(tx.Now, by, what)
	e.BookingID, e.CommunityID, e.State = b.ID, b.CommunityID, entered
	if span.Start != 0 {
		e.Span = span
	}
	return e
}

// Revised stores a changed booking as its next revision, with the line for its history.
func Revised(ctx context.Context, tx *calendar.Tx, b *models.Booking, line models.Event) error {
	if err := Save(ctx, tx, b); err != nil {
		return err
	}
	return tx.Log(ctx, line)
}
