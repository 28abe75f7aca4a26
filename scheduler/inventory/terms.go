package inventory

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
)

// The bounds that a rule of steering has if it names none.
const (
	defaultGapUnder     = "2h"
	defaultWindowTimes  = "2"
	defaultIdleUnder    = "25"
	defaultIdleWithin   = "48h"
	defaultCancelWithin = "24h"

	maxWindowTimes = 1000
)

// TermsSpec is the terms that contracts and templates share, as people type them.
type TermsSpec struct {
	Tier       string         `yaml:"tier"`
	Budget     string         `yaml:"budget"`
	Prices     PricesSpec     `yaml:"prices"`
	Steering   SteeringSpec   `yaml:"steering"`
	Guarantees GuaranteesSpec `yaml:"guarantees"`
	Sites      []string       `yaml:"sites"`
	Hours      string         `yaml:"hours"`
	TimeZone   string         `yaml:"time_zone"`
	Data       DataRulesSpec  `yaml:"data"`
}

// PricesSpec is the prices of an hour as people type them.
type PricesSpec struct {
	CoreHour string            `yaml:"core_hour"`
	GPUHour  string            `yaml:"gpu_hour"`
	PoolHour map[string]string `yaml:"pool_hour"`
	// CountMemory is true if it is left out.
	CountMemory string `yaml:"count_memory"`
}

// SteeringSpec is models.Steering as people type it.
type SteeringSpec struct {
	GapSurcharge   string `yaml:"gap_surcharge"`
	GapUnder       string `yaml:"gap_under"`
	WindowDiscount string `yaml:"window_discount"`
	WindowTimes    string `yaml:"window_times"`
	IdleDiscount   string `yaml:"idle_discount"`
	IdleUnder      string `yaml:"idle_under"`
	IdleWithin     string `yaml:"idle_within"`
	CancelFee      string `yaml:"cancel_fee"`
	CancelWithin   string `yaml:"cancel_within"`
	Rebate         string `yaml:"rebate"`
}

// GuaranteesSpec is models.Guarantees as people type them.
type GuaranteesSpec struct {
	StartWithin  string `yaml:"start_within"`
	SpreadWithin string `yaml:"spread_within"`
	Availability string `yaml:"availability"`
	Deadline     string `yaml:"deadline"`
	Penalty      string `yaml:"penalty"`
	JointCostOn  string `yaml:"joint_cost_on"`
}

// catalogue is the names to which terms may refer.
type catalogue struct{ sites, pools map[string]bool }

func catalogueOf(inv *models.Inventory) catalogue { return catalogue{siteNames(inv), poolNames(inv)} }

func orElse(text, otherwise string) string { return cmp.Or(strings.TrimSpace(text), otherwise) }

func (spec TermsSpec) check(c checker, names catalogue) models.Terms {
	terms := models.Terms{
		Tier:       choice(c.in("tier"), orElse(spec.Tier, string(models.Silver)), models.Bronze, models.Silver, models.Gold),
		Period:     models.Span{End: models.Forever},
		Prices:     spec.Prices.check(c.in("prices"), names.pools),
		Guarantees: spec.Guarantees.check(c.in("guarantees")),
		Sites:      c.in("sites").siteList(spec.Sites, names.sites),
		Data:       spec.Data.check(c.in("data"), names.sites),
	}
	terms.Prices.Steering = spec.Steering.check(c.in("steering"))
	if !blank(spec.Budget) {
		terms.Budget = new(parsed(c.in("budget"), spec.Budget, models.ParseCredits))
	}
	zone := c.in("time_zone").zoneName(spec.TimeZone)
	terms.Hours = parsed(c.in("hours"), spec.Hours, func(text string) (models.Hours, error) { return models.ParseHours(text, zone) })
	return terms
}

func (c checker) zoneName(text string) string {
	name := orElse(text, "UTC")
	// "Local" would mean something else in each process.
	if _, err := time.LoadLocation(name); err != nil || name == "Local" {
		c.reject(text, "write a zone's name, such as Europe/Berlin or UTC")
	}
	return name
}

