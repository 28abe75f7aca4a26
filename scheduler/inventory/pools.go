package inventory

import (
	"context"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
)

// PoolSpec is a pool as an operator types it.
type PoolSpec struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Kind        string `yaml:"kind"`
	// Site is empty for a pool of the whole federation.
	Site string `yaml:"site"`
	Size string `yaml:"size"`
	// Between has a link's two ends.
	Between []string `yaml:"between"`
	PoolRulesSpec
}

// poolEntry adds to a pool what only the file may say.
type poolEntry struct {
	PoolSpec
	Server serverSpec `yaml:"licence_server"`
}

// surroundings is what a pool may refer to.
type surroundings struct {
	sites, communities map[string]bool
	// zones has each site's time zone, by the site's name.
	zones map[string]string
	now   models.Time
}

func (e *edit) surroundings(ctx context.Context) (surroundings, error) {
	around := surroundings{sites: siteNames(e.before), communities: map[string]bool{}, zones: map[string]string{}, now: e.tx.Now}
	for _, site := range e.before.Sites {
		around.zones[site.Name] = site.TimeZone
	}
	communities, err := e.tx.Communities(ctx)
	for _, community := range communities {
		around.communities[community.Name] = true
	}
	return around, err
}

// check leaves the site's ID to the caller, since the site may not be stored yet.
func (spec PoolSpec) check(c checker, around surroundings) models.Pool {
	site := strings.TrimSpace(spec.Site)
	if site != "" {
		c.in("site").known(around.sites, "site", site)
	}
	kind := spec.Kind
	if strings.EqualFold(kind, "license") {
		kind = string(models.PoolLicence)
	}
	pool := models.Pool{
		Name:        c.in("name").name(spec.Name),
		Description: c.in("description").text(spec.Description, maxDescriptionLength),
		Kind:        choice(c.in("kind"), kind, models.PoolLicence, models.PoolInstrument, models.PoolLink),
		Size:        c.in("size").number(spec.Size, 0, models.MaxAmount),
		Ends:        c.in("between").siteList(spec.Between, around.sites),
	}
	if len(spec.Between) > 0 {
		c.in("between").onlyFor(models.PoolLink, pool.Kind)
		if len(pool.Ends) != 2 {
			c.in("between").fail("name the two different sites that the link joins")
		}
	}
	pool.Rules = spec.PoolRulesSpec.check(c, pool.Kind, around.zones[site], around)
	return pool
}

// onlyFor refuses a key that another kind of pool has. A kind that could not be read has its own message.
func (c checker) onlyFor(needed, kind models.PoolKind) {
	if kind != needed && kind != "" {
		c.fail("this is only for a pool of the kind %s: leave it out, or change the kind", needed)
	}
}

func (c checker) siteList(names []string, sites map[string]bool) []string {
	for _, name := range names {
		c.known(sites, "site", name)
	}
	return sortedSet(names)
}

// putPool creates or updates the pool of that name.
func (e *edit) putPool(ctx context.Context, pool models.Pool, siteName string) error {
	if stored := e.before.PoolNamed(pool.Name); stored == nil {
		e.note("Added pool %s (%s, size %s)", pool.Name, pool.Kind, sizeOf(&pool))
	} else {
		pool.ID = stored.ID
		var d differences
		d.compare("description", stored.Description, pool.Description)
		d.compare("kind", stored.Kind, pool.Kind)
		d.compare("site", e.siteName(stored.SiteID), siteName)
		d.compare("size", sizeOf(stored), sizeOf(&pool))
		d.compare("ends", stored.Ends, pool.Ends)
		d.comparePoolRules(stored.Rules, pool.Rules)
		d.compareServers(stored.Server, pool.Server)
		if !e.noteChanges("pool "+pool.Name, d) {
			return nil
		}
		if err := e.lowerPool(ctx, stored, pool.Size); err != nil {
			return err
		}
		// What was heard of one feature says nothing of another.
		if stored.Server.Feature != pool.Server.Feature {
			if err := e.tx.ForgetLicenceState(ctx, pool.ID); err != nil {
				return err
			}
		}
		if err := e.narrowPool(ctx, stored, &pool); err != nil {
			return err
		}
	}
	e.tx.InventoryChanged()
	return e.tx.SavePool(ctx, &pool)
}

// poolSize is shown without the quotes that text gets.
type poolSize string

func sizeOf(pool *models.Pool) poolSize {
	if pool.Kind == models.PoolLink {
		return poolSize(pool.Amount(pool.Size))
	}
	return poolSize(strconv.Itoa(pool.Size))
}

func (e *edit) siteName(id models.ID) string {
	if site := e.before.Site(id); site != nil {
		return site.Name
	}
	return ""
}

func poolNames(inv *models.Inventory) map[string]bool {
	names := map[string]bool{}
	for _, pool := range inv.Pools {
		names[pool.Name] = true
	}
	return names
}

func (a *applier) pools(ctx context.Context) error {
	a.poolNames = poolNames(a.before)
	around, err := a.surroundings(ctx)
	if err != nil {
		return err
	}
	around.sites = a.siteNames
	for _, site := range a.file.Sites {
		// A wrong zone is reported at the site.
		around.zones[strings.TrimSpace(site.Name)] = models.Zone(strings.TrimSpace(site.TimeZone)).String()
	}
	for _, community := range a.file.Communities {
		around.communities[strings.TrimSpace(community.Name)] = true
	}
	described := map[string]bool{}
	taken, err := storedNames(ctx, a.tx.Store, "pool")
	for i, entry := range a.file.Pools {
		c := a.file.check.in("pools").item(i)
		pool, site, wanted := a.mergePool(c, entry.PoolSpec, around)
		pool.Server = entry.Server.check(c.in("licence_server"), &pool)
		c.in("name").once(described, pool.Name)
		taken.use(c.in("name"), pool.Name)
		a.poolNames[pool.Name] = true
		if wanted {
			a.later(func() error {
				pool.SiteID = a.siteIDs[site]
				return a.putPool(ctx, pool, site)
			})
		}
	}
	return err
}

// mergePool gives a pool as it is to be stored, with its site's name. It is not wanted if it stays removed.
func (a *applier) mergePool(c checker, spec PoolSpec, around surroundings) (pool models.Pool, site string, wanted bool) {
	name := strings.TrimSpace(spec.Name)
	m, stored := a.merger(c, "pool "+name), a.before.PoolNamed(name)
	var hours models.Hours
	if stored != nil {
		hours = stored.Rules.Hours
	}
	spec.Hours = m.hoursAsStored(spec.Hours, hours)
	pool = spec.check(c, around)
	merged := specOfPool(&pool, strings.TrimSpace(spec.Site))
	if stored == nil {
		return pool, merged.Site, m.creates(merged)
	}
	m.merge(&merged, specOfPool(stored, a.siteName(stored.SiteID)), func(c checker) { pool = merged.check(c, around) })
	return pool, merged.Site, true
}
