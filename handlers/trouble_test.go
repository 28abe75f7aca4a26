package handlers_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/internal/pagetest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/notices"
	"github.com/berth-portal/berth/scheduler/features/outages"
	"github.com/berth-portal/berth/scheduler/features/statements"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// wholePortal has the pages on which trouble is made, and those on which it shows.
type wholePortal struct{ *researchPortal }

func newWholePortal(t *testing.T) wholePortal {
	p, _ := newNoticePortal(t)
	pages, books := inventoryPages(p.World), statements.New(p.Store, p.Calendar)
	pages.Mount(p.server)
	handlers.OutagePages{Outages: outages.New(p.Store, p.Calendar), Sites: pages.Sites}.Mount(p.server)
	handlers.ContractPages{Contracts: contracts.New(p.Store, p.Calendar), Sites: pages.Sites, Statements: books}.Mount(p.server)
	handlers.StatementPages{Statements: books}.Mount(p.server)
	handlers.UsagePages{Usage: usage.New(p.Store, p.Calendar)}.Mount(p.server)
	return wholePortal{p}
}

// news gives someone's inbox once the workers have done their duties.
func (p wholePortal) news(name string) *pagetest.Page {
	p.t.Helper()
	service := &notices.Service{Store: p.Store, Calendar: p.Calendar}
	for range 2 {
		must.OK(p.t, service.Remind(p.t.Context()))
		must.OK(p.t, service.Pass(p.t.Context()))
	}
	return p.as(name).Get("/notices")
}

func (p wholePortal) recordOutage(query string) *pagetest.Page {
	p.t.Helper()
	return p.as("operator").Get("/outages/new?"+query).Press("Save this").Expect(http.StatusOK, "The outage is saved")
}

func TestASuspendedContractIsToldOfAndShows(t *testing.T) {
	p := newWholePortal(t)
	const contract = "/contracts/physics-silver"
	p.as("operator").Get(contract+"/suspend").Press("Suspend", "note", "Unpaid")
	for _, name := range []string{"member", "lead"} {
		p.news(name).Expect(http.StatusOK, "Contract suspended: physics-silver", "Unpaid", "takes no new bookings")
	}
	p.news("other").Lacks("physics-silver")
	for _, page := range []string{"/", "/communities/physics", "/communities/physics/usage", "/contracts?q=suspended"} {
		p.as("lead").Get(page).Expect(http.StatusOK, "physics-silver", "suspended")
	}

	p.as("operator").Get(contract + "/resume").Press("Resume")
	p.news("member").Expect(http.StatusOK, "Contract resumed: physics-silver")
	p.as("lead").Get("/").Lacks("suspended")
	p.as("lead").Get(contract + "/end").Press("End")
	for _, name := range []string{"member", "operator"} {
		p.news(name).Expect(http.StatusOK, "Contract ended: physics-silver")
	}
}

func TestAContractThatRunsOutIsToldOf(t *testing.T) {
	p := newWholePortal(t)
	p.as("operator").Get("/contracts/physics-silver/amend").Press("Save without", "end", "2027-03-02")
	p.news("member").Lacks("Contract ended")
	p.Clock.Advance(48 * time.Hour)
	if inbox := p.news("member").Text(); strings.Count(inbox, "Contract ended: physics-silver") != 1 {
		t.Error(inbox)
	}
}

func TestAnOperatorWhoIsTheOnlyAdminFinishesARenewal(t *testing.T) {
	p := newWholePortal(t)
	p.Apply(`communities: [{name: solo, admins: operator@example.org, contracts: [{name: solo-silver, end: 2027-06-30}]}]`)
	p.as("operator").Get("/contracts/solo-silver/renew").Press("Propose").Press("Accept").Expect(http.StatusOK, "is agreed", "It follows on from solo-silver")

	// Where the community has an admin of its own, the answer is theirs.
	p.as("operator").Get("/contracts/physics-silver/amend").Press("Propose", "budget", "5").Expect(http.StatusOK, "waiting for the other side").Lacks("Accept version")
	p.as("operator").Send(http.MethodPost, "/contracts/physics-silver/answer", "answer=accept&version=2").Expect(http.StatusConflict, "the other side must accept")
}

