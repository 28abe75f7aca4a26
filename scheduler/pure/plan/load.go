package plan

import "github.com/berth-portal/berth/models"

// putAll fills an empty calendar. Most holds are whole hosts and nothing more. Those share no host with
// each other, so they can be counted before any is indexed, and then be indexed all at once.
func (e editor) putAll(holds []*models.Hold) {
	plain := map[models.ID][]*models.Hold{}
	var others []*models.Hold
	for _, h := range holds {
		if kindOf(h) != movable || h.PoolID != 0 || h.BlockID != 0 || h.Yield != nil || h.VersionID != 0 || len(h.Inputs) > 0 {
			others = append(others, h)
			continue
		}
		e.count(h, +1)
		plain[h.SiteID] = append(plain[h.SiteID], h)
	}
	for _, atSite := range plain {
		e.reindex(atSite[0], holdIndex{}.WithAll(atSite, func(h *models.Hold) (models.Span, models.ID) { return h.Span, h.ID }))
	}
	for _, h := range others {
		e.put(h)
	}
}
