package timeline

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
)

// horizon has room for many more steps than one chunk takes.
const horizon = 3000

// levels is the oracle: one number for every second.
type levels []int

func (l levels) earliest(from, length, limit int) models.Time {
	for t := from; ; t++ {
		if t >= len(l) || slices.Max(l[t:min(t+length, len(l))]) <= limit {
			return models.Time(t)
		}
	}
}

func randomSpan(r *rand.Rand, longest int) models.Span {
	return models.SpanOf(models.Time(r.IntN(horizon-longest)), models.Seconds(1+r.IntN(longest)))
}

func compare(t *testing.T, r *rand.Rand, got *Timeline, want levels) {
	t.Helper()
	for range 40 {
		span, limit := randomSpan(r, 1+r.IntN(900)), r.IntN(slices.Max(want)+2)
		if peak := got.Peak(span); peak != slices.Max(want[span.Start:span.End]) {
			t.Fatalf("peak over %v: got %d", span, peak)
		}
		if at, expected := got.Earliest(span.Start, span.Length(), limit), want.earliest(int(span.Start), int(span.Length()), limit); at != expected {
			t.Fatalf("earliest for %v under %d: got %d, want %d", span, limit, at, expected)
		}
		var seen levels
		for stretch, level := range got.Levels(span) {
			seen = append(seen, slices.Repeat([]int{level}, int(stretch.Length()))...)
		}
		if !slices.Equal(seen, want[span.Start:span.End]) {
			t.Fatalf("levels over %v differ", span)
		}
	}
}

func TestForksAgreeWithALevelForEverySecond(t *testing.T) {
	for seed := range uint64(8) {
		r := rand.New(rand.NewPCG(seed, 0))
		line, want := New(), make(levels, horizon)
		var added []models.Span
		for range 8 {
			parent, parentWant := line, slices.Clone(want)
			line = line.Fork()
			for range 200 {
				span, amount := randomSpan(r, []int{3, 30, 700}[r.IntN(3)]), 1
				if i := r.IntN(4*len(added) + 1); i < len(added) {
					span, amount, added = added[i], -1, slices.Delete(added, i, i+1)
				} else {
					added = append(added, span)
				}
				line.Add(span, amount)
				for at := span.Start; at < span.End; at++ {
					want[at] += amount
				}
			}
			compare(t, r, line, want)
			compare(t, r, parent, parentWant)
		}
		if len(line.chunks) < 4 {
			t.Fatalf("seed %d made only %d chunks", seed, len(line.chunks))
		}
	}
}

func TestNothingFitsUnderANegativeLimit(t *testing.T) {
	if at := New().Earliest(5, 1, -1); at != models.Forever {
		t.Fatalf("got %d", at)
	}
}

func TestIndexAgreesWithAList(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	var index Index[models.ID]
	spans := map[models.ID]models.Span{}
	for id := models.ID(1); id < 1500; id++ {
		spans[id] = randomSpan(r, 200)
		before := index
		index = index.With(spans[id], id, id)
		if slices.Contains(slices.Collect(before.Overlapping(spans[id])), id) {
			t.Fatal("adding changed the earlier index")
		}
		victim := 1 + models.ID(r.IntN(3*int(id)))
		span, present := spans[victim]
		var found bool
		if index, found = index.Without(span.Start, victim); found != present {
			t.Fatalf("removing %d: found %v", victim, found)
		}
		delete(spans, victim)

		query := randomSpan(r, 50)
		var want []models.ID
		var startsAfter, endsAfter bool
		for id, span := range spans {
			if span.Overlaps(query) {
				want = append(want, id)
			}
			startsAfter, endsAfter = startsAfter || span.Start > query.Start, endsAfter || span.End > query.Start
		}
		slices.SortFunc(want, func(a, b models.ID) int { return int(spans[a].Start-spans[b].Start)*horizon + int(a-b) })
		if got := slices.Collect(index.Overlapping(query)); !slices.Equal(got, want) {
			t.Fatalf("overlapping %v: got %v, want %v", query, got, want)
		}
		if index.StartsAfter(query.Start) != startsAfter || index.EndsAfter(query.Start) != endsAfter {
			t.Fatalf("the last start or end is wrong around %d", query.Start)
		}
	}
}
