package inventory

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
)

// noCap entitles a community to as much as there is.
const noCap = "all"

// PoolRulesSpec is a pool's rules as an operator types them.
type PoolRulesSpec struct {
	Expires    string   `yaml:"expires"`
	ValidSites []string `yaml:"valid_sites"`
	// Entitled has each community's cap, which may be empty. It merges whole, since an empty one entitles everyone.
	Entitled      map[string]string `merge:"whole" yaml:"entitled"`
	Hours         string            `yaml:"hours"`
	TimeZone      string            `yaml:"time_zone"`
	SetUp         string            `yaml:"set_up"`
	ClearDown     string            `yaml:"clear_down"`
	NeedsApproval string            `yaml:"needs_approval"`
}

func (spec PoolRulesSpec) check(c checker, kind models.PoolKind, siteZone string, around surroundings) models.PoolRules {
	zone := c.in("time_zone").zoneName(orElse(spec.TimeZone, siteZone))
	rules := models.PoolRules{
		Expires:       c.in("expires").bound(spec.Expires, models.Day, 0),
		ValidSites:    c.in("valid_sites").siteList(spec.ValidSites, around.sites),
		Entitled:      c.in("entitled").entitled(spec.Entitled, around.communities),
		Hours:         parsed(c.in("hours"), spec.Hours, func(text string) (models.Hours, error) { return models.ParseHours(text, zone) }),
		SetUp:         c.in("set_up").margin(spec.SetUp, kind),
		ClearDown:     c.in("clear_down").margin(spec.ClearDown, kind),
		NeedsApproval: c.in("needs_approval").flag(spec.NeedsApproval),
	}
	if margins := rules.SetUp + rules.ClearDown; rules.Hours.Next(around.now, margins+1) == models.Forever {
		c.in("hours").fail("set-up and clear-down take %s, which leaves no time to book: open for longer, or shorten them", margins)
	}
	return rules
}

func (c checker) entitled(caps map[string]string, communities map[string]bool) map[string]int {
	if len(caps) == 0 {
		return nil
	}
	entitled := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(caps)) {
		c.known(communities, "community", name)
		text := orElse(caps[name], noCap)
		limit, err := strconv.Atoi(text)
		if !strings.EqualFold(text, noCap) && (err != nil || limit < 1 || limit > models.MaxAmount) {
			c.fail("%.60q cannot be the cap of %s: write a whole number from 1 to %d, or %q; to bar a community, leave it out", text, name, models.MaxAmount, noCap)
		}
		entitled[name] = limit
	}
	return entitled
}

// margin reads the time to set up or to clear down.
func (c checker) margin(text string, kind models.PoolKind) models.Seconds {
	length := c.length(orElse(text, "0s"), 0, models.Day)
	if length > 0 {
		c.onlyFor(models.PoolInstrument, kind)
	}
	return length
}

// SpecOfPool writes a pool as an operator would type it. Checking the spec gives it back, but for its licence server.
func SpecOfPool(inv *models.Inventory, pool *models.Pool) PoolSpec {
	site := inv.Site(pool.SiteID)
	if site == nil {
		return specOfPool(pool, "")
	}
	spec := specOfPool(pool, site.Name)
	if spec.TimeZone == site.TimeZone {
		spec.TimeZone = ""
	}
	return spec
}

func specOfPool(pool *models.Pool, site string) PoolSpec {
	return PoolSpec{
		Name: pool.Name, Description: pool.Description, Kind: string(pool.Kind), Site: site, Size: strconv.Itoa(pool.Size),
		Between: pool.Ends, PoolRulesSpec: writtenRules(pool.Rules),
	}
}

func writtenRules(rules models.PoolRules) PoolRulesSpec {
	spec := PoolRulesSpec{
		Expires: writtenBound(rules.Expires, models.Day), ValidSites: rules.ValidSites, Entitled: map[string]string{},
		Hours: rules.Hours.Written(), TimeZone: rules.Hours.TimeZone,
		SetUp: written(rules.SetUp), ClearDown: written(rules.ClearDown), NeedsApproval: written(rules.NeedsApproval),
	}
	for name, limit := range rules.Entitled {
		spec.Entitled[name] = written(limit)
	}
	return spec
}

// EntitledText writes the entitled communities on one line: "biology, physics: 4".
func (spec PoolRulesSpec) EntitledText() string { return pairsText(spec.Entitled) }

func (d *differences) comparePoolRules(from, to models.PoolRules) {
	before, after := writtenRules(from), writtenRules(to)
	d.compare("expiry", before.Expires, after.Expires)
	d.compare("valid sites", from.ValidSites, to.ValidSites)
	d.compare("entitled communities", before.EntitledText(), after.EntitledText())
	d.compare("hours", from.Hours, to.Hours)
	d.compare("set-up", from.SetUp, to.SetUp)
	d.compare("clear-down", from.ClearDown, to.ClearDown)
	d.compare("approval", from.NeedsApproval, to.NeedsApproval)
}
