package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

// book has a booking of each kind, all made through the real services.
type book struct {
	*schedulertest.World
	t        *testing.T
	bookings *booking.Service
	member   models.Actor
	// corrupt plants the faults that the store has no way to write.
	corrupt func(*store.Rows)
	// done ran yesterday. The others are for tomorrow, joint from 10:00 to 12:00 and next straight after.
	done, cancelled, joint, next, beside, instances, moreInstances *models.Booking
}

func newBook(t *testing.T) *book {
	w := schedulertest.New(t, strings.Replace(schedulertest.Federation, "Europe/Berlin", "Europe/Berlin\n    boot_time: 5m", 1))
	b := &book{World: w, t: t, bookings: booking.New(w.Store, w.Calendar), member: w.Actor("member@example.org")}
	b.done = b.add(1, map[string]int{"solver": 10}, models.Part{Site: "south", Instances: 4, Size: models.Size{Cores: 16}})
	b.Clock.Advance(models.Hour.Duration())
	b.move(b.done, models.Starting, models.Active)
	b.Clock.Advance(models.Hour.Duration())
	b.move(b.done, models.Ending, models.Done)
	b.Clock.Advance((22 * models.Hour).Duration())

	slice := models.Size{Cores: 32, Memory: 256 * models.GiB, GPUs: 2}
	b.cancelled = b.add(26, nil, models.Part{Site: "south", Hosts: 4})
	must.Get(b.bookings.Cancel(t.Context(), b.member, b.cancelled.ID))
	b.joint = b.add(26, map[string]int{"solver": 6, "wind-tunnel": 1}, models.Part{Site: "north", Hosts: 2, Size: models.Size{Cores: 32}}, models.Part{Site: "south", Hosts: 2})
	b.beside = b.add(26, map[string]int{"solver": 4}, models.Part{Site: "south", Hosts: 2})
	b.next = b.add(28, map[string]int{"solver": 10}, models.Part{Site: "south", Hosts: 4})
	b.instances = b.add(26, nil, models.Part{Site: "north", Instances: 3, Size: slice})
	b.moreInstances = b.add(26, nil, models.Part{Site: "north", Instances: 1, Size: slice})
	return b
}

// add books two hours, from so many hours ahead.
func (b *book) add(ahead models.Seconds, pools map[string]int, parts ...models.Part) *models.Booking {
	request := models.Request{Start: b.Calendar.Now().Add(ahead * models.Hour), Duration: 2 * models.Hour, Parts: parts, Pools: pools}
	return must.Get(b.bookings.Book(b.t.Context(), b.member, request, ""))
}

func (b *book) move(which *models.Booking, states ...models.State) {
	for _, state := range states {
		must.Do(b.Calendar.Write(b.t.Context(), func(tx *calendar.Tx) error {
			return record.Move(b.t.Context(), tx, models.System(), must.Get(tx.BookingWithHolds(b.t.Context(), which.ID)), lifecycle.Move{To: state})
		}))
	}
}

// tamper changes a booking's rows behind the services' back.
func (b *book) tamper(which *models.Booking, change func(*models.Booking)) {
	stored := must.Get(b.Store.BookingWithHolds(b.t.Context(), which.ID))
	edit := models.Edit{Drop: must.Get(b.Store.BookingWithHolds(b.t.Context(), which.ID)).Holds}
	change(stored)
	for _, h := range stored.Holds {
		h.ID = 0
		edit.Put = append(edit.Put, h)
	}
	must.Do(b.Store.EditHolds(b.t.Context(), edit))
	must.Do(b.Store.SaveBooking(b.t.Context(), stored))
}

// shift moves a booking, with its holds, without asking whether it fits.
func (b *book) shift(which *models.Booking, by models.Seconds) {
	b.tamper(which, func(s *models.Booking) {
		s.Span = models.SpanOf(s.Start.Add(by), s.Length())
		for i, h := range s.Holds {
			s.Holds[i].Span = models.SpanOf(h.Start.Add(by), h.Length())
		}
	})
}

func poolHold(b *models.Booking) *models.Hold {
	for i := range b.Holds {
		if b.Holds[i].PoolID != 0 {
			return &b.Holds[i]
		}
	}
	panic("no pool is held")
}

func (b *book) audit() (breaches, excesses string) {
	rows := must.Get(b.Store.AllRows(b.t.Context()))
	if b.corrupt != nil {
		b.corrupt(rows)
	}
	report := audit.Check(rows, b.Calendar.Now())
	for _, breach := range report.Breaches {
		breaches += fmt.Sprintf("%s: %s\n", breach.Promise, breach.What)
	}
	return breaches, strings.Join(report.Excesses, "\n")
}

func (b *book) wantBreach(want string) {
	b.t.Helper()
	if breaches, _ := b.audit(); !strings.Contains(breaches, want) {
		b.t.Errorf("breaches:\n%swant: %s", breaches, want)
	}
}

// wantExcess expects no breach, and no excess at all if want is empty.
func (b *book) wantExcess(want string) {
	b.t.Helper()
	if breaches, excesses := b.audit(); breaches != "" || !strings.Contains(excesses, want) || want == "" && excesses != "" {
		b.t.Errorf("breaches:\n%sexcesses:\n%s\nwant only the excess: %s", breaches, excesses, want)
	}
}
