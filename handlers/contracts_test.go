package handlers_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/internal/pagetest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/statements"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
)

const contractsFile = `
templates: [{name: gold-year, description: The best, tier: gold, months: 12, budget: 5000, prices: {core_hour: 2}, guarantees: {start_within: 5m, penalty: 20}}]
communities: [{name: physics, admins: lead@example.org, members: member@example.org, contracts: [
  {name: physics-silver, default: true, end: 2027-03-10, budget: 1000, prices: {core_hour: 1}}, {name: spare, tier: bronze}]}]`

// desk is the contracts' pages, beside the inventory's.
type desk struct {
	*console
	contracts *contracts.Service
	// routes are those that the contracts' pages added.
	routes map[string]bool
}

func newDesk(t *testing.T) desk {
	t.Parallel()
	c := newConsole(t)
	c.Apply(contractsFile)
	d, others := desk{c, contracts.New(c.Store, c.Calendar), map[string]bool{}}, map[string]bool{}
	for _, route := range c.server.Routes() {
		others[route.Path] = true
	}
	handlers.ContractPages{Contracts: d.contracts, Sites: c.pages.Sites, Statements: statements.New(c.Store, c.Calendar)}.Mount(c.server)
	for _, route := range c.server.Routes() {
		if !others[route.Path] {
			d.routes[route.Method+" "+route.Path] = true
		}
	}
	return d
}

func (d desk) as(role string) *pagetest.Browser {
	return pagetest.New(d.t, d.server, d.Actor(role+"@example.org"))
}

func TestEveryContractRouteAnswersEachRole(t *testing.T) {
	const everyone, members, admins, operators = 1, 4, 5, 6 // the first of the roles below that may
	roles := []string{"", "nobody", "north-operator", "other", "member", "lead", "operator"}
	d := newDesk(t)
	d.post("/communities/physics/contracts/new", "name=offered").want(http.StatusSeeOther)
	for _, r := range []struct {
		route, name string
		least       int
		get         bool
		form        string
	}{
		{"/contracts", "", everyone, true, ""},
		{"/contracts/:name", "spare", members, true, ""},
		{"/contracts/:name", "offered", admins, true, ""},
		{"/contracts/:name/answer", "offered", admins, false, "answer=accept&version=1"},
		{"/communities/:name/contracts/new", "physics", admins, true, "name=asked"},
		{"/communities/:name/contracts/new", "physics", operators, false, "name=added&direct=yes"},
		{"/contracts/:name/answer", "asked", admins, false, "answer=close&version=1"},
		{"/contracts/:name/amend", "spare", admins, true, "version=1&budget=1"},
		{"/contracts/:name/amend", "spare", operators, false, "budget=2&direct=yes"},
		{"/contracts/:name/renew", "physics-silver", admins, true, "name=next&carry_over=all"},
		{"/contracts/:name/default", "spare", admins, false, "-"},
		{"/contracts/:name/suspend", "spare", operators, true, "-"},
		{"/contracts/:name/resume", "spare", operators, true, "-"},
		{"/contracts/:name/end", "spare", admins, true, "-"},
		{"/operate/templates", "", operators, true, ""},
		{"/operate/templates/new", "", operators, true, "name=plain"},
		{"/operate/templates/:name/edit", "plain", operators, true, "budget=1"},
		{"/operate/templates/:name/remove", "plain", operators, true, "-"},
		{"/operate/tiers", "", operators, true, ""},
		{"/operate/tiers/:name", "bronze", operators, true, "promise=Cheap&fixed=on"},
	} {
		for rank, role := range roles {
			d.actor = (models.Actor{})
			if role != "" {
				d.actor = d.Actor(role + "@example.org")
			}
			check := func(method string, success int) {
				delete(d.routes, method+" "+r.route)
				before := d.version()
				got := d.send(method, strings.Replace(r.route, ":name", r.name, 1), r.form)
				wrote, signIn := d.version() != before, strings.HasPrefix(got.location, "/sign-in")
				right := !wrote && signIn == (role == "") && (signIn || got.status == http.StatusForbidden || got.status == http.StatusNotFound)
				if rank >= r.least {
					right = got.status == success && !signIn && wrote == (method == http.MethodPost)
				}
				if !right {
					t.Errorf("%s %s %s as %q: %d %s, wrote: %t", method, r.route, r.name, role, got.status, got.location, wrote)
				}
			}
			if r.get {
				check(http.MethodGet, http.StatusOK)
			}
			if r.form != "" && rank <= r.least {
				check(http.MethodPost, http.StatusSeeOther)
			}
		}
		if r.name != "" {
			method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[r.get]
			d.send(method, strings.Replace(r.route, ":name", "%00", 1), r.form).want(http.StatusNotFound)
		}
	}
	for route := range d.routes {
		t.Errorf("%s is not in this test", route)
	}
}

