package views

import (
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
)

var (
	waitLadder     = []mark{{10, "≤ 10 s"}, {60, "1 min"}, {600, "10 min"}, {3600, "1 h"}, {21600, "6 h"}, {86400, "1 d"}, {604800, "7 d"}, {2592000, "30 d"}, {31536000, "365 d"}}
	slowdownLadder = []mark{{1, "1"}, {10, "10"}, {100, "100"}, {1e3, "1,000"}, {1e4, "10⁴"}, {1e5, "10⁵"}, {1e6, "10⁶"}, {1e7, "10⁷"}}
	quarters       = []mark{{0, "0"}, {0.25, "25"}, {0.5, "50"}, {0.75, "75"}, {1, "100"}}
)

func trialCharts(trials []models.Trial) []Lines {
	return []Lines{
		percentileChart("Wait", waitLadder, trials, func(t models.Trial) []float64 { return t.Waits }),
		percentileChart("Bounded slowdown", slowdownLadder, trials, func(t models.Trial) []float64 { return t.Slowdowns }),
		utilisationChart(trials),
	}
}

func percentileChart(title string, ladder []mark, trials []models.Trial, of func(models.Trial) []float64) Lines {
	highest := 0.0
	for _, t := range trials {
		highest = max(highest, slices.Max(of(t)))
	}
	place, marks := logScale(ladder, highest)
	c := Lines{title: title, across: "Percentile of the jobs", x: quarters, y: marks}
	for _, t := range trials {
		l := line{policy: t.Policy}
		for percentile, value := range of(t) {
			l.points = append(l.points, point{x: float64(percentile) / 100, y: place(value)})
		}
		c.lines = append(c.lines, l)
	}
	return c
}

func utilisationChart(trials []models.Trial) Lines {
	var longest models.Seconds
	for _, t := range trials {
		longest = max(longest, t.Period*models.Seconds(len(t.Busy)))
	}
	unit, units := models.Day, "Days"
	if longest < 3*models.Day {
		unit, units = models.Hour, "Hours"
	}
	top, marks := roundScale(float64(longest) / float64(unit))
	c := Lines{title: "Utilisation, %", across: units + " from the first job", x: marks, y: quarters}
	for _, t := range trials {
		l := line{policy: t.Policy}
		for i, busy := range t.Busy {
			l.points = append(l.points, point{x: (float64(i) + 0.5) * float64(t.Period) / float64(unit) / top, y: busy})
		}
		c.lines = append(c.lines, l)
	}
	return c
}

// FlexibilityCharts draws each measure against the window and against the error, and names the charts.
func FlexibilityCharts(byWindow, byError []models.Experiment) map[string]Lines {
	charts := map[string]Lines{}
	for _, m := range []measure{
		{"acceptance", "Reservations accepted, %", 1, func(f models.Experiment) models.Spread { return f.Acceptance }},
		{"wait", "Jobs' mean wait, hours", float64(models.Hour), func(f models.Experiment) models.Spread { return f.Wait }},
		{"slowdown", "Jobs' mean bounded slowdown", 1, func(f models.Experiment) models.Spread { return f.Slowdown }},
	} {
		if len(byWindow) > 0 {
			charts["window-"+m.name] = m.chart(byWindow, "Window over length", func(f models.Experiment) float64 { return f.Window })
		}
		if len(byError) > 0 {
			charts["error-"+m.name] = m.chart(byError, "Estimate over run time, mean", func(f models.Experiment) float64 { return f.Error })
		}
	}
	return charts
}

type measure struct {
	name, title string
	unit        float64
	of          func(models.Experiment) models.Spread
}

// chart spaces the settings evenly. The experiments come policy by policy, each with the same settings.
func (m measure) chart(experiments []models.Experiment, across string, setting func(models.Experiment) float64) Lines {
	highest := 0.0
	for _, f := range experiments {
		highest = max(highest, m.of(f).Mean/m.unit)
	}
	top, marks := roundScale(highest)
	c := Lines{title: m.title, across: across, y: marks}
	for _, run := range runsOf(experiments, func(f models.Experiment) string { return string(f.Policy) }) {
		l := line{policy: run[0].Policy}
		c.x = nil
		for i, f := range run {
			x := (float64(i) + 0.5) / float64(len(run))
			c.x = append(c.x, mark{x, fmt.Sprint(setting(f))})
			l.points = append(l.points, point{x, m.of(f).Mean / m.unit / top, m.of(f).Deviation / m.unit / top})
		}
		c.lines = append(c.lines, l)
	}
	return c
}
