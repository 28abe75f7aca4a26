package calendar

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
)

// maxAttempts bounds how often a decision is made, when others keep changing what it rests on.
const maxAttempts = 5

// Decide runs a request in its person's turn, on a view, and without the lock. One that changes anything ends by calling Commit.
// If that finds the decision out of date and gives models.ErrStale, the request is run again on a new view.
func (c *Calendar) Decide(ctx context.Context, request func(context.Context, *View) error) error {
	return c.turns.inTurn(ctx, func(ctx context.Context) error {
		for range maxAttempts {
			view, err := c.View(ctx)
			if err != nil {
				return err
			}
			if err := request(ctx, view); !errors.Is(err, models.ErrStale) {
				return err
			}
		}
		return models.ErrStale
	})
}

// Ask is Decide for a request that has an answer.
func Ask[T any](ctx context.Context, c *Calendar, request func(context.Context, *View) (T, error)) (answer T, _ error) {
	err := c.Decide(ctx, func(ctx context.Context, view *View) (err error) {
		answer, err = request(ctx, view)
		return err
	})
	return answer, err
}

// Commit checks and records a decision under the calendar lock, on an up-to-date snapshot, and commits all that it did or none.
// The transaction is shared with whoever else is waiting. If one of those fails, record is run again in another,
// so it must leave nothing behind but its writes. It should be quick, and read little.
func (c *Calendar) Commit(ctx context.Context, record func(tx *Tx) error) error {
	return c.turns.inTurn(ctx, func(ctx context.Context) error { return c.submit(ctx, record, false) })
}

// Write is Commit in a transaction of its own, for an edit that must be run only once.
func (c *Calendar) Write(ctx context.Context, edit func(tx *Tx) error) error {
	return c.turns.inTurn(ctx, func(ctx context.Context) error { return c.submit(ctx, edit, true) })
}
