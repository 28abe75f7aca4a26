package reservations

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// share is what a job or a reservation has of one of Berth's hosts. Its cores are as the inventory counts them.
type share struct {
	host models.ID
	models.Size
	// sharedGPUs are the numbers of those of which it has shards.
	sharedGPUs []int
}

func (s *siteState) useOfReservation(r *site.Reservation) use {
	u := use{licences: r.Licences}
	if s.whole(r) {
		u.hosts = s.hostsNamed(r.Nodes)
		return u
	}
	for _, name := range r.Nodes {
		if host := s.snapshot.Inventory.Host(s.hosts[name]); host != nil {
			cores := cmp.Or(r.Spread[name], divided(r.Cores, len(r.Nodes)))
			u.shares = append(u.shares, share{host: host.ID, Size: models.Size{Cores: s.inBerthsCores(host, cores), GPUs: divided(r.GPUs, len(r.Nodes))}})
		}
	}
	return u
}

// divided rounds up.
func divided[N int | int64](amount, among N) N { return (amount + among - 1) / among }

func (s *siteState) useOfJob(job *site.Job) use {
	u := use{Span: models.Span{End: job.End}, isJob: true}
	if job.Reservation == "" {
		u.licences = job.Licences // Otherwise they are counted with its reservation.
	}
	if s.fillsItsNodes(job) {
		u.hosts = s.hostsNamed(job.Nodes)
		return u
	}
	// A session on headroom has its nodes reserved whole, which Slurm refuses beside another's job.
	u.shares = slices.DeleteFunc(s.sharesOf(job), func(on share) bool {
		if s.onHeadroom(on.host) {
			u.hosts = u.hosts.Union(models.HostsOf(on.host))
		}
		return u.hosts.Has(on.host)
	})
	if job.Reservation == "" {
		return u
	}
	// Its cores are counted with its reservation, and so are its GPUs if that has any.
	i := slices.IndexFunc(s.cluster.Reservations, func(r site.Reservation) bool { return r.Name == job.Reservation })
	for j := range u.shares {
		if i >= 0 && s.cluster.Reservations[i].GPUs > 0 {
			u.shares[j].GPUs, u.shares[j].sharedGPUs = 0, nil
		}
		if i >= 0 && s.cluster.Reservations[i].End >= job.End {
			u.shares[j].Cores = 0
		}
	}
	return u
}

func (s *siteState) fillsItsNodes(job *site.Job) bool {
	cpus := 0
	for _, name := range job.Nodes {
		node := s.node(name)
		if node.Owned {
			return true
		}
		cpus += node.Cores * max(1, node.Threads)
	}
	return s.site.Rules.WholeNodes || job.Resources[models.ResourceCPU] >= int64(cpus)
}

// needsLayout reports whether a job's totals do not tell what it has of a host that could be offered.
func (s *siteState) needsLayout(job *site.Job) bool {
	_, isPlaceholder := s.placeholders[job.ID]
	if r := s.actual[job.Reservation]; !job.Running || isPlaceholder || r != nil && s.whole(r) {
		return false
	}
	isUnclear := func(name string) bool {
		// A job with shards, or one at a cluster that does not track GPUs, seems to have none.
		mayHideGPUs := s.node(name).GPUs > 0 && job.Resources[models.ResourceGPU] == 0
		return s.hosts[name] != 0 && (len(job.Nodes) > 1 || mayHideGPUs) && s.node(name).Down == "" && s.node(name).Drained == ""
	}
	return slices.ContainsFunc(job.Nodes, isUnclear) && !s.fillsItsNodes(job)
}

// agrees reports whether a layout adds up to a job's totals. One that does not is of a job that has changed, or is another's text.
func agrees(job *site.Job, layout []site.Share) bool {
	var memory models.Bytes
	gpus := 0
	for _, on := range layout {
		memory, gpus = memory+on.Memory, gpus+on.GPUs
	}
	tracked := job.Resources[models.ResourceGPU]
	return slices.EqualFunc(layout, job.Nodes, func(on site.Share, name string) bool { return on.Node == name && on.CPUs > 0 }) &&
		memory <= models.Bytes(job.Resources[models.ResourceMemory])*models.MiB && (tracked == 0 || tracked == int64(gpus))
}

// sharesOf spreads a job evenly if its layout is not known.
func (s *siteState) sharesOf(job *site.Job) (shares []share) {
	layout, nodes, listed := s.shares[job.ID], int64(len(job.Nodes)), int64(0)
	for _, on := range layout {
		listed += int64(on.CPUs)
	}
	for i, name := range job.Nodes {
		host := s.snapshot.Inventory.Host(s.hosts[name])
		if host == nil {
			continue
		}
		cpus := divided(job.Resources[models.ResourceCPU], nodes)
		on := share{host: host.ID}
		on.Memory, on.GPUs = models.Bytes(divided(job.Resources[models.ResourceMemory], nodes))*models.MiB, int(divided(job.Resources[models.ResourceGPU], nodes))
		if layout != nil {
			cpus = divided(int64(layout[i].CPUs)*job.Resources[models.ResourceCPU], listed)
			on.Memory, on.GPUs, on.sharedGPUs = layout[i].Memory, layout[i].GPUs, layout[i].SharedGPUs
		}
		on.Cores = s.inBerthsCores(host, divided(int(cpus), max(1, s.node(name).Threads)))
		if !s.site.Rules.CountsMemory {
			on.Memory = 0
		}
		shares = append(shares, on)
	}
	return shares
}

