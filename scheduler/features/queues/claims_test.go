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
		tries = append(tries, fmt.Sprint(j.work.Site.Name, "@", int64(j.at-c.Zero)))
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
	req := c.Fixed(start, 2, 100)
	req.Parts = nil
	for _, site := range sites {
		req.Parts = append(req.Parts, models.Part{Site: site, Hosts: 2})
	}
	return req
}

func TestClaimsComeLateAndThenNearerWhileThoseThatWereMadeAreKept(t *testing.T) {
	c := newCluster(t, "north"+cannotReserve, "south"+cannotReserve)
	c.Apply("communities: [{name: physics, members: [member@example.org], contracts: [{name: silver, tier: silver, prices: {core_hour: 3600}, guarantees: {start_within: 1s, penalty: 50}}]}]")
	c.free = func(site string) bool { return site == "north" || c.Calendar.Now() > c.Zero+4900 }
	req := c.across(5000, "north", "south")
	offer := must.Get(c.Bookings.Quote(t.Context(), c.Member, req))
	b := c.Reread(c.Book(req))
	for _, s := range append(offer.Securing, b.Securing...) {
		if text := s.Text(models.Time.String); s.At != c.Zero+4750 || !strings.HasPrefix(text, "Not guaranteed") {
			t.Errorf("at %d: %s", s.At-c.Zero, text)
		}
	}
	c.Equal("guarantees", b.Guarantees, models.Guarantees{})
	c.RunUntil(5001)
	c.Equal("tries", c.tries(), "[north@4750 south@4750 south@4940]")
	c.Equal("jobs", c.live(), "[1 3]")
	c.Equal("start", c.Starts(b), "[5000]")
	c.RunUntil(5100)
	c.Equal("state", c.States(b), "[done]")
	c.Equal("jobs", c.live(), "[]")
	c.Equal("used", c.Used("silver"), 400)
	c.Equal("north", c.totals("north"), "[kept:1/750/250]")
	c.Equal("south", c.totals("south"), "[kept:1/940/60 missed:1/0/0]")
}

func TestAfterTheLastTryEverythingIsReleasedAndQueuedAgain(t *testing.T) {
	c := newCluster(t, "north"+cannotReserve, "south"+cannotReserve)
	c.free = func(site string) bool { return site == "north" }
	b := c.Book(c.across(1000, "north", "south", "lab"))
	// It fills the manual site from the moment that the other is queued again.
	c.Book(at("lab", c.Fixed(1100, 8, 100)))
	c.RunUntil(1009)
	c.Equal("tries", c.tries(), "[north@750 south@750 south@940 south@988 south@1000]")
	c.Equal("state", c.States(b), "[confirmed]")
	c.RunUntil(1010)
	c.Equal("state", c.States(b), "[queued]")
	c.Equal("jobs", c.live(), "[]")
	c.Equal("holds", len(c.Reread(b).Holds), 0)
	c.Equal("north", c.totals("north"), "[released:1/750/260]")
	c.Equal("south", c.totals("south"), "[given up:1/0/0 missed:3/0/0]")

	c.free = func(string) bool { return true }
	c.RunUntil(1400)
	c.Equal("state", c.States(b), "[done]")
	c.Equal("start", c.Starts(b), "[1200]")
	c.Equal("used", c.Used("silver"), 600+800)
}

func TestABookingThatNeverGetsItsNodesFailsUncharged(t *testing.T) {
	c := newCluster(t, "north"+cannotReserve)
	fixed := c.Book(c.across(0, "north"))
	req := c.across(0, "north")
	req.Start, req.Window = 0, models.SpanOf(c.Zero, 125)
	flexible := c.Book(req)
	c.RunUntil(200)
	c.Equal("states", c.States(fixed, flexible), "[failed cancelled]")
	c.Equal("its failures", c.Reread(fixed).Claiming.Failures, 8)
	c.Equal("jobs", c.live(), "[]")
	c.Equal("used", c.Used("silver"), 0)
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
	b := c.Reread(c.Book(req))
	transfer := b.LongestTransfer()
	c.Equal("a transfer of at least 2,000 s", transfer >= 2000, true)
	c.Equal("the first try", b.Claiming.Next[0], b.Start.Add(-transfer/4))
	c.RunUntil(9020)
	b = c.Reread(b)
	c.Equal("state, once it has been queued and placed again", b.State, models.Confirmed)
	c.Equal("the first try", b.Claiming.Next[0], b.Start.Add(-transfer/2))
}

