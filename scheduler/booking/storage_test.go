package booking_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func TestASeriesStoresItsTextOnce(t *testing.T) {
	w := newWorld(t)
	first := must.Get(w.Book(w.Context(), w.member, repeating(fromTomorrow(1, 9, 10), "FREQ=DAILY;COUNT=100"), "key"))
	size := func() models.Bytes {
		return must.Get(w.Store.CountStored(w.Context(), w.member.ID, models.PerDay.Around(at(0)).Start, 0))
	}
	for _, letter := range []string{"€", "£"} {
		description, before := strings.Repeat(letter, models.MaxDescription), size()
		must.OK(w, w.share(first, models.SharingChange{Description: &description}))
		equal(w, "stored", size()-before, models.Bytes(len(description)))
		equal(w, "read", w.reread(w.occurrence(first, 99)).Shared().Description == description, true)
	}
	described := w.reread(first)

	must.Get(w.Amend(w.Context(), w.member, first.ID, models.Amendment{Name: new("Renamed")}))
	equal(w, "after another change", len([]rune(w.reread(first).Shared().Description)), models.MaxDescription)
	must.OK(w, w.share(first, models.SharingChange{Description: new("Short")}))
	equal(w, "deleted once nothing has it, and so new again", must.Get(w.Store.KeepText(w.Context(), described)), described.Text().Size())
}

func TestWhatCostsNothingCannotFillTheDatabase(t *testing.T) {
	w := newWorld(t)
	series, today := repeating(fromTomorrow(1, 30, 31), "FREQ=DAILY;COUNT=10"), models.PerDay.Around(at(0)).Start
	must.Get(w.Store.CountStored(w.Context(), w.member.ID, today, models.MaxStoredDaily-50*models.KiB))
	rounds := 0
	for ; rounds < 10; rounds++ {
		b, err := w.Book(w.Context(), w.member, series, "")
		if errors.As(err, new(models.Conflict)) {
			break
		}
		must.Get(w.CancelSeries(w.Context(), w.member, must.Get(b, err).ID, models.WholeSeries))
	}
	equal(w, "series booked and cancelled", rounds, 3)

	single := w.book(south(1, 10, 11))
	refused := w.share(single, models.SharingChange{Description: new(strings.Repeat("x", 5000))})
	equal(w, "a long text", strings.Contains(fmt.Sprint(refused), "until midnight UTC"), true)
	w.setClock(today.Add(models.Day))
	w.book(series)
}
