package quote

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/admission"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

func checkBlock(invalid *models.Invalid, req models.Request) {
	each := req.Each
	if each == nil {
		if req.OwnJobs {
			invalid.Add("own_jobs", "this is for a block; give each member's share, or leave it out")
		}
		return
	}
	checkAmount(invalid, "each.cores", each.Cores, 0)
	if each.Memory < 0 {
		invalid.Add("each.memory", "use a size such as 4GiB")
	}
	if _, _, ok := cmp.Or(each.GPUs, new(models.GPUCount)).Split(); !ok {
		invalid.Add("each.gpus", "use a whole number, or an equal part of one GPU for up to %d members, such as 0.5 or 0.25", models.MaxPerGPU)
	}
	switch {
	case req.Inside != 0:
		invalid.Add("each", "a block cannot be inside another; leave one of the two out")
	case req.Queued:
		invalid.Add("each", "a block needs a time that its members can count on; give a start")
	case len(req.Parts) == 0:
		invalid.Add("parts", "a block needs some hosts or instances to share out")
	case len(req.Run.Inputs) > 0 || req.Run.LeastWorkers != 0 || req.UserData != "":
		invalid.Add("each", "a block gives its members an application and a set-up, but no inputs, user data or least number of workers; leave those out")
	case slices.ContainsFunc(req.Parts, func(p models.Part) bool { return p.Tenancy == models.Dedicated || p.Tenancy == models.Alone }):
		invalid.Add("each", "a block has whole hosts or shared instances; ask for one of those")
	}
}

// withMemoryFor gives instances that name no memory as much as goes with their cores in a share.
func withMemoryFor(each models.Share, parts []models.Part) []models.Part {
	parts = slices.Clone(parts)
	for i := range parts {
		if p := &parts[i]; p.Instances > 0 && p.Memory == 0 {
			p.Memory = each.Memory * models.Bytes(p.Cores) / models.Bytes(cmp.Or(each.Cores, p.Cores))
		}
	}
	return parts
}

// unfitForBlock says why a site cannot have a block, if it cannot.
func (g gate) unfitForBlock(site *models.Site) string {
	hasShards := func(class models.Class) bool { return class.Node.Shards >= g.Each.PerGPU() }
	switch {
	case site.Claims():
		return site.Name + " cannot reserve, so it cannot keep a block for its members; choose another site"
	case g.Each.PerGPU() > 0 && site.Driver.Boots():
		return site.Name + " gives machines whole GPUs; give each member a whole one, or choose another site"
	case site.Rules != nil && !slices.ContainsFunc(g.snapshot.Inventory.ClassesAt(site.ID), hasShards):
		return fmt.Sprintf("Slurm at %s does not divide a GPU into %d shards; give each member more of one, or ask its operators", site.Name, g.Each.PerGPU())
	case g.HasProgram():
		return g.cannotRunBeside(site, nil)
	}
	return ""
}

// sizesOf gives what a fit has of each host. A part's instances count as being on one, where their hosts have not been chosen.
func sizesOf(inv *models.Inventory, parts []models.Part, fit plan.Fit) (sizes []models.Size) {
	for i, usage := range fit.Parts {
		for _, share := range usage.Shares {
			sizes = append(sizes, slices.Repeat([]models.Size{share.Class.Size}, share.Hosts)...)
		}
		for _, size := range inv.SizesHeld(usage.Instances) {
			sizes = append(sizes, size)
		}
		if usage.Shares == nil && usage.Instances == nil {
			sizes = append(sizes, parts[i].Times(parts[i].Instances))
		}
	}
	return sizes
}

// countSeats fills in what matters of the offer for a block or a seat. It refuses a block that is smaller than one share.
func (g gate) countSeats(offer *models.Offer, fit plan.Fit) error {
	if !g.IsBlock() && g.Inside == 0 {
		return nil
	}
	sizes := sizesOf(g.snapshot.Inventory, offer.Parts, fit)
	var all models.Size
	for _, size := range sizes {
		all = all.Plus(size)
	}
	offer.Memory = all.Memory
	if !g.IsBlock() {
		return nil
	}
	offer.Seats, offer.Members = g.Each.Seats(sizes), g.members
	if offer.Seats == 0 {
		has := models.Share{Cores: all.Cores, Memory: all.Memory, GPUs: new(models.GPUCount(all.GPUs))}
		return models.InvalidField("each", "a share of %s is larger than the block, which has %s; give each member less, or book more", g.Each, has)
	}
	return nil
}

// exceedsOwnQuota reports whether a block spends more than its owner could for themselves.
// Cores and GPUs at once count only where members submit their own jobs, since a share binds its owner otherwise.
func (g gate) exceedsOwnQuota(offer *models.Offer, limits []models.Limit) bool {
	whole, account := g.use(offer), g.account(offer)
	whole.Each = nil
	return slices.ContainsFunc(limits, func(l models.Limit) bool {
		_, breaks := account.Check(l, whole)
		isBound := !g.OwnJobs && (l.Measure == models.CoresAtOnce || l.Measure == models.GPUsAtOnce)
		return breaks && !isBound && l.Quota.Level != models.CommunityQuota
	})
}

// WhyNoSeat names the rule of a cluster's that would keep a login from its share of a block there, if any would.
func WhyNoSeat(inv *models.Inventory, block *models.Booking, site *models.Site, login string) (why string) {
	work := admission.Work{Part: block.Each.Instance(), Submitting: admission.OneJob, Length: block.Length()}
	for _, class := range inv.ClassesOf(site.ID, models.HostsHeld(block.Current())) {
		_, breach := admission.Ways(site, admission.AskerAt(site, login, &block.Contract, work.Submitting), work, class)
		if breach == nil {
			return ""
		}
		why = breach.Rule
	}
	return why
}

// SetProgram gives a block another application or set-up for its members, if its sites can run that.
func SetProgram(snapshot *plan.Snapshot, b *models.Booking, application string, run models.Run) error {
	o := Order{Request: b.Again()}
	o.Application, o.Run = application, withUnixLines(run)
	var invalid models.Invalid
	checkRun(&invalid, o.Request)
	checkBlock(&invalid, o.Request)
	if invalid != nil {
		return invalid
	}
	if err := o.resolveApplication(snapshot.Inventory); err != nil {
		return err
	}
	for part := range b.Parts {
		if why := newGate(snapshot, 0, o).unfitForBlock(snapshot.Inventory.Site(b.SiteOf(part))); why != "" {
			return models.InvalidField("application", "%s", why)
		}
	}
	b.Application, b.Run = o.Application, o.Run
	return nil
}
