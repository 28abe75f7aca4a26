package charging

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
	"github.com/berth-portal/berth/scheduler/site"
)

// clockSlack is more than Berth's clock and a cluster's differ by, and less than job IDs take to come round again.
const clockSlack = models.Day

// charge is what one run costs, and whom.
type charge struct {
	models.JobRun
	models.Span
	person   models.Person
	contract *models.Contract
	cost     models.Credits
	coreTime models.Seconds
}

// chargesFor leaves out the runs that a booking pays for, and those of logins that are nobody's in Berth.
func (s *Service) chargesFor(ctx context.Context, inv *models.Inventory, at *models.Site, since models.Time, runs []site.Run) (charges []charge, _ error) {
	runs = slices.DeleteFunc(runs, func(run site.Run) bool {
		return run.End <= since || run.Length <= 0 || site.HasBookedNodes(*at, run.Reservation)
	})
	if len(runs) == 0 {
		return nil, nil
	}
	first := slices.MinFunc(runs, func(a, b site.Run) int { return cmp.Compare(a.Submitted, b.Submitted) })
	own, err := s.Store.OwnJobs(ctx, at.ID, first.Submitted.Add(-clockSlack))
	if err != nil {
		return nil, err
	}
	payers, err := readPayers(ctx, s.Store, at)
	if err != nil {
		return nil, err
	}
	nodes := nodesOf(inv, at)
	for _, run := range runs {
		if own[run.Job] >= run.Submitted.Add(-clockSlack) {
			continue
		}
		person, contract, err := payers.find(ctx, run)
		if err != nil {
			return nil, err
		}
		if contract == nil {
			continue
		}
		c := charge{JobRun: run.JobRun, Span: run.Span, person: person, contract: contract}
		c.Start = max(c.Start, since)
		if !contract.IsRenewal() {
			c.Start = max(c.Start, contract.Period.Start)
		}
		length, usage := min(run.Length, c.Length()), nodes.usageOf(at, run)
		if c.cost, err = pricing.Cost(pricing.PartItems(contract.Prices, usage), length); err != nil {
			return nil, fmt.Errorf("price job %s: %w", run.Job, err)
		}
		c.coreTime = models.Seconds(pricing.CountedCores(contract.Prices, usage)) * length
		charges = append(charges, c)
	}
	return charges, nil
}

// nodes has a cluster's by name, whether or not they are lent. One that is not has no memory.
type nodes map[string]*models.Host

func nodesOf(inv *models.Inventory, at *models.Site) nodes {
	all := nodes{}
	for _, group := range at.Rules.Nodes {
		host := &models.Host{Node: models.Node{Threads: group.Threads}}
		host.Cores = group.Cores
		for _, name := range group.Names {
			all[name] = host
		}
	}
	for name, id := range inv.AllHostIDs(at.ID) {
		if host := inv.Host(id); host.Node.Threads > 0 {
			all[name] = host
		}
	}
	return all
}

// usageOf counts a run as a booking's part is counted. Slurm keeps only a job's sums, so its nodes are taken to be equally full.
func (n nodes) usageOf(at *models.Site, run site.Run) plan.Usage {
	var whole models.Hardware
	cpus, knowsMemory := 0, at.Rules.CountsMemory
	for _, name := range run.Nodes {
		if host := n[name]; host != nil {
			whole.Cores, whole.Memory, cpus = whole.Cores+host.Cores, whole.Memory+host.Memory, cpus+host.Node.CPUs(host.Cores)
		}
		knowsMemory = knowsMemory && n[name] != nil && n[name].Memory > 0
	}
	usage := plan.Usage{Site: at, Cores: int(run.Resources[models.ResourceCPU]), GPUs: gpusOf(run.Resources), MemoryCores: decimal.Zero}
	if cpus == 0 {
		return usage
	}
	usage.Cores = (usage.Cores*whole.Cores + cpus - 1) / cpus
	if knowsMemory {
		memory := min(whole.Memory, models.Bytes(run.Resources[models.ResourceMemory])*models.MiB)
		usage.MemoryCores = whole.MemoryCores(models.Size{Cores: usage.Cores, Memory: memory})
	}
	return usage
}

// gpusOf allows for a cluster that tracks GPUs only by their models.
func gpusOf(resources models.Resources) int {
	var byModel int64
	for name, amount := range resources {
		if strings.HasPrefix(name, models.ResourceGPU+":") {
			byModel += amount
		}
	}
	return int(max(byModel, resources[models.ResourceGPU]))
}
