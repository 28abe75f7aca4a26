package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

const physics = "/communities/physics"

func TestAnAdminInvitesPromotesEndsAndRemoves(t *testing.T) {
	lead := newPortal(t).as("lead")
	const newcomer = physics + "/members/New%2Bone%40example.org"
	invited := lead.do("PUT "+newcomer, `{"role": "member"}`).is(http.StatusCreated).has("email", `"new+one@example.org"`).has("signed_in", "false")
	lead.do("PUT "+newcomer, `{"role": "admin"}`, "If-Match", invited.tag()).is(http.StatusOK).has("role", `"admin"`)
	lead.do("DELETE "+newcomer, "", "If-Match", invited.tag()).is(http.StatusPreconditionFailed)
	lead.do("PUT "+newcomer+"/end", `{"ends": "2027-06-30T00:00:00Z"}`).is(http.StatusOK).has("ends", `"2027-06-30T00:00:00Z"`)
	lead.do("PUT "+newcomer+"/end", `{"ends": null}`).is(http.StatusOK).has("ends", "null")
	lead.do("DELETE "+newcomer, "").is(http.StatusNoContent)
	lead.do("GET "+newcomer, "").is(http.StatusNotFound)

	lead.do("PUT "+physics+"/members/nobody", `{"role": "member"}`).is(http.StatusUnprocessableEntity).has("errors.0.field", `"email"`)
	lead.do("PUT "+newcomer, `{"role": "operator"}`).is(http.StatusUnprocessableEntity).has("errors.0.field", `"role"`)
	if said := lead.do("DELETE "+physics+"/members/member@example.org", "").is(http.StatusConflict).text("detail"); !strings.Contains(said, "apply the file again") {
		t.Error(said)
	}
}

func TestAQuotaThatIsSetBindsAndItsApprovalIsGiven(t *testing.T) {
	p := newPortal(t)
	lead, member := p.as("lead"), p.as("member")
	large := member.book(hostsAt(8, 4))
	lead.do("PUT "+physics+"/quotas/default", `{"cores": 32, "credits": "5000", "period": "week", "approve_above_credits": "50"}`).
		is(http.StatusOK).has("who", `"default"`).has("period", `"week"`).has("over", `["`+strings.TrimPrefix(large, "/bookings/")+`"]`)
	member.do("POST /bookings", hostsAt(12, 3)).is(http.StatusConflict)

	approved, declined := member.book(hostsAt(12, 2)), member.book(hostsAt(16, 2))
	lead.do("GET /approvals", "").is(http.StatusOK).has("items.1.state", `"pending"`)
	member.do("POST "+approved+"/approval", `{"approve": true}`).is(http.StatusForbidden)
	seen := lead.do("GET "+approved, "").tag()
	member.do("PATCH "+approved, `{"duration": "3h"}`).is(http.StatusOK)
	lead.do("POST "+approved+"/approval", `{"approve": true}`, "If-Match", seen).is(http.StatusPreconditionFailed)
	lead.do("POST "+approved+"/approval", `{"approve": true}`).is(http.StatusOK).has("state", `"confirmed"`)
	lead.do("POST "+declined+"/approval", `{"approve": false, "reason": "Too dear"}`).is(http.StatusOK).has("reason", `"Declined: Too dear"`)

	lead.do("PUT "+physics+"/quotas/member@example.org", `{"cores": 64}`).is(http.StatusOK)
	lead.do("GET "+physics+"/quotas", "").is(http.StatusOK).has("items.1.who", `"member@example.org"`).has("items.1.cores", "64")
	lead.do("DELETE "+physics+"/quotas/default", "").is(http.StatusNoContent)
	lead.do("GET "+physics+"/quotas", "").has("items.0.who", `"member@example.org"`)

	lead.do("PUT "+physics+"/quotas/community", `{"cores": 1}`).is(http.StatusForbidden)
	for field, body := range map[string]string{"cores": `{"cores": -1}`, "credits": `{"credits": "many"}`, "period": `{"cores": 1, "period": "term"}`} {
		lead.do("PUT "+physics+"/quotas/default", body).is(http.StatusUnprocessableEntity).has("errors.0.field", `"`+field+`"`)
	}
}

