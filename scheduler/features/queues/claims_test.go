package queues_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

const cannotReserve = ", slurm: {cannot_reserve: true, claim_ahead: 1000s, claim_wait: 10s}"

// tries gives the site and the second of each job.
func (c *cluster) tries() (tries []string) {
	for _, j := range c.jobs {
		tries = append(tries, fmt.Sprint(j.work.Site.Name, "@", int64(j.at-c.zero)))
	}
	return tries
}

// totals gives a site's tries, and the seconds gained and wasted, for each outcome.
func (c *cluster) totals(site string) (totals []string) {
	at := must.Get(c.Calendar.Snapshot(c.Context())).Inventory.SiteNamed(site)
	for _, t := range must.Get(c.Store.ClaimTotals(c.Context(), at.ID, 0)) {
		totals = append(totals, fmt.Sprint(t.Outcome, ":", t.Tries, "/", int64(t.Gained), "/", int64(t.Wasted)))
	}
	return totals
}

func (c *cluster) across(start models.Seconds, sites ...string) models.Request {
	req := c.fixed(start, 2, 100)
	req.Parts = nil
	for _, site := range sites {
		req.Parts = append(req.Parts, models.Part{Site: site, Hosts: 2})
	}
	return req
}

func TestClaimsComeLateAndThenNearerWhileThoseThatWereMadeAreKept(t *testing.T) {
	c := newCluster(t, "north"+cannotReserve, "south"+cannotReserve)
	c.Apply("communities: [{name: physics, members: [member@example.org], contracts: [{name: silver, tier: silver, prices: {core_hour: 3600}, guarantees: {start_within: 1s, penalty: 50}}]}]")
	c.free = func(site string) bool { return site == "north" || c.Calendar.Now() > c.zero+4900 }
	req := c.across(5000, "north", "south")
	offer := must.Get(c.bookings.Quote(t.Context(), c.member, req))
	b := c.reread(c.book(req))
	for _, s := range append(offer.Securing, b.Securing...) {
		if text := s.Text(models.Time.String); s.At != c.zero+4750 || !strings.HasPrefix(text, "Not guaranteed") {
			t.Errorf("at %d: %s", s.At-c.zero, text)
		}
	}
	c.equal("guarantees", b.Guarantees, models.Guarantees{})
	c.runUntil(5001)
	c.equal("tries", c.tries(), "[north@4750 south@4750 south@4940]")
	c.equal("jobs", c.live(), "[1 3]")
	c.equal("start", c.starts(b), "[5000]")
	c.runUntil(5100)
	c.equal("state", c.states(b), "[done]")
	c.equal("jobs", c.live(), "[]")
	c.equal("used", c.used("silver"), 400)
	c.equal("north", c.totals("north"), "[kept:1/750/250]")
	c.equal("south", c.totals("south"), "[kept:1/940/60 missed:1/0/0]")
}

func TestAfterTheLastTryEverythingIsReleasedAndQueuedAgain(t *testing.T) {
	c := newCluster(t, "north"+cannotReserve, "south"+cannotReserve)
	c.free = func(site string) bool { return site == "north" }
	b := c.book(c.across(1000, "north", "south", "lab"))
	// It fills the manual site from the moment that the other is queued again.
	c.book(at("lab", c.fixed(1100, 8, 100)))
	c.runUntil(1009)
	c.equal("tries", c.tries(), "[north@750 south@750 south@940 south@988 south@1000]")
	c.equal("state", c.states(b), "[confirmed]")
	c.runUntil(1010)
	c.equal("state", c.states(b), "[queued]")
	c.equal("jobs", c.live(), "[]")
	c.equal("holds", len(c.reread(b).Holds), 0)
	c.equal("north", c.totals("north"), "[released:1/750/260]")
	c.equal("south", c.totals("south"), "[given up:1/0/0 missed:3/0/0]")

	c.free = func(string) bool { return true }
	c.runUntil(1400)
	c.equal("state", c.states(b), "[done]")
	c.equal("start", c.starts(b), "[1200]")
	c.equal("used", c.used("silver"), 600+800)
}

func TestABookingThatNeverGetsItsNodesFailsUncharged(t *testing.T) {
	c := newCluster(t, "north"+cannotReserve)
	fixed := c.book(c.across(0, "north"))
	req := c.across(0, "north")
	req.Start, req.Window = 0, models.SpanOf(c.zero, 125)
	flexible := c.book(req)
	c.runUntil(200)
	c.equal("states", c.states(fixed, flexible), "[failed cancelled]")
	c.equal("its failures", c.reread(fixed).Claiming.Failures, 8)
	c.equal("jobs", c.live(), "[]")
	c.equal("used", c.used("silver"), 0)
}

