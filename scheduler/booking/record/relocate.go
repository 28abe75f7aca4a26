package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// maxReplaced is how many hosts may fail a booking that is starting before the fault is taken to be the site's.
const maxReplaced = 3

// Evacuate takes a booking off some hosts that cannot serve it, or else fails it,
// with why as the reason. What it loses is credited. It does not check who is asking.
func Evacuate(ctx context.Context, tx *calendar.Tx, id models.ID, hosts models.HostSet, why string) error {
	return evacuate(ctx, tx, id, Setback{Avoid: hosts, Why: why})
}

// MoveOffClosedHosts is Evacuate for hosts that are closed and may come back. With nowhere to go,
// a booking that is not starting waits for them: the closure is credited, or fails it at its start.
func MoveOffClosedHosts(ctx context.Context, tx *calendar.Tx, id models.ID, hosts models.HostSet, why string) error {
	return evacuate(ctx, tx, id, Setback{Avoid: hosts, Why: why, MayPass: true})
}

func evacuate(ctx context.Context, tx *calendar.Tx, id models.ID, setback Setback) error {
	b, err := tx.BookingWithHolds(ctx, id)
	if err != nil {
		return err
	}
	setback.Slots = func(slot models.Slot) bool { return setback.Avoid.Has(slot.HostID) }
	return RecoverSlots(ctx, tx, b, setback)
}

// Setback is some slots of a booking that cannot be used where they are.
type Setback struct {
	Slots func(models.Slot) bool
	// Avoid are the hosts to blame. With none, no other host is tried.
	Avoid models.HostSet
	Why   string
	// MembersFault keeps a failure from counting against the site.
	MembersFault bool
	MayPass      bool
	// OnCalendar says that the calendar shows what is wrong with the hosts, so they are not held against the booking once that has gone.
	OnCalendar bool
	// LosesJobs says that other hosts cancel the jobs that wait for it.
	LosesJobs bool
}

// RecoverSlots gives the slots other hosts, or else drops them from a session that can do
// without, or else fails the booking, which was read in the same transaction.
func RecoverSlots(ctx context.Context, tx *calendar.Tx, b *models.Booking, setback Setback) error {
	if b.State.Final() || b.State == models.Ending || b.End <= tx.Now {
		return nil
	}
	which := func(slot models.Slot) bool { return !slot.Leaving && setback.Slots(slot) }
	if err := abandonMigrations(ctx, tx, b, which); err != nil {
		return err
	}
	lost := slices.IndexFunc(b.Slots(), which)
	if lost < 0 {
		return nil
	}
	fault, why := &models.Fault{SiteID: b.SiteOf(b.Slots()[lost].Part)}, strings.TrimRight(setback.Why, ". ")
	if b.Delivery == nil {
		b.Delivery = new(models.Delivery)
	}
	if setback.Avoid != nil && (b.State != models.Starting || b.Delivery.Replaced.Len() < maxReplaced) {
		avoid := setback.Avoid
		if !setback.OnCalendar {
			b.Delivery.Replaced = b.Delivery.Replaced.Union(avoid)
			avoid = b.Delivery.Replaced
		}
		err := replace(ctx, tx, b, which, avoid)
		if err == nil {
			return logReplaced(ctx, tx, b, fault.SiteID, why, setback.LosesJobs)
		}
		if !errors.Is(err, quote.ErrNoRoom) {
			return err
		}
		why += "; no other host could take its place"
	}
	if s, _ := session.New(tx.Snapshot().Inventory, b); b.IsSession() && s.CanLose(which) {
		if !setback.MembersFault {
			b.CancelFee = 0 // It no longer gets what it booked.
		}
		if err := Dismiss(ctx, tx, b, which); err != nil {
			return err
		}
		return tx.Log(ctx, Event(tx, models.System(), b, "Goes on with fewer workers: "+why, "", models.Span{}).Telling(models.NoticeAtRisk))
	}
	if setback.MayPass && b.State != models.Starting {
		return nil
	}
	if setback.MembersFault {
		fault = nil
	}
	return fail(ctx, tx, b, why, fault)
}

// logReplaced notes that a booking has other hosts at a site, and tells its owner if that has cost a machine's disk, or jobs.
func logReplaced(ctx context.Context, tx *calendar.Tx, b *models.Booking, site models.ID, why string, losesJobs bool) error {
	var kind models.NoticeKind
	if losesJobs {
		why, kind = why+". The jobs that were waiting for its reservation are cancelled, so submit them again", models.NoticeMoved
	}
	if b.State == models.Active && tx.Snapshot().Inventory.Site(site).Driver.Boots() {
		why, kind = why+". What ran there boots afresh, and its disk is lost", models.NoticeAtRisk
	}
	return tx.Log(ctx, Event(tx, models.System(), b, "Given other hosts: "+why, "", models.Span{}).Telling(kind))
}

