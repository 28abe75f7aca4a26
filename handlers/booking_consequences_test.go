package handlers_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestADragIntoTheFeesWindowAsksFirstAndAReleaseNamesTheFee(t *testing.T) {
	p := newResearchPortal(t, strings.Replace(schedulertest.Federation, "budget: 100000", "budget: 100000\n        steering: {cancel_fee: 25, cancel_within: 48h}", 1))
	page := p.book("member", "what=hosts/south&count=4&duration=2h&start=2027-03-10T10:00")
	member, here := p.as("member"), page.URL.Path
	asked := member.Get(here+"/change?start=2027-03-02T10:00").Expect(http.StatusOK, "cancelling or releasing early costs at least 32.00 credits")
	// The calendar's script makes a change at once if its page has this mark.
	const unasked = "data-harmless"
	if far := member.Get(here + "/change?start=2027-03-11T10:00"); !strings.Contains(far.Body, unasked) || strings.Contains(asked.Body, unasked) {
		t.Error("only the move into the fee's window should ask first")
	}
	asked.Press("Move")

	b := p.shownOn(page)
	p.Clock.Advance(b.Start.UTC().Sub(p.Clock.Now()))
	p.advance(b.ID, 15*time.Minute, models.Starting, models.Active)
	member.Get(here+"/cancel").Expect(http.StatusOK, "96.00 credits of 128.00 credits", "Fee 16.00 credits").
		Press("Release now").Expect(http.StatusOK, "Released, for a fee of 16.00 credits. 96.00 credits went back")
}

func TestAHandOverIsOfferedAndAnswered(t *testing.T) {
	p := newResearchPortal(t, schedulertest.Federation)
	p.Apply(`communities: [{name: physics, members: [member@example.org, colleague@example.org]}]`)
	here, to := p.book("member", oneAtNorth).URL.Path, p.Actor("colleague@example.org").ID.String()
	offer := func() {
		p.as("member").Get(here+"/sharing").Press("Hand over", "to", to).Expect(http.StatusOK, "Until they accept, it stays with member@example.org")
	}
	offer()
	p.as("colleague").Get(here).Press("Decline").Expect(http.StatusOK, "It stays with member@example.org").Lacks("Take it over")

	offer()
	stale := p.as("colleague").Get(here)
	p.as("member").Get(here).Press("Withdraw the offer")
	stale.Press("Take it over").Expect(http.StatusForbidden)

	offer()
	taken := p.as("colleague").Get(here).Press("Take it over").Expect(http.StatusOK, "It is yours")
	if owner := p.shownOn(taken).Owner.Email; owner != "colleague@example.org" {
		t.Errorf("its owner is %s", owner)
	}
}
