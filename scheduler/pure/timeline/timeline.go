// Package timeline has the two structures that the calendar is made of: how
// much of something is in use over time, and which things overlap a span. It
// knows nothing of hosts, bookings or people. Queries never write, so any
// number of readers can share one.
package timeline

import (
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/berth-portal/berth/models"
)

// maxSteps balances the cost of copying a chunk against that of copying the list of chunks.
const maxSteps = 256

// step is the level from its time until the next step's.
type step struct {
	at    models.Time
	level int
}

// chunk is a stretch of time. Its bounds let a search pass it without looking inside.
type chunk struct {
	steps     []step
	low, high int
	// owner is the mark of the only timeline that may change the chunk in place.
	owner *byte
}

// Timeline is a step function of time, zero until something is added.
type Timeline struct {
	chunks []*chunk
	mark   *byte
}

// New gives a timeline with nothing in use.
func New() *Timeline {
	return &Timeline{chunks: []*chunk{{steps: []step{{at: math.MinInt64}}}}, mark: new(byte)}
}

// Fork gives a timeline to change, which shares with this one every stretch of
// time that it leaves alone. The original must not be changed afterwards.
func (t *Timeline) Fork() *Timeline {
	return &Timeline{chunks: slices.Clone(t.chunks), mark: new(byte)}
}

// locate finds the step in force at a time.
func (t *Timeline) locate(at models.Time) (c, i int) {
	c = sort.Search(len(t.chunks), func(c int) bool { return t.chunks[c].steps[0].at > at }) - 1
	steps := t.chunks[c].steps
	return c, sort.Search(len(steps), func(i int) bool { return steps[i].at > at }) - 1
}

// chunkEnd is when the next chunk takes over.
func (t *Timeline) chunkEnd(c int) models.Time {
	if c+1 == len(t.chunks) {
		return math.MaxInt64
	}
	return t.chunks[c+1].steps[0].at
}

// Add raises the level over a span, or lowers it by a negative amount.
func (t *Timeline) Add(span models.Span, amount int) {
	if amount == 0 || span.Start >= span.End {
		return
	}
	t.cut(span.End)
	t.cut(span.Start)
	c, i := t.locate(span.Start)
	for ; c < len(t.chunks) && t.chunks[c].steps[0].at <= span.End; c, i = c+1, 0 {
		ch := t.own(c)
		for ; i < len(ch.steps) && ch.steps[i].at < span.End; i++ {
			ch.steps[i].level += amount
		}
		ch.compact()
	}
}

// cut makes a step begin at the time.
func (t *Timeline) cut(at models.Time) {
	c, i := t.locate(at)
	if t.chunks[c].steps[i].at == at {
		return
	}
	ch := t.own(c)
	ch.steps = slices.Insert(ch.steps, i+1, step{at, ch.steps[i].level})
	if len(ch.steps) > maxSteps {
		rest := &chunk{steps: slices.Clone(ch.steps[maxSteps/2:]), owner: t.mark}
		ch.steps = slices.Clone(ch.steps[:maxSteps/2])
		ch.measure()
		rest.measure()
		t.chunks = slices.Insert(t.chunks, c+1, rest)
	}
}

// own gives a chunk to change, copying it first if it is shared.
func (t *Timeline) own(c int) *chunk {
	if shared := t.chunks[c]; shared.owner != t.mark {
		steps := append(make([]step, 0, len(shared.steps)+2), shared.steps...)
		t.chunks[c] = &chunk{steps, shared.low, shared.high, t.mark}
	}
	return t.chunks[c]
}

// compact drops steps that change nothing, and measures the rest as it goes. A chunk's first stays, so none is ever empty.
func (ch *chunk) compact() {
	steps, kept := ch.steps, 1
	last := steps[0].level
	low, high := last, last
	for _, s := range steps[1:] {
		if s.level != last {
			steps[kept], last, low, high = s, s.level, min(low, s.level), max(high, s.level)
			kept++
		}
	}
	ch.steps, ch.low, ch.high = steps[:kept], low, high
}

