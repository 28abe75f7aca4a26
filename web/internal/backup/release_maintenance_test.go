package backup_test

import (
	"slices"
	"testing"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
)

func TestTheFirstReleasesMaintenanceClosesNoCluster(t *testing.T) {
	path := databaseIn(t, "testdata/v1.zip")
	must.Do(must.Get(store.OpenSQLite(t.Context(), path)).Close())
	if closing := column(t, openRaw(t, path), "SELECT DISTINCT closes_cluster + 0 FROM maintenances"); !slices.Equal(closing, []string{"0"}) {
		t.Errorf("got %q", closing)
	}
}
