package handlers_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/internal/pagetest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

const (
	usagePath  = "/communities/physics/usage"
	twoAtSouth = "what=hosts/south&count=2&duration=2h&start=2027-03-02T10:00"
)

func newUsagePortal(t *testing.T, files ...string) *researchPortal {
	p := newResearchPortal(t, schedulertest.Federation)
	for _, file := range files {
		p.Apply(file)
	}
	handlers.UsagePages{Usage: usage.New(p.Store, p.Calendar)}.Mount(p.server)
	return p
}

func (p *researchPortal) limits(admin, whose string) *pagetest.Page {
	p.t.Helper()
	return p.as(admin).Get(usagePath).Follow("Edit " + whose)
}

func TestAMemberSeesTheirCapAndIsRefusedAtIt(t *testing.T) {
	p := newUsagePortal(t)
	p.book("member", twoAtSouth+"&name=First")
	p.limits("lead", "member@example.org").Press("Save the limits", "cores", "48", "credits", "500", "longest", "2 days").
		Expect(http.StatusOK, "At most 48 cores at once; at most 500.00 credits a month; bookings of at most 2 days.", "99,936.00 credits")
	p.as("member").Get("/book").Expect(http.StatusOK, "436.00 left this month", "set by lead@example.org")
	p.as("member").Get("/book?"+twoAtSouth).
		Expect(http.StatusOK, "cores in the quota: this needs 32, and can have only 16.", "set by lead@example.org", "That rule allows this from Tue 2 Mar, 12:00 CET", "1 host at south instead of 2")

	lowered := p.limits("lead", "member@example.org").Press("Save the limits", "cores", "16").Expect(http.StatusOK, "Nothing was cancelled", "1 booking over the limits", "First")
	if got := lowered.Value("longest"); got != "2 days" || p.all()[0].State != models.Confirmed {
		t.Errorf("the other limit reads %q, and the booking is %s", got, p.all()[0].State)
	}
}

func TestQueuedCoreHoursCountInTheTableAsInTheQuota(t *testing.T) {
	p := newUsagePortal(t, bronzeAndGold)
	p.limits("operator", "the community's limits").Press("Save the limits", "core_hours", "1000")
	p.as("member").Get("/book?what=hosts/south&count=3&contract=physics-bronze&duration=7h").Press("Queue")
	p.as("lead").Get(usagePath).Expect(http.StatusOK, "664 left", "0.00 336 1")
}

func TestAdminsLimitMembersWithinWhatAnOperatorSet(t *testing.T) {
	p := newUsagePortal(t)
	p.limits("operator", "the community's limits").Press("Save the limits", "cores", "64").Expect(http.StatusOK, "64 left now")
	wrong := p.limits("lead", "the default").Press("Save the limits", "cores", "65", "gpus", "-1", "open", "3").Expect(http.StatusUnprocessableEntity)
	if !strings.Contains(wrong.Message("cores"), "at most 64 cores at once, set by operator@example.org") || wrong.Message("gpus") == "" || wrong.Value("open") != "3" {
		t.Errorf("the form came back as %s", wrong.Text())
	}
	p.as("lead").Get(usagePath).Lacks("open bookings.")
}

func TestAMembershipEndsAndItsLaterBookingsAreListed(t *testing.T) {
	p := newUsagePortal(t)
	p.book("member", twoAtSouth+"&name=Afterwards")
	p.limits("lead", "member@example.org").Press("Save the end", "ends", "2027-03-02T09:00").Expect(http.StatusOK, "after the membership ends", "Afterwards")
	p.as("member").Get("/book?"+twoAtSouth).Expect(http.StatusUnprocessableEntity, "Your membership of physics ends")
	p.limits("lead", "lead@example.org").Press("Save the end", "ends", "2027-03-02T09:00").Expect(http.StatusUnprocessableEntity, "Ask another admin")

	people := access.New(p.Store, p.Clock)
	token, err := people.TokenFor(t.Context(), models.System(), "member@example.org")
	p.Apply(schedulertest.Federation)
	for _, communities := range []int{1, 0} {
		actor, failure := people.Authenticate(t.Context(), models.Token, token)
		if err != nil || failure != nil || len(actor.Communities()) != communities {
			t.Fatalf("at %v the token is in %v: %v, %v", p.Clock.Now(), actor.Communities(), err, failure)
		}
		p.Clock.Advance(24 * time.Hour)
	}
}

func TestAMemberComparesContractsAndSeesOnlyThoseThatTheyMayUse(t *testing.T) {
	p := newUsagePortal(t, `
communities:
  - name: physics
    admins: [lead@example.org]
    members: [member@example.org]
    contracts:
      - {name: physics-gold, tier: gold, prices: {core_hour: 3}}
      - {name: physics-bronze, tier: bronze}`)
	p.as("member").Get("/book?"+twoAtSouth).Expect(http.StatusOK, "64.00 credits", "192.00 credits", "cannot make fixed bookings").
		Press("Take this slot on physics-gold").Expect(http.StatusOK, "Set aside in physics-gold")
	p.as("member").Get("/book?what=hosts/south&duration=1h&when=urgent").Expect(http.StatusUnprocessableEntity, "cannot make urgent bookings").
		Press("Take this slot on physics-gold").Expect(http.StatusOK, "Set aside in physics-gold")
	p.limits("lead", "the default").Press("Save the limits", "approve_above_credits", "100")
	p.as("member").Get("/book?"+twoAtSouth).Expect(http.StatusOK, "this slot on physics-gold approval It needs approval")
	p.as("lead").Send(http.MethodPost, "/communities/physics/contracts/physics-gold/users?who=chosen", "").Expect(http.StatusOK, "The admins and 0 chosen members may use it")
	p.as("member").Get("/book?" + twoAtSouth).Lacks("physics-gold")
}

