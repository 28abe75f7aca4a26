package calendar

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

const (
	// MaxWaiting is how many of one person's requests may wait behind the one that is being served.
	MaxWaiting = 64
	// longestTurn bounds a request's wait and its planning together. It is less than the time that the
	// portal has to answer in, so that nothing is stored for a request whose answer can no longer be sent.
	longestTurn = 50 * time.Second
)

type (
	personKey struct{}
	// inTurnKey marks a context that has its turn already.
	inTurnKey struct{}
)

// For marks a context as that of a person's request. Any other is a worker's, which waits for no turn.
func For(ctx context.Context, person models.ID) context.Context {
	return context.WithValue(ctx, personKey{}, person)
}

func personOf(ctx context.Context) models.ID {
	person, _ := ctx.Value(personKey{}).(models.ID)
	return person
}

// turns serves each person's requests one at a time, in the order in which they came. So however many
// one person sends, they plan on one core, and have one place in the committer's queue.
type turns struct {
	mutex sync.Mutex
	lines map[models.ID]*line
}

type line struct {
	served chan struct{}
	length int
}

// inTurn runs a request once that person's earlier ones are over.
func (t *turns) inTurn(ctx context.Context, run func(context.Context) error) error {
	person := personOf(ctx)
	// A condition's check holds the lock, for which the person's earlier request may be waiting.
	if person == 0 || ctx.Value(inTurnKey{}) != nil || store.Checking(ctx) {
		return run(ctx)
	}
	l, err := t.join(person)
	if err != nil {
		return err
	}
	defer t.leave(person)
	ctx, cancel := context.WithTimeoutCause(context.WithValue(ctx, inTurnKey{}, true), longestTurn, models.ErrBusy)
	defer cancel()
	select {
	case l.served <- struct{}{}:
		defer func() { <-l.served }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err = run(ctx); ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return context.Cause(ctx)
	}
	return err
}

func (t *turns) join(person models.ID) (*line, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.lines == nil {
		t.lines = map[models.ID]*line{}
	}
	if t.lines[person] == nil {
		t.lines[person] = &line{served: make(chan struct{}, 1)}
	}
	l := t.lines[person]
	if l.length > MaxWaiting {
		return nil, models.ErrBusy
	}
	l.length++
	return l, nil
}

func (t *turns) leave(person models.ID) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.lines[person].length--
	if t.lines[person].length == 0 {
		delete(t.lines, person)
	}
}
