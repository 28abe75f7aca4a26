package contracts_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func withTerms(keys string) string {
	return "communities: [{name: optics, contracts: [{name: c, " + keys + "}]}]"
}

func TestARuleOfSteeringHasDefaultBoundsOnlyWhileItIsOn(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	for keys, want := range map[string]models.Steering{
		"gap_under: 1h, window_times: 3, idle_under: 5, cancel_within: 1h": {},
		"gap_surcharge: 1, window_discount: 2%, idle_discount: 3, cancel_fee: 100": {
			GapSurcharge: 1, GapUnder: 2 * models.Hour, WindowDiscount: 2, WindowTimes: 2,
			IdleDiscount: 3, IdleUnder: 25, IdleWithin: 48 * models.Hour, CancelFee: 100, CancelWithin: models.Day,
		},
	} {
		w.Apply(withTerms("steering: {" + keys + "}"))
		if got := must.Get(w.Store.ContractNamed(t.Context(), "c")).Prices.Steering; got != want {
			t.Errorf("%s: %+v", keys, got)
		}
	}
}

// A change that the comparison missed would be neither saved nor shown to the other side.
func TestEachTermIsSeenToChangeAndReadsBackAsItIsWritten(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	inv := must.Get(w.Calendar.Snapshot(t.Context())).Inventory
	file := withTerms(`tier: gold, start: 2027-01-01, end: 2027-12-31, budget: 1000, sites: [north], hours: Sat-Sun, time_zone: Asia/Tokyo,
  prices: {core_hour: 0.1, gpu_hour: 2, pool_hour: {solver: 3}},
  steering: {gap_surcharge: 1, gap_under: 1h, window_discount: 2, window_times: 3, idle_discount: 4, idle_under: 5, idle_within: 6h, cancel_fee: 7, cancel_within: 8h},
  guarantees: {start_within: 1m, spread_within: 2m, availability: 99.5, deadline: true, penalty: 9, joint_cost_on: each-provider}`)
	w.Apply(file)
	for from, to := range map[string]string{
		"gold": "bronze", "2027-01-01": `"2027-01-01T00:00:01Z"`, "2027-12-31": `"2027-12-31T00:00:00Z"`, "1000": "1000.000001",
		"[north]": "[south, north]", "Sat-Sun": "Sat", "Asia/Tokyo": "UTC", "0.1": "0.10000001", "gpu_hour: 2": "gpu_hour: 0", "{solver: 3}": "{}",
		"surcharge: 1": "surcharge: 2", "1h": "61m", "discount: 2": "discount: 3", "times: 3": "times: 4", "discount: 4": "discount: 5",
		"under: 5": "under: 0", "6h": "7h", "fee: 7": "fee: 100", "8h": "9h", "within: 1m": "within: 1s", "2m": "3m", "99.5": "99.99",
		"deadline: true": "deadline: no", "penalty: 9": "penalty: 10", "each-provider": "provider-at-fault",
	} {
		before := must.Get(w.Store.ContractNamed(t.Context(), "c")).Terms
		file = strings.Replace(file, from, to, 1)
		w.Apply(file)
		terms := must.Get(w.Store.ContractNamed(t.Context(), "c")).Terms
		if differences := terms.DifferencesFrom(before); len(differences) != 1 {
			t.Errorf("%s to %s: %v", from, to, differences)
		}
		spec := contracts.SpecOf(terms)
		spec.Name = "c"
		if v, invalid := spec.CheckProposal(inv, &models.Contract{}); len(invalid) > 0 || !reflect.DeepEqual(contracts.SpecOf(v.Terms), contracts.SpecOf(terms)) || v.Terms.DifferencesFrom(terms) != nil {
			t.Errorf("%+v reads back as %+v: %v", terms, v.Terms, invalid)
		}
	}
}

func TestBadTermsNameTheirKeyAndTheFix(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	for text, want := range map[string]string{
		withTerms("steering: {cancel_fee: 101}"):          "steering.cancel_fee: \"101\" cannot be used: write a whole number from 0 to 100",
		withTerms("steering: {window_times: 1}"):          "from 2 to 1000",
		withTerms("steering: {gap_under: 2}"):             "such as 2h",
		withTerms("guarantees: {start_within: 0s}"):       "from 1s",
		withTerms("guarantees: {availability: 100.1}"):    "such as 99.5",
		withTerms("guarantees: {penalty: 10}"):            "nothing is guaranteed",
		withTerms("guarantees: {joint_cost_on: members}"): "choose from provider-at-fault, each-provider",
		withTerms("sites: [west]"):                        `there is no site "west"`,
		withTerms("hours: evenings"):                      "such as Mon-Fri 08:00-18:00",
		withTerms("hours: Sat, time_zone: Local"):         "time_zone",
		"templates: [{name: a}, {name: a}]":               "described twice",
		"templates: [{name: a, months: -1}]":              "templates[0].months",
		"templates: [{name: a, end: 2027-01-01}]":         "unknown key",
	} {
		if _, err := w.TryApply(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