func TestUsageStatementAndBillAgree(t *testing.T) {
	p := newPortal(t)
	p.Apply(`communities: [{name: physics, admins: lead@example.org, members: member@example.org,
		contracts: [{name: physics-silver, prices: {core_hour: 1}, steering: {cancel_fee: 50, cancel_within: 720h}}]}]`)
	lead, member := p.as("lead"), p.as("member")
	member.do("DELETE "+member.book(hostsAt(8, 1)), "").has("fee", `"16"`)
	member.book(hostsAt(8, 2))
	lead.book(strings.Replace(hostsAt(8, 4), "03-22", "04-22", 1))
	lead.do("PUT "+physics+"/quotas/member@example.org", `{"credits": "500"}`).is(http.StatusOK)

	for query, want := range map[string][2]string{
		"": {"16", "64"}, "?month=2027-02": {"0", "0"}, "?month=2027-04": {"0", "128"}, "?month=2027-01&to=2027-12": {"16", "192"},
	} {
		lead.do("GET "+physics+"/usage"+query, "").is(http.StatusOK).has("used", `"`+want[0]+`"`).has("committed", `"`+want[1]+`"`)
	}
	lead.do("GET "+physics+"/usage?month=2027-03", "").has("sites.0.site", `"south"`).has("sites.0.total", `"16"`).has("sites.0.committed", `"64"`).
		has("items.1", `{"email":"member@example.org","name":"","used":"16","committed":"64","cap":"500","period":"month"}`)
	lead.do("GET "+physics+"/usage?month=March", "").is(http.StatusUnprocessableEntity).has("errors.0.field", `"month"`)
	lead.do("GET "+physics+"/usage?month=2027-03&to=2027-02", "").is(http.StatusUnprocessableEntity).has("errors.0.field", `"to"`)

	member.do("GET /contracts/physics-silver/statements/2027-03", "").is(http.StatusOK).
		has("total", `"16"`).has("fees", `"16"`).has("members.0.email", `"member@example.org"`).has("lines.0.credits", `"16"`)
	p.as("operator").do("GET /bills/2027-03?site=south", "").is(http.StatusOK).has("total", `"16"`).has("items.0.lines.0.email", `"member@example.org"`)
}

func TestAContractIsNegotiated(t *testing.T) {
	p := newPortal(t)
	lead, operator := p.as("lead"), p.as("operator")
	const versions = "/contracts/campaign/versions"
	lead.do("POST /proposals", `{"name": "campaign", "community": "physics", "terms": {"tier": "gold", "budget": "lots"}}`).
		is(http.StatusUnprocessableEntity).has("errors.0.field", `"terms.budget"`)
	asked := lead.do("POST /proposals", `{"name": "campaign", "community": "physics", "note": "For the wings",
		"terms": {"tier": "gold", "end": "2027-12-31", "budget": "900", "prices": {"core_hour": "2"}, "guarantees": {"start_within": "1m", "penalty": 20}}}`).is(http.StatusCreated)
	operator.do("GET /proposals", "").has("items.0.note", `"For the wings"`)

	operator.do("POST "+versions, `{"after": 1, "terms": `+asked.raw("terms")+`}`).is(http.StatusUnprocessableEntity)
	operator.do("POST "+versions, `{"after": 1, "terms": `+strings.Replace(asked.raw("terms"), "900", "600", 1)+`}`).is(http.StatusCreated).has("number", "2")
	operator.do("POST "+versions+"/1/answer", `{"accept": true}`).is(http.StatusConflict)
	lead.do("POST "+versions+"/2/answer", `{"accept": true}`).is(http.StatusOK).has("outcome", `"accepted"`)
	lead.do("PUT /contracts/campaign/default", "").is(http.StatusOK).has("budget", `"600"`).has("guarantees.penalty", "20").has("default", "true")

	lead.do("POST /proposals", `{"name": "next", "renews": "campaign", "carry_over": "all", "terms": {"tier": "gold"}}`).is(http.StatusCreated).has("terms.start", `"2028-01-01"`)
	lead.do("POST /contracts/next/versions/1/answer", `{"accept": false}`).has("outcome", `"withdrawn"`)
	operator.do("PUT /contracts/campaign/standing", `{"standing": "suspended"}`).is(http.StatusOK).has("standing", `"suspended"`)
	lead.do("PUT /contracts/campaign/standing", `{"standing": "in-force"}`).is(http.StatusForbidden)
}

func TestAnOutageIsTriedRecordedClosedAndWithdrawn(t *testing.T) {
	operator := newPortal(t).as("north-operator")
	const down = `{"site": "north", "hosts": "n[01-02]", "start": "2027-03-01T07:00:00Z", "reason": "No power"}`
	operator.do("POST /outages?dry_run=true", down).is(http.StatusOK)
	operator.do("GET /outages", "").has("items", "[]")
	operator.do("POST /outages", strings.Replace(down, "n[01-02]", "x1", 1)).is(http.StatusUnprocessableEntity).has("errors.0.field", `"hosts"`)
	path := "/outages/" + operator.do("POST /outages", down).is(http.StatusCreated).has("hosts", `"n[01-02]"`).text("id")
	operator.do("PUT "+path, strings.Replace(down, "{", `{"end": "2027-03-01T07:30:00Z", `, 1)).is(http.StatusOK).has("end", `"2027-03-01T07:30:00Z"`)
	operator.do("DELETE "+path+"?dry_run=true", "").is(http.StatusOK)
	operator.do("GET "+path, "").has("withdrawn", "false")
	operator.do("DELETE "+path, "").is(http.StatusOK)
	operator.do("GET /outages?site=north", "").has("items.0.withdrawn", "true")
}

