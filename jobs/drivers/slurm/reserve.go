package slurm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

var (
	nodesTaken = regexp.MustCompile(`Requested (nodes are busy|reservation overlaps with another reservation|node configuration is not available)`)
	answered   = regexp.MustCompile(`(?m)^(?:Error (?:creating|updating) the reservation|slurm_update error|delete_reservation \S+|scontrol: error): (.+)$`)
	// These two come in the same form as a refusal, though the controller has decided nothing about the change.
	silent  = regexp.MustCompile(`(?i)unable to contact|timed out|zero bytes|communication|connection|authentication|credential|standby`)
	mayPass = regexp.MustCompile(`(?i)temporarily|try again|Duplicate reservation name|reservation is invalid`)
)

// Apply touches only reservations that bear the site's mark.
func (Driver) Apply(ctx context.Context, at models.Site, change site.Change) error {
	if err := at.Halt(); err != nil {
		return err
	}
	if !strings.HasPrefix(change.Name(), site.NamePrefix(at)) {
		return fmt.Errorf("reservation %s is not Berth's", change.Name())
	}
	var err error
	// Only the last one counts: if jobs could not be cancelled, deleting says so.
	for _, c := range commandsFor(change) {
		_, err = c.run(ctx, at, "")
	}
	var failed *commandError
	if err == nil {
		return nil
	}
	if !errors.As(err, &failed) || silent.MatchString(failed.said) {
		return fmt.Errorf("%w: %w", site.ErrSilent, err)
	}
	if change.To == nil && strings.Contains(failed.said, "reservation is invalid") {
		return nil
	}
	if reason := nodesTaken.FindString(failed.said); reason != "" {
		return &site.Refusal{Reason: reason, Busy: true}
	}
	if answer := answered.FindStringSubmatch(failed.said); answer != nil && !mayPass.MatchString(answer[1]) {
		return &site.Refusal{Reason: explained(answer[1])}
	}
	return err
}

func explained(reason string) string {
	switch {
	case strings.Contains(reason, "Invalid user id"):
		return reason + " (it does not know a login, or Berth's account is not one of its operators)"
	case strings.Contains(reason, "Invalid account"):
		return reason + " (one of its logins has no association)"
	case strings.Contains(reason, "reservation is in use"):
		return reason + " (a job runs or waits in it)"
	case strings.Contains(reason, "Invalid license"):
		return reason + " (it has too few of a licence left)"
	}
	return reason
}

// Commands leaves out the prefix and the environment, which are the same for all.
func (Driver) Commands(change site.Change) (lines []string) {
	for _, c := range commandsFor(change) {
		words := slices.Clone(c)
		for i, word := range words {
			// The quoter takes Key=value for an assignment, which an argument never is.
			if key, value, found := strings.Cut(word, "="); found && value != "" {
				words[i] = key + "=" + command{value}.String()
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

func commandsFor(change site.Change) []command {
	name := "ReservationName=" + change.Name()
	switch {
	case change.To == nil && site.MaintenanceOf(change.Name()) != 0:
		// Any job in it is an administrator's own.
		return []command{{"scontrol", "delete", name}}
	case change.To == nil:
		// Even a job that only waits for a reservation keeps it from being deleted.
		return []command{{"scancel", "--quiet", "--reservation=" + change.Name()}, {"scontrol", "delete", name}}
	case change.From == nil:
		return []command{append(command{"scontrol", "create", "reservation", name}, differingFields(&site.Reservation{}, change.To)...)}
	}
	return []command{append(command{"scontrol", "update", name}, differingFields(change.From, change.To)...)}
}

// differingFields names no more than it must, since Slurm refuses some fields once a reservation has begun.
func differingFields(from, to *site.Reservation) (fields []string) {
	var flags []string
	add := func(list *[]string, differs bool, word string) {
		if differs {
			*list = append(*list, word)
		}
	}
	isNew := from.Name == ""
	add(&fields, from.Start != to.Start, fmt.Sprintf("StartTime=uts%d", to.Start))
	// A new start alone would keep the length, and so move the end.
	add(&fields, from.Span != to.Span, fmt.Sprintf("EndTime=uts%d", to.End))
	if isNew && to.CoresOn != nil {
		fields = append(fields, "Nodes="+strings.Join(to.Nodes, ","), coresField(to))
		// Cores are otherwise looked for in the default partition alone.
		add(&fields, to.Partition != "", "PartitionName="+to.Partition)
	} else {
		nodes := nodeList(to.Nodes)
		add(&fields, nodes != nodeList(from.Nodes), "Nodes="+nodes)
	}
	add(&fields, !slices.Equal(from.Users, to.Users), "Users="+strings.Join(to.Users, ","))
	add(&fields, !maps.Equal(from.Licences, to.Licences), "Licenses="+models.LicenceList(to.Licences))
	add(&flags, isNew && to.Nodes == nil, "LICENSE_ONLY")
	add(&flags, to.Closes && !from.Closes, "MAINT")
	add(&flags, to.Attracts && !from.Attracts, "MAGNETIC")
	add(&flags, to.Overlaps && !from.Overlaps, "OVERLAP")
	add(&flags, to.IgnoresJobs && !from.IgnoresJobs, "IGNORE_JOBS")
	add(&fields, flags != nil, "Flags="+strings.Join(flags, ","))
	return fields
}

// coresField gives a sum only where the cluster takes no list, and the nodes' cores differ. Slurm then fills the nodes in its own order.
func coresField(r *site.Reservation) string {
	// Both forms count cores, whatever threads they have.
	switch even := slices.Min(r.CoresOn) == slices.Max(r.CoresOn); {
	case r.GPUs > 0:
		return fmt.Sprintf("TRESPerNode=cpu=%d,%s=%d", r.CoresOn[0], models.ResourceGPU, r.GPUs/len(r.Nodes))
	case r.EvenCores && even && len(r.Nodes) > 1:
		return fmt.Sprintf("TRESPerNode=cpu=%d", r.CoresOn[0])
	case r.EvenCores:
		return fmt.Sprintf("CoreCnt=%d", r.Cores)
	}
	var counts []string
	for _, cores := range r.CoresOn {
		counts = append(counts, strconv.Itoa(cores))
	}
	return "CoreCnt=" + strings.Join(counts, ",")
}

func nodeList(names []string) string { return site.CompressNodes(slices.Sorted(slices.Values(names))) }

// EndJobs is the one write that a pause allows, since it is how an administrator is rid of Berth.
func (Driver) EndJobs(ctx context.Context, at models.Site) (int, error) {
	ids, err := jobsNamed(ctx, at, site.NamePrefix(at), "--states=PENDING,RUNNING,SUSPENDED,CONFIGURING")
	if err == nil && ids != nil {
		_, err = append(command{"scancel", "--quiet"}, ids...).run(ctx, at, "")
	}
	return len(ids), err
}

// CancelJobs ends jobs by their IDs.
func (Driver) CancelJobs(ctx context.Context, at models.Site, ids []string) error {
	if err := at.Halt(); err != nil {
		return err
	}
	_, err := append(command{"scancel", "--quiet"}, ids...).run(ctx, at, "")
	return err
}
