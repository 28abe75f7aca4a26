//go:build full

package clusters

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm"
	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// closing is a portal whose operator plans maintenance at north.
type closing struct {
	portal
	cluster  *slurmtest.Cluster
	operator portal
}

// startClosing lends n1 to n3, and keeps n4 from Berth.
func startClosing(t *testing.T) closing {
	t.Parallel()
	c := slurmtest.Start(t, 4)
	p := start(t, strings.Replace(siteOn("north", c, ""), "n[1-4]", "n[1-3]", 1)+"\noperators: [operator@example.org]")
	operator := p
	operator.member = apptest.Client{Address: p.Address + "/api/v1", Token: p.Token("operator@example.org")}
	return closing{p, c, operator}
}

// plan gives the maintenance, and the name of its reservation.
func (c closing) plan(from, until time.Duration, fields string) (m answer, name string) {
	c.Helper()
	body := fmt.Sprintf(`{"site": "north", "start": %q, "end": %q, "reason": "Firmware"%s}`, in(from), in(until), fields)
	m = c.operator.call(http.MethodPost, "/maintenance", body, http.StatusCreated)
	return m, site.ClosureName(*c.north(), must.Get(models.ParseID(m.ID)))
}

func (c closing) stored(m answer) *models.Maintenance {
	return must.Get(c.Store.Maintenance(c.Context(), must.Get(models.ParseID(m.ID))))
}

func (c closing) remove(m answer) {
	c.Helper()
	if status, text := c.operator.member.Call(c.T, http.MethodDelete, "/maintenance/"+m.ID, ""); status != http.StatusNoContent {
		c.Fatalf("%d: %s", status, text)
	}
}

// says waits until the API has some words about the maintenance.
func (c closing) says(m answer, words string) {
	c.Helper()
	c.await("the maintenance says "+words, func() bool {
		_, text := c.operator.member.Call(c.T, http.MethodGet, "/maintenance/"+m.ID, "")
		return strings.Contains(string(text), words)
	})
}

func (c closing) lacks(name string) {
	c.Helper()
	c.await(name+" has gone", func() bool { return c.cluster.Reservations()[name] == nil })
}

func TestMaintenanceClosesNodesAndTheirReservationFollowsIt(t *testing.T) {
	c := startClosing(t)
	running := c.cluster.Submit(outsider, "sleep 600", "--nodelist=n1", "--time=120", "--mem=100", "--output=/dev/null")
	c.cluster.Await(running, "RUNNING")
	_, unticked := c.plan(time.Hour, 2*time.Hour, `, "hosts": "n3", "close_at_cluster": false`)
	m, name := c.plan(time.Hour, 2*time.Hour, `, "hosts": "n[1-2]"`)
	c.has(c.cluster, name, append(span(m), "Nodes=n[1-2]", "Users=root", "Flags=MAINT,IGNORE_JOBS,SPEC_NODES")...)
	c.says(m, `"reservation":"`+name)
	if c.cluster.Reservations()[unticked] != nil {
		t.Error("maintenance that was to stay Berth's alone has a reservation")
	}
	for h := range must.Get(c.Calendar.Snapshot(t.Context())).HostHolds(c.north().ID, models.SpanOf(models.TimeOf(m.Start), 1)) {
		if h.Outside && h.Instances == 0 {
			t.Errorf("it counts as others' use: %+v", h)
		}
	}
	if made := must.Get(slurm.Driver{}.Survey(t.Context(), *c.north(), nil)).Made; made != nil {
		t.Errorf("the survey would take %+v for an orphan", made)
	}

	c.cluster.Run("scontrol", "delete", "ReservationName="+name)
	c.has(c.cluster, name, span(m)...)

	edited := c.stored(m)
	edited.Span, edited.Whole = models.SpanOf(edited.Start.Add(-30*models.Minute), 3*models.Hour), true
	must.Get(c.Maintenance.Schedule(t.Context(), models.System(), edited))
	c.has(c.cluster, name, fmt.Sprintf("StartTime=%d", edited.Start), fmt.Sprintf("EndTime=%d", edited.End), "Nodes=n[1-3]")

	gone := must.Get(c.Reservations.Withdraw(t.Context(), models.System(), "north"))
	planned := must.Get(c.Reservations.Plan(t.Context(), models.System(), "north"))
	if !slices.Equal(gone.Reservations, []string{name}) || len(planned) != 1 || !strings.HasSuffix(planned[0], "Flags=MAINT,IGNORE_JOBS") {
		t.Errorf("withdrew %+v, and would run %q", gone, planned)
	}
	c.await("the pause holds it back", func() bool { return len(c.clusters()[c.north().ID].Commands) == 1 })
	if left := c.cluster.Reservations(); len(left) > 0 {
		t.Errorf("the paused cluster has %v", left)
	}
	must.OK(t, c.Reservations.Pause(t.Context(), models.System(), "north", false))
	c.has(c.cluster, name, "Nodes=n[1-3]")

	long := c.cluster.Submit(outsider, "sleep 600", "--nodelist=n2", "--time=90", "--mem=100", "--output=/dev/null")
	c.await("Slurm has looked at the job", func() bool { return c.cluster.Run("squeue", "-h", "-j", long, "-o", "%T %r") != "PENDING None" })
	if state := c.cluster.State(long); state != "PENDING" {
		t.Errorf("a job that would run into the maintenance is %s", state)
	}
	c.remove(m)
	c.lacks(name)
	c.cluster.Await(long, "RUNNING")
	c.cluster.Await(running, "RUNNING")
}