// Fail ends a booking that a site cannot serve. It pays only for the time that it has had. It does not check who is asking.
func Fail(ctx context.Context, tx *calendar.Tx, b *models.Booking, site models.ID, why string) error {
	if b.State.Final() || b.State == models.Ending {
		return nil
	}
	return fail(ctx, tx, b, why, &models.Fault{SiteID: site})
}

func fail(ctx context.Context, tx *calendar.Tx, b *models.Booking, why string, fault *models.Fault) error {
	move := lifecycle.Move{To: models.Failed, Why: why, Fault: fault}
	switch {
	case b.State.Underway():
		move.To, move.Outcome = models.Ending, models.Failed
	case b.State == models.Pending:
		move.To, move.Fault = models.Cancelled, nil
	}
	if err := Move(ctx, tx, models.System(), b, move); err != nil {
		return err
	}
	return tx.WakeBooking(ctx, b.ID, tx.Now)
}

// abandonMigrations keeps on their old hosts the slots whose new ones have failed.
func abandonMigrations(ctx context.Context, tx *calendar.Tx, b *models.Booking, which func(models.Slot) bool) error {
	for i := range b.Moved {
		if slot := b.Moved[i]; slot.From != nil && which(slot) {
			if err := FinishSlotMove(ctx, tx, b, slot, "its new host cannot take it"); err != nil {
				return err
			}
		}
	}
	return nil
}

// CanReseat reports whether a booking that is pinned to some hosts, and has not begun, could have others.
func CanReseat(snapshot *plan.Snapshot, now models.Time, b *models.Booking, hosts models.HostSet) bool {
	lost := map[int]int{}
	for _, slot := range b.Slots() {
		if hosts.Has(slot.HostID) {
			lost[slot.Part]++
		}
	}
	if b.State != models.Confirmed && b.State != models.Pending || len(lost) == 0 {
		return false
	}
	for part, n := range lost {
		if _, _, found := quote.Spare(snapshot, now, b, part, n, hosts); !found {
			return false
		}
	}
	return true
}

// Reseat gives it those, and reports whether it could. Its image is sent, or its reservation made, anew.
func Reseat(ctx context.Context, tx *calendar.Tx, id models.ID, hosts models.HostSet) (bool, error) {
	b, err := tx.BookingWithHolds(ctx, id)
	if err != nil || !CanReseat(tx.Snapshot(), tx.Now, b, hosts) {
		return false, err
	}
	err = replace(ctx, tx, b, func(slot models.Slot) bool { return hosts.Has(slot.HostID) }, hosts)
	if errors.Is(err, quote.ErrNoRoom) {
		return false, nil // Its parts wanted the same hosts.
	}
	return true, err
}

// SupposeReseat is Reseat in a rearrangement, which writes nothing.
func SupposeReseat(ctx context.Context, r *quote.Rearrangement, id models.ID, hosts models.HostSet) (bool, error) {
	b, err := r.BookingWithHolds(ctx, id)
	if err != nil || !CanReseat(r.Snapshot(), r.Now(), b, hosts) {
		return false, err
	}
	for part := range b.Parts {
		slots, room, err := replacements(r.Snapshot(), r.Now(), b, part, func(slot models.Slot) bool { return hosts.Has(slot.HostID) }, hosts)
		if errors.Is(err, quote.ErrNoRoom) {
			return false, nil
		}
		if slots == nil {
			continue
		}
		r.Suppose(id, room)
		if b, err = r.BookingWithHolds(ctx, id); err != nil {
			return false, err
		}
		r.Suppose(id, holdingSlots(r.Snapshot(), r.Now(), b, part, slots))
		if b, err = r.BookingWithHolds(ctx, id); err != nil {
			return false, err
		}
	}
	return true, nil
}

// replace finds other hosts, part by part.
func replace(ctx context.Context, tx *calendar.Tx, b *models.Booking, which func(models.Slot) bool, avoid models.HostSet) error {
	for part := range b.Parts {
		slots, room, err := replacements(tx.Snapshot(), tx.Now, b, part, which, avoid)
		if err != nil {
			return err
		}
		if slots == nil {
			continue
		}
		if err := moveSlots(ctx, tx, b, part, slots, room); err != nil {
			return err
		}
	}
	return nil
}

