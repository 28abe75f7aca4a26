package booking_test

import (
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// interrupting is a clock that lets something else happen whenever it is read.
type interrupting struct {
	clockwork.Clock
	meanwhile func()
}

func (c *interrupting) Now() time.Time {
	c.meanwhile()
	return c.Clock.Now()
}

// overtaken gives another process, in whose next request something happens just after it has taken its view.
func overtaken(w *World, meanwhile func()) *booking.Service {
	clock := &interrupting{w.Clock, func() {}}
	cal := calendar.New(w.Store, clock)
	must.Get(cal.View(w.Context()))
	clock.meanwhile = sync.OnceFunc(meanwhile)
	return booking.New(w.Store, cal)
}

func TestABookingThatHasJustBeenMovedIsNotInItsOwnWay(t *testing.T) {
	for name, reach := range map[string]models.Reach{"alone": "", "with its series": models.WholeSeries} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			b := w.MustBook(Repeating(South(4, 10, 11), "FREQ=DAILY;COUNT=2"))
			other := overtaken(w, func() { must.OK(w, w.TryAmend(b, models.Amendment{Start: new(At(14)), Reach: reach})) })
			_, err := other.Amend(w.Context(), w.Member, b.ID, models.Amendment{Start: new(At(10.5)), Reach: reach})
			Equal(w, "answer", err, nil)
			Equal(w, "span", w.Reread(b).Span, Between(10.5, 11.5))
		})
	}
}

func TestAMovedSeriesAnswersWithTheCostsOfTheHostsThatItGot(t *testing.T) {
	w := NewWorld(t, `sites: [{name: mixed, driver: manual, hosts: [{names: small, cores: 4, memory: 8GiB}, {names: large, cores: 8, memory: 8GiB}]}]`)
	b := w.MustBook(Repeating(AtSite("mixed", 1, 10, 11), "FREQ=DAILY;COUNT=2"))
	// The first is planned on the large host, and by the time that it is checked only the small one is free.
	onSmall, onLarge := w.MustBook(AtSite("mixed", 1, 14, 15)), AtSite("mixed", 1, 14, 15)
	onLarge.Parts[0].Cores = 8
	other := overtaken(w, func() {
		w.MustBook(onLarge)
		must.Get(w.Cancel(w.Context(), w.Member, onSmall.ID))
	})
	moved := must.Get(other.Amend(w.Context(), w.Member, b.ID, models.Amendment{Start: new(At(14)), Reach: models.WholeSeries}))
	for i := range 2 {
		Equal(w, "stored cost", w.Reread(w.Occurrence(b, i)).Cost, 4*models.Credit)
		Equal(w, "cost in the answer", moved.Occurrences[i].Cost, 4*models.Credit)
	}
}
