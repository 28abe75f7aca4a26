package slurm

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// together runs some readings at once, so that a silent controller is waited for once. It gives the first one's error.
func together(readings ...func() error) error {
	errs := make([]error, len(readings))
	var all sync.WaitGroup
	for i, read := range readings {
		all.Go(func() { errs[i] = read() })
	}
	all.Wait()
	return cmp.Or(errs...)
}

// Look takes five commands.
func (d Driver) Look(ctx context.Context, at models.Site) (c site.Cluster, _ error) {
	err := together(
		func() (err error) { c.Nodes, err = nodesAt(ctx, at); return err },
		func() (err error) { c.Partitions, err = partitionsAt(ctx, at); return err },
		func() (err error) { c.Reservations, err = d.Reservations(ctx, at); return err },
		func() (err error) { c.Jobs, err = everyonesJobs(ctx, at); return err },
		func() (err error) { c.Licences, err = licencesAt(ctx, at); return err },
	)
	return c, err
}

func licencesAt(ctx context.Context, at models.Site) (map[string]int, error) {
	totals := map[string]int{}
	_, err := show(ctx, at, listing{"licenses", "LicenseName", "No licenses configured"}, func(r *record) struct{} {
		totals[r.text("LicenseName")] = r.number("Total")
		return struct{}{}
	})
	return totals, err
}

// Reservations lists everyone's.
func (Driver) Reservations(ctx context.Context, at models.Site) ([]site.Reservation, error) {
	return show(ctx, at, listing{"reservations", "ReservationName", "No reservations in the system"}, readReservation)
}

var coresOfNode = regexp.MustCompile(`NodeName=(\S+) CoreIDs=([\d,-]+)`)

func readReservation(r *record) site.Reservation {
	flags := r.list("Flags")
	reservation := site.Reservation{
		Name: r.text("ReservationName"), Span: models.Span{Start: r.time("StartTime"), End: r.time("EndTime")},
		Nodes: r.nodes("Nodes"), Cores: r.number("CoreCnt"), GPUs: int(r.resources("TRES")[models.ResourceGPU]),
		Users: slices.Sorted(slices.Values(r.list("Users"))), Licences: readLicences(r.text("Licenses")),
		Overlaps: slices.Contains(flags, "OVERLAP") || slices.Contains(flags, "MAINT"), IgnoresJobs: slices.Contains(flags, "IGNORE_JOBS"),
		Closes: slices.Contains(flags, "MAINT"), Attracts: slices.Contains(flags, "MAGNETIC"),
	}
	for _, repetition := range []site.Repetition{site.Hourly, site.Daily, site.Weekdays, site.Weekends, site.Weekly} {
		if slices.Contains(flags, string(repetition)) {
			reservation.Repeats = repetition
		}
	}
	for _, found := range coresOfNode.FindAllStringSubmatch(r.line, -1) {
		cores, ok := countIDs(found[2])
		if !ok {
			r.fail("CoreIDs", "a list of cores")
		}
		if reservation.Spread == nil {
			reservation.Spread = map[string]int{}
		}
		reservation.Spread[found[1]] = cores
	}
	return reservation
}

var brokenCount = regexp.MustCompile(`([:*=])\s+`)

// everyonesJobs gives each job's totals. What it has of each node costs the controller far more, and is asked for only where it matters.
func everyonesJobs(ctx context.Context, at models.Site) (jobs []site.Job, _ error) {
	columns := []string{"JobID", "State", "StartTime", "EndTime", "NodeList", "Reservation", "tres-alloc", "UserName", "QOS", "Partition"}
	// Where accounts are not checked, a job may give any text for its own, line breaks included.
	if at.Rules != nil && at.Rules.Enforces.Associations {
		columns = append(columns, "Account")
	}
	columns = append(columns, "Licenses")
	c := command{"squeue", "--all", "--noconvert", "--states=PENDING,RUNNING,SUSPENDED,CONFIGURING", "--Format=" + strings.Join(columns, ":|,") + ":!"}
	output, err := c.run(ctx, at, "")
	if err != nil {
		return nil, err
	}
	// A user can have a line break before the count of a licence. The mark at the end of each line tells that from a count that is left out.
	if heading := strings.Index(output, "JOBID|"); heading >= 0 && strings.Count(output[heading:], "\n") != strings.Count(output[heading:], "!\n") {
		output = brokenCount.ReplaceAllString(output[heading:], "$1")
	}
	err = table(c, output, "JOBID|", columns, func(r *record) {
		if r.text("State") != "PENDING" || r.text("Reservation") != "" {
			jobs = append(jobs, readJob(r))
		}
	})
	return jobs, err
}

func readJob(r *record) site.Job {
	job := site.Job{
		ID: r.text("JobID"), Running: r.text("State") != "PENDING", Reservation: r.text("Reservation"), Licences: readLicences(strings.TrimSuffix(r.values["Licenses"], "!")),
		Login: r.text("UserName"), Account: r.text("Account"), QOS: r.text("QOS"), Partition: r.text("Partition"),
	}
	if !job.Running {
		return job
	}
	job.Start, job.End, job.Nodes, job.Resources = r.time("StartTime"), models.Forever, r.nodes("NodeList"), r.resources("tres-alloc")
	if end := r.text("EndTime"); end != "" && end != "NONE" && end != "Unknown" {
		job.End = r.time("EndTime")
	}
	if job.Nodes != nil && job.Resources[models.ResourceCPU] == 0 {
		r.fail("tres-alloc", "a list of resources with CPUs")
	}
	return job
}
