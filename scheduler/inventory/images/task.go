package images

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/staging"
	"github.com/berth-portal/berth/scheduler/site"
)

// patience is how long a task may show no progress.
const patience = 2 * models.Minute

// task is one call to the driver, in a goroutine of its own.
type task struct {
	staging.Task
	copy site.Copy
	// kept is when a transfer's time on the link begins.
	kept     models.Time
	yielding bool
	// supply is for a relay, and resumed says that its host had a part already.
	supply  site.Supply
	resumed atomic.Bool

	read atomic.Int64
	// noted is how much had been read at movedAt, when that last changed.
	noted   models.Bytes
	movedAt models.Time

	// The goroutine sets these before it ends.
	took      time.Duration
	requested bool
	err       error
}

func (run *dutyRun) tasksOf(ctx context.Context, tx *calendar.Tx, s *siteState, d staging.Decision) (tasks []*task, err error) {
	for _, w := range d.Send {
		tasks = append(tasks, &task{Task: staging.Task{CopyKey: w.CopyKey}, kept: w.Kept})
	}
	for _, removal := range d.Remove {
		tasks = append(tasks, &task{Task: removal})
	}
	inv := s.snapshot.Inventory
	for _, t := range tasks {
		t.copy = site.Copy{Site: *inv.Site(run.site), Host: *inv.Host(t.HostID)}
		if versions := inv.VersionsOf(t.Digest); versions != nil {
			t.copy.Version = versions[0]
			t.supply = site.Supply{Holders: s.holders(versions[0].ID), Suspect: s.copies[t.CopyKey].Failures > 1}
			continue
		}
		deleted, err := tx.LastVersionOf(ctx, t.Digest)
		if err != nil {
			return nil, err
		}
		t.copy.Version = *deleted
	}
	return tasks, nil
}

// holders are enough of the hosts that have a version for a relay to begin at one of them.
func (s *siteState) holders(version models.ID) (hosts []models.Host) {
	const enough = 2
	for id := range s.snapshot.Cached(version).All() {
		if host := s.snapshot.Inventory.Host(id); host != nil && host.SiteID == s.siteID {
			if hosts = append(hosts, *host); len(hosts) == enough {
				break
			}
		}
	}
	return hosts
}

func (run *dutyRun) start(ctx context.Context, t *task) {
	began := run.clock.Now()
	if !t.Removes {
		run.meter.begin(began)
	}
	t.movedAt = models.TimeOf(began)
	work := func(ctx context.Context) (err error) {
		t.requested, err = run.call(ctx, t)
		return err
	}
	run.loop.Start(ctx, t.CopyKey, t, work, func(ctx context.Context, err error) {
		t.took, t.err = run.clock.Since(began), err
		if err != nil && ctx.Err() != nil {
			t.err = context.Cause(ctx)
		}
	})
}

func (run *dutyRun) call(ctx context.Context, t *task) (requested bool, err error) {
	if t.Removes {
		return false, run.stager.Unstage(ctx, t.copy, t.Last)
	}
	file, err := run.disks.Open(t.Digest)
	if err != nil {
		return false, fmt.Errorf("this worker cannot read the image; all processes must share BERTH_DATA: %w", err)
	}
	defer func() { _ = file.Close() }()
	if relayer, can := run.stager.(site.Relayer); can && t.copy.Site.Settings.Images.Relays() {
		var first sync.Once
		t.supply.Content, t.supply.Progress = file, func(have models.Bytes) {
			first.Do(func() { t.resumed.Store(have > 0) })
			t.read.Store(int64(have))
		}
		return false, relayer.Relay(ctx, t.copy, t.supply)
	}
	return run.stager.Stage(ctx, t.copy, countingReader{ctx, file, &t.read})
}

// countingReader is content that tells how much of it has been read, and ends with its context.
type countingReader struct {
	ctx     context.Context
	content io.Reader
	read    *atomic.Int64
}

func (c countingReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := c.content.Read(p)
	c.read.Add(int64(n))
	return n, err
}

