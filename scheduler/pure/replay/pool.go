package replay

import (
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/queuepolicy"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// pool is a queuepolicy.Machine of interchangeable processors.
type pool struct {
	size int
	used *timeline.Timeline
	now  models.Time
	// obstacles are what has kept jobs from starting now. A long queue meets the same few again and again.
	obstacles []obstacle
}

// obstacle says that only so many processors are free, so long after now.
type obstacle struct {
	after models.Seconds
	free  int
}

func newPool(size int) *pool { return &pool{size: size, used: timeline.New()} }

func (p *pool) moveTo(now models.Time) {
	if now != p.now {
		p.now, p.obstacles = now, p.obstacles[:0]
		p.used.Forget(now)
	}
}

func (p *pool) add(span models.Span, width int) {
	if width < 0 {
		p.obstacles = p.obstacles[:0]
	}
	p.used.Add(span, width)
}

func (p *pool) full() bool { return p.used.Peak(models.SpanOf(p.now, 1)) >= p.size }

// Fits is only ever asked about now.
func (p *pool) Fits(j *queuepolicy.Job, _ models.Time) bool {
	for _, o := range p.obstacles {
		if j.Width > o.free && j.Estimate > o.after {
			return false
		}
	}
	at, level, blocked := p.used.FirstAbove(models.SpanOf(p.now, j.Estimate), p.size-j.Width)
	if blocked {
		p.obstacles = append(p.obstacles, obstacle{models.Seconds(at - p.now), p.size - level})
	}
	return !blocked
}

func (p *pool) Earliest(j *queuepolicy.Job, from models.Time) models.Time {
	return p.used.Earliest(from, j.Estimate, p.size-j.Width)
}

func (p *pool) Hold(j *queuepolicy.Job, start models.Time) {
	p.add(models.SpanOf(start, j.Estimate), j.Width)
}

func (p *pool) Release(j *queuepolicy.Job, start models.Time) {
	p.add(models.SpanOf(start, j.Estimate), -j.Width)
}

// Advance needs to look only before the job's slot, since from there on the job's own processors are room enough.
func (p *pool) Advance(j *queuepolicy.Job, now models.Time) models.Time {
	start := p.used.EarliestBefore(now, j.Estimate, p.size-j.Width, j.HeldStart)
	if start < j.HeldStart {
		p.Release(j, j.HeldStart)
		p.Hold(j, start)
	}
	return start
}
