package quote

import (
	"cmp"
	"fmt"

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
	case g.Endless || b != nil && b.Endless():
		return fmt.Sprintf("queued work is a Slurm job at %s, and needs a time limit; give a length", site.Name)
	case site.Claims():
		return ""
	case b != nil && !b.IsJob():
		return site.Name + " reserves nothing for queued work"
	}
	return g.WhyNotOneJob(g.Snapshot.Inventory, site)
}

// outlastsJobsAt reports whether the order would be a job that the site never starts. One that is running can be given more time.
func (g gate) outlastsJobsAt(site *models.Site) bool {
	longest, isJob := site.LongestJob(g.PaidBy.Tier), g.IsSession() || g.Queued || site.Claims()
	return longest > 0 && isJob && g.Duration+g.Recipe.Startup > longest && (g.changing == nil || !g.changing.State.Underway())
}

// lookPastOthers lets work join a Slurm site's own queue though the time limits of the jobs there leave no room in sight. Few run that long.
func (q *Quoter) lookPastOthers() {
	if !q.Queued || len(q.Parts) != 1 || q.changing != nil {
		return
	}
	inv := q.Snapshot.Inventory
	if site := inv.SiteNamed(q.Parts[0].Site); site != nil && site.Driver.HasOwnQueue() && q.WhyNotOneJob(inv, site) == "" {
		if _, found := q.fit(q.Starts()); !found {
			q.Snapshot = q.Snapshot.Ignoring(site.ID, inv.HostsAt(site.ID))
		}
	}
}

// Job judges one queued booking that is, or is to be, an ordinary job.
type Job struct {
	*Quoter
	Booking *models.Booking
	Site    *models.Site
}

// Span is the time that it would have if it got its nodes now.
func (j *Job) Span() models.Span {
	lead := j.Site.Boot() + j.startup(j.Site)
	for _, pool := range j.HeldPools {
		lead = max(lead, pool.Rules.SetUp)
	}
	return models.SpanOf(j.Now.Add(lead), j.Duration)
}

// Offer prices it for some hosts, and says which rule keeps it from having them now, if any does.
func (j *Job) Offer(span models.Span, size models.Size, memoryCores decimal.Decimal) (offer models.Offer, why string, err error) {
	if offer, err = j.price(plan.Fit{Span: span, Parts: []plan.Usage{{Site: j.Site, Cores: size.Cores, GPUs: size.GPUs, MemoryCores: memoryCores}}}); err != nil {
		return offer, "", err
	}
	if first, _ := j.Starts(); first > span.Start {
		return offer, j.PaidBy.Name + " has not begun", nil
	}
	if shortages := j.Judge(&offer).Shortages; shortages != nil {
		return offer, "not enough " + shortages[0].String(), nil
	}
	for _, pool := range j.HeldPools {
		if j.Snapshot.FreeInPool(*pool, pool.Held(span)) < j.Pools[pool.Name] {
			return offer, "not enough of " + pool.Name + " is free for its whole length", nil
		}
	}
	return offer, "", nil
}

// HeldBack gives what of its site's keeps a job from being submitted.
func (j *Job) HeldBack(held models.Span, among models.HostSet, submitted []*models.Booking) string {
	inv := j.Snapshot.Inventory
	if among == nil {
		return "too many of the hosts that it could use are closed"
	}
	wanted := leastHosts(inv, j.Booking)
	for _, other := range submitted {
		if other.Queue.SiteID == j.Site.ID {
			wanted += leastHosts(inv, other)
		}
	}
	if wanted > j.Snapshot.LeftToLend(j.Site, held) {
		return j.Site.Name + " lends no more hosts at once"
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
