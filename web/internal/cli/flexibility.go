package cli

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/replay"
	"github.com/berth-portal/berth/views"
)

// flexibility is the flags that make a replay a study of reservations.
type flexibility struct {
	Reservations float64       `env:"-" placeholder:"PERCENT" help:"Turn this share of the jobs into reservations, and compare easy with conservative, or try --policy alone."`
	Lead         time.Duration `env:"-" default:"2h" help:"How long after a reservation arrives its window opens."`
	Windows      []float64     `env:"-" default:"1,2,3,5,9" help:"Windows to try, as multiples of a reservation's length. 1 is a fixed start."`
	Errors       []float64     `env:"-" default:"1,2,4,8,16" help:"Errors to try, as the mean of the other jobs' estimate over their run time. 1 is exact."`
	ErrorWindow  float64       `env:"-" default:"2" help:"The window with which the errors are tried."`
	Seeds        int           `env:"-" default:"5" help:"How many seeds to average over."`
	FirstSeed    uint32        `env:"-" default:"1" help:"The first of them."`
	Charts       string        `env:"-" placeholder:"FOLDER" help:"Write the results there as SVG charts."`
}

func (f flexibility) check() error {
	var invalid models.Invalid
	within := func(flag string, low, high float64, values ...float64) {
		if len(values) > 20 || slices.ContainsFunc(values, func(v float64) bool { return !(v >= low && v <= high) }) {
			invalid.Add(flag, "use numbers from %v to %v, and at most 20 in a list", low, high)
		}
	}
	within("--windows", 1, 1000, f.Windows...)
	within("--errors", 1, 1000, f.Errors...)
	within("--error-window", 1, 1000, f.ErrorWindow)
	if !(f.Reservations > 0 && f.Reservations <= 100) {
		invalid.Add("--reservations", "give a percentage above 0, up to 100")
	}
	if f.Seeds < 1 || f.Seeds > 1000 {
		invalid.Add("--seeds", "give a number from 1 to 1000")
	}
	if f.Lead < 0 {
		invalid.Add("--lead", "give a length of 0s or more")
	}
	return invalid.Err()
}

// studyReport is what --json prints of a study.
type studyReport struct {
	logReport
	Jobs     int                 `json:"jobs"`
	ByWindow []models.Experiment `json:"by_window"`
	ByError  []models.Experiment `json:"by_error"`
}

func (c replayCommand) study(ctx context.Context, in invocation, log *replay.Log) error {
	policies := []models.Policy{models.EASY, models.Conservative}
	if c.Policy != nil {
		policies = []models.Policy{*c.Policy}
	}
	var experiments []models.Experiment
	for _, policy := range policies {
		for _, window := range c.Windows {
			experiments = append(experiments, models.Experiment{Policy: policy, Window: window})
		}
	}
	byWindow := len(experiments)
	for _, policy := range policies {
		for _, estimateError := range c.Errors {
			experiments = append(experiments, models.Experiment{Policy: policy, Window: c.ErrorWindow, Error: estimateError})
		}
	}
	if err := c.try(ctx, log, experiments); err != nil {
		return errInterrupted
	}
	report := studyReport{reportOf(log), len(log.Jobs), experiments[:byWindow], experiments[byWindow:]}
	if !c.JSON {
		report.print(in, c.Seeds)
	} else if err := in.printJSON(report); err != nil {
		return err
	}
	if c.Charts == "" {
		return nil
	}
	if err := writeCharts(ctx, c.Charts, views.FlexibilityCharts(report.ByWindow, report.ByError)); err != nil {
		return fmt.Errorf("--charts: %w", err)
	}
	return nil
}

func (f flexibility) try(ctx context.Context, log *replay.Log, experiments []models.Experiment) error {
	study := replay.Study{Share: f.Reservations / 100, Lead: models.Seconds(f.Lead / time.Second)}
	for i := range uint64(f.Seeds) {
		study.Seeds = append(study.Seeds, uint64(f.FirstSeed)+i)
	}
	total, done := 0, 0
	for i := range experiments {
		total += study.Replays(&experiments[i]) * len(log.Jobs)
	}
	bar := newProgress("Replaying", total)
	defer bar.clear()
	for i := range experiments {
		if err := study.Try(ctx, log, &experiments[i], func(ended int) { bar.show(done + ended) }); err != nil {
			return err
		}
		done += study.Replays(&experiments[i]) * len(log.Jobs)
	}
	return nil
}

func (r studyReport) print(in invocation, seeds int) {
	r.logReport.print(in, r.Jobs)
	in.printf("\nMeans and standard deviations over %s. Wait and slowdown are the queued jobs'.\n", models.Count(seeds, "seed"))
	table := tabwriter.NewWriter(in.out, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, "Policy\tWindow\tError\tAccepted, %\tMean wait, min\tMean bounded slowdown\tWith moves: accepted, %\tMean wait, min")
	for _, f := range slices.Concat(r.ByWindow, r.ByError) {
		estimates := "as logged"
		if f.Error != 0 {
			estimates = fmt.Sprint(f.Error)
		}
		withMoves := "-\t-"
		if f.Postponing != nil {
			withMoves = acceptanceAndWait(*f.Postponing)
		}
		_, _ = fmt.Fprintf(table, "%s\t%v\t%s\t%s\t%.1f ± %.1f\t%s\n", f.Policy, f.Window, estimates,
			acceptanceAndWait(f.ExperimentResult), f.Slowdown.Mean, f.Slowdown.Deviation, withMoves)
	}
	_ = table.Flush()
	in.printf("\nWith moves, a reservation that is over a day from its start moves later in its window to admit another. Few are that far off unless --lead is.\n")
}

func acceptanceAndWait(r models.ExperimentResult) string {
	return fmt.Sprintf("%.1f ± %.1f\t%.0f ± %.0f", r.Acceptance.Mean, r.Acceptance.Deviation, r.Wait.Mean/60, r.Wait.Deviation/60)
}

func writeCharts(ctx context.Context, folder string, charts map[string]views.Lines) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for name, chart := range charts {
		var svg bytes.Buffer
		if err := views.LineChart(chart).Render(ctx, &svg); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, name+".svg"), append(svg.Bytes(), '\n'), 0o666); err != nil {
			return err
		}
	}
	return nil
}
