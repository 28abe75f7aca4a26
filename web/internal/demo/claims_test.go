package demo

import (
	"testing"

	"github.com/berth-portal/berth/jobs/drivers/slurm"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func TestTheCampusAnswersAllThatTheDriverReads(t *testing.T) {
	portal := apptest.Start(t, apptest.Options{Federation: campus + "applications: [{name: estimate-pi, command: [sleep, '1']}]", NoWorkers: true})
	at := *must.Get(portal.Calendar.Snapshot(t.Context())).Inventory.SiteNamed("campus")
	if seen, err := (slurm.Driver{}).Look(t.Context(), at); err != nil || len(seen.Nodes) != 2 {
		t.Errorf("%d nodes, %v", len(seen.Nodes), err)
	}
	if rules, err := (slurm.Driver{}).Rules(t.Context(), at, []string{"guest"}); err != nil || !rules.Known["guest"] {
		t.Errorf("%+v, %v", rules, err)
	}
}
