//go:build full

package browser_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

const withoutContracts = `
operators: operator@example.org
sites: [{name: south, hosts: [{names: "s[1-4]", cores: 16, memory: 64GiB}]}]
templates: [{name: silver-year, tier: silver, months: 12, budget: 5000, prices: {core_hour: 1}, guarantees: {start_within: 5m, penalty: 20}}]
communities: [{name: physics, admins: lead@example.org, members: member@example.org}]`

// stage is a portal whose time passes, and whose steps run, only when the test says.
type stage struct {
	tab
	portal *apptest.Running
	clock  *clockwork.FakeClock
}

func (s stage) open(path string) { s.do(chromedp.Navigate(s.portal.Address + path)) }

// become signs in anew, and waits until the page is in the browser's zone.
func (s stage) become(role string) {
	s.open("/")
	if run(s.tab, chromedp.Evaluate[bool](`!!document.querySelector('[action="/sign-out"]')`)) {
		s.load(click(".account details:last-child summary"), click(`[action="/sign-out"] button`))
	}
	s.open("/sign-in")
	s.load(click(chromedp.CSS(fmt.Sprintf(`[data-account="%s@example.org"]`, role))))
	s.expect("body > footer", "/") // Until then it is UTC.
}

// press types pairs of a field and a value, and then follows the link or the button whose text starts so.
func (s stage) press(text string, typed ...string) {
	s.t.Helper()
	for i := 0; i < len(typed); i += 2 {
		s.do(chromedp.SetValue(chromedp.CSS(fmt.Sprintf("main [name=%q]", typed[i])), typed[i+1]))
	}
	find := fmt.Sprintf(`[...document.querySelectorAll('main :is(a, button)')].find(e => e.checkVisibility() && e.textContent.trim().startsWith(%q))`, text)
	s.until("!!" + find)
	run(s.tab, chromedp.Evaluate[bool](find+".toggleAttribute('data-pressed')"))
	s.load(click("[data-pressed]"))
}

// workAfter lets time pass with no worker, and then runs what is due.
func (s stage) workAfter(wait time.Duration) {
	s.t.Helper()
	s.clock.Advance(wait)
	runner := s.portal.Runner()
	due, err := runner.Due(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	for _, step := range due {
		if err := runner.Run(s.t.Context(), step.ID); err != nil {
			s.t.Fatal(err)
		}
	}
}

func TestAContractIsAgreedSharedOutAndHeldToItsWord(t *testing.T) {
	clock := clockwork.NewFakeClockAt(time.Date(2027, time.March, 1, 8, 0, 0, 0, time.UTC))
	portal := apptest.Start(t, apptest.Options{Settings: app.Settings{Demo: true}, Federation: withoutContracts, Clock: clock, NoWorkers: true})
	s := stage{openChromium(t), portal, clock}

	s.become("lead")
	s.load(click(`nav a[href="/contracts"]`))
	s.press("Ask for a contract")
	s.press("Use silver-year")
	s.press("Send the request", "note", "For the wing campaign")
	s.expect("main", "physics-silver", "Version 1 is waiting for the other side")

	s.become("operator")
	s.open("/contracts")
	s.press("Answer")
	s.expect(".turn-card", "For the wing campaign")
	s.press("Counter")
	s.press("Propose these terms", "budget", "3000", "guarantees.penalty", "10")

	s.become("lead")
	s.open("/contracts")
	s.press("Answer")
	s.expect(".turn-card", "5,000.00 credits", "3,000.00 credits", "a breach credits 10% of the price")
	s.press("Accept version 2")
	s.expect("main", "Version 2 is agreed", "default")
	s.press("Use and limits")
	s.press("Edit member@example.org")
	s.press("Save the limits", "cores", "32")

	s.become("member")
	const atNine = "/book?what=hosts/south&duration=2h&start=2027-03-01T09:00:00Z&count="
	s.open(atNine + "2")
	s.load(click(".slot button"))
	s.expect("main", "14:30–16:30 IST", "64.00 credits")
	s.open(atNine + "1")
	s.expect("#answer", "32 cores", "Community admin")

	s.workAfter(time.Hour + 15*time.Minute)
	s.workAfter(2 * time.Hour)
	// Of 64.00 credits, the quarter of an hour is not charged, and the penalty is a tenth.
	s.open("/contracts/physics-silver")
	s.expect("main", "49.60 credits", "2,950.40 credits")
	s.press("March 2027")
	s.expect(".summary", "64.00", "−8.00", "−6.40", "49.60")
	s.expect(".faults", "Usable 15 min late", "Berth was late", "Penalty of 10%, paid by the federation")
}