func TestAnAdminAsksAnOperatorCountersAndAStalePageCannotAccept(t *testing.T) {
	d := newDesk(t)
	admin, operator := d.as("lead"), d.as("operator")
	admin.Get("/contracts").Follow("Ask for a contract").Expect(http.StatusOK, "5,000.00 credits, for 12 months").Follow("Use gold-year").
		Press("Send the request", "note", "For <b>wings</b>").
		Expect(http.StatusOK, "physics-gold", "Version 1 is waiting for the other side", "For <b>wings</b>", "29 Feb 2028").Lacks("Accept version")
	d.as("member").Get("/contracts").Expect(http.StatusOK, "1,000.00 credits free", "10 days left", "No promise; may be preempted").Lacks("physics-gold")

	operator.Get("/contracts").Expect(http.StatusOK, "Your turn", "New gold contract for physics").Follow("Answer").
		Follow("Counter").Press("Propose these terms", "budget", "3000")
	stale := admin.Get("/contracts").Follow("Answer").Expect(http.StatusOK, "Your turn: version 2", "Budget 5,000.00 credits 3,000.00 credits")
	operator.Get("/contracts/physics-gold").Follow("Revise").Press("Propose these terms", "guarantees.penalty", "5")
	stale.Press("Accept version 2").Expect(http.StatusConflict, "not the one that you saw", "Version 1 Version 3 Budget 5,000.00 credits 3,000.00 credits", "a breach credits 5% of the price").
		Press("Accept version 3").Expect(http.StatusOK, "Version 3 is agreed", "Accepted by lead@example.org", "Countered by operator@example.org").
		Press("Make it the default").Expect(http.StatusOK, "now use physics-gold")
	d.as("member").Get("/contracts/physics-gold").Expect(http.StatusOK, "Usable within 5 min of the start", "3,000.00 credits free").Lacks("wings", "Versions", "Amend")
}

func TestLoweringAndEndingShowWhatIsBooked(t *testing.T) {
	d := newDesk(t)
	d.book("Wing test", nil, models.Part{Site: "south", Hosts: 1})
	d.as("operator").Get("/contracts/physics-silver").Follow("Amend").Press("Save without asking", "budget", "20").
		Expect(http.StatusOK, "lowered to 20", "Wing test").Follow("Continue").Expect(http.StatusOK, "below what is booked", "set directly").
		Follow("Amend").Press("Propose these terms", "budget", "10")
	d.as("lead").Get("/contracts/physics-silver").Press("Accept").Expect(http.StatusOK, "lowered to 10", "Wing test").
		Follow("Continue").Follow("End").Expect(http.StatusOK, "1 booking will stay", "Wing test").
		Press("End the contract", "note", "The grant is over").Expect(http.StatusOK, "Nothing was cancelled", "was ended: The grant is over")
	d.wantNoBreach()
}