func TestSomeoneWhoIsRemovedIsTold(t *testing.T) {
	p := newWholePortal(t)
	p.as("lead").Get("/communities/physics").Press("Remove")
	p.news("colleague").Expect(http.StatusOK, "Removed from physics", "lead@example.org has removed you")
	p.as("lead").Get("/communities/physics/quotas/"+p.Actor("member@example.org").ID.String()).Press("Save the end", "ends", "2027-04-01T12:00")
	p.news("member").Expect(http.StatusOK, "Membership ends: physics", "1 April 2027")
}

func TestAWaitThatIsBookedAndNeedsApprovalIsToldOf(t *testing.T) {
	p := newWholePortal(t)
	p.Apply(`pools: [{name: scope, kind: instrument, site: north, size: 1, needs_approval: true}]`)
	const asked = "/book?what=pool/scope&count=1&start=2027-03-05T10:00&duration=1h"
	taken := p.as("other").Get(asked).Press("Book")
	p.as("member").Get(asked + "&name=Slides").Press("Book it when")
	taken.Follow("Cancel").Press("Cancel")
	if err := p.Waitlist().ServeWaitingList(t.Context()); err != nil {
		t.Fatal(err)
	}
	p.news("member").Expect(http.StatusOK, "Slot freed: Slides", "while it waits for approval")
}

func TestWrongInputKeepsTheWaitingListsForm(t *testing.T) {
	p := newWholePortal(t)
	const allOfSouth = "what=hosts/south&count=4&start=2027-03-02T10:00&duration=2h"
	p.book("other", allOfSouth)
	again := p.as("member").Get("/book?name=Wing&"+allOfSouth).Press("Book it when", "max_cost", "lots", "expires", "2027-03-02T08:00").Expect(http.StatusUnprocessableEntity)
	if again.Value("max_cost") != "lots" || again.Value("expires") != "2027-03-02T08:00" || again.Value("name") != "Wing" {
		t.Error(again.Text())
	}
	again = again.Press("Book it when", "max_cost", "200", "expires", "2027-03-02T11:00").Expect(http.StatusUnprocessableEntity)
	if !strings.Contains(again.Message("expires"), "latest start") {
		t.Error(again.Message("expires"))
	}
	again.Press("Book it when", "expires", "2027-03-02T08:00").Expect(http.StatusOK, "for up to 200.00 credits", "Wing")
}

func TestAReasonThatIsRefusedIsKept(t *testing.T) {
	p := newWholePortal(t)
	p.Apply(`pools: [{name: scope, kind: instrument, site: north, size: 1, needs_approval: true}]`)
	p.as("member").Get("/book?what=pool/scope&count=1&start=2027-03-05T10:00&duration=1h").Press("Book")
	long := strings.Repeat("No. ", 60)
	if again := p.as("operator").Get("/approvals").Press("Decline", "reason", long).Expect(http.StatusUnprocessableEntity); again.Value("reason") != long {
		t.Error(again.Text())
	}
}

func TestWhatIsDownSaysSo(t *testing.T) {
	p := newWholePortal(t)
	outage := p.recordOutage("what=pool/wind-tunnel&start=2027-03-01T08:00&reason=Fan+drive")
	p.recordOutage("what=site/north&hosts=n01&start=2027-03-01T08:00&reason=Disk")
	member := p.as("member")
	member.Get("/pools/wind-tunnel").Expect(http.StatusOK, "wind-tunnel is down", "Fan drive", "0 of 1")
	member.Get("/pools?q=down").Expect(http.StatusOK, "wind-tunnel").Lacks("solver")
	member.Get("/sites/north").Expect(http.StatusOK, "north is partly down", "Disk")
	member.Get("/sites/south").Lacks("south is down", "partly down")
	outage.Follow("It is over").Press("Save this")
	member.Get("/pools/wind-tunnel").Lacks("is down")
}

