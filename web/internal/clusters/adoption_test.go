//go:build full

package clusters

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm"
	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// importCentre gives the imported file, with a core-second for a credit and no waiting between readings.
func importCentre(t *testing.T, c *slurmtest.Cluster) (file, notes string) {
	options := federation.ImportOptions{Site: "north", Slurm: c.Site().Settings.Slurm}
	options.Slurm.Email, options.Slurm.FollowAccounts, options.Slurm.ChargeOutsideJobs = "{login}@example.org", true, true
	text, lines, err := federation.Import(must.Get(slurm.Driver{}.Describe(t.Context(), c.Site())), options)
	must.OK(t, err)
	return strings.NewReplacer("core_hour: 1", "core_hour: 3600", "    slurm:\n", "    slurm:\n      poll_every: 1s\n").Replace(string(text)), strings.Join(lines, "\n")
}

func adoptCentre(t *testing.T, file string) portal {
	p := portal{T: t, Running: apptest.Start(t, apptest.Options{Federation: file})}
	p.member = apptest.Client{Address: p.Address + "/api/v1", Token: p.Token(member + "@example.org")}
	p.await("the cluster has been seen", func() bool { return len(p.clusters()) == 1 })
	t.Cleanup(func() {
		if report := audit.Check(must.Get(p.Store.AllRows(context.WithoutCancel(t.Context()))), p.Calendar.Now()); len(report.Breaches) > 0 {
			t.Error(report.Breaches)
		}
	})
	return p
}

// awaitDuties has duties of the site run again and again, until something holds.
func (p portal) awaitDuties(what string, condition func() bool, duties ...models.Duty) {
	p.Helper()
	p.await(what, func() bool {
		for _, duty := range duties {
			must.OK(p.T, p.Store.WakeSiteDuty(p.Context(), p.north(), duty, p.Calendar.Now()))
		}
		time.Sleep(300 * time.Millisecond)
		return condition()
	})
}

func (p portal) roles(community string) (roles []string) {
	found, err := p.Store.CommunityNamed(p.Context(), community)
	if err != nil {
		return nil
	}
	for _, m := range must.Get(p.Store.Members(p.Context(), found.ID)) {
		roles = append(roles, strings.TrimSuffix(m.Email, "@example.org")+" "+string(m.Role()))
	}
	return roles
}

func TestAnImportedCentreFollowsItsAccounts(t *testing.T) {
	t.Parallel()
	c := slurmtest.StartCentre(t)
	c.Run("sacctmgr", "-i", "add", "coordinator", "account=phys", "names="+slurmtest.Short)
	up := c.AccountingDown()
	if file, notes := importCentre(t, c); !strings.Contains(notes, "goes by the partitions") || !strings.Contains(file, "g[1-2]") {
		t.Errorf("with slurmdbd down:\n%s", file)
	}
	up()
	file, notes := importCentre(t, c)
	if !strings.Contains(notes, slurmtest.Service) || strings.Contains(file, "cannot_reserve") {
		t.Error(file)
	}
	p := adoptCentre(t, file)
	if want := []string{"berth-capped member", "berth-member member", "berth-short admin"}; !slices.Equal(p.roles("phys"), want) {
		t.Errorf("phys has %q", p.roles("phys"))
	}

	up = c.Down()
	c.Run("sacctmgr", "-i", "add", "account", "chem")
	c.Run("sacctmgr", "-i", "add", "user", slurmtest.Unassociated, "account=chem,phys")
	c.Run("sacctmgr", "-i", "remove", "coordinator", "account=phys", "names="+slurmtest.Short)
	c.Run("sacctmgr", "-i", "delete", "user", slurmtest.Capped)
	up()
	p.awaitDuties("the members have followed", func() bool {
		return slices.Equal(p.roles("phys"), []string{"berth-member member", "berth-none member", "berth-short member"}) && slices.Equal(p.roles("chem"), []string{"berth-none member"})
	}, models.DutyRules)
}

