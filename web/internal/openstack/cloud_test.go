//go:build full

package openstack

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"

	"github.com/berth-portal/berth/jobs/drivers/openstack"
	"github.com/berth-portal/berth/jobs/drivers/openstack/openstacktest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
)

type object = map[string]any

var (
	host1, host2 = models.Host{Name: "host1"}, models.Host{Name: "host2"}
	bothHosts    = []models.Host{host1, host2}
	small        = models.Size{Cores: 2, Memory: 512 * models.MiB}
	disk         = bytes.Repeat([]byte("a disk. "), 1<<15)
)

// bed is a site with a mark of its own, so that tests can share the cloud.
type bed struct {
	*testing.T
	*openstacktest.Cloud
	site    models.Site
	version models.ImageVersion
	driver  *openstack.Driver
}

func newBed(t *testing.T) *bed {
	digest := sha256.Sum256(disk)
	b := &bed{T: t, Cloud: openstacktest.Shared(t), driver: new(openstack.Driver)}
	b.site = models.Site{Name: "cloud", Mark: strings.ToLower(rand.Text()[:8]), Driver: models.DriverOpenStack}
	b.site.Settings.OpenStack = models.OpenStackSettings{Cloud: openstacktest.Name, CloudsFile: b.File, GPUAlias: "gpu"}
	b.version = models.ImageVersion{ID: 1, Image: "tiny", Number: 1, Digest: hex.EncodeToString(digest[:]), Format: models.Raw, Size: models.Bytes(len(disk))}
	t.Cleanup(func() {
		for _, s := range b.servers("") {
			// Nova deletes in the background, so one that was listed may have gone by now.
			err := servers.Delete(context.WithoutCancel(t.Context()), b.Nova, s.ID).ExtractErr()
			if !gophercloud.ResponseCodeIs(err, http.StatusNotFound) {
				must.OK(b, err)
			}
		}
	})
	return b
}

func (b *bed) copyOn(host models.Host) site.Copy {
	return site.Copy{Site: b.site, Host: host, Version: b.version}
}

// work has a small instance on each host, and its image in Glance.
func (b *bed) work(hosts ...models.Host) site.Work {
	_, err := b.driver.Stage(b.Context(), b.copyOn(hosts[0]), bytes.NewReader(disk))
	must.OK(b, err)
	work := site.Work{Site: b.site, BookingID: 7, UID: rand.Text(), Image: &b.version, Guest: site.Guest{Login: "debian"}}
	for rank, host := range hosts {
		work.Slots = append(work.Slots, site.Slot{Rank: rank, Host: host, Size: small})
	}
	return work
}

// drive starts the work over and over, as the runner does, until it is as wanted.
func (b *bed) drive(work site.Work, what string, wanted func(models.Observation) bool) (seen models.Observation) {
	b.Helper()
	await(b.T, what, func() bool {
		must.OK(b, b.driver.Start(b.Context(), work))
		var err error
		seen, err = b.driver.Observe(b.Context(), work)
		must.OK(b, err)
		return wanted(seen)
	})
	return seen
}

func ready(seen models.Observation) bool { return seen.Ready }

// servers asks Nova for the site's, or for one booking's.
func (b *bed) servers(uid string) (list []servers.Server) {
	for marker := ""; ; marker = "&marker=" + list[len(list)-1].ID {
		var page struct{ Servers []servers.Server }
		openstacktest.Call(b, b.Nova, "GET", "servers/detail?name=berth-"+b.site.Mark+"-"+uid+marker, nil, &page)
		list = append(list, page.Servers...)
		if len(page.Servers) < 3 {
			return list
		}
	}
}

func (b *bed) images() []object {
	var page struct{ Images []object }
	openstacktest.Call(b, b.Glance, "GET", "images?tag=berth-"+b.site.Mark, nil, &page)
	return page.Images
}

// others counts the site's flavours and aggregates.
func (b *bed) others() (n int) {
	var lists struct{ Flavors, Aggregates []struct{ Name string } }
	openstacktest.Call(b, b.Nova, "GET", "flavors?is_public=none", nil, &lists)
	openstacktest.Call(b, b.Nova, "GET", "os-aggregates", nil, &lists)
	for _, thing := range append(lists.Flavors, lists.Aggregates...) {
		n += strings.Count(thing.Name, b.site.Mark)
	}
	return n
}

// setService changes a host's compute service until the test ends, or until undo is called.
func (b *bed) setService(host string, change object) (undo func()) {
	var list struct{ Services []struct{ ID string } }
	openstacktest.Call(b, b.Nova, "GET", "os-services?binary=nova-compute&host="+host, nil, &list)
	path := "os-services/" + list.Services[0].ID
	openstacktest.Call(b, b.Nova, "PUT", path, change, nil)
	undo = func() {
		openstacktest.Call(b, b.Nova, "PUT", path, object{"status": "enabled", "forced_down": false}, nil)
	}
	b.Cleanup(undo)
	return undo
}

func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(500 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
