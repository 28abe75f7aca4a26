package reservations

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/session"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// nobody stands in where a reservation is for no one, since Slurm wants a user.
	nobody = "root"
	// standingFor is how far ahead headroom is kept. It is renewed when half of that is left.
	standingFor = 360 * models.Day
)

// want is a reservation that should exist.
type want struct {
	site.Reservation
	// booking is nil for the site's headroom, and for a closure.
	booking *models.Booking
	slots   []models.Slot
	// cores has how many it takes of each host, and is nil if it takes them whole.
	cores map[models.ID]int
	// padded says that it has more of some hosts than that.
	padded bool
	// putOff says that it starts when a closure ends, and not with its booking.
	putOff bool
	// longest and options are for the jobs that are submitted to it.
	longest models.Seconds
	options []string
}

// wants gives all that should exist: closures, headroom, and then the soonest.
func (s *siteState) wants() (wants []want) {
	if s.site.Claims() {
		return nil
	}
	for i := range s.bookings {
		wants = append(wants, s.wantsOf(&s.bookings[i])...)
	}
	slices.SortStableFunc(wants, func(a, b want) int { return cmp.Compare(a.Start, b.Start) })
	return slices.Concat(s.closures(), s.standing(), wants)
}

// standing keeps others' jobs off the headroom. It never changes for a session, whose own reservation lies over it.
func (s *siteState) standing() []want {
	w := want{Reservation: site.Reservation{
		Name: site.NamePrefix(*s.site) + "headroom", Span: models.SpanOf(s.now, standingFor), Users: []string{nobody}, IgnoresJobs: true,
	}}
	for _, name := range s.site.Settings.Headroom.Hosts {
		takenFirst := func(r site.Reservation) bool {
			return !s.owns(r.Name) && !r.Overlaps && r.End > s.now && slices.Contains(r.Nodes, name)
		}
		if s.hosts[name] != 0 && s.site.Settings.Slurm.Lends(s.node(name).Partitions) && !slices.ContainsFunc(s.cluster.Reservations, takenFirst) {
			w.Nodes = append(w.Nodes, name)
		}
	}
	if w.Nodes == nil {
		return nil
	}
	if actual := s.actual[w.Name]; actual != nil && actual.End > s.now.Add(standingFor/2) {
		w.End = actual.End
	}
	return []want{w}
}

func (s *siteState) wantsOf(b *models.Booking) (wants []want) {
	for part := range b.Parts {
		if b.SiteOf(part) == s.site.ID {
			wants = append(wants, s.wantsOfPart(b, part)...)
		}
	}
	if licences := s.licencesOf(b); licences != nil {
		if wants == nil {
			wants = []want{{Reservation: site.Reservation{Name: s.nameFor(b, site.LicencesSuffix), Span: b.Span}}}
		}
		wants[0].Licences = licences
	}
	users := s.usersOf(b)
	for i := range wants {
		wants[i].booking, wants[i].Users = b, s.withJobsOwners(wants[i].Name, users)
		wants[i].Attracts = b.OwnJobs
		s.startWhenOpen(&wants[i])
	}
	return slices.DeleteFunc(wants, func(w want) bool { return w.End <= max(w.Start, s.now) })
}

func (s *siteState) nameFor(b *models.Booking, suffix string) string {
	return fmt.Sprintf("%s%s-%s", site.NamePrefix(*s.site), b.ID, suffix)
}

