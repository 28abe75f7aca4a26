package pools

import (
	"context"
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
	PoolRulesSpec
}

// Check leaves the site's ID to the caller, since the site may not be stored yet.
func (spec Spec) Check(c check.Checker, around edit.Surroundings) models.Pool {
	site := strings.TrimSpace(spec.Site)
	if site != "" {
		c.In("site").Known(around.Sites, "site", site)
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
		Ends:        c.In("between").SiteList(spec.Between, around.Sites),
	}
	if len(spec.Between) > 0 {
		onlyFor(c.In("between"), models.PoolLink, pool.Kind)
		if len(pool.Ends) != 2 {
			c.In("between").Fail("name the two different sites that the link joins")
		}
	}
	pool.Rules = spec.PoolRulesSpec.check(c, pool.Kind, around.Zones[site], around)
	return pool
}

// onlyFor refuses a key that another kind of pool has. A kind that could not be read has its own message.
func onlyFor(c check.Checker, needed, kind models.PoolKind) {
	if kind != needed && kind != "" {
		c.Fail("this is only for a pool of the kind %s: leave it out, or change the kind", needed)
	}
}

// PutPool creates or updates the pool of that name.
func PutPool(ctx context.Context, e *edit.Edit, pool models.Pool, siteName string) error {
	if stored := e.Before.PoolNamed(pool.Name); stored == nil {
		e.Note("Added pool %s (%s, size %s)", pool.Name, pool.Kind, sizeOf(&pool))
	} else {
		pool.ID = stored.ID
		var d edit.Differences
		d.Compare("description", stored.Description, pool.Description)
		d.Compare("kind", stored.Kind, pool.Kind)
		d.Compare("site", e.SiteName(stored.SiteID), siteName)
		d.Compare("size", sizeOf(stored), sizeOf(&pool))
		d.Compare("ends", stored.Ends, pool.Ends)
		comparePoolRules(&d, stored.Rules, pool.Rules)
		compareServers(&d, stored.Server, pool.Server)
		if !e.NoteChanges("pool "+pool.Name, d) {
			return nil
		}
		if err := lowerPool(ctx, e, stored, pool.Size); err != nil {
			return err
		}
		// What was heard of one feature says nothing of another.
		if stored.Server.Feature != pool.Server.Feature {
			if err := e.Tx.ForgetLicenceState(ctx, pool.ID); err != nil {
				return err
			}
		}
		if err := narrowPool(ctx, e, stored, &pool); err != nil {
			return err
		}
	}
	e.Tx.InventoryChanged()
	return e.Tx.SavePool(ctx, &pool)
}

// poolSize is shown without the quotes that text gets.
type poolSize string

func sizeOf(pool *models.Pool) poolSize {
	if pool.Kind == models.PoolLink {
		return poolSize(pool.Amount(pool.Size))
	}
	return poolSize(strconv.Itoa(pool.Size))
}
