package record

import (
	"context"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
)

// Nothing here checks who is asking. Each booking was read in the same transaction, and is confirmed.

// maxFailures is how often a booking's last try may miss before it is no longer queued again.
const maxFailures = 8

// TryClaim gives a part a placeholder, to be submitted now.
func TryClaim(ctx context.Context, tx *calendar.Tx, b *models.Booking, part int) error {
	own := quote.HoldsOfPart(b, part)
	among := claimable(tx.Snapshot(), tx.Now, b, own)
	if among == nil {
		return MissClaim(ctx, tx, b, part, Miss{Why: "the nodes that would do are booked or closed until then"})
	}
	Ask(tx, b, models.Placeholder{Part: part, SiteID: own[0].SiteID, Among: among, Length: models.Seconds(b.End - tx.Now), From: own[0].Start})
	return Save(ctx, tx, b)
}

// claimable gives the hosts that could serve a part at its price, and that no other booking needs before its end; or none, if they are too few.
func claimable(snapshot *plan.Snapshot, now models.Time, b *models.Booking, own []models.Hold) (hosts models.HostSet) {
	seats, whole, classes := models.HostsHeld(own), own[0].Instances == 0, 0
	for _, class := range snapshot.Inventory.ClassesAt(own[0].SiteID) {
		if class.Hosts.Shared(seats) > 0 {
			hosts, classes = hosts.Union(class.Hosts), classes+1
		}
	}
	if whole && classes > 1 {
		hosts = seats // Slurm could not be told how many to take of each class.
	}
	for h := range snapshot.HostHolds(own[0].SiteID, models.Span{Start: now, End: b.End}) {
		isOwn := h.BookingID == b.ID && h.Part == own[0].Part
		if !isOwn && !h.Outside && (whole || h.Instances == 0) {
			hosts = hosts.Without(h.Hosts)
		}
	}
	if hosts.Len() < seats.Len() {
		return nil
	}
	return hosts
}

// KeepClaim gives a part the nodes that its placeholder got, or says what keeps it from them.
func KeepClaim(ctx context.Context, tx *calendar.Tx, b *models.Booking, part int, tasks map[string]int, until models.Time) (why string, err error) {
	p, inv := b.PlaceholderOf(part), tx.Snapshot().Inventory
	edit, hosts, fits := quote.HoldGiven(tx.Snapshot(), b, p, tasks, quote.HoldsOfPart(b, part)[0].Span)
	switch {
	case until < b.End:
		return "its job's time limit falls short of the booking's end", nil
	case !fits:
		return "the nodes that its job got have been booked or closed meanwhile", nil
	}
	p.Hosts, p.Until, p.Why, p.Expected = hosts, until, "", 0
	claim := claimOf(tx, b, part, models.ClaimKept)
	claim.Gained, claim.Wasted = quote.TimetableOf(b.Claiming).Account(tx.Now)
	what := fmt.Sprintf("Claimed %s at %s, as job %s", hostlist.Compress(inv.HostNames(hosts)), inv.Site(p.SiteID).Name, p.Job)
	if err := hold(ctx, tx, b, edit); err != nil {
		return "", err
	}
	if err := Save(ctx, tx, b); err != nil {
		return "", err
	}
	if err := tx.AddClaim(ctx, claim); err != nil {
		return "", err
	}
	return "", tx.Log(ctx, Event(tx, models.System(), b, what, "", models.Span{}))
}

func claimOf(tx *calendar.Tx, b *models.Booking, part int, outcome models.ClaimOutcome) models.Claim {
	size := quote.SizeOn(tx.Snapshot().Inventory, b.Parts[part], models.HostsHeld(quote.HoldsOfPart(b, part)))
	claim := models.Claim{BookingID: b.ID, SiteID: b.SiteOf(part), At: tx.Now, Outcome: outcome, Cores: size.Cores}
	if p := b.PlaceholderOf(part); p != nil {
		claim.Serial = p.Serial
	}
	return claim
}

// Miss is why a try did not get its nodes, or lost them.
type Miss struct {
	Why string
	// Hopeless says that waiting in the queue would not help.
	Hopeless bool
}

// MissClaim drops a part's placeholder, and keeps the other parts'. The part moves to another site, or is tried again nearer the start.
// After the last try all are dropped.
func MissClaim(ctx context.Context, tx *calendar.Tx, b *models.Booking, part int, miss Miss) error {
	c, claim := b.Claiming, claimOf(tx, b, part, models.ClaimMissed)
	what := fmt.Sprintf("Missed a claim at %s: %s", tx.Snapshot().Inventory.Site(claim.SiteID).Name, miss.Why)
	if p := b.PlaceholderOf(part); p != nil {
		p.Dropped = true
	}
	next, again := quote.TimetableOf(c).Next(tx.Now)
	switch {
	case again:
		c.Next[part] = next
		to, moved, err := quote.MovePart(ctx, tx.View(), b, part)
		if err != nil {
			return err
		}
		if to != nil {
			if err := Retime(ctx, tx, b, moved.Offer, moved.Edit); err != nil {
				return err
			}
			claim.Outcome, what = models.ClaimMoved, what+". Moved to "+to.Name
		} else {
			what += fmt.Sprintf(". The next try is in %s", models.Seconds(next-tx.Now))
		}
	case miss.Hopeless || c.Failures+1 >= maxFailures:
		claim.Outcome, c.Failures = models.ClaimGivenUp, c.Failures+1
		if err := tx.AddClaim(ctx, claim); err != nil {
			return err
		}
		return Move(ctx, tx, models.System(), b, lifecycle.Move{To: models.Failed, Why: what + ". It is not tried again"})
	default:
		claim.Outcome, c.Failures, c.GivenUp = models.ClaimGivenUp, c.Failures+1, claim.SiteID
		for i := range c.Placeholders {
			c.Placeholders[i].Dropped = true
		}
		what += ". That was the last try, so everything is released"
	}
	if err := Save(ctx, tx, b); err != nil {
		return err
	}
	if err := tx.AddClaim(ctx, claim); err != nil {
		return err
	}
	return tx.Log(ctx, Event(tx, models.System(), b, what, "", models.Span{}))
}

// QueueAgain is for a booking whose last try has missed, once its placeholders are gone. From then on it is best effort.
func QueueAgain(ctx context.Context, tx *calendar.Tx, b *models.Booking) error {
	c := b.Claiming
	if b.Queue == nil {
		b.Queue, b.Timing, b.CancelFee, c.HadTime = &models.Queueing{SiteID: c.GivenUp, Length: b.Length()}, models.BestEffort, 0, true
		b.Queue.MaxHourly = new(pricing.Hourly(b.Cost, b.Length()))
	}
	c.GivenUp, c.Next = 0, nil
	return Move(ctx, tx, models.System(), b, lifecycle.Move{To: models.Queued})
}