// wantsOfPart takes headroom's nodes whole even for instances: reservations of
// cores that may overlap are all given the same cores, and wait for each other.
func (s *siteState) wantsOfPart(b *models.Booking, part int) (wants []want) {
	var whole, shared []models.Slot
	for _, slot := range b.Slots() {
		switch {
		case slot.Part != part:
		case b.Parts[part].WholeHosts() > 0 || s.onHeadroom(slot.HostID):
			whole = append(whole, placeOf(slot))
		default:
			shared = append(shared, placeOf(slot))
		}
	}
	name := s.nameFor(b, fmt.Sprint(part+1))
	if shared != nil {
		wants = s.coreWants(b, name, shared)
	}
	if b.Parts[part].WholeHosts() == 0 {
		name += "h"
	}
	for i, slots := range s.groupWholeHosts(b, whole) {
		w := want{Reservation: site.Reservation{Name: name}, slots: slots}
		if i > 0 {
			w.Name = fmt.Sprintf("%s.%d", name, i+1)
		}
		w.Overlaps = slices.ContainsFunc(slots, func(slot models.Slot) bool { return s.onHeadroom(slot.HostID) })
		wants = append(wants, w)
	}
	for i := range wants {
		wants[i].Span = s.spanOf(b, part)
		s.nameNodes(&wants[i], b.Parts[part])
		s.describeJobs(&wants[i], b, part)
	}
	return wants
}

func placeOf(slot models.Slot) models.Slot {
	return models.Slot{Part: slot.Part, Rank: slot.Rank, HostID: slot.HostID}
}

// coreWants keeps the reservations that are in use as they are, since their cores cannot be changed, and adds one for the slots that those lack.
func (s *siteState) coreWants(b *models.Booking, name string, slots []models.Slot) (wants []want) {
	part := slots[0].Part
	each := max(1, b.Parts[part].Cores)
	for _, row := range s.rows[b.ID] {
		if row.Cores != nil && row.Slots[0].Part == part && s.actual[row.Name] != nil && (b.State.Underway() || s.jobsIn[row.Name] != nil) {
			w := want{Reservation: site.Reservation{Name: row.Name}, cores: row.Cores}
			slots = w.take(slots, each, row.Covers)
			wants = append(wants, w)
		}
	}
	for i := range wants {
		slots = wants[i].take(slots, each, func(models.Slot) bool { return true })
	}
	for _, slots := range s.groupSlots(b, slots) {
		w := want{Reservation: site.Reservation{Name: name}, slots: slots, cores: map[models.ID]int{}}
		for n := 2; slices.ContainsFunc(wants, func(kept want) bool { return kept.Name == w.Name && kept.slots != nil }); n++ {
			w.Name = fmt.Sprintf("%s.%d", name, n)
		}
		for _, slot := range slots {
			w.cores[slot.HostID] += each
		}
		wants = append(wants, w)
	}
	return slices.DeleteFunc(wants, func(w want) bool { return w.slots == nil })
}

// groupSlots groups instances into reservations, whose hosts are in one partition. Where the cluster needs even cores, they have equally many slots.
// One job cannot span reservations, so its slots stay together.
func (s *siteState) groupSlots(b *models.Booking, slots []models.Slot) [][]models.Slot {
	count := map[models.ID]int{}
	if s.site.Rules.EvenCores && !s.isOneJob(b) {
		for _, slot := range slots {
			count[slot.HostID]++
		}
	}
	partitions := s.partitionsOf(b, slots)
	return grouped(slots, func(x, y models.ID) bool { return count[x] == count[y] && partitions[x] == partitions[y] })
}

// groupWholeHosts has one group, but for a session whose jobs are in several partitions.
func (s *siteState) groupWholeHosts(b *models.Booking, slots []models.Slot) [][]models.Slot {
	var partitions map[models.ID]string
	if b.IsSession() {
		partitions = s.partitionsOf(b, slots)
	}
	return grouped(slots, func(x, y models.ID) bool { return partitions[x] == partitions[y] })
}

func grouped(slots []models.Slot, areAlike func(x, y models.ID) bool) (groups [][]models.Slot) {
	for _, slot := range slots {
		i := slices.IndexFunc(groups, func(group []models.Slot) bool { return areAlike(group[0].HostID, slot.HostID) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], slot)
	}
	return groups
}

func (s *siteState) isOneJob(b *models.Booking) bool {
	if !b.IsSession() {
		return false
	}
	run, _ := session.New(s.snapshot.Inventory, b)
	return run.Recipe.Together
}

