package coalloc

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// vacancy is what other jobs leave to one.
type vacancy struct {
	*Federation
	job *Job
	// hosts are by class, and spare, in Mb/s, by site.
	hosts []int
	spare []float64
}

// vacancy takes the jobs that have no placement as not there.
func (p *Problem) vacancy(a Allocation, j int) vacancy {
	v := vacancy{&p.Federation, &p.Jobs[j], make([]int, len(p.Classes)), make([]float64, len(p.Uplinks))}
	for c := range p.Classes {
		v.hosts[c] = p.hostsLeft(a, j, c)
	}
	for site, u := range p.Uplinks {
		v.spare[site] = u.Capacity - u.Load
	}
	for k, placement := range a {
		if k != j && placement != nil && p.Jobs[k].Bandwidth > 0 {
			for site, tasks := range p.bySite(placement) {
				v.spare[site] -= p.Uplinks[site].takes(&p.Jobs[k], tasks)
			}
		}
	}
	return v
}

// hostsLeft is the most of a class that a job can take and still leave every shorter job its own.
func (p *Problem) hostsLeft(a Allocation, j, c int) int {
	left := p.Jobs[j].Room[c]
	there := func(k int) bool { return k != j && a[k] != nil && a[k][c] > 0 }
	for k := range a {
		if room := p.Jobs[k].Room[c]; left > 0 && (k == j || there(k) && room > p.Jobs[j].Room[c]) {
			for i := range a {
				if there(i) && p.Jobs[i].Room[c] <= p.Jobs[k].Room[c] {
					room -= a[i][c]
				}
			}
			left = min(left, room)
		}
	}
	return max(0, left)
}

// best gives the placement in which one job runs soonest beside the others, or nil if there is none.
func (p *Problem) best(a Allocation, j int) (best Placement) {
	v := p.vacancy(a, j)
	var speeds []float64
	for c, class := range p.Classes {
		if v.hosts[c] > 0 {
			speeds = append(speeds, class.Speed)
		}
	}
	slices.Sort(speeds)
	var least cost
	for _, speed := range slices.Compact(speeds) {
		found := v.within(speed)
		if found == nil {
			break // Faster hosts are fewer still.
		}
		for _, placement := range found {
			if c := p.costOf(v.job, placement); best == nil || c.below(least) {
				best, least = placement, c
			}
		}
	}
	return best
}

// within gives placements on hosts of at least some speed, if there are any. For a job that is Alone they saturate its uplinks least.
func (v vacancy) within(speed float64) []Placement {
	room := make([]int, len(v.Uplinks))
	for c, class := range v.Classes {
		if class.Speed >= speed {
			room[class.Site] += v.hosts[c]
		}
	}
	found := v.spreads(room, math.Inf(1))
	if v.job.Alone && found != nil {
		low, high := 1.0, 1.0
		for _, u := range v.Uplinks {
			high = max(high, u.Saturation(v.job.Load(v.job.Tasks/2)))
		}
		for high-low > slack*high {
			middle := (low + high) / 2
			if lighter := v.spreads(room, middle); lighter != nil {
				found, high = lighter, middle
			} else {
				low = middle
			}
		}
	}
	var placements []Placement
	for _, bySite := range found {
		placements = append(placements, v.seat(bySite, speed))
	}
	return placements
}

// spreads gives ways to share the tasks among the sites. An uplink bears a few of them or nearly all, and only one
// site can have nearly all. So letting each site in turn take what it can first finds a way if there is one.
func (v vacancy) spreads(room []int, saturation float64) (found [][]int) {
	roomiest := make([]int, len(room))
	for i := range roomiest {
		roomiest[i] = i
	}
	slices.SortStableFunc(roomiest, func(a, b int) int { return room[b] - room[a] })
	for first := range room {
		tasks := make([]int, len(room))
		tasks[first] = v.bears(first, min(room[first], v.job.Tasks), saturation)
		if tasks[first] == 0 {
			continue
		}
		left := v.job.Tasks - tasks[first]
		for _, site := range roomiest {
			if site != first && left > 0 {
				tasks[site] = v.bears(site, min(room[site], left), saturation)
				left -= tasks[site]
			}
		}
		if left == 0 {
			found = append(found, tasks)
		}
	}
	return found
}

// bears is the most tasks, up to some number, that a site can have.
func (v vacancy) bears(site, most int, saturation float64) int {
	u, job := v.Uplinks[site], v.job
	tooMany := func(tasks int) bool {
		taken := u.takes(job, tasks)
		return taken > 0 && (taken > v.spare[site]+slack || u.Saturation(job.Load(tasks)) > saturation)
	}
	switch {
	case most < job.Tasks && !job.Splittable:
		return 0
	case !tooMany(most):
		return most
	}
	// The load rises up to half of the tasks.
	return sort.Search(min(most, job.Tasks/2)+1, tooMany) - 1
}

// seat takes each site's slowest hosts that are fast enough, since a job gains nothing from the others.
func (v vacancy) seat(bySite []int, speed float64) Placement {
	classes := make([]int, len(v.Classes))
	for c := range classes {
		classes[c] = c
	}
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(v.Classes[a].Speed, v.Classes[b].Speed) })
	placement := make(Placement, len(v.Classes))
	for _, c := range classes {
		if class := v.Classes[c]; class.Speed >= speed {
			placement[c] = min(v.hosts[c], bySite[class.Site])
			bySite[class.Site] -= placement[c]
		}
	}
	return placement
}

// cost orders answers: by run time; then by sites, so that a job is split only where that pays; then by the speed that is used up.
type cost struct {
	seconds float64
	sites   int
	speed   float64
}

func (f *Federation) costOf(j *Job, p Placement) cost {
	c := cost{seconds: f.RunTime(j, p)}
	for _, tasks := range f.bySite(p) {
		c.sites += min(tasks, 1)
	}
	for class, tasks := range p {
		c.speed += float64(tasks) * f.Classes[class].Speed
	}
	return c
}

func (p *Problem) cost(a Allocation, jobs ...int) (sum cost) {
	for _, j := range jobs {
		c := p.costOf(&p.Jobs[j], a[j])
		sum = cost{sum.seconds + c.seconds, sum.sites + c.sites, sum.speed + c.speed}
	}
	return sum
}

func (c cost) below(other cost) bool {
	switch {
	case math.Abs(c.seconds-other.seconds) > slack:
		return c.seconds < other.seconds
	case c.sites != other.sites:
		return c.sites < other.sites
	}
	return c.speed < other.speed-slack
}
