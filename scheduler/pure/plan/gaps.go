package plan

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// Gaps is the time, in host-seconds, for which some hosts of a class would
// stand idle between a new hold and the holds on either side, counting only
// gaps shorter than a bound. It goes by count, as if hosts were taken in order.
func (s *Snapshot) Gaps(class *models.Class, hosts int, held models.Span, under models.Seconds, now models.Time) models.Seconds {
	type stretch struct {
		distance models.Seconds
		level    int
	}
	use := s.classUse[class.Index]
	var before, after []stretch
	if from := max(now, held.Start.Add(-under+1)-1); from < held.Start {
		for span, level := range use.Levels(models.Span{Start: from, End: held.Start}) {
			before = append(before, stretch{models.Seconds(held.Start - span.End), level})
		}
		slices.Reverse(before)
	}
	for span, level := range use.Levels(models.SpanOf(held.End, under)) {
		after = append(after, stretch{models.Seconds(span.Start - held.End), level})
	}
	// Walking away from an edge, each host's gap ends where the level first reaches it.
	idle := func(stretches []stretch, edge models.Time) (sum models.Seconds) {
		reached := use.Peak(models.SpanOf(edge, 1))
		top := reached + hosts
		for _, st := range stretches {
			if n := min(st.level, top) - reached; n > 0 {
				sum, reached = sum+models.Seconds(n)*st.distance, reached+n
			}
		}
		return sum
	}
	return idle(before, held.Start) + idle(after, held.End-1)
}
