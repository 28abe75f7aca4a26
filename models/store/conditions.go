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

// Check runs the context's conditions in a transaction. Transaction does so itself: this is for one that several requests share.
func (s *Store) Check(ctx context.Context) error {
	conditions := unmetConditions(ctx)
	if len(conditions) == 0 {
		return nil
	}
	if err := s.Lock(ctx); err != nil {
		return err
	}
	for _, c := range conditions {
		if err := c.check(context.WithValue(ctx, checkingKey{}, s)); err != nil {
			return err
		}
	}
	return nil
}

// MarkMet is for when a transaction that has checked the context's conditions has committed.
func MarkMet(ctx context.Context) {
	for _, c := range unmetConditions(ctx) {
		c.met.Store(true)
	}
}

// Checking reports whether the context is that of a condition's check, which holds the calendar lock.
func Checking(ctx context.Context) bool { return ctx.Value(checkingKey{}) != nil }

// in gives the transaction of the check that the context belongs to, if there is one.
func (s *Store) in(ctx context.Context) *Store {
	if tx, checking := ctx.Value(checkingKey{}).(*Store); checking {
		return tx
	}
	return s
}
