package booking_test

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

func TestOnlyWhatCouldSpanSitesIsAdvisedTo(t *testing.T) {
	w := NewWorld(t, LendingSites)
	req := AtSite("burst", 5, 10, 11)
	w.ExpectInvalid(w.TryBook(req), "parts[0].hosts", "make it splittable")
	req.Application = "nap"
	Equal(w, "for an application", ErrorAs[models.Invalid](w, w.TryBook(req)).For("parts[0].hosts"), "burst can give at most 4 hosts like this; ask for fewer")
}

func TestASiteLendsNoMoreThanItSays(t *testing.T) {
	w := NewWorld(t, LendingSites)
	w.ExpectInvalid(w.TryBook(AtSite("lent", 4, 10, 11)), "parts[0].hosts", "at most 3 hosts")
	w.ExpectInvalid(w.TryBook(AtSite("lent", 1, 10, 15)), "parts[0].site", "for at most 4h")
	_, err := w.Book(w.Context(), w.Actor("other@example.org"), AtSite("lent", 1, 10, 11), "")
	w.ExpectInvalid(err, "parts[0].site", "lends nothing to biology")
	Equal(w, "the start after the notice", w.MustBook(AtSite("lent", 1, 8, 9)).Start, At(8.5))

	first := w.MustBook(AtSite("lent", 2, 10, 12))
	shared := models.Request{Start: At(11), Duration: models.Hour, Parts: []models.Part{{Site: "lent", Instances: 2}}}
	w.MustBook(shared)
	w.MustBook(shared) // It is on the same host, and so no more is lent.
	refusal := ErrorAs[*models.Refusal](w, w.TryBook(AtSite("lent", 1, 11, 13)))
	Equal(w, "the limit", refusal.Shortages[0].Limit, "it lends Berth 3 hosts at once")
	Equal(w, "the alternative", refusal.Alternatives[0].Start, At(12))

	w.MustBook(AtSite("lent", 2, 12, 13))
	Equal(w, "shortages of an extension", len(ErrorAs[*models.Refusal](w, w.TryAmend(first, models.Amendment{Duration: new(3 * models.Hour)})).Shortages), 1)
	w.ExpectInvalid(w.TryAmend(first, models.Amendment{Duration: new(5 * models.Hour)}), "duration", "for at most 4h")
}

func TestHeadroomIsForShortSessionsOnlyAndIsUsedLast(t *testing.T) {
	w := NewWorld(t, LendingSites)
	session := func(hosts int, from, to float64) models.Request {
		req := AtSite("burst", hosts, from, to)
		req.Application = "nap"
		return req
	}
	w.ExpectInvalid(w.TryBook(AtSite("burst", 3, 10, 11)), "parts[0].hosts", "2 hosts with headroom")
	w.ExpectInvalid(w.TryBook(session(3, 10, 12)), "parts[0].hosts", "2 hosts with headroom")
	Equal(w, "while others are free", strings.Join(w.MustBook(session(2, 10, 11)).Seating[0].Hosts, " "), "b1 b2")
	burst := w.MustBook(session(2, 10, 11))
	Equal(w, "once they are not", strings.Join(burst.Seating[0].Hosts, " "), "b3 b4")
	w.ExpectInvalid(w.TryAmend(burst, models.Amendment{Duration: new(2 * models.Hour)}), "duration", "sessions of at most 1h")
}
