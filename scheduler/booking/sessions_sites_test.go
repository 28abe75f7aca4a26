package booking_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

func TestALocalSiteRunsMembersCodeOnlyWhereTheFileNamesIt(t *testing.T) {
	w := NewWorld(t, `
sites:
  - {name: lab, driver: local, local: {user: apps}, private_network: true, hosts: [{names: l1, cores: 8, memory: 1GiB}]}
  - {name: open, driver: local, local: {user: apps}, applications: [dask], hosts: [{names: o1, cores: 8, memory: 1GiB}]}
applications: [{name: render, command: [render]}]`)
	running := func(application, site string) models.Request {
		return models.Request{Start: At(10), Duration: models.Hour, Details: models.Details{Application: application}, Parts: []models.Part{{Site: site, Instances: 1}}}
	}
	for _, builtIn := range session.Applications(new(models.Inventory)) {
		w.ExpectInvalid(w.TryBook(running(builtIn.Name, "lab")), "application", "")
	}
	w.MustBook(running("render", "lab"))
	Equal(w, "where Dask goes", siteOf(w, w.MustBook(running("dask", ""))), "open")
}

func TestGuestsThatCannotReachEachOtherShareNoSession(t *testing.T) {
	w := NewWorld(t, `
sites:
  - {name: plain, driver: libvirt, hosts: [{names: p1, cores: 8, memory: 8GiB, uri: "qemu:///system"}]}
  - {name: bridged, driver: libvirt, libvirt: {bridge: br0}, hosts: [{names: b1, cores: 8, memory: 8GiB, uri: "qemu:///system"}]}`)
	w.AddImage("os", diskstest.Raw("os", 1024))
	dask := func(site string, guests int) models.Request {
		part := models.Part{Site: site, Instances: guests, Image: "os", Size: models.Size{Cores: 1, Memory: models.GiB}}
		return models.Request{Start: At(10), Duration: models.Hour, Details: models.Details{Application: "dask"}, Parts: []models.Part{part}}
	}
	w.ExpectInvalid(w.TryBook(dask("plain", 2)), "application", "the machines of plain cannot reach each other")
	Equal(w, "where two go", siteOf(w, w.MustBook(dask("", 2))), "bridged")

	alone := w.MustBook(dask("plain", 1))
	w.Begin(alone)
	_, err := w.Resize(w.Context(), w.Member, alone.ID, 2)
	Equal(w, "adding one", string(ErrorAs[models.Conflict](w, err)), "the machines of this session's site cannot reach each other, so it can have no more workers")
}

func siteOf(w *World, b *models.Booking) string {
	return must.Get(w.Calendar.Snapshot(w.Context())).Inventory.Site(b.SiteOf(0)).Name
}
