// Package images keeps the catalogue of images, brings them to hosts before bookings need them, and
// says where they are. What to send and evict is for package staging to decide.
package images

import (
	"context"
	"errors"
	"sync"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
)

// Service looks after the catalogue, and the files of images at the portal and on hosts.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
	clock    clockwork.Clock
	disks    disks.Folder
	// forecasts has the last of each site.
	forecasts sync.Map
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar, clock clockwork.Clock, folder disks.Folder) *Service {
	return &Service{store: st, calendar: cal, clock: clock, disks: folder}
}

// errUnchanged rolls back a write that has nothing to store.
var errUnchanged = errors.New("nothing changed")

func (s *Service) write(ctx context.Context, change func(*calendar.Tx) error) error {
	if err := s.calendar.Write(ctx, change); !errors.Is(err, errUnchanged) {
		return err
	}
	return nil
}

// Tidy removes the files that no version has, and what a process that died was receiving.
func (s *Service) Tidy(ctx context.Context) error {
	err := s.write(ctx, func(tx *calendar.Tx) error {
		inv := tx.Snapshot().Inventory
		if err := s.disks.Retire(func(digest string) bool { return inv.VersionsOf(digest) != nil }); err != nil {
			return err
		}
		return errUnchanged
	})
	return errors.Join(err, s.disks.Sweep())
}

// saveCopies stores copies, and keeps the calendar's knowledge of them in step.
func saveCopies(ctx context.Context, tx *calendar.Tx, copies ...models.ImageCopy) error {
	var edit models.Edit
	snapshot := tx.Snapshot()
	for _, c := range copies {
		for _, version := range snapshot.Inventory.VersionsOf(c.Digest) {
			cached := models.Cached{VersionID: version.ID, Hosts: models.HostsOf(c.HostID)}
			if counted := snapshot.Cached(version.ID).Has(c.HostID); counted && !c.State.There() {
				edit.Uncache = append(edit.Uncache, cached)
			} else if !counted && c.State.There() {
				edit.Cache = append(edit.Cache, cached)
			}
		}
	}
	if err := tx.SaveCopies(ctx, copies); err != nil {
		return err
	}
	return tx.Apply(ctx, edit)
}

// moved gives a copy in another state, with its past troubles forgotten.
func moved(c models.ImageCopy, to models.CopyState, now models.Time) models.ImageCopy {
	c.State, c.Since, c.Sent = to, now, 0
	c.Failures, c.Error, c.Full, c.RetryAt = 0, "", false, 0
	return c
}

// evicted gives a copy that no longer counts, and is to be removed from its host.
func evicted(c models.ImageCopy, now models.Time) models.ImageCopy {
	c.Pinned, c.Origin = false, models.ForBooking
	return moved(c, models.CopyRemoving, now)
}
