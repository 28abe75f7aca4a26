package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/replay"
)

// logFile is the arguments that name a job log.
type logFile struct {
	File       string `arg:"" help:"A log in the Standard Workload Format or from sacct, gzipped or not, of up to 5,000,000 jobs and 4GiB unpacked; or - for standard input."`
	Processors int    `env:"-" placeholder:"N" help:"The machine's size. The default is the log's MaxProcs or, without that, the most that it shows in use at once."`
}

func (f logFile) read() (log *replay.Log, err error) {
	if f.Processors < 0 || f.Processors > replay.MaxProcessors {
		return nil, fmt.Errorf("--processors: give a number from 1 to %d", replay.MaxProcessors)
	}
	err = withFile(f.File, func(name string, text io.Reader) error {
		if log, err = replay.Read(text, f.Processors); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
	return log, err
}

type replayCommand struct {
	logFile
	Policy *models.Policy `env:"-" enum:"fcfs,easy,conservative,adaptive" placeholder:"P" help:"fcfs, easy, conservative or adaptive (the default)."`
	JSON   bool           `env:"-" help:"Print the results as JSON."`
	Starts string         `env:"-" placeholder:"OUT.csv" help:"Write each job's start to this file."`

	flexibility `group:"What flexibility costs"`
	overSites   `group:"Several sites"`
}

// logReport is what --json prints of any log.
type logReport struct {
	Processors int            `json:"processors"`
	Guessed    bool           `json:"processors_guessed"`
	Skipped    int            `json:"skipped"`
	Reasons    map[string]int `json:"skipped_by_reason"`
}

func reportOf(log *replay.Log) logReport {
	report := logReport{Processors: log.Processors, Guessed: log.Guessed, Reasons: map[string]int{}}
	for reason, count := range log.Skipped {
		report.Skipped, report.Reasons[reason] = report.Skipped+count, count
	}
	return report
}

type replayReport struct {
	Policy models.Policy `json:"policy"`
	logReport
	models.Measures
}

func (c replayCommand) Validate() error {
	switch {
	case c.Study != "":
		_, err := c.testbed()
		return err
	case c.overSites != overSites{"", models.DefaultModelSites, models.DefaultUplink, models.DefaultDataset}:
		return errors.New("--sites, --uplink and --dataset are for a study; add --study joint, files, claiming or images")
	case sameFile(c.File, c.Starts):
		return errors.New("--starts: that is the log itself; name another file")
	case c.Reservations != 0 && c.Starts != "":
		return errors.New("--starts: --reservations makes many schedules; leave one of the two out")
	case c.Reservations != 0 || c.Charts != "":
		return c.check()
	}
	return nil
}

func (c replayCommand) Run(ctx context.Context, in invocation) error {
	if c.Study != "" {
		return c.compare(ctx, in)
	}
	log, err := c.read()
	if err != nil {
		return err
	}
	if c.Reservations != 0 {
		return c.study(ctx, in, log)
	}
	policy := *cmp.Or(c.Policy, new(models.Adaptive))
	bar := newProgress("Replaying", len(log.Jobs))
	starts, err := replay.Run(ctx, log.Jobs, log.Processors, policy, bar.show)
	bar.clear()
	if err != nil {
		return errInterrupted
	}
	if c.Starts != "" {
		if err := writeStarts(c.Starts, log.Jobs, starts); err != nil {
			return fmt.Errorf("--starts: %w", err)
		}
	}
	report := replayReport{policy, reportOf(log), replay.Measure(log.Jobs, starts, log.Processors)}
	if c.JSON {
		return in.printJSON(report)
	}
	report.print(in)
	return nil
}

var errInterrupted = errors.New("interrupted, so there are no results")

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func (in invocation) printJSON(value any) error {
	encoder := json.NewEncoder(in.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func (in invocation) fact(name, format string, args ...any) {
	in.printf("%-23s%s\n", name, fmt.Sprintf(format, args...))
}

func (r logReport) print(in invocation, jobs int) {
	if r.Guessed {
		in.fact("Processors", "%d, the most that the log shows in use at once; --processors sets it", r.Processors)
	} else {
		in.fact("Processors", "%d", r.Processors)
	}
	in.fact("Jobs", "%d", jobs)
	if r.Skipped > 0 {
		in.fact("Skipped", "%d: %s", r.Skipped, models.SkippedText(r.Reasons))
	}
}

func (r replayReport) print(in invocation) {
	in.fact("Policy", "%s", r.Policy)
	r.logReport.print(in, r.Jobs)
	in.fact("Mean wait", "%s", models.Seconds(math.Round(r.MeanWait)))
	in.fact("Longest wait", "%s", r.MaxWait)
	in.fact("Mean bounded slowdown", "%.2f", r.MeanSlowdown)
	in.fact("Utilisation", "%.1f%%", 100*r.Utilisation)
}

func writeStarts(path string, jobs []replay.Job, starts []models.Time) error {
	order := make([]int, len(jobs))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		a, b := &jobs[i], &jobs[j]
		return cmp.Or(cmp.Compare(a.Number, b.Number), len(a.Task)-len(b.Task), cmp.Compare(a.Task, b.Task), i-j)
	})
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	rows := csv.NewWriter(bufio.NewWriterSize(file, 64<<10))
	_ = rows.Write([]string{"job", "start"}) // Error reports whatever fails.
	for _, i := range order {
		_ = rows.Write([]string{strconv.FormatInt(jobs[i].Number, 10) + jobs[i].Task, strconv.FormatInt(int64(starts[i]), 10)})
	}
	rows.Flush()
	return errors.Join(rows.Error(), file.Close())
}
