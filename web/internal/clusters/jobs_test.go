//go:build full

package clusters

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

// An application whose workers start only once its master has published a word.
const pair = `
applications:
  - name: pair
    master: {run: "sleep 600", ready: "echo word=hello"}
    worker: {run: 'echo "$BERTH_MASTER_WORD from $SLURMD_NODENAME in $SLURM_JOB_ID"; sleep 600'}
`

func (p portal) queue(fields string) answer {
	p.Helper()
	return p.call(http.MethodPost, "/bookings", `{"queued": true, "duration": "10m", `+fields+`}`, http.StatusCreated)
}

func (p portal) stored(b answer) *models.Booking {
	id, _ := models.ParseID(b.ID)
	stored, err := p.Store.BookingWithHolds(p.Context(), id)
	must.OK(p.T, err)
	return stored
}

func (p portal) waitsFor(b answer, reason string) answer {
	p.Helper()
	return p.until(b, "it waits for "+reason, func(b answer) bool { return b.State == "queued" && strings.Contains(b.Queue.Why, reason) })
}

func (p portal) processes(b answer) []models.Process {
	processes, err := p.Store.ProcessesOf(p.Context(), p.stored(b).ID)
	must.OK(p.T, err)
	return processes
}

func script(text string) string {
	quoted, _ := json.Marshal(text)
	return `"script": ` + string(quoted)
}

// jobsOf lists all the jobs that Slurm remembers of a booking.
func (p portal) jobsOf(c *slurmtest.Cluster, b answer, format string) (jobs []string) {
	uid := p.stored(b).UID
	for line := range strings.Lines(c.Run("squeue", "-h", "-t", "all", "-S", "i", "-o", "%j "+format)) {
		if name, rest, _ := strings.Cut(strings.TrimSpace(line), " "); strings.Contains(name, uid) {
			jobs = append(jobs, rest)
		}
	}
	return jobs
}

func (p portal) equal(what string, got, want any) {
	p.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		p.Errorf("%s: %v, want %v", what, got, want)
	}
}

