package comparisons

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func TestWaitingLogsCountAgainstAPersonsQuotaAndTheFloor(t *testing.T) {
	w := newWorld(t)
	w.operator, w.Quotas.Person = w.Actor("north-operator@example.org"), 8*models.KiB
	first := must.Get(w.upload(jobs(100)))
	if _, err := w.upload(jobs(100)); !errors.As(err, new(models.Conflict)) || len(must.Get(os.ReadDir(w.uploads.folder))) != 1 {
		t.Errorf("over the quota: %v", err)
	}
	w.result(first)
	must.Get(w.upload(jobs(100)))

	w.Quotas.Floor = 1 << 60
	if _, err := w.upload(jobs(1)); err == nil || !strings.Contains(err.Error(), "nearly full") {
		t.Errorf("under the floor: %v", err)
	}
}
