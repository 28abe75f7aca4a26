package views

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/berth-portal/berth/models"
)

// StrategyRows is the table of a study of several sites, with its headings first. The command line prints it too.
func StrategyRows(study models.Study, showings []models.StrategyResult) [][]string {
	type column struct {
		heading string
		text    func(models.StrategyResult) string
	}
	hours := func(seconds float64) string { return fmt.Sprintf("%.0f", seconds/3600) }
	columns := []column{
		{"Strategy", func(s models.StrategyResult) string { return s.Strategy }},
		{"Mean response", func(s models.StrategyResult) string { return waitText(s.Response) }},
		{"Gain", func(s models.StrategyResult) string {
			if s.Baseline {
				return "baseline"
			}
			return fmt.Sprintf("%.1f%%", 100*s.Gain(study, showings))
		}},
		{"Mean wait", func(s models.StrategyResult) string { return waitText(s.Wait) }},
	}
	split := column{"Split jobs", func(s models.StrategyResult) string { return strconv.Itoa(s.Split) }}
	moved := column{"Moved, GiB", func(s models.StrategyResult) string { return fmt.Sprintf("%.0f", s.Moved/float64(models.GiB)) }}
	switch study {
	case models.StudyJoint:
		columns = append(columns, column{"Longest wait", func(s models.StrategyResult) string { return waitText(s.MaxWait) }}, split)
	case models.StudyFiles:
		columns = append(columns, split, moved)
	case models.StudyImages:
		columns = []column{
			columns[0], {"Mean wait", func(s models.StrategyResult) string { return fmt.Sprintf("%.1f s", s.Wait) }}, columns[2],
			{"No wait", func(s models.StrategyResult) string { return fmt.Sprintf("%d%%", 100*s.Unhindered/max(1, s.Jobs)) }}, moved,
			{"Forecast copies", func(s models.StrategyResult) string { return strconv.Itoa(s.Guessed) }},
			{"Hits", func(s models.StrategyResult) string { return strconv.Itoa(s.Hits) }},
		}
	case models.StudyClaiming:
		columns = append(columns,
			column{"Gained, host-hours", func(s models.StrategyResult) string { return hours(s.Gained) }},
			column{"Wasted, host-hours", func(s models.StrategyResult) string { return hours(s.Wasted) }},
			column{"Queued again", func(s models.StrategyResult) string { return strconv.Itoa(s.Requeued) }},
			column{"Local users' wait", func(s models.StrategyResult) string { return waitText(s.LocalWait) }})
	}
	rows := make([][]string, 1+len(showings))
	for _, c := range columns {
		rows[0] = append(rows[0], c.heading)
		for i, s := range showings {
			rows[1+i] = append(rows[1+i], c.text(s))
		}
	}
	return rows
}

// StrategiesNote explains that table, once it is complete.
func StrategiesNote(study models.Study, showings []models.StrategyResult) string {
	const note = "Response is from submission to end. Gain is how far its mean is below the best baseline's."
	i := slices.IndexFunc(showings, func(s models.StrategyResult) bool { return s.Strategy == models.SolverStrategy })
	switch {
	case study == models.StudyImages:
		return "Each user stands for an image, and a host caches five. The wait is for a job's image to reach its hosts, and gain is how far its mean is below the baseline's."
	case study != models.StudyJoint:
		return note
	case i < 0:
		return note + " Install cbc to try the solver too."
	}
	s := showings[i]
	if s.Asked == 0 {
		return note + " Local search proved all its answers best, so the solver was not needed."
	}
	return fmt.Sprintf("%s The solver was asked about the %s that local search could not prove best. It answered %d, and did better on %d.",
		note, models.Count(s.Asked, "set"), s.Answered, s.Bettered)
}
