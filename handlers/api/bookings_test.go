package api_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/features/outages"
)

const wingTest = `{
	"name": "Wing test", "community": "physics", "contract": "physics-silver",
	"start": "2027-03-22T09:00:00.250+01:00", "duration": "2h",
	"parts": [{"site": "north", "hosts": 4}, {"instances": 8, "cores": 4, "memory": "16GiB"}],
	"pools": {"solver": 2, "wind-tunnel": 1}
}`

func TestACancelledBookingAwaitsNoApproval(t *testing.T) {
	p := newPortal(t)
	p.Apply(`pools: [{name: wind-tunnel, kind: instrument, site: south, size: 1, needs_approval: true}]`)
	member := p.as("member")
	made := member.do("POST /bookings", wingTest).has("state", `"pending"`).has("approvals", `["an operator of wind-tunnel"]`)
	cancelled := member.do("DELETE /bookings/"+made.text("id"), "").is(http.StatusOK).Body.String()
	if strings.Contains(cancelled, "approvals") || strings.Contains(cancelled, "decide_by") {
		t.Errorf("it still waits: %s", cancelled)
	}
}

func TestBookChangeAndCancel(t *testing.T) {
	member := newPortal(t).as("member")
	made := member.do("POST /bookings", wingTest).is(http.StatusCreated).
		has("name", `"Wing test"`).has("state", `"confirmed"`).has("cost", `"320"`).
		has("start", `"2027-03-22T08:00:00Z"`).has("end", `"2027-03-22T10:00:00Z"`).
		has("parts.0", `{"site":"north","hosts":["n01","n02","n03","n04"]}`).has("parts.1.memory", `"16GiB"`).
		has("pools", `{"solver":2,"wind-tunnel":1}`)
	path := "/bookings/" + made.text("id")
	if got := made.Header().Get("Location"); got != publicURL+"/api/v1"+path {
		t.Errorf("Location is %q", got)
	}
	if read := member.do("GET "+path, "").is(http.StatusOK); read.Body.String() != made.Body.String() {
		t.Errorf("read back %s, made %s", read.Body, made.Body)
	}
	member.do("GET /contracts/physics-silver", "").is(http.StatusOK).
		has("budget", `"100000"`).has("used", `"0"`).has("committed", `"320"`).has("free", `"99680"`)

	member.do("PATCH "+path, `{"name": "Tail test", "start": "2027-03-23T08:00:00Z", "duration": "30m"}`).is(http.StatusOK).
		has("name", `"Tail test"`).has("end", `"2027-03-23T08:30:00Z"`).has("cost", `"80"`)
	member.do("PATCH "+path, `{"duration": "3h", "max_cost": "100"}`).is(http.StatusConflict)
	member.do("DELETE "+path, "").is(http.StatusOK).has("state", `"cancelled"`).has("cost", `"0"`).has("parts.0.hosts", `[]`)
	member.do("PATCH "+path, `{"duration": "1h"}`).is(http.StatusConflict)
	member.do("GET /contracts/physics-silver", "").has("free", `"100000"`)
	member.do("GET "+path+"/events", "").is(http.StatusOK).has("items.0.what", `"Booked"`).has("items.3.state", `"cancelled"`)
}

func TestAFlexibleBookingStartsEarliestAndCanBeFrozen(t *testing.T) {
	member := newPortal(t).as("member")
	member.book(hostsAt(8, 4))
	path := member.book(`{"window": {"earliest": "2027-03-22T08:00:00Z", "latest_end": "2027-03-23T00:00:00Z"},
		"duration": "1h", "parts": [{"site": "south", "hosts": 1}]}`)
	member.do("GET "+path, "").has("start", `"2027-03-22T10:00:00Z"`).has("timing", `"flexible"`).has("frozen", "false")
	member.do("PATCH "+path, `{"frozen": true}`).is(http.StatusOK).has("frozen", "true")
	member.do("PATCH "+path, `{"frozen": false}`).is(http.StatusUnprocessableEntity).has("errors.0.field", `"frozen"`)
}

