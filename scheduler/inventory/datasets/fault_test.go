package datasets_test

import (
	"os"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
)

func TestTheSiteWhoseReplicaIsMissingPaysAndCanMendItsPath(t *testing.T) {
	w := newWorld(t, `communities: [{name: physics, admins: [lead@example.org], members: [member@example.org],
  contracts: [{name: physics-silver, prices: {core_hour: 1}, guarantees: {start_within: 1m, penalty: 50}}]}]`)
	must.OK(w, os.Rename(w.root+"/east/c", w.root+"/east/moved"))
	b := w.book(w.reading("work", 3*hour, "c"))
	w.runUntil(5 * hour)
	w.expectHistory(b, "east has nothing at", "could not be copied")
	verdict := must.Get(w.bookings.Verdict(w.Context(), models.System(), w.reread(b)))
	equal(w, "who pays", verdict.FaultOf, w.stock().SiteNamed("east").ID)
	equal(w, "penalty", verdict.Penalty.String(), "2")

	east := w.Actor("east@example.org")
	must.Get(w.Datasets().PutReplica(w.Context(), east, "c", datasets.ReplicaSpec{Site: "east", Path: w.root + "/east/moved"}))
	again := w.book(w.reading("work", 8*hour, "c"))
	w.runUntil(10 * hour)
	equal(w, "with the path mended", w.reread(again).State, models.Done)
}
