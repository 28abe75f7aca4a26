package reservations

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
	"github.com/berth-portal/berth/scheduler/site"
)

func (p *pass) readMaintenance(ctx context.Context) error {
	planned, err := p.Store.MaintenanceDuring(ctx, p.ahead())
	p.closing = slices.DeleteFunc(planned, func(m models.Maintenance) bool {
		return !m.ClosesCluster || m.SiteID != p.site.ID || !p.site.CanClose()
	})
	return err
}

// closures keep everyone's jobs off the hosts that are under maintenance. Each is wanted
// at once, however far ahead, so that the cluster's own users see it coming.
func (s *siteState) closures() (wants []want) {
	for _, m := range s.closing {
		if w := s.closureFor(m); w.Nodes != nil && w.End > s.now {
			wants = append(wants, w)
		}
	}
	return wants
}

func (s *siteState) closureFor(m models.Maintenance) want {
	w := want{Reservation: site.Reservation{
		Name: site.ClosureName(*s.site, m.ID), Span: m.Span, Users: []string{nobody}, Closes: true, IgnoresJobs: true,
	}}
	w.Nodes, _ = s.nodesOf(m)
	// The cluster's administrators may let themselves in, to try the nodes out.
	if actual := s.actual[w.Name]; actual != nil {
		w.Users = actual.Users
	}
	return w
}

// nodesOf tells the hosts that the cluster has from the rest, for which Slurm would refuse the whole reservation.
func (s *siteState) nodesOf(m models.Maintenance) (nodes, unknown []string) {
	inv := s.snapshot.Inventory
	for _, name := range inv.HostNames(m.Hosts.Intersect(inv.HostsAt(s.site.ID))) {
		if _, found := s.nodes[name]; found {
			nodes = append(nodes, name)
		} else {
			unknown = append(unknown, name)
		}
	}
	return nodes, unknown
}

// isKeptByJobs reports whether a reservation has outlived its maintenance, and cannot be removed since it has jobs.
func (s *siteState) isKeptByJobs(r *site.Reservation) bool {
	id := site.MaintenanceOf(r.Name)
	return id != 0 && s.jobsIn[r.Name] != nil && !slices.ContainsFunc(s.closing, func(m models.Maintenance) bool { return m.ID == id })
}

// closedTimes gives when some of a want's hosts are closed, in order.
func (s *siteState) closedTimes(w *want) []models.Span {
	var spans []models.Span
	for _, m := range s.closing {
		if m.Hosts.Shared(w.hosts()) > 0 {
			spans = append(spans, m.Span)
		}
	}
	return joined(spans)
}

// Slurm makes no reservation of cores that overlaps a closure, though it keeps one that it has, and extends it across.
// So a stranded booking's is made for the first time that is open, and is then given its true end.

// startWhenOpen puts a want off until the closure that covers its start is over, unless the cluster has it already.
func (s *siteState) startWhenOpen(w *want) {
	if w.cores == nil {
		return
	}
	if actual := s.actual[w.Name]; actual != nil && s.sameStart(w, actual) && s.canUpdate(w, actual) {
		return
	}
	for _, closed := range s.closedTimes(w) {
		if closed.Contains(max(w.Start, s.now)) {
			w.Start, w.putOff = closed.End, true
		}
	}
}

// firstEnd is the end that a want can be made with.
func (s *siteState) firstEnd(w *want) models.Time {
	if w.cores == nil {
		return w.End
	}
	for _, closed := range s.closedTimes(w) {
		if closed.Start > max(w.Start, s.now) {
			return min(w.End, closed.Start)
		}
	}
	return w.End
}

// closuresSeen says how each closure stands, with the reasons for which the pass has given some up.
func (s *siteState) closuresSeen(problems map[string]string) (seen map[models.ID]models.Closure) {
	seen = map[models.ID]models.Closure{}
	for name := range s.actual {
		if id := site.MaintenanceOf(name); id != 0 {
			seen[id] = models.Closure{Name: name, Problem: problems[name]}
		}
	}
	for _, m := range s.closing {
		w := s.closureFor(m)
		_, unknown := s.nodesOf(m)
		seen[m.ID] = models.Closure{
			Name: w.Name, Span: m.Span, Hosts: m.Hosts, Made: s.serves(&w), Unknown: hostlist.Compress(unknown), Problem: problems[w.Name],
		}
	}
	if len(seen) == 0 {
		return nil
	}
	return seen
}
