package pools

import (
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// Spec is a pool as an operator types it.
type Spec struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Kind        string `yaml:"kind"`
	// Site is empty for a pool of the whole federation.
	Site string `yaml:"site"`
	Size string `yaml:"size"`
	// Between has a link's two ends.
	Between []string `yaml:"between"`
	RulesSpec
}

// Check leaves the site's ID to the caller, since the site may not be stored yet.
func (spec Spec) Check(c check.Checker, refs edit.References) models.Pool {
	site := strings.TrimSpace(spec.Site)
	if site != "" {
		c.In("site").Known(refs.Sites, "site", site)
	}
	kind := spec.Kind
	if strings.EqualFold(kind, "license") {
		kind = string(models.PoolLicence)
	}
	pool := models.Pool{
		Name:        c.In("name").Name(spec.Name),
		Description: c.In("description").Text(spec.Description, check.MaxDescriptionLength),
		Kind:        check.Choice(c.In("kind"), kind, models.PoolLicence, models.PoolInstrument, models.PoolLink),
		Size:        c.In("size").Number(spec.Size, 0, models.MaxAmount),
		Ends:        c.In("between").SiteList(spec.Between, refs.Sites),
	}
	if len(spec.Between) > 0 {
		onlyFor(c.In("between"), models.PoolLink, pool.Kind)
		if len(pool.Ends) != 2 {
			c.In("between").Fail("name the two different sites that the link joins")
		}
	}
	pool.Rules = spec.checkRules(c, pool.Kind, refs.Zones[site], refs)
	return pool
}

// onlyFor refuses a key that another kind of pool has. A kind that could not be read has its own message.
func onlyFor(c check.Checker, needed, kind models.PoolKind) {
	if kind != needed && kind != "" {
		c.Fail("this is only for a pool of the kind %s: leave it out, or change the kind", needed)
	}
}

// SpecOf writes a pool as an operator would type it. Checking the spec gives it back, but for its licence server.
func SpecOf(inv *models.Inventory, pool *models.Pool) Spec {
	site := inv.Site(pool.SiteID)
	if site == nil {
		return SpecAt(pool, "")
	}
	spec := SpecAt(pool, site.Name)
	if spec.TimeZone == site.TimeZone {
		spec.TimeZone = ""
	}
	return spec
}

// SpecAt is SpecOf for a pool at the site of that name, with its time zone always written.
func SpecAt(pool *models.Pool, site string) Spec {
	return Spec{
		Name: pool.Name, Description: pool.Description, Kind: string(pool.Kind), Site: site, Size: strconv.Itoa(pool.Size),
		Between: pool.Ends, RulesSpec: writtenRules(pool.Rules),
	}
}
