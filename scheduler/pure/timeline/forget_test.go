package timeline

import (
	"testing"

	"github.com/berth-portal/berth/models"
)

func TestForgettingChangesNothingLaterNorInTheOriginal(t *testing.T) {
	const last = 4 * maxSteps
	stairs := New()
	for at := range models.Time(last) {
		stairs.Add(models.Span{Start: at, End: last}, 1)
	}
	fork := stairs.Fork()
	for now := models.Time(0); now < last; now += 37 {
		fork.Forget(now)
		if level := fork.Peak(models.SpanOf(0, 1)); level != int(now)+1 || stairs.Peak(models.SpanOf(0, 1)) != 1 {
			t.Fatalf("from %d the past is %d", now, level)
		}
		at, level, found := fork.FirstAbove(models.SpanOf(now, 300), 600)
		if want := max(now, 600); found != (now > 300) || found && (at != want || level != int(want)+1) {
			t.Fatalf("from %d: %d at %d, %v", now, level, at, found)
		}
	}
}
