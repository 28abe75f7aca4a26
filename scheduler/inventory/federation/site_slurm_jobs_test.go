package federation_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestTheKeysForSlurmJobsAreStoredOrRefused(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	file := func(keys string) string { return "sites: [{name: cluster, driver: slurm, slurm: {" + keys + "}}]" }
	must.Get(w.TryApply(file("helper: /opt/berth-job, accounts: {physics-gold: phys}, tiers: {gold: {partition: express, qos: high}, bronze: {nice: 50}}")))
	want := models.SlurmJobs{
		Helper: "/opt/berth-job", Accounts: map[string]string{"physics-gold": "phys"},
		Tiers: map[models.Tier]models.SlurmTier{models.Gold: {Partition: "express", QOS: "high"}, models.Bronze: {Nice: 50}},
	}
	if got := must.Get(w.Calendar.Snapshot(t.Context())).Inventory.SiteNamed("cluster").Settings.Slurm.Jobs; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	for keys, want := range map[string]string{
		"helper: berth-job":                        "whole path",
		"accounts: {physics-gold: a --uid}":        "slurm.accounts.physics-gold",
		"tiers: {platinum: {nice: 1}}":             "bronze, silver or gold",
		"tiers: {gold: {nice: -1}}":                "slurm.tiers.gold.nice",
		"tiers: {gold: {partition: a b}}":          "slurm.tiers.gold.partition",
		"tiers: {gold: {queue: a}}":                "unknown key",
		"claim_wait: 5s":                           "a site with cannot_reserve",
		"cannot_reserve: true, claim_ahead: 48h":   "slurm.claim_ahead",
		"cannot_reserve: true, reserve_only: true": "leave out one of the two",
		"acounts: {}":                              "unknown key",
	} {
		if _, err := w.TryApply(file(keys)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
