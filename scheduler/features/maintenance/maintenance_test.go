package maintenance_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

type world struct {
	*testing.T
	*schedulertest.World
	*maintenance.Service
	bookings *booking.Service
	inv      *models.Inventory
	// tomorrow is the span of every booking and all maintenance here.
	tomorrow models.Span
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := schedulertest.New(t, schedulertest.Federation)
	return &world{
		t, w, maintenance.New(w.Store, w.Calendar), booking.New(w.Store, w.Calendar),
		must.Get(w.Store.Inventory(t.Context())), models.SpanOf(w.Calendar.Now().Add(models.Day), models.Hour),
	}
}

func (w *world) book(name string, req models.Request) (*models.Booking, error) {
	req.Name, req.Start, req.Duration = name, w.tomorrow.Start, w.tomorrow.Length()
	return w.bookings.Book(w.Context(), w.Actor("member@example.org"), req, "")
}

func at(site string, part models.Part) models.Request {
	part.Site = site
	return models.Request{Parts: []models.Part{part}}
}

// onFirst is maintenance on a site's first hosts.
func (w *world) onFirst(hosts int, site string) models.Maintenance {
	class := w.inv.ClassesAt(w.inv.SiteNamed(site).ID)[0]
	return models.Maintenance{SiteID: class.SiteID, Hosts: class.Hosts.First(hosts), Span: w.tomorrow, Reason: "Firmware"}
}

func (w *world) expect(what string, bookings []models.Booking, want string) {
	w.Helper()
	var names []string
	for _, b := range bookings {
		names = append(names, b.Name)
	}
	if fmt.Sprint(names) != want {
		w.Fatalf("%s: got %v, want %s", what, names, want)
	}
}

func (w *world) expectStranded(what string, stranded []models.Stranded, want string) {
	w.Helper()
	var bookings []models.Booking
	for _, s := range stranded {
		bookings = append(bookings, s.Booking)
	}
	w.expect(what, bookings, want)
}

func (w *world) hostsOf(b *models.Booking) string {
	return fmt.Sprint(must.Get(w.bookings.Get(w.Context(), models.System(), b.ID)).Seating[0].Hosts)
}

func TestMaintenanceReseatsWhatItCanAndListsTheRest(t *testing.T) {
	w := newWorld(t)
	shared := must.Get(w.book("shared", at("south", models.Part{Instances: 2})))
	whole := must.Get(w.book("whole", at("south", models.Part{Hosts: 1})))
	bystander := must.Get(w.book("bystander", at("south", models.Part{Hosts: 1})))
	m := w.onFirst(2, "south")

	preview := must.Get(w.Preview(w.Context(), models.System(), m))
	if hosts := w.hostsOf(shared); hosts != "[s01]" {
		t.Fatalf("the preview moved it to %s", hosts)
	}
	for _, impact := range []display.MaintenanceImpact{preview, must.Get(w.Schedule(w.Context(), models.System(), &m))} {
		w.expect("re-seated", impact.Reseated, "[shared]")
		w.expectStranded("stranded", impact.Stranded, "[whole]")
	}
	w.expectStranded("still stranded", must.Get(w.Stranded(w.Context(), models.System(), m.ID)), "[whole]")

	must.Get(w.bookings.Cancel(w.Context(), models.System(), bystander.ID))
	if err := w.Rescue(w.Context()); err != nil {
		t.Fatal(err)
	}
	w.expectStranded("once there is room", must.Get(w.Stranded(w.Context(), models.System(), m.ID)), "[]")
	if hosts := w.hostsOf(shared) + w.hostsOf(whole); hosts != "[s04][s03]" {
		t.Fatalf("they are on %s", hosts)
	}
}

func TestMaintenanceOnAPoolHoldsItUntilItIsRemoved(t *testing.T) {
	w := newWorld(t)
	seats := models.Request{Pools: map[string]int{"solver": 4}}
	must.Get(w.book("seats", seats))
	m := models.Maintenance{PoolID: w.inv.PoolNamed("solver").ID, Amount: 7, Span: w.tomorrow, Reason: "Upgrade"}
	w.expectStranded("with 7 out", must.Get(w.Preview(w.Context(), models.System(), m)).Stranded, "[seats]")
	m.Amount = 6
	w.expectStranded("with 6 out", must.Get(w.Schedule(w.Context(), models.System(), &m)).Stranded, "[]")
	if _, err := w.book("more", seats); !errors.As(err, new(*models.Refusal)) {
		t.Fatalf("got %v", err)
	}
	if err := w.Remove(w.Context(), models.System(), m.ID); err != nil {
		t.Fatal(err)
	}
	must.Get(w.book("more", seats))
}

func TestASiteOperatorManagesTheirSiteAndNothingElse(t *testing.T) {
	w := newWorld(t)
	operator := w.Actor("north-operator@example.org")
	north, south := w.onFirst(1, "north"), w.onFirst(1, "south")
	must.Get(w.Schedule(w.Context(), operator, &north))
	must.Get(w.Schedule(w.Context(), models.System(), &south))
	tunnel := models.Maintenance{SiteID: north.SiteID, PoolID: w.inv.PoolNamed("wind-tunnel").ID, Amount: 1, Span: w.tomorrow, Reason: "Fan"}

	_, elsewhere := w.Preview(w.Context(), operator, south)
	_, othersPool := w.Schedule(w.Context(), operator, &tunnel)
	_, listing := w.Stranded(w.Context(), operator, south.ID)
	for i, err := range []error{elsewhere, othersPool, listing, w.Remove(w.Context(), operator, south.ID), w.Remove(w.Context(), w.Actor("lead@example.org"), north.ID)} {
		if !errors.Is(err, models.ErrForbidden) {
			t.Errorf("case %d: %v", i, err)
		}
	}
	north.Hosts = south.Hosts
	if _, err := w.Schedule(w.Context(), operator, &north); !errors.As(err, new(models.Invalid)) {
		t.Errorf("another site's hosts: %v", err)
	}
}