// replacements gives a booking's slots with some of one part's on other hosts, and the edit that makes the room. It gives none if the part has no such slot.
func replacements(snapshot *plan.Snapshot, now models.Time, b *models.Booking, part int, which func(models.Slot) bool, avoid models.HostSet) ([]models.Slot, models.Edit, error) {
	slots := slices.Clone(b.Slots())
	var lost []*models.Slot
	for i := range slots {
		if slots[i].Part == part && which(slots[i]) {
			lost = append(lost, &slots[i])
		}
	}
	if lost == nil {
		return nil, models.Edit{}, nil
	}
	places, room, found := quote.Spare(snapshot, now, b, part, len(lost), avoid)
	if !found {
		return nil, models.Edit{}, quote.ErrNoRoom
	}
	for i, slot := range lost {
		slot.HostID, slot.Pins, slot.From, slot.Attempt = places[i].HostID, places[i].Pins, nil, b.Sequence+1
		if b.State == models.Active && slot.EmptySince == 0 && slot.Joining == 0 {
			slot.EmptySince = now
		}
	}
	// Workers that were told of a master which has since been lost begin again too.
	if s, _ := session.New(snapshot.Inventory, b); b.State == models.Starting && s.LosesMaster(which) {
		for i := range slots {
			slots[i].Attempt = b.Sequence + 1
		}
	}
	return slots, room, nil
}

func moveSlots(ctx context.Context, tx *calendar.Tx, b *models.Booking, part int, slots []models.Slot, room models.Edit) error {
	if err := apply(ctx, tx, b, room); err != nil {
		return err
	}
	return setSlots(ctx, tx, b, part, slots)
}

// MigrationTarget gives the host that Migrate would choose for a slot.
func MigrationTarget(snapshot *plan.Snapshot, now models.Time, b *models.Booking, slot models.Slot, avoid models.HostSet) (*models.Host, bool) {
	if b.State != models.Active || !slot.InPlace() {
		return nil, false
	}
	places, _, found := quote.Spare(snapshot, now, b, slot.Part, 1, avoid.Union(models.HostsOf(slot.HostID)))
	if !found {
		return nil, false
	}
	return snapshot.Inventory.Host(places[0].HostID), true
}

// Migrate holds a place on another host for a running machine, which the runner
// then live-migrates there. It does not check who is asking.
func Migrate(ctx context.Context, tx *calendar.Tx, by models.Actor, id models.ID, part, rank int, avoid models.HostSet, why string) (*models.Host, error) {
	b, err := tx.BookingWithHolds(ctx, id)
	if err != nil {
		return nil, err
	}
	inv, slots := tx.Snapshot().Inventory, slices.Clone(b.Slots())
	i := slices.IndexFunc(slots, func(s models.Slot) bool { return s.Part == part && s.Rank == rank })
	switch {
	case b.State != models.Active || i < 0 || !inv.Site(b.SiteOf(part)).Driver.Boots():
		return nil, models.Conflict("that machine is not running, so it cannot be migrated")
	case !slots[i].InPlace():
		return nil, models.Conflict("that machine is being moved already")
	case b.Parts[part].GPUs > 0:
		return nil, models.Conflict("a machine with a GPU passed through cannot be migrated while it runs")
	}
	from := slots[i]
	places, room, found := quote.Spare(tx.Snapshot(), tx.Now, b, part, 1, avoid.Union(models.HostsOf(from.HostID)))
	if !found {
		return nil, models.Conflict("no other host has room for that machine until its booking ends")
	}
	slots[i].HostID, slots[i].Pins, slots[i].From = places[0].HostID, places[0].Pins, &from
	if err := moveSlots(ctx, tx, b, part, slots, room); err != nil {
		return nil, err
	}
	to := inv.Host(slots[i].HostID)
	what := fmt.Sprintf("Migrating a machine from %s to %s: %s", inv.Host(from.HostID).Name, to.Name, why)
	return to, tx.Log(ctx, Event(tx, by, b, what, "", models.Span{}))
}

// FinishSlotMove ends the move of a slot: it is in use on its new host or, if its migration had trouble, stays on the old.
func FinishSlotMove(ctx context.Context, tx *calendar.Tx, b *models.Booking, slot models.Slot, trouble string) error {
	slots := slices.Clone(b.Slots())
	moved := &slots[slices.IndexFunc(slots, slot.Is)]
	host := tx.Snapshot().Inventory.Host(slot.HostID).Name
	what := "Migrated a machine to " + host
	switch {
	case trouble != "":
		*moved, what = *slot.From, fmt.Sprintf("A machine could not be migrated to %s, and stays where it is: %s", host, trouble)
	case slot.From != nil:
		moved.From = nil
	case slot.Joining != 0:
		moved.Joining, what = 0, "A worker joined on "+host
	default:
		if loss := b.LossOf(slot, tx.Now); loss.Length() > 0 {
			b.Delivery.Losses = append(b.Delivery.Losses, loss)
		}
		moved.EmptySince, b.Delivery.Replaced, what = 0, nil, "Running again, on "+host
	}
	if err := setSlots(ctx, tx, b, slot.Part, slots); err != nil {
		return err
	}
	return tx.Log(ctx, Event(tx, models.System(), b, what, "", models.Span{}))
}
