package slurm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// endStates has slurmdbd choose by the time of the end, and so pass over all that runs or waits.
const endStates = "BF,CA,CD,DL,F,NF,OOM,PR,RQ,RS,TO"

// mostNamed bounds a list in one argument, which Linux limits to 128 KiB.
const mostNamed = 1000

// runColumns has nothing that a job's owner words, so no job can spoil a line or pass for another.
func runColumns() []string {
	return []string{"JobIDRaw", "User", "Account", "Submit", "Start", "End", "ElapsedRaw", "ReservationId", "NodeList", "AllocTRES"}
}

// EndedRuns takes one command, and one more if any job ran in a reservation.
func (Driver) EndedRuns(ctx context.Context, at models.Site, accounts []string, ended models.Span) ([]site.Run, error) {
	c := command{
		"sacct", "--local", "--allusers", "--allocations", "--duplicates", "--parsable2", "--noconvert", "--state=" + endStates,
		fmt.Sprintf("--starttime=uts%d", ended.Start), fmt.Sprintf("--endtime=uts%d", ended.End), "--format=" + strings.Join(runColumns(), ","),
	}
	if len(accounts) <= mostNamed {
		c = append(c, "--accounts="+strings.Join(accounts, ","))
	}
	output, err := c.run(ctx, at, "")
	if err != nil {
		return nil, err
	}
	runs, err := readRuns(c, output)
	if err != nil {
		return nil, err
	}
	return runs, nameReservations(ctx, at, runs)
}

// readRuns gives each the ID of its reservation, in place of the name.
func readRuns(c command, output string) (runs []site.Run, _ error) {
	err := table(c, output, "JobIDRaw|", runColumns(), func(r *record) {
		resources := r.resources("AllocTRES")
		if start := r.text("Start"); resources == nil || start == "None" || start == "Unknown" || r.text("End") == "Unknown" {
			return // It was cancelled while it waited, or is not over.
		}
		run := site.Run{Login: r.text("User"), Account: r.text("Account"), Nodes: r.nodes("NodeList"), Resources: resources}
		run.Job, run.Submitted = r.text("JobIDRaw"), r.time("Submit")
		if r.text("ReservationId") != "" && r.number("ReservationId") != 0 {
			run.Reservation = r.text("ReservationId")
		}
		// What follows a resizing is submitted then, but may show the start and the elapsed time of the whole job.
		start := r.time("Start")
		run.Span = models.Span{Start: max(start, run.Submitted), End: r.time("End")}
		run.Length = models.Seconds(r.number("ElapsedRaw")) - models.Seconds(run.Start-start)
		runs = append(runs, run)
	})
	return runs, err
}

// nameReservations is needed because sacct itself often leaves the name out.
func nameReservations(ctx context.Context, at models.Site, runs []site.Run) error {
	names, first := map[string]string{}, models.Forever
	for _, run := range runs {
		if run.Reservation != "" {
			names[run.Reservation], first = "", min(first, run.Start)
		}
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(names)), mostNamed) {
		which := command{"reservations", "cluster=" + at.Rules.Name, "id=" + strings.Join(ids, ","), fmt.Sprintf("start=uts%d", first-1)}
		if err := list(ctx, at, which, []string{"ID", "Name"}, func(r *record) { names[r.text("ID")] = r.text("Name") }); err != nil {
			return err
		}
	}
	for i := range runs {
		runs[i].Reservation = names[runs[i].Reservation]
	}
	return nil
}

var unsentRecords = regexp.MustCompile(`(?m)^DBD Agent queue size:\s*(\d+)`)

// AccountingLags asks the controller, which keeps what it has to tell slurmdbd for as long as that is down.
func (Driver) AccountingLags(ctx context.Context, at models.Site) (bool, error) {
	c := command{"sdiag"}
	output, err := c.run(ctx, at, "")
	if err != nil {
		return true, err
	}
	found := unsentRecords.FindStringSubmatch(output)
	if found == nil {
		return true, unreadable(c, lastLine(output), errors.New("it has no DBD Agent queue size"))
	}
	return found[1] != "0", nil
}