func TestBothPagesShowWhatARenewalCarriedOver(t *testing.T) {
	d := newDesk(t)
	d.as("lead").Get("/contracts/physics-silver").Follow("Renew").Press("Propose the renewal", "carry_over", "up-to").
		Expect(http.StatusUnprocessableEntity, "Write a number").Press("Propose the renewal", "carry_up_to", "250").
		Expect(http.StatusOK, "physics-silver-2027-03", "up to 250.00 credits", "11 Mar 2027", "10 Mar 2028")
	operator := d.as("operator")
	operator.Get("/contracts/physics-silver").Expect(http.StatusOK, "not yet agreed").Follow("physics-silver-2027-03").Press("Accept")
	d.Clock.Advance((10 * models.Day).Duration())
	if err := d.contracts.HandOver(t.Context()); err != nil {
		t.Fatal(err)
	}
	operator.Get("/contracts/physics-silver").Expect(http.StatusOK, "750.00 credits After 250.00 credits carried out", "has taken over").
		Follow("physics-silver-2027-03").Expect(http.StatusOK, "1,250.00 credits With 250.00 credits carried in", "It is now the default")
}

func TestTheFormKeepsEveryTermAndSaysWhatIsWrong(t *testing.T) {
	d := newDesk(t)
	const terms = `tier: gold, budget: 0, sites: [south], hours: Mon-Fri 20:00-06:00, time_zone: Asia/Tokyo, prices: {core_hour: 0.125, gpu_hour: 2, pool_hour: {solver: 3}},
  steering: {gap_surcharge: 1, gap_under: 1h, window_discount: 2, window_times: 3, idle_discount: 4, idle_under: 0, idle_within: 6h, cancel_fee: 7, cancel_within: 8h},
  guarantees: {start_within: 1m, spread_within: 2m, availability: 99.5, deadline: true, penalty: 9, joint_cost_on: each-provider}`
	d.Apply(`templates: [{name: all, description: "Two\nlines", months: 3, ` + terms + `}]
communities: [{name: optics, contracts: [{name: all, start: "2027-01-01T09:30:00+01:00", end: 2027-12-31, ` + terms + `}]}]`)
	for _, path := range []string{"/contracts/all/amend", "/operate/templates/all/edit", "/operate/tiers/silver"} {
		d.post(path, "direct=yes&"+asShown(d.get(path).text)).want(http.StatusSeeOther, "Nothing was different")
	}
	for _, button := range []string{"", "&direct=yes"} {
		d.post("/communities/physics/contracts/new",
			"name=biology-silver&budget=1,000&start=2027-02-01&end=2027-01-01&prices.pool_hour.solver=-1&steering.cancel_fee=200&hours=%FF&note=%00&sites.south=on"+button).
			wantWrong("name end budget prices.pool_hour.solver steering.cancel_fee hours note").want(http.StatusUnprocessableEntity, `name="sites.south" checked`)
	}
	d.post("/operate/templates/new", "name=all&months=soon").wantWrong("name months")
	d.post("/operate/tiers/gold", "promise=").wantWrong("promise")
}

func TestBronzeBooksOnceItsTierAllowsFixedTiming(t *testing.T) {
	d := newDesk(t)
	book := func() error {
		request := models.Request{Contract: "spare", Start: d.Calendar.Now().Add(models.Hour), Duration: models.Hour, Pools: map[string]int{"solver": 1}}
		_, err := d.pages.Bookings.Book(t.Context(), d.Actor("member@example.org"), request, "")
		return err
	}
	if book() == nil {
		t.Error("bronze booked a fixed start")
	}
	d.post("/operate/tiers/bronze", "promise=Cheap&fixed=on").want(http.StatusSeeOther, "Changed tier bronze")
	d.get("/contracts/spare").want(http.StatusOK, "Cheap", "!cannot book anything")
	if err := book(); err != nil {
		t.Error(err)
	}
}

func TestANewCommunityIsLedToItsContract(t *testing.T) {
	operator := newDesk(t).as("operator")
	form := operator.Get("/operate/communities/new").Press("Add the community", "name", "optics")
	operator.Get("/operate/communities").Expect(http.StatusOK, "cannot book yet")
	form.Press("Add it without asking", "budget", "1500").Expect(http.StatusOK, "Made contract optics-silver the default", "1,500.00 credits free")
}
