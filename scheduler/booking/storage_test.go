package booking_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

func TestASeriesStoresItsTextOnce(t *testing.T) {
	w := NewWorld(t)
	first := must.Get(w.Book(w.Context(), w.Member, Repeating(FromTomorrow(1, 9, 10), "FREQ=DAILY;COUNT=100"), "key"))
	size := func() models.Bytes {
		return must.Get(w.Store.CountStored(w.Context(), w.Member.ID, models.PerDay.Around(At(0)).Start, 0))
	}
	for _, letter := range []string{"€", "£"} {
		description, before := strings.Repeat(letter, models.MaxDescription), size()
		must.OK(w, w.Share(first, models.SharingChange{Description: &description}))
		Equal(w, "stored", size()-before, models.Bytes(len(description)))
		Equal(w, "read", w.Reread(w.Occurrence(first, 99)).Shared().Description == description, true)
	}
	described := w.Reread(first)

	must.Get(w.Amend(w.Context(), w.Member, first.ID, models.Amendment{Name: new("Renamed")}))
	Equal(w, "after another change", len([]rune(w.Reread(first).Shared().Description)), models.MaxDescription)
	must.OK(w, w.Share(first, models.SharingChange{Description: new("Short")}))
	Equal(w, "deleted once nothing has it, and so new again", must.Get(w.Store.KeepText(w.Context(), described)), described.Text().Size())
}

func TestWhatCostsNothingCannotFillTheDatabase(t *testing.T) {
	w := NewWorld(t)
	series, today := Repeating(FromTomorrow(1, 30, 31), "FREQ=DAILY;COUNT=10"), models.PerDay.Around(At(0)).Start
	must.Get(w.Store.CountStored(w.Context(), w.Member.ID, today, models.MaxStoredDaily-50*models.KiB))
	rounds := 0
	for ; rounds < 10; rounds++ {
		b, err := w.Book(w.Context(), w.Member, series, "")
		if errors.As(err, new(models.Conflict)) {
			break
		}
		must.Get(w.CancelSeries(w.Context(), w.Member, must.Get(b, err).ID, models.WholeSeries))
	}
	Equal(w, "series booked and cancelled", rounds, 3)

	single := w.MustBook(South(1, 10, 11))
	refused := w.Share(single, models.SharingChange{Description: new(strings.Repeat("x", 5000))})
	Equal(w, "a long text", strings.Contains(fmt.Sprint(refused), "until midnight UTC"), true)
	w.SetClock(today.Add(models.Day))
	w.MustBook(series)
}
