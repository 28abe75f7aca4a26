package store_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/models/store/storetest"
)

func TestAFailedTransactionLeavesNothing(t *testing.T) {
	s, refused := storetest.Open(t), errors.New("refused")
	err := s.Transaction(t.Context(), func(tx *store.Store) error {
		return errors.Join(tx.SaveCommunity(t.Context(), &models.Community{Name: "physics"}), refused)
	})
	if !errors.Is(err, refused) {
		t.Fatal(err)
	}
	if _, err := s.CommunityNamed(t.Context(), "physics"); !errors.Is(err, models.ErrNotFound) {
		t.Fatalf("after the rollback: %v", err)
	}
}

func TestTheCalendarClockNeverGoesBack(t *testing.T) {
	s := storetest.Open(t)
	for i, step := range []struct{ now, want models.Time }{{100, 100}, {90, 100}, {101, 101}} {
		locked, err := s.LockCalendar(t.Context(), step.now)
		version, at := locked.Version, locked.Clock
		if err != nil || version != int64(i+1) || at != step.want {
			t.Fatalf("lock at %d: version %d, time %d, %v", step.now, version, at, err)
		}
	}
}

func TestASecondProcessReadsAChangeBack(t *testing.T) {
	open := storetest.New(t)
	hold := models.Hold{ID: 1, BookingID: 2, Span: models.Span{Start: 3, End: 4}, Hosts: models.HostsOf(1, 2, 9), Instances: 2, Size: models.Size{Cores: 4}}
	want := []models.Change{{Version: 1, At: 5, Edits: []models.Edit{{Put: []models.Hold{hold}}}}}
	if err := open().AppendChange(t.Context(), &want[0]); err != nil {
		t.Fatal(err)
	}
	got, err := open().ChangesSince(t.Context(), 0)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
}