func TestOutsideJobsAreChargedAndBookedOnesAreNot(t *testing.T) {
	t.Parallel()
	c := slurmtest.StartCentre(t)
	file, _ := importCentre(t, c)
	p := adoptCentre(t, file)

	const script = `"duration": "10m", "parts": [{"site": "north", "instances": 1, "cores": 1}], "script": "sleep 2"}`
	session := p.call(http.MethodPost, "/bookings", fmt.Sprintf(`{"start": %q, %s`, in(0), script), http.StatusCreated)
	queued := p.call(http.MethodPost, "/bookings", `{"queued": true, `+script, http.StatusCreated)
	reserved := p.call(http.MethodPost, "/bookings", fmt.Sprintf(`{"start": %q, "duration": "10m", "parts": [{"site": "north", "instances": 1, "cores": 1}]}`, in(0)), http.StatusCreated)
	reserved = p.state(reserved, "active")

	submit := func(line string, options ...string) string {
		return c.Submit(member, line, append(options, "--output=/dev/null", "--time=5")...)
	}
	name := "berth-" + p.north().Mark + "-" + strings.Repeat("A", 26) + "-0-0-0|x\n1|" + member
	jobs := []string{submit("sleep 2", "--job-name="+name), submit("sleep 2", "--partition=smt", "--cpus-per-task=4", "--array=1-2")}
	requeued, resized := submit("sleep 600", "--requeue"), submit("sleep 600", "--nodes=2")
	c.Await(requeued, "RUNNING")
	c.Await(resized, "RUNNING")
	time.Sleep(1500 * time.Millisecond)
	c.Run("scontrol", "requeue", requeued)
	c.Run("scontrol", "update", "JobId="+resized, "NumNodes=1")
	up := c.AccountingDown()
	// The database hears of this one only when its reservation has gone.
	inside := submit("sleep 600", "--reservation="+reserved.Parts[0].Reservation)
	c.Await(inside, "RUNNING")
	time.Sleep(1500 * time.Millisecond)
	p.await("the reservation is seen in use", func() bool { return !p.booking(reserved).Securing[0].Reservations[0].Idle })
	c.Run("scancel", resized)
	p.cancel(reserved)
	c.Await(inside, "CANCELLED")
	up()
	p.state(session, "done")
	p.state(queued, "done")

	// Slurm's own seconds, with t1's threads halved. The resized job has two nodes until its second record is submitted.
	due := func() (seconds int64) {
		listed := c.Run("sacct", "-nPXD", "-j", strings.Join(append(jobs, requeued, resized), ","), "-o", "Submit,Start,End,AllocCPUS,NodeList")
		for line := range strings.Lines(listed) {
			fields := strings.Split(strings.TrimSpace(line), "|")
			number := func(i int) int64 { n, _ := strconv.ParseInt(fields[i], 10, 64); return n }
			if number(1) == 0 {
				continue
			}
			if number(2) == 0 {
				return -1
			}
			cores := number(3)
			if fields[4] == "t1" {
				cores /= 2
			}
			seconds += cores * (number(2) - max(number(0), number(1)))
		}
		return seconds
	}
	charged := func() (sum models.Credits) {
		for _, e := range must.Get(p.Store.AllRows(t.Context())).Ledger {
			if e.Kind == models.EntryJob {
				sum += e.Used
			}
		}
		return sum
	}
	defer func() {
		if t.Failed() {
			t.Logf("%s is charged, and %d is due of:\n%s", charged(), due(), c.Run("sacct", "-aPXD", "-o", "JobID,JobIDRaw,State,Submit,Start,End,ElapsedRaw,AllocCPUS,ReservationId"))
		}
	}()
	agree := func() bool { return due() > 10 && charged().String() == fmt.Sprint(due()) }
	p.awaitDuties("the outside jobs are charged", agree, models.DutyRules, models.DutyCharge)
	until := p.Calendar.Now()
	p.awaitDuties("they have been read again", func() bool {
		return must.Get(p.Store.JobReading(t.Context(), p.north().ID)).ReadUntil > until
	}, models.DutyCharge)
	if !agree() {
		t.Error("reading again changed the charge")
	}
}
