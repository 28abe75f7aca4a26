package windows_test

import (
	"fmt"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

func TestFlexibleBookingsMoveEarlierWhenRoomAppears(t *testing.T) {
	w := NewWorld(t)
	blocker := w.MustBook(South(4, 9, 14))
	flexible := InWindow(South(4, 0, 2), 10, 24)
	frozen, older, newer := w.MustBook(flexible), w.MustBook(flexible), w.MustBook(flexible)
	Equal(w, "at first", fmt.Sprint(frozen.Start, older.Start, newer.Start), fmt.Sprint(At(14), At(16), At(18)))
	must.OK(w, w.TryAmend(frozen, models.Amendment{Freeze: true}))

	verify := w.Unchanged()
	must.OK(w, w.Windows().MoveEarlier(w.Context()))
	verify()

	must.Get(w.Cancel(w.Context(), w.Member, blocker.ID))
	must.OK(w, w.Windows().MoveEarlier(w.Context()))
	Equal(w, "afterwards", fmt.Sprint(w.Reread(frozen).Start, w.Reread(older).Start, w.Reread(newer).Start), fmt.Sprint(At(14), At(10), At(12)))
	Equal(w, "sequence", w.Reread(older).Sequence, 1)
	w.ExpectCommitted("384")
}

func TestAFlexibleBookingThatItsOwnerMovesStaysThere(t *testing.T) {
	w := NewWorld(t)
	b := w.MustBook(InWindow(South(1, 0, 1), 10, 24))
	must.OK(w, w.TryAmend(b, models.Amendment{Start: new(At(20))}))
	must.OK(w, w.Windows().MoveEarlier(w.Context()))
	Equal(w, "start", w.Reread(b).Start, At(20))
}

func TestWhatAnEarlierPassSkippedFollowsTheBookingBeforeItInOnePass(t *testing.T) {
	w := NewWorld(t)
	windows, blocker := w.Windows(), w.MustBook(South(4, 10, 30))
	// Each window begins where the booking before it does, so only that one's move makes room in it.
	var chain []*models.Booking
	for i := range 4 {
		chain = append(chain, w.MustBook(InWindow(South(4, 0, 20), float64(10+20*i), float64(50+20*i))))
	}
	must.OK(w, windows.MoveEarlier(w.Context()))
	must.Get(w.Cancel(w.Context(), w.Member, blocker.ID))
	must.OK(w, windows.MoveEarlier(w.Context()))
	for _, b := range chain {
		Equal(w, "start", w.Reread(b).Start, b.Window.Start)
	}
}