// take gives the want those of the chosen slots that its cores have room for, and gives back the rest.
func (w *want) take(slots []models.Slot, each int, chosen func(models.Slot) bool) (rest []models.Slot) {
	room := maps.Clone(w.cores)
	for _, slot := range w.slots {
		room[slot.HostID] -= each
	}
	for _, slot := range slots {
		if room[slot.HostID] >= each && chosen(slot) {
			w.slots, room[slot.HostID] = append(w.slots, slot), room[slot.HostID]-each
		} else {
			rest = append(rest, slot)
		}
	}
	slices.SortFunc(w.slots, func(a, b models.Slot) int { return cmp.Compare(a.Rank, b.Rank) })
	return rest
}

func (w *want) hosts() models.HostSet {
	ids := slices.Collect(maps.Keys(w.cores))
	for _, slot := range w.slots {
		ids = append(ids, slot.HostID)
	}
	return models.HostsOf(ids...)
}

// nameNodes lists them in the cluster's order, which is how it reads a list of cores.
func (s *siteState) nameNodes(w *want, part models.Part) {
	hosts := s.snapshot.Inventory.Hosts(w.hosts())
	slices.SortStableFunc(hosts, func(a, b models.Host) int { return cmp.Compare(s.nodes[a.Name], s.nodes[b.Name]) })
	for i, host := range hosts {
		w.Nodes = append(w.Nodes, host.Name)
		if w.cores != nil {
			cores := divided(w.cores[host.ID], s.inBerthsCores(&hosts[i], 1))
			w.CoresOn, w.Cores = append(w.CoresOn, cores), w.Cores+cores
		}
	}
	w.EvenCores = s.site.Rules.EvenCores
	if !w.EvenCores || w.cores == nil {
		return
	}
	// Told only their sum, Slurm spreads the cores in its own way, which does not suit every size of instance.
	most := slices.Max(w.CoresOn)
	w.padded = w.Cores < most*len(hosts)
	if slices.ContainsFunc(hosts, func(host models.Host) bool { return !host.FillsByCores(part.Size) }) {
		w.CoresOn, w.Cores = slices.Repeat([]int{most}, len(hosts)), most*len(hosts)
	}
	if s.site.Rules.ReservesGPUs {
		w.GPUs = slices.Max(slices.Collect(maps.Values(w.cores))) / max(1, part.Cores) * part.GPUs * len(hosts)
	}
}

// spanOf includes the time that a session needs to get ready.
func (s *siteState) spanOf(b *models.Booking, part int) models.Span {
	span := b.Span
	for _, h := range s.holdsHere(b) {
		if h.Part == part && b.IsSession() {
			span = models.Span{Start: min(span.Start, h.Start), End: max(span.End, h.End)}
		}
	}
	return span
}

// licencesOf gives those of a booking's pools that are this site's to secure.
func (s *siteState) licencesOf(b *models.Booking) (licences map[string]int) {
	for _, h := range b.Current() {
		if pool := s.snapshot.Inventory.Pool(h.PoolID); pool != nil && s.has(s.site, pool) && s.keeperOf(b, pool) == s.site.ID {
			if licences == nil {
				licences = map[string]int{}
			}
			licences[s.site.Settings.Slurm.LicenceFor(pool)] += h.Amount
		}
	}
	return licences
}

// keeperOf gives the pool's own site if that has the licence, or else the first of the booking's clusters that has.
func (s *siteState) keeperOf(b *models.Booking, pool *models.Pool) models.ID {
	sites := []models.ID{pool.SiteID}
	for part := range b.Parts {
		sites = append(sites, b.SiteOf(part))
	}
	for _, id := range sites {
		if at := s.snapshot.Inventory.Site(id); at != nil && s.has(at, pool) && !at.Claims() {
			return id
		}
	}
	return 0
}

// has reports whether a cluster counts a pool among its licences.
func (s *siteState) has(at *models.Site, pool *models.Pool) bool {
	totals := s.clusters[at.ID].Licences
	if at.ID == s.site.ID {
		totals = s.cluster.Licences
	}
	return at.Driver.MakesReservations() && totals[at.Settings.Slurm.LicenceFor(pool)] > 0
}
