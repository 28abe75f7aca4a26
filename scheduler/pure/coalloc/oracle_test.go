package coalloc_test

import (
	"math"
	"math/rand/v2"

	"github.com/berth-portal/berth/scheduler/pure/coalloc"
)

// The oracle tries every allocation, and judges each from the model's definition alone.

// total gives the sum of the run times, or infinity if the allocation breaks a rule. Jobs past its end are left out.
func total(p *coalloc.Problem, a coalloc.Allocation) (seconds float64) {
	loads, users, alone := make([]float64, len(p.Uplinks)), make([]int, len(p.Uplinks)), make([]bool, len(p.Uplinks))
	for j, placement := range a {
		job, slowest, saturation, all := p.Jobs[j], math.Inf(1), 1.0, 0
		bySite := make([]int, len(p.Uplinks))
		for c, n := range placement {
			taken := 0
			for k := range a {
				if p.Jobs[k].Room[c] <= job.Room[c] {
					taken += a[k][c]
				}
			}
			if n < 0 || taken > job.Room[c] {
				return math.Inf(1)
			} else if n > 0 {
				slowest, all = min(slowest, p.Classes[c].Speed), all+n
				bySite[p.Classes[c].Site] += n
			}
		}
		for s, t := range bySite {
			if all != job.Tasks || t > 0 && t < all && !job.Splittable {
				return math.Inf(1)
			}
			if t > 0 && t < all && job.Bandwidth > 0 && p.Uplinks[s].Capacity > 0 {
				load := float64(t*(all-t)) * job.Bandwidth / float64(all-1)
				loads[s], users[s], alone[s] = loads[s]+load, users[s]+1, alone[s] || job.Alone
				saturation = max(saturation, load/p.Uplinks[s].Capacity)
			}
		}
		seconds += job.Base * (job.Computing/slowest + (1-job.Computing)*saturation)
	}
	for s, u := range p.Uplinks {
		if alone[s] && (users[s] > 1 || u.Load > 0) || !alone[s] && users[s] > 0 && u.Load+loads[s] > u.Capacity+1e-9 {
			return math.Inf(1)
		}
	}
	return seconds
}

// exhaustive gives the least total of all the allocations that begin with one.
func exhaustive(p *coalloc.Problem, begun coalloc.Allocation) float64 {
	if so := total(p, begun); len(begun) == len(p.Jobs) || math.IsInf(so, 1) {
		return so
	}
	least, placement := math.Inf(1), make(coalloc.Placement, len(p.Classes))
	var deal func(class, left int)
	deal = func(class, left int) {
		if class == len(placement)-1 {
			placement[class] = left
			least = min(least, exhaustive(p, append(begun, placement)))
			return
		}
		for placement[class] = 0; placement[class] <= left; placement[class]++ {
			deal(class+1, left-placement[class])
		}
	}
	deal(0, p.Jobs[len(begun)].Tasks)
	return least
}

func drawFederation(r *rand.Rand) (f coalloc.Federation, hosts []int) {
	for site := range 3 {
		f.Uplinks = append(f.Uplinks, coalloc.Uplink{Capacity: []float64{0, 100, 200, 300}[r.IntN(4)], Load: []float64{0, 0, 60}[r.IntN(3)]})
		f.Classes = append(f.Classes, coalloc.Class{Site: site})
	}
	f.Classes = append(f.Classes, coalloc.Class{Site: r.IntN(3)})
	for c := range f.Classes {
		f.Classes[c].Speed, hosts = []float64{0.7, 1, 1.3, 1.6, 2}[r.IntN(5)], append(hosts, 1+r.IntN(5))
	}
	return f, hosts
}

// drawJob bars it from some classes, and gives it less room in others, as if it were long.
func drawJob(r *rand.Rand, f *coalloc.Federation, hosts []int) coalloc.Job {
	j := coalloc.Job{
		Tasks: 1 + r.IntN(6), Base: float64(100 + r.IntN(900)), Computing: float64(r.IntN(11)) / 10,
		Bandwidth: 50 * float64(r.IntN(5)), Splittable: r.IntN(4) > 0,
	}
	for _, n := range hosts {
		j.Room = append(j.Room, []int{n, n, n, n, n - 1, 0}[r.IntN(6)])
	}
	j.Alone = f.Overloads(j, j.Room)
	return j
}

// drawSelection has two to four jobs.
func drawSelection(r *rand.Rand) coalloc.Selection {
	for {
		f, hosts := drawFederation(r)
		s := f.Select()
		for range 4 {
			s, _ = s.With(drawJob(r, &f, hosts))
		}
		if len(s.Jobs) > 1 {
			return s
		}
	}
}

func same(a, b float64) bool { return math.Abs(a-b) < 1e-5*b }
