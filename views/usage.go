package views

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// burnHeight is the chart's height in its own units. Across, one unit is a day.
const burnHeight = 100

type burnChart struct {
	days  []display.BudgetDay
	top   models.Credits
	today int
}

func newBurnChart(burn display.BurnDown, now models.Time) burnChart {
	chart := burnChart{days: burn.Days, top: max(*burn.Budget, burn.Days[0].Booked, 1)}
	chart.today = max(0, slices.IndexFunc(burn.Days, func(day display.BudgetDay) bool { return day.At.Add(models.Day) > now }))
	return chart
}

func (c burnChart) viewBox() string { return fmt.Sprintf("0 0 %d %d", len(c.days)-1, burnHeight) }

func (c burnChart) line(from int, left func(display.BudgetDay) models.Credits) string {
	var points strings.Builder
	for i, day := range c.days[from:] {
		fmt.Fprintf(&points, "%d,%.1f ", from+i, burnHeight*(1-float64(max(left(day), 0))/float64(c.top)))
	}
	return points.String()
}

func (c burnChart) booked() string {
	return c.line(0, func(day display.BudgetDay) models.Credits { return day.Booked })
}

func (c burnChart) forecast() string {
	return c.line(c.today, func(day display.BudgetDay) models.Credits { return day.Forecast })
}

func (c burnChart) area() string {
	return fmt.Sprintf("%s%d,%d 0,%[3]d", c.booked(), len(c.days)-1, burnHeight)
}

func (c burnChart) describe(ctx context.Context, i int, day display.BudgetDay) string {
	text := dayText(ctx, day.At) + ": " + CreditsText(ctx, day.Booked) + " left"
	if i > c.today {
		text += " after what is booked; " + CreditsText(ctx, max(day.Forecast, 0)) + " at the recent rate"
	}
	return text
}

// dayText writes a date in UTC, by which budgets and quotas go.
func dayText(ctx context.Context, t models.Time) string { return date(t.UTC(), ViewerOf(ctx).Now) }

func runsOutText(ctx context.Context, burn display.BurnDown) string {
	switch {
	case burn.RunsOut != 0:
		return dayText(ctx, burn.RunsOut)
	case burn.Period.End != models.Forever:
		return "Not before it ends"
	}
	return "Not at this rate"
}

func limitsText(limits []models.Limit) string {
	texts := make([]string, len(limits))
	for i, l := range limits {
		texts[i] = l.String()
	}
	return Sentence(strings.Join(texts, "; "))
}

func leftText(l models.Limit) string {
	if l.Measure == models.CreditsInPeriod || l.Measure == models.CoreTimeInPeriod {
		return "left this " + string(l.Period())
	}
	return "left now"
}
