package queues_test

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/calendar"
	. "github.com/berth-portal/berth/scheduler/features/queues/queuestest"
	"github.com/berth-portal/berth/scheduler/features/usage"
)

func (c *cluster) waitsFor(b *models.Booking, reason string) {
	c.Helper()
	if why := c.why(b); !strings.Contains(why, reason) {
		c.Errorf("it waits since %q, want %q", why, reason)
	}
}

func TestJobsThatCouldAllStartAtOnceStayWithinQuotasAndLending(t *testing.T) {
	c := newCluster(t, "north, lending: {max_hosts: 3, notice: 20s}")
	c.Apply("communities: [{name: physics, admins: [lead@example.org], members: [member@example.org]}]")
	quota := func(cores int) {
		limits := models.Quota{Level: models.DefaultQuota, Limits: models.Limits{Cores: &cores}}
		if err := usage.New(c.Store, c.Calendar).SetQuota(t.Context(), c.Actor("lead@example.org"), "physics", limits); err != nil {
			t.Fatal(err)
		}
	}
	quota(3)
	first, second := c.Book(at("north", Queued("bronze", 2, 100))), c.Book(at("north", Queued("bronze", 2, 100)))
	c.waitsFor(first, "20s of notice")
	c.RunUntil(20)
	c.Equal("jobs", c.live(), "[1]")
	c.waitsFor(first, "job 1 is pending, and Slurm's reason is Resources")
	c.waitsFor(second, "in the quota")
	quota(8)
	c.RunUntil(60)
	c.waitsFor(second, "lends no more hosts")
	c.give(c.jobs[0], "n2", "n4")
	c.RunUntil(80)
	c.Equal("its hosts", c.Reread(first).Seating[0].Hosts, "[n2 n4]")
	c.Equal("jobs", c.live(), "[1]")
	c.RunUntil(180)
	c.Equal("states", c.States(first, second), "[done queued]")
	c.Equal("jobs", c.live(), "[2]")
	c.Equal("used", c.Used("bronze"), 200)
}

func TestAJobReseatsWhatIsBookedOnItsNodesOrIsTakenBackUnrun(t *testing.T) {
	c := newCluster(t, "north")
	job := c.Book(at("north", Queued("bronze", 2, 1000)))
	ahead := c.Book(at("north", c.Fixed(500, 2, 100)))
	taken := c.Reread(ahead).Seating[0].Hosts
	blocker := c.Book(at("north", c.Fixed(500, 1, 100)))
	c.give(c.jobs[0], taken...)
	c.RunUntil(25)
	c.Equal("states", c.States(job, ahead), "[queued confirmed]")
	c.Equal("jobs", c.live(), "[]")
	c.waitsFor(job, "the nodes that its job got are booked")

	must.Get(c.Bookings.Cancel(t.Context(), c.Member, blocker.ID))
	c.RunUntil(40)
	c.give(c.jobs[1], taken...)
	c.RunUntil(50)
	c.Equal("states", c.States(job, ahead), "[active confirmed]")
	c.Equal("its hosts", c.Reread(job).Seating[0].Hosts, taken)
	c.Equal("whether each job was used", []bool{c.jobs[0].kept, c.jobs[1].kept}, "[false true]")
}

func TestAJobThatEndsWhileBerthIsAwayPaysOnlyUntilThen(t *testing.T) {
	c := newCluster(t, "north")
	c.free = func(string) bool { return true }
	req := at("north", Queued("bronze", 1, 100))
	req.Run.Script = "false"
	b := c.Book(req)
	c.jobs[0].endedAt = c.Zero + 7
	c.SetClock(c.Zero + 500)
	c.Work()
	c.Equal("state", c.States(b), "[failed]")
	c.Equal("used", c.Used("bronze"), 7)
}

func TestAJobIsCancelledOnlyOnceItsSiteHasHeard(t *testing.T) {
	c := newCluster(t, "north")
	b := c.Book(at("north", Queued("bronze", 1, 100)))
	c.silent = true
	must.Get(c.Bookings.Cancel(t.Context(), c.Member, b.ID))
	for range 10 {
		step := must.Get(c.Store.StepOf(t.Context(), b.ID))
		c.SetClock(step.Due)
		if c.Runner.Run(t.Context(), step.ID) == nil {
			t.Fatal("a silent site is no error")
		}
	}
	c.Equal("state", c.States(b), "[ending]")
	c.silent = false
	c.RunUntil(1000)
	c.Equal("state", c.States(b), "[cancelled]")
	c.Equal("jobs", c.live(), "[]")
	c.Equal("used", c.Used("bronze"), 0)
}

func TestWhatCannotBeOneJobIsRefusedAndADryRunSubmitsNothing(t *testing.T) {
	c := newCluster(t, "north, slurm: {dry_run: true}", "south, slurm: {reserve_only: true}")
	twoParts := at("north", Queued("bronze", 1, 100))
	twoParts.Parts = append(twoParts.Parts, twoParts.Parts[0])
	for want, req := range map[string]models.Request{
		"give a length": at("north", Queued("bronze", 1, 0)), "a single part": twoParts, "may submit no jobs": at("south", Queued("bronze", 1, 100)),
	} {
		if _, err := c.Bookings.Book(t.Context(), c.Member, req, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	c.waitsFor(c.Book(at("north", Queued("bronze", 1, 100))), "dry run")

	t.Log("nor does work that waits elsewhere spill into a reservation")
	c.Book(Queued("bronze", 8, 100))
	c.Apply(`sites: [{name: north, driver: slurm, lending: {communities: [biology]}}]`)
	waiting := c.Book(Queued("bronze", 1, 100))
	c.Apply(`sites: [{name: north, driver: slurm, slurm: {dry_run: true}, logins: {member@example.org: member}}]`)
	c.RunUntil(60)
	c.Equal("state", c.States(waiting), "[queued]")
	c.Equal("jobs", len(c.jobs), 0)
}

func TestAJobIsTakenThoughOthersJobsLeaveNoRoomInSight(t *testing.T) {
	c := newCluster(t, "north")
	err := c.Calendar.Write(t.Context(), func(tx *calendar.Tx) error {
		inv := tx.Snapshot().Inventory
		north := inv.SiteNamed("north").ID
		busy := models.Hold{Outside: true, ReporterID: north, SiteID: north, Hosts: inv.HostsAt(north), Span: models.Span{Start: tx.Now, End: models.Forever}}
		return tx.Apply(t.Context(), models.Edit{Put: []models.Hold{busy}})
	})
	c.Equal("error", err, nil)
	b := c.Book(at("north", Queued("bronze", 2, 100)))
	c.give(c.jobs[0], "n1", "n3")
	c.RunUntil(5)
	c.Equal("state", c.States(b), "[active]")
}
