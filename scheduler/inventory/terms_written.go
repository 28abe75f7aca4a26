package inventory

import (
	"fmt"
	"strconv"
	"time"

	"github.com/berth-portal/berth/models"
)

// SpecOf writes terms as people would type them. Checking the spec gives them back.
func SpecOf(t models.Terms) ContractSpec {
	s, g := t.Prices.Steering, t.Guarantees
	spec := ContractSpec{Start: writtenBound(t.Period.Start, 0), End: writtenBound(t.Period.End, models.Day), TermsSpec: TermsSpec{
		Tier: string(t.Tier), Sites: t.Sites, Hours: t.Hours.Written(), TimeZone: t.Hours.TimeZone,
		Data:   DataRulesSpec{t.Data.ForbiddenSites, written(t.Data.Erase)},
		Prices: PricesSpec{written(t.Prices.CoreHour), written(t.Prices.GPUHour), map[string]string{}, strconv.FormatBool(t.Prices.CountMemory)},
		Steering: SteeringSpec{
			GapSurcharge: written(s.GapSurcharge), GapUnder: written(s.GapUnder),
			WindowDiscount: written(s.WindowDiscount), WindowTimes: written(s.WindowTimes),
			IdleDiscount: written(s.IdleDiscount), IdleWithin: written(s.IdleWithin),
			CancelFee: written(s.CancelFee), CancelWithin: written(s.CancelWithin), Rebate: written(s.Rebate),
		},
		Guarantees: GuaranteesSpec{
			StartWithin: written(g.StartWithin), SpreadWithin: written(g.SpreadWithin), Availability: written(g.Availability),
			Deadline: written(g.Deadline), Penalty: written(g.Penalty), JointCostOn: string(g.JointCostOn),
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

// written leaves out what is not set.
func written(value any) string {
	switch text := fmt.Sprint(value); text {
	case "0", "0s", "false":
		return ""
	default:
		return text
	}
}

// writtenBound writes one end of a period as a date, if it lies that far into a day.
func writtenBound(t models.Time, intoDay models.Seconds) string {
	switch {
	case t == 0 || t == models.Forever:
		return ""
	case models.Seconds(t)%models.Day == 0:
		return t.Add(-intoDay).UTC().Format(time.DateOnly)
	}
	return t.String()
}
