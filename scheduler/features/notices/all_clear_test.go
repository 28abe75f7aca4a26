package notices_test

import (
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// warn changes the calendar, and says that this puts a booking at risk.
func (w *world) warn(b *models.Booking, edit models.Edit) {
	w.t.Helper()
	must.OK(w.t, w.World.Calendar.Write(w.t.Context(), func(tx *calendar.Tx) error {
		if err := tx.Apply(w.t.Context(), edit); err != nil {
			return err
		}
		return tx.LogForEach(w.t.Context(), []models.ID{b.ID}, models.NewEvent(tx.Now, models.System(), "Trouble").Telling(models.NoticeAtRisk))
	}))
}

func TestSeatsThatComeBackGiveAnAllClearAndASecondOneWaits(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	b := w.did(w.bookings.Book(ctx, w.as("member"), models.Request{Name: "Flow", Start: w.in(models.Hour), Duration: models.Hour, Pools: map[string]int{"solver": 8}}, ""))
	w.expectMail("member: Confirmed: Flow")
	takeAndReturn := func() {
		outside := []models.Hold{{Outside: true, PoolID: b.Holds[0].PoolID, Amount: 5, Span: models.SpanOf(w.in(0), models.Day)}}
		w.warn(b, models.Edit{Put: outside})
		w.expectMail("member: At risk: Flow")
		must.OK(w.t, w.World.Calendar.Write(ctx, func(tx *calendar.Tx) error { return tx.Apply(ctx, models.Edit{Drop: outside}) }))
	}
	takeAndReturn()
	w.expectMail("member: All clear: Flow")
	takeAndReturn()
	w.expectMail()
	w.Clock.Advance(15 * time.Minute)
	w.expectMail("member: All clear: Flow")
}

func TestALossThatWillNotPassHasNoAllClear(t *testing.T) {
	w := newWorld(t)
	b := w.book("Wing", 0)
	w.move(b.ID, lifecycle.Move{To: models.Starting}, lifecycle.Move{To: models.Active})
	w.expectMail("member: Ready: Wing (and 1 other notice)")
	w.warn(b, models.Edit{})
	w.expectMail("member: At risk: Wing")
	w.expectMail()
}
