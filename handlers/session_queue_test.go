package handlers_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/reservations"
	"github.com/berth-portal/berth/scheduler/workers/runner"
)

// estimator gives every job the same answer, and keeps the questions.
type estimator struct {
	site.Driver
	start models.Time
	err   error
	asked []string
}

func (e *estimator) Estimate(_ context.Context, _ models.Site, member site.Member, ask site.Ask) (models.Time, error) {
	e.asked = append(e.asked, fmt.Sprint(member.Login, " ", ask.Part.Instances, " of ", len(ask.Among)))
	return e.start, e.err
}

// fullPortal has no room on its cluster until noon.
func fullPortal(t *testing.T) *researchPortal {
	p := sessionPortal(t)
	p.book("member", "what=hosts/cluster&count=2&duration=3h")
	return p
}

// estimate runs the worker's duty.
func (p *researchPortal) estimate(driver *estimator) error {
	r := &runner.Runner{Store: p.Store, Calendar: p.Calendar, Drivers: map[models.Driver]site.Driver{models.DriverSlurm: driver}}
	_, err := r.Estimate(p.t.Context(), must.Get(p.Store.Inventory(p.t.Context())).SiteNamed("cluster").ID)
	return err
}

func TestAFullClusterOffersASlotBesideItsQueue(t *testing.T) {
	p := fullPortal(t)
	member, slurm := p.as("member"), &estimator{start: p.Calendar.Now().Add(90 * models.Minute)}
	member.Get("/session").Expect(http.StatusOK, "Earliest guaranteed slot", "Mon 1 Mar, 12:0", "Slurm's queue at cluster", "Asking Slurm")
	news := "/session/estimate?job=" + must.Get(p.Store.EstimatesOf(t.Context(), p.Actor("member@example.org").ID, 0))[0].Digest
	member.Get(news).Expect(http.StatusNoContent)
	must.OK(t, p.estimate(slurm))
	member.Get(news).Expect(http.StatusOK, "About Mon 1 Mar, 10:30")
	p.as("lead").Get(news).Expect(http.StatusOK, "No estimate").Lacks("10:30")

	answer := member.Get("/session").Expect(http.StatusOK, "About Mon 1 Mar, 10:30")
	must.OK(t, p.estimate(slurm))
	if fmt.Sprint(slurm.asked) != "[phys01 4 of 2]" {
		t.Errorf("Slurm was asked %q", slurm.asked)
	}
	if queued := p.shownOn(answer.Press("Join the queue").Expect(http.StatusOK, "Queued")); !queued.IsJob() || queued.Application != "dask" {
		t.Errorf("it queued %+v", queued)
	}
	answer.Press("Book this slot").Expect(http.StatusOK, "Booked for")
}

func TestTheQueueIsNotOfferedWhereTheClusterIsNotFull(t *testing.T) {
	p := sessionPortal(t)
	p.as("member").Get("/session").Expect(http.StatusOK, "There is room now").Lacks("Slurm's queue")
	p.book("member", "what=hosts/cluster&count=2&duration=3h")
	p.as("member").Get("/session?when=at&start=2027-03-01T10:00").Expect(http.StatusOK, "It cannot all start then").Lacks("Slurm's queue")
}

func TestTheSessionPageSaysWhyThereIsNoEstimate(t *testing.T) {
	p := fullPortal(t)
	member := p.as("member")
	for says, slurm := range map[string]*estimator{
		"Slurm would not take it":        {err: &site.Refusal{Reason: "Slurm would not take it"}},
		"The cluster could not be asked": {err: errors.New("ssh: secret.example.org: no route")},
		"jobs with no time limit":        {start: p.Calendar.Now().Add(365 * models.Day)},
	} {
		member.Get("/session").Expect(http.StatusOK, "Asking Slurm")
		if err := p.estimate(slurm); (err != nil) != (says == "The cluster could not be asked") {
			t.Errorf("%s: the operators hear %v", says, err)
		}
		member.Get("/session").Expect(http.StatusOK, "No estimate", says, "Join the queue").Lacks("secret.example.org")
		p.Clock.Advance(models.Minute.Duration())
	}
	member.Get("/session")
	p.Clock.Advance(models.EstimateWait.Duration())
	member.Get("/session").Expect(http.StatusOK, "Slurm has not answered in time")
}

func TestAMemberCanHaveSlurmAskedOnlyTenTimesAMinute(t *testing.T) {
	p := fullPortal(t)
	member, slurm := p.as("member"), new(estimator)
	for minutes := 1; minutes <= 10; minutes++ {
		member.Get(fmt.Sprintf("/session?duration=%dmin", minutes)).Expect(http.StatusOK, "Asking Slurm")
	}
	member.Get("/session?duration=11min").Expect(http.StatusOK, "at most 10 times a minute", "Join the queue")
	must.OK(t, p.estimate(slurm))
	if len(slurm.asked) != 10 {
		t.Errorf("Slurm was asked %d times", len(slurm.asked))
	}
	p.Clock.Advance(models.Minute.Duration())
	member.Get("/session?duration=11min").Expect(http.StatusOK, "Asking Slurm")
}

func TestTheSessionPageSaysWhyItCannotQueue(t *testing.T) {
	p := fullPortal(t)
	member, clusters := p.as("member"), &reservations.Service{Store: p.Store, Calendar: p.Calendar}
	must.OK(t, clusters.Pause(t.Context(), models.System(), "cluster", true))
	member.Get("/session").Expect(http.StatusOK, "Book this slot", "You cannot queue this. Cluster is paused").Lacks("Join the queue")
	must.OK(t, clusters.Pause(t.Context(), models.System(), "cluster", false))

	silver := must.Get(p.Store.Inventory(t.Context())).RulesOf(models.Silver)
	silver.Timings = []models.Timing{models.Fixed}
	must.Get(contracts.New(p.Store, p.Calendar).EditTier(t.Context(), models.System(), silver))
	member.Get("/session").Expect(http.StatusOK, "Book this slot", "cannot make queued bookings").Lacks("Join the queue")
}

func TestAContractThatCanOnlyQueueGetsTheQueueAlone(t *testing.T) {
	p := sessionPortal(t)
	p.Apply(`communities: [{name: physics, members: [member@example.org], contracts: [{name: physics-cheap, tier: bronze, prices: {core_hour: 1}}]}]`)
	answer := p.as("member").Get("/session?contract=physics-cheap").Expect(http.StatusOK, "Slurm's queue at cluster", "Asking Slurm").Lacks("guaranteed slot")
	answer.Press("Join the queue").Expect(http.StatusOK, "Queued")
}
