//go:build full

package clusters

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

const (
	solver  = "pools: [{name: solver, kind: licence, size: 10}]"
	onBoth  = `"parts": [{"site": "north", "hosts": 2}, {"site": "south", "hosts": 1}], "pools": {"solver": 6}`
	oneHost = `"parts": [{"hosts": 1}]`
)

func TestOneBookingOnTwoClusters(t *testing.T) {
	t.Parallel()
	north, south := slurmtest.Start(t, 2), slurmtest.Start(t, 1)
	const mapped = ", licences: {solver: matlab}"
	p := start(t, siteOn("north", north, mapped)+siteOn("south", south, mapped)+solver)
	b := p.state(p.book(0, onBoth), "active")
	first, second := b.Parts[0].Reservation, b.Parts[1].Reservation
	p.has(north, first, "Nodes=n[1-2]", "Licenses=matlab:6", "Users="+member, span(b)[1])
	p.has(south, second, "Nodes=n1", "Licenses=(null)", "Users="+member)

	waiting := north.Submit(outsider, "sleep 60", "--time=1")
	if _, err := north.Try(outsider, "sbatch", "--reservation="+first, "--wrap", "true"); err == nil {
		t.Error("an outsider may submit to the reservation")
	}
	south.Await(south.Submit(member, "true", "--reservation="+second), "COMPLETED")
	running := north.Submit(member, "sleep 60", "--reservation="+first, "--licenses=matlab:6")
	north.Await(running, "RUNNING")
	if state := north.State(waiting); state != "PENDING" {
		t.Errorf("the outsider's job is %s", state)
	}

	// The member's job has no time limit, which would keep Slurm from reserving its node again.
	next := p.secured(p.book(time.Hour, `"parts": [{"site": "north", "hosts": 2}]`))
	p.has(north, next.Parts[0].Reservation, span(next)...)

	p.call(http.MethodDelete, "/bookings/"+b.ID, "", http.StatusOK)
	p.await("its reservations are gone", func() bool { return len(north.Reservations()) == 1 && len(south.Reservations()) == 0 })
	north.Await(running, "CANCELLED")
	north.Await(waiting, "RUNNING")
}

func TestNothingIsLeftIfTheSecondClusterRefuses(t *testing.T) {
	t.Parallel()
	north, south := slurmtest.Start(t, 2), slurmtest.Start(t, 1)
	p := start(t, siteOn("north", north, ", licences: {solver: matlab}")+siteOn("south", south, ", poll_every: 5m")+solver)
	// Reading a cluster's rules is followed by another look at it, which would see the reservation in time.
	unseen := must.Get(p.Calendar.Snapshot(t.Context())).Inventory.SiteNamed("south").ID
	p.await("south is left alone for a while", func() bool {
		soon := must.Get(p.Store.DueSteps(t.Context(), p.Settings.WorkerName, p.Calendar.Now().Add(models.Minute), 100))
		return !slices.ContainsFunc(soon, func(s models.Step) bool {
			return s.SiteID == unseen && (s.Duty == models.DutyReserve || s.Duty == models.DutyRules)
		})
	})
	south.Run("scontrol", "create", "reservation", "ReservationName=theirs", "StartTime=now", "Duration=600", "Nodes=n1", "Users="+outsider)
	b := p.state(p.book(time.Hour, onBoth), "failed")
	if !strings.Contains(b.Reason, "south") || b.Cost != "0" {
		t.Errorf("it cost %s, and failed because: %s", b.Reason, b.Cost)
	}
	p.await("nothing is left", func() bool { return len(north.Reservations()) == 0 && len(south.Reservations()) == 1 })
}

// With no accounting database, Berth's own account is no operator of Slurm's, and may look and do no more.
func TestAnAccountWithoutRightsIsRefusedWithSlurmsReason(t *testing.T) {
	t.Parallel()
	north, south := slurmtest.StartBare(t, 2), slurmtest.StartBare(t, 1)
	p := start(t, siteOn("north", north, "")+siteOn("south", south, prefixKey(south.PrefixAs(slurmtest.Service)))+solver)
	b := p.state(p.book(time.Hour, onBoth), "failed")
	if !strings.Contains(b.Reason, "south refused to reserve it: Invalid user id") {
		t.Errorf("it failed because: %s", b.Reason)
	}
	p.await("nothing is left", func() bool { return len(north.Reservations())+len(south.Reservations()) == 0 })
}