func TestAPendingBookingIsDecidedByAnAdmin(t *testing.T) {
	p := newUsagePortal(t)
	p.limits("lead", "the default").Press("Save the limits", "approve_above_credits", "10")
	for _, c := range []struct{ button, outcome string }{{"Approve", "Approved"}, {"Decline", "Declined: Not this week"}} {
		asked := p.as("member").Get("/book?"+twoAtSouth).Expect(http.StatusOK, "It needs approval from an admin of physics").
			Press("Book").Expect(http.StatusOK, "It holds its place until").Lacks("Decline")
		p.as("other").Get("/approvals").Expect(http.StatusOK, "Nothing waits for you")
		queue := p.as("lead").Get("/").Follow("Waiting for your approval: 1 booking")
		if c.button == "Decline" {
			queue.Press(c.button, "reason", "Not this week")
		} else {
			queue.Press(c.button)
		}
		p.as("member").Get(asked.URL.Path).Expect(http.StatusOK, c.outcome).Lacks("It holds its place")
	}
}

func TestWhatAwaitsApprovalIsNotCalledBooked(t *testing.T) {
	p := newUsagePortal(t)
	const allOfSouth = "what=hosts/south&count=4&start=2027-03-02T10:00&duration=2h"
	taken, member := p.book("other", allOfSouth), p.as("member")
	p.limits("lead", "the default").Press("Save the limits", "approve_above_credits", "10")

	member.Get("/book?what=hosts/north&count=2&duration=2h&when=queued").Press("Queue").Expect(http.StatusOK, "when it is approved and there is room")
	p.as("lead").Get("/approvals").Press("Approve").Expect(http.StatusOK, "it has joined the queue")

	member.Get("/book?what=hosts/north&count=2&duration=2h&start=2027-03-03T10:00&repeat=FREQ%3DDAILY&times=2").
		Press("Book").Expect(http.StatusOK, "Asked for 2 times")

	member.Get("/book?" + allOfSouth).Press("Tell me")
	taken.Follow("Cancel").Press("Cancel")
	if err := p.Waitlist().ServeWaitingList(t.Context()); err != nil {
		t.Fatal(err)
	}
	member.Get("/waiting-list").Press("Book it").Expect(http.StatusOK, "It is confirmed as soon as it is approved")
}

func TestEveryUsageRouteAsEveryRole(t *testing.T) {
	roles := [...]string{"", "newcomer", "other", "north-operator", "member", "lead", "operator"}
	admins, operators := [...]int{401, 403, 403, 403, 403, 200, 200}, [...]int{401, 403, 403, 403, 403, 403, 200}
	p := newUsagePortal(t)
	member := "/communities/physics/quotas/" + p.Actor("member@example.org").ID.String()
	outsider := "/communities/physics/quotas/" + p.Actor("other@example.org").ID.String()
	for route, want := range map[string][len(roles)]int{
		"GET " + usagePath: admins,
		"POST /communities/physics/contracts/physics-silver/users?who=chosen": admins,
		"POST /communities/physics/contracts/biology-silver/users?who=chosen": {401, 403, 403, 403, 403, 404, 404},
		"GET /communities/physics/quotas/community":                           admins,
		"POST /communities/physics/quotas/community?cores=9":                  operators,
		"POST /communities/physics/quotas/default?gpus=1":                     admins,
		"GET " + member:                                       admins,
		"POST " + member + "?gpus=1":                          admins,
		"POST " + member + "/membership":                      admins,
		"POST " + outsider + "?gpus=1":                        {401, 403, 403, 403, 403, 404, 404},
		"POST /communities/physics/quotas/default/membership": {401, 403, 403, 403, 403, 404, 404},
	} {
		method, address, _ := strings.Cut(route, " ")
		for i, role := range roles {
			if got := p.as(role).Send(method, address, "").Status; got != want[i] {
				t.Errorf("%s as %q: %d, want %d", route, role, got, want[i])
			}
		}
	}
}

func TestAnAdminReadsAnyMonthsAndCapsSeveralMembers(t *testing.T) {
	p := newUsagePortal(t)
	p.book("member", twoAtSouth+"&name=First")
	usage := p.as("lead").Get(usagePath).Expect(http.StatusOK, "Who spent what in March 2027", "The members who took most", "south 0.00 64.00")
	usage.Follow("Last month").Expect(http.StatusOK, "Nothing was spent or booked in February 2027")
	usage.Follow("This year").Expect(http.StatusOK, "January 2027 to December 2027", "south 0.00 64.00")
	p.as("lead").Get(usagePath+"?month=2027-03&to=2027-02").Expect(http.StatusUnprocessableEntity, "2027-03 or a later month")
	p.as("lead").Get(usagePath+"?month=March").Expect(http.StatusUnprocessableEntity, "such as 2027-03")

	usage.Press("Set their cap", "credits", "50").Expect(http.StatusUnprocessableEntity, "at least one")
	both := url.Values{"members": {p.Actor("member@example.org").ID.String(), p.Actor("lead@example.org").ID.String()}, "credits": {"50"}, "period": {"month"}}
	p.as("lead").Send(http.MethodPost, usagePath, both.Encode()).Expect(http.StatusOK, "Capped 2 members of physics", "1 booking over its limits", "First").
		Follow("Continue").Expect(http.StatusOK, "member@example.org 0.00 64.00 50.00 a month")
}
