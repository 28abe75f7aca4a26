package lifecycle_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

func TestASessionIsWarnedOnceBeforeEachEndThatItIsGiven(t *testing.T) {
	b := &models.Booking{Details: models.Details{Application: "dask"}, Span: models.SpanOf(0, models.Hour), Delivery: new(models.Delivery)}
	const warning = "It ends in 5m; save your work, or extend it"
	for _, step := range []struct {
		now, end, next models.Time
		warning        string
	}{
		{3299, 3600, 3300, ""}, {3300, 3600, models.Forever, warning}, {3301, 3600, models.Forever, ""},
		{3302, 7200, 6900, ""}, {6900, 7200, models.Forever, warning},
	} {
		b.End = step.end
		watched := lifecycle.Watch(b, step.now, models.IdleSettings{}, false)
		b.Delivery = &watched.Delivery
		if watched.Warning != step.warning || watched.Next != step.next {
			t.Errorf("at %d: %+v", step.now, watched)
		}
	}
}
