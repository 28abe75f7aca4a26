package calendar

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// A transaction takes no further write once it has reached either of these, so that those in it get their answers.
const (
	batchStatements = 1000
	batchTime       = 25 * time.Millisecond
)

// errRollBack ends a transaction that is not to be committed, because of what its writes gave.
var errRollBack = errors.New("rolled back")

// commitAll is the committer. It takes the workers' writes first, but after
// a transaction that had room for no waiting person, the people's.
func (c *Calendar) commitAll() {
	for peopleFirst := false; ; {
		w := c.waiting.first(peopleFirst)
		if w == nil {
			return
		}
		b := &batch{Calendar: c, writes: []*write{w}, peopleFirst: peopleFirst}
		b.settle(b.commit())
		servedPeople := slices.ContainsFunc(b.writes, func(w *write) bool { return personOf(w.ctx) != 0 })
		peopleFirst = !servedPeople && c.waiting.hasPeople()
	}
}

// batch is one transaction of the committer's, with the writes that share it.
type batch struct {
	*Calendar
	writes      []*write
	peopleFirst bool
	lockedAt    time.Time
	// spoiler is the write because of which it was rolled back, if that is known.
	spoiler *write
	// committing says that all has been sent, so that an error leaves it unknown whether it was stored.
	committing bool
}

func (b *batch) commit() error {
	// The transaction outlives any one of the callers.
	ctx := context.Background()
	for {
		err := b.transact(ctx)
		if !errors.Is(err, errMustLoad) {
			return err
		}
		// Loading is slow, so it is done with the lock let go.
		if _, err := b.View(ctx); err != nil {
			return err
		}
	}
}

// transact caches only what is known to be committed. If a commit's result is
// lost, the next catching up finds its change row, or does not.
func (b *batch) transact(ctx context.Context) error {
	var tx *Tx
	err := b.store.Transaction(ctx, func(st *store.Store) (err error) {
		if tx, err = b.begin(ctx, st); err != nil {
			return err
		}
		if err := b.runAll(tx); err != nil {
			return err
		}
		if err := tx.finish(ctx); err != nil {
			return err
		}
		// This is the last moment at which a request that was given up on can be left out.
		if i := slices.IndexFunc(b.writes, func(w *write) bool { return w.result == nil && w.ctx.Err() != nil }); i >= 0 {
			b.spoiler, b.writes[i].result = b.writes[i], b.writes[i].ctx.Err()
			return errRollBack
		}
		b.advancing.Lock()
		b.committing = true
		return nil
	})
	if b.committing {
		if err == nil && !tx.change.Reload && b.cached.Load() == tx.base {
			b.advance(tx.base, tx.change, tx.snapshot)
		}
		b.advancing.Unlock()
	}
	return err
}

// begin takes the lock, and catches up.
func (b *batch) begin(ctx context.Context, st *store.Store) (*Tx, error) {
	locked, err := st.LockCalendar(ctx, b.Now())
	if err != nil {
		return nil, err
	}
	base, err := b.catchUp(ctx, st, locked.Version-1)
	if err != nil {
		return nil, err
	}
	b.lockedAt = b.clock.Now()
	return &Tx{
		Store: st, Now: locked.Clock, clock: b.clock, base: base, terms: b.termsAt(locked.Terms),
		snapshot: base.Snapshot, change: models.Change{Version: locked.Version, At: locked.Clock},
	}, nil
}

// runAll runs the first write, and then all that can join it. It goes on past one that joined, and failed before it had asked anything of the database.
func (b *batch) runAll(tx *Tx) error {
	for w := b.writes[0]; w != nil; w = b.join(tx) {
		statements, snapshot := tx.Statements(), tx.snapshot
		if w.result = w.ctx.Err(); w.result == nil {
			w.lent <- tx
			w.result = <-w.ran
		}
		leftTrace := tx.Statements() > statements || tx.snapshot != snapshot
		if w.result != nil && (leftTrace || len(b.writes) == 1) {
			b.spoiler = w
			return errRollBack
		}
	}
	return nil
}

func (b *batch) join(tx *Tx) *write {
	if b.writes[0].alone || tx.Statements() >= batchStatements || b.clock.Since(b.lockedAt) >= batchTime {
		return nil
	}
	w := b.waiting.next(b.peopleFirst)
	if w != nil {
		b.writes = append(b.writes, w)
	}
	return w
}

// settle answers the writes, or has them wait again. A write's failure stands only if all that ran before it was committed.
func (b *batch) settle(err error) {
	var again []*write
	for _, w := range b.writes {
		switch {
		case err == nil && w.result == nil:
			store.MarkMet(w.ctx)
			b.answer(w, nil)
		case err == nil, errors.Is(w.result, errAbandoned), len(b.writes) == 1 && errors.Is(err, errRollBack):
			b.answer(w, w.result)
		case b.committing, len(b.writes) == 1:
			b.answer(w, err)
		default:
			// If the database refused a gathered write, it could be anybody's.
			w.alone = w == b.spoiler || !errors.Is(err, errRollBack)
			again = append(again, w)
		}
	}
	b.waiting.putBack(again)
}

func (b *batch) answer(w *write, err error) {
	if !b.lockedAt.IsZero() {
		w.held = b.clock.Since(b.lockedAt)
	}
	w.done <- err
}
