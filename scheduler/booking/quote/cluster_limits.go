package quote

import (
	"context"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/admission"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// classUsesOf gives what one part of a fit has of a cluster's classes.
func classUsesOf(inv *models.Inventory, part int, usage plan.Usage) []models.ClassUse {
	if usage.Site.Rules == nil {
		return nil
	}
	uses := inv.ClassUses(usage.Instances...)
	for _, share := range usage.Shares {
		uses = append(uses, models.ClassUse{Class: share.Class, Slots: share.Hosts, Hosts: share.Hosts})
	}
	for i := range uses {
		uses[i].Part = part
	}
	return uses
}

// clusterTrial is an offer's hosts at one cluster, tried against its rules for one login.
type clusterTrial struct {
	gate
	site  *models.Site
	login string
	parts []models.Part
	uses  []models.ClassUse
	// span is that of its jobs.
	span models.Span
	// olderOnly leaves out the bookings that were made after the one in hand, so that of two which no longer fit together, the later gives way.
	olderOnly bool
}

// judgeClusters holds the hosts that an offer would really have to their clusters' rules, with all else that the login runs there meanwhile.
// A job in Slurm's own queue waits for its turn under those.
func (g gate) judgeClusters(o *obstacles, offer *models.Offer) {
	if g.clusters == nil || g.Queued {
		return
	}
	inv := g.snapshot.Inventory
	for i := range inv.Sites {
		if found := g.tryCluster(&inv.Sites[i], offer, false); found.shortages != nil {
			o.shortages, o.notBefore = append(o.shortages, found.shortages...), max(o.notBefore, found.notBefore)
		}
	}
}

// tryCluster gives nothing if any of the order's logins could run it, and otherwise what is in the way of the first.
func (g gate) tryCluster(site *models.Site, offer *models.Offer, olderOnly bool) (first obstacles) {
	if site.Rules == nil {
		return first
	}
	t := clusterTrial{gate: g, site: site, parts: offer.Parts, uses: offer.Classes, span: offer.Span, olderOnly: olderOnly}
	t.span.Start = offer.End.Add(-g.jobLength(site))
	if b := g.changing; t.parts == nil && b != nil {
		t.parts = b.Parts
		if t.uses == nil {
			t.uses = g.snapshot.Inventory.ClassUses(b.Current()...)
		}
		for _, h := range b.Holds {
			if h.SiteID == site.ID && h.PoolID == 0 && b.IsSession() {
				t.span.Start = min(t.span.Start, h.Start)
			}
		}
	}
	t.uses = slices.DeleteFunc(slices.Clone(t.uses), func(use models.ClassUse) bool { return use.Class.SiteID != site.ID })
	if len(t.uses) == 0 {
		return first
	}
	for i, login := range g.loginsAt(site) {
		t.login = login
		found := t.run()
		if found.shortages == nil {
			return found
		}
		if i == 0 {
			first = found
		}
	}
	return first
}

// partNeed is what one part takes while it runs, and the way in which it does.
type partNeed struct {
	admission.Way
	models.Resources
}

func (t clusterTrial) run() (o obstacles) {
	var needs []partNeed
	for part := range t.parts {
		need, breach := t.needOf(part)
		if breach != nil {
			// On fewer hosts, which another time may have, it might be allowed.
			o.add(models.ShortageByRule(t.withoutOthersLogin(t.site, t.login, ruleAt(t.site, breach))), t.span.End)
			return o
		}
		if need.Resources != nil {
			needs = append(needs, need)
		}
	}
	var tried []admission.Limit
	for _, need := range needs {
		for _, limit := range need.Limits {
			if !slices.Contains(tried, limit) && (limit.IsCollective() || !t.IsBlock()) {
				tried = append(tried, limit)
				t.checkAtOnce(&o, limit, need.Way, needs)
			}
		}
	}
	return o
}

func (t clusterTrial) needOf(part int) (need partNeed, breach *admission.Breach) {
	inv := t.snapshot.Inventory
	work := workAt(inv, t.site, &t.Request, t.parts[part], t.span.Length())
	var classes []*models.Class
	slots := 0
	for _, use := range t.uses {
		if use.Part == part {
			classes, slots, work.Hosts = append(classes, use.Class), slots+use.Slots, work.Hosts+use.Hosts
			need.Resources = need.Plus(admission.Resources(use.Class, work.Unit(use.Class), use.Slots, use.Hosts))
		}
	}
	if classes == nil {
		return need, nil
	}
	// A session may have grown or shrunk since it was booked.
	work.Part.Hosts, work.Part.Instances = min(work.Part.Hosts, 1)*slots, min(work.Part.Instances, 1)*slots
	need.Resources[models.ResourceJobs] = int64(work.Jobs())
	asker := admission.AskerAt(t.site, t.login, t.contract, work.Submitting)
	if b := t.changing; b != nil && b.State.Underway() && b.IsSession() {
		// Its jobs stay in the partition that they are in.
		way, broken := WayOf(inv, b, t.contract, part, t.site, models.HostsHeld(HoldsOfPart(b, part)), t.login)
		if broken == nil && !slices.ContainsFunc(classes, func(class *models.Class) bool { return !slices.Contains(class.Node.Partitions, way.Partition) }) {
			asker.Partition = way.Partition
		}
	}
	need.Way, breach = admission.Common(t.site, asker, work, classes)
	return need, breach
}

func (t clusterTrial) checkAtOnce(o *obstacles, limit admission.Limit, way admission.Way, needs []partNeed) {
	var needed int64
	for _, need := range needs {
		if slices.Contains(need.Limits, limit) {
			needed += need.Resources[limit.Of]
		}
	}
	if needed == 0 {
		return
	}
	span := models.Span{Start: max(t.span.Start, t.now), End: t.span.End}
	related := t.related(span)
	if t.mostOf(limit.Of, related) <= limit.Amount-needed {
		return
	}
	var own models.HostSet
	for _, use := range t.uses {
		own = own.Union(use.On)
	}
	free, firstEnd := limit.Free(t.site.Rules, t.othersOf(related, way, span), span, t.snapshot.Inventory.HostNames(own))
	if needed <= free {
		return
	}
	what := limit.What()
	if limit.Of == models.ResourceMemory {
		what = "memory"
	}
	o.add(models.Shortage{
		What: what + " within the limits of " + t.site.Name, Needed: limit.Format(needed), Free: limit.Format(free), Span: span,
		Limit: t.withoutOthersLogin(t.site, t.login, limit.String()),
	}, firstEnd.Add(t.span.Length()-t.Duration))
}

// related gives the other bookings of the owner and of the community whose jobs could run during a span, at any site.
func (t clusterTrial) related(span models.Span) (uses []*models.Use) {
	// A session's jobs begin before it does.
	for use := range t.snapshot.Uses(models.Span{Start: span.Start, End: span.End.Add(models.Hour)}) {
		isLater := t.olderOnly && use.BookingID > t.changing.ID
		if (use.PersonID == t.owner || use.CommunityID == t.community.ID) && !isLater {
			uses = append(uses, use)
		}
	}
	return uses
}

// mostOf is no less than some bookings and the running jobs could have of a resource. Most limits are far above that, and need no look at hosts.
func (t clusterTrial) mostOf(resource string, bookings []*models.Use) (most int64) {
	perCore, perGPU := int64(1), int64(0)
	for _, class := range t.snapshot.Inventory.ClassesAt(t.site.ID) {
		switch {
		case resource == models.ResourceMemory:
			perCore = max(perCore, int64(class.Memory/models.MiB))
		case resource == models.ResourceCPU:
			perCore = max(perCore, int64(class.Node.Threads))
		case strings.HasPrefix(resource, models.ResourceGPU):
			perCore, perGPU = 0, 1
		}
	}
	for _, use := range bookings {
		most += perCore*int64(use.Cores) + perGPU*int64(use.GPUs)
	}
	for _, job := range t.clusters[t.site.ID].running {
		most += job.Resources[resource]
	}
	return most
}

// othersOf gives what else the login, and its community, run at the cluster during a span. Bookings are taken to run in the same way as the one in hand.
func (t clusterTrial) othersOf(bookings []*models.Use, way admission.Way, span models.Span) (uses []admission.Use) {
	for _, job := range t.clusters[t.site.ID].running {
		uses = append(uses, admission.Use{CappedJob: job})
	}
	if bookings == nil {
		return uses
	}
	related, counted := map[models.ID]*models.Use{}, map[models.ID]bool{}
	for _, use := range bookings {
		related[use.BookingID] = use
	}
	for h := range t.snapshot.HostHolds(t.site.ID, span) {
		if use := related[h.BookingID]; h.BookingID != 0 && use != nil {
			uses = append(uses, t.usesOfHold(h, use, way, !counted[h.BookingID])...)
			counted[h.BookingID] = true
		}
	}
	return uses
}

func (t clusterTrial) usesOfHold(h *models.Hold, booking *models.Use, way admission.Way, isFirst bool) (uses []admission.Use) {
	inv := t.snapshot.Inventory
	for _, use := range inv.ClassUses(*h) {
		size := h.Size
		if h.Instances == 0 {
			size = use.Class.Size
		}
		job := models.CappedJob{QOS: way.QOS, End: h.End, Resources: admission.Resources(use.Class, size, use.Slots, use.Hosts), Nodes: inv.HostNames(use.On)}
		if hasJobEach(inv, booking.Application) {
			job.Resources[models.ResourceJobs] = int64(use.Slots)
		} else if isFirst && uses == nil {
			job.Resources[models.ResourceJobs] = 1
		}
		if booking.PersonID == t.owner && booking.Each == nil {
			job.Login = t.login
		}
		if booking.CommunityID == t.community.ID {
			job.Account = way.Account
		}
		if partitions := use.Class.Node.Partitions; slices.Contains(partitions, way.Partition) {
			job.Partition = way.Partition
		} else if partitions != nil {
			job.Partition = partitions[0]
		}
		uses = append(uses, admission.Use{Start: h.Start, CappedJob: job})
	}
	return uses
}

// closureMatters is how soon a booking must start for a closed partition to be in its way. Most are open again within minutes.
const closureMatters = models.Hour

// reopened gives a site as it would be with all its partitions up.
func reopened(site *models.Site) *models.Site {
	open := *site
	if site.Rules != nil {
		open.Rules = new(*site.Rules)
		open.Rules.Partitions = slices.Clone(site.Rules.Partitions)
		for i := range open.Rules.Partitions {
			open.Rules.Partitions[i].Closed = ""
		}
	}
	return &open
}

// ClusterRisk says what a cluster's rules, as they now are, put in the way of a booking that has hosts there. It is the zero risk if nothing is.
func ClusterRisk(ctx context.Context, view View, b *models.Booking, site *models.Site) (risk models.ClusterRisk, _ error) {
	o, err := orderOf(ctx, view, b)
	if err != nil {
		return risk, err
	}
	g := newGate(view.Snapshot().Apply(models.Edit{Uncount: b.Counted}), view.Now(), o)
	risk.SiteID, risk.Since = site.ID, g.now
	if g.loginsAt(site) == nil {
		risk.Cause, risk.Reason = models.RiskRule, "there is no login at "+site.Name+" that could use it"
		return risk, nil
	}
	if b.Start > g.now.Add(closureMatters) {
		site = reopened(site)
	}
	shortages := g.tryCluster(site, &models.Offer{Span: b.Span}, true).shortages
	if shortages == nil {
		return models.ClusterRisk{}, nil
	}
	risk.Cause, risk.Reason = models.RiskRule, shortages[0].Limit
	if s := shortages[0]; s.What != "" {
		risk.Cause, risk.Reason = models.RiskLimit, "at "+site.Name+", "+s.Limit+", and other jobs or bookings may leave it too little of that"
	}
	return risk, nil
}
