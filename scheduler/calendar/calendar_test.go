package calendar_test

import (
	"errors"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

var nextYear = models.SpanOf(models.TimeOf(time.Date(2028, time.January, 1, 0, 0, 0, 0, time.UTC)), models.Hour)

// takeSeat holds one of the solver's seats, and then ends the transaction with the given error.
func takeSeat(t *testing.T, c *calendar.Calendar, then error) {
	t.Helper()
	err := c.Write(t.Context(), func(tx *calendar.Tx) error {
		hold := models.Hold{Span: nextYear, PoolID: tx.Snapshot().Inventory.PoolNamed("solver").ID, Amount: 1}
		return errors.Join(tx.Apply(t.Context(), models.Edit{Put: []models.Hold{hold}}), then)
	})
	if !errors.Is(err, then) {
		t.Fatal(err)
	}
}

func seatsIn(s *plan.Snapshot) int { return s.FreeInPool(*s.Inventory.PoolNamed("solver"), nextYear) }

func expectSeats(t *testing.T, c *calendar.Calendar, want int) *plan.Snapshot {
	t.Helper()
	snapshot, err := c.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if got := seatsIn(snapshot); got != want {
		t.Fatalf("%d seats are free, not %d", got, want)
	}
	return snapshot
}

func TestProcessesSeeEachOthersCommitsAndNothingElse(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	other := calendar.New(w.Open(), w.Clock)
	first := expectSeats(t, other, 10)

	takeSeat(t, w.Calendar, nil)
	takeSeat(t, other, nil)
	takeSeat(t, other, errors.New("refused"))
	expectSeats(t, w.Calendar, 8)
	expectSeats(t, other, 8)
	if seatsIn(first) != 10 {
		t.Error("an earlier snapshot changed")
	}
}

func TestAProcessFollowsAnInventoryChangeAndLoadsAnewAfterAGap(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	other := calendar.New(w.Open(), w.Clock)
	expectSeats(t, other, 10)

	w.Apply("pools: [{name: solver, kind: licence, size: 20}]")
	takeSeat(t, other, nil)
	expectSeats(t, other, 19)

	takeSeat(t, w.Calendar, nil)
	if err := w.Store.DeleteChangesBefore(t.Context(), models.Forever); err != nil {
		t.Fatal(err)
	}
	expectSeats(t, other, 18)
}
