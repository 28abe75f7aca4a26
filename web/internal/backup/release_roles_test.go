package backup_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
)

func TestTheFirstReleasesRolesFromGroupsLapseWithNotice(t *testing.T) {
	const now, day = 1_900_000_000, int64(models.Day)
	path := databaseIn(t, "testdata/v1.zip")
	db := openRaw(t, path)
	must.Get(db.ExecContext(t.Context(), fmt.Sprintf(`
		INSERT INTO people VALUES (901, 'i', 'recent', '', '', ''), (902, 'i', 'long ago', '', '', ''), (903, 'i', 'ruleless', '', '', '');
		INSERT INTO group_rules (group_name, role) VALUES ('/staff', 'operator');
		INSERT INTO grants (person_id, role, site_id, source) VALUES (901, 'operator', NULL, 'claim'), (902, 'operator', NULL, 'claim'), (903, 'site-operator', 2, 'claim');
		INSERT INTO events (at, person_id, who, state, what, starts_at, ends_at) VALUES
			(%d, 901, '', '', 'Signed in', 0, 0), (%d, 902, '', '', 'Signed in', 0, 0), (%d, 903, '', '', 'Signed in', 0, 0)`, now-day, now-200*day, now)))
	must.Do(must.Get(store.OpenSQLite(t.Context(), path)).Close())

	got := column(t, db, "SELECT person_id || ' ' || lapses_at FROM grants WHERE person_id > 900 ORDER BY 1")
	if want := []string{fmt.Sprint("901 ", now+29*day), fmt.Sprint("902 ", now+7*day)}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if odd := column(t, db, "SELECT g.id FROM grants g JOIN people p ON p.id = g.person_id WHERE source = 'file' AND (basis <> email OR lapses_at <> 0)"); len(odd) > 0 {
		t.Errorf("the file's grants %q have changed their meaning", odd)
	}
}