func TestQueuedWorkIsAnOrdinaryJob(t *testing.T) {
	t.Parallel()
	c := slurmtest.Start(t, 3, "PartitionName=low Nodes=n[1-3] MaxTime=10", "PartitionName=high Nodes=n[1-3] PriorityTier=10",
		"PreemptType=preempt/partition_prio", "PreemptMode=CANCEL")
	site := siteOn("north", c, ", accounts: {physics-silver: phys}, tiers: {silver: {partition: low, nice: 70}}")
	p := start(t, strings.Replace(site, "n[1-3]", "n[2-3]", 1)+pair)

	blocker := c.Submit(outsider, "sleep 600", "--nodelist=n3", "--exclusive", "--time=5", "--partition=low")
	c.Await(blocker, "RUNNING")
	ran := c.Scratch + "/ran"
	first := p.queue(`"parts": [{"site": "north", "hosts": 2}], ` + script(`echo "$USER on $BERTH_HOSTS of $SLURM_JOB_NODELIST" | tee -a `+ran+`; sleep 2`))
	first = p.until(first, "Slurm foresees its start", func(b answer) bool { return !b.Queue.Forecast.IsZero() && strings.Contains(b.Queue.Why, "Resources") })
	if wait := time.Until(first.Queue.Forecast); first.State != "queued" || wait < 4*time.Minute || wait > 6*time.Minute {
		t.Errorf("behind a job of five minutes it is %s, and starts in %s", first.State, wait)
	}
	p.equal("its job", p.jobsOf(c, first, "%T %u %a %P %y %v"), "[PENDING "+member+" phys low 70 (null)]")
	unwanted := p.waitsFor(p.queue(`"parts": [{"hosts": 2}], `+script("echo never >>"+ran)), "Slurm's reason")
	p.call(http.MethodDelete, "/bookings/"+unwanted.ID, "", http.StatusOK)
	p.equal("the cost of what was cancelled", p.state(unwanted, "cancelled").Cost, "0")
	p.equal("its job", p.jobsOf(c, unwanted, "%T"), "[CANCELLED]")

	c.Run("scancel", blocker)
	p.equal("its nodes", p.state(first, "active").Parts[0].Hosts, "[n2 n3]")
	p.equal("reservations", len(c.Reservations()), 0)
	if p.fits(0, `"parts": [{"hosts": 1}]`) {
		t.Error("its nodes can be booked")
	}
	failing := p.queue(`"parts": [{"instances": 3, "cores": 4}], ` + script(`echo "$BERTH_HOSTS"; exit 3`))
	first = p.state(first, "done")
	var began, ended int64
	_, err := fmt.Sscan(p.jobsOf(c, first, "%S %e")[0], &began, &ended)
	must.OK(p.T, err)
	if stored := p.stored(first); first.Start.Unix() < began || first.End.Unix() != ended || stored.Cost != stored.Items[0].Amount(stored.Length()) {
		t.Errorf("its job ran from %d to %d, and it paid %s for %v", began, ended, first.Cost, stored.Span)
	}
	written, err := os.ReadFile(ran)
	must.OK(p.T, err)
	p.equal("what ran", string(written), member+" on n2,n3 of n[2-3]\n")
	p.equal("its output", p.processes(first)[0].Output, string(written))
	p.equal("its jobs", p.jobsOf(c, first, "%T"), "[COMPLETED]")

	failing = p.state(failing, "failed")
	if !strings.Contains(failing.Reason, "exit code 3") || strings.Count(p.processes(failing)[0].Output, "n") != 3 {
		t.Errorf("%s: %+v", failing.Reason, p.processes(failing))
	}

	t.Log("what Slurm preempts is queued again")
	victim := p.state(p.queue(`"parts": [{"hosts": 2}], `+script("[ -e "+ran+".twice ] || { touch "+ran+".twice; sleep 600; }")), "active")
	c.Submit(outsider, "true", "--partition=high", "--nodelist=n2", "--exclusive", "--time=1")
	p.equal("its preemptions", p.stored(p.state(victim, "done")).Queue.Preemptions, 1)

	t.Log("an application's launches are steps of one job")
	session := p.state(p.queue(`"parts": [{"instances": 3, "cores": 2}], "application": "pair"`), "active")
	job := p.jobsOf(c, session, "%A")
	p.await("each worker has spoken", func() bool {
		spoken := 0
		for _, process := range p.processes(session) {
			spoken += strings.Count(process.Output, "hello from "+process.Host+" in "+job[0])
		}
		return spoken == 3
	})
	p.call(http.MethodPatch, "/bookings/"+session.ID, `{"duration": "1h"}`, http.StatusUnprocessableEntity)
	p.call(http.MethodDelete, "/bookings/"+session.ID, "", http.StatusOK)
	p.state(session, "done")
	p.equal("its jobs", p.jobsOf(c, session, "%T"), "[CANCELLED]")

	t.Log("with nothing to run it is an allocation, which a pause holds back")
	must.OK(p.T, p.Reservations.Pause(t.Context(), models.System(), "north", true))
	plain := p.waitsFor(p.queue(`"parts": [{"hosts": 1}]`), "paused")
	p.equal("its jobs", p.jobsOf(c, plain, "%T"), "[]")
	must.OK(p.T, p.Reservations.Pause(t.Context(), models.System(), "north", false))
	plain = p.state(plain, "active")
	p.equal("a step in it", c.As(member, "srun", "--jobid="+plain.Securing[0].Jobs[0], "--overlap", "printenv", "SLURMD_NODENAME"), plain.Parts[0].Hosts[0])

	t.Log("a booking may follow at its end, though the job's limit is later")
	p.call(http.MethodPatch, "/bookings/"+plain.ID, `{"duration": "5m"}`, http.StatusOK)
	next := p.secured(p.book(5*time.Minute+time.Second, `"parts": [{"hosts": 2}]`))
	p.call(http.MethodDelete, "/bookings/"+next.ID, "", http.StatusOK)
	p.call(http.MethodDelete, "/bookings/"+plain.ID, "", http.StatusOK)

	t.Log("what the tier's partition would never start is refused")
	p.call(http.MethodPost, "/bookings", `{"queued": true, "duration": "11m", "parts": [{"site": "north", "hosts": 1}]}`, http.StatusUnprocessableEntity)
	p.state(plain, "done")
	p.equal("jobs left", c.Run("squeue", "-h", "-t", "pending,running"), "")
}
