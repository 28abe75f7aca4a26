package reservations

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// recordOutsideUse puts what others use on the calendar, and re-seats the bookings under it. It takes the lock only if something differs.
func (p *pass) recordOutsideUse(ctx context.Context) error {
	canRescue := func(h models.Hold) bool { _, moved := rescue(p.snapshot, h); return moved != nil }
	if edit := p.outsideEdit(); edit.Drop == nil && edit.Put == nil && !slices.ContainsFunc(p.reported(), canRescue) {
		return nil
	}
	err := p.Calendar.Write(ctx, func(tx *calendar.Tx) error {
		locked := p.siteState
		locked.snapshot, locked.now = tx.Snapshot(), tx.Now
		locked.index()
		edit := locked.outsideEdit()
		if err := tx.Apply(ctx, edit); err != nil {
			return err
		}
		locked.snapshot = tx.Snapshot()
		for _, h := range locked.reported() {
			if err := p.reseat(ctx, tx, h); err != nil {
				return err
			}
		}
		if edit.Drop != nil {
			if err := tx.RoomFreed(ctx, tx.Now); err != nil {
				return err
			}
		}
		return tx.DeleteOutsideHoldsEnded(ctx, tx.Now)
	})
	if err != nil {
		return err
	}
	return p.readCalendar(ctx, p.site.ID)
}

func rescue(snapshot *plan.Snapshot, outside models.Hold) (edit models.Edit, moved []models.ID) {
	under := snapshot.Stranded(outside)
	if outside.PoolID != 0 || under == nil {
		return edit, nil
	}
	edit, left := snapshot.Rescue(outside)
	for _, id := range under {
		if !slices.Contains(left, id) {
			moved = append(moved, id)
		}
	}
	return edit, moved
}

func (p *pass) reseat(ctx context.Context, tx *calendar.Tx, outside models.Hold) error {
	edit, moved := rescue(tx.Snapshot(), outside)
	if err := tx.Apply(ctx, edit); err != nil {
		return err
	}
	return tx.LogForEach(ctx, moved, models.NewEvent(tx.Now, models.System(), "Given other hosts, at the same time and price, since "+p.site.Name+" no longer has its own free"))
}

func (p *pass) pin(ctx context.Context, bookings []models.ID) error {
	return p.Calendar.Write(ctx, func(tx *calendar.Tx) error {
		for _, id := range bookings {
			if err := record.PinAt(ctx, tx, id, p.site.ID); err != nil {
				return err
			}
		}
		return nil
	})
}

// applySetback does nothing if the booking has changed since the setback was found.
func (p *pass) applySetback(ctx context.Context, back setback) error {
	return p.Calendar.Write(ctx, func(tx *calendar.Tx) error {
		b, err := tx.BookingWithHolds(ctx, back.booking.ID)
		if err != nil || b.Span != back.booking.Span || !reflect.DeepEqual(b.Holds, back.booking.Holds) {
			return err
		}
		// Workers that were being added to a running session are no reason to end it.
		if len(back.hosts) == 0 && (b.State != models.Active || back.slots == nil) {
			return record.Fail(ctx, tx, b, p.site.ID, back.why)
		}
		lost := func(slot models.Slot) bool {
			return (len(back.hosts) == 0 || back.hosts.Has(slot.HostID)) && (back.slots == nil || slices.ContainsFunc(back.slots, slot.Is))
		}
		return record.RecoverSlots(ctx, tx, b, record.Setback{Slots: lost, Avoid: back.hosts, Why: back.why})
	})
}

// record stores what the site has secured, for the bookings where that is new.
func (p *pass) record(ctx context.Context, secured map[models.ID][]models.Reservation) error {
	either := maps.Clone(p.rows)
	maps.Copy(either, secured)
	changed := slices.DeleteFunc(slices.Sorted(maps.Keys(either)), func(id models.ID) bool { return reflect.DeepEqual(p.rows[id], secured[id]) })
	if len(changed) == 0 {
		return nil
	}
	return p.Calendar.Write(ctx, func(tx *calendar.Tx) error {
		for _, id := range changed {
			if err := tx.ReplaceReservations(ctx, p.site.ID, id, secured[id]); err != nil {
				return err
			}
			if err := p.tell(ctx, tx, id, secured[id]); err != nil {
				return err
			}
		}
		return nil
	})
}

// tell lets a booking know that its reservations have changed. If they have only become idle or busy, it just wakes the booking's step.
func (p *pass) tell(ctx context.Context, tx *calendar.Tx, id models.ID, rows []models.Reservation) error {
	same := slices.EqualFunc(p.rows[id], rows, func(old, row models.Reservation) bool {
		old.Idle = row.Idle
		return reflect.DeepEqual(old, row)
	})
	if same {
		return tx.WakeBooking(ctx, id, tx.Now)
	}
	var names []string
	for _, row := range rows {
		names = append(names, row.Name)
	}
	if names == nil {
		return record.Revise(ctx, tx, id, "Its reservation at "+p.site.Name+" is gone, or no longer matches")
	}
	return record.Revise(ctx, tx, id, "Secured at "+p.site.Name+" as "+strings.Join(names, ", "))
}

func (p *pass) recordNone(ctx context.Context) error {
	if err := p.readRows(ctx); err != nil {
		return err
	}
	return p.record(ctx, nil)
}

// forget drops all that was learned of a site that has been given another driver.
func (p *pass) forget(ctx context.Context) error {
	if err := p.recordNone(ctx); err != nil {
		return err
	}
	return p.Calendar.Write(ctx, func(tx *calendar.Tx) error {
		p.snapshot = tx.Snapshot()
		return tx.Apply(ctx, models.Edit{Drop: p.reported()})
	})
}