func TestCapacityFollowsBookingsAndChangedMaintenance(t *testing.T) {
	p := newPortal(t)
	operator, member := p.as("operator"), p.as("member")
	member.book(hostsAt(8, 1))
	const closing = `{"site": "south", "hosts": "s04", "start": "2027-03-22T09:00:00Z", "end": "2027-03-22T11:00:00Z", "reason": "Firmware"}`
	path := "/maintenance/" + operator.do("POST /maintenance", closing).is(http.StatusCreated).text("id")
	operator.do("PUT "+path, strings.Replace(closing, "s04", "s[03-04]", 1)).is(http.StatusOK)
	member.do("GET /maintenance", "").has("items.0.hosts", `"s[03-04]"`).has("items.1", "")
	member.do("GET /capacity?site=south&from=2027-03-22T07:00:00Z&until=2027-03-22T12:00:00Z", "").is(http.StatusOK).has("items.0.free", "[4,3,1,2,4]")
}

func TestTheAuditIsPagedAndKeptToTheCallersCommunities(t *testing.T) {
	p := newPortal(t)
	lead := p.as("lead")
	p.as("other").book(hostsAt(6, 1))
	first, second := lead.book(hostsAt(8, 1)), lead.book(hostsAt(10, 1))
	page := lead.do("GET /audit?limit=1&search=booked", "").is(http.StatusOK).has("items.0.booking", `"`+strings.TrimPrefix(second, "/bookings/")+`"`)
	lead.do("GET /audit?search=booked&cursor="+page.text("next"), "").
		has("items.0.booking", `"`+strings.TrimPrefix(first, "/bookings/")+`"`).has("items.1", "").has("next", `""`)
	lead.do("GET /audit?community=biology", "").has("items", "[]")
}

// scoped gives a client with a token that is read-only, or kept to a community, or both.
func (p *portal) scoped(name string, readOnly bool, community string) client {
	scope := models.TokenScope{ReadOnly: readOnly}
	if community != "" {
		scope.CommunityID = must.Get(p.Store.CommunityNamed(p.t.Context(), community)).ID
	}
	return client{p, must.Get(p.access.CreateToken(p.t.Context(), p.Actor(name+"@example.org"), "Dashboard", 7, scope))}
}

func TestANarrowTokenLearnsOfNoFeedAndNoOtherCommunity(t *testing.T) {
	p := newPortal(t)
	p.as("operator").do("PUT /communities/biology/members/member@example.org", `{"role": "member"}`).is(http.StatusCreated)
	wait := `{"request": ` + strings.Replace(hostsAt(8, 1), "{", `{"community": "physics", `, 1) + `}`
	entry := "/waiting-list/" + p.as("member").do("POST /waiting-list", wait).is(http.StatusCreated).text("id")

	kept, reader := p.scoped("member", false, "biology"), p.scoped("member", true, "")
	kept.do("GET /me", "").has("feed_url", "").has("roles.0.community", `"biology"`).has("roles.1", "")
	kept.do("GET /waiting-list", "").has("items", "[]")
	kept.do("DELETE "+entry, "").is(http.StatusNotFound)
	kept.do("POST /bookings", hostsAt(8, 1)).is(http.StatusCreated).has("community", `"biology"`)
	reader.do("GET /me", "").has("feed_url", "").has("read_only", "true")
	p.scoped("operator", true, "").do("POST /maintenance?dry_run=true", `{"site": "south", "start": "2027-03-22T09:00:00Z", "end": "2027-03-22T11:00:00Z", "reason": "Firmware"}`).is(http.StatusOK)
}

