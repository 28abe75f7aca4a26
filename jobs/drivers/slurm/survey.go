package slurm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// Discover lists the nodes of the partitions that are lent.
func (Driver) Discover(ctx context.Context, at models.Site, _ []models.Host) (hosts []models.Host, err error) {
	records, err := show(ctx, at, "nodes", "NodeName")
	for _, r := range records {
		if at.Settings.Slurm.Lends(r.list("Partitions")) {
			hosts = append(hosts, readHost(r))
		}
	}
	return hosts, err
}

// As in gpu:4 or gpu:a100:4(S:0-1). What is in brackets may have commas.
var (
	gpuResource = regexp.MustCompile(`^gpu(?::([^:]+))??(?::no_consume)?:(\d+)$`)
	bracketed   = regexp.MustCompile(`\(.*?\)`)
)

func readHost(r record) models.Host {
	host := models.Host{Name: r["NodeName"]}
	host.Cores, host.Memory = readNode(r).Cores, models.Bytes(max(0, r.number("RealMemory")-r.number("MemSpecLimit")))*models.MiB
	host.Labels = slices.Compact(slices.Sorted(slices.Values(r.list("AvailableFeatures"))))
	var kinds []string
	for _, resource := range splitList(bracketed.ReplaceAllString(r["Gres"], "")) {
		if found := gpuResource.FindStringSubmatch(resource); found != nil {
			host.GPUs, kinds = host.GPUs+readNumber(found[2]), append(kinds, found[1])
		}
	}
	// A node with several models has none that every booking would get.
	kinds = slices.Compact(kinds)
	if len(kinds) == 1 {
		host.GPUModel = kinds[0]
	}
	return host
}

// Survey lists nothing as foreign, since others' jobs belong there.
func (d Driver) Survey(ctx context.Context, at models.Site, hosts []models.Host) (survey site.Survey, err error) {
	nodes, err := nodesAt(ctx, at)
	if err != nil {
		return survey, err
	}
	byName := map[string]site.Node{}
	for _, node := range nodes {
		byName[node.Name] = node
	}
	for _, host := range hosts {
		node, found := byName[host.Name]
		switch {
		case !found:
			node.Down = "Slurm has no such node"
		case !at.Settings.Slurm.Lends(node.Partitions):
			node.Drained = "It is in no partition that is lent"
		}
		survey.Hosts = append(survey.Hosts, site.HostReport{Name: host.Name, Down: node.Down, Drained: node.Drained})
	}
	survey.Made, err = d.made(ctx, at)
	return survey, err
}

// Test goes no further than the first check if the cluster cannot be read.
func (d Driver) Test(ctx context.Context, at models.Site, hosts []models.Host) []models.Check {
	cluster, err := d.Look(ctx, at, nil)
	checks := []models.Check{{What: "Reading nodes, partitions, jobs, reservations and licences"}}
	if err != nil {
		checks[0].Problem = err.Error() + "; check slurm.conf or slurm.command_prefix in the federation file, and that the controller runs"
		return checks
	}
	check := func(what string, wrong []string, problem string) {
		checks = append(checks, models.Check{What: what})
		if wrong != nil {
			checks[len(checks)-1].Problem = fmt.Sprintf(problem, site.CompressNodes(wrong))
		}
	}
	settings := at.Settings.Slurm
	var noPartition, noLicence, noNode, tooLarge []string
	for _, name := range settings.Partitions {
		if !slices.ContainsFunc(cluster.Partitions, func(p site.Partition) bool { return p.Name == name }) {
			noPartition = append(noPartition, name)
		}
	}
	for _, name := range settings.Licences {
		if cluster.Licences[name] == 0 {
			noLicence = append(noLicence, name)
		}
	}
	for _, host := range hosts {
		i := slices.IndexFunc(cluster.Nodes, func(n site.Node) bool { return n.Name == host.Name })
		if i < 0 || !settings.Lends(cluster.Nodes[i].Partitions) {
			noNode = append(noNode, host.Name)
		} else if host.Cores > cluster.Nodes[i].Cores {
			tooLarge = append(tooLarge, host.Name)
		}
	}
	check("The partitions that are lent", noPartition, "Slurm has no %s; correct slurm.partitions")
	check("The licences that pools stand for", noLicence, "Slurm has no %s; correct slurm.licences")
	check("Each host is a node that is lent", noNode, "no lent partition has %s; remove the hosts, or lend their partition")
	check("Each host has its cores", tooLarge, "Slurm has fewer real cores on %s; use “Discover hosts”")
	if !settings.ReserveOnly {
		checks = append(checks, tiersExist(settings.Jobs, cluster.Partitions), sessionsFit(at, cluster.Partitions))
	}
	if at.Halt() == nil && !at.Claims() {
		checks = append(checks, mayReserve(ctx, at))
	}
	return checks
}

func tiersExist(jobs models.SlurmJobs, partitions []site.Partition) models.Check {
	var problems []string
	for _, tier := range slices.Sorted(maps.Keys(jobs.Tiers)) {
		name := jobs.Tiers[tier].Partition
		if name != "" && !slices.ContainsFunc(partitions, func(p site.Partition) bool { return p.Name == name }) {
			problems = append(problems, fmt.Sprintf("Slurm has no %s; correct slurm.tiers.%s.partition", name, tier))
		}
	}
	return models.Check{What: "The partitions of the tiers", Problem: strings.Join(problems, ". ")}
}

// sessionsFit finds the partitions where a session could be booked whose jobs would never start.
// With no length set, Berth keeps to the longest of their limits, which is too long for the others.
func sessionsFit(at models.Site, partitions []site.Partition) models.Check {
	check := models.Check{What: "The longest session fits the partitions' time limits"}
	settings, longest := at.Settings.Slurm, at.Settings.Lending.MaxLength
	if longest == 0 {
		for _, p := range partitions {
			if settings.Lends([]string{p.Name}) {
				longest = max(longest, cmp.Or(p.MaxTime, models.MaxDuration))
			}
		}
	}
	tiers := slices.Collect(maps.Values(settings.Jobs.Tiers))
	var limits []string
	least := models.MaxDuration
	for _, p := range partitions {
		ofTier := slices.ContainsFunc(tiers, func(t models.SlurmTier) bool { return t.Partition == p.Name })
		if used := settings.Lends([]string{p.Name}) || ofTier && at.Settings.Lending.MaxLength > 0; used && p.MaxTime > 0 && p.MaxTime < longest {
			limits, least = append(limits, fmt.Sprintf("%s on %s", p.MaxTime, p.Name)), min(least, p.MaxTime)
		}
	}
	if limits != nil {
		check.Problem = fmt.Sprintf("MaxTime is %s, so a longer session would be booked and then fail; set lending.max_length to %s less any start-up time, or raise MaxTime",
			strings.Join(limits, " and "), least)
	}
	return check
}

// mayReserve asks to delete a reservation that Berth never makes. Slurm checks the caller before it looks for that.
func mayReserve(ctx context.Context, at models.Site) models.Check {
	check := models.Check{What: "The right to make reservations"}
	_, err := command{"scontrol", "delete", "ReservationName=" + site.NamePrefix(at) + "test"}.run(ctx, at, "")
	if err != nil && !strings.Contains(err.Error(), "reservation is invalid") {
		check.Problem = err.Error() + "; make Berth's account an operator: sacctmgr modify user NAME set AdminLevel=Operator; or set slurm.cannot_reserve"
	}
	return check
}