func TestSearchesFindWhatTheirRowsShow(t *testing.T) {
	p := newWholePortal(t)
	p.book("member", oneAtNorth+"&name=Flutter")
	p.recordOutage("what=pool/wind-tunnel&start=2027-03-01T08:00&reason=Fan")
	p.recordOutage("what=site/north&hosts=n01,n02,n03&start=2027-03-01T07:00&end=2027-03-01T08:00&reason=Disks")
	operator := p.as("operator")
	for query, want := range map[string]string{"wind-tunnel": "Fan", "still+down": "Fan", "north": "Disks", "n[01-03]+at": "Disks", "n02": "Disks", "n04": ""} {
		if got := column(t, operator.Get("/outages?export=outages&q="+query), "Reason"); got != want {
			t.Errorf("outages with %s: %q", query, got)
		}
	}
	for _, query := range []string{"flutter", "Flutter:+member@"} {
		if got := column(t, operator.Get("/audit?export=changes&q="+query), "Name"); got != "Flutter" {
			t.Errorf("the audit with %s: %q", query, got)
		}
	}
}

func TestQueuedWorkIsExportedWithNoTimes(t *testing.T) {
	p := newWholePortal(t)
	p.as("member").Get("/book?what=hosts/north&count=1&duration=2h&when=queued").Press("Queue")
	if file := p.as("member").Get("/bookings?export=bookings"); column(t, file, "State") != "queued" || column(t, file, "End") != "" {
		t.Error(file.Body)
	}
}

// run takes a booking to its start, where it is active.
func (p wholePortal) run(page *pagetest.Page) *models.Booking {
	b := p.shownOn(page)
	p.Clock.Advance(b.Start.UTC().Sub(p.Clock.Now()))
	p.advance(b.ID, 0, models.Starting, models.Active)
	return b
}

func (p wholePortal) end(b *models.Booking) {
	p.t.Helper()
	p.Clock.Advance(b.End.UTC().Sub(p.Clock.Now()))
	for _, move := range []lifecycle.Move{{To: models.Ending, Outcome: models.Done}, {To: models.Done}} {
		err := p.Calendar.Write(p.t.Context(), func(tx *calendar.Tx) error {
			stored, err := tx.BookingWithHolds(p.t.Context(), b.ID)
			if err != nil {
				return err
			}
			return record.Move(p.t.Context(), tx, models.System(), stored, move)
		})
		if err != nil {
			p.t.Fatal(err)
		}
	}
}

func TestEveryRiskIsFollowedByOneAllClear(t *testing.T) {
	edit := func(path, button string, typed ...string) func(*pagetest.Browser) {
		return func(operator *pagetest.Browser) { operator.Get(path).Press(button, typed...).Expect(http.StatusOK) }
	}
	callOff := func(operator *pagetest.Browser) { operator.Get("/maintenance").Follow("Power").Press("Call it off") }
	const amend, hosts = "/contracts/physics-silver/amend", "/sites/south/hosts/edit?host=s01"
	for cause, steps := range map[string][2]func(*pagetest.Browser){
		"closed hosts":    {edit("/maintenance/new?site=south&reason=Power&start=2027-03-01T19:00&end=2027-03-01T21:00", "Save"), callOff},
		"a closed pool":   {edit("/maintenance/new?pool=solver&reason=Power&start=2027-03-01T19:00&end=2027-03-01T21:00", "Save"), callOff},
		"a smaller pool":  {edit("/pools/solver/edit", "Save", "size", "1"), edit("/pools/solver/edit", "Save", "size", "4")},
		"a pool's hours":  {edit("/pools/solver/edit", "Save", "hours", "Sat 09:00-10:00"), edit("/pools/solver/edit", "Save", "hours", "", "time_zone", "")},
		"a smaller host":  {edit(hosts, "Save", "cores", "8"), edit(hosts, "Save", "cores", "16")},
		"a lower budget":  {edit(amend, "Save without", "budget", "1"), edit(amend, "Save without", "budget", "5000")},
		"a shorter term":  {edit(amend, "Save without", "end", "2027-03-01T12:00:00Z"), edit(amend, "Save without", "end", "")},
		"a pool's outage": {edit("/outages/new?what=pool/solver&start=2027-03-01T08:00&reason=Server", "Save"), edit("/outages/1/correct?close=now", "Save")},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			p := newWholePortal(t)
			p.book("member", "name=Wing&what=hosts/south&count=4&pool.solver=4&start=2027-03-01T20:00&duration=2h")
			steps[0](p.as("operator"))
			p.news("member").Expect(http.StatusOK, "At risk: Wing").Lacks("All clear:")
			steps[1](p.as("operator"))
			p.news("member")
			if inbox := p.news("member").Text(); strings.Count(inbox, "All clear: Wing") != 1 {
				t.Error(inbox)
			}
		})
	}
}

