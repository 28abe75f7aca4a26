package replay

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/berth-portal/berth/models"
	images "github.com/berth-portal/berth/scheduler/pure/staging"
)

// imagesPerHost is what a cache holds.
const imagesPerHost = 5

func (c Comparison) imageStrategies() []Strategy {
	try := func(rules imageRules) func(context.Context, reporter) (*summary, error) {
		return func(ctx context.Context, report reporter) (*summary, error) {
			starts, err := Run(ctx, c.Jobs, c.Processors, models.EASY, nil)
			if err != nil {
				return nil, err
			}
			return newCloud(c, rules).replay(c.Jobs, starts, report)
		}
	}
	return []Strategy{
		{Name: "caches", baseline: true, replay: try(imageRules{})},
		{Name: "caches and forecasts", replay: try(imageRules{forecasts: true})},
		{Name: "caches that placement ignores", replay: try(imageRules{blind: true})},
	}
}

// imageRules say whether forecasts are made, and whether hosts are chosen blind to what they hold, which the portal's never are.
type imageRules struct{ forecasts, blind bool }

// cloud is a log's machine folded onto some hosts behind one link. Each user stands for an image, and a job
// is a burst that nobody has announced: it appears when EASY starts it, and waits until its hosts have its image.
type cloud struct {
	size models.Bytes
	// perCopy is the time that one transfer has the link for.
	perCopy models.Seconds
	imageRules

	now     models.Time
	hosts   []cloudHost
	habits  []images.Habit
	habitOf map[int64]int
	// linkFree is when the transfers for bursts are over. From then on the link is the forecast's.
	linkFree models.Time
	// likely is the last forecast, and toSend what it has yet to be sent of that.
	likely       map[models.CopyKey]bool
	toSend       []images.Want
	lastGuess    models.CopyKey
	nextForecast models.Time
	sum          summary
}

type cloudHost struct {
	free    int
	tenants []tenant
	cache   []cached
}

type tenant struct {
	image     string
	cores     int
	ends, due models.Time
}

type cached struct {
	image           string
	arrives, usedAt models.Time
	guessed         bool
}

func newCloud(c Comparison, rules imageRules) *cloud {
	hosts := c.Hosts()
	cl := &cloud{size: c.Dataset, perCopy: max(1, models.Seconds((c.Dataset+c.Uplink.Rate()-1)/c.Uplink.Rate())), imageRules: rules, hosts: make([]cloudHost, hosts), habitOf: map[int64]int{}}
	for i := range cl.hosts {
		cl.hosts[i].free = (c.Processors + hosts - 1) / hosts
	}
	return cl
}

func (c *cloud) replay(jobs []Job, starts []models.Time, report reporter) (*summary, error) {
	order := byArrival(jobs)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(starts[a], starts[b]) })
	c.now = starts[order[0]]
	for n, i := range order {
		c.passTime(starts[i])
		c.burst(&jobs[i])
		if err := report(n); err != nil {
			return nil, err
		}
	}
	return &c.sum, nil
}

// passTime ends jobs and, as often as the portal does, forecasts. A forecast that follows no event differs little from the last, so an hour's are left out.
func (c *cloud) passTime(until models.Time) {
	for c.forecasts && c.nextForecast < until {
		c.sendLikely(c.nextForecast)
		c.now = max(c.now, c.nextForecast)
		nextEnd := c.endJobs()
		c.forecast()
		const every = models.Time(images.ForecastEvery)
		c.nextForecast = (min(c.now.Add(models.Hour), nextEnd, until)/every + 1) * every
	}
	c.sendLikely(until)
	c.now = until
	c.endJobs()
}

func (c *cloud) endJobs() (next models.Time) {
	next = models.Forever
	for i := range c.hosts {
		h := &c.hosts[i]
		h.tenants = slices.DeleteFunc(h.tenants, func(t tenant) bool {
			if t.ends <= c.now {
				h.free += t.cores
			} else {
				next = min(next, t.ends)
			}
			return t.ends <= c.now
		})
	}
	return next
}

func (c *cloud) forecast() {
	for i := range c.habits {
		h := &c.habits[i]
		for len(h.Bursts) > 0 && h.Bursts[0].Start < c.now.Add(-images.Remembered) {
			h.Bursts = h.Bursts[1:]
		}
	}
	hosts := make([]images.Host, len(c.hosts))
	for i, h := range c.hosts {
		host := images.Host{ID: models.ID(i), FreeAt: map[bool]models.Time{true: models.Forever}[h.free == 0], Room: imagesPerHost * c.size}
		for _, t := range h.tenants {
			host.FreeAt = min(host.FreeAt, t.due)
		}
		for _, held := range h.cache {
			host.Copies = append(host.Copies, held.image)
			if h.uses(held.image) {
				host.Needed, host.Room = append(host.Needed, held.image), host.Room-c.size
			}
		}
		hosts[i] = host
	}
	c.toSend, c.likely = images.Forecast(c.now, c.habits, hosts), map[models.CopyKey]bool{}
	for _, w := range c.toSend {
		c.likely[w.CopyKey] = true
	}
	c.linkFree = max(c.linkFree, c.now)
}

