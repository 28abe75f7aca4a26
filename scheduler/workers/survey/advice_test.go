package survey_test

import (
	"errors"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/site"
)

func (w *world) advice() (list []string) {
	for _, advice := range w.condition().Advice {
		target := "nowhere"
		if advice.Target != nil {
			target = advice.Target.Name
		}
		list = append(list, advice.BookingID.String()+" to "+target+": "+advice.Reason)
	}
	return list
}

func dedicated(cores int) models.Part {
	part := instances(1, cores)
	part.Tenancy = models.Dedicated
	return part
}

func TestContentionThatLastsMovesTheLargestSharedInstanceToAQuietHost(t *testing.T) {
	w := newWorld(t, "")
	w.Boot(instances(1, 1))
	large := w.Boot(instances(1, 2))
	w.Site.Reports["h1"], w.Site.Reports["h2"] = site.HostReport{Contention: 35}, site.HostReport{Contention: 12}
	w.run(4 * pass)
	w.equal("before it has lasted", w.advice(), "[]")
	w.run(2 * pass)
	w.equal("advice, not carried out", []any{w.advice(), w.seats(large)}, "[[2 to h3: guests on h1 wait for a core 35% of the time] active h1]")

	slot := w.condition().Advice[0].Slot
	must.Get(w.Survey.Migrate(t.Context(), w.operator, "cloud", large.ID, slot))
	w.run(pass)
	_, err := w.Survey.Migrate(t.Context(), w.operator, "cloud", large.ID, slot)
	if _, refused := errors.AsType[models.Conflict](err); !refused {
		t.Errorf("a second click: %v", err)
	}
	w.equal("the first move has its time to help", []any{w.advice(), w.atSite()}, "[[] [vm1-0@h1 vm2-0@h3]]")
}

func TestAutomaticMigrationDoesNotChaseContention(t *testing.T) {
	w := newWorld(t, "automatic: true")
	b := w.Boot(instances(1, 2))
	for range 40 {
		// The instance brings the contention wherever it goes.
		w.Site.Reports = map[string]site.HostReport{w.Site.Made[0].Host: {Contention: 60}}
		w.run(pass)
	}
	w.equal("in ten minutes", []any{w.logged(b, "Migrated"), w.seats(b)}, "[1 active h2]")
}

func TestADrainedHostIsEmptiedOfSharedInstancesAndClosesAfterTheRest(t *testing.T) {
	w := newWorld(t, "automatic: true")
	pinned, shared := w.Boot(dedicated(2)), w.Boot(instances(1, 2))
	tomorrow := w.Book(models.Day, models.Part{Hosts: 1})
	w.equal("before", []any{w.atSite(), w.seats(tomorrow)}, "[[vm1-0@h1 vm2-0@h1] confirmed h1]")
	must.OK(w, w.Survey.Drain(t.Context(), w.operator, "cloud", "h1", true))
	w.run(pass)
	w.equal("drained", []any{w.atSite(), w.seats(tomorrow), w.advice(), w.closures()}, "[[vm1-0@h1 vm2-0@h2] confirmed h2 [] [Host h1 is drained in 3570]]")
	w.equal("the reason", w.logged(shared, "h1 is being drained"), 1)

	must.Get(w.Survey.Migrate(t.Context(), w.operator, "cloud", pinned.ID, w.reread(pinned).Slots()[0]))
	w.run(pass)
	w.equal("when asked", []any{w.logged(pinned, "Migrated"), w.closures(), len(w.outages())}, "[1 [Host h1 is drained in 0] 0]")
	must.OK(w, w.Survey.Drain(t.Context(), w.operator, "cloud", "h1", false))
	w.run(0)
	w.equal("called off", w.closures(), "[]")
}

func TestMaintenanceAndTheSiteItselfCanCallForMigration(t *testing.T) {
	w := newWorld(t, "")
	w.Boot(instances(1, 3))
	plan := func(ahead models.Seconds) {
		h1 := w.host("h1")
		m := &models.Maintenance{SiteID: h1.SiteID, Hosts: models.HostsOf(h1.ID), Span: models.SpanOf(w.Calendar.Now().Add(ahead), 60), Reason: "Fans"}
		must.Get(maintenance.New(w.Store, w.Calendar).Schedule(t.Context(), w.operator, m))
	}
	w.run(10 * pass)
	plan(59 * models.Minute)
	w.equal("after the booking's end", w.advice(), "[]")
	plan(30 * models.Minute)
	w.equal("before it", w.advice(), "[1 to h2: h1 has maintenance before the booking ends]")
	for _, host := range []string{"h1", "h2", "h3"} {
		w.Site.Reports[host] = site.HostReport{Drained: "disabled"}
	}
	w.run(pass)
	w.equal("with all drained", w.advice(), "[1 to nowhere: h1 is being drained]")
}
