package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/site"
)

// tendSlots replaces a machine that is broken, or ends the move of a slot that has arrived
// or cannot. It does one such thing, and reports whether it did.
func (v *visit) tendSlots(ctx context.Context, inv *models.Inventory, seen []models.Observation) (bool, error) {
	if b := v.booking; b.State != models.Starting && b.State != models.Active || b.End <= v.Calendar.Now() {
		return false, nil
	}
	if b := v.booking; b.IsJob() && seen[0].Preempted {
		move := lifecycle.Move{To: models.Ending, Outcome: models.Queued, Why: "Preempted by " + inv.Site(b.Queue.SiteID).Name, EndedAt: seen[0].EndedAt}
		if b.Queue.EndIfPreempted {
			move.Outcome = models.Preempted
		}
		return true, v.move(ctx, move)
	}
	for part, observed := range seen {
		if i := slices.IndexFunc(observed.Machines, func(m models.Machine) bool { return m.State == models.Broken }); i >= 0 && observed.Failure == "" {
			slot := models.Slot{Part: part, Rank: observed.Machines[i].Rank}
			if replaced, err := v.replaceBroken(ctx, inv, slot, observed, observed.Machines[i]); replaced {
				return true, err
			}
		}
	}
	for _, slot := range v.booking.Moved {
		if slot.From == nil && v.session != nil && v.session.Runs(slot.Part) {
			continue // Its process says when it has arrived.
		}
		if trouble, over := v.outcome(inv, slot, seen); over {
			return true, v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error {
				return record.FinishSlotMove(ctx, tx, b, slot, trouble)
			})
		}
	}
	if v.session != nil {
		return v.tendSession(ctx, inv, seen)
	}
	return false, nil
}

// outcome reports whether a slot's move is over, with the trouble if it was a migration that failed.
func (v *visit) outcome(inv *models.Inventory, slot models.Slot, parts []models.Observation) (trouble string, over bool) {
	if v.booking.IsBlock() {
		return "", !slot.InPlace() // Nothing of its own runs there, so it has arrived.
	}
	seen := parts[slot.Part]
	i := slices.IndexFunc(seen.Machines, func(m models.Machine) bool { return m.Rank == slot.Rank })
	switch {
	case slot.InPlace():
		return "", false
	case slot.From == nil:
		return "", seen.Ready
	case i < 0 || seen.Machines[i].State == models.Migrating || seen.Machines[i].State == models.Unreachable:
		return "", false
	case seen.Machines[i].Host == inv.Host(slot.HostID).Name:
		return "", seen.Machines[i].State != models.Booting
	}
	return seen.Machines[i].Trouble, seen.Machines[i].Trouble != ""
}

func (v *visit) replaceBroken(ctx context.Context, inv *models.Inventory, slot models.Slot, seen models.Observation, broken models.Machine) (bool, error) {
	slots := v.booking.Slots()
	// The broken machine is removed first, or it would be found again in its new slot.
	slot = slots[slices.IndexFunc(slots, slot.Is)]
	if slot.Leaving || !v.removeMachine(ctx, inv, slot, seen) {
		return false, nil
	}
	why := fmt.Sprintf("A machine failed on %s: %s", inv.Host(slot.HostID).Name, models.Storable(broken.Trouble))
	return true, v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error {
		return record.RecoverSlots(ctx, tx, b, record.Setback{Slots: slot.Is, Avoid: models.HostsOf(slot.HostID), Why: why, MembersFault: broken.MembersFault})
	})
}

// removeMachine reports whether a slot is now without a machine.
func (v *visit) removeMachine(ctx context.Context, inv *models.Inventory, slot models.Slot, seen models.Observation) bool {
	at := &v.works[slot.Part].Site
	surveyor, can := v.Drivers[at.Driver].(site.Surveyor)
	i := slices.IndexFunc(seen.Machines, func(m models.Machine) bool { return m.Rank == slot.Rank })
	if !can || i < 0 {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	made := site.Made{UID: v.booking.UID, Part: slot.Part, Rank: slot.Rank, Host: seen.Machines[i].Host, Name: seen.Machines[i].Name}
	err := surveyor.Remove(ctx, *at, inv.Hosts(inv.HostsAt(at.ID)), made)
	if err != nil {
		v.noteSiteError(at, err)
	}
	return err == nil
}

// removalPatience is short, since a host that was replaced may be dead.
const removalPatience = 5 * time.Second

// removeReplaced clears a part's machines off the hosts that failed it, which the next booking may be given at once.
// What it cannot remove is an orphan, for the survey.
func (v *visit) removeReplaced(ctx context.Context, work site.Work) error {
	surveyor, can := v.Drivers[work.Site.Driver].(site.Surveyor)
	if !can || !work.Site.Driver.Boots() || v.booking.Delivery == nil || v.booking.Delivery.Replaced == nil {
		return nil
	}
	snapshot, err := v.Calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	machines, err := v.Store.MachinesOf(ctx, v.booking.ID)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, removalPatience)
	defer cancel()
	inv := snapshot.Inventory
	failed := inv.HostNames(v.booking.Delivery.Replaced)
	for _, m := range machines {
		bootsElsewhere := func(slot site.Slot) bool { return slot.Rank == m.Rank && slot.From == nil && slot.Host.Name != m.Host }
		if m.Part == work.Part && m.State != models.Broken && slices.Contains(failed, m.Host) && slices.ContainsFunc(work.Slots, bootsElsewhere) {
			_ = surveyor.Remove(ctx, work.Site, inv.Hosts(inv.HostsAt(work.Site.ID)), site.Made{UID: work.UID, Part: m.Part, Rank: m.Rank, Host: m.Host, Name: m.Name})
		}
	}
	return nil
}
