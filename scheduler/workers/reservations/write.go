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
)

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

// unlessChanged does nothing if the booking has been given another time or other hosts since it was read.
func (s *Service) unlessChanged(ctx context.Context, read *models.Booking, write func(*calendar.Tx, *models.Booking) error) error {
	return s.Calendar.Write(ctx, func(tx *calendar.Tx) error {
		b, err := tx.BookingWithHolds(ctx, read.ID)
		if err != nil || b.Span != read.Span || !reflect.DeepEqual(b.Holds, read.Holds) {
			return err
		}
		return write(tx, b)
	})
}

func (p *pass) applySetback(ctx context.Context, back setback) error {
	return p.unlessChanged(ctx, back.booking, func(tx *calendar.Tx, b *models.Booking) error {
		// Workers that were being added to a running session are no reason to end it.
		if len(back.hosts) == 0 && (b.State != models.Active || back.slots == nil) {
			return record.Fail(ctx, tx, b, p.site.ID, back.why)
		}
		lost := func(slot models.Slot) bool {
			return (len(back.hosts) == 0 || back.hosts.Has(slot.HostID)) && (back.slots == nil || slices.ContainsFunc(back.slots, slot.Is))
		}
		return record.RecoverSlots(ctx, tx, b, record.Setback{Slots: lost, Avoid: back.hosts, Why: back.why, OnCalendar: back.isSeen, LosesJobs: back.losesJobs})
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

// tell lets a booking know that its reservations have changed. If they are the same but for their use, it just wakes the booking's step.
func (p *pass) tell(ctx context.Context, tx *calendar.Tx, id models.ID, rows []models.Reservation) error {
	same := slices.EqualFunc(p.rows[id], rows, func(old, row models.Reservation) bool {
		old.Idle, old.Options, old.MaxTime, old.Admitted = row.Idle, row.Options, row.MaxTime, row.Admitted
		return reflect.DeepEqual(old, row)
	})
	if err := p.wakeSeats(ctx, tx, id); err != nil {
		return err
	}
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
