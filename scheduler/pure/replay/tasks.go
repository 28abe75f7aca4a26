package replay

import (
	"math"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
)

// parallel is a job of a log as tasks that compute and talk, one for each processor.
type parallel struct {
	*Job
	// model has the estimate for its Base, since nothing that places it may know how long it will run.
	model coalloc.Job

	placement coalloc.Placement
	// left is the seconds that it would still need at a stretch of 1.
	left, stretch float64
	// expected is when a queue that looks ahead takes it to end.
	started, expected models.Time
}

// grid is sites on which jobs slow each other down, as they come and go, by filling the uplinks. A site is one class.
type grid struct {
	coalloc.Federation
	hosts, free []int
	now         float64
	running     []*parallel
	sum         summary
}

// starter is a queue with its way of placing jobs.
type starter interface {
	submit(j *parallel)
	// pass starts what it will, and ended tells it of a job that has.
	pass()
	ended(j *parallel)
}

func newGrid(testbed *models.Testbed) *grid {
	g := &grid{}
	for i, site := range testbed.Sites {
		g.Classes = append(g.Classes, coalloc.Class{Site: i, Speed: site.Speed})
		g.Uplinks = append(g.Uplinks, coalloc.Uplink{Capacity: float64(testbed.Uplink)})
		g.hosts = append(g.hosts, site.Hosts)
	}
	g.free = slices.Clone(g.hosts)
	return g
}

// asTasks gives a job the computing share and the bandwidth that no log records, by its number.
func (g *grid) asTasks(j *Job) *parallel {
	n := uint64(j.Number)
	return &parallel{Job: j, left: float64(j.Run), model: coalloc.Job{
		Tasks: j.Width, Base: float64(j.Estimate), Computing: 0.5 + 0.1*float64(n%5), Bandwidth: 50 * float64(n%4), Splittable: true, Room: g.free,
	}}
}

// replay handles all that happens at one moment, and then lets the queue start jobs.
func (g *grid) replay(jobs []Job, q starter, report reporter) error {
	for arrivals := byArrival(jobs); len(arrivals)+len(g.running) > 0; {
		next := math.Inf(1)
		if len(arrivals) > 0 {
			next = float64(jobs[arrivals[0]].Submitted)
		}
		for _, j := range g.advance(next) {
			q.ended(j)
		}
		for ; len(arrivals) > 0 && float64(jobs[arrivals[0]].Submitted) <= g.now; arrivals = arrivals[1:] {
			q.submit(g.asTasks(&jobs[arrivals[0]]))
		}
		q.pass()
		if err := report(g.sum.Jobs); err != nil {
			return err
		}
	}
	return nil
}

// advance goes on to the first end, or to a time if that comes first, and gives the jobs that have ended.
func (g *grid) advance(until float64) (ended []*parallel) {
	for _, j := range g.running {
		saturation := 0.0
		for site, tasks := range j.placement {
			if j.model.Load(tasks) > 0 {
				saturation = max(saturation, g.Uplinks[site].Saturation(g.Uplinks[site].Load))
			}
		}
		j.stretch = j.model.Stretch(g.Slowest(j.placement), saturation)
		until = min(until, g.now+j.left*j.stretch)
	}
	g.running = slices.DeleteFunc(g.running, func(j *parallel) bool {
		if g.now+j.left*j.stretch > until {
			j.left -= (until - g.now) / j.stretch
			return false
		}
		ended = append(ended, j)
		return true
	})
	g.now = until
	for _, j := range ended {
		g.occupy(j, -1)
		g.sum.ended(j.Job, g.now)
	}
	return ended
}

func (g *grid) start(j *parallel, placement coalloc.Placement) {
	j.placement, j.started, g.running = placement, models.Time(g.now), append(g.running, j)
	g.occupy(j, +1)
	g.sum.started(j.Job, g.now, slices.Max(placement) < j.Width)
}

func (g *grid) occupy(j *parallel, sign int) {
	for site, tasks := range j.placement {
		g.free[site] -= sign * tasks
		g.Uplinks[site].Load += float64(sign) * j.model.Load(tasks)
		if g.free[site] == g.hosts[site] {
			g.Uplinks[site].Load = 0 // Rounding must not pile up.
		}
	}
}
