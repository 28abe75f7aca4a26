//go:build full

package clusters

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm"
	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func (p portal) booking(b answer) *models.Booking {
	id, err := models.ParseID(b.ID)
	must.OK(p.T, err)
	found, err := p.Bookings.Get(p.Context(), models.System(), id)
	must.OK(p.T, err)
	return found
}

func (p portal) text(method, path, body string) string {
	_, text := p.member.Call(p.T, method, path, body)
	return string(text)
}

func TestTheLineToCopyWorksAndBookingsAreSecuredInTime(t *testing.T) {
	t.Parallel()
	c := slurmtest.Start(t, 2, "PartitionName=lent Nodes=n2 MaxTime=5")
	c.Run("scontrol", "update", "PartitionName=main", "Nodes=n1")
	c.Run("scontrol", "update", "PartitionName=main", "MaxTime=120")
	p := start(t, siteOn("north", c, ", partitions: [lent]")+"pools: [{name: ansys, kind: licence, size: 4}]")
	if p.fits(time.Minute, `"parts": [{"hosts": 2}]`) {
		t.Error("a node that is not lent is offered")
	}

	later := p.book(3*time.Hour, oneHost)
	due := `"at":"` + later.Start.Add(-135*time.Minute).UTC().Format(time.RFC3339)
	again := `{"start": "` + later.End.Format(time.RFC3339) + `", "duration": "1m", ` + oneHost + `}`
	if list, offers := p.text(http.MethodGet, "/bookings", ""), p.text(http.MethodPost, "/offers", again); !strings.Contains(list, due) || !strings.Contains(offers, "Berth will reserve this at north on") {
		t.Errorf("not due as %s:\n%s\n%s", due, list, offers)
	}

	b := p.booking(p.state(p.book(0, `"parts": [{"instances": 2, "cores": 1, "memory": "1GiB"}], "pools": {"ansys": 2}`), "active"))
	if n := len(c.Reservations()); n != 1 {
		t.Errorf("there are %d reservations", n)
	}
	securing := b.Securing[0]
	line := securing.Sbatch(securing.Reservations[0], &b.Contract, p.Calendar.Now())
	job := strings.Fields(c.As(member, "sh", "-c", `printf '#!/bin/sh\ntrue\n' >job.sh; `+line))[3]
	c.Await(job, "COMPLETED")
	if !strings.Contains(line, "--partition=lent --mem-per-cpu=1024M --licenses=ansys:2 --time=5") {
		t.Error(line)
	}

	p.call(http.MethodPatch, "/bookings/"+later.ID, `{"start": "`+in(2*time.Hour)+`"}`, http.StatusOK)
	p.secured(later)
}

func TestADryRunShowsCommandsThatWorkAndRunsNone(t *testing.T) {
	t.Parallel()
	c := slurmtest.Start(t, 1)
	p := start(t, siteOn("north", c, ", dry_run: true"))
	b := p.book(time.Hour, oneHost)
	p.await("the page has the command", func() bool { return len(p.clusters()[1].Commands) == 1 })
	commands, err := p.Reservations.Plan(t.Context(), models.System(), "north")
	must.OK(p.T, err)
	if !slices.Equal(commands, p.clusters()[1].Commands) || len(c.Reservations()) > 0 {
		t.Fatalf("the plan is %q, and there is %v", commands, c.Reservations())
	}
	c.Run("sh", "-c", commands[0])
	p.secured(b)
}

func TestPausingAndWithdrawing(t *testing.T) {
	t.Parallel()
	c := slurmtest.Start(t, 3)
	p := start(t, siteOn("north", c, "", "headroom: {hosts: [n3]}"))
	service, prefix := p.Reservations, "berth-"+p.north().Mark
	ahead := p.secured(p.book(time.Hour, oneHost))
	p.state(p.book(0, `"script": "sleep 600", `+oneHost), "active")
	theirs := c.Submit(outsider, "sleep 600", "--time=5")
	c.Await(theirs, "RUNNING")

	must.OK(p.T, service.Pause(t.Context(), models.System(), "north", true))
	p.book(2*time.Hour, oneHost)
	p.await("the new one waits", func() bool { return len(p.clusters()[1].Commands) == 1 })
	if offers := p.text(http.MethodPost, "/offers", request(5*time.Hour, oneHost)); len(c.Reservations()) != 3 || !strings.Contains(offers, "north is paused") {
		t.Errorf("while paused there is %v, and the offers are %s", c.Reservations(), offers)
	}

	gone, err := service.Withdraw(t.Context(), models.System(), "north")
	must.OK(p.T, err)
	jobs := c.Run("squeue", "-h", "-t", "pending,running", "-o", "%A")
	if len(gone.Reservations) != 3 || gone.Jobs != 1 || len(c.Reservations()) > 0 || jobs != theirs || !p.north().Paused {
		t.Errorf("it removed %+v, and left %v and the jobs %q", gone, c.Reservations(), jobs)
	}
	p.until(ahead, "it is no longer said to be secured", func(b answer) bool { return b.Parts[0].Reservation == "" })

	must.OK(p.T, service.Pause(t.Context(), models.System(), "north", false))
	p.has(c, p.secured(ahead).Parts[0].Reservation, span(ahead)...)
	p.has(c, prefix+"-headroom", "Nodes=n3")
}

func TestTestingAndDiscovering(t *testing.T) {
	t.Parallel()
	c := slurmtest.Start(t, 3, "PartitionName=lent Nodes=n[2-3]")
	c.Run("scontrol", "update", "NodeName=n2", "AvailableFeatures=fast,big")
	at, driver := c.Site(), slurm.Driver{}
	at.Settings.Slurm.Partitions = []string{"lent"}
	hosts, err := driver.Discover(t.Context(), at, nil)
	if err != nil || len(hosts) != 2 || hosts[0].Name != "n2" || hosts[0].Size != c.Hosts()[0].Size || !slices.Equal(hosts[0].Labels, []string{"big", "fast"}) {
		t.Errorf("discovered %+v, %v", hosts, err)
	}
	failing := func(hosts []models.Host) (what []string) {
		for _, check := range driver.Test(t.Context(), at, hosts) {
			if check.Problem != "" {
				what = append(what, check.What)
			}
		}
		return what
	}
	if what := failing(hosts); what != nil {
		t.Errorf("%q fail", what)
	}
	at.Settings.Slurm.CommandPrefix = c.PrefixAs(outsider)
	if what := failing(c.Hosts()); !slices.Equal(what, []string{"Each host is a node that is lent", "Reading the cluster's rules", "The right to make reservations"}) {
		t.Errorf("with no rights, and a node that is not lent, %q fail", what)
	}
}