// padding is what one of Berth's reservations has beyond its booking's cores, where its nodes could not each be given their own number.
func (s *siteState) padding(r *site.Reservation) (shares []share) {
	row := s.rowOf(r.Name)
	if row == nil {
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(row.Cores)) {
		host := s.snapshot.Inventory.Host(id)
		if extra := s.inBerthsCores(host, r.Spread[host.Name]) - row.Cores[id]; extra >= s.inBerthsCores(host, 1) {
			shares = append(shares, share{host: id, Size: models.Size{Cores: extra, GPUs: extra * r.GPUs / s.inBerthsCores(host, r.Cores)}})
		}
	}
	return shares
}

func (s *siteState) rowOf(reservation string) *models.Reservation {
	return models.Find(s.rows[site.BookingOf(*s.site, reservation)], func(row *models.Reservation) bool { return row.Name == reservation })
}

// beyondBookings gives the memory and the GPUs that members' jobs have taken in a reservation of cores, over what its booking holds.
func (s *siteState) beyondBookings() (uses []use) {
	jobsOf := map[models.ID][]use{}
	for _, name := range slices.Sorted(maps.Keys(s.jobsIn)) {
		row := s.rowOf(name)
		for i := range s.jobsIn[name] {
			if job := &s.jobsIn[name][i]; job.Running && row != nil && row.Cores != nil {
				jobsOf[row.BookingID] = append(jobsOf[row.BookingID], use{Span: models.Span{End: min(job.End, row.End)}, shares: s.sharesOf(job), isJob: true})
			}
		}
	}
	if len(jobsOf) == 0 {
		return nil
	}
	booked := s.bookedNow()
	for _, id := range slices.Sorted(maps.Keys(jobsOf)) {
		left := booked[id]
		for _, u := range longestFirst(jobsOf[id]) {
			// The jobs on a host that their booking has left are being cancelled.
			u.shares = slices.DeleteFunc(u.shares, func(on share) bool { return left[on.host] == nil })
			for i := range u.shares {
				on := &u.shares[i]
				on.Cores, on.sharedGPUs = 0, nil
				on.Size = beyond(on.Size, left[on.host])
			}
			uses = append(uses, u)
		}
	}
	return uses
}

// bookedNow gives what each booking's instances have of each host.
func (s *siteState) bookedNow() map[models.ID]map[models.ID]*models.Size {
	booked := map[models.ID]map[models.ID]*models.Size{}
	for h := range s.snapshot.HostHolds(s.site.ID, models.SpanOf(s.now, 1)) {
		if h.BookingID == 0 || h.Instances == 0 {
			continue
		}
		if booked[h.BookingID] == nil {
			booked[h.BookingID] = map[models.ID]*models.Size{}
		}
		for id := range h.Hosts.All() {
			memory := s.snapshot.Inventory.Host(id).Node.MemoryOf(h.Size)
			booked[h.BookingID][id] = &models.Size{Memory: models.Bytes(h.Instances) * memory, GPUs: h.Instances * h.GPUs}
		}
	}
	return booked
}

func longestFirst(uses []use) []use {
	slices.SortStableFunc(uses, func(a, b use) int { return cmp.Compare(b.End, a.End) })
	return uses
}

// beyond takes as much of a size from an allowance as that has, and gives the rest.
func beyond(size models.Size, allowance *models.Size) models.Size {
	taken := models.Size{Cores: min(size.Cores, allowance.Cores), Memory: min(size.Memory, allowance.Memory), GPUs: min(size.GPUs, allowance.GPUs)}
	allowance.Cores, allowance.Memory, allowance.GPUs = allowance.Cores-taken.Cores, allowance.Memory-taken.Memory, allowance.GPUs-taken.GPUs
	return models.Size{Cores: size.Cores - taken.Cores, Memory: size.Memory - taken.Memory, GPUs: size.GPUs - taken.GPUs}
}

// busyShares gives a hold for each host and span of which others have a part. They use first what a node has beyond what is lent of it.
func (s *siteState) busyShares(uses []use) (holds []models.Hold) {
	type timed struct {
		models.Span
		*share
	}
	byHost := map[models.ID][]timed{}
	for _, u := range uses {
		for i := range u.shares {
			byHost[u.shares[i].host] = append(byHost[u.shares[i].host], timed{u.Span, &u.shares[i]})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byHost)) {
		shares, unlent, hosts, first := byHost[id], s.unlent(id), models.HostsOf(id), len(holds)
		slices.SortStableFunc(shares, func(a, b timed) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End)) })
		var sharedGPUs []int
		for _, on := range shares {
			size := on.Size
			// Several jobs may have shards of one GPU, which is taken until the last of them ends.
			for _, gpu := range on.sharedGPUs {
				if !slices.Contains(sharedGPUs, gpu) {
					sharedGPUs, size.GPUs = append(sharedGPUs, gpu), size.GPUs+1
				}
			}
			size = beyond(size, &unlent)
			switch last := len(holds) - 1; {
			case size == models.Size{}:
			case last >= first && holds[last].Span == on.Span:
				h := &holds[last]
				h.Cores, h.Memory, h.GPUs = h.Cores+size.Cores, h.Memory+size.Memory, h.GPUs+size.GPUs
			default:
				holds = append(holds, models.Hold{Outside: true, ReporterID: s.site.ID, SiteID: s.site.ID, Span: on.Span, Hosts: hosts, Instances: 1, Size: size})
			}
		}
	}
	return holds
}

// unlent is what a node has beyond its host in the inventory.
func (s *siteState) unlent(id models.ID) models.Size {
	host := s.snapshot.Inventory.Host(id)
	node := s.node(host.Name)
	return models.Size{Cores: max(0, node.Cores-host.Cores), Memory: max(0, node.Memory-host.Memory), GPUs: max(0, node.GPUs-host.GPUs)}
}