// sendLikely begins transfers on the idle link, one after another, up to a time.
func (c *cloud) sendLikely(until models.Time) {
	for ; len(c.toSend) > 0 && c.linkFree < until; c.toSend = c.toSend[1:] {
		w := c.toSend[0]
		if h := &c.hosts[w.HostID]; h.find(w.Digest) == nil && c.makeRoom(w.HostID, false) {
			c.linkFree, c.lastGuess = c.linkFree.Add(c.perCopy), w.CopyKey
			h.cache = append(h.cache, cached{w.Digest, c.linkFree, c.linkFree, true})
			c.sum.Moved, c.sum.Guessed = c.sum.Moved+float64(c.size), c.sum.Guessed+1
		}
	}
}

// makeRoom evicts the least recently used of what is not in use. What is likely goes last, and only for a burst.
func (c *cloud) makeRoom(host models.ID, forBurst bool) bool {
	for h := &c.hosts[host]; len(h.cache) >= imagesPerHost; {
		victim, least := -1, models.Forever
		for i, held := range h.cache {
			likely, rank := c.likely[models.CopyKey{HostID: host, Digest: held.image}], held.usedAt
			if likely {
				rank += models.Forever / 2
			}
			if rank < least && !h.uses(held.image) && (forBurst || !likely) {
				victim, least = i, rank
			}
		}
		if victim < 0 {
			return false
		}
		h.cache = slices.Delete(h.cache, victim, victim+1)
	}
	return true
}

// burst takes the hosts that have its image first, and then the emptiest, which need the fewest transfers.
func (c *cloud) burst(j *Job) {
	habit := c.habitOfUser(j.User)
	image := habit.Digest
	var open []int
	for i := range c.hosts {
		if c.hosts[i].free > 0 {
			open = append(open, i)
		}
	}
	lacks := func(i int) int { return map[bool]int{true: 1}[!c.blind && c.hosts[i].find(image) == nil] }
	slices.SortStableFunc(open, func(a, b int) int { return cmp.Or(lacks(a)-lacks(b), c.hosts[b].free-c.hosts[a].free) })
	ready, taken := c.now, 0
	for left := j.Width; left > 0; taken++ {
		h := &c.hosts[open[taken]]
		cores := min(left, h.free)
		left, h.free, h.tenants = left-cores, h.free-cores, append(h.tenants, tenant{image, cores, c.now.Add(j.Run), c.now.Add(j.Estimate)})
		ready = max(ready, c.deliver(models.ID(open[taken]), image))
	}
	habit.Bursts = append(habit.Bursts, images.Burst{Span: models.SpanOf(c.now, j.Run), Hosts: taken})
	wait := float64(ready - c.now)
	c.sum.Jobs, c.sum.Wait, c.sum.MaxWait, c.sum.Response = c.sum.Jobs+1, c.sum.Wait+wait, max(c.sum.MaxWait, wait), c.sum.Response+wait+float64(j.Run)
	if wait == 0 {
		c.sum.Unhindered++
	}
}

// deliver gives the time at which a host has an image. A host whose every image is in use has one more until some job ends.
func (c *cloud) deliver(host models.ID, image string) models.Time {
	h := &c.hosts[host]
	held := h.find(image)
	if held == nil {
		c.cutOffGuess()
		c.makeRoom(host, true)
		c.linkFree = max(c.linkFree, c.now).Add(c.perCopy)
		h.cache, c.sum.Moved = append(h.cache, cached{image: image, arrives: c.linkFree}), c.sum.Moved+float64(c.size)
		held = &h.cache[len(h.cache)-1]
	}
	if held.guessed {
		c.sum.Hits++
	}
	held.usedAt, held.guessed = c.now, false
	return held.arrives
}

// cutOffGuess frees the link of a forecast's transfer. What that had moved is wasted.
func (c *cloud) cutOffGuess() {
	h := &c.hosts[c.lastGuess.HostID]
	if guess := h.find(c.lastGuess.Digest); guess != nil && guess.guessed && guess.arrives > c.now {
		c.sum.Moved -= float64(c.size) * float64(guess.arrives-c.now) / float64(c.perCopy)
		c.linkFree, c.sum.Guessed = c.now, c.sum.Guessed-1
		h.cache = slices.DeleteFunc(h.cache, func(held cached) bool { return held.image == c.lastGuess.Digest })
	}
}

func (c *cloud) habitOfUser(user int64) *images.Habit {
	if _, known := c.habitOf[user]; !known {
		c.habitOf[user] = len(c.habits)
		c.habits = append(c.habits, images.Habit{Digest: strconv.FormatInt(user, 10), Size: c.size, Hosts: models.HostSet{{To: uint32(len(c.hosts))}}})
	}
	return &c.habits[c.habitOf[user]]
}

func (h *cloudHost) find(image string) *cached {
	if i := slices.IndexFunc(h.cache, func(c cached) bool { return c.image == image }); i >= 0 {
		return &h.cache[i]
	}
	return nil
}

func (h *cloudHost) uses(image string) bool {
	return slices.ContainsFunc(h.tenants, func(t tenant) bool { return t.image == image })
}