func TestAStrandedBookingSaysSo(t *testing.T) {
	p := newWholePortal(t)
	page := p.book("member", "what=hosts/south&count=4&start=2027-03-05T10:00&duration=2h").URL.Path
	maintenance := p.as("operator").Get("/maintenance/new?site=south&reason=Power+work&start=2027-03-05T09:00&end=2027-03-05T13:00").Press("Save")
	p.as("member").Get(page).Expect(http.StatusOK, "It is stranded by maintenance: Power work")
	for _, list := range []string{"/", "/bookings"} {
		p.as("member").Get(list).Expect(http.StatusOK, "at risk")
	}
	maintenance.Press("Call it off")
	p.as("member").Get(page).Lacks("It is stranded")
	p.as("member").Get("/bookings").Lacks("at risk")
}

func TestAnOutageAndItsCreditAreToldOf(t *testing.T) {
	p := newWholePortal(t)
	page := p.book("member", "name=Wing&what=hosts/south&count=1&start=2027-03-02T10:00&duration=2h")
	b := p.run(page)
	p.Clock.Advance(30 * time.Minute)
	outage := p.recordOutage("what=site/south&start=2027-03-02T10:30&reason=Power+cut")
	p.news("member").Expect(http.StatusOK, "Outage: Wing", "is down: Power cut").Lacks("At risk:")
	p.as("member").Get(page.URL.Path).Expect(http.StatusOK, "What it needs is down: Power cut")
	p.Clock.Advance(30 * time.Minute)
	outage.Follow("It is over").Press("Save this")
	p.news("member").Expect(http.StatusOK, "is over: Power cut")
	p.end(b)
	p.news("member").Expect(http.StatusOK, "It lost time to an outage: 8.00 credits given back")
	p.recordOutage("what=site/south&start=2027-03-02T11:45&end=2027-03-02T12:00&reason=Network")
	p.news("member").Expect(http.StatusOK, "(Network): 4.00 credits given back")
}

func TestImposedTermsAreToldOf(t *testing.T) {
	p := newWholePortal(t)
	p.news("lead").Lacks("Terms set")
	p.as("operator").Get("/contracts/physics-silver/amend").Press("Save without", "budget", "7000", "note", "Cuts")
	p.news("lead").Expect(http.StatusOK, "Terms set: physics-silver", "to 7", "Cuts")
	p.Apply(`communities: [{name: biology, admins: boss@example.org, members: other@example.org, contracts: [{name: biology-silver, tier: gold, default: true}]}]`)
	p.news("boss").Expect(http.StatusOK, "Terms set: biology-silver", "gold")
}

func TestRenamingLeavesAFinalStatementAsItWas(t *testing.T) {
	p := newWholePortal(t)
	page := p.book("member", oneAtNorth+"&name=As+it+ran")
	p.end(p.run(page))
	p.recordOutage("what=site/north&start=2027-03-02T11:00&end=2027-03-02T11:30&reason=Network")
	p.Clock.Advance(31 * 24 * time.Hour)
	const statement = "/contracts/physics-silver/statements/2027-03"
	before := p.as("member").Get(statement + ".csv").Body
	p.as("member").Get(page.URL.Path).Press("Rename", "name", "Afterthought").Expect(http.StatusOK, "Renamed")
	p.as("member").Get(statement).Expect(http.StatusOK, "final", "As it ran", "member@example.org").Lacks("Afterthought")
	if after := p.as("member").Get(statement + ".csv").Body; after != before {
		t.Errorf("it was\n%s\nand is\n%s", before, after)
	}
}

func TestBookingsAreFoundByWhatTheyHold(t *testing.T) {
	p := newWholePortal(t)
	p.book("member", oneAtNorth+"&name=First&pool.solver=1")
	p.book("other", onWednesday+"&name=Second")
	for query, want := range map[string]string{"north": "First", "solver": "First", "south+biology": "Second", "confirmed": "First | Second", "site": ""} {
		if got := column(t, p.as("operator").Get("/bookings?whose=all&export=bookings&q="+query), "Name"); got != want {
			t.Errorf("with %s: %q", query, got)
		}
	}
}
