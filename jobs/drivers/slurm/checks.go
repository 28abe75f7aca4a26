package slurm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// Test goes no further than the first check if the cluster cannot be read.
func (d Driver) Test(ctx context.Context, at models.Site, hosts []models.Host) []models.Check {
	cluster, err := d.Look(ctx, at)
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
		if !slices.ContainsFunc(cluster.Partitions, func(p models.Partition) bool { return p.Name == name }) {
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
		checks = append(checks, tiersExist(settings.Jobs, cluster.Partitions))
	}
	checks = append(checks, d.checkRules(ctx, at)...)
	if at.Halt() == nil && !at.Claims() {
		checks = append(checks, mayReserve(ctx, at))
	}
	return checks
}

func tiersExist(jobs models.SlurmJobs, partitions []models.Partition) models.Check {
	var problems []string
	for _, tier := range slices.Sorted(maps.Keys(jobs.Tiers)) {
		name := jobs.Tiers[tier].Partition
		if name != "" && !slices.ContainsFunc(partitions, func(p models.Partition) bool { return p.Name == name }) {
			problems = append(problems, fmt.Sprintf("Slurm has no %s; correct slurm.tiers.%s.partition", name, tier))
		}
	}
	return models.Check{What: "The partitions of the tiers", Problem: strings.Join(problems, ". ")}
}

// checkRules finds what keeps Berth from knowing what each login may run, or from reserving it.
func (d Driver) checkRules(ctx context.Context, at models.Site) []models.Check {
	reading := models.Check{What: "Reading the cluster's rules"}
	rules, err := d.Rules(ctx, at, nil)
	if err != nil {
		reading.Problem = err.Error()
		return []models.Check{reading}
	}
	cores := models.Check{What: "Cores can be reserved beside running jobs"}
	if rules.NeedsIdleNodes && !at.Claims() {
		cores.Problem = fmt.Sprintf("Slurm %s does that only if slurm.conf has a DefMemPerCPU; until it has, Berth offers a node to one booking at a time", rules.Version)
	}
	if !rules.HasAccounting {
		reading.What += ", which with no accounting database are its partitions' alone"
		return []models.Check{reading, cores}
	}
	accounting, err := d.Accounting(ctx, at, rules.Name)
	switch {
	case err == nil:
		return []models.Check{reading, cores, namesExist(at.Settings.Slurm.Jobs, accounting)}
	case at.Claims():
		reading.What += ", without the associations that an ordinary user is not shown"
	default:
		reading.Problem = err.Error() + "; Berth goes by the partitions' rules, and by the associations that it last read"
	}
	return []models.Check{reading, cores}
}

func namesExist(jobs models.SlurmJobs, accounting *models.Accounting) models.Check {
	var problems []string
	check := func(known bool, name, key string) {
		if name != "" && !known {
			problems = append(problems, fmt.Sprintf("Slurm has no %s; correct slurm.%s", name, key))
		}
	}
	for _, contract := range slices.Sorted(maps.Keys(jobs.Accounts)) {
		_, known := accounting.Accounts[jobs.Accounts[contract]]
		check(known, jobs.Accounts[contract], "accounts."+contract)
	}
	for _, contract := range slices.Sorted(maps.Keys(jobs.QOS)) {
		_, known := accounting.QOS[jobs.QOS[contract]]
		check(known, jobs.QOS[contract], "qos."+contract)
	}
	for _, tier := range slices.Sorted(maps.Keys(jobs.Tiers)) {
		_, known := accounting.QOS[jobs.Tiers[tier].QOS]
		check(known, jobs.Tiers[tier].QOS, fmt.Sprintf("tiers.%s.qos", tier))
	}
	return models.Check{What: "The accounts and QOS that are named", Problem: strings.Join(problems, ". ")}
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