func TestPartsChooseHardware(t *testing.T) {
	member := newPortal(t).as("member")
	sites := member.do("GET /sites", "").is(http.StatusOK).has("items.0.classes.1.hosts", "2").has("items.0.classes.1.labels", "[]")
	for part, status := range map[string]int{
		`"gpus": 2`:           http.StatusOK,
		`"gpu_model": "A100"`: http.StatusOK,
		`"class": ` + sites.raw("items.0.classes.1.name"): http.StatusOK,
		`"labels": ["no-such-label"]`:                     http.StatusUnprocessableEntity,
	} {
		offers := member.do("POST /offers", `{"duration": "1h", "parts": [{"hosts": 1, `+part+`}]}`).is(status)
		if status == http.StatusOK {
			offers.has("offers.0.cost", `"64"`)
		}
	}
}

func TestAnOfferCarriesTheRequestThatBooksIt(t *testing.T) {
	member := newPortal(t).as("member")
	member.book(hostsAt(8, 4))
	offers := member.do("POST /offers", hostsAt(8, 1)).is(http.StatusOK).
		has("offers.0.start", `"2027-03-22T10:00:00Z"`).has("offers.0.end", `"2027-03-22T12:00:00Z"`).has("offers.0.cost", `"32"`)
	member.do("POST /bookings", offers.raw("offers.1.request")).is(http.StatusCreated).has("start", offers.raw("offers.1.start"))
}

func TestARefusalKeepsAlternativesApartFromAdjustments(t *testing.T) {
	p := newPortal(t)
	member := p.as("member")
	p.as("other").book(hostsAt(8, 3))
	refusal := member.do("POST /bookings", hostsAt(8, 2)).is(http.StatusConflict).
		has("shortages.0.needed", `"2"`).has("shortages.0.free", `"1"`).has("shortages.0.start", `"2027-03-22T08:00:00Z"`).
		has("alternatives.0.start", `"2027-03-22T10:00:00Z"`).has("alternatives.0.differs", "").has("alternatives.1", "")
	for _, way := range []string{"alternatives.0", "adjustments.0", "adjustments.1"} {
		if strings.HasPrefix(way, "adjustments") && refusal.text(way+".differs") == "" {
			t.Errorf("%s does not say what differs", way)
		}
		member.do("POST /bookings", refusal.raw(way+".request")).is(http.StatusCreated).has("cost", refusal.raw(way+".cost"))
	}
}

func TestARefusedChangeListsEveryTimeThatWorks(t *testing.T) {
	member := newPortal(t).as("member")
	path := member.book(hostsAt(8, 4))
	member.book(hostsAt(11, 4))
	member.do("PATCH "+path, `{"name": "Longer", "duration": "4h"}`).is(http.StatusConflict).
		has("alternatives.0.end", `"2027-03-22T11:00:00Z"`).has("alternatives.0.request", "").has("adjustments", "[]")
	member.do("GET "+path, "").has("duration", `"2h"`).has("name", `"4 hosts at south"`)
}

func TestABudgetRefusesWithNoAlternative(t *testing.T) {
	newPortal(t).as("member").do("POST /bookings", strings.Replace(hostsAt(8, 4), "2h", "2000h", 1)).is(http.StatusConflict).
		has("shortages.0", `{"what":"credits in physics-silver","needed":"128000","free":"100000","limit":"its budget is 100000 credits, as agreed with the operators"}`).has("alternatives", "[]")
}

func TestIdempotencyKeysArePerPerson(t *testing.T) {
	p := newPortal(t)
	member, key := p.as("member"), []string{"Idempotency-Key", "run-1"}
	first := member.do("POST /bookings", hostsAt(8, 1), key...).is(http.StatusCreated).raw("id")
	member.do("POST /bookings", strings.ReplaceAll(hostsAt(8, 1), " ", ""), key...).is(http.StatusCreated).has("id", first)
	member.do("POST /bookings", hostsAt(9, 1), key...).is(http.StatusUnprocessableEntity).has("errors.0.field", `"Idempotency-Key"`)
	if p.as("lead").do("POST /bookings", hostsAt(8, 1), key...).is(http.StatusCreated).raw("id") == first {
		t.Error("another person's key gave the member's booking")
	}
	member.do("GET /contracts/physics-silver", "").has("committed", `"64"`)
}