func TestMaintenanceThatHasBegunTakesInNewHostsAndEndsWithoutCancellingAJob(t *testing.T) {
	c := startClosing(t)
	m, name := c.plan(-time.Hour, time.Hour, "")
	c.has(c.cluster, name, "Nodes=n[1-3]", "State=ACTIVE")
	more := "sites:" + strings.Replace(siteOn("north", c.cluster, ""), "n[1-4]", "n[1-4],unheard-of", 1)
	must.Get(c.Federation.Apply(t.Context(), models.System(), "more.yaml", strings.NewReader(more)))
	c.has(c.cluster, name, "Nodes=n[1-4]")

	following := c.secured(c.book(61*time.Minute, `"parts": [{"instances": 1, "cores": 2}]`))
	c.has(c.cluster, following.Parts[0].Reservation, span(following)...)

	trial := c.cluster.Submit("root", "sleep 600", "--reservation="+name, "--time=5", "--mem=100", "--output=/dev/null")
	c.cluster.Await(trial, "RUNNING")
	c.remove(m)
	c.says(m, "a job runs or waits in it")
	if state := c.cluster.State(trial); state != "RUNNING" || c.fits(0, `"parts": [{"hosts": 1}]`) {
		t.Errorf("the administrator's job is %s, or the nodes that are still closed are offered", state)
	}
	c.cluster.Run("scancel", trial)
	c.lacks(name)
	c.await("the nodes are offered", func() bool { return c.fits(0, `"parts": [{"hosts": 4}]`) })
}

func TestBookingsThatAreStrandedUnderAClosureKeepTheRestOfTheirTime(t *testing.T) {
	c := startClosing(t)
	must.OK(t, c.Reservations.Pause(t.Context(), models.System(), "north", true))
	late := c.book(6*time.Minute, `"parts": [{"instances": 3, "cores": 5}]`)
	session := c.book(4*time.Second, `"script": "sleep 600", "parts": [{"instances": 1, "cores": 2}]`)
	m, name := c.plan(5*time.Minute, 8*time.Minute, "")
	must.OK(t, c.Reservations.Pause(t.Context(), models.System(), "north", false))

	c.has(c.cluster, name, span(m)...)
	c.has(c.cluster, c.secured(late).Parts[0].Reservation, fmt.Sprint("StartTime=", m.End.Unix()), fmt.Sprint("EndTime=", late.End.Unix()))
	session = c.state(session, "active")
	c.await("the session's job ends with its booking", func() bool {
		return c.cluster.Run("squeue", "-h", "-t", "running", "-u", member, "-o", "%e") == fmt.Sprint(session.End.Unix())
	})
	c.remove(m)
	c.has(c.cluster, c.secured(late).Parts[0].Reservation, span(late)...)
}
