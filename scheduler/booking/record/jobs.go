package record

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// A job that was taken back is submitted again after a pause, which doubles from the first to the longest.
const (
	firstPause   = models.Seconds(5)
	longestPause = 30 * models.Minute
)

// CancelIfNever cancels a queued booking whose planning says that it can no longer be had. It gives any other error back.
func CancelIfNever(ctx context.Context, tx *calendar.Tx, b *models.Booking, err error) error {
	if invalid, never := errors.AsType[models.Invalid](err); never {
		return Move(ctx, tx, models.System(), b, lifecycle.Move{To: models.Cancelled, Why: "It can no longer be had: " + invalid[0].Message})
	}
	return err
}

// Admit gives a queued booking the nodes that Slurm has given its job, from now, or says what keeps it from them.
func Admit(ctx context.Context, tx *calendar.Tx, b *models.Booking, tasks map[string]int, until models.Time) (why string, err error) {
	job, err := quote.NewJob(ctx, tx.View(), b)
	if err != nil {
		return "", CancelIfNever(ctx, tx, b, err)
	}
	d, hosts, why, err := job.Admit(tasks, until)
	if why != "" || err != nil {
		return why, err
	}
	p := b.PlaceholderOf(0)
	p.Hosts, p.From, p.Until, p.Why, p.Expected = hosts, tx.Now, until, "", 0
	b.State, b.Queue.Length = models.Confirmed, d.Length()
	if err := Retime(ctx, tx, b, d.Offer, d.Edit); err != nil {
		return "", err
	}
	b.Eager = b.IsSession() && len(b.Pools) == 0
	what := fmt.Sprintf("Left the queue: job %s got %s", p.Job, hostlist.Compress(tx.Snapshot().Inventory.HostNames(hosts)))
	return "", Revised(ctx, tx, b, Event(tx, models.System(), b, what, b.State, b.Span).Telling(models.NoticeConfirmed))
}

// TakeBack drops the job of a booking that is still queued, in which nothing of the member's has run. It will have another.
func TakeBack(ctx context.Context, tx *calendar.Tx, b *models.Booking, why string) error {
	c := b.Claiming
	c.Placeholders[0].Dropped, c.Setback, c.NotBefore = true, why, tx.Now.Add(min(firstPause<<min(c.Asked-1, 16), longestPause))
	what := "Its job is to be submitted again, having run nothing: " + why
	if err := Save(ctx, tx, b); err != nil {
		return err
	}
	if err := tx.WakeBooking(ctx, b.ID, tx.Now); err != nil {
		return err
	}
	return tx.Log(ctx, Event(tx, models.System(), b, what, "", models.Span{}))
}
