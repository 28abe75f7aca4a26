package replay

import (
	"container/heap"
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
)

func (c Comparison) fileStrategies() []Strategy {
	strategy := func(name string, baseline bool, rules stagingRules) Strategy {
		return Strategy{name, baseline, func(_ context.Context, report reporter) (*summary, error) {
			s := newStaging(c, rules)
			return &s.sum, s.replay(report)
		}}
	}
	if c.Study == models.StudyFiles {
		return []Strategy{
			strategy(string(models.WorstFit), true, stagingRules{policy: models.WorstFit}),
			strategy(string(models.CloseToFiles), false, stagingRules{policy: models.CloseToFiles}),
		}
	}
	return []Strategy{
		strategy("claiming at once", true, stagingRules{policy: models.CloseToFiles, locals: true}),
		strategy("incremental claiming", false, stagingRules{policy: models.CloseToFiles, locals: true, incremental: true}),
	}
}

type stagingRules struct {
	policy models.CoAllocation
	// locals gives some of the jobs to the sites' own users.
	locals, incremental bool
}

// staging is a replay in which a job must have its dataset at each of its sites before it starts. It then runs as long as it did.
// Each user has one dataset, kept at one site. A transfer has the uplinks of both its ends to itself, and no copy is kept.
type staging struct {
	stagingRules
	jobs     []Job
	hosts    []int
	dataset  models.Bytes
	transfer models.Seconds

	now models.Time
	// free is what the sites' own users see, and promised is what Berth counts on of that but has not claimed.
	free, promised []int
	linkFree       []models.Time
	// waiting is Berth's queue, from which the first that fits is placed. Each site's own is strictly in order.
	waiting      []int
	waitingLocal [][]int
	placed       map[int]*stay
	failures     map[int]int
	// wakes has the next moment of each job that is placed.
	wakes      ends
	woken      int
	sum, local summary
}

// stay is a job from its placement to its end.
type stay struct {
	coalloc.Timetable
	claims  []claim
	running bool
}

type claim struct {
	site, hosts int
	// at is Forever until it has been made.
	at models.Time
}

func newStaging(c Comparison, rules stagingRules) *staging {
	n, rate := len(c.Sites), c.Uplink.Rate()
	s := &staging{
		stagingRules: rules, jobs: c.Jobs, dataset: c.Dataset, transfer: models.Seconds((c.Dataset + rate - 1) / rate),
		promised: make([]int, n), linkFree: make([]models.Time, n), waitingLocal: make([][]int, n), placed: map[int]*stay{}, failures: map[int]int{},
	}
	for _, site := range c.Sites {
		s.hosts = append(s.hosts, site.Hosts)
	}
	s.free = slices.Clone(s.hosts)
	return s
}

// home is the site that has a job's dataset.
func (s *staging) home(j *Job) int {
	if j.User < 0 {
		return int(uint64(j.Number) % uint64(len(s.hosts)))
	}
	return int(j.User % int64(len(s.hosts)))
}

// localTo deals every other job to the sites in turn, if it fits there.
func (s *staging) localTo(j *Job) (site int, local bool) {
	site = int(uint64(j.Number) / 2 % uint64(len(s.hosts)))
	return site, s.locals && j.Number%2 == 0 && j.Width <= s.hosts[site]
}

func (s *staging) replay(report reporter) error {
	for arrivals := byArrival(s.jobs); len(arrivals)+len(s.wakes) > 0; {
		if len(s.wakes) > 0 && (len(arrivals) == 0 || s.wakes[0].at <= s.jobs[arrivals[0]].Submitted) {
			wake := heap.Pop(&s.wakes).(ending)
			s.now = wake.at
			s.step(wake.job)
		} else {
			s.arrive(arrivals[0])
			arrivals = arrivals[1:]
		}
		s.startLocals()
		s.waiting = slices.DeleteFunc(s.waiting, s.place)
		if err := report(s.sum.Jobs + s.local.Jobs); err != nil {
			return err
		}
	}
	s.sum.LocalWait = s.local.Wait / float64(max(1, s.local.Jobs))
	return nil
}

func (s *staging) arrive(i int) {
	s.now = s.jobs[i].Submitted
	if site, local := s.localTo(&s.jobs[i]); local {
		s.waitingLocal[site] = append(s.waitingLocal[site], i)
	} else {
		s.waiting = append(s.waiting, i)
	}
}

func (s *staging) startLocals() {
	for site, waiting := range s.waitingLocal {
		for ; len(waiting) > 0 && s.jobs[waiting[0]].Width <= s.free[site]; waiting = waiting[1:] {
			i := waiting[0]
			s.free[site] -= s.jobs[i].Width
			s.placed[i] = &stay{claims: []claim{{site, s.jobs[i].Width, s.now}}}
			s.run(i)
		}
		s.waitingLocal[site] = waiting
	}
}

func (s *staging) wake(i int, at models.Time) {
	s.woken++
	heap.Push(&s.wakes, ending{at, s.woken, i})
}

func (s *staging) summaryOf(j *Job) *summary {
	if _, local := s.localTo(j); local {
		return &s.local
	}
	return &s.sum
}

func (s *staging) run(i int) {
	j, stay := &s.jobs[i], s.placed[i]
	stay.running = true
	s.summaryOf(j).started(j, float64(s.now), slices.ContainsFunc(stay.claims, func(c claim) bool { return c.site != stay.claims[0].site }))
	s.wake(i, s.now.Add(j.Run))
}

// arrival is when a job's dataset could be at a site.
func (s *staging) arrival(j *Job, site int) models.Time {
	if site == s.home(j) {
		return s.now
	}
	return max(s.now, s.linkFree[s.home(j)], s.linkFree[site]).Add(s.transfer)
}

func (s *staging) send(j *Job, site int) (arrives models.Time) {
	arrives = s.arrival(j, site)
	if site != s.home(j) {
		s.linkFree[s.home(j)], s.linkFree[site] = arrives, arrives
		s.sum.Moved += float64(s.dataset)
	}
	return arrives
}

// choose has the policy place some of a job's hosts, in what Berth has not promised already.
func (s *staging) choose(j *Job, part coalloc.Part, may func(transfer models.Seconds) bool) []coalloc.Share {
	room := make([]int, len(s.free))
	for site := range room {
		room[site] = max(0, s.free[site]-s.promised[site])
		if transfer := models.Seconds(s.arrival(j, site) - s.now); may(transfer) {
			part.Choices = append(part.Choices, coalloc.Choice{Site: site, Transfer: transfer})
		}
	}
	if placed := coalloc.Place(s.policy, []coalloc.Part{part}, room); placed != nil {
		return placed[0]
	}
	return nil
}

func (s *staging) place(i int) bool {
	j := &s.jobs[i]
	if j.Width > sum(s.free) {
		return false
	}
	shares := s.choose(j, coalloc.Part{Size: j.Width, Splittable: true}, func(models.Seconds) bool { return true })
	if shares == nil {
		return false
	}
	stay := &stay{Timetable: coalloc.Timetable{Placed: s.now, Start: s.now}}
	if s.incremental {
		stay.Lateness = coalloc.LatenessAfter(s.failures[i])
	}
	for _, share := range shares {
		stay.Start, stay.claims = max(stay.Start, s.send(j, share.Site)), append(stay.claims, claim{share.Site, share.Size, models.Forever})
		s.promised[share.Site] += share.Size
	}
	s.placed[i] = stay
	if stay.First() > s.now {
		s.wake(i, stay.First())
	} else {
		s.step(i) // It cannot miss.
	}
	return true
}
