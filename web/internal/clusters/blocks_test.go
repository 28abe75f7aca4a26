//go:build full

package clusters

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

// The lecturer is the member, who may have 4 CPUs for a job, as each student may.
const classSite = `
sites:
  - name: north
    driver: slurm
    slurm: {conf: %s, command_prefix: [%s], poll_every: 1s}
    logins: {member@example.org: berth-student30, first@example.org: berth-student1, second@example.org: berth-student2}
    hosts: [{names: "g[1-2]", cores: 8, memory: 16000MiB, gpus: 4, gpu_model: a100}]
communities:
  - name: course
    members: [member@example.org, first@example.org, second@example.org]
    contracts: [{name: course-silver, tier: silver, prices: {core_hour: 1}}]
applications: [{name: nap, startup: 1s, worker: {run: "exec sleep 600"}}]
`

const oneGPUHost = `"parts": [{"site": "north", "hosts": 1, "gpus": 1}], "each": {"cores": 1, "memory": "1GiB", "gpus": 0.25}`

func TestAClassOnSlurm(t *testing.T) {
	t.Parallel()
	cluster := slurmtest.StartClass(t)
	c := centre{serve(t, fmt.Sprintf(classSite, cluster.Conf, cluster.Prefix)), cluster}
	c.await("its rules are known", func() bool { return c.north().Rules != nil })
	c.refused(http.MethodPost, "/bookings", request(0, strings.Replace(oneGPUHost, "0.25", "0.125", 1)), http.StatusUnprocessableEntity, "does not divide a GPU into 8 shards")
	c.membersHaveOnlyTheirSessions()
	c.oneLineServesEveryLesson()
}

func (c centre) membersHaveOnlyTheirSessions() {
	block := c.state(c.book(0, oneGPUHost+`, "application": "nap"`), "active")
	reservation, first := "--reservation="+block.Parts[0].Reservation, c.as("first")
	seat := first.state(first.call(http.MethodPost, "/bookings", fmt.Sprintf(`{"inside": %q}`, block.ID), http.StatusCreated), "active")
	jobs := func() string { return c.Run("squeue", "--noheader", reservation, "--format=%u %C %m %b") }
	if got := jobs(); !strings.HasPrefix(got, "berth-student1 1 1G gres") || !strings.HasSuffix(got, "shard:1") {
		c.Errorf("the session's job is %q", got)
	}

	// Someone with no session is not let in. Someone with one is, since Slurm cannot tell their jobs apart, so Berth ends the other.
	greedy := []string{reservation, "--partition=gpu", "--gres=gpu:2", "--mem=1G", "--time=2"}
	if said, err := c.Try(slurmtest.Student(2), append([]string{"sbatch", "--wrap=true"}, greedy...)...); err == nil {
		c.Errorf("a student with no session could submit: %s", said)
	}
	c.Await(c.Submit(slurmtest.Student(1), "sleep 600", greedy...), "CANCELLED")

	longer := c.call(http.MethodPatch, "/bookings/"+block.ID, `{"duration": "20m"}`, http.StatusOK)
	first.until(seat, "the session lasts as long", func(b answer) bool { return b.End.Equal(longer.End) && b.State == "active" })
	c.await("its job does too", func() bool {
		limit := c.Run("squeue", "--noheader", reservation, "--format=%l")
		return strings.HasPrefix(limit, "19:") || strings.HasPrefix(limit, "2")
	})
	c.call(http.MethodDelete, "/bookings/"+block.ID, "", http.StatusOK)
	first.state(seat, "done")
	c.state(block, "done")
	c.await("nothing of it is left", func() bool { return c.Run("squeue", "--noheader") == "" && len(c.Reservations()) == 0 })
}

func (c centre) oneLineServesEveryLesson() {
	var handout string
	for range 2 {
		block := c.secured(c.state(c.book(0, oneGPUHost+`, "own_jobs": true`), "active"))
		stored := must.Get(c.Bookings.Get(c.Context(), models.System(), must.Get(models.ParseID(block.ID))))
		if handout == "" {
			handout = stored.Securing[0].Handout(stored)
		}
		words := strings.Fields(handout)
		job := c.Submit(slurmtest.Student(2), "sleep 600", words[1:len(words)-1]...)
		c.Await(job, "RUNNING")
		if in := c.Run("squeue", "--noheader", "--job="+job, "--format=%v"); in != block.Parts[0].Reservation {
			c.Errorf("%q runs in %q, and the block has %q", handout, in, block.Parts[0].Reservation)
		}
		c.call(http.MethodDelete, "/bookings/"+block.ID, "", http.StatusOK)
		c.state(block, "done")
		c.await("the job has gone with its block", func() bool { return c.Run("squeue", "--noheader") == "" })
	}
}
