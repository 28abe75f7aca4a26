package survey_test

import (
	"errors"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/site"
)

var dead = site.HostReport{Down: "no route to 10.0.0.1"}

func (w *world) outages() []models.Outage {
	return must.Get(w.Store.Outages(w.Context(), 0, models.Search{}))
}

func TestAHostThatStaysDownIsClosedAndItsBookingsMoveAndAreCredited(t *testing.T) {
	w := newWorld(t, "")
	running, tomorrow := w.Boot(instances(1, 4)), w.Book(models.Day, models.Part{Hosts: 1})
	w.equal("before", w.seats(running)+", "+w.seats(tomorrow), "active h1, confirmed h1")

	w.Site.Reports["h1"], w.Site.Stuck = dead, errors.New("no route")
	missed := w.Calendar.Now().Add(pass)
	w.run(2 * pass)
	w.equal("after two misses", []any{w.closures(), len(w.outages()), w.seats(running)}, "[[] 0 active h1]")
	w.run(pass + 5)
	w.equal("after three", []any{w.closures(), w.seats(running), w.seats(tomorrow)}, "[[Host h1 is down in 0] active h2 confirmed h2]")
	w.run(2*pass - 5)
	w.equal("what could not be removed", w.condition().Orphans, []models.Orphan{{Stray: models.Stray{Host: "h1", Name: "vm1-0"}, Problem: "no route"}})

	delete(w.Site.Reports, "h1")
	w.Site.Stuck = nil
	w.run(pass)
	outages := w.outages()
	w.equal("once it answers", []any{w.closures(), len(outages), outages[0].Span, w.atSite()}, []any{"[]", 1, models.Span{Start: missed, End: w.Calendar.Now()}, "[vm1-0@h2]"})
	w.Clock.Advance(models.Hour.Duration())
	w.run(5)
	verdict := must.Get(w.Store.Verdict(w.Context(), running.ID))
	// Four cores cost four credits an hour, and were lost from the first miss until they were replaced.
	if lost := verdict.Uncharged * 3600 / verdict.Price; lost < 2*pass-1 || lost > 3*pass {
		t.Errorf("%d seconds were not charged: %+v", lost, verdict)
	}
}

func TestABookingWithNowhereToGoWaitsForItsHostAndIsCredited(t *testing.T) {
	w := newWorld(t, "")
	b := w.Boot(instances(2, 4))
	w.Site.Reports["h1"], w.Site.Reports["h3"] = dead, dead
	w.run(4 * pass)
	w.equal("while it is down", []any{w.reread(b).State, w.atSite()}, "[active [vm1-0@h1 vm1-1@h2]]")
	request := models.Request{Duration: models.Hour, Parts: []models.Part{{Site: "cloud", Hosts: 2, Image: "os"}}, Start: w.Calendar.Now().Add(300 * models.Day)}
	if _, err := booking.New(w.Store, w.Calendar).Book(t.Context(), w.Actor("member@example.org"), request, ""); err == nil {
		t.Error("a host that is down was booked")
	}

	clear(w.Site.Reports)
	w.run(pass)
	w.Clock.Advance(models.Hour.Duration())
	w.run(5)
	if verdict := must.Get(w.Store.Verdict(w.Context(), b.ID)); w.reread(b).State != models.Done || verdict.Uncharged == 0 {
		t.Errorf("%s, with %+v", w.reread(b).State, verdict)
	}
}

func TestMissesCountOnlyInARowAndOverTime(t *testing.T) {
	w := newWorld(t, "")
	for _, report := range []site.HostReport{dead, dead, {}, dead} {
		w.Site.Reports["h1"] = report
		w.run(pass)
	}
	for range 3 {
		must.OK(w, w.Survey.Ask(t.Context(), w.operator, "cloud", models.TestConnection))
		w.run(0)
	}
	w.equal("outages", len(w.outages()), 0)
}

func TestASilentSiteMarksNothingAndTellsOnlyOperatorsWhy(t *testing.T) {
	w := newWorld(t, "")
	w.Site.Reports["h1"], w.Site.Foreign = dead, []site.Foreign{{Host: "h2", Name: "theirs"}}
	w.run(pass)
	w.Site.Silence = errors.New("10.0.0.9: \x00refused")
	since := w.Calendar.Now().Add(pass)
	w.run(5 * pass)
	c := w.condition()
	w.equal("to an operator", []any{c.Silence, c.SilentSince, w.closures(), len(w.outages())}, []any{"10.0.0.9: refused", since, "[]", 0})
	c = must.Get(w.Survey.Condition(t.Context(), w.Actor("member@example.org"), c.SiteID))
	w.equal("to a member", []any{c.Silence, c.SilentSince, c.Foreign, c.Hosts[w.host("h1").ID].Fault}, []any{"", since, "[]", ""})
	w.Site.Silence = nil
	w.run(pass)
	w.equal("afterwards", w.condition().Silence, "")
}

func TestAHostThatAnOperatorOpensWhileItIsDownIsClosedAgain(t *testing.T) {
	w := newWorld(t, "")
	w.Site.Reports["h1"] = dead
	w.run(3 * pass)
	must.OK(w, maintenance.New(w.Store, w.Calendar).Remove(t.Context(), w.operator, w.condition().Hosts[w.host("h1").ID].MaintenanceID))
	w.run(pass)
	version := must.Get(w.Store.Stamp(t.Context()))
	w.run(2 * pass)
	w.equal("closed, with one outage and no more writes", []any{w.closures(), len(w.outages()), must.Get(w.Store.Stamp(t.Context()))}, []any{"[Host h1 is down in 0]", 1, version})

	must.Get(w.Survey.Sites.RemoveHosts(t.Context(), w.operator, "cloud", "h1"))
	w.run(pass)
	w.equal("once it is retired", []any{w.closures(), w.outages()[0].Lasts()}, "[[] false]")
}

func TestALostImageIsNoticedAndAnUnknownOneReported(t *testing.T) {
	w := newWorld(t, "")
	b := w.Boot(instances(1, 1))
	must.Get(booking.New(w.Store, w.Calendar).Cancel(t.Context(), w.Actor("member@example.org"), b.ID))
	w.run(pass)
	cached := func() int {
		return must.Get(w.Calendar.Snapshot(t.Context())).Cached(w.inventory().ImageNamed("os").Versions[0].ID).Len()
	}
	w.equal("while the site does not tell", cached(), 1)
	w.Site.Reports["h1"] = site.HostReport{Digests: []string{"abc"}}
	w.run(pass)
	w.equal("once it does", []any{cached(), w.condition().Foreign}, "[0 [{h1 Image abc}]]")
}
