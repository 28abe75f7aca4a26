package federation_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

const everyPoolKey = `
sites: [{name: west, driver: manual, time_zone: Asia/Tokyo}]
pools:
  - name: solver
    kind: licence
    size: 10
    expires: 2027-06-30
    valid_sites: [west, north]
    entitled: {physics: 4, biology: all, optics: }
    licence_server: {address: 5053@licences, seats: enforced, command: [rlmutil, rlmstat, -a, -z, hidden], feature: flow, every: 30s}
  - {name: scope, kind: instrument, site: west, size: 1, hours: Mon-Fri 08:00-18:00, set_up: 30m, clear_down: 15m, needs_approval: yes}
  - {name: fibre, kind: link, size: 10000, between: [south, north]}
communities: [{name: optics}]
`

func TestEveryPoolKeyIsStoredAndSurvivesAnEdit(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	changes := strings.Join(w.Apply(everyPoolKey).Changes, "\n")
	if strings.Contains(changes, "hidden") || !strings.Contains(changes, "Added pool fibre (link, size 10000 Mb/s)") {
		t.Errorf("changes:\n%s", changes)
	}
	inv := must.Get(w.Calendar.Snapshot(t.Context())).Inventory
	for _, c := range []struct{ got, want any }{
		{inv.PoolNamed("solver").Rules, models.PoolRules{
			Expires: w.Calendar.Now().Add(122*models.Day - 8*models.Hour), ValidSites: []string{"north", "west"},
			Entitled: map[string]int{"physics": 4, "biology": 0, "optics": 0},
		}},
		{inv.PoolNamed("solver").Server, models.LicenceServer{
			Address: "5053@licences", Manager: models.RLM, Enforced: true,
			Command: []string{"rlmutil", "rlmstat", "-a", "-z", "hidden"}, Feature: "flow", Every: 30, Timeout: 20,
		}},
		{inv.PoolNamed("scope").Rules, models.PoolRules{
			Hours: must.Get(models.ParseHours("Mon-Fri 08:00-18:00", "Asia/Tokyo")), SetUp: 1800, ClearDown: 900, NeedsApproval: true,
		}},
		{inv.PoolNamed("fibre").Ends, []string{"north", "south"}},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("got %+v, want %+v", c.got, c.want)
		}
	}
	schedulertest.WantChanges(t, w.Apply(everyPoolKey))
	for _, pool := range inv.Pools {
		schedulertest.WantChanges(t, must.Get(w.Pools().Edit(t.Context(), models.System(), pools.SpecOf(inv, &pool))))
	}
}

func TestAWrongPoolRuleIsNamedWithItsFix(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	for keys, want := range map[string]string{
		"kind: licence, expires: soon":                                "expires: \"soon\" cannot be used: write a date",
		"kind: licence, valid_sites: [east]":                          "valid_sites: there is no site \"east\"",
		"kind: licence, entitled: {art: 1}":                           "entitled: there is no community \"art\"",
		"kind: licence, entitled: {physics: 0}":                       "to bar a community, leave it out",
		"kind: licence, set_up: 5m":                                   "set_up: this is only for a pool of the kind instrument",
		"kind: instrument, clear_down: 25h":                           "write a length from 0s to 24h",
		"kind: instrument, hours: mornings":                           "hours: \"mornings\" cannot be used",
		"kind: instrument, hours: Mon 09:00-10:00, set_up: 1h":        "leaves no time to book",
		"kind: link, between: [north, north]":                         "name the two different sites",
		"kind: licence, between: [north, south]":                      "only for a pool of the kind link",
		"kind: link, licence_server: {address: 1@a}":                  "only for a pool of the kind licence",
		"kind: licence, licence_server: {feature: f}":                 "licence_server.command: this is needed",
		"kind: licence, licence_server: {command: lmstat -a}":         "write the program and each argument as a list",
		"kind: licence, licence_server: {command: [x], every: 1s}":    "write a length from 10s to 15m",
		"kind: licence, licence_server: {address: 1@a, seats: maybe}": "choose from counted, enforced",
	} {
		_, err := w.TryApply("pools: [{name: p, size: 1, " + keys + "}]")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want only %q", keys, err, want)
		}
	}
}

func TestNarrowingAPoolListsWhatNoLongerFitsAndCancelsNothing(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	book := func(name, who string, hour models.Seconds, amount int, parts ...models.Part) {
		must.Get(booking.New(w.Store, w.Calendar).Book(t.Context(), w.Actor(who+"@example.org"), models.Request{
			Name: name, Start: w.Calendar.Now().Add(hour * models.Hour), Duration: 2 * models.Hour, Parts: parts, Pools: map[string]int{"scope": amount},
		}, ""))
	}
	const scope = "pools: [{name: scope, kind: instrument, size: 4, %s}]"
	w.Apply(fmt.Sprintf(scope, ""))
	book("a", "member", 1, 2, models.Part{Site: "north", Hosts: 1})
	book("b", "member", 2, 2)
	book("c", "other", 4, 3, models.Part{Site: "south", Hosts: 1})
	book("d", "member", 30, 1)
	for rule, want := range map[string]string{
		"expires: 2027-03-01":                "d",
		"valid_sites: north":                 "c",
		"entitled: {physics: all}":           "c",
		"entitled: {physics: 3, biology: 3}": "ab",
		"entitled: {physics: 4, biology: 3}": "",
		"hours: Mon-Fri 09:00-14:00":         "d",
		"set_up: 10m":                        "bc",
		"needs_approval: true":               "",
	} {
		got := ""
		for _, excess := range w.Apply(fmt.Sprintf(scope, rule)).Excesses {
			for _, b := range excess.Bookings {
				got += b.Name
			}
		}
		if widened := w.Apply(fmt.Sprintf(scope, "")).Excesses; got != want || widened != nil {
			t.Errorf("%s lists %q, want %q; lifting it lists %v", rule, got, want, widened)
		}
	}
	if kept := must.Get(w.Store.Bookings(t.Context(), models.BookingFilter{States: []models.State{models.Confirmed}})); len(kept) != 4 {
		t.Errorf("%d bookings are left", len(kept))
	}
}
