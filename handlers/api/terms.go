package api

import (
	"cmp"
	"strconv"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
)

// terms are what the two sides of a contract agree on. Those of a version can be changed and proposed again.
type terms struct {
	Tier       string     `json:"tier" enum:"bronze,silver,gold"`
	Start      string     `json:"start,omitempty" example:"2027-04-01" doc:"The first day in UTC, or a time. A renewal has none of its own."`
	End        string     `json:"end,omitempty" doc:"The last day, or a time."`
	Budget     string     `json:"budget,omitempty" doc:"In credits. Left out, there is no limit."`
	Prices     prices     `json:"prices" required:"false"`
	Steering   steering   `json:"steering" required:"false"`
	Guarantees guarantees `json:"guarantees" required:"false"`
	Sites      []string   `json:"sites,omitempty" nullable:"false" doc:"Left out, it covers all."`
	Hours      string     `json:"hours,omitempty" example:"Mon-Fri 08:00-18:00"`
	TimeZone   string     `json:"time_zone,omitempty" doc:"That of the hours."`
	Data       dataRules  `json:"data" required:"false"`
}

type dataRules struct {
	ForbiddenSites []string `json:"forbidden_sites,omitempty" nullable:"false"`
	Erase          bool     `json:"erase,omitempty"`
}

func termsOf(t models.Terms) terms {
	written, s, g := contracts.SpecOf(t), t.Prices.Steering, t.Guarantees
	return terms{
		Tier: written.Tier, Start: written.Start, End: written.End, Budget: written.Budget, Sites: t.Sites, Hours: written.Hours, TimeZone: written.TimeZone,
		Prices: prices{t.Prices.CoreHour.String(), t.Prices.GPUHour.String(), written.Prices.PoolHour, &t.Prices.CountMemory},
		Steering: steering{
			s.GapSurcharge, written.Steering.GapUnder, s.WindowDiscount, s.WindowTimes,
			s.IdleDiscount, s.IdleUnder, written.Steering.IdleWithin, s.CancelFee, written.Steering.CancelWithin, s.Rebate,
		},
		Guarantees: guarantees{
			written.Guarantees.StartWithin, written.Guarantees.SpreadWithin, written.Guarantees.Availability,
			g.Deadline, g.Penalty, string(cmp.Or(g.JointCostOn, models.ProviderAtFault)),
		},
		Data: dataRules{t.Data.ForbiddenSites, t.Data.Erase},
	}
}

// spec gives the terms as if they had been typed, so that they meet the same checks.
func (t terms) spec() contracts.Spec {
	s, g := t.Steering, t.Guarantees
	spec := contracts.Spec{Start: t.Start, End: t.End, TermsSpec: contracts.TermsSpec{
		Tier: t.Tier, Budget: t.Budget, Sites: t.Sites, Hours: t.Hours, TimeZone: t.TimeZone,
		Prices: contracts.PricesSpec{CoreHour: t.Prices.CoreHour, GPUHour: t.Prices.GPUHour, PoolHour: t.Prices.PoolHour},
		Steering: contracts.SteeringSpec{
			GapSurcharge: typed(s.GapSurcharge), GapUnder: s.GapUnder, WindowDiscount: typed(s.WindowDiscount), WindowTimes: typed(s.WindowTimes),
			IdleDiscount: typed(s.IdleDiscount), IdleUnder: typed(s.IdleUnder), IdleWithin: s.IdleWithin,
			CancelFee: typed(s.CancelFee), CancelWithin: s.CancelWithin, Rebate: typed(s.Rebate),
		},
		Guarantees: contracts.GuaranteesSpec{
			StartWithin: g.StartWithin, SpreadWithin: g.SpreadWithin, Availability: g.Availability,
			Deadline: strconv.FormatBool(g.Deadline), Penalty: typed(g.Penalty), JointCostOn: g.JointCostOn,
		},
		Data: datasets.RulesSpec{ForbiddenSites: t.Data.ForbiddenSites, Erase: strconv.FormatBool(t.Data.Erase)},
	}}
	if t.Prices.CountMemory != nil {
		spec.Prices.CountMemory = strconv.FormatBool(wire.OrZero(t.Prices.CountMemory))
	}
	return spec
}

func typed(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
