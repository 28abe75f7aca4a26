package quote

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// cannotQueueAt says why a Slurm site cannot take queued work, if it cannot. Where nothing is
// reserved in any case, what is not one job waits in Berth's queue and then claims its nodes.
func (g gate) cannotQueueAt(site *models.Site) string {
	switch b := g.changing; {
	case b != nil && b.Claiming != nil && b.Claiming.HadTime:
		return ""
	case site.Settings.Slurm.ReserveOnly:
		return fmt.Sprintf("Berth may submit no jobs at %s; book a time there, or queue at another site", site.Name)
	case g.endless || b != nil && b.Endless():
		return fmt.Sprintf("queued work is a Slurm job at %s, and needs a time limit; give a length", site.Name)
	case site.Claims():
		return ""
	case b != nil && !b.IsJob():
		return site.Name + " reserves nothing for queued work"
	}
	return g.WhyNotOneJob(g.snapshot.Inventory, site)
}

// lookPastOthers lets work join a Slurm site's own queue though the time limits of the jobs there leave no room in sight. Few run that long.
func (q *Quoter) lookPastOthers() {
	if !q.Queued || len(q.Parts) != 1 || q.changing != nil {
		return
	}
	inv := q.snapshot.Inventory
	if site := inv.SiteNamed(q.Parts[0].Site); site != nil && site.Driver.HasOwnQueue() && q.WhyNotOneJob(inv, site) == "" {
		if _, found := q.fit(q.starts()); !found {
			q.snapshot = q.snapshot.Ignoring(site.ID, inv.HostsAt(site.ID))
		}
	}
}

// Job judges one queued booking that is, or is to be, an ordinary job.
type Job struct {
	*Quoter
	booking *models.Booking
	site    *models.Site
}

// NewJob gives models.Invalid if the booking can no longer be had.
func NewJob(ctx context.Context, view View, b *models.Booking) (*Job, error) {
	w, err := NewWaiter(ctx, view, b, func(models.ID) bool { return false })
	if err != nil {
		return nil, err
	}
	site := view.Snapshot().Inventory.Site(b.Queue.SiteID)
	if !site.Driver.HasOwnQueue() || view.Snapshot().Suited(b.Parts[0], site, models.Size{}, nil) == nil {
		return nil, models.InvalidField("parts", "%s has too few hosts like these in a Slurm queue", site.Name)
	}
	return &Job{w.q, b, site}, nil
}

// Placeholder gives the one to submit, or says what holds the job back. The others that have been submitted are still waiting.
func (j *Job) Placeholder(submitted []*models.Booking) (_ models.Placeholder, why string, _ error) {
	b := j.booking
	span, priced := j.span(), models.Size{Cores: b.Cores, GPUs: b.GPUs}
	held := models.Span{Start: j.now, End: span.End}
	among := j.among(priced, underMaintenance(j.snapshot, j.site.ID, held))
	_, why, err := j.offer(span, priced, decimal.Zero)
	return models.Placeholder{SiteID: j.site.ID, Among: among, Length: held.Length()}, cmp.Or(why, j.heldBack(held, among, submitted)), err
}

// among gives the hosts that Slurm may choose from, which are of one partition that the owner may use.
func (j *Job) among(priced models.Size, avoid models.HostSet) models.HostSet {
	part, inv := j.booking.Parts[0], j.snapshot.Inventory
	if j.site.Rules == nil {
		return j.snapshot.Suited(part, j.site, priced, avoid)
	}
	all := inv.HostsAt(j.site.ID)
	left, _ := j.permitted(part, j.site, inv.ClassesOf(j.site.ID, all))
	for _, classes := range left.Groups {
		forbidden := all
		for _, class := range classes {
			forbidden = forbidden.Without(class.Hosts)
		}
		if hosts := j.snapshot.Suited(part, j.site, priced, avoid.Union(forbidden)); hosts != nil {
			return hosts
		}
	}
	return nil
}

