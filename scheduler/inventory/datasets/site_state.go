package datasets

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// siteState is a site's copies, and who wants them, at one moment. Its maps are by dataset.
type siteState struct {
	snapshot *plan.Snapshot
	site     *models.Site
	now      models.Time
	tasks    map[string]*task
	copies   map[string]models.DatasetCopy
	// readers are those for whom a copy is kept now, and waiting their bookings that cannot start without one that is missing.
	readers map[string][]plan.Reader
	waiting map[string][]*models.Booking
	// lingering are still read by a booking that has outlived its holds, and wanted will be read later.
	lingering, wanted map[string]bool
	// next is when something will have changed by itself.
	next models.Time
}

func look(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, site models.ID, tasks map[string]*task) (*siteState, error) {
	s := &siteState{
		snapshot: snapshot, site: snapshot.Inventory.Site(site), now: now, tasks: tasks, next: models.Forever,
		copies: map[string]models.DatasetCopy{}, readers: map[string][]plan.Reader{}, waiting: map[string][]*models.Booking{},
		lingering: map[string]bool{}, wanted: map[string]bool{},
	}
	if s.site == nil {
		return nil, models.ErrNotFound
	}
	for r := range snapshot.Readers(site, models.Span{Start: now, End: models.Forever}) {
		switch dataset := s.dataset(r.Dataset); {
		case dataset == nil || dataset.ReplicaAt(s.site.Name) != nil && !snapshot.Stocked(r.CopyOf):
		case r.Since > now:
			s.wanted[r.Dataset], s.next = true, min(s.next, r.Since)
		default:
			s.readers[r.Dataset], s.next = append(s.readers[r.Dataset], r), min(s.next, r.End)
		}
	}
	copies, err := st.DatasetCopies(ctx, site)
	if err != nil {
		return nil, err
	}
	for _, c := range copies {
		s.copies[c.Dataset] = c
	}
	if err := s.readLingering(ctx, st); err != nil {
		return nil, err
	}
	return s, s.readWaiting(ctx, st)
}

func (s *siteState) readLingering(ctx context.Context, st *store.Store) error {
	holds, err := st.LingeringHolds(ctx, s.now)
	for _, h := range holds {
		for _, in := range h.Inputs {
			if in.SiteID == s.site.ID && h.PoolID == 0 {
				// Nothing wakes the duty when such a booking ends, since it has no holds left, so look again in a second.
				s.lingering[in.Dataset], s.next = true, s.now+1
			}
		}
	}
	return err
}

func (s *siteState) readWaiting(ctx context.Context, st *store.Store) error {
	for name, readers := range s.readers {
		if s.snapshot.Has(readers[0].CopyOf) {
			continue
		}
		for _, id := range bookingsOf(readers) {
			b, err := st.BookingWithHolds(ctx, id)
			if err != nil {
				return err
			}
			if waits(b) {
				s.waiting[name] = append(s.waiting[name], b)
			}
		}
	}
	return nil
}

func waits(b *models.Booking) bool {
	return b.State == models.Pending || b.State == models.Confirmed || b.State == models.Starting
}

func bookingsOf(readers []plan.Reader) (ids []models.ID) {
	for _, r := range readers {
		ids = append(ids, r.BookingID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (s *siteState) dataset(name string) *models.Dataset {
	return s.snapshot.Inventory.DatasetNamed(name)
}

func (s *siteState) inUse(name string) bool { return s.readers[name] != nil || s.lingering[name] }

// due reports whether a time has come, and otherwise has the duty woken then.
func (s *siteState) due(t models.Time) bool {
	if t > s.now {
		s.next = min(s.next, t)
	}
	return t <= s.now
}

// transfers gives the holds on links, not yet over, that a dataset's readers have for it.
func (s *siteState) transfers(name string) (holds []models.Hold) {
	of, readers := models.CopyOf{Dataset: name, SiteID: s.site.ID}, bookingsOf(s.readers[name])
	for i := range s.snapshot.Inventory.Pools {
		link := &s.snapshot.Inventory.Pools[i]
		if readers == nil || link.Kind != models.PoolLink {
			continue
		}
		for h := range s.snapshot.PoolHolds(link.ID, models.Span{Start: s.now, End: models.Forever}) {
			if h.IsTransfer() && h.Inputs[0].CopyOf == of && slices.Contains(readers, h.BookingID) {
				holds = append(holds, *h)
			}
		}
	}
	return holds
}

// copyOf gives the stored copy, or else one that waits for its first byte.
func (s *siteState) copyOf(dataset *models.Dataset) models.DatasetCopy {
	if c, stored := s.copies[dataset.Name]; stored {
		return c
	}
	return models.DatasetCopy{
		CopyOf: models.CopyOf{Dataset: dataset.Name, SiteID: s.site.ID},
		State:  models.DataWaiting, Path: dataset.PathAt(s.site), Size: dataset.Size, Since: s.now,
	}
}

// withErasure notes on a copy the readers that want it erased, and reports whether any is new.
func (s *siteState) withErasure(c models.DatasetCopy) (models.DatasetCopy, bool) {
	had := len(c.EraseFor)
	for _, r := range s.readers[c.Dataset] {
		if r.Erase && !slices.Contains(c.EraseFor, r.BookingID) {
			c.EraseFor = append(slices.Clip(c.EraseFor), r.BookingID)
		}
	}
	return c, len(c.EraseFor) > had
}
