package handlers_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/internal/pagetest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/agenda"
	"github.com/berth-portal/berth/scheduler/features/queues"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/workers/licences"
)

// withPolledSolver gives solver, at north, a licence server, and a function that has it print something a minute later.
func withPolledSolver(t *testing.T) (c *console, poll func(output string)) {
	c = newConsole(t)
	c.Apply(`pools: [{name: solver, kind: licence, site: north, size: 10, licence_server: {address: 27000@keys, command: [lmstat, hidden]}}]`)
	var printed string
	service := licences.New(c.Store, c.Calendar, c.Clock, func(context.Context, []string, models.Bytes) ([]byte, error) { return []byte(printed), nil })
	c.pages.Licences = service
	c.pages.Mount(c.server)
	reader, terms := agenda.New(c.Store, c.Calendar), contracts.New(c.Store, c.Calendar)
	handlers.HomePage{Blocks: c.Blocks(), Instruments: c.Instruments(), Bookings: c.pages.Bookings, Contracts: terms, Agenda: reader, Licences: service}.Mount(c.server)
	handlers.BookingPages{
		Bookings: c.pages.Bookings, Contracts: terms, Agenda: reader, Licences: service,
		Workflows: c.Workflows(), Waitlist: c.Waitlist(), Sharing: c.Sharing(), Sessions: c.Sessions(), Blocks: c.Blocks(), Instruments: c.Instruments(),
	}.Mount(c.server)
	return c, func(output string) {
		printed = output
		c.Clock.Advance(models.Minute.Duration())
		if err := service.Poll(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

const sevenInUse = "Users of solver: (Total of 10 licenses issued; Total of 7 licenses in use)"

func TestAPolledPoolsPageAnswersEachRole(t *testing.T) {
	c, poll := withPolledSolver(t)
	c.get("/pools/solver").want(http.StatusOK, "no worker has asked", "Only counted", "27000@keys")
	poll(sevenInUse)
	c.get("/pools/solver?days=1").want(http.StatusOK, "answering", "7 of 10 in use, 7 outside Berth", "0 seats booked, 7 in use", "use unknown", "!unknown since")
	c.get("/pools/solver?days=many").want(http.StatusUnprocessableEntity, "from 1 to 35")
	poll("<b>: Cannot connect to license server system.")
	for who, operates := range map[string]bool{"operator": true, "north-operator": true, "lead": false, "member": false, "other": false, "nobody": false} {
		c.actor = c.Actor(who + "@example.org")
		why, edit := "!Cannot connect", http.StatusForbidden
		if operates {
			why, edit = "Cannot connect", http.StatusOK
		}
		c.get("/pools/solver").want(http.StatusOK, "unknown since Mon 1 Mar, 08:02", "7 seats went to users outside", why, "!lmstat")
		c.get("/pools/solver/edit").want(edit, "!lmstat")
		if !operates {
			c.post("/pools/solver/edit", "kind=licence&size=10&site=north&entitled=physics").want(http.StatusForbidden)
		}
	}
	c.actor = models.Actor{}
	for _, path := range []string{"/pools", "/pools/solver?days=30", "/pools/solver/edit"} {
		c.get(path).want(http.StatusSeeOther, "!27000")
	}
}

func TestRulesAreEditedOnThePageAndStatedThere(t *testing.T) {
	c, _ := withPolledSolver(t)
	browser := pagetest.New(t, c.server, c.actor)
	browser.Get("/pools/solver/edit").Press("Save", "expires", "2027-03-13", "valid_sites", "south north", "entitled", "physics = 4; biology").
		Expect(http.StatusOK, "expires in 12 days", "Only biology and physics (up to 4 seats at once) may book it.", "only with hosts at north or south", "27000@keys")
	browser.Get("/pools/solver/edit").Press("Save").Expect(http.StatusOK, "Nothing was different")
	browser.Get("/pools").Expect(http.StatusOK, "expires in 12 days")

	c.post("/pools/wind-tunnel/edit", "kind=instrument&site=south&size=1&hours=Mon-Fri+08:00-18:00&set_up=30m&needs_approval=on").want(http.StatusSeeOther)
	c.get("/pools/wind-tunnel").want(http.StatusOK, "Mon-Fri 08:00-18:00 (America/Chicago)", "30 min before, to set up", "an operator of south", "!Licence server")
	c.post("/operate/pools/new", "name=fibre&kind=link&size=1000&between=north,south").want(http.StatusSeeOther)
	c.get("/pools").want(http.StatusOK, "link between north and south", "Mb/s")

	c.post("/pools/solver/edit", "kind=link&size=1&expires=soon&entitled=art&hours=noon&set_up=1h").wantWrong("kind expires entitled hours set_up")
}

func TestTheOwnerIsWarnedOfAShortfallWhileItLasts(t *testing.T) {
	c, poll := withPolledSolver(t)
	b := c.book("Wing test", map[string]int{"solver": 5})
	c.Clock.Advance((models.Day - 10*models.Minute).Duration())
	poll(sevenInUse)
	c.actor = c.Actor("lead@example.org")
	c.get("/").want(http.StatusOK, "!short of seats")
	c.actor = c.Actor("member@example.org")
	for _, path := range []string{"/", "/bookings/" + b.ID.String(), "/bookings/" + b.ID.String() + "/news?seen=0"} {
		c.get(path).want(http.StatusOK, "short of seats", "2 seats of solver may be missing")
	}
	handlers.CalendarPage{Agenda: agenda.New(c.Store, c.Calendar), Queues: queues.New(c.Store, c.Calendar, c.Waitlist())}.Mount(c.server)
	c.get("/calendar?pool=solver").want(http.StatusOK, "Wing test")
	c.wantNoBreach()
	poll("Users of solver: (Total of 10 licenses issued; Total of 5 licenses in use)")
	c.get("/bookings/"+b.ID.String()).want(http.StatusOK, "!short of seats", "2 seats of solver may be missing")
}

func TestALinksAmountHasItsUnit(t *testing.T) {
	c, _ := withPolledSolver(t)
	c.Apply("pools: [{name: fibre, kind: link, size: 1000, between: [north, south]}]")
	here := "/bookings/" + c.book("Stream", map[string]int{"fibre": 400}).ID.String()
	c.actor = c.Actor("member@example.org")
	for _, path := range []string{"/", "/bookings", here, here + "/cancel"} {
		c.get(path).want(http.StatusOK, "400 Mb/s of fibre")
	}
	c.get("/book?what=pool/fibre&count=700&duration=1h&start=2027-03-02T08:00").want(http.StatusOK, "Not enough Mb/s of fibre", "600 Mb/s of fibre instead of 700")
}
