package quote

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/admission"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// onCluster is what one cluster's rules need to be told about an order.
type onCluster struct {
	// members are the logins of its community, if they stand in for an owner who has none, or it is a block.
	members []string
	// running are the jobs outside Berth that count towards the same limits.
	running []models.CappedJob
}

// readClusters reads that for each cluster to which the order could go.
func (o *Order) readClusters(ctx context.Context, view View) error {
	inv := view.Snapshot().Inventory
	o.clusters = nil
	for i := range inv.Sites {
		site := &inv.Sites[i]
		if !site.Driver.NeedsLogin() || !slices.ContainsFunc(o.Parts, func(p models.Part) bool { return p.Site == "" || p.Site == site.Name }) {
			continue
		}
		on, err := o.readCluster(ctx, view, site)
		if err != nil {
			return err
		}
		if o.clusters == nil {
			o.clusters = map[models.ID]onCluster{}
		}
		o.clusters[site.ID] = on
	}
	return nil
}

func (o *Order) readCluster(ctx context.Context, view View, site *models.Site) (on onCluster, err error) {
	login := o.logins[site.ID]
	if o.IsBlock() || login == "" && o.isForMembersAt(view.Snapshot().Inventory, site) {
		members, err := view.MembersAt(ctx, site.ID, o.community.ID, view.Now())
		if err != nil {
			return on, err
		}
		// Most of a community have the same rights, so one stands for all who do.
		tried := map[string]bool{}
		for _, member := range members {
			if rights := admission.RightsOf(site.Rules, member.Name); member.Name != "" && !tried[rights] {
				on.members, login, tried[rights] = append(on.members, member.Name), cmp.Or(login, member.Name), true
			}
		}
	}
	if login == "" || site.Rules == nil || o.Queued {
		return on, nil
	}
	submitting := submittingAt(view.Snapshot().Inventory, site, &o.Request)
	if filter, capped := admission.Reach(site.Rules, admission.AskerAt(site, login, o.contract, submitting)); capped {
		on.running, err = view.CappedJobs(ctx, site.ID, filter, max(view.Now(), o.Window.Start, o.Start.Add(-models.Hour)))
	}
	return on, err
}

// isForMembersAt reports whether someone with no login at a cluster may book there for those who have one. That is
// only a reservation, and never takes a part that names no site away from one that they could use themselves.
func (o *Order) isForMembersAt(inv *models.Inventory, site *models.Site) bool {
	isNamed := slices.ContainsFunc(o.Parts, func(p models.Part) bool { return p.Site == site.Name })
	isThere := o.changing != nil && slices.ContainsFunc(o.changing.Holds, func(h models.Hold) bool { return h.SiteID == site.ID })
	canUse := func(other models.Site) bool {
		return len(inv.ClassesAt(other.ID)) > 0 && (!other.Driver.NeedsLogin() || o.logins[other.ID] != "")
	}
	return submittingAt(inv, site, &o.Request) == admission.ByMembers && (isNamed || isThere || !slices.ContainsFunc(inv.Sites, canUse))
}

// loginsAt gives those of which one must be able to run the order.
func (g gate) loginsAt(site *models.Site) []string {
	if own := g.logins[site.ID]; own != "" {
		return append([]string{own}, g.clusters[site.ID].members...)
	}
	return g.clusters[site.ID].members
}

// submittingAt says how a request's parts become jobs at a cluster.
func submittingAt(inv *models.Inventory, site *models.Site, req *models.Request) admission.Submitting {
	switch {
	case req.Queued || site.Claims():
		return admission.OneJob
	case !req.IsSession() || !site.Runs(req.Application):
		return admission.ByMembers
	case hasJobEach(inv, req.Application):
		return admission.JobEach
	}
	return admission.OneJob
}

func hasJobEach(inv *models.Inventory, application string) bool {
	if application == "" {
		return false
	}
	named := session.Named(inv, application)
	return named != nil && !named.Recipe.Together
}

func workAt(inv *models.Inventory, site *models.Site, req *models.Request, part models.Part, length models.Seconds) admission.Work {
	return admission.Work{Part: part, Each: req.Each, Submitting: submittingAt(inv, site, req), Length: length, Unreserved: req.Queued || site.Claims()}
}

// jobLength is how long the order's jobs would run at a site.
func (g gate) jobLength(site *models.Site) models.Seconds {
	if !g.IsSession() {
		return g.Duration
	}
	return site.Boot() + g.startup(site) + g.Duration
}

