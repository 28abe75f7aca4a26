package contracts

import (
	"fmt"
	"strconv"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
)

// Spec is a contract as people type it.
type Spec struct {
	Name string `yaml:"name"`
	// Default may be left out, to leave the choice as it is.
	Default string `yaml:"default"`
	// Start and End are the first and the last day, in UTC, or exact times.
	Start string `yaml:"start"`
	End   string `yaml:"end"`
	TermsSpec
	// Note says why, to whoever reads the contract's versions.
	Note string
}

// Check reads the spec as the next version of a contract, which may be the zero one.
func (spec Spec) Check(c check.Checker, names KnownNames, stored *models.Contract) models.ContractVersion {
	v := models.ContractVersion{
		Name:  c.In("name").Name(spec.Name),
		Terms: spec.checkTerms(c, names),
		Note:  c.In("note").Text(spec.Note, check.MaxDescriptionLength),
	}
	period := &v.Terms.Period
	period.Start, period.End = c.In("start").PeriodBound(spec.Start, 0, 0), c.In("end").PeriodBound(spec.End, models.Day, models.Forever)
	// A booking can cross from a contract into its renewal only while the two meet.
	if stored.IsRenewal() {
		if !check.Blank(spec.Start) && period.Start != stored.Period.Start {
			c.In("start").Fail("a renewal begins where the contract before it ends: write %s", check.PeriodBoundText(stored.Period.Start, 0))
		}
		period.Start, v.Terms.CarryOver = stored.Period.Start, stored.CarryOver
	}
	if stored.RenewalID != 0 {
		if !check.Blank(spec.End) && period.End != stored.Period.End {
			c.In("end").Fail("this contract ends where its renewal begins: write %s", check.PeriodBoundText(stored.Period.End, models.Day))
		}
		period.End = stored.Period.End
	}
	if period.Length() <= 0 {
		c.In("end").Fail("put the end after the start")
	}
	if gone := stored.CarriedOut - stored.CarriedIn; v.Terms.Budget != nil && *v.Terms.Budget < gone {
		c.In("budget").Fail("%s credits of it were carried over to the renewal: write at least that", gone)
	}
	return v
}

// CheckProposal reads the spec as a proposal for a contract, which may be the zero one, by the rules of the federation file.
func (spec Spec) CheckProposal(inv *models.Inventory, contract *models.Contract) (models.ContractVersion, models.Invalid) {
	c := check.New()
	v := spec.Check(c, knownNamesOf(inv), contract)
	return v, check.RootCauses(*c.Problems)
}

// checkNote reads what one side of a contract writes to the other.
func checkNote(text string) (string, error) {
	c := check.New()
	note := c.In("note").Text(text, check.MaxDescriptionLength)
	return note, c.Err()
}

// SpecOf writes terms as people would type them. Checking the spec gives them back.
func SpecOf(t models.Terms) Spec {
	s, g := t.Prices.Steering, t.Guarantees
	spec := Spec{Start: check.PeriodBoundText(t.Period.Start, 0), End: check.PeriodBoundText(t.Period.End, models.Day), TermsSpec: TermsSpec{
		Tier: string(t.Tier), Sites: t.Sites, Hours: t.Hours.Written(), TimeZone: t.Hours.TimeZone,
		Data:   datasets.RulesSpec{ForbiddenSites: t.Data.ForbiddenSites, Erase: check.TextOf(t.Data.Erase)},
		Prices: PricesSpec{check.TextOf(t.Prices.CoreHour), check.TextOf(t.Prices.GPUHour), map[string]string{}, strconv.FormatBool(t.Prices.CountMemory)},
		Steering: SteeringSpec{
			GapSurcharge: check.TextOf(s.GapSurcharge), GapUnder: check.TextOf(s.GapUnder),
			WindowDiscount: check.TextOf(s.WindowDiscount), WindowTimes: check.TextOf(s.WindowTimes),
			IdleDiscount: check.TextOf(s.IdleDiscount), IdleWithin: check.TextOf(s.IdleWithin),
			CancelFee: check.TextOf(s.CancelFee), CancelWithin: check.TextOf(s.CancelWithin), Rebate: check.TextOf(s.Rebate),
		},
		Guarantees: GuaranteesSpec{
			StartWithin: check.TextOf(g.StartWithin), SpreadWithin: check.TextOf(g.SpreadWithin), Availability: check.TextOf(g.Availability),
			Deadline: check.TextOf(g.Deadline), Penalty: check.TextOf(g.Penalty), JointCostOn: string(g.JointCostOn),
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
