package plan

import (
	"iter"
	"maps"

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