// permitted gives what a cluster's rules leave of some classes for a part, and the rule that tells most about the rest.
func (g gate) permitted(part models.Part, site *models.Site, classes []*models.Class) (left plan.Narrowing, telling *admission.Breach) {
	work := workAt(g.snapshot.Inventory, site, &g.Request, part, g.jobLength(site))
	ways := map[*models.Class][]admission.Way{}
	var open []*models.Class
	for _, class := range classes {
		if g.IsBlock() && class.GPUs > 0 && class.Node.Shards < g.Each.PerGPU() {
			continue
		}
		for _, login := range g.loginsAt(site) {
			var breach *admission.Breach
			if ways[class], breach = admission.Ways(site, admission.AskerAt(site, login, g.contract, work.Submitting), work, class); breach == nil {
				open = append(open, class)
				left.MostOnHost, left.HostCores = leastSet(left.MostOnHost, ways[class][0].MostOnNode), leastSet(left.HostCores, ways[class][0].NodeCores)
				break
			}
			breach.Rule = g.withoutOthersLogin(site, login, breach.Rule)
			if telling == nil || telling.OfAccess() && !breach.OfAccess() {
				telling = breach
			}
		}
	}
	switch {
	case work.Submitting == admission.OneJob:
		left.Groups, left.Evenly = admission.Across(open, ways), site.Rules.EvenCores && !work.Unreserved
	case open != nil:
		left.Groups = [][]*models.Class{open}
	}
	return left, telling
}

// leastSet is the lower of two limits, of which zero is none.
func leastSet(a, b int) int { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// withoutOthersLogin keeps a rule from saying whose limits it gives, where a member's login stands in for the owner's.
func (g gate) withoutOthersLogin(site *models.Site, login, rule string) string {
	if g.logins[site.ID] == login {
		return rule
	}
	words := strings.Split(strings.ReplaceAll(rule, "the login "+login, login), " ")
	for i, word := range words {
		if strings.TrimSuffix(word, ",") == login {
			words[i] = "a member's login" + strings.TrimPrefix(word, login)
		}
	}
	return strings.Join(words, " ")
}

// narrow keeps a demand to what the clusters' rules allow. If that leaves a part nothing, the error is a *forbidden.
func (g gate) narrow(demand plan.Demand) (plan.Demand, error) {
	type reason struct {
		site   *models.Site
		breach *admission.Breach
	}
	var reasons [models.MaxParts]reason
	demand, part := demand.Narrowed(func(part int, site *models.Site, classes []*models.Class) plan.Narrowing {
		left, breach := g.permitted(g.Parts[part], site, classes)
		if r := &reasons[part]; r.breach == nil || r.breach.OfAccess() && breach != nil && !breach.OfAccess() {
			*r = reason{site, breach}
		}
		return left
	})
	if part < 0 {
		return demand, nil
	}
	breach := cmp.Or(reasons[part].breach, &admission.Breach{
		Field: "site", Rule: "one job cannot span Slurm's partitions, and none has enough nodes for this", Advice: "ask for fewer",
	})
	field := breach.Field
	if field != "duration" {
		field = fmt.Sprintf("parts[%d].%s", part, field)
	}
	f := &forbidden{gate: g, part: part}
	f.invalid.Add(field, "%s; %s", ruleAt(reasons[part].site, breach), breach.Advice)
	return demand, f
}

func ruleAt(site *models.Site, breach *admission.Breach) string {
	return "at " + site.Name + ", " + breach.Rule
}

// WayOf gives how a booking's part runs on some of its hosts, for the first of some logins that may run it there. If none may, it says why.
// Where no rules are known, it gives a way that names nothing.
func WayOf(inv *models.Inventory, b *models.Booking, contract *models.Contract, part int, site *models.Site, hosts models.HostSet, logins ...string) (admission.Way, *admission.Breach) {
	if site.Rules == nil {
		return admission.Way{}, nil
	}
	req := b.Again()
	work := workAt(inv, site, &req, b.Parts[part], b.Length())
	for _, h := range HoldsOfPart(b, part) {
		if b.IsSession() && !b.Unscheduled() {
			work.Length = max(work.Length, models.Seconds(b.End-h.Start))
		}
	}
	if p := b.PlaceholderOf(part); p != nil {
		work.Length = p.Length
	}
	breach := &admission.Breach{Rule: "there is no login that could use it"}
	for _, login := range logins {
		var way admission.Way
		if way, breach = admission.Common(site, admission.AskerAt(site, login, contract, work.Submitting), work, inv.ClassesOf(site.ID, hosts)); breach == nil {
			return way, nil
		}
	}
	return admission.Way{}, breach
}

// LongestJob is how long a cluster lets the jobs that Berth submits for a login run in a partition, or zero if there is no limit.
// Where the login may no longer run any, it is a second.
func LongestJob(site *models.Site, login string, contract *models.Contract, partition string) models.Seconds {
	if site.Rules == nil {
		return 0
	}
	asker := admission.AskerAt(site, login, contract, admission.OneJob)
	way, breach := admission.Access(site.Rules, asker, cmp.Or(asker.Partition, partition))
	if breach != nil {
		return 1
	}
	return way.Longest
}
