package calendar

import (
	"context"

	"github.com/berth-portal/berth/models/store"
)

// Inspect lets code that is written for a transaction under the lock read the calendar without taking that. It must change nothing.
func (c *Calendar) Inspect(ctx context.Context, read func(tx *Tx) error) error {
	view, err := c.View(ctx)
	if err != nil {
		return err
	}
	return c.store.View(ctx, func(st *store.Store) error {
		return read(&Tx{Store: st, Now: view.now, clock: c.clock, snapshot: view.snapshot})
	})
}
