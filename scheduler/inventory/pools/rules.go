package pools

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// noCap entitles a community to as much as there is.
const noCap = "all"

// RulesSpec is a pool's rules as an operator types them.
type RulesSpec struct {
	Expires    string   `yaml:"expires"`
	ValidSites []string `yaml:"valid_sites"`
	// Entitled has each community's cap, which may be empty. It merges whole, since an empty one entitles everyone.
	Entitled      map[string]string `merge:"whole" yaml:"entitled"`
	Hours         string            `yaml:"hours"`
	TimeZone      string            `yaml:"time_zone"`
	SetUp         string            `yaml:"set_up"`
	ClearDown     string            `yaml:"clear_down"`
	NeedsApproval string            `yaml:"needs_approval"`
	Training      string            `yaml:"training"`
	Contact       string            `yaml:"contact"`
	CheckInWithin string            `yaml:"check_in_within"`
	Shortest      string            `yaml:"shortest"`
	Grid          string            `yaml:"grid"`
	ClosedDays    []string          `yaml:"closed_days"`
	Questions     []string          `merge:"whole" yaml:"questions"`
}

func (spec RulesSpec) checkRules(c check.Checker, kind models.PoolKind, siteZone string, refs edit.References) models.PoolRules {
	zone := c.In("time_zone").ZoneName(check.OrElse(spec.TimeZone, siteZone))
	rules := models.PoolRules{
		Expires:       c.In("expires").PeriodBound(spec.Expires, models.Day, 0),
		ValidSites:    c.In("valid_sites").SiteList(spec.ValidSites, refs.Sites),
		Entitled:      entitled(c.In("entitled"), spec.Entitled, refs.Communities),
		Hours:         check.Parse(c.In("hours"), spec.Hours, func(text string) (models.Hours, error) { return models.ParseHours(text, zone) }),
		SetUp:         margin(c.In("set_up"), spec.SetUp, kind),
		ClearDown:     margin(c.In("clear_down"), spec.ClearDown, kind),
		NeedsApproval: c.In("needs_approval").Flag(spec.NeedsApproval),
	}
	spec.checkInstrument(c, &rules, kind, zone)
	if margins := rules.SetUp + rules.ClearDown; rules.Hours.Next(refs.Now, margins+1) == models.Forever {
		c.In("hours").Fail("set-up and clear-down take %s, which leaves no time to book: open for longer, or shorten them", margins)
	} else if rules.Hours.Next(refs.Now, margins+rules.Shortest) == models.Forever {
		c.In("shortest").Fail("it is never open for so long: shorten this, or open for longer")
	}
	return rules
}

func entitled(c check.Checker, caps map[string]string, communities map[string]bool) map[string]int {
	if len(caps) == 0 {
		return nil
	}
	entitled := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(caps)) {
		c.Known(communities, "community", name)
		text := check.OrElse(caps[name], noCap)
		limit, err := strconv.Atoi(text)
		if !strings.EqualFold(text, noCap) && (err != nil || limit < 1 || limit > models.MaxAmount) {
			c.Fail("%.60q cannot be the cap of %s: write a whole number from 1 to %d, or %q; to bar a community, leave it out", text, name, models.MaxAmount, noCap)
		}
		entitled[name] = limit
	}
	return entitled
}

// margin reads a length of up to a day that only an instrument has.
func margin(c check.Checker, text string, kind models.PoolKind) models.Seconds {
	length := c.Length(check.OrElse(text, "0s"), 0, models.Day)
	if length > 0 {
		onlyFor(c, models.PoolInstrument, kind)
	}
	return length
}

func writtenRules(rules models.PoolRules) RulesSpec {
	spec := RulesSpec{
		Expires: check.PeriodBoundText(rules.Expires, models.Day), ValidSites: rules.ValidSites, Entitled: map[string]string{},
		Hours: rules.Hours.Written(), TimeZone: cmp.Or(rules.Hours.TimeZone, rules.TimeZone),
		Training: check.TextOf(rules.Training), Contact: rules.Contact, CheckInWithin: check.TextOf(rules.CheckInWithin),
		Shortest: check.TextOf(rules.Shortest), Grid: check.TextOf(rules.Grid), ClosedDays: rules.ClosedDays(),
		SetUp: check.TextOf(rules.SetUp), ClearDown: check.TextOf(rules.ClearDown), NeedsApproval: check.TextOf(rules.NeedsApproval),
	}
	for _, question := range rules.Questions {
		spec.Questions = append(spec.Questions, string(question))
	}
	for name, limit := range rules.Entitled {
		spec.Entitled[name] = check.TextOf(limit)
	}
	return spec
}

// EntitledText writes the entitled communities on one line: "biology, physics: 4".
func (spec RulesSpec) EntitledText() string { return check.PairsText(spec.Entitled) }
