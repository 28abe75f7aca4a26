package models

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// Terms are what the two sides of a contract agree on.
type Terms struct {
	Tier Tier `json:"tier"`
	// Period bounds the contract's bookings. Without an end, End is Forever.
	Period Span `gorm:"embedded" json:"period"`
	// Budget is nil for no limit.
	Budget     *Credits   `json:"budget"`
	Prices     Prices     `gorm:"serializer:json" json:"prices"`
	Guarantees Guarantees `gorm:"serializer:json" json:"guarantees"`
	// Sites are the names of those that it covers. None means all.
	Sites     []string  `gorm:"serializer:json" json:"sites,omitempty"`
	Hours     Hours     `gorm:"serializer:json" json:"hours,omitzero"`
	CarryOver CarryOver `gorm:"serializer:json" json:"carry_over,omitzero"`
	// Data binds every dataset that its bookings read.
	Data DataRules `gorm:"serializer:json" json:"data,omitzero"`
}

// IsRenewal reports whether the terms follow on from another contract's.
func (t Terms) IsRenewal() bool { return t.CarryOver.Rule != "" }

// CarryOver says how much of what the contract before leaves free joins a renewal's budget.
type CarryOver struct {
	Rule  CarryRule `json:"rule,omitempty"`
	Limit Credits   `json:"limit,omitempty"`
}

// CarryRule is a kind of CarryOver. Only a renewal has one.
type CarryRule string

// The rules.
const (
	CarryNothing CarryRule = "nothing"
	CarryAll     CarryRule = "all"
	CarryUpTo    CarryRule = "up-to"
)

// Of gives the share of a free amount that carries over.
func (c CarryOver) Of(free Credits) Credits {
	switch c.Rule {
	case CarryAll:
		return max(0, free)
	case CarryUpTo:
		return max(0, min(free, c.Limit))
	}
	return 0
}

func (c CarryOver) String() string {
	switch c.Rule {
	case CarryAll:
		return "all that is free"
	case CarryUpTo:
		return "what is free, up to " + exactCredits(c.Limit.Decimal())
	}
	return "nothing"
}

// Clause is one term in words. The words are exact: two values never read the same.
type Clause struct {
	Name, Text string
	// Set is false where the text only says that nothing was agreed.
	Set bool
}

func clause(name string, set bool, text, otherwise string) Clause {
	if !set {
		text = otherwise
	}
	return Clause{name, text, set}
}

// Scope gives the clauses on what may be booked, when, where and for how much in all.
func (t Terms) Scope() []Clause {
	budget := Clause{"budget", "no limit", false}
	if t.Budget != nil {
		budget = Clause{"budget", exactCredits(t.Budget.Decimal()), true}
	}
	return []Clause{
		{"tier", string(t.Tier), true},
		clause("start", t.Period.Start != 0, boundText(t.Period.Start, 0), "none"),
		clause("end", t.Period.End != Forever, boundText(t.Period.End, Day), "none"),
		budget,
		clause("instances", t.Prices.CountMemory, "charged and counted by the larger of their shares of a host's cores and memory", "charged and counted by their cores"),
		clause("carry-over", t.IsRenewal(), t.CarryOver.String(), "none"),
		clause("sites", len(t.Sites) > 0, strings.Join(t.Sites, ", "), "all sites"),
		clause("sites closed to data", len(t.Data.ForbiddenSites) > 0, "no datasets at "+strings.Join(t.Data.ForbiddenSites, ", "), "none"),
		clause("erasure", t.Data.Erase, "staged copies of datasets are erased at the end", "not required"),
		clause("hours", t.Hours.Text != "", t.Hours.String(), t.Hours.String()),
	}
}

// boundText writes one end of a period as its first or last day, unless it lies within a day.
func boundText(t Time, intoDay Seconds) string {
	if Seconds(t)%Day == 0 {
		return t.Add(-intoDay).UTC().Format("2 Jan 2006")
	}
	return t.UTC().Format("2 Jan 2006, " + time.TimeOnly + " UTC")
}

func exactCredits(amount decimal.Decimal) string { return PriceText(amount) + " credits" }

// Clauses gives the prices of an hour, with those of any other pools that are named.
func (p Prices) Clauses(otherPools ...string) []Clause {
	price := func(name string, amount decimal.Decimal) Clause {
		return clause(name+" hour", !amount.IsZero(), exactCredits(amount), "free")
	}
	clauses := []Clause{price("core", p.CoreHour), price("GPU", p.GPUHour)}
	pools := slices.AppendSeq(slices.Clone(otherPools), maps.Keys(p.PoolHour))
	slices.Sort(pools)
	for _, pool := range slices.Compact(pools) {
		clauses = append(clauses, price(pool, p.PoolHour[pool]))
	}
	return clauses
}

// Clauses gives each rule as a phrase that can stand alone.
func (s Steering) Clauses() []Clause {
	return []Clause{
		clause("gap surcharge", s.GapSurcharge > 0,
			fmt.Sprintf("a fixed start pays %d%% for idle gaps under %s that it leaves", s.GapSurcharge, LengthText(s.GapUnder)), "none"),
		clause("window discount", s.WindowDiscount > 0,
			fmt.Sprintf("%d%% off for a window at least %d times the booking's length", s.WindowDiscount, s.WindowTimes), "none"),
		clause("idle discount", s.IdleDiscount > 0,
			fmt.Sprintf("%d%% off hosts of a class at most %d%% booked, starting within %s", s.IdleDiscount, s.IdleUnder, LengthText(s.IdleWithin)), "none"),
		clause("cancellation fee", s.CancelFee > 0,
			fmt.Sprintf("cancelling within %s of the start costs %d%%", LengthText(s.CancelWithin), s.CancelFee), "none"),
		clause("rebate", s.Rebate > 0, fmt.Sprintf("%d%% off a run that is preempted", s.Rebate), "none"),
	}
}

// Clauses gives each promise as a phrase that can stand alone.
func (g Guarantees) Clauses() []Clause {
	const none = "not promised"
	return []Clause{
		clause("start guarantee", g.StartWithin > 0, fmt.Sprintf("usable within %s of the start", LengthText(g.StartWithin)), none),
		clause("spread guarantee", g.SpreadWithin > 0, fmt.Sprintf("all parts usable within %s of each other", LengthText(g.SpreadWithin)), none),
		clause("availability", !g.Availability.IsZero(), fmt.Sprintf("usable for %s%% of the time", g.Availability), none),
		clause("deadline", g.Deadline, "finished by the deadline", none),
		clause("penalty", g.Penalty > 0, fmt.Sprintf("a breach credits %d%% of the price", g.Penalty), "none"),
		clause("spoilt joint booking", g.JointCostOn == EachProvider,
			"in a spoilt joint booking, each provider bears its own idle part", "the provider at fault pays for the idle parts"),
	}
}

// Difference is a clause that two sets of terms do not share.
type Difference struct{ Name, From, To string }

// DifferencesFrom lists how the terms differ from earlier ones.
func (t Terms) DifferencesFrom(earlier Terms) []Difference {
	clauses := func(of, other Terms) []Clause {
		prices := of.Prices.Clauses(slices.Collect(maps.Keys(other.Prices.PoolHour))...)
		return slices.Concat(of.Scope(), prices, of.Prices.Steering.Clauses(), of.Guarantees.Clauses())
	}
	var differences []Difference
	before := clauses(earlier, t)
	for i, after := range clauses(t, earlier) {
		if before[i] != after {
			differences = append(differences, Difference{after.Name, before[i].Text, after.Text})
		}
	}
	return differences
}