func TestTheListPagesThroughTheCallersCommunities(t *testing.T) {
	p := newPortal(t)
	member := p.as("member")
	var want, got []string
	for hour := range 5 {
		want = append(want, member.book(hostsAt(hour, 1)))
		p.as("other").book(hostsAt(hour, 1))
	}
	for cursor, more := "", true; more; more = cursor != "" {
		page := p.as("lead").do("GET /bookings?limit=2&cursor="+cursor, "").is(http.StatusOK).has("items.2", "")
		for _, item := range []string{"items.0.id", "items.1.id"} {
			if page.raw(item) != "" {
				got = append(got, "/bookings/"+page.text(item))
			}
		}
		cursor = page.text("next")
	}
	if !slices.Equal(got, want) {
		t.Errorf("listed %v, want %v", got, want)
	}

	member.do("DELETE "+want[3], "")
	member.do("GET /bookings?limit=&cursor=&state=cancelled,failed", "").has("items.0.start", `"2027-03-22T03:00:00Z"`).has("items.1", "")
	member.do("GET /bookings?from=2027-03-22T02:00:00Z&until=2027-03-22T02:00:00Z", "").has("items.0.start", `"2027-03-22T01:00:00Z"`).has("items.1", "")
	p.as("operator").do("GET /bookings", "").has("items", "[]")
	p.as("operator").do("GET /bookings?all=true", "").has("items.9.community", `"biology"`)
	member.do("GET /bookings?all=true&limit=500", "").has("items.4.community", `"physics"`).has("items.5", "")
}

func TestEmptyListsAreNeverNull(t *testing.T) {
	p := newPortal(t)
	newcomer, other := p.as("newcomer"), p.as("other")
	newcomer.do("GET /bookings", "").has("items", "[]").has("next", `""`)
	newcomer.do("GET /contracts", "").has("items", "[]")
	newcomer.do("GET /applications", "").has("items", "[]")
	newcomer.do("GET /me", "").has("roles", "[]")
	path := other.book(`{"start": "2027-03-22T08:00:00Z", "duration": "1s", "pools": {"solver": 1}}`)
	other.do("GET "+path, "").has("parts", "[]")
	other.do("GET "+path+"/processes", "").has("items", "[]")
	other.do("GET "+other.book(hostsAt(8, 1)), "").has("pools", "{}")
	other.do("GET /contracts/biology-silver", "").has("budget", "null").has("free", "null").has("end", "null")
}

func TestProcessesShowTheirOutput(t *testing.T) {
	p := newPortal(t)
	member := p.as("member")
	path := member.book(hostsAt(8, 1))
	id, _ := models.ParseID(strings.TrimPrefix(path, "/bookings/"))
	err := p.Store.Transaction(t.Context(), func(tx *store.Store) error {
		return tx.SaveProcesses(t.Context(), []models.Process{{BookingID: id, Host: "s01", ExitCode: new(3), Output: "done\n"}})
	})
	if err != nil {
		t.Fatal(err)
	}
	member.do("GET "+path+"/processes", "").has("items", `[{"part":0,"rank":0,"host":"s01","running":false,"exit_code":3,"output":"done\n","ready":false}]`)
}

func TestMeKeepsOneFeedAddress(t *testing.T) {
	member := newPortal(t).as("member")
	me := member.do("GET /me", "").is(http.StatusOK).has("roles", `[{"role":"member","community":"physics","source":"file"}]`)
	if !strings.HasPrefix(me.text("feed_url"), publicURL+models.FeedPath) {
		t.Errorf("feed_url is %s", me.raw("feed_url"))
	}
	member.do("GET /me", "").has("feed_url", me.raw("feed_url"))
	member.do("GET /pools", "").has("items.1", `{"name":"wind-tunnel","description":"","kind":"instrument","site":"south","size":1,"unit":"unit","needs_approval":false}`)
}

func TestWhatIsDownShowsInBookingsAndPools(t *testing.T) {
	p := newPortal(t)
	member := p.as("member")
	path := member.book(`{"start": "2027-03-01T20:00:00Z", "duration": "2h", "pools": {"wind-tunnel": 1}}`)
	member.do("GET "+path, "").has("risks", "")
	snapshot, err := p.Calendar.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	down := &models.Outage{PoolID: snapshot.Inventory.PoolNamed("wind-tunnel").ID, Span: models.Span{Start: p.Calendar.Now()}, Reason: "Fan"}
	if _, err := outages.New(p.Store, p.Calendar).Save(t.Context(), p.Actor("operator@example.org"), down); err != nil {
		t.Fatal(err)
	}
	member.do("GET "+path, "").has("risks", `[{"cause":"outage","reason":"Fan","start":"2027-03-01T08:00:00Z","end":null}]`)
	member.do("GET /bookings", "").has("items.0.risks.0.reason", `"Fan"`)
	member.do("GET /pools", "").has("items.0.outages", "").has("items.1.outages.0.reason", `"Fan"`)
}
