package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/session"
	"github.com/berth-portal/berth/scheduler/site"
)

func (v *visit) readSession(ctx context.Context, inv *models.Inventory) (err error) {
	s, known := session.New(inv, v.booking)
	if !known {
		return fmt.Errorf("there is no application %s; upgrade this worker", v.booking.Application)
	}
	if s.Processes, err = v.Store.ProcessesOf(ctx, s.ID); err != nil {
		return err
	}
	keys, err := v.Store.SessionKeys(ctx, s.ID)
	if errors.Is(err, models.ErrNotFound) {
		keys, err = v.makeKeys(ctx)
	}
	if err == nil {
		s.Keys, s.Portal, v.session = *keys, v.Portal, s
	}
	return err
}

func (v *visit) makeKeys(ctx context.Context) (*models.SessionKeys, error) {
	keys, err := newKeys(v.booking.ID, v.Calendar.Now())
	if err != nil {
		return nil, err
	}
	return &keys, v.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := v.lease.hold(ctx, tx); err != nil {
			return err
		}
		return tx.AddSessionKeys(ctx, keys)
	})
}

// launching gives some work with its launches, as they follow from all that has been seen so far.
func (v *visit) launching(work site.Work) site.Work {
	if v.session != nil {
		work.Launches = v.session.Launches(work.Part)
	}
	return work
}

// startable puts each script in the slot whose machine is to run it. A machine
// is told its script as it boots, so one whose script must wait is left out.
func startable(work site.Work) site.Work {
	if !work.Site.Driver.Boots() || work.Launches == nil {
		return work
	}
	var slots []site.Slot
	for i, launch := range work.Launches {
		if launch.Script != "" {
			slot := work.Slots[i]
			slot.Script = session.InMachine(launch.Script)
			slots = append(slots, slot)
		}
	}
	work.Slots = slots
	return work
}

// launchable counts the launches that have a script, so that a visit can tell when there is more to start.
func (v *visit) launchable() int {
	if v.session == nil {
		return 0
	}
	return v.session.Launchable()
}

// tendSession does the next thing that a session's slots need, and reports whether there was one.
func (v *visit) tendSession(ctx context.Context, inv *models.Inventory, seen []models.Observation) (bool, error) {
	// While a site is silent, a worker that is not seen may yet be running.
	heard := v.siteError == nil
	if leaving := slices.IndexFunc(v.booking.Moved, func(s models.Slot) bool { return s.Leaving && v.works[s.Part].Site.Driver.Boots() }); leaving >= 0 {
		slot := v.booking.Moved[leaving]
		if !v.removeMachine(ctx, inv, slot, seen[slot.Part]) || !heard {
			return false, nil
		}
		return true, v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error { return record.ReleaseWorker(ctx, tx, b, slot) })
	}
	need := v.session.Next(v.Calendar.Now())
	if need.Kind == session.Nothing || need.Kind == session.Left && !heard ||
		need.Kind == session.Retry && !v.removeMachine(ctx, inv, need.Slot, seen[need.Slot.Part]) {
		return false, nil
	}
	return true, v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error {
		setback := record.Setback{Slots: need.Slot.Is, Why: need.Why, MembersFault: need.MembersFault}
		switch need.Kind {
		case session.Arrived:
			return record.FinishSlotMove(ctx, tx, b, need.Slot, "")
		case session.Left:
			return record.ReleaseWorker(ctx, tx, b, need.Slot)
		case session.Retry:
			setback.Avoid = models.HostsOf(need.Slot.HostID)
		}
		return record.RecoverSlots(ctx, tx, b, setback)
	})
}
