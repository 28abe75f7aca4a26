package watch

import (
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// margin allows for the time that a booking's holds have before its start and after its end.
const margin = 6 * models.Hour

// Want says what room could be of use to something. Room that only re-seating a neighbour would bring it is left to the periodic recheck.
type Want struct {
	models.Span
	// Sites are where it could have hosts, unless that is AnySite.
	Sites   []models.ID
	AnySite bool
	Pools   []models.ID
	// Supplied says that it has an image, a dataset or an application, which may need links, caches and licences at any time.
	Supplied bool
	// Community pays for it. It is none if that is not known.
	Community models.ID
	// Anything is for what depends on room for other bookings too.
	Anything bool
}

// WantOf gives what a request could use, if it may be anywhere in a span.
func WantOf(inv *models.Inventory, req models.Request, during models.Span) Want {
	want := Want{Span: during, Supplied: req.Application != ""}
	for _, part := range req.Parts {
		if site := inv.SiteNamed(part.Site); site != nil && !part.Splittable && part.SplitOf == 0 {
			want.Sites = append(want.Sites, site.ID)
		} else {
			want.AnySite = true
		}
		want.Supplied = want.Supplied || part.Image != "" || len(part.Datasets) > 0
	}
	for name := range req.Pools {
		if pool := inv.PoolNamed(name); pool != nil {
			want.Pools = append(want.Pools, pool.ID)
		}
	}
	return want
}

// freed is the room that some changes may have made.
type freed struct {
	// anything is set by a change to the inventory, and when some changes are not known.
	anything     bool
	sites, pools map[models.ID]*timeline.Timeline
	supplies     bool
	// relieved are the communities that have stopped counting something against their quotas.
	relieved map[models.ID]bool
	// refunded says that some contract has more of its budget free.
	refunded bool
}

func freedBy(changes []models.Change) *freed {
	f := &freed{sites: map[models.ID]*timeline.Timeline{}, pools: map[models.ID]*timeline.Timeline{}, relieved: map[models.ID]bool{}}
	for _, change := range changes {
		f.anything = f.anything || change.Reload
		for _, moved := range change.Posted {
			f.refunded = f.refunded || moved.Used+moved.Committed < 0
		}
		for _, edit := range change.Edits {
			f.add(edit)
		}
	}
	return f
}

func (f *freed) add(edit models.Edit) {
	f.supplies = f.supplies || len(edit.Cache)+len(edit.Uncache)+len(edit.Stock)+len(edit.Unstock) > 0
	if edit.Uncount != nil {
		f.relieved[edit.Uncount.CommunityID] = true
	}
	put := make(map[models.ID]*models.Hold, len(edit.Put))
	for i := range edit.Put {
		put[edit.Put[i].ID] = &edit.Put[i]
	}
	for _, h := range edit.Drop {
		f.supplies = f.supplies || h.PoolID != 0 || plan.IsSupplied(h)
		// One that was only pinned, or made longer, frees nothing.
		if again := put[h.ID]; again != nil && again.End >= h.End && slices.Equal(again.Hosts, h.Hosts) {
			continue
		}
		of, id := f.sites, h.SiteID
		if h.PoolID != 0 {
			of, id = f.pools, h.PoolID
		}
		if of[id] == nil {
			of[id] = timeline.New()
		}
		of[id].Add(h.Span, 1)
	}
}

func (f *freed) couldServe(e entry) bool {
	switch {
	case f.anything, e.Supplied && f.supplies:
		return true
	case e.Anything:
		return len(f.sites)+len(f.pools)+len(f.relieved) > 0
	case e.ruledOut && (f.refunded || f.relieved[e.Community] || e.Community == 0 && len(f.relieved) > 0):
		return true
	}
	near := models.Span{Start: max(0, e.Start.Add(-margin)), End: min(e.End.Add(margin), models.Forever)}
	for site, times := range f.sites {
		if (e.AnySite || slices.Contains(e.Sites, site)) && times.Peak(near) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(e.Pools, func(pool models.ID) bool { return f.pools[pool] != nil && f.pools[pool].Peak(near) > 0 })
}
