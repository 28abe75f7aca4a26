package survey_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/scheduler/workers/survey/surveytest"
)

const pass = surveytest.Every

type world struct {
	*testing.T
	*surveytest.Bed
	operator models.Actor
}

// newWorld has had its first pass, and is audited at the end.
func newWorld(t *testing.T, migration string) *world {
	t.Parallel()
	w := &world{T: t, Bed: surveytest.New(t, schedulertest.New(t, schedulertest.Federation), migration)}
	w.operator = w.Actor("cloud-operator@example.org")
	w.run(0)
	return w
}

// run audits the calendar afterwards.
func (w *world) run(length models.Seconds) {
	w.Helper()
	w.Bed.Run(length)
	if breaches := audit.Check(must.Get(w.Store.AllRows(w.Context())), w.Calendar.Now()).Breaches; breaches != nil {
		w.Fatal(breaches)
	}
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func instances(n, cores int) models.Part {
	return models.Part{Instances: n, Size: models.Size{Cores: cores, Memory: models.GiB}}
}

func (w *world) inventory() *models.Inventory {
	return must.Get(w.Calendar.Snapshot(w.Context())).Inventory
}

func (w *world) host(name string) models.Host {
	hosts := w.inventory().Hosts(w.inventory().HostsAt(w.inventory().SiteNamed("cloud").ID))
	return hosts[slices.IndexFunc(hosts, func(h models.Host) bool { return h.Name == name })]
}

func (w *world) condition() *display.SiteCondition {
	return must.Get(w.Survey.Condition(w.Context(), w.operator, w.inventory().SiteNamed("cloud").ID))
}

func (w *world) reread(b *models.Booking) *models.Booking {
	return must.Get(w.Store.BookingWithHolds(w.Context(), b.ID))
}

// seats gives a booking's state, and the host of each slot.
func (w *world) seats(b *models.Booking) string {
	b = w.reread(b)
	words := []string{string(b.State)}
	for _, slot := range b.Slots() {
		words = append(words, w.inventory().Host(slot.HostID).Name)
	}
	return strings.Join(words, " ")
}

// atSite gives what the site really runs.
func (w *world) atSite() (names []string) {
	for _, made := range w.Site.Made {
		names = append(names, made.Name+"@"+made.Host)
	}
	return slices.Sorted(slices.Values(names))
}

func (w *world) closures() (list []string) {
	for _, m := range must.Get(w.Store.MaintenanceDuring(w.Context(), models.Span{Start: w.Calendar.Now()})) {
		list = append(list, fmt.Sprint(m.Reason, " in ", max(0, int(m.Start-w.Calendar.Now()))))
	}
	return list
}

func (w *world) logged(b *models.Booking, text string) (n int) {
	for _, event := range must.Get(booking.New(w.Store, w.Calendar).History(w.Context(), models.System(), b.ID)) {
		n += strings.Count(event.What, text)
	}
	return n
}