// The dataset takes 2,000 s to north, and as long to east.
const withData = `
pools:
  - {name: to-north, kind: link, between: [lab, north], size: 100}
  - {name: to-east, kind: link, between: [lab, east], size: 100}
datasets: [{name: events, size: 25GB, replicas: [{site: lab, path: /events}]}]`

const stages = `, data: {folder: /scratch, space: 1TB, transfer: [cp, "{source}", "{target}"]}`

func TestTheLongestTransferSetsTheTimetableAndEachFailureMakesItEarlier(t *testing.T) {
	c := newCluster(t, "north"+cannotReserve+stages, "east"+cannotReserve+stages)
	c.Apply(withData)
	req := c.across(9000, "north")
	req.Parts[0].Datasets = []string{"events"}
	b := c.reread(c.book(req))
	transfer := b.LongestTransfer()
	c.equal("a transfer of at least 2,000 s", transfer >= 2000, true)
	c.equal("the first try", b.Claiming.Next[0], b.Start.Add(-transfer/4))
	c.runUntil(9020)
	b = c.reread(b)
	c.equal("state, once it has been queued and placed again", b.State, models.Confirmed)
	c.equal("the first try", b.Claiming.Next[0], b.Start.Add(-transfer/2))
}

func TestAPartThatMissesMovesIfItsDataCanFollow(t *testing.T) {
	c := newCluster(t, "north"+cannotReserve+stages, "east"+cannotReserve+stages+", lending: {notice: 100s}")
	c.Apply(withData)
	c.free = func(site string) bool { return site == "east" }
	c.book(at("lab", c.fixed(0, 8, 20000)))
	blocker := c.book(at("east", c.fixed(9000, 4, 100)))
	plain, reading := c.across(9000, ""), c.across(9000, "")
	reading.Parts[0].Datasets = []string{"events"}
	moves, stays := c.book(plain), c.book(reading)
	must.Get(c.bookings.Cancel(t.Context(), c.member, blocker.ID))
	c.runUntil(8990)
	moves, stays = c.reread(moves), c.reread(stays)
	c.equal("sites", []string{moves.Seating[0].Part.Site, stays.Seating[0].Part.Site}, "[east north]")
	c.equal("whose income it is", moves.Items[0].SiteID, moves.SiteOf(0))
	c.runUntil(9000)
	c.equal("start", c.starts(moves), "[9000]")
	c.equal("cost", moves.Cost, 200)
}

func TestClaimsFollowChangesToTheBookingAndLossesAtTheSite(t *testing.T) {
	c := newCluster(t, "north"+cannotReserve)
	c.free = func(string) bool { return true }
	b := c.book(c.across(1000, "north"))
	c.runUntil(800)
	must.Get(c.bookings.Amend(t.Context(), c.member, b.ID, models.Amendment{Start: new(c.zero + 5000)}))
	c.runUntil(801)
	c.equal("jobs once it has been moved", c.live(), "[]")
	c.runUntil(4800)
	c.jobs[1].Gone = "the site preempted its job"
	c.runUntil(4990)
	c.equal("tries", c.tries(), "[north@750 north@4750 north@4953]")
	must.Get(c.bookings.Cancel(t.Context(), c.member, b.ID))
	c.work()
	c.equal("state", c.states(b), "[cancelled]")
	c.equal("jobs", c.live(), "[]")
	c.equal("north", c.totals("north"), "[missed:1/0/0 released:3/2453/147]")
}

func TestAClaimLeavesAloneTheNodesThatAnotherBookingNeedsFirst(t *testing.T) {
	c := newCluster(t, "north"+cannotReserve)
	c.free = func(string) bool { return true }
	second := c.book(at("north", c.fixed(1000, 4, 100)))
	first := c.book(at("north", c.fixed(900, 4, 100)))
	c.runUntil(1001)
	c.equal("tries", c.tries(), "[north@675 north@1000]")
	c.equal("states", c.states(first, second), "[done active]")
}

func TestASiteThatCannotReserveIsChosenLast(t *testing.T) {
	c := newCluster(t, "north"+cannotReserve)
	c.book(at("lab", c.fixed(1000, 6, 100)))
	first, second := c.reread(c.book(c.across(1000, ""))), c.reread(c.book(c.across(1000, "")))
	c.equal("sites", []string{first.Seating[0].Part.Site, second.Seating[0].Part.Site}, "[lab north]")
	c.equal("not guaranteed", []bool{first.Unguaranteed(), second.Unguaranteed()}, "[false true]")
	for _, row := range must.Get(c.bookings.Compare(t.Context(), c.member, c.across(2000, ""))) {
		c.equal("whether the offer at "+row.Site+" says so", len(row.Offer.Securing) == 1 && row.Offer.Securing[0].Claims(), row.Site == "north")
	}
}
