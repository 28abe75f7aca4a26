package runner_test

import (
	"context"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/site"
)

// With slowSouth, a booking's part at north begins 30 s after its part at south.
const slowSouth = "sites: [{name: south, driver: manual, boot_time: 30s}]"

func TestAPartThatFailsInItsFirstSecondIsStopped(t *testing.T) {
	w := newWorld(t, slowSouth)
	w.site.failsAt = "north"
	b := w.book(100, 60, "north", "south")
	w.runUntil(100)
	w.expect(b, models.Failed, 0)
}

func TestAPartThatIsCancelledInItsFirstSecondIsWaitedForAndStopped(t *testing.T) {
	w := newWorld(t, slowSouth)
	b := w.book(100, 60, "north", "south")
	w.runUntil(99)
	w.site.duringStart = func() {
		must.Get(w.bookings.Cancel(w.Context(), w.member, b.ID))
		if lingering := must.Get(w.Store.LingeringHolds(w.Context(), w.zero.Add(101))); len(lingering) != 2 {
			t.Errorf("the next bookings on its hosts would wait for %+v", lingering)
		}
	}
	w.runUntil(100)
	w.expect(b, models.Cancelled, 0)
}

func TestAPartIsNotStartedIfItWasCancelledJustBeforeItsTime(t *testing.T) {
	w := newWorld(t, slowSouth)
	b := w.book(100, 60, "north", "south")
	w.runUntil(98)
	// The site's answer takes until the next second.
	w.site.duringObserve = func() {
		w.site.duringObserve = nil
		must.Get(w.bookings.Cancel(w.Context(), w.member, b.ID))
		w.setClock(100)
	}
	w.runUntil(100)
	w.expect(b, models.Cancelled, 0)
}

// idleCluster gives a placeholder its node at once.
type idleCluster struct {
	site.Driver
	holding bool
}

func (c *idleCluster) Claim(_ context.Context, _ site.Work, ask site.Ask) (site.Claimed, error) {
	c.holding = true
	return site.Claimed{Job: "1", Tasks: map[string]int{ask.Among[0].Name: 1}, Until: models.Forever}, nil
}

func (c *idleCluster) Observe(context.Context, site.Work) (models.Observation, error) {
	return models.Observation{Present: c.holding}, nil
}

func (c *idleCluster) Stop(context.Context, site.Work) (models.Observation, error) {
	c.holding = false
	return models.Observation{}, nil
}

func TestThePlaceholderOfAPartThatNeverBeganIsCancelled(t *testing.T) {
	w := newWorld(t, "sites: [{name: south, driver: manual, boot_time: 5m}]",
		`sites: [{name: east, driver: slurm, logins: {member@example.org: member}, hosts: [{names: e1, cores: 1, memory: 1GiB}], slurm: {cannot_reserve: true, claim_ahead: 1000s, claim_wait: 10s}}]`)
	cluster := new(idleCluster)
	w.runner.Drivers[models.DriverSlurm] = cluster
	b := w.book(400, 60, "east", "south")
	for _, second := range []models.Seconds{0, 100} {
		w.setClock(second)
		must.OK(w, w.runner.Run(w.Context(), w.stepOf(b).ID))
	}
	w.expect(b, models.Starting, 1)
	if !cluster.holding {
		t.Fatal("it has no placeholder")
	}
	must.Get(w.bookings.Cancel(w.Context(), w.member, b.ID))
	must.OK(w, w.runner.Run(w.Context(), w.stepOf(b).ID))
	w.expect(b, models.Cancelled, 0)
	if cluster.holding {
		t.Error("its placeholder still has the node")
	}
}

func TestALateBookingThatEndsInTheSecondOfItsNewHostsPassesTheAudit(t *testing.T) {
	w := newCloudWorld(t)
	w.cloud.bootTakes = 0
	b := w.boot(1, 2)
	w.runUntil(5)
	w.setClock(50)
	w.underLock(func(tx *calendar.Tx) error {
		_, err := record.Reseat(w.Context(), tx, b.ID, must.Get(tx.BookingWithHolds(w.Context(), b.ID)).Holds[0].Hosts)
		return err
	})
	w.runUntil(50)
	w.expectOn(b, models.Active, "h2")
	must.Get(w.bookings.Cancel(w.Context(), w.member, b.ID))
	w.runUntil(50)
	w.expectOn(b, models.Done, "")
}
