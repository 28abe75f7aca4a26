package images_test

import (
	"context"
	"io"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
)

const week = 7 * models.Day

// afterThreeClasses has a weekly use of a on every host, of which the caches have nothing left. The next is due in half an hour.
func afterThreeClasses(t *testing.T) *world {
	w := newWorld(t)
	for n := range models.Seconds(3) {
		w.book("a", 3, n*week+models.Day)
	}
	w.setClock(w.zero.Add(3*week + models.Day - 2*models.Hour))
	w.stage()
	w.expectSent("")
	w.setClock(w.zero.Add(3*week + models.Day - 30*models.Minute))
	return w
}

func (w *world) fromNow(length models.Seconds) models.Seconds {
	return models.Seconds(w.Calendar.Now()-w.zero) + length
}

func (w *world) guesses() models.Guesses {
	return *must.Get(w.images.Caches(w.Context(), models.System(), "lab")).Guesses
}

func TestAHabitsImageIsThereBeforeItIsBooked(t *testing.T) {
	w := afterThreeClasses(t)
	w.stage()
	w.expectSent("a>l1 a>l2 a>l3")
	size := w.stock().VersionNamed("a@1").Size
	if b := w.book("a", 2, w.fromNow(0)); b.Start != w.Calendar.Now() {
		t.Errorf("it waits %d s", b.Start-w.Calendar.Now())
	}
	w.stage()
	w.expectSent("")
	if got := w.guesses(); got != (models.Guesses{Sent: 3, Hits: 2, Moved: 3 * size, Used: 2 * size, Open: 1, Waiting: size}) || got.Wasted() != 0 {
		t.Errorf("the tally is %+v", got)
	}
	w.setClock(w.Calendar.Now().Add(2 * week))
	w.order(models.OrderRemove, "a@1", "l[1-3]")
	w.stage()
	if w.guesses().Wasted() != size {
		t.Errorf("the tally is %+v", w.guesses())
	}
	if must.Get(w.images.Caches(t.Context(), w.Actor("member@example.org"), "lab")).Guesses != nil {
		t.Error("a member sees the tally")
	}
}

func TestABookingCutsAGuessOff(t *testing.T) {
	w := afterThreeClasses(t)
	var guessing, booked atomic.Bool
	w.site.hinder = func(ctx context.Context, c site.Copy, _ io.Reader) error {
		if c.Version.Image == "b" {
			booked.Store(true)
		} else if !booked.Load() {
			guessing.Store(true)
			<-ctx.Done()
		}
		return ctx.Err()
	}
	var done atomic.Bool
	go func() { w.stage(); done.Store(true) }()
	w.tickUntil("a guess is sent", guessing.Load)
	w.book("b", 3, w.fromNow(10*models.Minute))
	w.tickUntil("all is sent", done.Load)
	w.expectHeld("l1:a l1:b l2:a l2:b l3:a l3:b")
	if want := []string{"a>l1", "a>l2", "a>l3"}; w.site.calls[0] != "a>l1" || !slices.Equal(w.site.calls[4:], want) {
		t.Errorf("the transfers were %v", w.site.calls)
	}
}

func TestForecastsCanBeTurnedOff(t *testing.T) {
	w := afterThreeClasses(t)
	w.Apply(`sites: [{name: lab, driver: local, local: {user: apps}, images: {forecast: false}, hosts: [{names: "l[1-3]", cores: 2, memory: 2GiB}]}]`)
	w.stage()
	w.expectSent("")
}