func TestAReservationFollowsItsBooking(t *testing.T) {
	t.Parallel()
	c := slurmtest.Start(t, 3)
	p := start(t, siteOn("north", c, "")+"pools: [{name: ansys, kind: licence, size: 4, site: north}]")
	for _, fields := range []string{oneHost, `"parts": [{"instances": 3, "cores": 2, "memory": "1GiB"}]`} {
		b := p.secured(p.book(time.Hour, fields))
		name := b.Parts[0].Reservation
		p.has(c, name, span(b)...)
		for _, change := range []string{`{"duration": "20m"}`, `{"duration": "301s"}`, fmt.Sprintf(`{"start": %q}`, in(3*time.Hour))} {
			b = p.call(http.MethodPatch, "/bookings/"+b.ID, change, http.StatusOK)
			p.has(c, name, span(b)...)
		}
		as := c.Reservations()[name]
		for _, meddling := range [][]string{{"delete"}, {"update", "Users=" + outsider}, {"update", "Duration=1"}} {
			c.Run(slices.Concat([]string{"scontrol", meddling[0], "ReservationName=" + name}, meddling[1:])...)
			p.has(c, name, append(span(b), "Users="+member, "CoreCnt="+as["CoreCnt"])...)
			// Meddling between Berth's mending and its next look passes for a refusal, on which it tries another node.
			p.await("it has the booking's node", func() bool { return c.Reservations()[name]["Nodes"] == p.secured(b).Parts[0].Hosts[0] })
		}
		p.call(http.MethodDelete, "/bookings/"+b.ID, "", http.StatusOK)
		p.await("it is gone", func() bool { return len(c.Reservations()) == 0 })
	}

	b := p.book(time.Hour, `"pools": {"ansys": 3}`)
	prefix := "berth-" + p.north().Mark + "-"
	p.has(c, prefix+b.ID+"-licences", append(span(b), "Licenses=ansys:3", "NodeCnt=0")...)

	for name, node := range map[string]string{prefix + b.ID + "-9": "n1", "berth-another-99-1": "n2"} {
		c.Run("scontrol", "create", "reservation", "ReservationName="+name, "StartTime=now", "Duration=5", "Nodes="+node, "Users=root")
	}
	p.await("the leftover is gone", func() bool { return c.Reservations()[prefix+b.ID+"-9"] == nil })
	p.has(c, "berth-another-99-1", "Nodes=n2")
}

func TestInstancesShareANodeAndCanBeExtended(t *testing.T) {
	t.Parallel()
	c := slurmtest.Start(t, 2)
	p := start(t, siteOn("north", c, ""))
	const ten = `"parts": [{"instances": 10, "cores": 1, "memory": "1GiB"}]`
	first := p.state(p.book(0, ten), "active")
	second := p.state(p.book(0, `"parts": [{"instances": 2, "cores": 2, "memory": "1GiB"}]`), "active")
	// From Slurm 23.11 the node with eight and the one with two have a reservation each.
	cores := 0
	for name, r := range c.Reservations() {
		if strings.HasPrefix(name, first.Parts[0].Reservation) {
			c.Await(c.Submit(member, "sleep 60", "--reservation="+name, "--ntasks="+r["CoreCnt"]), "RUNNING")
			n, _ := strconv.Atoi(r["CoreCnt"])
			cores += n
		}
	}
	p.equal("the first booking's cores", cores, 10)
	c.Await(c.Submit(member, "sleep 60", "--reservation="+second.Parts[0].Reservation, "--ntasks=4"), "RUNNING")
	c.Await(c.Submit(outsider, "sleep 60", "--ntasks=2", "--time=60"), "RUNNING")
	p.await("the outsider's job counts", func() bool { return !p.fits(30*time.Minute, `"parts": [{"hosts": 2}]`) })
	second = p.call(http.MethodPatch, "/bookings/"+second.ID, `{"duration": "20m"}`, http.StatusOK)
	p.has(c, second.Parts[0].Reservation, span(second)[1], "CoreCnt=4")
}

