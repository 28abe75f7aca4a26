package reservations

import (
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/site"
)

// margin is added to the longest that a job may run, for a controller or a worker that is away.
const margin = 15 * models.Minute

// siteState is all that is known of one site at one moment. Its methods are pure.
type siteState struct {
	now      models.Time
	site     *models.Site
	snapshot *plan.Snapshot
	cluster  site.Cluster
	// clusters are what was last stored of every site.
	clusters models.Clusters
	// bookings are those that are due to be secured here, and rows what is stored as secured, by booking.
	bookings []models.Booking
	rows     map[models.ID][]models.Reservation
	// closing is the maintenance that closes its nodes at the cluster.
	closing []models.Maintenance
	// logins go by person, members' by community, and companions' by booking.
	logins              map[models.ID]string
	members, companions map[models.ID][]string
	// seats are the sessions under way in the blocks that take no other jobs.
	seats []store.SeatJob
	// placeholders are the bookings' at the site, by their jobs' IDs, which nobody can choose.
	placeholders map[string]bookingsJob
	// shares has what some jobs have of each of their nodes, by their IDs.
	shares map[string][]site.Share
	// unknown are the bookings that reservations there are named for, and that are not stored.
	unknown map[models.ID]bool

	// What follows is derived by index.
	hosts  map[string]models.ID
	nodes  map[string]int
	actual map[string]*site.Reservation
	// jobsIn has the jobs of each of Berth's reservations.
	jobsIn map[string][]site.Job
}

// bookingsJob is a placeholder, with the booking whose it is.
type bookingsJob struct {
	models.Placeholder
	booking models.ID
}

func (s *siteState) index() {
	inv := s.snapshot.Inventory
	s.hosts, s.nodes, s.actual, s.jobsIn = map[string]models.ID{}, map[string]int{}, map[string]*site.Reservation{}, map[string][]site.Job{}
	for id := range inv.HostsAt(s.site.ID).All() {
		s.hosts[inv.Host(id).Name] = id
	}
	for i, node := range s.cluster.Nodes {
		s.nodes[node.Name] = i
	}
	for i, r := range s.cluster.Reservations {
		if s.owns(r.Name) {
			s.actual[r.Name] = &s.cluster.Reservations[i]
		}
	}
	for i := range s.cluster.Jobs {
		if job := &s.cluster.Jobs[i]; job.Reservation != "" && s.owns(job.Reservation) {
			s.jobsIn[job.Reservation] = append(s.jobsIn[job.Reservation], *job)
		}
	}
}

func (s *siteState) owns(reservation string) bool {
	return strings.HasPrefix(reservation, site.NamePrefix(*s.site)) && (len(s.unknown) == 0 || !s.unknown[site.BookingOf(*s.site, reservation)])
}

// node gives one that is down if the cluster has none of that name.
func (s *siteState) node(name string) site.Node {
	if i, found := s.nodes[name]; found {
		return s.cluster.Nodes[i]
	}
	return site.Node{Name: name, Down: "Slurm has no such node"}
}

func (s *siteState) hostsNamed(names []string) models.HostSet {
	var ids []models.ID
	for _, name := range names {
		if id, known := s.hosts[name]; known {
			ids = append(ids, id)
		}
	}
	return models.HostsOf(ids...)
}

// inBerthsCores gives some of a node's real cores as the inventory counts them, which may take each thread for a core.
func (s *siteState) inBerthsCores(host *models.Host, cores int) int {
	return cores * max(1, host.Cores/max(1, s.node(host.Name).Cores))
}

// whole reports whether a reservation at the site has all of its nodes' cores.
func (s *siteState) whole(r *site.Reservation) bool {
	cores := 0
	for _, name := range r.Nodes {
		cores += s.node(name).Cores
	}
	return r.Cores >= cores
}

func (s *siteState) onHeadroom(host models.ID) bool {
	_, kept := slices.BinarySearch(s.site.Settings.Headroom.Hosts, s.snapshot.Inventory.Host(host).Name)
	return kept
}

// lead is how long ahead a reservation must exist for no job to run into it. Zero is at once.
// Every partition of Berth's hosts counts, lent or not, since jobs come through them all.
func (s *siteState) lead() (longest models.Seconds) {
	for _, partition := range s.cluster.Partitions {
		if len(s.hosts) > 0 && !s.reachesHosts(partition) {
			continue
		}
		if partition.MaxTime == 0 {
			return 0
		}
		longest = max(longest, partition.MaxTime)
	}
	return longest + margin
}

func (s *siteState) reachesHosts(partition models.Partition) bool {
	return slices.ContainsFunc(s.cluster.Nodes, func(n site.Node) bool { return s.hosts[n.Name] != 0 && slices.Contains(n.Partitions, partition.Name) })
}

// isOpen reports whether a node is in a lent partition that starts jobs.
func (s *siteState) isOpen(node site.Node) bool {
	return slices.ContainsFunc(s.cluster.Partitions, func(p models.Partition) bool {
		return p.Closed == "" && slices.Contains(node.Partitions, p.Name) && s.site.Settings.Slurm.Lends([]string{p.Name})
	})
}

// partitionOf gives a lent partition that has all of some nodes, if there is one: the default, if it can.
func (s *siteState) partitionOf(nodes []string) (found models.Partition) {
	for _, partition := range s.cluster.Partitions {
		lacks := func(name string) bool { return !slices.Contains(s.node(name).Partitions, partition.Name) }
		if s.site.Settings.Slurm.Lends([]string{partition.Name}) && !slices.ContainsFunc(nodes, lacks) && (found.Name == "" || partition.Default) {
			found = partition
		}
	}
	return found
}

// holdsHere gives a booking's current holds on the site's hosts.
func (s *siteState) holdsHere(b *models.Booking) []models.Hold {
	return slices.DeleteFunc(b.Current(), func(h models.Hold) bool { return h.SiteID != s.site.ID || h.PoolID != 0 })
}

func (s *siteState) ahead() models.Span { return models.Span{Start: s.now, End: models.Forever} }
