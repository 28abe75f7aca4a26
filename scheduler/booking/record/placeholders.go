package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// Nothing here checks who is asking. Each booking was read in the same transaction.

// Ask stores a new placeholder, which the booking's step then submits.
func Ask(tx *calendar.Tx, b *models.Booking, p models.Placeholder) {
	b.Claiming = cmp.Or(b.Claiming, new(models.Claiming))
	b.Claiming.Asked++
	p.Serial, p.AskedAt = b.Claiming.Asked, tx.Now
	b.Claiming.Placeholders = append(b.Claiming.Placeholders, p)
}

// NotePlaceholder stores what its site says of a placeholder.
func NotePlaceholder(ctx context.Context, tx *calendar.Tx, b *models.Booking, seen models.Placeholder) error {
	p := b.PlaceholderOf(seen.Part)
	submitted := p.Job == "" && seen.Job != ""
	*p = seen
	if err := Save(ctx, tx, b); err != nil || !b.IsJob() {
		return err
	}
	if submitted {
		what := fmt.Sprintf("Submitted to %s as job %s", tx.Snapshot().Inventory.Site(p.SiteID).Name, p.Job)
		if err := tx.Log(ctx, Event(tx, models.System(), b, what, "", models.Span{})); err != nil {
			return err
		}
	}
	return tx.WakeDuty(ctx, models.DutyQueue, tx.Now)
}

// ForgetPlaceholder is for one that was dropped, and is gone from its site.
func ForgetPlaceholder(ctx context.Context, tx *calendar.Tx, b *models.Booking, serial int) error {
	b.Claiming.Placeholders = slices.DeleteFunc(b.Claiming.Placeholders, func(p models.Placeholder) bool { return p.Serial == serial })
	if err := cmp.Or(Save(ctx, tx, b), tx.ReleaseClaim(ctx, b.ID, serial, tx.Now)); err != nil || b.State != models.Queued {
		return err
	}
	return Schedule(ctx, tx, b)
}

// leavesPlaceholders reports whether a move would end a booking that has not begun, and has jobs at its sites all the same.
func leavesPlaceholders(b *models.Booking, move lifecycle.Move) bool {
	return len(b.Placeholders()) > 0 && !b.State.Underway() && move.To.Final()
}

// endThroughPlaceholders makes such a move through ending, in which the jobs are cancelled.
func endThroughPlaceholders(ctx context.Context, tx *calendar.Tx, by models.Actor, b *models.Booking, move lifecycle.Move) error {
	for i := range b.Claiming.Placeholders {
		b.Claiming.Placeholders[i].Dropped = true
	}
	move.To, move.Outcome, move.Why = models.Ending, move.To, cmp.Or(move.Why, onSchedule[move.To])
	return cmp.Or(free(ctx, tx, b, 0), Move(ctx, tx, by, b, move), tx.WakeBooking(ctx, b.ID, tx.Now))
}

// holdGiven plans holds for a part on the nodes that its placeholder got, if they are what was asked for and the calendar has room there.
func holdGiven(tx *calendar.Tx, b *models.Booking, p *models.Placeholder, tasks map[string]int, span models.Span) (edit models.Edit, hosts models.HostSet, ok bool) {
	part, on, total := b.Parts[p.Part], map[models.ID]int{}, 0
	for _, host := range tx.Snapshot().Inventory.Hosts(p.Among) {
		if n := tasks[host.Name]; n > 0 && !host.Retired && (n == 1 || part.WholeHosts() == 0) {
			on[host.ID], hosts, total = n, hosts.Union(models.HostsOf(host.ID)), total+n
		}
	}
	if len(on) != len(tasks) || total != part.Hosts+part.Instances {
		return edit, nil, false
	}
	old := quote.HoldsOfPart(b, p.Part)
	like := models.Hold{Span: span, SiteID: p.SiteID, Part: p.Part}
	if len(old) > 0 {
		like.Inputs = old[0].Inputs
	} else {
		for _, name := range part.Datasets { // The site has them itself, or it would not have taken the job.
			like.Inputs = append(like.Inputs, models.Input{CopyOf: models.CopyOf{Dataset: name, SiteID: p.SiteID}, Since: span.Start})
		}
	}
	edit, ok = tx.Snapshot().Apply(models.Edit{Drop: old}).Given(part, like, on)
	edit.Drop = append(old, edit.Drop...)
	return edit, hosts, ok
}
