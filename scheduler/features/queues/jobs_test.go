package queues_test

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/calendar"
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
	first, second := c.book(at("north", queued("bronze", 2, 100))), c.book(at("north", queued("bronze", 2, 100)))
	c.waitsFor(first, "20s of notice")
	c.runUntil(20)
	c.equal("jobs", c.live(), "[1]")
	c.waitsFor(first, "job 1 is pending, and Slurm's reason is Resources")
	c.waitsFor(second, "in the quota")
	quota(8)
	c.runUntil(60)
	c.waitsFor(second, "lends no more hosts")
	c.give(c.jobs[0], "n2", "n4")
	c.runUntil(80)
	c.equal("its hosts", c.reread(first).Seating[0].Hosts, "[n2 n4]")
	c.equal("jobs", c.live(), "[1]")
	c.runUntil(180)
	c.equal("states", c.states(first, second), "[done queued]")
	c.equal("jobs", c.live(), "[2]")
	c.equal("used", c.used("bronze"), 200)
}

func TestAJobReseatsWhatIsBookedOnItsNodesOrIsTakenBackUnrun(t *testing.T) {
	c := newCluster(t, "north")
	job := c.book(at("north", queued("bronze", 2, 1000)))
	ahead := c.book(at("north", c.fixed(500, 2, 100)))
	taken := c.reread(ahead).Seating[0].Hosts
	blocker := c.book(at("north", c.fixed(500, 1, 100)))
	c.give(c.jobs[0], taken...)
	c.runUntil(25)
	c.equal("states", c.states(job, ahead), "[queued confirmed]")
	c.equal("jobs", c.live(), "[]")
	c.waitsFor(job, "the nodes that its job got are booked")

	must.Get(c.bookings.Cancel(t.Context(), c.member, blocker.ID))
	c.runUntil(40)
	c.give(c.jobs[1], taken...)
	c.runUntil(50)
	c.equal("states", c.states(job, ahead), "[active confirmed]")
	c.equal("its hosts", c.reread(job).Seating[0].Hosts, taken)
	c.equal("whether each job was used", []bool{c.jobs[0].kept, c.jobs[1].kept}, "[false true]")
}

func TestAJobThatEndsWhileBerthIsAwayPaysOnlyUntilThen(t *testing.T) {
	c := newCluster(t, "north")
	c.free = func(string) bool { return true }
	req := at("north", queued("bronze", 1, 100))
	req.Run.Script = "false"
	b := c.book(req)
	c.jobs[0].endedAt = c.zero + 7
	c.setClock(c.zero + 500)
	c.work()
	c.equal("state", c.states(b), "[failed]")
	c.equal("used", c.used("bronze"), 7)
}

func TestAJobIsCancelledOnlyOnceItsSiteHasHeard(t *testing.T) {
	c := newCluster(t, "north")
	b := c.book(at("north", queued("bronze", 1, 100)))
	c.silent = true
	must.Get(c.bookings.Cancel(t.Context(), c.member, b.ID))
	for range 10 {
		step := must.Get(c.Store.StepOf(t.Context(), b.ID))
		if c.setClock(step.Due); c.runner.Run(t.Context(), step.ID) == nil {
			t.Fatal("a silent site is no error")
		}
	}
	c.equal("state", c.states(b), "[ending]")
	c.silent = false
	c.runUntil(1000)
	c.equal("state", c.states(b), "[cancelled]")
	c.equal("jobs", c.live(), "[]")
	c.equal("used", c.used("bronze"), 0)
}

func TestWhatCannotBeOneJobIsRefusedAndADryRunSubmitsNothing(t *testing.T) {
	c := newCluster(t, "north, slurm: {dry_run: true}", "south, slurm: {reserve_only: true}")
	twoParts := at("north", queued("bronze", 1, 100))
	twoParts.Parts = append(twoParts.Parts, twoParts.Parts[0])
	for want, req := range map[string]models.Request{
		"give a length": at("north", queued("bronze", 1, 0)), "a single part": twoParts, "may submit no jobs": at("south", queued("bronze", 1, 100)),
	} {
		if _, err := c.bookings.Book(t.Context(), c.member, req, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	c.waitsFor(c.book(at("north", queued("bronze", 1, 100))), "dry run")

	t.Log("nor does work that waits elsewhere spill into a reservation")
	c.book(queued("bronze", 8, 100))
	c.Apply(`sites: [{name: north, driver: slurm, lending: {communities: [biology]}}]`)
	waiting := c.book(queued("bronze", 1, 100))
	c.Apply(`sites: [{name: north, driver: slurm, slurm: {dry_run: true}, logins: {member@example.org: member}}]`)
	c.runUntil(60)
	c.equal("state", c.states(waiting), "[queued]")
	c.equal("jobs", len(c.jobs), 0)
}

func TestAJobIsTakenThoughOthersJobsLeaveNoRoomInSight(t *testing.T) {
	c := newCluster(t, "north")
	err := c.Calendar.Write(t.Context(), func(tx *calendar.Tx) error {
		inv := tx.Snapshot().Inventory
		north := inv.SiteNamed("north").ID
		busy := models.Hold{Outside: true, ReporterID: north, SiteID: north, Hosts: inv.HostsAt(north), Span: models.Span{Start: tx.Now, End: models.Forever}}
		return tx.Apply(t.Context(), models.Edit{Put: []models.Hold{busy}})
	})
	c.equal("error", err, nil)
	b := c.book(at("north", queued("bronze", 2, 100)))
	c.give(c.jobs[0], "n1", "n3")
	c.runUntil(5)
	c.equal("state", c.states(b), "[active]")
}
