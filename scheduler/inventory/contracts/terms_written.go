package contracts

import (
	"fmt"
	"strconv"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
)

// SpecOf writes terms as people would type them. Checking the spec gives them back.
func SpecOf(t models.Terms) Spec {
	s, g := t.Prices.Steering, t.Guarantees
	spec := Spec{Start: check.WrittenBound(t.Period.Start, 0), End: check.WrittenBound(t.Period.End, models.Day), TermsSpec: TermsSpec{
		Tier: string(t.Tier), Sites: t.Sites, Hours: t.Hours.Written(), TimeZone: t.Hours.TimeZone,
		Data:   datasets.DataRulesSpec{t.Data.ForbiddenSites, check.Written(t.Data.Erase)},
		Prices: PricesSpec{check.Written(t.Prices.CoreHour), check.Written(t.Prices.GPUHour), map[string]string{}, strconv.FormatBool(t.Prices.CountMemory)},
		Steering: SteeringSpec{
			GapSurcharge: check.Written(s.GapSurcharge), GapUnder: check.Written(s.GapUnder),
			WindowDiscount: check.Written(s.WindowDiscount), WindowTimes: check.Written(s.WindowTimes),
			IdleDiscount: check.Written(s.IdleDiscount), IdleWithin: check.Written(s.IdleWithin),
			CancelFee: check.Written(s.CancelFee), CancelWithin: check.Written(s.CancelWithin), Rebate: check.Written(s.Rebate),
		},
		Guarantees: GuaranteesSpec{
			StartWithin: check.Written(g.StartWithin), SpreadWithin: check.Written(g.SpreadWithin), Availability: check.Written(g.Availability),
			Deadline: check.Written(g.Deadline), Penalty: check.Written(g.Penalty), JointCostOn: string(g.JointCostOn),
		},
	}}
	// For these two, 0 is not the same as leaving them out.
	if t.Budget != nil {
		spec.Budget = t.Budget.String()
	}
	if s.IdleDiscount > 0 {
		spec.Steering.IdleUnder = fmt.Sprint(s.IdleUnder)
	}
	for pool, price := range t.Prices.PoolHour {
		spec.Prices.PoolHour[pool] = price.String()
	}
	return spec
}
