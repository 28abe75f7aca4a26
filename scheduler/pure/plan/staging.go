package plan

import (
	"iter"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Cached gives the hosts that hold a version of an image.
func (s *Snapshot) Cached(version models.ID) models.HostSet { return s.cached[version] }

func (s *Snapshot) recache(gone, arrived []models.Cached) {
	if len(gone)+len(arrived) == 0 {
		return
	}
	cached := map[models.ID]models.HostSet{}
	maps.Copy(cached, s.cached)
	for _, c := range gone {
		cached[c.VersionID] = cached[c.VersionID].Without(c.Hosts)
	}
	for _, c := range arrived {
		cached[c.VersionID] = cached[c.VersionID].Union(c.Hosts)
	}
	s.cached = cached
}

// ImageHolds yields the holds at a site that have an image and have not ended at a time: first
// those that are pinned, then the rest in order of their time on the link. They must not be changed.
func (s *Snapshot) ImageHolds(site models.ID, now models.Time) iter.Seq[*models.Hold] {
	return s.imageHolds[site].Overlapping(models.Span{Start: now, End: models.Forever})
}

// stage adds what a hold needs of its site's link, or takes it out.
func (e editor) stage(h *models.Hold, sign int) {
	if h.VersionID == 0 || h.Vacated || e.linkUse[h.SiteID] == nil {
		return
	}
	from := h.Staging.Start
	if h.Pinned {
		from = 0
	}
	if sign > 0 {
		e.imageHolds[h.SiteID] = e.imageHolds[h.SiteID].With(models.Span{Start: from, End: h.End}, h.ID, h)
	} else {
		e.imageHolds[h.SiteID], _ = e.imageHolds[h.SiteID].Without(from, h.ID)
	}
	if h.Staging.Length() > 0 {
		e.linkUse[h.SiteID] = writable(e.linkUse[h.SiteID], e.before.linkUse[h.SiteID])
		e.linkUse[h.SiteID].Add(h.Staging, sign)
	}
}

// bookStaging keeps time on each site's link for the parts' images, as late as it can be. A part that is
// far off may be re-seated, so its time is for all its hosts. One that is near is pinned, and needs less.
func (f *fitter) bookStaging() bool {
	ok, needed := true, map[*models.Site]models.Seconds{}
	for part, n := range f.demand.parts {
		if n.version == nil {
			continue
		}
		site, held := f.chosen[part].site, f.held(f.chosen[part].site)
		holds := f.draft.fresh(part)
		hosts := models.HostsHeld(holds)
		before := models.Span{Start: f.demand.now, End: held.Start}
		// Instances that are re-seated may each get a host of their own.
		staging, found := f.draft.lastGap(site.ID, before, site.TimeToSend(n.version.Size, min(n.amount(), f.snapshot.Inventory.HostsAt(site.ID).Len())))
		near := !found || staging.Start.Add(-site.Settings.Images.Ahead) <= f.demand.now
		if near {
			length := site.TimeToSend(n.version.Size, hosts.Without(f.draft.Cached(n.version.ID)).Len())
			needed[site] += length
			staging, found = f.draft.lastGap(site.ID, before, length)
		}
		edit := models.Edit{Drop: holds}
		for _, h := range holds {
			h.Staging, h.Pinned = staging, near
			edit.Put = append(edit.Put, h)
		}
		f.draft, ok = f.draft.apply(edit), ok && found
	}
	if !ok {
		f.stagedBy = min(f.stagedBy, f.startAfter(needed))
	}
	return ok
}

// WithStaging gives a part's pinned holds their time on the link, if there is any before they begin. With none, the image is sent at once.
func (s *Snapshot) WithStaging(holds []models.Hold, now models.Time) []models.Hold {
	first := holds[0]
	version, site := s.Inventory.Version(first.VersionID), s.Inventory.Site(first.SiteID)
	if version == nil {
		return holds
	}
	length := site.TimeToSend(version.Size, models.HostsHeld(holds).Without(s.Cached(version.ID)).Len())
	staging, _ := s.lastGap(site.ID, models.Span{Start: now, End: first.Start}, length)
	for i := range holds {
		holds[i].Staging = staging
	}
	return holds
}

// cacheHolds reports whether a host's cache has room for a hold's image beside those of its tenants.
func (s *Snapshot) cacheHolds(h *models.Hold, tenants []*models.Hold) bool {
	if h.VersionID == 0 {
		return true
	}
	var needed models.Bytes
	counted := map[models.ID]bool{}
	for _, other := range append(slices.Clip(tenants), h) {
		if !counted[other.VersionID] {
			if version := s.Inventory.Version(other.VersionID); version != nil {
				needed += version.Size
			}
			counted[other.VersionID] = true
		}
	}
	return needed <= s.Inventory.Site(h.SiteID).Settings.Images.Cache
}

// startAfter is the first later start before which each site's link has so much time.
func (f *fitter) startAfter(needed map[*models.Site]models.Seconds) models.Time {
	start := f.span.Start + 1
	for site, length := range needed {
		sent := f.snapshot.linkUse[site.ID].Earliest(f.demand.now, length, 0).Add(length)
		start = max(start, sent.Add(f.demand.lead(site)))
	}
	return start
}

// lastGap finds the latest time within a span at which a site's link is free for a length. No length takes no time.
func (s *Snapshot) lastGap(site models.ID, within models.Span, length models.Seconds) (gap models.Span, found bool) {
	if length == 0 {
		return models.Span{}, true
	}
	// The gap is nearly always at the end, so the search looks back in doubling reaches.
	for reach := length; ; reach *= 2 {
		from := max(within.Start, within.End.Add(-reach))
		for stretch, level := range s.linkUse[site].Levels(models.Span{Start: from, End: within.End}) {
			if level == 0 && stretch.Length() >= length {
				gap, found = models.Span{Start: stretch.End.Add(-length), End: stretch.End}, true
			}
		}
		if found || from == within.Start {
			return gap, found
		}
	}
}
