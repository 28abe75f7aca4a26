package timeline

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/berth-portal/berth/models"
)

func TestAddingAllAtOnceGivesTheTreeOfAddingEach(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	keyOf := func(h *models.Hold) (models.Span, models.ID) { return h.Span, h.ID }
	for count := range 200 {
		var each Index[*models.Hold]
		var holds []*models.Hold
		for _, id := range r.Perm(count) {
			h := &models.Hold{ID: models.ID(id), Span: models.SpanOf(models.Time(r.IntN(50)), models.Seconds(1+r.IntN(20)))}
			holds, each = append(holds, h), each.With(h.Span, h.ID, h)
		}
		half := r.IntN(count + 1)
		if all := (Index[*models.Hold]{}).WithAll(holds[:half], keyOf).WithAll(holds[half:], keyOf); !reflect.DeepEqual(all, each) {
			t.Fatalf("the trees of %d differ, with %d added first", count, half)
		}
	}
}