// noteProgress stores how far each transfer is, and cuts off the tasks that have stalled.
func (run *dutyRun) noteProgress(ctx context.Context, now models.Time) error {
	var advanced []*task
	for _, t := range run.loop.Tasks {
		if read := models.Bytes(t.read.Load()); read != t.noted {
			t.noted, t.movedAt, advanced = read, now, append(advanced, t)
		} else if limit := t.patience(); now > t.movedAt.Add(limit) {
			run.loop.Cancel(t.CopyKey, fmt.Errorf("nothing moved for %s", limit))
		}
	}
	if advanced == nil {
		return nil
	}
	return run.store.Transaction(ctx, func(tx *store.Store) (err error) {
		for i := 0; i < len(advanced) && err == nil; i++ {
			err = tx.NoteSent(ctx, advanced[i].CopyKey, advanced[i].noted)
		}
		return err
	})
}

// patience is longer before the first byte and after the last, when a site may be verifying, or copying the image by itself.
func (t *task) patience() models.Seconds {
	if size := t.copy.Version.Size; !t.Removes && (t.noted == 0 || t.noted == size) {
		return patience + 4*t.copy.Site.TimeToSend(size, t.copy.Site.Settings.Images.AtOnce)
	}
	return patience
}

// finish stores what came of a task.
func (run *dutyRun) finish(ctx context.Context, t *task) error {
	var measured sample
	if !t.Removes {
		measured = run.meter.end(run.clock.Now(), t)
	}
	return run.write(ctx, func(tx *calendar.Tx) error {
		copies, err := tx.CopiesOn(ctx, t.HostID)
		i := slices.IndexFunc(copies, func(c models.ImageCopy) bool { return c.CopyKey == t.CopyKey })
		switch {
		case err != nil || i < 0:
			return err
		// An operator has asked for the opposite meanwhile, which the next decision carries out.
		case t.Removes != (copies[i].State == models.CopyRemoving):
			return errUnchanged
		case t.Removes && t.err == nil:
			return tx.DeleteCopy(ctx, t.CopyKey)
		}
		if err := saveCopies(ctx, tx, t.outcome(copies[i], tx.Now)); err != nil {
			return err
		}
		if copies[i].Origin == models.ByForecast {
			if err := tx.CountGuesses(ctx, run.site, t.asGuess()); err != nil {
				return err
			}
		}
		if t.err == nil {
			if err := run.arrived(ctx, tx, t); err != nil {
				return err
			}
		}
		return measured.teach(ctx, tx, run.site)
	})
}

func (t *task) asGuess() models.Guesses {
	if t.err != nil {
		return models.Guesses{Moved: models.Bytes(t.read.Load())}
	}
	return models.Guesses{Sent: 1, Moved: t.copy.Version.Size}
}

func (t *task) outcome(c models.ImageCopy, now models.Time) models.ImageCopy {
	if t.err == nil {
		c = moved(c, models.CopyHeld, now)
		if t.requested {
			c.State = models.CopyRequested
		}
		c.Sent, c.UsedAt = c.Size, now
		return c
	}
	if !t.Removes {
		c.State, c.Since, c.Sent = models.CopyWaiting, now, 0
	}
	if errors.Is(t.err, errYielded) {
		return c
	}
	c.Failures++
	c.Error, c.Full = models.Storable(fmt.Sprintf("%.500s", t.err)), errors.Is(t.err, site.ErrNoSpace)
	switch {
	case c.Full && !t.Removes: // Only evicting can help, which need not wait.
	case t.kept == models.Forever:
		c.RetryAt = now.Add(staging.BackOff(c.Failures, 0))
	default:
		c.RetryAt = now.Add(staging.BackOff(c.Failures, models.Seconds(t.kept-now)))
	}
	return c
}

// arrived frees the link of the parts that now have their image, and wakes the bookings that were waiting for this copy.
func (run *dutyRun) arrived(ctx context.Context, tx *calendar.Tx, t *task) error {
	s := &siteState{snapshot: tx.Snapshot(), Site: staging.Site{Now: tx.Now}}
	s.sortHolds(&t.copy.Site)
	for _, h := range s.pinned {
		if h.Hosts.Has(t.HostID) && s.digestOf(h) == t.Digest && s.covered(h) {
			if err := tx.WakeBooking(ctx, h.BookingID, tx.Now); err != nil {
				return err
			}
		}
	}
	return releaseLink(ctx, tx, s)
}
