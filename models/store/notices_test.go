package store

import (
	"path/filepath"
	"testing"

	"github.com/berth-portal/berth/models"
)

func TestANoticeReachesEachPersonOnce(t *testing.T) {
	ctx := t.Context()
	st, err := OpenSQLite(ctx, filepath.Join(t.TempDir(), "berth.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = st.Close() }()
	person, err := st.PersonByEmail(ctx, "member@example.org")
	if err == nil {
		err = st.Notify(ctx, models.Notice{At: 1, Kind: models.NoticeSlotFreed, Subject: "Slot freed"}, person.ID, person.ID)
	}
	if err != nil {
		t.Fatal(err)
	}
	if inbox, err := st.Inbox(ctx, person.ID, "", models.Search{}); err != nil || len(inbox) != 1 || inbox[0].Subject != "Slot freed" || !inbox[0].Unmailed {
		t.Errorf("%+v, %v", inbox, err)
	}
}
