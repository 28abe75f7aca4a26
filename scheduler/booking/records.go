package booking

import (
	"cmp"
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

// schedule sets the step of a booking for when it begins, or must have been approved.
func schedule(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	if b.State == models.Queued && len(b.Placeholders()) > 0 {
		return cmp.Or(tx.WakeBooking(ctx, b.ID, tx.Now), tx.WakeDuty(ctx, models.DutyQueue, tx.Now))
	}
	if b.State == models.Queued {
		return cmp.Or(tx.DeleteStep(ctx, b.ID), tx.WakeDuty(ctx, models.DutyQueue, tx.Now))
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
	return cmp.Or(tx.ScheduleStep(ctx, step), wakeStaging(ctx, tx, b))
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

// cutAt ends holds at a time, or once an instrument has been cleared down after it. Those that had not begun by then go.
func cutAt(inv *models.Inventory, holds []models.Hold, end models.Time) models.Edit {
	var edit models.Edit
	for _, h := range holds {
		shorter := h
		shorter.End = end
		if pool := inv.Pool(h.PoolID); pool != nil {
			shorter.End = end.Add(pool.Rules.ClearDown)
		}
		switch {
		case h.Start >= end:
			edit.Drop = append(edit.Drop, h)
		case shorter.End < h.End:
			edit.Drop, edit.Put = append(edit.Drop, h), append(edit.Put, shorter)
		}
	}
	return edit
}

// save stores a changed booking as its next revision.
func save(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	b.Sequence, b.ChangedAt = b.Sequence+1, tx.Now
	if use := b.Use(); !reflect.DeepEqual(use, b.Counted) {
		if err := tx.Apply(ctx, models.Edit{Uncount: b.Counted, Count: use}); err != nil {
			return err
		}
		b.Counted = use
	}
	return tx.SaveBooking(ctx, b)
}

func event(tx *calendar.Tx, by models.Actor, b *models.Booking, what string, entered models.State, span models.Span) models.Event {
	e := models.NewEvent(tx.Now, by, what)
	if e.BookingID, e.CommunityID, e.State = b.ID, b.CommunityID, entered; span.Start != 0 {
		e.Span = span
	}
	return e
}
