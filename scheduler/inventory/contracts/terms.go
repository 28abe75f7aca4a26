package contracts

import (
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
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
	Tier       string             `yaml:"tier"`
	Budget     string             `yaml:"budget"`
	Prices     PricesSpec         `yaml:"prices"`
	Steering   SteeringSpec       `yaml:"steering"`
	Guarantees GuaranteesSpec     `yaml:"guarantees"`
	Sites      []string           `yaml:"sites"`
	Hours      string             `yaml:"hours"`
	TimeZone   string             `yaml:"time_zone"`
	Data       datasets.RulesSpec `yaml:"data"`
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

// KnownNames are the sites and pools that terms may name.
type KnownNames struct{ Sites, Pools map[string]bool }

func knownNamesOf(inv *models.Inventory) KnownNames {
	return KnownNames{edit.SiteNames(inv), edit.PoolNames(inv)}
}

func (spec TermsSpec) checkTerms(c check.Checker, names KnownNames) models.Terms {
	terms := models.Terms{
		Tier:       check.Choice(c.In("tier"), check.OrElse(spec.Tier, string(models.Silver)), models.Bronze, models.Silver, models.Gold),
		Period:     models.Span{End: models.Forever},
		Prices:     spec.Prices.check(c.In("prices"), names.Pools),
		Guarantees: spec.Guarantees.check(c.In("guarantees")),
		Sites:      c.In("sites").SiteList(spec.Sites, names.Sites),
		Data:       spec.Data.Check(c.In("data"), names.Sites),
	}
	terms.Prices.Steering = spec.Steering.check(c.In("steering"))
	if !check.Blank(spec.Budget) {
		terms.Budget = new(check.Parse(c.In("budget"), spec.Budget, models.ParseCredits))
	}
	zone := c.In("time_zone").ZoneName(spec.TimeZone)
	terms.Hours = check.Parse(c.In("hours"), spec.Hours, func(text string) (models.Hours, error) { return models.ParseHours(text, zone) })
	return terms
}

func (spec PricesSpec) check(c check.Checker, pools map[string]bool) models.Prices {
	prices := models.Prices{CoreHour: price(c.In("core_hour"), spec.CoreHour), GPUHour: price(c.In("gpu_hour"), spec.GPUHour)}
	prices.CountMemory = c.In("count_memory").Flag(check.OrElse(spec.CountMemory, "true"))
	for _, name := range slices.Sorted(maps.Keys(spec.PoolHour)) {
		field := c.In("pool_hour").In(name)
		field.Known(pools, "pool", name)
		if price := price(field, spec.PoolHour[name]); !price.IsZero() {
			if prices.PoolHour == nil {
				prices.PoolHour = map[string]decimal.Decimal{}
			}
			prices.PoolHour[name] = price
		}
	}
	return prices
}

func price(c check.Checker, text string) decimal.Decimal {
	if check.Blank(text) {
		return decimal.Zero
	}
	return check.Parse(c, text, models.ParseAmount)
}

// check reads every bound, and keeps only those of the rules that are on.
func (spec SteeringSpec) check(c check.Checker) models.Steering {
	s := models.Steering{
		GapSurcharge:   c.In("gap_surcharge").Percent(spec.GapSurcharge),
		GapUnder:       tolerance(c.In("gap_under"), check.OrElse(spec.GapUnder, defaultGapUnder)),
		WindowDiscount: c.In("window_discount").Percent(spec.WindowDiscount),
		WindowTimes:    c.In("window_times").Number(check.OrElse(spec.WindowTimes, defaultWindowTimes), 2, maxWindowTimes),
		IdleDiscount:   c.In("idle_discount").Percent(spec.IdleDiscount),
		IdleUnder:      c.In("idle_under").Percent(check.OrElse(spec.IdleUnder, defaultIdleUnder)),
		IdleWithin:     tolerance(c.In("idle_within"), check.OrElse(spec.IdleWithin, defaultIdleWithin)),
		CancelFee:      c.In("cancel_fee").Percent(spec.CancelFee),
		CancelWithin:   tolerance(c.In("cancel_within"), check.OrElse(spec.CancelWithin, defaultCancelWithin)),
		Rebate:         c.In("rebate").Percent(spec.Rebate),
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

func (spec GuaranteesSpec) check(c check.Checker) models.Guarantees {
	g := models.Guarantees{
		StartWithin:  tolerance(c.In("start_within"), spec.StartWithin),
		SpreadWithin: tolerance(c.In("spread_within"), spec.SpreadWithin),
		Deadline:     c.In("deadline").Flag(spec.Deadline),
		Penalty:      c.In("penalty").Percent(spec.Penalty),
	}
	if !check.Blank(spec.Availability) {
		share, err := models.ParseAmount(check.WithoutPercentSign(spec.Availability))
		g.Availability = share
		if err != nil || share.GreaterThan(decimal.NewFromInt(100)) {
			c.In("availability").Reject(spec.Availability, "write a percentage from 0 to 100, such as 99.5")
		}
	}
	if !check.Blank(spec.JointCostOn) && check.Choice(c.In("joint_cost_on"), spec.JointCostOn, models.ProviderAtFault, models.EachProvider) == models.EachProvider {
		g.JointCostOn = models.EachProvider
	}
	if g.Penalty > 0 && !g.Deadline && check.Blank(spec.StartWithin+spec.SpreadWithin+spec.Availability) {
		c.In("penalty").Fail("nothing is guaranteed, so this would never be paid: add a guarantee, or leave the penalty out")
	}
	return g
}

// tolerance reads a length that may be left out. Since that is stored as 0, it cannot be 0.
func tolerance(c check.Checker, text string) models.Seconds {
	if check.Blank(text) {
		return 0
	}
	return c.Length(text, 1, models.MaxDuration)
}
