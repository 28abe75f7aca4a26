package federation

import (
	"context"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
)

// poolEntry adds to a pool what only the file may say.
type poolEntry struct {
	pools.Spec
	Server pools.ServerSpec `yaml:"licence_server"`
}

func (a *applier) pools(ctx context.Context) error {
	a.poolNames = edit.PoolNames(a.Before)
	refs, err := a.ReadReferences(ctx)
	if err != nil {
		return err
	}
	refs.Sites = a.siteNames
	for _, site := range a.file.Sites {
		// A wrong zone is reported at the site.
		refs.Zones[strings.TrimSpace(site.Name)] = models.Zone(strings.TrimSpace(site.TimeZone)).String()
	}
	for _, community := range a.file.Communities {
		refs.Communities[strings.TrimSpace(community.Name)] = true
	}
	described := map[string]bool{}
	taken, err := edit.StoredNames(ctx, a.Tx.Store, "pool")
	for i, entry := range a.file.Pools {
		c := a.file.check.In("pools").Item(i)
		pool, site, wanted := a.mergePool(c, entry.Spec, refs)
		pool.Server = entry.Server.Check(c.In("licence_server"), &pool)
		c.In("name").Unique(described, pool.Name)
		taken.Use(c.In("name"), pool.Name)
		a.poolNames[pool.Name] = true
		if at := a.Before.SiteNamed(site); wanted && pool.Size > 0 && (a.retiredSites[site] || at != nil && at.Retired && !a.file.describesSite(site)) {
			c.In("size").Fail("%s is retired: write 0, or move the pool to another site", site)
		}
		if wanted {
			a.later(func() error {
				pool.SiteID = a.siteIDs[site]
				return pools.Put(ctx, a.Edit, pool, site)
			})
		}
	}
	return err
}

// mergePool gives a pool as it is to be stored, with its site's name. It is not wanted if it stays removed.
func (a *applier) mergePool(c check.Checker, spec pools.Spec, refs edit.References) (pool models.Pool, site string, wanted bool) {
	name := strings.TrimSpace(spec.Name)
	m, stored := a.merger(c, "pool "+name), a.Before.PoolNamed(name)
	var hours models.Hours
	if stored != nil {
		hours = stored.Rules.Hours
	}
	spec.Hours = m.hoursAsStored(spec.Hours, hours)
	pool = spec.Check(c, refs)
	merged := pools.SpecAt(&pool, strings.TrimSpace(spec.Site))
	if stored == nil {
		return pool, merged.Site, m.creates(merged)
	}
	m.merge(&merged, pools.SpecAt(stored, a.SiteName(stored.SiteID)), func(c check.Checker) { pool = merged.Check(c, refs) })
	return pool, merged.Site, true
}
