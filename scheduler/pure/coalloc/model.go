package coalloc

import (
	"errors"
	"fmt"
	"slices"
)

// Joint allocation follows Blanco, Lérida, Cores and Guirado (doi:10.1007/s11227-011-0596-2). The run-time model is our own.

// Federation is the hosts and uplinks that jobs are placed over.
type Federation struct {
	Classes []Class
	// Uplinks has one for each site.
	Uplinks []Uplink
}

// Class is some hosts of one site and one speed. A host takes one task.
type Class struct {
	Site  int
	Speed float64
}

// Uplink is a site's way to the others, in Mb/s. One with no Capacity is never full.
type Uplink struct {
	Capacity float64
	// Load is from the jobs that run already.
	Load float64
}

// Job is some tasks that run together and talk to each other, all alike.
type Job struct {
	Tasks int
	// Base is its seconds on hosts of speed 1 at one site, of which the share Computing goes faster on faster hosts.
	Base, Computing float64
	// Bandwidth is what each task sends to the others, in Mb/s.
	Bandwidth  float64
	Splittable bool
	// Room is how many hosts of each class are free for its whole length, and none where it may not go.
	// A longer job has less, and what it takes is also taken from every job that has more.
	Room []int
	// Alone is set if it Overloads. It then shares its uplinks with nothing, and may exceed them.
	Alone bool
}

// Placement is a job's tasks in each class.
type Placement []int

// slack is the tolerance for rounding errors in sums of loads.
const slack = 1e-6

// Load is what some of the job's tasks, at one site, put on its uplink.
func (j *Job) Load(tasks int) float64 {
	if tasks == 0 || tasks == j.Tasks {
		return 0
	}
	return float64(tasks) * j.Bandwidth * float64(j.Tasks-tasks) / float64(j.Tasks-1)
}

// Stretch is its run time over its Base, given its slowest host's speed and the highest ratio of load to capacity on its uplinks.
func (j *Job) Stretch(speed, saturation float64) float64 {
	return j.Computing/speed + (1-j.Computing)*max(1, saturation)
}

// Saturation is the ratio of a load to the capacity.
func (u Uplink) Saturation(load float64) float64 {
	if u.Capacity == 0 {
		return 0
	}
	return load / u.Capacity
}

// Carry adds what a running job puts on each uplink. If that overloads any, the job has all that it uses to itself.
func (f *Federation) Carry(loads []float64) {
	alone := false
	for site, load := range loads {
		alone = alone || f.Uplinks[site].Saturation(load) > 1+slack
	}
	for site, load := range loads {
		u := &f.Uplinks[site]
		if alone && load > 0 {
			u.Load += max(load, u.Capacity)
		} else {
			u.Load += load
		}
	}
}

// bySite adds up a placement's tasks at each site.
func (f *Federation) bySite(p Placement) []int {
	tasks := make([]int, len(f.Uplinks))
	for c, n := range p {
		tasks[f.Classes[c].Site] += n
	}
	return tasks
}

// Slowest is the speed of a placement's slowest host.
func (f *Federation) Slowest(p Placement) (speed float64) {
	for c, n := range p {
		if n > 0 && (speed == 0 || f.Classes[c].Speed < speed) {
			speed = f.Classes[c].Speed
		}
	}
	return speed
}

// RunTime is a job's, in seconds, where no other job overloads its uplinks.
func (f *Federation) RunTime(j *Job, p Placement) float64 {
	saturation := 0.0
	for site, tasks := range f.bySite(p) {
		saturation = max(saturation, f.Uplinks[site].Saturation(j.Load(tasks)))
	}
	return j.Base * j.Stretch(f.Slowest(p), saturation)
}

// LongestStretch is the most that a job's can be on hosts of at least some speed.
func (f *Federation) LongestStretch(j *Job, speed float64) float64 {
	saturation := 0.0
	for _, u := range f.Uplinks {
		if j.Alone {
			saturation = max(saturation, u.Saturation(j.Load(j.Tasks/2)))
		}
	}
	return j.Stretch(speed, saturation)
}

// Overloads reports whether a job would overload an uplink however it were placed on some hosts of each class, with nothing else running.
func (f *Federation) Overloads(j Job, hosts []int) bool {
	idle := Federation{f.Classes, slices.Clone(f.Uplinks)}
	for i := range idle.Uplinks {
		idle.Uplinks[i].Load = 0
	}
	j.Room, j.Alone = hosts, false
	return j.Bandwidth > 0 && (&Problem{idle, []Job{j}}).best(make(Allocation, 1), 0) == nil
}

// takes is how much of an uplink's capacity is kept for some of a job's tasks.
func (u Uplink) takes(j *Job, tasks int) float64 {
	load := j.Load(tasks)
	switch {
	case u.Capacity == 0:
		return 0
	case j.Alone && load > 0:
		return u.Capacity
	}
	return load
}

// Problem is some jobs that are to start at once.
type Problem struct {
	Federation
	Jobs []Job
}

// Allocation has each job's placement.
type Allocation []Placement

// Total is the sum of the run times, which joint allocation minimises.
func (p *Problem) Total(a Allocation) (seconds float64) {
	for j, placement := range a {
		seconds += p.RunTime(&p.Jobs[j], placement)
	}
	return seconds
}

// check says what is wrong with an allocation. It shares no reasoning with the search or the program.
func (p *Problem) check(a Allocation) error {
	taken := make([]float64, len(p.Uplinks))
	for j := range p.Jobs {
		if err := p.checkHosts(a, j); err != nil {
			return fmt.Errorf("job %d %w", j+1, err)
		}
		for site, tasks := range p.bySite(a[j]) {
			if tasks != 0 && tasks != p.Jobs[j].Tasks && !p.Jobs[j].Splittable {
				return fmt.Errorf("job %d is split", j+1)
			}
			taken[site] += p.Uplinks[site].takes(&p.Jobs[j], tasks)
		}
	}
	for site, u := range p.Uplinks {
		if taken[site] > 0 && u.Load+taken[site] > u.Capacity+slack {
			return errors.New("an uplink is over its capacity")
		}
	}
	return nil
}

func (p *Problem) checkHosts(a Allocation, j int) error {
	job, tasks := &p.Jobs[j], 0
	for c, n := range a[j] {
		together := 0
		for k := range p.Jobs {
			if p.Jobs[k].Room[c] <= job.Room[c] {
				together += a[k][c]
			}
		}
		tasks += n
		if n < 0 || together > job.Room[c] {
			return errors.New("has hosts that are not free")
		}
	}
	if tasks != job.Tasks {
		return fmt.Errorf("has %d of its %d tasks", tasks, job.Tasks)
	}
	return nil
}
