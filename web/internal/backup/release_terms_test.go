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

func TestTheFirstReleasesRenewalsKnowTheContractsBeforeThem(t *testing.T) {
	path := databaseIn(t, "testdata/v1.zip")
	db := openRaw(t, path)
	must.Get(db.ExecContext(t.Context(), "UPDATE contracts SET renewal_id = CASE WHEN id < 3 THEN id + 1 END"))
	must.Do(must.Get(store.OpenSQLite(t.Context(), path)).Close())
	got := column(t, db, "SELECT id || ' ' || name || ' ' || COALESCE(earlier_names, 'none') FROM contracts WHERE id <= 3")
	want := []string{
		"1 aerodynamics-silver none", `2 aerodynamics-gold ["aerodynamics-silver"]`, `3 aerodynamics-bronze ["aerodynamics-gold","aerodynamics-silver"]`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
