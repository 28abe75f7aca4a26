package reservations

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/pure/admission"
)

// usersOf leaves out each login for which Slurm would refuse the whole reservation.
func (s *siteState) usersOf(b *models.Booking) []string {
	owner, users := s.logins[b.OwnerID], slices.Clone(s.members[b.CommunityID])
	if b.IsSession() {
		users = append(slices.Clone(s.companions[b.ID]), owner)
	}
	if isOnlyForSeats(b) {
		users = s.seatedLogins(b.ID)
	}
	users = slices.DeleteFunc(users, func(login string) bool {
		// An owner whose login is new is not kept waiting until it has been looked up.
		_, asked := s.site.Rules.Known[login]
		return login == "" || (asked || login != owner) && admission.WhyNotInReservation(s.site.Rules, login) != ""
	})
	if len(users) == 0 {
		return []string{nobody}
	}
	slices.Sort(users)
	return slices.Compact(users)
}

// withJobsOwners keeps whoever still has a job in a reservation. Slurm would refuse an update that left them out, and with it any extension.
func (s *siteState) withJobsOwners(reservation string, users []string) []string {
	actual := s.actual[reservation]
	for _, job := range s.jobsIn[reservation] {
		if i, listed := slices.BinarySearch(users, job.Login); !listed && actual != nil && slices.Contains(actual.Users, job.Login) {
			users = slices.Insert(slices.Clone(users), i, job.Login)
		}
	}
	return users
}

// wayOf gives how a part runs on some of its hosts: for its owner, or else for a member.
func (s *siteState) wayOf(b *models.Booking, part int, hosts models.HostSet) (admission.Way, bool) {
	logins := s.members[b.CommunityID]
	if owner := s.logins[b.OwnerID]; owner != "" && b.IsBlock() {
		logins = append([]string{owner}, logins...)
	} else if owner != "" {
		logins = []string{owner}
	}
	way, breach := quote.WayOf(s.snapshot.Inventory, b, &b.Contract, part, s.site, hosts, logins...)
	return way, breach == nil
}

// hasAll reports whether a partition has all of some hosts.
func (s *siteState) hasAll(partition string, hosts models.HostSet) bool {
	lacks := func(class *models.Class) bool { return !slices.Contains(class.Node.Partitions, partition) }
	return !slices.ContainsFunc(s.snapshot.Inventory.ClassesOf(s.site.ID, hosts), lacks)
}

// partitionsOf gives the partition of each of some slots' hosts, which are of one part. It gives nil if one serves them all.
func (s *siteState) partitionsOf(b *models.Booking, slots []models.Slot) (partitions map[models.ID]string) {
	if len(slots) == 0 {
		return nil
	}
	part, hosts := slots[0].Part, (&want{slots: slots}).hosts()
	classes := s.snapshot.Inventory.ClassesOf(s.site.ID, hosts)
	if len(classes) == 1 {
		return nil
	}
	if way, found := s.wayOf(b, part, hosts); found && s.hasAll(way.Partition, hosts) {
		return nil
	}
	partitions = map[models.ID]string{}
	for _, class := range classes {
		// It goes by the hosts alone once the rules have changed, so that reservations which are in use stay as they are.
		way, found := s.wayOf(b, part, class.Hosts)
		if !found {
			way.Partition = s.partitionOf(s.snapshot.Inventory.HostNames(class.Hosts.First(1))).Name
		}
		for id := range class.Hosts.Intersect(hosts).All() {
			partitions[id] = way.Partition
		}
	}
	return partitions
}

// describeJobs fills in how jobs are submitted to a want.
func (s *siteState) describeJobs(w *want, b *models.Booking, part int) {
	hosts := w.hosts()
	way, found := s.wayOf(b, part, hosts)
	if !found || !s.hasAll(way.Partition, hosts) {
		partition := s.partitionOf(w.Nodes)
		way.Partition, way.Longest = partition.Name, cmp.Or(way.Longest, partition.MaxTime)
	}
	w.Partition, w.longest = way.Partition, way.Longest
	jobs := s.site.Settings.Slurm.Jobs
	if way.IsUnusual && jobs.AccountOf(&b.Contract) == "" {
		w.options = append(w.options, "--account="+way.Account)
	}
	if qos := jobs.QOSOf(&b.Contract); qos != "" || way.IsUnusual {
		w.options = append(w.options, "--qos="+cmp.Or(qos, way.QOS))
	}
	each, node := b.Parts[part], &s.snapshot.Inventory.Host(w.slots[0].HostID).Node
	if b.IsBlock() {
		each = b.Each.Instance()
	}
	size := each.Size
	// A job that names no memory may be given all of its node's, and keep the next booking there waiting.
	if (w.cores != nil || b.IsBlock()) && s.site.Rules.CountsMemory {
		w.options = append(w.options, fmt.Sprintf("--mem-per-cpu=%dM", max(1, int(node.MemoryOf(size)/models.MiB)/node.CPUs(max(1, size.Cores)))))
	}
	if size.GPUs > 0 {
		w.options = append(w.options, "--gres="+node.Gres(each.GPUs, each.PerGPU))
	}
}
