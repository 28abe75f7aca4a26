//go:build full

package clusters

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// centreSite has a person for each of the cluster's logins, named after it. Guest has no login.
const centreSite = `
  - name: north
    driver: slurm
    slurm: {conf: %s, command_prefix: [%s], poll_every: 1s}
    logins: {member@example.org: berth-member, capped@example.org: berth-capped, short@example.org: berth-short, none@example.org: berth-none, ml@example.org: berth-ml}
    hosts:
      - {names: "n[1-4],t1", cores: 8, memory: 16000MiB}
      - {names: "g[1-2]", cores: 8, memory: 16000MiB, gpus: 4, gpu_model: a100}
communities:
  - name: physics
    members: [member@example.org, capped@example.org, short@example.org, none@example.org, guest@example.org]
    contracts: [{name: physics-silver, tier: silver, prices: {core_hour: 1}}]
  - name: learning
    members: [ml@example.org]
    contracts: [{name: learning-silver, tier: silver, prices: {core_hour: 1}}]
applications:
  - name: workers
    elastic: true
    startup: 5s
    worker: {run: "exec sleep 600"}
`

// centre is a portal in front of slurmtest.StartCentre.
type centre struct {
	portal
	*slurmtest.Cluster
}

func startCentre(t *testing.T, lines ...string) centre {
	t.Parallel()
	c := slurmtest.StartCentre(t, lines...)
	return centre{serve(t, "sites:"+fmt.Sprintf(centreSite, c.Conf, c.Prefix)), c}
}

// as gives the portal with another person's token.
func (c centre) as(who string) portal {
	p := c.portal
	p.member = apptest.Client{Address: p.Address + "/api/v1", Token: p.Token(who + "@example.org")}
	return p
}

type problem struct {
	Detail                    string
	Alternatives, Adjustments []struct {
		Differs string
		Start   time.Time
		Request json.RawMessage
	}
}

// refused checks the status and some words of a refusal.
func (p portal) refused(method, path, body string, status int, words ...string) (refusal problem) {
	p.Helper()
	got, text := p.member.Call(p.T, method, path, body)
	must.OK(p.T, json.Unmarshal(text, &refusal))
	for _, word := range words {
		if got != status || !strings.Contains(refusal.Detail, word) {
			p.Fatalf("%s: want %d with %q, got %d: %s", body, status, word, got, text)
		}
	}
	return refusal
}

// forbidden is refused for a booking that no time would do for. It gives what is offered instead.
func (p portal) forbidden(body string, words ...string) (differences []string) {
	p.Helper()
	for _, offer := range p.refused(http.MethodPost, "/bookings", body, http.StatusUnprocessableEntity, words...).Adjustments {
		differences = append(differences, offer.Differs)
	}
	return differences
}

func lasting(length, fields string) string {
	return fmt.Sprintf(`{"start": %q, "duration": %q, %s}`, in(0), length, fields)
}

func instances(n, cores int, more ...string) string {
	return fmt.Sprintf(`"parts": [{"instances": %d, "cores": %d%s}]`, n, cores, strings.Join(append([]string{""}, more...), ", "))
}

func (p portal) cancel(bookings ...answer) {
	p.Helper()
	for _, b := range bookings {
		p.call(http.MethodDelete, "/bookings/"+b.ID, "", http.StatusOK)
	}
	for _, b := range bookings {
		// One that ends in the second in which it began keeps its hosts for the rest of that second.
		p.until(b, "it is over", func(b answer) bool { return b.State == "cancelled" || b.State == "done" && time.Now().After(b.End) })
	}
}

// atRisk waits until a booking has a risk with some words, or with none until it has no risk.
func (p portal) atRisk(b answer, words string) answer {
	p.Helper()
	return p.until(b, "its risk is "+words, func(b answer) bool {
		return words == "" && b.Risks == nil && b.State != "failed" || words != "" && len(b.Risks) > 0 && strings.Contains(b.Risks[0].Reason, words)
	})
}

// runInside submits a job with the line from the booking's page, and waits until it runs.
func (c centre) runInside(login string, b answer, options string) {
	c.Helper()
	stored := c.booking(b)
	line := stored.Securing[0].Sbatch(stored.Securing[0].Reservations[0], &stored.Contract, c.Calendar.Now())
	job := c.As(login, "sh", "-c", strings.Replace(line, "job.sh", options+" --parsable --output=/dev/null --wrap 'sleep 600'", 1))
	c.Await(job, "RUNNING")
}

// occupy has a login run a job for an hour.
func (c centre) occupy(login string, options ...string) (job string) {
	c.Helper()
	job = c.Submit(login, "sleep 600", append([]string{"--time=60", "--output=/dev/null"}, options...)...)
	c.Await(job, "RUNNING")
	return job
}

// seen waits for a pass that began after now.
func (c centre) seen() {
	c.Helper()
	name := fmt.Sprint("marker", time.Now().UnixNano())
	c.Run("scontrol", "create", "reservation", "ReservationName="+name, "StartTime=now+300days", "Duration=1", "Nodes=n1", "Users=root")
	defer c.Run("scontrol", "delete", "ReservationName="+name)
	end := must.Get(strconv.ParseInt(c.Reservations()[name]["EndTime"], 10, 64))
	c.await("a pass has seen the cluster", func() bool {
		for h := range must.Get(c.Calendar.Snapshot(c.Context())).HostHolds(c.north().ID, models.SpanOf(models.Time(end-1), 1)) {
			if h.Outside && h.End == models.Time(end) {
				return true
			}
		}
		return false
	})
}
