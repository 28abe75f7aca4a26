package edit_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestWhatQueuedWorkNeedsCannotBeRemoved(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	w.Apply(`
sites: [{name: cloud, driver: libvirt, libvirt: {share_data: true}, hosts: [{names: "v[1-3]", cores: 4, memory: 8GiB, uri: "qemu+ssh://{host}/system"}]}]
datasets: [{name: scans, size: 1GB, replicas: [{site: cloud, path: /data/scans}, {site: north, path: /data/scans}]}]`)
	w.AddImage("tiny", diskstest.QCOW2("a"))
	bookings, ctx, by := booking.New(w.Store, w.Calendar), t.Context(), models.System()
	part := models.Part{Site: "cloud", Instances: 4, Size: models.Size{Cores: 2, Memory: models.GiB}, Image: "tiny", Datasets: []string{"scans"}}
	request := models.Request{Queued: true, Duration: models.Hour, Parts: []models.Part{part}, Pools: map[string]int{"solver": 1}}
	queued := must.Get(bookings.Book(ctx, w.Actor("member@example.org"), request, ""))
	w.AddImage("tiny", diskstest.QCOW2("b"))
	removals := []func() error{
		func() error { return must.ErrorOf(w.Images().DeleteVersion(ctx, by, "tiny@1")) },
		func() error { return must.ErrorOf(w.Datasets().RemoveReplica(ctx, by, "scans", "cloud")) },
		func() error { return must.ErrorOf(w.Datasets().Remove(ctx, by, "scans")) },
		func() error { return must.ErrorOf(w.Pools().Remove(ctx, by, "solver")) },
		func() error { return must.ErrorOf(w.Sites().RemoveHosts(ctx, by, "cloud", "v[1-2]")) },
	}
	for i, remove := range removals {
		if err := remove(); !errors.As(err, new(models.Conflict)) || !strings.Contains(err.Error(), "1 booking") {
			t.Errorf("removal %d, under %s work: got %v", i, queued.State, err)
		}
	}
	must.Get(w.Images().DeleteVersion(ctx, by, "tiny@2"))
	must.Get(w.Sites().RemoveHosts(ctx, by, "cloud", "v3"))

	must.Get(bookings.Cancel(ctx, by, queued.ID))
	for i, remove := range removals {
		if err := remove(); err != nil {
			t.Errorf("removal %d, once nothing needs it: %v", i, err)
		}
	}
}
