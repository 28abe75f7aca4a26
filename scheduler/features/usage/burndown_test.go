package usage

import (
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

func TestABudgetRunsOutAtTheRecentRateOrWhenItsBookingsHaveSpentIt(t *testing.T) {
	const today = 20_000 * models.Time(models.Day)
	day := func(n int) models.Time { return today.Add(models.Seconds(n) * models.Day) }
	spend := func(n int, credits models.Credits) *models.Use {
		return &models.Use{ContractID: 1, Span: models.SpanOf(day(n), models.Hour), Cost: credits}
	}
	var past []*models.Use
	for n := -30; n < 0; n++ {
		past = append(past, spend(n, 10))
	}
	for name, c := range map[string]struct {
		more []*models.Use
		end  models.Time
		want models.Time
	}{
		"at ten a day":                {nil, models.Forever, day(69)},
		"another contract's is not":   {[]*models.Use{{ContractID: 2, Span: models.SpanOf(day(3), 1), Cost: 700}}, models.Forever, day(69)},
		"booked up sooner":            {[]*models.Use{spend(5, 700)}, models.Forever, day(5)},
		"booked beyond the forecast":  {[]*models.Use{spend(7000, 700)}, models.Forever, day(69)},
		"the contract ends before it": {nil, day(40), 0},
	} {
		contract := models.Contract{ID: 1, Used: 300}
		contract.Budget, contract.Period.End = new(models.Credits(1000)), c.end
		burn := burnDown(contract, quota.Book{}.With(slices.Concat(past, c.more)...), today+1800)
		if burn.RunsOut != c.want || burn.PerDay != 10 || burn.Days[0].Booked != 1000 || burn.Days[daysBehind].Booked != 700 {
			t.Errorf("%s: runs out on day %d at %d a day, from %+v", name, (burn.RunsOut-today)/86400, burn.PerDay, burn.Days[0])
		}
	}
}
