package agenda

import (
	"iter"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// The calendar has more rows to a page than a chart of capacity that stands beside something else.
const rowsPerChart, rowsPerPage = 12, 30

// selectRows lists classes, then pools. A site brings its own pools along, unless a class or a pool is named.
func selectRows(inv *models.Inventory, f display.AgendaFilter) ([]display.AgendaRow, error) {
	var rows []display.AgendaRow
	atSite := func(site *models.Site) bool { return f.Site == "" || site != nil && site.Name == f.Site }
	onlyPool := f.Pool != "" && f.Site == "" && f.Class == ""
	distinctions := map[int]string{}
	for _, site := range inv.Sites {
		maps.Copy(distinctions, inv.Distinctions(site.ID))
	}
	for i := range inv.Classes {
		class := &inv.Classes[i]
		if site := inv.Site(class.SiteID); !onlyPool && atSite(site) && (f.Class == "" || class.IsNamed(f.Class)) {
			rows = append(rows, display.AgendaRow{Site: site, Class: class, Distinction: distinctions[class.Index]})
		}
	}
	var invalid models.Invalid
	if f.Site != "" && inv.SiteNamed(f.Site) == nil {
		invalid.Add("site", "there is no site of that name; choose one from the list")
	} else if f.Class != "" && rows == nil {
		invalid.Add("class", "there is no such class there; choose one from the list")
	}
	if f.Pool != "" && inv.PoolNamed(f.Pool) == nil {
		invalid.Add("pool", "there is no pool of that name; choose one from the list")
	}
	for i := range inv.Pools {
		pool := &inv.Pools[i]
		if site := inv.Site(pool.SiteID); f.Pool == pool.Name || f.Pool == "" && f.Class == "" && atSite(site) {
			rows = append(rows, display.AgendaRow{Site: site, Pool: pool})
		}
	}
	return rows, invalid.Err()
}

// pageOf gives the nearest page to one that does not exist.
func pageOf[Row any](rows []Row, number, size int) (page []Row, pages int) {
	all := slices.Collect(slices.Chunk(rows, size))
	if all == nil {
		return nil, 0
	}
	return all[min(max(number, 0), len(all)-1)], len(all)
}

// takes reports whether a hold has a share of a row.
func takes(h *models.Hold, row display.AgendaRow) bool {
	if row.Pool != nil {
		return row.Share(h) > 0
	}
	return h.SiteID == row.Class.SiteID && h.Hosts.Meets(row.Class.Hosts)
}

// holdsNear gives the holds on a row's pool, or on any hosts of its site, from now on and without maintenance. A site's classes share one walk through them.
func (r *reading) holdsNear(row display.AgendaRow) []*models.Hold {
	var place [2]models.ID
	var holds iter.Seq[*models.Hold]
	if row.Pool != nil {
		place[1], holds = row.Pool.ID, r.snapshot.PoolHolds(row.Pool.ID, r.ahead)
	} else {
		place[0], holds = row.Site.ID, r.snapshot.HostHolds(row.Site.ID, r.ahead)
	}
	if _, found := r.near[place]; !found && r.ahead.Length() > 0 {
		r.near[place] = slices.DeleteFunc(slices.Collect(holds), func(h *models.Hold) bool { return h.MaintenanceID != 0 })
	}
	return r.near[place]
}

// holdsOn gives, in a list of its own, those of holdsNear that take some of a row.
func (r *reading) holdsOn(row display.AgendaRow) []*models.Hold {
	holds := slices.Clone(r.holdsNear(row))
	// A hold's hosts are far from it in memory, so they are looked at only where they could be of another class.
	if row.Pool == nil && len(r.snapshot.Inventory.ClassesAt(row.Site.ID)) == 1 {
		return holds
	}
	return slices.DeleteFunc(holds, func(h *models.Hold) bool { return !takes(h, row) })
}

// uses reports whether a booking holds some of a row.
func uses(b *models.Booking, row display.AgendaRow) bool {
	return slices.ContainsFunc(b.Holds, func(h models.Hold) bool { return takes(&h, row) })
}
