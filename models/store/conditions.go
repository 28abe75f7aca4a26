package store

import (
	"context"
	"slices"
	"sync/atomic"
)

// Condition is a check that a request's change must pass, in the transaction that makes it.
// It travels in the context, so that it binds whichever service the request calls.
type Condition struct {
	check func(context.Context) error
	met   atomic.Bool
}

// Met reports whether a transaction has passed the check and committed. Later ones are not checked.
func (c *Condition) Met() bool { return c.met.Load() }

type (
	conditionsKey struct{}
	// checkingKey leads from a check's context to its transaction.
	checkingKey struct{}
)

// Require gives a context whose first change is made only if the check passes. The check runs under the
// calendar lock. Every query with the context that it is given runs in that transaction, so it must begin no other.
func Require(ctx context.Context, check func(context.Context) error) (context.Context, *Condition) {
	c := &Condition{check: check}
	return context.WithValue(ctx, conditionsKey{}, append(unmetConditions(ctx), c)), c
}

func unmetConditions(ctx context.Context) []*Condition {
	conditions, _ := ctx.Value(conditionsKey{}).([]*Condition)
	return slices.DeleteFunc(slices.Clone(conditions), (*Condition).Met)
}

// check begins a transaction that has conditions.
func (s *Store) check(ctx context.Context, conditions []*Condition) error {
	if len(conditions) == 0 {
		return nil
	}
	// This takes the lock without making a version, so that a check can still read the cached calendar.
	if err := s.with(ctx).Exec("UPDATE calendar SET version = version").Error; err != nil {
		return err
	}
	for _, c := range conditions {
		if err := c.check(context.WithValue(ctx, checkingKey{}, s)); err != nil {
			return err
		}
	}
	return nil
}