func (spec PricesSpec) check(c checker, pools map[string]bool) models.Prices {
	prices := models.Prices{CoreHour: c.in("core_hour").price(spec.CoreHour), GPUHour: c.in("gpu_hour").price(spec.GPUHour)}
	prices.CountMemory = c.in("count_memory").flag(orElse(spec.CountMemory, "true"))
	for _, name := range slices.Sorted(maps.Keys(spec.PoolHour)) {
		field := c.in("pool_hour").in(name)
		field.known(pools, "pool", name)
		if price := field.price(spec.PoolHour[name]); !price.IsZero() {
			if prices.PoolHour == nil {
				prices.PoolHour = map[string]decimal.Decimal{}
			}
			prices.PoolHour[name] = price
		}
	}
	return prices
}

func (c checker) price(text string) decimal.Decimal {
	if blank(text) {
		return decimal.Zero
	}
	return parsed(c, text, models.ParseAmount)
}

// check reads every bound, and keeps only those of the rules that are on.
func (spec SteeringSpec) check(c checker) models.Steering {
	s := models.Steering{
		GapSurcharge:   c.in("gap_surcharge").percent(spec.GapSurcharge),
		GapUnder:       c.in("gap_under").tolerance(orElse(spec.GapUnder, defaultGapUnder)),
		WindowDiscount: c.in("window_discount").percent(spec.WindowDiscount),
		WindowTimes:    c.in("window_times").number(orElse(spec.WindowTimes, defaultWindowTimes), 2, maxWindowTimes),
		IdleDiscount:   c.in("idle_discount").percent(spec.IdleDiscount),
		IdleUnder:      c.in("idle_under").percent(orElse(spec.IdleUnder, defaultIdleUnder)),
		IdleWithin:     c.in("idle_within").tolerance(orElse(spec.IdleWithin, defaultIdleWithin)),
		CancelFee:      c.in("cancel_fee").percent(spec.CancelFee),
		CancelWithin:   c.in("cancel_within").tolerance(orElse(spec.CancelWithin, defaultCancelWithin)),
		Rebate:         c.in("rebate").percent(spec.Rebate),
	}
	if s.GapSurcharge == 0 {
		s.GapUnder = 0
	}
	if s.WindowDiscount == 0 {
		s.WindowTimes = 0
	}
	if s.IdleDiscount == 0 {
		s.IdleUnder, s.IdleWithin = 0, 0
	}
	if s.CancelFee == 0 {
		s.CancelWithin = 0
	}
	return s
}

func (spec GuaranteesSpec) check(c checker) models.Guarantees {
	g := models.Guarantees{
		StartWithin:  c.in("start_within").tolerance(spec.StartWithin),
		SpreadWithin: c.in("spread_within").tolerance(spec.SpreadWithin),
		Deadline:     c.in("deadline").flag(spec.Deadline),
		Penalty:      c.in("penalty").percent(spec.Penalty),
	}
	if !blank(spec.Availability) {
		share, err := models.ParseAmount(withoutPercentSign(spec.Availability))
		if g.Availability = share; err != nil || share.GreaterThan(decimal.NewFromInt(100)) {
			c.in("availability").reject(spec.Availability, "write a percentage from 0 to 100, such as 99.5")
		}
	}
	if !blank(spec.JointCostOn) && choice(c.in("joint_cost_on"), spec.JointCostOn, models.ProviderAtFault, models.EachProvider) == models.EachProvider {
		g.JointCostOn = models.EachProvider
	}
	if g.Penalty > 0 && !g.Deadline && blank(spec.StartWithin+spec.SpreadWithin+spec.Availability) {
		c.in("penalty").fail("nothing is guaranteed, so this would never be paid: add a guarantee, or leave the penalty out")
	}
	return g
}

func withoutPercentSign(text string) string { return strings.TrimSuffix(strings.TrimSpace(text), "%") }

func (c checker) percent(text string) int {
	return c.number(withoutPercentSign(orElse(text, "0")), 0, 100)
}

// tolerance reads a length that may be left out. Since that is stored as 0, it cannot be 0.
func (c checker) tolerance(text string) models.Seconds {
	if blank(text) {
		return 0
	}
	return c.length(text, 1, models.MaxDuration)
}
