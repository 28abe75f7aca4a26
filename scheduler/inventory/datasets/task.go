package datasets

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/berth-portal/berth/models"
)

// patience is how long a site may show no progress.
const patience = 2 * models.Minute

var (
	errUnwanted   = errors.New("nobody wants the copy any more")
	errWrongBytes = errors.New("what arrived")
	errTooLarge   = errors.New("it is larger")
	errLost       = errors.New("it is no longer there, or not whole")
)

type kind int

const (
	fetches kind = iota
	probes
	removes
)

// task is some calls to the mover, in a goroutine of its own.
type task struct {
	kind kind
	site *models.Site
	copy models.DatasetCopy

	// These are a fetch's.
	dataset *models.Dataset
	source  *models.Site
	rate    models.Bandwidth
	// afresh says that what has arrived is another replica's, whose bytes must not be mixed with these. Otherwise the command goes on from it.
	afresh bool

	// The goroutine sets these before it ends.
	size   models.Bytes
	digest string
	err    error
	// replicaAtFault says that a fetch failed because of what is, or is not, at its source.
	replicaAtFault bool
}

// partial is where a copy arrives. No dataset has such a name.
func (t *task) partial() string { return t.copy.Path + "~partial" }

func (run *dutyRun) start(ctx context.Context, t *task) {
	work := func(ctx context.Context) error { return run.call(ctx, t) }
	run.loop.Start(ctx, t.copy.Dataset, t, work, func(_ context.Context, err error) { t.err = err })
}

// withReadTimeout gives a context with time enough to read a copy of some size several times over.
func (run *dutyRun) withReadTimeout(ctx context.Context, site *models.Site, size models.Bytes) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	limit := patience + 10*site.TimeToVerify(size)
	timer := run.clock.AfterFunc(limit.Duration(), func() { cancel(fmt.Errorf("%s did not answer within %s", site.Name, limit)) })
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

func (run *dutyRun) call(ctx context.Context, t *task) error {
	if t.kind == fetches {
		err := run.fetch(ctx, t)
		if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, errUnwanted) {
			return err
		}
		ctx, done := run.withReadTimeout(ctx, t.site, t.copy.Size)
		defer done()
		if errors.Is(err, errWrongBytes) || errors.Is(err, errTooLarge) {
			_ = run.mover.Remove(ctx, t.site, t.partial()) // If this fails too, verifying will tell.
		}
		return run.blame(ctx, t, err)
	}
	ctx, done := run.withReadTimeout(ctx, t.site, t.copy.Size)
	defer done()
	if t.kind == removes {
		return run.mover.Remove(ctx, t.site, models.SharedFolder(t.copy.Path), t.partial())
	}
	size, err := run.mover.Measure(ctx, t.site, t.copy.Path)
	if errors.Is(err, models.ErrNotFound) || err == nil && size < t.copy.Moved {
		return errLost
	}
	return err
}

// blame looks at the replica after a fetch has failed, since the transfer command's own words cannot be relied on.
func (run *dutyRun) blame(ctx context.Context, t *task, failure error) error {
	notAsCatalogued := errors.Is(failure, errWrongBytes) && t.dataset.SHA256 != ""
	if data := t.source.Settings.Data; data.Address != "" && len(data.CommandPrefix) == 0 {
		t.replicaAtFault = notAsCatalogued // It is on another machine, at which Berth runs no commands.
		return failure
	}
	replica := t.dataset.ReplicaAt(t.source.Name).Path
	if notAsCatalogued {
		digest, _ := run.mover.Digest(ctx, t.source, replica) // One that cannot be read is at fault too.
		t.replicaAtFault = digest != t.dataset.SHA256
		return failure
	}
	size, err := run.mover.Measure(ctx, t.source, replica)
	t.replicaAtFault = err != nil || t.checkSize(size) != nil
	if errors.Is(err, models.ErrNotFound) {
		return fmt.Errorf("%s has nothing at %s, and its operators can correct that path: %w", t.source.Name, replica, failure)
	}
	return failure
}

