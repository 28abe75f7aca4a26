package backup_test

import (
	"testing"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
)

func TestIDsThatTheFirstReleaseSkippedStaySkipped(t *testing.T) {
	path := databaseIn(t, "testdata/v1.zip")
	must.Get(openRaw(t, path).ExecContext(t.Context(), "UPDATE sqlite_sequence SET seq = 5000 WHERE name = 'bookings'"))
	st := must.Get(store.OpenSQLite(t.Context(), path))
	defer func() { _ = st.Close() }()
	if last := must.Get(st.LastBookingID(t.Context())); last != 5000 {
		t.Errorf("the last ID is %d", last)
	}
}
