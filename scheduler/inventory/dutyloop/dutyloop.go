// Package dutyloop runs a site's duty that has long tasks under way, such as transfers. It knows nothing of what they do.
package dutyloop

import (
	"context"
	"fmt"
	"time"

	"github.com/jonboulle/clockwork"
)

// Duty is what one run of a duty does. Its functions are never called at the same time.
type Duty[T any] struct {
	// Decide starts and cuts off tasks, until nothing is left to do but wait.
	Decide func(context.Context) error
	// Finish stores what has come of a task.
	Finish func(context.Context, T) error
	// Listen is asked at every interval whether there is cause to decide again.
	Listen   func(context.Context) (stale bool, err error)
	Interval time.Duration
}

// Loop is one run's tasks. They are the only ones that are alive at the site, so
// a copy that is stored as moving, and has none, is a killed worker's.
type Loop[K comparable, T any] struct {
	// Tasks are those that are under way. Only the loop changes it.
	Tasks map[K]T

	cancels map[K]context.CancelCauseFunc
	ended   chan K
}

// New gives a loop with no tasks.
func New[K comparable, T any]() *Loop[K, T] {
	return &Loop[K, T]{Tasks: map[K]T{}, cancels: map[K]context.CancelCauseFunc{}, ended: make(chan K)}
}

// Start does a task's work beside the loop, and then tells done how it went. A panic is an error like any other.
func (l *Loop[K, T]) Start(ctx context.Context, key K, task T, work func(context.Context) error, done func(context.Context, error)) {
	ctx, cancel := context.WithCancelCause(ctx)
	l.Tasks[key], l.cancels[key] = task, cancel
	go func() {
		done(ctx, withoutPanic(ctx, work))
		cancel(nil)
		l.ended <- key
	}()
}

func withoutPanic(ctx context.Context, work func(context.Context) error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a fault in Berth: %v", fault)
		}
	}()
	return work(ctx)
}

// Cancel cuts off a task that is under way. It is finished like any other.
func (l *Loop[K, T]) Cancel(key K, cause error) { l.cancels[key](cause) }

// Run returns once nothing is under way. After an error it cuts off what is, which the next run takes up.
func (l *Loop[K, T]) Run(ctx context.Context, clock clockwork.Clock, duty Duty[T]) (err error) {
	defer l.abandon()
	ticker := clock.NewTicker(duty.Interval)
	defer ticker.Stop()
	for stale := true; err == nil; {
		if stale {
			if err := duty.Decide(ctx); err != nil || len(l.Tasks) == 0 {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case key := <-l.ended:
			task := l.take(key)
			if err := ctx.Err(); err != nil {
				return err
			}
			stale, err = true, duty.Finish(ctx, task)
		case <-ticker.Chan():
			stale, err = duty.Listen(ctx)
		}
	}
	return err
}

func (l *Loop[K, T]) take(key K) T {
	task := l.Tasks[key]
	delete(l.Tasks, key)
	delete(l.cancels, key)
	return task
}

func (l *Loop[K, T]) abandon() {
	for _, cancel := range l.cancels {
		cancel(context.Canceled)
	}
	for len(l.Tasks) > 0 {
		l.take(<-l.ended)
	}
}