func underMaintenance(snapshot *plan.Snapshot, site models.ID, span models.Span) (hosts models.HostSet) {
	for h := range snapshot.HostHolds(site, span) {
		if h.MaintenanceID != 0 {
			hosts = hosts.Union(h.Hosts)
		}
	}
	return hosts
}

// Admit plans the booking on the nodes that Slurm has given its job, from now until the job's time limit, or says what keeps it from them.
func (j *Job) Admit(tasks map[string]int, until models.Time) (_ *Decision, hosts models.HostSet, why string, _ error) {
	b, span, inv := j.booking, j.span(), j.snapshot.Inventory
	// Where the partition allowed no slack, the moments until Berth saw it run come off its end.
	if until < span.End.Add(-min(models.Minute+j.site.Settings.Slurm.Poll(), j.Duration/2)) {
		return nil, nil, "too much of its job's time had passed before Berth could start it", nil
	}
	span.End = min(span.End, until)
	edit, hosts, fits := HoldGiven(j.snapshot, b, b.PlaceholderOf(0), tasks, models.Span{Start: j.now, End: span.End})
	if !fits {
		return nil, nil, "the nodes that its job got are booked, closed, or more than " + j.site.Name + " lends", nil
	}
	given := slices.DeleteFunc(slices.Clone(edit.Put), func(h models.Hold) bool { return h.BookingID != 0 })
	offer, why, err := j.offer(span, SizeOn(inv, b.Parts[0], hosts), inv.MemoryCores(given))
	for _, pool := range j.pools {
		edit.Put = append(edit.Put, models.Hold{Span: pool.Held(span), SiteID: pool.SiteID, PoolID: pool.ID, Amount: j.Pools[pool.Name]})
	}
	return &Decision{Offer: offer, Edit: edit}, hosts, why, err
}

// span is the time that it would have if it got its nodes now.
func (j *Job) span() models.Span {
	lead := j.site.Boot() + j.startup(j.site)
	for _, pool := range j.pools {
		lead = max(lead, pool.Rules.SetUp)
	}
	return models.SpanOf(j.now.Add(lead), j.Duration)
}

// offer prices it for some hosts, and says which rule keeps it from having them now, if any does.
func (j *Job) offer(span models.Span, size models.Size, memoryCores decimal.Decimal) (offer models.Offer, why string, err error) {
	if offer, err = j.price(plan.Fit{Span: span, Parts: []plan.Usage{{Site: j.site, Cores: size.Cores, GPUs: size.GPUs, MemoryCores: memoryCores}}}); err != nil {
		return offer, "", err
	}
	if first, _ := j.starts(); first > span.Start {
		return offer, j.contract.Name + " has not begun", nil
	}
	if shortages := j.judge(&offer).shortages; shortages != nil {
		return offer, "not enough " + shortages[0].String(), nil
	}
	for _, pool := range j.pools {
		if j.snapshot.FreeInPool(*pool, pool.Held(span)) < j.Pools[pool.Name] {
			return offer, "not enough of " + pool.Name + " is free for its whole length", nil
		}
	}
	return offer, "", nil
}

// heldBack gives what of its site's keeps a job from being submitted.
func (j *Job) heldBack(held models.Span, among models.HostSet, submitted []*models.Booking) string {
	inv := j.snapshot.Inventory
	if among == nil {
		return "too many of the hosts that it could use are closed"
	}
	wanted := leastHosts(inv, j.booking)
	for _, other := range submitted {
		if other.Queue.SiteID == j.site.ID {
			wanted += leastHosts(inv, other)
		}
	}
	if wanted > j.snapshot.LeftToLend(j.site, held) {
		return j.site.Name + " lends no more hosts at once"
	}
	return ""
}

// leastHosts is how many a job would be on, were it packed on its site's largest.
func leastHosts(inv *models.Inventory, b *models.Booking) int {
	largest := 1
	for _, class := range inv.ClassesAt(b.Queue.SiteID) {
		largest = max(largest, class.Cores)
	}
	return cmp.Or(b.Parts[0].WholeHosts(), (b.Cores+largest-1)/largest)
}
