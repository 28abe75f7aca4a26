package backup_test

import (
	"slices"
	"testing"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
)

func TestTheFirstReleasesContractsAreNotChargedForMemory(t *testing.T) {
	path := databaseIn(t, "testdata/v1.zip")
	must.Do(must.Get(store.OpenSQLite(t.Context(), path)).Close())
	counting := column(t, openRaw(t, path), "SELECT DISTINCT COALESCE(prices ->> 'count_memory', 0) FROM contracts")
	if !slices.Equal(counting, []string{"0"}) {
		t.Errorf("got %q", counting)
	}
}
