package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// A job that was taken back is submitted again after a pause, which doubles from the first to the longest.
const (
	firstPause   = models.Seconds(5)
	longestPause = 30 * models.Minute
)

// JobOf gives nil if the booking can no longer be had, and has then cancelled it.
func JobOf(ctx context.Context, tx *calendar.Tx, snapshot *plan.Snapshot, b *models.Booking) (*quote.Job, error) {
	w, err := quote.NewWaiter(ctx, tx.Store, snapshot, tx.Now, b, func(models.ID) bool { return false })
	site := snapshot.Inventory.Site(b.Queue.SiteID)
	if err == nil && (!site.Driver.HasOwnQueue() || snapshot.Suited(b.Parts[0], site, models.Size{}, nil) == nil) {
		err = models.InvalidField("parts", "%s has too few hosts like these in a Slurm queue", site.Name)
	}
	if invalid, never := errors.AsType[models.Invalid](err); never {
		return nil, Move(ctx, tx, models.System(), b, lifecycle.Move{To: models.Cancelled, Why: "It can no longer be had: " + invalid[0].Message})
	} else if err != nil {
		return nil, err
	}
	return &quote.Job{Quoter: w.Q, Booking: b, Site: site}, nil
}

// Admit gives a queued booking the nodes that Slurm has given its job, from now, or says what keeps it from them.
func Admit(ctx context.Context, tx *calendar.Tx, b *models.Booking, tasks map[string]int, until models.Time) (why string, err error) {
	j, err := JobOf(ctx, tx, tx.Snapshot(), b)
	if j == nil {
		return "", err
	}
	p, span, inv := b.PlaceholderOf(0), j.Span(), j.Snapshot.Inventory
	// Where the partition allowed no slack, the moments until Berth saw it run come off its end.
	if until < span.End.Add(-min(models.Minute+j.Site.Settings.Slurm.Poll(), j.Duration/2)) {
		return "too much of its job's time had passed before Berth could start it", nil
	}
	span.End = min(span.End, until)
	edit, hosts, fits := holdGiven(tx, b, p, tasks, models.Span{Start: tx.Now, End: span.End})
	if !fits {
		return "the nodes that its job got are booked, closed, or more than " + j.Site.Name + " lends", nil
	}
	given := slices.DeleteFunc(slices.Clone(edit.Put), func(h models.Hold) bool { return h.BookingID != 0 })
	offer, why, err := j.Offer(span, quote.SizeOn(inv, b.Parts[0], hosts), inv.MemoryCores(given))
	if why != "" || err != nil {
		return why, err
	}
	for _, pool := range j.HeldPools {
		edit.Put = append(edit.Put, models.Hold{Span: pool.Held(span), SiteID: pool.SiteID, PoolID: pool.ID, Amount: j.Pools[pool.Name]})
	}
	p.Hosts, p.From, p.Until, p.Why, p.Expected = hosts, tx.Now, until, "", 0
	b.State, b.Queue.Length = models.Confirmed, span.Length()
	if err := Retime(ctx, tx, b, offer, edit); err != nil {
		return "", err
	}
	b.Eager = b.IsSession() && len(b.Pools) == 0
	what := fmt.Sprintf("Left the queue: job %s got %s", p.Job, hostlist.Compress(inv.HostNames(hosts)))
	return "", cmp.Or(Save(ctx, tx, b), tx.Log(ctx, Event(tx, models.System(), b, what, b.State, b.Span).Telling(models.NoticeConfirmed)))
}

// TakeBack drops the job of a booking that is still queued, in which nothing of the member's has run. It will have another.
func TakeBack(ctx context.Context, tx *calendar.Tx, b *models.Booking, why string) error {
	c := b.Claiming
	c.Placeholders[0].Dropped, c.Setback, c.NotBefore = true, why, tx.Now.Add(min(firstPause<<min(c.Asked-1, 16), longestPause))
	what := "Its job is to be submitted again, having run nothing: " + why
	return cmp.Or(Save(ctx, tx, b), tx.WakeBooking(ctx, b.ID, tx.Now), tx.Log(ctx, Event(tx, models.System(), b, what, "", models.Span{})))
}
