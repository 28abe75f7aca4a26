package booking_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
)

func TestACloudIsNotOfferedForWhatItsMachinesWouldNotGet(t *testing.T) {
	w := bookingtest.NewWorld(t)
	w.Apply(`
sites:
  - {name: bare, driver: libvirt, hosts: [{names: b1, cores: 8, memory: 8GiB, fabric: infiniband, uri: "qemu:///system"}]}
  - {name: nova, driver: openstack, openstack: {cloud: c}, hosts: [{names: o1, cores: 8, memory: 8GiB, fabric: infiniband}]}
  - name: full
    driver: libvirt
    libvirt: {share_data: true}
    hosts: [{names: f1, cores: 8, memory: 8GiB, fabric: infiniband, fabric_address: "0000:5e:00.1", uri: "qemu:///system"}]
datasets: [{name: maps, size: 1GB, public: true, replicas: [{site: bare, path: /maps}, {site: nova, path: /maps}, {site: full, path: /maps}]}]`)
	w.AddImage("debian", diskstest.QCOW2("debian"))
	try := func(part models.Part) error {
		req := bookingtest.FromTomorrow(1, 1, 2)
		part.Image = "debian"
		req.Parts = []models.Part{part}
		return w.TryBook(req)
	}
	for _, site := range []string{"bare", "nova"} {
		w.ExpectInvalid(try(models.Part{Site: site, Hosts: 1, Datasets: []string{"maps"}}), "parts[0].datasets", "cannot mount")
		w.ExpectInvalid(try(models.Part{Site: site, Hosts: 1, Fabric: "InfiniBand"}), "parts[0].fabric", "no InfiniBand card")
	}
	w.ExpectInvalid(try(models.Part{Site: "full", Instances: 1, Fabric: "infiniband"}), "parts[0].fabric", "goes to one machine")
	req := bookingtest.FromTomorrow(1, 1, 2)
	req.Parts = []models.Part{{Hosts: 1, Image: "debian", Fabric: "infiniband", Datasets: []string{"maps"}}}
	if site := w.MustBook(req).Seating[0].Part.Site; site != "full" {
		t.Errorf("it went to %s", site)
	}
}
