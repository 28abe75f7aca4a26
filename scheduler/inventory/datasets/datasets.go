// Package datasets keeps the catalogue of datasets, brings them to the sites where bookings read them,
// keeps the copies as a cache, and erases them. When a transfer runs is for the planner to decide.
package datasets

import (
	"context"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Mover works on the files at a site. Each call can be made twice.
type Mover interface {
	// Fetch copies a source into a folder, under the source's own last name.
	Fetch(ctx context.Context, site *models.Site, source, folder string, rate models.Bandwidth) error
	// Measure gives models.ErrNotFound if nothing is at the path.
	Measure(ctx context.Context, site *models.Site, path string) (models.Bytes, error)
	Digest(ctx context.Context, site *models.Site, path string) (string, error)
	// Keep puts what has arrived at a path, and removes the folder that it arrived in.
	Keep(ctx context.Context, site *models.Site, arrived, path string) error
	Remove(ctx context.Context, site *models.Site, paths ...string) error
}

// Service looks after the catalogue, and the staged copies.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
	clock    clockwork.Clock
	mover    Mover
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar, clock clockwork.Clock, mover Mover) *Service {
	return &Service{store: st, calendar: cal, clock: clock, mover: mover}
}

// save stores a copy, and keeps the calendar's knowledge of it in step.
func save(ctx context.Context, tx *calendar.Tx, c models.DatasetCopy) error {
	var edit models.Edit
	if counted := tx.Snapshot().Stocked(c.CopyOf); counted && c.State != models.DataHeld {
		edit.Unstock = []models.CopyOf{c.CopyOf}
	} else if !counted && c.State == models.DataHeld {
		edit.Stock = []models.CopyOf{c.CopyOf}
	}
	if err := tx.SaveDatasetCopy(ctx, c); err != nil {
		return err
	}
	return tx.Apply(ctx, edit)
}

// markedForRemoval gives a copy that no longer counts, and is to be removed from its site.
func markedForRemoval(c models.DatasetCopy, now models.Time) models.DatasetCopy {
	c.State, c.Since, c.Failed, c.Error, c.RetryAt = models.DataRemoving, now, nil, "", 0
	return c
}

// tell writes a line in the history of each booking.
func tell(ctx context.Context, tx *calendar.Tx, bookings []models.ID, what string) error {
	return tx.LogForEach(ctx, bookings, models.NewEvent(tx.Now, models.System(), what))
}
