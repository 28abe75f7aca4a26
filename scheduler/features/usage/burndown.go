package usage

import (
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

const (
	// daysBehind is how far back the chart and the rate of spending look.
	daysBehind = 30
	// The chart looks ahead until the budget runs out, within these bounds.
	leastDaysAhead, mostDaysAhead = 60, 365
	// forecastDays is how far ahead a day for running out is still worth naming.
	forecastDays = 3650
)

// burnDown forecasts, for each day, the lower of what the bookings leave and what the recent rate would.
func burnDown(contract models.Contract, book quota.Book, now models.Time) display.BurnDown {
	burn := display.BurnDown{Contract: contract}
	if contract.Budget == nil {
		return burn
	}
	today := models.PerDay.Around(now).Start
	first := today.Add(-daysBehind * models.Day)
	dayOf := func(t models.Time) int { return int(models.Seconds(t-first) / models.Day) }
	var recent models.Credits
	firstUse := now
	for use := range book.Uses(models.Span{Start: first - 1, End: now}) {
		if cost := use.CostTo(contract.ID); use.End <= now && (use.ContractID == contract.ID || cost != 0) {
			recent, firstUse = recent+cost, min(firstUse, use.Start)
		}
	}
	for day := first; day <= today; day = day.Add(models.Day) {
		if cost := book.PaidOutside(contract.ID, models.SpanOf(day, models.Day)); cost != 0 {
			recent, firstUse = recent+cost, min(firstUse, day)
		}
	}
	// A young contract's rate is over its own days, but a week at least, so that one busy day does not set it.
	burn.PerDay = recent / models.Credits(min(max(models.Seconds(now-firstUse)/models.Day+1, 7), daysBehind))

	unspent := *contract.Budget - contract.Used
	left := unspent + recent
	for day := range daysBehind + forecastDays {
		// Credits for breaches have no day here, and would lift the past above the budget.
		point := display.BudgetDay{At: first.Add(models.Seconds(day) * models.Day), Booked: min(left, *contract.Budget), Forecast: min(left, *contract.Budget)}
		if point.At > contract.Period.End {
			break
		}
		if ahead := day - daysBehind; ahead > 0 && burn.RunsOut == 0 {
			point.Forecast = min(left, unspent-burn.PerDay*models.Credits(ahead))
			if point.Forecast <= 0 {
				burn.RunsOut = point.At.Add(-models.Day)
			}
		}
		if burn.RunsOut != 0 {
			point.Forecast = 0
		}
		whole := models.SpanOf(point.At, models.Day)
		burn.Days, left = append(burn.Days, point), left-book.Paid(contract.ID, whole)-book.PaidOutside(contract.ID, whole)
	}
	shown := daysBehind + leastDaysAhead
	if burn.RunsOut != 0 {
		shown = min(max(shown, dayOf(burn.RunsOut)+7), daysBehind+mostDaysAhead)
	}
	burn.Days = burn.Days[:min(len(burn.Days), shown+1)]
	return burn
}
