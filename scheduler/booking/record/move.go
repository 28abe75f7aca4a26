package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/pace"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

var onSchedule = map[models.State]string{
	models.Confirmed: "Approved",
	models.Queued:    "Approved, and queued",
	models.Preempted: "Preempted",
	models.Starting:  "Getting the hosts ready",
	models.Active:    "Started",
	models.Ending:    "Reached its end",
	models.Done:      "Done",
	models.Cancelled: "Cancelled",
	models.Failed:    "Failed",
}

// Move takes a booking, read in the same transaction, to another state, with
// all that follows for its holds, the ledger and the log. It checks that the
// move is legal, but not who is asking.
func Move(ctx context.Context, tx *calendar.Tx, by models.Actor, b *models.Booking, move lifecycle.Move) error {
	if err := moveAlone(ctx, tx, by, b, move); err != nil || !b.State.Final() {
		return err
	}
	return tellDependants(ctx, tx, by, b)
}

// MovesAlone reports whether a move leaves all other bookings as they are, so that those read before it are still true.
func MovesAlone(b *models.Booking, move lifecycle.Move) bool {
	return !b.IsBlock() && (move.To.Underway() || move.To.Final() && !b.Followed && !b.Dependent)
}

// moveAlone is Move without what follows for the booking's dependants.
func moveAlone(ctx context.Context, tx *calendar.Tx, by models.Actor, b *models.Booking, move lifecycle.Move) error {
	if !lifecycle.Allows(b.State, move.To) {
		return fmt.Errorf("booking %s may not go from %s to %s", b.ID, b.State, move.To)
	}
	if leavesPlaceholders(b, move) {
		return endThroughPlaceholders(ctx, tx, by, b, move)
	}
	if move.To == models.Queued && b.State != models.Pending {
		return requeue(ctx, tx, b)
	}
	if b.IsBlock() && (move.To == models.Ending || move.To.Final()) {
		if err := endSeats(ctx, tx, b); err != nil {
			return err
		}
	}
	kind, started := noticeOfMove(b, move), ""
	unfinished := move.To == models.Ending && move.Outcome == models.Done && !move.Completed && EndsByItself(tx.Snapshot().Inventory, b)
	if unfinished && move.Why == "" {
		move.Why, kind = "Its time ran out before it had finished", models.NoticeUnfinished
	}
	b.CancelFee = feeFrom(b, move, tx.Now)
	if move.NoShow {
		b.CheckIn.Missed = true
	}
	if move.To == models.Starting && len(b.Parts) == 0 {
		started = "About to start"
	}
	if move.To == models.Active && b.AwaitsCheckIn() {
		kind, started = models.NoticeStarting, fmt.Sprintf("Started. Check in within %s, or it is released", models.LengthText(b.CheckIn.Within))
	}
	b.State, b.Outcome, b.Reason = move.To, move.Outcome, cmp.Or(move.Why, b.Reason)
	if !b.Cancellable() {
		b.OfferedToID = 0
	}
	recordDelivery(b, move, tx.Now)
	var err error
	switch move.To {
	case models.Confirmed, models.Queued:
		b.DecideBy = 0
	case models.Starting:
		err = apply(ctx, tx, b, Pinning(b.Holds))
	case models.Active:
		b.StartedAt = tx.Now
		if err := learnBoot(ctx, tx, b); err != nil {
			return err
		}
		err = apply(ctx, tx, b, models.Edit{Drop: b.Transfers()})
		b.Delivery.Replaced = nil
	case models.Ending:
		b.Delivery.Unfinished = unfinished
		// A second is kept of what has only just begun, so that the hosts' next booking knows to wait.
		end := max(min(tx.Now, cmp.Or(move.EndedAt, tx.Now)), lastBegun(b, tx.Now)+1, move.GraceUntil)
		if b.StartedAt != 0 {
			// An eager session may be over before its start, and must not keep its hosts until then. It is left with its last second.
			b.Start = min(b.Start, max(b.StartedAt, end-1))
		}
		err = giveBack(ctx, tx, b, end)
	default:
		err = finish(ctx, tx, b)
	}
	if err != nil {
		return err
	}
	if err := Save(ctx, tx, b); err != nil {
		return err
	}
	return tx.Log(ctx, Event(tx, by, b, cmp.Or(move.Why, started, onSchedule[move.To]), move.To, models.Span{}).Telling(kind))
}

// lastBegun is when a booking last came to any of its hosts, as it does with each part, and again whenever a slot moves.
func lastBegun(b *models.Booking, now models.Time) models.Time {
	last := lifecycle.Begins(b)
	for _, h := range b.Current() {
		if h.PoolID == 0 && h.Start <= now {
			last = max(last, h.Start)
		}
	}
	return last
}

// Pinning is the edit that pins some holds.
func Pinning(holds []models.Hold) models.Edit {
	edit := models.Edit{Drop: holds}
	for _, h := range holds {
		h.Pinned = true
		edit.Put = append(edit.Put, h)
	}
	return edit
}