func TestAPartThatMissesMovesIfItsDataCanFollow(t *testing.T) {
	c := newCluster(t, "north"+cannotReserve+stages, "east"+cannotReserve+stages+", lending: {notice: 100s}")
	c.Apply(withData)
	c.free = func(site string) bool { return site == "east" }
	c.Book(at("lab", c.Fixed(0, 8, 20000)))
	blocker := c.Book(at("east", c.Fixed(9000, 4, 100)))
	plain, reading := c.across(9000, ""), c.across(9000, "")
	reading.Parts[0].Datasets = []string{"events"}
	moves, stays := c.Book(plain), c.Book(reading)
	must.Get(c.Bookings.Cancel(t.Context(), c.Member, blocker.ID))
	c.RunUntil(8990)
	moves, stays = c.Reread(moves), c.Reread(stays)
	c.Equal("sites", []string{moves.Seating[0].Part.Site, stays.Seating[0].Part.Site}, "[east north]")
	c.Equal("whose income it is", moves.Items[0].SiteID, moves.SiteOf(0))
	c.RunUntil(9000)
	c.Equal("start", c.Starts(moves), "[9000]")
	c.Equal("cost", moves.Cost, 200)
}

func TestClaimsFollowChangesToTheBookingAndLossesAtTheSite(t *testing.T) {
	c := newCluster(t, "north"+cannotReserve)
	c.free = func(string) bool { return true }
	b := c.Book(c.across(1000, "north"))
	c.RunUntil(800)
	must.Get(c.Bookings.Amend(t.Context(), c.Member, b.ID, models.Amendment{Start: new(c.Zero + 5000)}))
	c.RunUntil(801)
	c.Equal("jobs once it has been moved", c.live(), "[]")
	c.RunUntil(4800)
	c.jobs[1].Gone = "the site preempted its job"
	c.RunUntil(4990)
	c.Equal("tries", c.tries(), "[north@750 north@4750 north@4953]")
	must.Get(c.Bookings.Cancel(t.Context(), c.Member, b.ID))
	c.Work()
	c.Equal("state", c.States(b), "[cancelled]")
	c.Equal("jobs", c.live(), "[]")
	c.Equal("north", c.totals("north"), "[missed:1/0/0 released:3/2453/147]")
}

func TestAClaimLeavesAloneTheNodesThatAnotherBookingNeedsFirst(t *testing.T) {
	c := newCluster(t, "north"+cannotReserve)
	c.free = func(string) bool { return true }
	second := c.Book(at("north", c.Fixed(1000, 4, 100)))
	first := c.Book(at("north", c.Fixed(900, 4, 100)))
	c.RunUntil(1001)
	c.Equal("tries", c.tries(), "[north@675 north@1000]")
	c.Equal("states", c.States(first, second), "[done active]")
}

func TestASiteThatCannotReserveIsChosenLast(t *testing.T) {
	c := newCluster(t, "north"+cannotReserve)
	c.Book(at("lab", c.Fixed(1000, 6, 100)))
	first, second := c.Reread(c.Book(c.across(1000, ""))), c.Reread(c.Book(c.across(1000, "")))
	c.Equal("sites", []string{first.Seating[0].Part.Site, second.Seating[0].Part.Site}, "[lab north]")
	c.Equal("not guaranteed", []bool{first.Unguaranteed(), second.Unguaranteed()}, "[false true]")
	for _, row := range must.Get(c.Bookings.Compare(t.Context(), c.Member, c.across(2000, ""))) {
		c.Equal("whether the offer at "+row.Site+" says so", len(row.Offer.Securing) == 1 && row.Offer.Securing[0].Claims(), row.Site == "north")
	}
}
