package replay

import (
	"cmp"
	"slices"
	"sort"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
)

// order is a baseline's way of choosing the next job.
type order struct {
	name string
	// key puts the lowest first, and leaves ties in the order of arrival.
	key func(*Job) int64
	// skips goes on past a job that does not fit.
	skips bool
}

func baselineOrders() []order {
	arrival := func(*Job) int64 { return 0 }
	return []order{
		{"first come", arrival, false},
		{"shortest first", func(j *Job) int64 { return int64(j.Estimate) }, false},
		{"biggest first", func(j *Job) int64 { return -int64(j.Width) }, false},
		{"first that fits", arrival, true},
	}
}

// singleQueue places one job at a time, and looks at neither speeds nor uplinks.
type singleQueue struct {
	*grid
	order
	policy  models.CoAllocation
	waiting []*parallel
}

func (s *singleQueue) submit(j *parallel) {
	place := sort.Search(len(s.waiting), func(i int) bool { return s.key(s.waiting[i].Job) > s.key(j.Job) })
	s.waiting = slices.Insert(s.waiting, place, j)
}

func (s *singleQueue) ended(*parallel) {}

func (s *singleQueue) pass() {
	for i, free := 0, sum(s.free); i < len(s.waiting) && free > 0; {
		if j := s.waiting[i]; j.Width <= free {
			s.start(j, s.place(j))
			s.waiting, free = slices.Delete(s.waiting, i, i+1), free-j.Width
		} else if s.skips {
			i++
		} else {
			break
		}
	}
}

func (s *singleQueue) place(j *parallel) coalloc.Placement {
	part := coalloc.Part{Size: j.Width, Splittable: true}
	for site := range s.free {
		part.Choices = append(part.Choices, coalloc.Choice{Site: site})
	}
	placement := make(coalloc.Placement, len(s.free))
	for _, share := range coalloc.Place(s.policy, []coalloc.Part{part}, s.free)[0] {
		placement[share.Site] = share.Size
	}
	return placement
}

// onFastest is fewest-sites with the sites in order of speed. The job must fit.
func (g *grid) onFastest(j *parallel) coalloc.Placement {
	sites := make([]int, len(g.free))
	for i := range sites {
		sites[i] = i
	}
	slices.SortStableFunc(sites, func(a, b int) int { return cmp.Compare(g.Classes[b].Speed, g.Classes[a].Speed) })
	free, placement := make([]int, len(sites)), make(coalloc.Placement, len(sites))
	for i, site := range sites {
		free[i] = g.free[site]
	}
	for i, tasks := range coalloc.Divide(j.Width, true, free) {
		placement[sites[i]] = tasks
	}
	return placement
}

func sum(numbers []int) (total int) {
	for _, n := range numbers {
		total += n
	}
	return total
}
