package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/alecthomas/kong"

	"github.com/berth-portal/berth/jobs/cbc"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/replay"
	"github.com/berth-portal/berth/views"
)

// overSites is the flags that make a replay a study of several sites.
type overSites struct {
	Study   string `env:"-" placeholder:"S" help:"Compare strategies over several sites: joint (against placing one job at a time), files (close-to-files against worst-fit) or claiming (incremental against at once); or at one site, images (forecasts against caches alone)."`
	Sites   string `env:"-" default:"${sites}" help:"Each site's one-core hosts, and their speed. For images, one number of hosts, by default 35."`
	Uplink  string `env:"-" default:"${uplink}" help:"The bandwidth of each site's uplink."`
	Dataset string `env:"-" default:"${dataset}" help:"The size of what each job reads, for files and claiming. For images, the size of each, by default 2GB."`
}

func testbedDefaults() kong.Vars {
	return kong.Vars{"sites": models.DefaultModelSites, "uplink": models.DefaultUplink, "dataset": models.DefaultDataset}
}

func (c replayCommand) testbed() (*models.Testbed, error) {
	if c.Policy != nil || c.Starts != "" || c.Processors != 0 || c.Reservations != 0 || c.Charts != "" {
		return nil, errors.New("--study: it has its own sites and policies; leave out --policy, --starts, --processors, --reservations and --charts")
	}
	testbed, err := models.ParseTestbed(c.Study, c.Sites, c.Uplink, c.Dataset)
	if invalid, ok := errors.AsType[models.Invalid](err); ok {
		for i := range invalid {
			invalid[i].Field = "--" + invalid[i].Field
		}
	}
	return testbed, err
}

// sitesReport is what --json prints of a study of several sites.
type sitesReport struct {
	*models.Testbed
	logReport
	Strategies []strategyReport `json:"strategies"`
}

type strategyReport struct {
	models.StrategyResult
	Gain float64 `json:"gain"`
}

func (c replayCommand) compare(ctx context.Context, in invocation) error {
	testbed, err := c.testbed()
	if err != nil {
		return err
	}
	log, err := logFile{c.File, testbed.Processors()}.read()
	if err != nil {
		return err
	}
	solver := cbc.Find()
	results, err := tryAll(ctx, replay.Comparison{Testbed: testbed, Jobs: log.Jobs, Processors: log.Processors, Solver: solver})
	if err != nil {
		return errInterrupted
	}
	report := sitesReport{Testbed: testbed, logReport: reportOf(log)}
	if c.JSON {
		for _, s := range results {
			report.Strategies = append(report.Strategies, strategyReport{s, s.Gain(testbed.Study, results)})
		}
		return in.printJSON(report)
	}
	in.fact("Sites", "%s", testbed)
	report.print(in, len(log.Jobs))
	in.printf("\n")
	table := tabwriter.NewWriter(in.out, 0, 0, 3, ' ', 0)
	for _, row := range views.StrategyRows(testbed.Study, results) {
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush()
	in.printf("\n%s\n", views.StrategiesNote(testbed.Study, results))
	return nil
}

func tryAll(ctx context.Context, c replay.Comparison) (results []models.StrategyResult, err error) {
	strategies := c.Strategies()
	bar := newProgress("Replaying", len(strategies)*len(c.Jobs))
	defer bar.clear()
	for i, strategy := range strategies {
		result, err := strategy.Try(ctx, func(ended int) { bar.show(i*len(c.Jobs) + ended) })
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}
