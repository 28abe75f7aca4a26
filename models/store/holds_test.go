package store_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

// A hold that differs from a plain one in any single column must be loaded with it.
func TestOpenHoldsHaveEveryColumn(t *testing.T) {
	w, ctx := schedulertest.New(t, schedulertest.Federation), t.Context()
	b := must.Get(booking.New(w.Store, w.Calendar).Book(ctx, w.Actor("member@example.org"), models.Request{
		Start: w.Calendar.Now().Add(models.Day), Duration: models.Hour, Parts: []models.Part{{Hosts: 2}},
	}, ""))
	plain := must.Get(w.Store.BookingWithHolds(ctx, b.ID)).Holds[0]
	pool := must.Get(w.Store.Inventory(ctx)).Pools[0].ID
	var edit models.Edit
	for _, change := range []func(*models.Hold){
		func(h *models.Hold) { h.Part = 1 },
		func(h *models.Hold) { h.BookingID = 0 },
		func(h *models.Hold) { h.SiteID = 0 },
		func(h *models.Hold) { h.Outside = true },
		func(h *models.Hold) { h.ReporterID = h.SiteID },
		func(h *models.Hold) { h.PoolID = pool },
		func(h *models.Hold) { h.Amount = 1 },
		func(h *models.Hold) { h.Instances = 1 },
		func(h *models.Hold) { h.Cores = 1 },
		func(h *models.Hold) { h.Memory = 1 },
		func(h *models.Hold) { h.GPUs = 1 },
		func(h *models.Hold) { h.Bandwidth = 1 },
		func(h *models.Hold) { h.Pinned = true },
		func(h *models.Hold) { h.Pins = []int{1} },
		func(h *models.Hold) { h.Yield = &models.Yield{} },
		func(h *models.Hold) { h.Vacated = true },
		func(h *models.Hold) { h.VersionID = 1 },
		func(h *models.Hold) { h.Staging.Start = 1 },
		func(h *models.Hold) { h.Staging.End = 1 },
		func(h *models.Hold) { h.Inputs = []models.Input{{}} },
	} {
		h := plain
		h.ID = 0
		change(&h)
		edit.Put = append(edit.Put, h)
	}
	must.OK(t, w.Store.EditHolds(ctx, edit))

	got := must.Get(w.Store.OpenHolds(ctx, w.Calendar.Now()))
	slices.SortFunc(got, func(a, b models.Hold) int { return int(a.ID - b.ID) })
	if want := append([]models.Hold{plain}, edit.Put...); !reflect.DeepEqual(got, want) {
		t.Errorf("loaded\n%+v\nwant\n%+v", got, want)
	}
}