func (run *dutyRun) fetch(ctx context.Context, t *task) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if t.afresh {
		if err := run.mover.Remove(ctx, t.site, t.partial()); err != nil {
			return err
		}
	}
	replica := t.dataset.ReplicaAt(t.source.Name).Path
	expected := make(chan string, 1)
	go func() { expected <- run.expect(ctx, cancel, t, replica) }()

	moving, moved := context.WithCancel(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		run.watch(moving, cancel, t)
	}()
	err := run.mover.Fetch(ctx, t.site, t.source.Settings.Data.Address+replica, t.partial(), t.rate)
	moved()
	<-watched
	if err != nil {
		return err
	}
	return run.verify(ctx, t, path.Join(t.partial(), path.Base(replica)), expected)
}

// expect gives the digest that the copy must have. If the replica cannot be read, it cuts the transfer off.
func (run *dutyRun) expect(ctx context.Context, cutOff context.CancelCauseFunc, t *task, replica string) string {
	if t.dataset.SHA256 != "" {
		return t.dataset.SHA256
	}
	ctx, done := run.withReadTimeout(ctx, t.site, t.dataset.Size)
	defer done()
	digest, err := run.mover.Digest(ctx, t.source, replica)
	if err != nil {
		cutOff(fmt.Errorf("the replica could not be read: %w", err))
	}
	return digest
}

// watch stores how much has arrived, and cuts off a transfer that stalls or outgrows its room.
func (run *dutyRun) watch(ctx context.Context, cutOff context.CancelCauseFunc, t *task) {
	stalled := run.clock.AfterFunc(patience.Duration(), func() { cutOff(fmt.Errorf("nothing moved for %s", patience)) })
	defer stalled.Stop()
	var last models.Bytes
	for pause := time.Second; ; {
		select {
		case <-ctx.Done():
			return
		case <-run.clock.After(pause):
		}
		began := run.clock.Now()
		size, err := run.mover.Measure(ctx, t.site, t.partial())
		// Counting a great many files must not become the site's main work.
		pause = min(max(time.Second, 10*run.clock.Since(began)), patience.Duration()/4)
		if err != nil || size == last {
			continue
		}
		if err := t.checkSize(size); err != nil {
			cutOff(err)
		}
		stalled.Reset(patience.Duration())
		last, _ = size, run.store.NoteMoved(ctx, t.copy.CopyOf, models.DataMoving, size) // The next one will do as well.
	}
}

// checkSize allows for a size that was rounded when it was written in the catalogue.
func (t *task) checkSize(size models.Bytes) error {
	if size > t.dataset.Size+t.dataset.Size/20 {
		return fmt.Errorf("%w than the %s that the catalogue gives it; have an operator correct that", errTooLarge, t.dataset.Size.Rounded())
	}
	return nil
}

func (run *dutyRun) verify(ctx context.Context, t *task, arrived string, expected <-chan string) (err error) {
	ctx, done := run.withReadTimeout(ctx, t.site, t.dataset.Size)
	defer done()
	if t.size, err = run.mover.Measure(ctx, t.site, arrived); errors.Is(err, models.ErrNotFound) {
		return fmt.Errorf("the transfer command left no %s", arrived)
	} else if err != nil {
		return err
	}
	if err := t.checkSize(t.size); err != nil {
		return err
	}
	if err := run.store.NoteMoved(ctx, t.copy.CopyOf, models.DataVerifying, t.size); err != nil {
		return err
	}
	if t.digest, err = run.mover.Digest(ctx, t.site, arrived); err != nil {
		return err
	}
	switch want := <-expected; {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case t.digest != want:
		return fmt.Errorf("%w has the SHA-256 %.12s…, and should have %.12s…", errWrongBytes, t.digest, want)
	}
	return run.mover.Keep(ctx, t.site, arrived, t.copy.Path)
}
