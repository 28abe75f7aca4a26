//go:build full

package clusters

import (
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func (p portal) history(b answer) string {
	events, err := p.Store.EventsOf(p.Context(), p.stored(b).ID)
	must.OK(p.T, err)
	var lines []string
	for _, e := range events {
		lines = append(lines, e.What)
	}
	return strings.Join(lines, "\n")
}

func TestWithNoRightToReserveAClaimIsMissedAndALaterOneSucceeds(t *testing.T) {
	t.Parallel()
	c := slurmtest.Start(t, 3)
	if _, err := c.Try(member, "scontrol", "create", "reservation", "Nodes=n1", "Users="+member, "StartTime=now", "Duration=1"); err == nil {
		t.Fatal("the account can reserve")
	}
	site := siteOn("north", c, ", cannot_reserve: true, claim_wait: 4s"+prefixKey(c.PrefixAs(member)))
	p := start(t, strings.Replace(site, `{names: "n[1-3]"`, `{names: n3, labels: [odd], cores: 8, memory: 8000MiB}, {names: "n[1-2]", labels: [even]`, 1))

	// The first try is 15 s before the start, which leaves a busy machine time for the second.
	b := p.book(60*time.Second, `"parts": [{"hosts": 2, "labels": ["even"]}], `+script(`echo "$USER on $SLURM_JOB_NODELIST in $SLURM_JOB_ID"`))
	unlucky := p.book(8*time.Second, `"parts": [{"hosts": 1, "labels": ["odd"]}]`)
	rival, lasting := c.Submit(outsider, "sleep 600", "--nodelist=n2", "--time=5"), c.Submit(outsider, "sleep 600", "--nodelist=n3", "--time=5")
	if !b.NotGuaranteed || !strings.HasPrefix(p.state(b, "confirmed").Securing[0].Text, "Not guaranteed") {
		t.Errorf("%+v", b)
	}
	p.state(unlucky, "queued")
	p.equal("jobs that wait, once one has missed its last try", c.Run("squeue", "-h", "-t", "pending"), "")
	c.Run("scancel", lasting)
	p.await("a claim is missed", func() bool { return strings.Contains(p.history(b), "Missed a claim at north: its job did not start") })
	c.Run("scancel", rival)

	done := p.state(b, "done")
	jobs := p.jobsOf(c, b, "%A %T %u")
	t.Log(p.history(b), "\n", jobs)
	id, _, _ := strings.Cut(jobs[len(jobs)-1], " ")
	if len(jobs) != 2 || !strings.HasSuffix(jobs[0], "CANCELLED "+member) || !strings.HasSuffix(jobs[1], "COMPLETED "+member) || !done.Start.Equal(b.Start) {
		t.Errorf("it started at %s, not %s, with the jobs %v", done.Start, b.Start, jobs)
	}
	p.equal("its output", p.processes(b)[0].Output, member+" on n[1-2] in "+id+"\n")
	p.equal("the hosts of the one that was queued again", p.state(unlucky, "active").Parts[0].Hosts, "[n3]")

	cluster, err := p.Reservations.Cluster(t.Context(), models.System(), p.north())
	must.OK(p.T, err)
	t.Logf("%+v", cluster.Claims)
	tries := map[models.ClaimOutcome]int{}
	for _, total := range cluster.Claims {
		tries[total.Outcome] = total.Tries
	}
	// The one that was queued again may have another try before its node is free, and miss that too.
	lastTries := strings.Count(p.history(unlucky), "That was the last try")
	p.equal("tries", tries, map[models.ClaimOutcome]int{models.ClaimGivenUp: lastTries, models.ClaimKept: 2, models.ClaimMissed: 1})
	p.equal("the last pass's problem", cluster.Problem, "")
	p.equal("reservations", len(c.Reservations()), 0)

	gone, err := p.Reservations.Withdraw(t.Context(), models.System(), "north")
	must.OK(p.T, err)
	p.equal("jobs withdrawn", gone.Jobs, 1)
	p.equal("jobs left", c.Run("squeue", "-h", "-t", "pending,running"), "")
	p.state(unlucky, "failed")
}
