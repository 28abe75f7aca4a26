package handlers_test

import (
	"encoding/csv"
	"net/http"
	"strings"
	"testing"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/internal/pagetest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/agenda"
	"github.com/berth-portal/berth/scheduler/features/outages"
	"github.com/berth-portal/berth/scheduler/features/statements"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

const (
	marchStatement = "/contracts/physics-silver/statements/2027-03"
	formulaName    = `=SUM(A1), "<b>"`
)

// afterAJointBooking is at 10:00, as a booking of a host at north and the wind tunnel ends. It cost 84.
func afterAJointBooking(t *testing.T) *console {
	c := newConsole(t)
	c.Apply(`communities: [{name: physics, admins: [lead@example.org], members: [member@example.org], contracts: [{name: physics-silver, tier: silver, default: true,
  prices: {core_hour: 1, pool_hour: {wind-tunnel: 10}}, guarantees: {availability: 99, penalty: 25}}]}]`)
	books, agreed := statements.New(c.Store, c.Calendar), contracts.New(c.Store, c.Calendar)
	handlers.StatementPages{Statements: books}.Mount(c.server)
	handlers.OutagePages{Outages: outages.New(c.Store, c.Calendar), Sites: c.pages.Sites}.Mount(c.server)
	handlers.ContractPages{Contracts: agreed, Sites: c.pages.Sites, Statements: books}.Mount(c.server)
	handlers.BookingPages{
		Bookings: c.pages.Bookings, Contracts: agreed, Agenda: agenda.New(c.Store, c.Calendar),
		Workflows: c.Workflows(), Waitlist: c.Waitlist(), Sharing: c.Sharing(), Sessions: c.Sessions(), Blocks: c.Blocks(), Instruments: c.Instruments(),
	}.Mount(c.server)
	b, err := c.pages.Bookings.Book(t.Context(), c.Actor("member@example.org"), models.Request{
		Name: formulaName, Start: c.Calendar.Now(), Duration: 2 * models.Hour,
		Parts: []models.Part{{Site: "north", Hosts: 1}}, Pools: map[string]int{"wind-tunnel": 1},
	}, "")
	if err != nil {
		t.Fatal(err)
	}
	for _, state := range []models.State{models.Starting, models.Active, models.Ending, models.Done} {
		if state == models.Ending {
			c.Clock.Advance(b.Length().Duration())
		}
		err := c.Calendar.Write(t.Context(), func(tx *calendar.Tx) error {
			stored, err := tx.BookingWithHolds(t.Context(), b.ID)
			if err != nil {
				return err
			}
			return record.Move(t.Context(), tx, models.System(), stored, lifecycle.Move{To: state})
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func (c *console) browserOf(who string) *pagetest.Browser {
	return pagetest.New(c.t, c.server, c.Actor(who+"@example.org"))
}

func TestAnOutageIsPreviewedCreditedClosedAndWithdrawn(t *testing.T) {
	c := afterAJointBooking(t)
	operator, member := c.browserOf("operator"), c.browserOf("member")
	preview := operator.Get("/outages").Expect(http.StatusOK, "None is recorded").Follow("Record an outage").
		Press("See whom", "what", "pool/wind-tunnel", "start", "2027-03-01T09:00", "reason", "Fan <tripped>").
		Expect(http.StatusOK, "Saving gives back 63.00 credits", formulaName, "with a penalty of 21.00 credits")
	member.Get(marchStatement).Expect(http.StatusOK, "provisional", "Credits used in March 2027 84.00").Lacks("Fan")
	outage := preview.Press("Save").Expect(http.StatusOK, "credited with 63.00 credits", "still down")
	preview.Press("Save").Expect(http.StatusUnprocessableEntity, "already recorded")

	evidence := []string{"Available for 50% of its time", "Outage of wind-tunnel at south: Fan <tripped>", "Penalty of 25%, paid by south",
		"What north provided stood idle through the fault of south, which bears its cost."}
	member.Get("/bookings/1").Expect(http.StatusOK, evidence...).Expect(http.StatusOK, "breached")
	member.Get("/contracts/physics-silver").Expect(http.StatusOK, evidence...).Expect(http.StatusOK, "0 of 1").Follow("March 2027").
		Expect(http.StatusOK, evidence...).Expect(http.StatusOK, "Credits used in March 2027 21.00", "hosts at north Fault of south; borne by south")
	c.browserOf("north-operator").Get("/operate/revenue").Expect(http.StatusOK, "north", "64.00 – – – 64.00").Lacks("south", "The federation")
	operator.Get("/operate/revenue").Expect(http.StatusOK, "20.00 – −42.00 −21.00 −43.00")

	outage = outage.Follow("It is over").Press("Save").Expect(http.StatusOK, "(1 h)").Lacks("still down")
	outage = outage.Follow("Correct it").Press("See whom", "end", "2027-03-01T09:30").Expect(http.StatusOK, "Saving takes back 21.00 credits").Press("Save")
	outage.Expect(http.StatusOK, "That takes back 42.00 credits").Press("Withdraw").Expect(http.StatusOK, "withdrawn", "take back 42.00 credits")
	member.Get(marchStatement).Expect(http.StatusOK, "Credits used in March 2027 84.00", "Penalty, taken back")
	c.Clock.Advance(31 * models.Day.Duration())
	member.Get(marchStatement).Expect(http.StatusOK, "final").Follow("April").Expect(http.StatusOK, "Nothing was charged", "Used before this month 84.00")
}

func TestAStatementsNamesStayTextInASpreadsheet(t *testing.T) {
	c := afterAJointBooking(t)
	c.post("/outages/new", "what=site/north&hosts=n[01-08]&start=2027-03-01T09:00&end=2027-03-01T09:01&reason=Switch").want(http.StatusSeeOther)
	rows, err := csv.NewReader(strings.NewReader(c.get(marchStatement + ".csv").want(http.StatusOK).text)).ReadAll()
	if err != nil || len(rows) != 5 {
		t.Fatal(rows, err)
	}
	want := "'" + formulaName + "|member@example.org|unusable|wind-tunnel|south|2027-03-01T09:00:00Z|2027-03-01T09:01:00Z|-0.166667|north|north"
	if got := strings.Join(rows[4][3:], "|"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAWrongOutageComesBackWithItsMessages(t *testing.T) {
	c := afterAJointBooking(t)
	for body, fields := range map[string]string{
		"what=site/nowhere&start=2027-03-01T09:00&reason=x":                    "what",
		"what=site/north&hosts=s01&start=2027-03-01T09:00&reason=x":            "hosts",
		"what=pool/solver&hosts=n01&start=2027-03-01T09:00&reason=x":           "hosts",
		"what=site/north&start=2027-03-01T11:00&reason=x":                      "start",
		"what=site/north&start=2025-03-01T09:00&reason=x":                      "start",
		"what=site/north&start=2027-03-01T09:00&end=2027-03-01T09:00&reason=x": "end",
		"what=site/north&start=2027-03-01T09:00&end=2027-03-01T11:00&reason=x": "end",
		"what=site/north&start=soon&reason=%00":                                "start reason",
	} {
		c.post("/outages/new", body).want(http.StatusUnprocessableEntity).wantWrong(fields)
	}
	c.get("/outages").want(http.StatusOK, "None is recorded")
	for _, path := range []string{"/outages/7", "/contracts/physics-silver/statements/2027-13", "/contracts/physics-silver/statements/2027-04", "/contracts/%00/statements/2027-03"} {
		c.get(path).want(http.StatusNotFound)
	}
}

func TestStatementsAndOutagesAsEveryRole(t *testing.T) {
	c := afterAJointBooking(t)
	const when = "&start=2027-03-01T09:00&reason=Down"
	c.post("/outages/new", "what=site/south"+when).want(http.StatusSeeOther)
	c.post("/outages/new", "what=site/north"+when).want(http.StatusSeeOther)
	// Those who may do least come first, so that each route is still there for them to be refused.
	roles := []string{"nobody", "other", "member", "lead", "north-operator", "operator"}
	everyone, community, operators := strings.Join(roles, " "), "member lead operator", "north-operator operator"
	for _, route := range []struct{ method, path, body, allowed string }{
		{http.MethodGet, marchStatement, "", community},
		{http.MethodGet, marchStatement + ".csv", "", community},
		{http.MethodGet, "/contracts/physics-silver/breaches?after=1", "", community},
		{http.MethodGet, "/operate/revenue", "", operators},
		{http.MethodGet, "/outages", "", everyone},
		{http.MethodGet, "/outages/1", "", everyone},
		{http.MethodGet, "/outages/new", "", operators},
		{http.MethodGet, "/outages/new?what=pool/wind-tunnel" + when, "", "operator"},
		{http.MethodPost, "/outages/new", "what=pool/solver" + when, "operator"},
		{http.MethodGet, "/outages/1/correct", "", "operator"},
		{http.MethodPost, "/outages/2/correct", "what=site/north&hosts=n01" + when, operators},
		{http.MethodPost, "/outages/1/correct", "what=site/north&hosts=n02" + when, "operator"},
		{http.MethodPost, "/outages/2/correct", "what=site/south" + when, "operator"},
		{http.MethodPost, "/outages/2/withdraw", "", "operator"},
	} {
		c.actor = models.Actor{}
		if got := c.send(route.method, route.path, route.body); got.status != http.StatusUnauthorized && !strings.HasPrefix(got.location, "/sign-in") {
			t.Errorf("%s %s as a stranger: %d", route.method, route.path, got.status)
		}
		for _, role := range roles {
			c.actor = c.Actor(role + "@example.org")
			got := c.send(route.method, route.path, route.body)
			ok := got.status == http.StatusForbidden || got.status == http.StatusNotFound
			if strings.Contains(" "+route.allowed+" ", " "+role+" ") {
				ok = got.status < http.StatusBadRequest
			}
			if !ok {
				t.Errorf("%s %s as %s: %d", route.method, route.path, role, got.status)
			}
		}
	}
	c.browserOf("other").Get("/outages/1").Expect(http.StatusOK).Lacks(formulaName, "Withdraw")
}
