package images

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/staging"
)

// siteState is a site's holds and copies at one moment.
type siteState struct {
	staging.Site
	siteID   models.ID
	snapshot *plan.Snapshot
	copies   map[models.CopyKey]models.ImageCopy
	// pinned are the holds whose images may be sent, and ripe those that are to be pinned now.
	pinned, ripe []*models.Hold
	// nextRipe is when the next one is.
	nextRipe models.Time
	// arriving has, for a booking that has begun, the hosts on which something is still to boot or be migrated.
	arriving map[models.ID]models.HostSet
}

func readSituation(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, site *models.Site, now models.Time) (s *siteState, err error) {
	s = &siteState{siteID: site.ID, snapshot: snapshot, nextRipe: models.Forever, copies: map[models.CopyKey]models.ImageCopy{}, arriving: map[models.ID]models.HostSet{}}
	s.Site = staging.Site{Now: now, Settings: site.Settings.Images, InUse: map[models.CopyKey]bool{}, Catalogued: map[string]bool{}}
	for _, image := range snapshot.Inventory.Images {
		for _, version := range image.Versions {
			s.Catalogued[version.Digest] = true
		}
	}
	s.sortHolds(site)
	if s.Copies, err = st.CopiesAt(ctx, site.ID); err != nil {
		return nil, err
	}
	for _, c := range s.Copies {
		s.copies[c.CopyKey] = c
		if c.Origin == models.ByHand && (c.State == models.CopyWaiting || c.State == models.CopySending) && s.Catalogued[c.Digest] {
			s.Wants = append(s.Wants, staging.Want{CopyKey: c.CopyKey, Size: c.Size, Kept: models.Forever, Deadline: models.Forever})
		}
	}
	if err := s.readBookings(ctx, st); err != nil {
		return nil, err
	}
	for _, h := range s.pinned {
		s.want(h)
	}
	return s, nil
}

func (s *siteState) sortHolds(site *models.Site) {
	for h := range s.snapshot.ImageHolds(site.ID, s.Now) {
		switch from := h.Staging.Start.Add(-s.Settings.Ahead); {
		case h.Pinned:
			s.pinned = append(s.pinned, h)
		case from <= s.Now:
			s.ripe = append(s.ripe, h)
		default:
			s.nextRipe = from
			return
		}
	}
}

// readBookings finds what holds do not tell: which bookings run already, and which have outlived their holds.
func (s *siteState) readBookings(ctx context.Context, st *store.Store) error {
	lingering, err := st.LingeringHolds(ctx, s.Now)
	if err != nil {
		return err
	}
	for i := range lingering {
		for _, key := range s.keysOf(&lingering[i]) {
			s.InUse[key] = true
		}
	}
	for _, h := range s.pinned {
		if _, read := s.arriving[h.BookingID]; read || h.Start > s.Now || s.covered(h) {
			continue
		}
		b, err := st.BookingWithHolds(ctx, h.BookingID)
		if err != nil {
			return err
		}
		s.arriving[b.ID] = arrivingHosts(b, s.Now)
	}
	return nil
}

func arrivingHosts(b *models.Booking, now models.Time) models.HostSet {
	if b.State.Final() || b.State == models.Ending || b.End <= now {
		return nil
	}
	var hosts []models.ID
	for _, slot := range b.Slots() {
		if !slot.Leaving && (b.State != models.Active || !slot.InPlace()) {
			hosts = append(hosts, slot.HostID)
		}
	}
	return models.HostsOf(hosts...)
}

// stays reports whether a booking already runs on a host, or is leaving it, so that no failed transfer may move it.
func (s *siteState) stays(booking, host models.ID) bool {
	arriving, begun := s.arriving[booking]
	return begun && !arriving.Has(host)
}

// digestOf is empty for a hold with no image.
func (s *siteState) digestOf(h *models.Hold) string {
	if version := s.snapshot.Inventory.Version(h.VersionID); version != nil {
		return version.Digest
	}
	return ""
}

// keysOf names the copies that a hold needs.
func (s *siteState) keysOf(h *models.Hold) (keys []models.CopyKey) {
	if digest := s.digestOf(h); digest != "" {
		for host := range h.Hosts.All() {
			keys = append(keys, models.CopyKey{HostID: host, Digest: digest})
		}
	}
	return keys
}

func (s *siteState) covered(h *models.Hold) bool {
	return len(h.Hosts.Without(s.snapshot.Cached(h.VersionID))) == 0
}

func (s *siteState) want(h *models.Hold) {
	for _, key := range s.keysOf(h) {
		// A running booking stays on a host that was given up on, which must not be tried without a pause.
		if c := s.copies[key]; s.stays(h.BookingID, key.HostID) && c.State == models.CopyFailed && s.Now < c.Since.Add(idleLook) {
			continue
		}
		s.Wants = append(s.Wants, staging.Want{CopyKey: key, Size: s.snapshot.Inventory.Version(h.VersionID).Size, Kept: h.Staging.Start, Deadline: h.Start})
	}
}

// staged gives the holds that still keep time on the link, although their whole part has its image.
func (s *siteState) staged() []*models.Hold {
	type part struct {
		booking models.ID
		index   int
	}
	lacking := map[part]bool{}
	for _, h := range s.pinned {
		if !s.covered(h) {
			lacking[part{h.BookingID, h.Part}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(s.pinned), func(h *models.Hold) bool {
		return h.Staging == models.Span{} || lacking[part{h.BookingID, h.Part}]
	})
}

// used gives the copies that a booking needs later than any did before.
func (s *siteState) used() (copies []models.ImageCopy) {
	latest := map[models.CopyKey]models.Time{}
	for _, w := range s.Wants {
		if w.Deadline != models.Forever {
			latest[w.CopyKey] = max(latest[w.CopyKey], w.Deadline)
		}
	}
	for _, c := range s.Copies {
		if needed := latest[c.CopyKey]; c.State.There() && (needed > c.UsedAt || needed > 0 && c.Origin == models.ByForecast) {
			c.UsedAt = max(c.UsedAt, needed)
			copies = append(copies, c)
		}
	}
	return copies
}
