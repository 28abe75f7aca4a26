package watch_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/calendar/watch"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

type world struct {
	*schedulertest.World
	t    *testing.T
	list *watch.List[string]
	inv  *models.Inventory
	week models.Span
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{World: schedulertest.New(t, schedulertest.Federation), t: t, list: &watch.List[string]{Longest: models.Hour}}
	w.inv, w.week = must.Get(w.Store.Inventory(t.Context())), models.SpanOf(w.Calendar.Now().Add(7*models.Day), models.Hour)
	return w
}

// book gives what cancels the booking, in another process.
func (w *world) book(req models.Request, start models.Time) (cancel func()) {
	req.Start, req.Duration = start, models.Hour
	member, elsewhere := w.Actor("member@example.org"), booking.New(w.Store, calendar.New(w.Store, w.Clock))
	b := must.Get(elsewhere.Book(w.t.Context(), member, req, ""))
	return func() { must.Get(elsewhere.Cancel(w.t.Context(), member, b.ID)) }
}

func hostAt(site string) models.Request {
	return models.Request{Parts: []models.Part{{Site: site, Hosts: 1}}}
}

var seat = models.Request{Pools: map[string]int{"solver": 1}}

// pass gives those that it has to look at, and finds no room for them.
func (w *world) pass() (looked []string) {
	defer must.Get(w.list.Begin(w.t.Context(), w.Store, w.Calendar.Now()))()
	for name, req := range map[string]models.Request{"north": hostAt("north"), "south": hostAt("south"), "anywhere": hostAt(""), "seat": seat, "quota": hostAt("south")} {
		if !w.list.Has(name) {
			looked = append(looked, name)
			w.list.Add(name, watch.WantOf(w.inv, req, w.week), name == "quota")
		}
	}
	return slices.Sorted(slices.Values(looked))
}

func TestADutyLooksAgainOnlyAtWhatAChangeCouldAffect(t *testing.T) {
	const all = "[anywhere north quota seat south]"
	pass := func(d models.Seconds) func(*world) func() {
		return func(w *world) func() { return func() { w.Clock.Advance(d.Duration()) } }
	}
	for name, c := range map[string]struct {
		prepare func(*world) (change func())
		want    string
	}{
		"nothing happens":            {pass(59), "[]"},
		"time may lift a rule":       {pass(models.Minute), "[quota]"},
		"a long time passes":         {pass(models.Hour), all},
		"a host is freed":            {func(w *world) func() { return w.book(hostAt("north"), w.week.Start) }, "[anywhere north quota]"},
		"one is freed on other days": {func(w *world) func() { return w.book(hostAt("north"), w.week.Start.Add(models.Day)) }, "[quota]"},
		"a seat is freed":            {func(w *world) func() { return w.book(seat, w.week.Start) }, "[quota seat]"},
		"a host is booked":           {func(w *world) func() { return func() { w.book(hostAt("north"), w.week.Start) } }, "[]"},
		"the inventory changes": {func(w *world) func() {
			return func() { w.Apply("pools: [{name: solver, kind: licence, size: 20}]") }
		}, all},
		"the terms change": {func(w *world) func() {
			return func() {
				quota := models.Quota{CommunityID: w.Actor("member@example.org").Communities()[0], Level: models.DefaultQuota, Limits: models.Limits{Pools: seat.Pools}}
				must.Do(w.Calendar.Write(w.t.Context(), func(tx *calendar.Tx) error { return tx.PutQuota(w.t.Context(), quota) }))
			}
		}, all},
		"changes are no longer stored": {func(w *world) func() {
			return func() {
				w.book(seat, w.week.Start)
				must.Do(w.Store.DeleteChangesBefore(w.t.Context(), models.Forever))
			}
		}, all},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			change := c.prepare(w)
			if first := fmt.Sprint(w.pass()); first != all {
				t.Fatalf("the first pass looked at %s", first)
			}
			change()
			if got := fmt.Sprint(w.pass()); got != c.want {
				t.Errorf("it looked at %s, not %s", got, c.want)
			}
			if again := w.pass(); again != nil {
				t.Errorf("the pass after that looked at %s", again)
			}
		})
	}
}