func TestADryRunOfAChangeOrACancellationSaysWhatTheRealOneDoes(t *testing.T) {
	p := newPortal(t)
	p.Apply(`communities: [{name: physics, admins: lead@example.org, members: member@example.org,
		contracts: [{name: physics-silver, prices: {core_hour: 1}, steering: {cancel_fee: 50, cancel_within: 720h}}]}]`)
	member, reader := p.as("member"), p.scoped("member", true, "")
	booking := member.book(hostsAt(8, 1))
	reader.do("PATCH "+booking+"?dry_run=true", `{"duration": "3h"}`).is(http.StatusOK).has("cost", `"32"`).has("would_be.cost", `"48"`)
	reader.do("DELETE "+booking+"?dry_run=true", "").is(http.StatusOK).has("state", `"confirmed"`).has("would_cancel.fee", `"16"`).has("would_cancel.refund", `"16"`)
	reader.do("PATCH "+booking+"?dry_run=true", `{"name": "Other"}`).is(http.StatusOK).has("would_be.cost", `"32"`)
	reader.do("DELETE "+booking, "").is(http.StatusForbidden)
	p.as("colleague").do("DELETE "+booking+"?dry_run=true", "").is(http.StatusNotFound)
	member.do("DELETE "+booking, "").has("fee", `"16"`).has("would_cancel", "")
}

func TestManyMembersAreCappedAtOnceOrNoneIs(t *testing.T) {
	p := newPortal(t)
	lead, member := p.as("lead"), p.as("member")
	booking := member.book(hostsAt(8, 1))
	lead.do("PUT "+physics+"/quotas/member@example.org", `{"open": 7}`).is(http.StatusOK)
	lead.do("POST "+physics+"/caps", `{"members": ["lead@example.org", "nobody@example.org"], "credits": "10"}`).
		is(http.StatusUnprocessableEntity).has("errors.0.field", `"members[1]"`)
	lead.do("GET "+physics+"/quotas/lead@example.org", "").has("credits", "")

	lead.do("POST "+physics+"/caps", `{"members": ["lead@example.org", "Member@example.org"], "credits": "10", "period": "year"}`).
		is(http.StatusOK).has("over", `["`+strings.TrimPrefix(booking, "/bookings/")+`"]`)
	lead.do("GET "+physics+"/quotas/member@example.org", "").has("credits", `"10"`).has("period", `"year"`).has("open", "7")
	lead.do("POST /bookings", hostsAt(12, 1)).is(http.StatusConflict)
	lead.do("POST "+physics+"/caps", `{"members": ["lead@example.org"], "credits": null}`).is(http.StatusOK)
	lead.book(hostsAt(12, 1))

	lead.do("PUT "+physics+"/quotas/member@example.org", `{"open": 7, "expires": "2027-04-01T00:00:00Z"}`).is(http.StatusOK)
	lead.do("POST "+physics+"/caps", `{"members": ["member@example.org"], "credits": "10"}`).is(http.StatusUnprocessableEntity).has("errors.0.field", `"members"`)
}

func TestWhatCannotBeTriedIsNotDoneInstead(t *testing.T) {
	p := newPortal(t)
	lead := p.as("lead")
	lead.do("POST /bookings?dry_run=true", hostsAt(8, 1)).is(http.StatusUnprocessableEntity).has("errors.0.field", `"dry_run"`)
	lead.do("PUT "+physics+"/quotas/default?dry_run=true", `{"cores": 1}`).is(http.StatusUnprocessableEntity)
	lead.do("GET /bookings", "").has("items", "[]")
	lead.do("GET "+physics+"/quotas", "").has("items", "[]")
}

func TestAContractIsKeptToSomeMembers(t *testing.T) {
	p := newPortal(t)
	const users = "/contracts/physics-silver/users"
	p.as("lead").do("PUT "+users, `{"restricted": true}`).is(http.StatusOK)
	p.as("member").do("POST /bookings", hostsAt(8, 1)).is(http.StatusForbidden)
	p.as("lead").do("PUT "+users, `{"restricted": true, "members": ["member@example.org"]}`).has("members", `["member@example.org"]`)
	p.as("member").book(hostsAt(8, 1))
}

func TestNewcomersAreAnsweredAndOnlyAFullTokenLearnsALink(t *testing.T) {
	p := newPortal(t)
	lead := p.as("lead")
	link := lead.do("POST "+physics+"/links", `{"expires": "2027-04-01T00:00:00Z", "most": 5}`).is(http.StatusCreated)
	lead.do("GET "+physics+"/joining", "").has("links.0.url", link.raw("url"))
	p.scoped("lead", true, "").do("GET "+physics+"/joining", "").has("links.0.most", "5").has("links.0.url", "")
	lead.do("DELETE "+physics+"/links/"+link.text("id"), "").is(http.StatusNoContent)

	must.OK(t, p.access.AskToJoin(t.Context(), p.Actor("other@example.org"), "physics", "For my thesis"))
	waiting := lead.do("GET "+physics+"/joining", "").has("links", "[]").has("requests.0.message", `"For my thesis"`)
	lead.do("POST "+physics+"/requests/"+waiting.text("requests.0.id"), `{"accept": true}`).is(http.StatusNoContent)
	lead.do("GET "+physics+"/members/other@example.org", "").has("role", `"member"`)
}
