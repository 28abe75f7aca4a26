package handlers_test

import (
	"net/http"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func sessionPortal(t *testing.T) *researchPortal {
	p := newResearchPortal(t, schedulertest.Federation)
	p.Apply(`sites: [{name: cluster, driver: slurm, logins: {member@example.org: phys01}, hosts: [{names: "c[1-2]", cores: 4, memory: 8GiB}]}]`)
	return p
}

func TestTheSessionFormSaysHowManyCanStartNowAndWhenAllCould(t *testing.T) {
	p := sessionPortal(t)
	member := p.as("member")
	member.Send(http.MethodGet, "/session", "").Expect(http.StatusOK, "There is room now", "4 workers now", "dask for 1 h at cluster")
	p.book("member", "what=hosts/cluster&count=1&duration=3h")
	member.Send(http.MethodGet, "/session?count=6", "").Expect(http.StatusOK, "It cannot all start now", "Earliest guaranteed slot Mon 1 Mar, 12:0", "6 workers: dask", "4 workers now")
	member.Send(http.MethodGet, "/session?count=9", "").Expect(http.StatusOK, "at most 8 instances")
}

func TestASessionCanHaveLicences(t *testing.T) {
	p := sessionPortal(t)
	started := p.as("member").Get("/session").Press("Check again", "pool.solver", "2").Expect(http.StatusOK, "with 2 × solver").Press("Start")
	if b := p.shownOn(started.Expect(http.StatusOK, "dask on 4 workers")); b.Pools["solver"] != 2 {
		t.Errorf("it has %v", b.Pools)
	}
}

func TestMoreWorkersThanFitAreRefusedInTheViewersZone(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	p.Apply(`
sites: [{name: lab, driver: local, local: {user: apps}, hosts: [{names: l1, cores: 4, memory: 1GiB}]}]
applications: [{name: pool, elastic: true, master: {run: master}, worker: {run: worker}}]`)
	member := p.as("member")
	started := member.Get("/session?application=pool&count=2").Press("Start")
	p.advance(p.shownOn(started).ID, 0, models.Starting, models.Active)
	member.Get(started.URL.Path).Press("Change", "workers", "9").Expect(http.StatusConflict, "this needs 7, and can have only 2. Mon 1 Mar, 09:00")
}

func TestASavedSetUpIsItsOwnersAndFillsInTheForm(t *testing.T) {
	p := sessionPortal(t)
	member := p.as("member")
	member.Send(http.MethodPost, "/set-ups?name=Root&setup=module+load+root&directory=/data", "").Expect(http.StatusOK, "module load root")
	member.Send(http.MethodGet, "/session?saved=1", "").Expect(http.StatusOK, "module load root")
	p.as("lead").Send(http.MethodPost, "/set-ups/1/remove", "").Lacks("module load root")
	p.as("lead").Send(http.MethodGet, "/session?saved=1", "").Lacks("module load root")
	member.Send(http.MethodGet, "/set-ups", "").Expect(http.StatusOK, "module load root")
	member.Send(http.MethodPost, "/set-ups/1/remove", "").Lacks("module load root")
}