func (ch *chunk) measure() {
	low, high := math.MaxInt, math.MinInt
	for _, s := range ch.steps {
		low, high = min(low, s.level), max(high, s.level)
	}
	ch.low, ch.high = low, high
}

// Peak is the highest level over a span.
func (t *Timeline) Peak(span models.Span) int {
	c, i := t.locate(span.Start)
	peak := t.chunks[c].steps[i].level
	for ; c < len(t.chunks) && t.chunks[c].steps[0].at < span.End; c, i = c+1, 0 {
		ch := t.chunks[c]
		if i == 0 && t.chunkEnd(c) <= span.End {
			peak = max(peak, ch.high)
			continue
		}
		for ; i < len(ch.steps) && ch.steps[i].at < span.End; i++ {
			peak = max(peak, ch.steps[i].level)
		}
	}
	return peak
}

// Earliest is the first time, from the given one, at which the level stays at
// or below the limit for the whole length. It is models.Forever if there is none.
func (t *Timeline) Earliest(from models.Time, length models.Seconds, limit int) models.Time {
	return t.EarliestBefore(from, length, limit, models.Forever)
}

// EarliestBefore is Earliest where there is known to be room from a given time on, which is the latest answer.
func (t *Timeline) EarliestBefore(from models.Time, length models.Seconds, limit int, room models.Time) models.Time {
	start, end := from, min(from.Add(length), room) // both are room while the level is above the limit
	for c, i := t.locate(from); c < len(t.chunks); c, i = c+1, 0 {
		ch := t.chunks[c]
		steps := ch.steps[i:]
		if ch.high <= limit || ch.low > limit {
			steps = steps[:1] // the rest are on the same side of the limit
		}
		for _, s := range steps {
			switch {
			case s.at >= end:
				return start
			case s.level > limit:
				start, end = room, room
			case start == room:
				start, end = s.at, min(s.at.Add(length), room)
			}
		}
	}
	return start
}

// Levels yields the stretches of a span, in order, each with its level.
func (t *Timeline) Levels(span models.Span) iter.Seq2[models.Span, int] {
	return func(yield func(models.Span, int) bool) {
		c, i := t.locate(span.Start)
		current := step{span.Start, t.chunks[c].steps[i].level}
		for ; c < len(t.chunks) && t.chunks[c].steps[0].at < span.End; c, i = c+1, 0 {
			for _, next := range t.chunks[c].steps[i:] {
				if next.at >= span.End || next.level == current.level {
					continue
				}
				if !yield(models.Span{Start: current.at, End: next.at}, current.level) {
					return
				}
				current = next
			}
		}
		yield(models.Span{Start: current.at, End: span.End}, current.level)
	}
}

// Above reaches from the first to the last moment of a span at which the level is above a limit.
func (t *Timeline) Above(span models.Span, limit int) (above models.Span, found bool) {
	for stretch, level := range t.Levels(span) {
		if level > limit {
			if !found {
				above.Start = stretch.Start
			}
			above.End, found = stretch.End, true
		}
	}
	return above, found
}

// FirstAbove finds the first moment of a span at which the level is above a limit, and the level then.
func (t *Timeline) FirstAbove(span models.Span, limit int) (at models.Time, level int, found bool) {
	for c, i := t.locate(span.Start); c < len(t.chunks) && t.chunks[c].steps[0].at < span.End; c, i = c+1, 0 {
		if t.chunks[c].high <= limit {
			continue
		}
		for _, s := range t.chunks[c].steps[i:] {
			if s.at >= span.End {
				break
			}
			if s.level > limit {
				return max(s.at, span.Start), s.level, true
			}
		}
	}
	return 0, 0, false
}

// Forget drops what came before a time, which keeps a long simulation's timeline small.
// The level at that time then reaches back for ever.
func (t *Timeline) Forget(before models.Time) {
	c, i := t.locate(before)
	if c == 0 && i == 0 {
		return
	}
	t.chunks = t.chunks[c:]
	ch := t.own(0)
	ch.steps = append(ch.steps[:0], ch.steps[i:]...)
	ch.steps[0].at = math.MinInt64
	ch.measure()
}