// learnBoot tells each cloud site how long it took, unless a host failed on the way or an application took some of the time.
func learnBoot(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	for part, launched := range b.Delivery.Launched {
		site := tx.Snapshot().Inventory.Site(b.SiteOf(part))
		if launched == 0 || !site.Driver.Boots() || len(b.Delivery.Replaced) > 0 || b.IsSession() {
			continue
		}
		if err := pace.NoteBoot(ctx, tx, site, models.Seconds(b.Delivery.Ready[part]-launched)); err != nil {
			return err
		}
	}
	return nil
}

// kept is the time that a booking has had if it ends at the given one.
func kept(b *models.Booking, end models.Time) models.Span {
	if b.StartedAt == 0 {
		return models.Span{Start: b.Start, End: b.Start}
	}
	return models.Span{Start: b.Start, End: min(b.End, max(end, b.Start+1))}
}

// recordDelivery notes what a move tells of how the booking was delivered, before its end or its holds change.
func recordDelivery(b *models.Booking, move lifecycle.Move, now models.Time) {
	if b.Delivery == nil && (move.To.Underway() || move.Fault != nil) {
		b.Delivery = new(models.Delivery)
	}
	switch move.To {
	case models.Starting:
		b.Delivery.HeldUp.Until = min(b.Delivery.HeldUp.Until, now) // Maintenance may have been ended early.
		b.Delivery.Behind = models.Seconds(max(0, now-max(lifecycle.Begins(b), b.Delivery.HeldUp.Until)))
	case models.Ending:
		b.Delivery.Due = b.End
		if b.StartedAt == 0 && b.IsSession() {
			b.Delivery.Sites = make([]models.ID, len(b.Parts))
			for part := range b.Parts {
				b.Delivery.Sites[part] = b.SiteOf(part)
			}
		}
	}
	if move.Fault != nil {
		b.Delivery.Fault = move.Fault
	}
}

// giveBack frees what a booking holds after a time, and the credit that it no longer needs.
func giveBack(ctx context.Context, tx *calendar.Tx, b *models.Booking, end models.Time) error {
	used := kept(b, end)
	price, err := quote.Cost(b.Items, used.Length())
	if err != nil {
		return err
	}
	b.Fee = 0
	if quote.KeptFee(b) > price {
		bill, err := BillUntil(ctx, tx.Store, tx.Snapshot().Inventory, *b, end, tx.Now)
		if err != nil {
			return err
		}
		b.Fee = bill.Fee
	}
	if err := reprice(ctx, tx, b, price+b.Fee); err != nil {
		return err
	}
	if b.StartedAt != 0 {
		b.End, end = used.End, max(end, used.End)
	}
	return free(ctx, tx, b, end)
}

func free(ctx context.Context, tx *calendar.Tx, b *models.Booking, end models.Time) error {
	edit := quote.CutAt(tx.Snapshot().Inventory, b.Holds, end)
	if len(edit.Drop) == 0 {
		return nil
	}
	if len(edit.Put) == 0 && b.StartedAt == 0 && b.Queue == nil {
		b.FormerSites = sitesOf(edit.Drop)
	}
	if err := apply(ctx, tx, b, edit); err != nil {
		return err
	}
	return tx.RoomFreed(ctx, tx.Now)
}

// finish settles what is still committed. A booking that never started pays
// nothing but a cancellation fee, and leaves no trace on the calendar.
func finish(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	b.EndedAt = tx.Now
	var err error
	if b.State == models.Preempted {
		if err := rebate(ctx, tx, b); err != nil {
			return err
		}
	}
	if b.StartedAt == 0 {
		err = giveBack(ctx, tx, b, 0)
	} else {
		// Every second that is charged keeps its holds, which are how an outage finds the booking.
		err = free(ctx, tx, b, max(tx.Now, b.End))
	}
	if err != nil {
		return err
	}
	if err := settle(ctx, tx, b); err != nil {
		return err
	}
	if b.StartedAt != 0 {
		if err := wakeSuccessors(ctx, tx, b); err != nil {
			return err
		}
	}
	// An end that is on schedule changes no hold, but is when the queue's next turn comes.
	if err := tx.WakeDuty(ctx, models.DutyQueue, tx.Now); err != nil {
		return err
	}
	if b.IsSession() {
		if err := tx.DeleteSessionKeys(ctx, b.ID); err != nil {
			return err
		}
	}
	return tx.DeleteStep(ctx, b.ID)
}

// wakeSuccessors spares the bookings that are waiting for this one's hosts the rest of their second.
func wakeSuccessors(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	for _, h := range b.Holds {
		for next := range tx.Snapshot().HostHolds(h.SiteID, models.SpanOf(tx.Now, 1)) {
			beside := next.Pinned && next.VersionID == 0 && next.Start < h.End
			if next.BookingID == 0 || next.BookingID == b.ID || beside || next.Hosts.Shared(h.Hosts) == 0 {
				continue
			}
			if err := tx.WakeBooking(ctx, next.BookingID, tx.Now); err != nil {
				return err
			}
		}
	}
	return nil
}

func sitesOf(holds []models.Hold) (sites []models.ID) {
	for _, h := range holds {
		if h.SiteID != 0 && !slices.Contains(sites, h.SiteID) {
			sites = append(sites, h.SiteID)
		}
	}
	return sites
}
