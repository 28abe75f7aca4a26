package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// Look runs its seven commands together, so that a silent controller is waited for once.
func (d Driver) Look(ctx context.Context, at models.Site, logins []string) (c site.Cluster, err error) {
	var errs [7]error
	var all sync.WaitGroup
	all.Go(func() { c.Nodes, errs[0] = nodesAt(ctx, at) })
	all.Go(func() { c.Partitions, errs[1] = partitionsAt(ctx, at) })
	all.Go(func() { c.Reservations, errs[2] = d.Reservations(ctx, at) })
	all.Go(func() { c.Jobs, errs[3] = everyonesJobs(ctx, at) })
	all.Go(func() { c.Licences, errs[4] = licencesAt(ctx, at) })
	all.Go(func() { c.Logins, errs[5] = knownLogins(ctx, at, logins) })
	all.Go(func() { c.EvenCores, errs[6] = wantsEvenCores(ctx, at) })
	all.Wait()
	return c, cmp.Or(errs[:]...)
}

var versionLine = regexp.MustCompile(`(?m)^slurm\S* (\d\d\.\d\d)`)

// wantsEvenCores reports whether this is Slurm 23.11 or later, which takes no list of cores for a reservation.
func wantsEvenCores(ctx context.Context, at models.Site) (bool, error) {
	output, err := command{"scontrol", "--version"}.run(ctx, at, "")
	version := versionLine.FindStringSubmatch(output)
	return version == nil || version[1] >= "23.11", err
}

// show lists all of one kind of thing, hidden partitions and their nodes included.
func show(ctx context.Context, at models.Site, kind, firstKey string) ([]record, error) {
	output, err := command{"scontrol", "--all", "--oneliner", "show", kind}.run(ctx, at, "")
	// scontrol has some of its reasons on standard output.
	if failed := new(commandError); errors.As(err, &failed) && strings.HasPrefix(failed.said, "exit status") && output != "" {
		failed.said = strings.TrimSpace(output)
	}
	return readRecords(output, firstKey), err
}

func nodesAt(ctx context.Context, at models.Site) (nodes []site.Node, err error) {
	records, err := show(ctx, at, "nodes", "NodeName")
	// Taking a prefix's silence for an empty cluster would fail every booking there.
	if err == nil && records == nil {
		err = errors.New("scontrol listed no nodes")
	}
	for _, r := range records {
		nodes = append(nodes, readNode(r))
	}
	return nodes, err
}

func readNode(r record) site.Node {
	cpus := cmp.Or(r.number("CPUEfctv"), r.number("CPUTot"))
	// A node may be set up to count cores as its CPUs, whatever threads they have.
	threads := max(1, r.number("CPUTot")/max(1, r.number("Sockets")*r.number("CoresPerSocket")))
	node := site.Node{Name: r["NodeName"], Cores: cpus / threads, Partitions: r.list("Partitions")}
	why := strings.TrimSuffix("Slurm has it as "+r["State"]+": "+r["Reason"], ": ")
	for state := range strings.SplitSeq(r["State"], "+") {
		switch strings.TrimRight(state, "*~#!%$@^-") {
		case "DOWN", "FUTURE":
			node.Down = why
		case "DRAIN", "DRAINED", "DRAINING", "FAIL", "FAILING", "INVALID_REG":
			node.Drained = why
		}
	}
	return node
}

func partitionsAt(ctx context.Context, at models.Site) (partitions []site.Partition, err error) {
	records, err := show(ctx, at, "partitions", "PartitionName")
	for _, r := range records {
		partitions = append(partitions, site.Partition{Name: r["PartitionName"], Default: r["Default"] == "YES", MaxTime: readLimit(r["MaxTime"])})
	}
	return partitions, err
}

func licencesAt(ctx context.Context, at models.Site) (map[string]int, error) {
	records, err := show(ctx, at, "licenses", "LicenseName")
	totals := map[string]int{}
	for _, r := range records {
		totals[r["LicenseName"]] = r.number("Total")
	}
	return totals, err
}

// Reservations lists everyone's.
func (Driver) Reservations(ctx context.Context, at models.Site) (all []site.Reservation, err error) {
	records, err := show(ctx, at, "reservations", "ReservationName")
	if err != nil {
		return nil, err
	}
	for _, r := range records {
		reservation, err := readReservation(r)
		if err != nil {
			return nil, fmt.Errorf("read reservation %s: %w", r["ReservationName"], err)
		}
		all = append(all, reservation)
	}
	return all, nil
}

func readReservation(r record) (site.Reservation, error) {
	flagged := func(flags ...string) bool {
		return slices.ContainsFunc(r.list("Flags"), func(flag string) bool { return slices.Contains(flags, flag) })
	}
	nodes, err := readNodeList(r["Nodes"])
	reservation := site.Reservation{
		Name: r["ReservationName"], Span: models.Span{Start: models.Time(r.number("StartTime")), End: models.Time(r.number("EndTime"))},
		Nodes: nodes, Cores: r.number("CoreCnt"), Users: slices.Sorted(slices.Values(r.list("Users"))), Licences: readLicences(r["Licenses"]),
		Overlaps: flagged("OVERLAP", "MAINT"), IgnoresJobs: flagged("IGNORE_JOBS"),
	}
	switch {
	case reservation.End == 0:
		return reservation, fmt.Errorf("its end is %q, not Unix seconds: SLURM_TIME_FORMAT must reach scontrol", r["EndTime"])
	case flagged("WEEKLY"):
		reservation.RepeatsEvery = 7
	case flagged("DAILY", "WEEKDAY", "WEEKEND"):
		reservation.RepeatsEvery = 1
	}
	return reservation, err
}

func everyonesJobs(ctx context.Context, at models.Site) (jobs []site.Job, err error) {
	// Licences come last, since they may have a bar in them.
	output, err := command{"squeue", "--all", "--noheader", "--states=PENDING,RUNNING,SUSPENDED,CONFIGURING", "--format=%A|%T|%e|%N|%v|%W"}.run(ctx, at, "")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(output) {
		f := strings.SplitN(strings.TrimSpace(line), "|", 6)
		if len(f) < 6 || f[1] == "PENDING" && given(f[4]) == "" {
			continue
		}
		job := site.Job{ID: f[0], Running: f[1] != "PENDING", End: models.Forever, Reservation: given(f[4]), Licences: readLicences(f[5])}
		if end, err := strconv.ParseInt(f[2], 10, 64); err == nil {
			job.End = models.Time(end)
		}
		if job.Nodes, err = readNodeList(f[3]); err != nil {
			return nil, fmt.Errorf("read a job's nodes: %w", err)
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// knownLogins is asked because one unknown user would have Slurm refuse a whole community's reservation.
func knownLogins(ctx context.Context, at models.Site, logins []string) (map[string]bool, error) {
	known := map[string]bool{}
	if len(logins) == 0 {
		return known, nil
	}
	// getent exits with 2 if any is unknown.
	output, err := command{"sh", "-c", `xargs getent passwd; [ $? -le 123 ]`}.run(ctx, at, strings.Join(logins, "\n"))
	for line := range strings.Lines(output) {
		name, _, _ := strings.Cut(line, ":")
		known[name] = true
	}
	return known, err
}
