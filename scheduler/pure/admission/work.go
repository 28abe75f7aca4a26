package admission

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/berth-portal/berth/models"
)

// Resources gives what so many instances of a size take on some hosts of a class. A whole host is an instance of the host's size.
func Resources(class *models.Class, size models.Size, instances, hosts int) models.Resources {
	n := int64(instances)
	all := models.Resources{
		models.ResourceCPU: n * int64(class.Node.CPUs(size.Cores)), models.ResourceGPU: n * int64(size.GPUs), models.ResourceNode: int64(hosts),
	}
	if class.Node.UsualMemory > 0 {
		all[models.ResourceMemory] = n * int64(class.Node.MemoryOf(size)/models.MiB)
	}
	if class.GPUModel != "" {
		all[models.ResourceGPU+":"+strings.ToLower(class.GPUModel)] = all[models.ResourceGPU]
	}
	return all
}

// Unit is the size of one of the work's hosts or instances on a class.
func (w Work) Unit(class *models.Class) models.Size {
	if w.Part.Hosts > 0 {
		return class.Size
	}
	return w.Part.Size
}

// Jobs is how many it needs at once.
func (w Work) Jobs() int {
	if w.Submitting == JobEach {
		return w.Part.Hosts + w.Part.Instances
	}
	return 1
}

// needs are what the work would take if all of it were on one class. onNode is the least that a node must give it.
type needs struct{ job, onNode, all models.Resources }

func (s *standing) needsOf(work Work, class *models.Class) needs {
	size, amount, perHost := work.Unit(class), work.Part.Hosts+work.Part.Instances, 1
	if most := s.rules.MemoryIn(s.partition).Most(class.Node.CPUs(size.Cores)); work.Part.Hosts > 0 && most > 0 {
		size.Memory = min(size.Memory, most)
	}
	if work.Part.WholeHosts() == 0 {
		perHost = min(amount, timesInto(class, size), cmp.Or(s.mostOnNode(work, class), amount))
	}
	n := needs{all: Resources(class, size, amount, cmp.Or(work.Hosts, (amount+perHost-1)/perHost))}
	n.all[models.ResourceJobs] = int64(work.Jobs())
	n.onNode = Resources(class, size, 1, 1)
	n.job = n.onNode
	if work.Submitting == OneJob {
		n.job = n.all
	}
	return n
}

// mostOnNode is how many instances of one job the limits on a node allow, or zero if there are none. It is at least one.
func (s *standing) mostOnNode(work Work, class *models.Class) (most int) {
	if work.Submitting != OneJob || work.Part.WholeHosts() > 0 {
		return 0
	}
	one := Resources(class, work.Part.Size, 1, 1)
	limit := func(amount, each int64) {
		if each > 0 {
			times := int(max(1, amount/each))
			most = min(cmp.Or(most, times), times)
		}
	}
	for _, l := range s.limits() {
		if scopeOf(l.Name) == onNode {
			limit(l.Amount, one[l.Of])
		}
	}
	if memory := s.rules.MemoryIn(s.partition).MostPerNode; memory > 0 {
		limit(int64(memory/models.MiB), one[models.ResourceMemory])
	}
	return most
}

// nodeCores is how many of a node's cores all the partition's jobs together may have, or zero if that is all.
func (s *standing) nodeCores(class *models.Class) int {
	for _, c := range s.partition.Caps {
		if c.Name == "MaxCPUsPerNode" {
			return max(1, int(c.Amount)/class.Node.CPUs(1))
		}
	}
	return 0
}

// timesInto is how many instances an empty host takes.
func timesInto(class *models.Class, size models.Size) int {
	times := class.Cores / max(1, size.Cores)
	if memory := class.Node.MemoryOf(size); memory > 0 {
		times = min(times, int(class.Memory/memory))
	}
	if size.GPUs > 0 {
		times = min(times, class.GPUs/size.GPUs)
	}
	return max(1, times)
}

func (s *standing) checkWork(work Work, class *models.Class) *Breach {
	n := s.needsOf(work, class)
	if breach := s.checkShape(work, class, n); breach != nil {
		return breach
	}
	seat, ofSeat := work, n
	if work.Each != nil {
		seat.Part, seat.Hosts = work.Each.Instance(), 1
		ofSeat = s.needsOf(seat, class)
	}
	for _, l := range s.limits() {
		counted := ofSeat
		if l.IsCollective() {
			counted = n
		}
		if needed, breaks := l.brokenBy(work, counted); breaks {
			return breachOf(l, work, class, needed)
		}
	}
	return nil
}

func (s *standing) checkShape(work Work, class *models.Class, n needs) *Breach {
	name, part, memory := "Slurm's partition "+s.Partition, work.Part, s.rules.MemoryIn(s.partition)
	switch {
	case work.Unreserved && s.partition.NeedsReservation:
		return &Breach{fieldSite, name + " runs jobs only in reservations (ReqResv)", "book a time"}
	case part.Hosts > 0:
	case part.WholeHosts() == 0 && (s.partition.WholeNodes || s.rules.WholeNodes):
		return &Breach{"instances", name + " gives each job whole nodes (OverSubscribe=EXCLUSIVE)", "ask for whole hosts"}
	case memory.MostPerCPU > 0 && part.Memory > memory.Most(class.Node.CPUs(part.Cores)):
		return &Breach{"memory", fmt.Sprintf("%s gives at most %s for each CPU (MaxMemPerCPU)", name, memory.MostPerCPU), "ask for less memory, or for more cores"}
	case memory.MostPerNode > 0 && max(part.Memory, models.Bytes(n.onNode[models.ResourceMemory])*models.MiB) > memory.MostPerNode:
		return &Breach{"memory", fmt.Sprintf("%s gives a job at most %s on a node (MaxMemPerNode)", name, memory.MostPerNode), "ask for less memory"}
	}
	return nil
}

func (l Limit) brokenBy(work Work, n needs) (needed int64, breaks bool) {
	if l.Of == models.ResourceSeconds {
		// A reservation may outlast the jobs of its partition, as one for a course does.
		return int64(work.Length), int64(work.Length) > l.Amount && (work.Submitting != ByMembers || !l.ofPartition)
	}
	counted := n.all
	switch scope := scopeOf(l.Name); {
	case scope == onNode:
		counted = n.onNode
	case scope == inJob, scope == minutesInJob, scope == leastInJob && work.Submitting != ByMembers:
		counted = n.job
	}
	needed, known := counted[l.Of]
	switch scopeOf(l.Name) {
	case leastInJob:
		return needed, known && needed < l.Amount
	case minutesInJob:
		needed *= int64((work.Length + models.Minute - 1) / models.Minute)
		return needed, needed > l.Amount && work.Submitting != ByMembers
	}
	return needed, needed > l.Amount
}

func breachOf(l Limit, work Work, class *models.Class, needed int64) *Breach {
	b := &Breach{Field: "instances", Rule: fmt.Sprintf("%s, and this needs %s", l, l.Format(needed)), Advice: "ask for less"}
	if work.Part.Hosts > 0 {
		b.Field = "hosts"
	}
	switch scope := scopeOf(l.Name); {
	case l.Of == models.ResourceSeconds || scope == minutesInJob:
		b.Field, b.Advice = fieldDuration, "book less time"
		if work.Submitting != ByMembers && scope != minutesInJob {
			b.Rule += " with its start-up"
		}
	case scope == leastInJob:
		b.Advice = "ask for at least that"
	case l.Of == models.ResourceCPU && class.Node.Threads > 1:
		b.Rule += fmt.Sprintf(", at %d to a core", class.Node.Threads)
	}
	return b
}