func TestOthersUseCountsAsBusy(t *testing.T) {
	t.Parallel()
	c := slurmtest.Start(t, 4)
	p := start(t, siteOn("north", c, "")+"pools: [{name: matlab, kind: licence, size: 10, site: north}]")
	hosts := func(n int) string { return fmt.Sprintf(`"parts": [{"hosts": %d}]`, n) }
	job := c.Submit(outsider, "sleep 600", "--nodelist=n1", "--time=60")
	c.Await(job, "RUNNING")
	c.Run("scontrol", "create", "reservation", "ReservationName=theirs", "StartTime=now", "Duration=120", "Nodes=n2", "CoreCnt=1", "Licenses=matlab:7", "Users="+outsider)
	c.Run("scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=a bad disk")
	p.await("all three count", func() bool { return !p.fits(time.Minute, hosts(2)) })
	for _, want := range []struct {
		wait   time.Duration
		fields string
		fits   bool
	}{
		{time.Minute, hosts(1), true}, {90 * time.Minute, hosts(2), true}, {90 * time.Minute, hosts(3), false},
		{3 * time.Hour, hosts(3), true}, {3 * time.Hour, hosts(4), false},
		{time.Hour, `"pools": {"matlab": 3}`, true}, {time.Hour, `"pools": {"matlab": 4}`, false}, {3 * time.Hour, `"pools": {"matlab": 10}`, true},
	} {
		if p.fits(want.wait, want.fields) != want.fits {
			t.Errorf("in %s, %s should fit: %t", want.wait, want.fields, want.fits)
		}
	}

	b := p.secured(p.book(time.Minute, hosts(1)))
	p.has(c, b.Parts[0].Reservation, "Nodes=n4")
	c.Run("scancel", job)
	p.await("the job's node is free", func() bool { return p.fits(time.Minute, hosts(1)) })
	c.Run("scontrol", "update", "NodeName=n4", "State=DOWN", "Reason=no power")
	p.has(c, b.Parts[0].Reservation, "Nodes=n1")
}

func TestASilentControllerIsRetried(t *testing.T) {
	t.Parallel()
	c := slurmtest.Start(t, 1, "MessageTimeout=2")
	p := start(t, siteOn("north", c, ""))
	up := c.Down()
	b := p.book(time.Hour, oneHost)
	p.await("operators see why", func() bool { return strings.Contains(p.clusters()[1].Problem, "Unable to contact slurm controller") })
	up()
	p.secured(b)
	p.await("the problem is over", func() bool { return p.clusters()[1].Problem == "" })
}

func TestHeadroomIsKeptWhileOutsidersWait(t *testing.T) {
	t.Parallel()
	c := slurmtest.Start(t, 2)
	p := start(t, siteOn("north", c, "", "headroom: {hosts: [n2]}"))
	p.has(c, "berth-"+p.north().Mark+"-headroom", "Nodes=n2")
	c.Await(c.Submit(outsider, "sleep 600", "--exclusive", "--time=600"), "RUNNING")
	waiting := c.Submit(outsider, "sleep 600", "--time=1")
	p.await("the outsider's job counts", func() bool { return !p.fits(time.Minute, oneHost) })
	const session = `"script": "sleep 600", "parts": [{"instances": 3, "cores": 1, "memory": "1GiB"}]`
	first, second := p.book(0, session), p.book(0, session)
	for _, b := range []answer{p.state(first, "active"), p.state(second, "active")} {
		p.has(c, b.Parts[0].Reservation, "Nodes=n2", "Users="+member)
		p.call(http.MethodDelete, "/bookings/"+b.ID, "", http.StatusOK)
	}
	p.await("the headroom alone is left", func() bool { return len(c.Reservations()) == 1 })
	if state := c.State(waiting); state != "PENDING" {
		t.Errorf("the waiting job is %s", state)
	}
}
