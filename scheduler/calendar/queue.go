package calendar

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// errAbandoned stands for the result of a write that panicked.
var errAbandoned = errors.New("the write did not return")

// write is one call of Commit or Write. Its function runs on its caller's goroutine, to which the committer lends the transaction.
type write struct {
	ctx context.Context
	// alone gives it a transaction of its own.
	alone bool
	lent  chan *Tx
	ran   chan error
	// result is what it gave when it last ran, and done has its answer.
	result error
	done   chan error
	// held is how long the transaction that settled it held the lock.
	held time.Duration
}

func (c *Calendar) submit(ctx context.Context, run func(*Tx) error, alone bool) error {
	w := &write{ctx: ctx, alone: alone, lent: make(chan *Tx), ran: make(chan error), done: make(chan error, 1)}
	asked := c.clock.Now()
	if first := c.waiting.add(w); first {
		go c.commitAll()
	}
	for gone := ctx.Done(); ; {
		select {
		case tx := <-w.lent:
			w.runIn(tx, run)
		case err := <-w.done:
			c.Locked(c.clock.Since(asked)-w.held, w.held)
			return err
		case <-gone:
			if c.waiting.withdraw(w) {
				return ctx.Err()
			}
			gone = nil // The committer has it, and will see that.
		}
	}
}

func (w *write) runIn(tx *Tx, run func(*Tx) error) {
	err := errAbandoned
	defer func() { w.ran <- err }()
	if failed := tx.Check(context.WithValue(w.ctx, txKey{}, tx)); failed != nil {
		err = failed
		return
	}
	err = run(tx)
}

// queue has the writes that wait for the committer. A person has at most one there, so people are served in turn.
type queue struct {
	mutex           sync.Mutex
	workers, people []*write
	// running says that a committer is at work. One is started when there is none, and ends when the queue is empty.
	running bool
}

// Waiting counts the writes that wait for the committer.
func (c *Calendar) Waiting() int {
	c.waiting.mutex.Lock()
	defer c.waiting.mutex.Unlock()
	return len(c.waiting.workers) + len(c.waiting.people)
}

func (q *queue) lineOf(w *write) *[]*write {
	if personOf(w.ctx) == 0 {
		return &q.workers
	}
	return &q.people
}

// add reports whether a committer must be started.
func (q *queue) add(w *write) (start bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	line := q.lineOf(w)
	*line = append(*line, w)
	start, q.running = !q.running, true
	return start
}

// putBack has some writes be the next again.
func (q *queue) putBack(writes []*write) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, w := range slices.Backward(writes) {
		line := q.lineOf(w)
		*line = slices.Insert(*line, 0, w)
	}
}

func (q *queue) withdraw(w *write) (found bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	line := q.lineOf(w)
	i := slices.Index(*line, w)
	if i >= 0 {
		*line = slices.Delete(*line, i, i+1)
	}
	return i >= 0
}

// first takes the write that opens a transaction. If there is none, the committer must end.
func (q *queue) first(peopleFirst bool) *write {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	w := q.take(peopleFirst, func(*write) bool { return true })
	q.running = w != nil
	return w
}

// next takes one that can join a transaction. None overtakes a write that waits for a transaction of its own.
func (q *queue) next(peopleFirst bool) *write {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.take(peopleFirst, func(w *write) bool { return !w.alone })
}

func (q *queue) take(peopleFirst bool, wanted func(*write) bool) *write {
	lines := []*[]*write{&q.workers, &q.people}
	if peopleFirst {
		slices.Reverse(lines)
	}
	for _, line := range lines {
		if len(*line) > 0 && wanted((*line)[0]) {
			w := (*line)[0]
			(*line)[0], *line = nil, (*line)[1:]
			return w
		}
	}
	return nil
}

// hasPeople reports whether any are waiting.
func (q *queue) hasPeople() bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return len(q.people) > 0
}
