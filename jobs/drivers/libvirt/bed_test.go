//go:build full

package libvirt_test

import (
	"bytes"
	"crypto/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/jobs/drivers/libvirt"
	"github.com/berth-portal/berth/jobs/drivers/libvirt/libvirttest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
)

// bed is some real hosts that hold an image, and work with a slot on each.
type bed struct {
	*testing.T
	driver libvirt.Driver
	clock  *clockwork.FakeClock
	hosts  []*libvirttest.Host
	image  libvirttest.Image
	work   site.Work
}

func emptyBed(t *testing.T, image libvirttest.Image, hosts ...*libvirttest.Host) *bed {
	b := &bed{T: t, clock: clockwork.NewFakeClock(), hosts: hosts, image: image}
	b.driver = libvirt.Driver{Clock: b.clock}
	b.work = site.Work{Site: models.Site{Name: "cloud", Mark: "mark", Driver: models.DriverLibvirt}, BookingID: 7, UID: rand.Text(), Image: &image.Version}
	b.work.Site.Settings.Libvirt = models.LibvirtSettings{DomainType: "qemu", Pool: "default", ReadyText: "BOOT-OK"}
	for rank, h := range hosts {
		b.work.Slots = append(b.work.Slots, site.Slot{Rank: rank, Host: h.Model(), Size: models.Size{Cores: 1, Memory: 192 * models.MiB}})
	}
	return b
}

func newBed(t *testing.T, image libvirttest.Image, names ...string) *bed {
	var hosts []*libvirttest.Host
	for _, name := range names {
		hosts = append(hosts, libvirttest.Start(t, name))
	}
	b := emptyBed(t, image, hosts...)
	for i := range hosts {
		must.OK(b, b.stage(i))
	}
	return b
}

func sectorBed(t *testing.T, names ...string) *bed {
	return newBed(t, libvirttest.Sector(t, models.QCOW2), names...)
}

func (b *bed) settings() *models.LibvirtSettings { return &b.work.Site.Settings.Libvirt }

func (b *bed) models() (hosts []models.Host) {
	for _, h := range b.hosts {
		hosts = append(hosts, h.Model())
	}
	return hosts
}

func (b *bed) copy(host int) site.Copy {
	return site.Copy{Site: b.work.Site, Host: b.hosts[host].Model(), Version: b.image.Version}
}

func (b *bed) stage(host int) error {
	_, err := b.driver.Stage(b.Context(), b.copy(host), bytes.NewReader(b.image.Content))
	return err
}

// another is a bed on the same hosts, with another booking's work.
func (b *bed) another() *bed {
	other := *b
	other.work.UID, other.work.Slots = rand.Text(), slices.Clone(b.work.Slots)
	return &other
}

func (b *bed) boot() models.Observation {
	b.Helper()
	must.OK(b, b.driver.Start(b.Context(), b.work))
	return b.until("it is ready", func(o models.Observation) bool { return o.Ready })
}

func (b *bed) observe() models.Observation {
	b.Helper()
	seen, err := b.driver.Observe(b.Context(), b.work)
	must.OK(b, err)
	return seen
}

func (b *bed) until(what string, condition func(models.Observation) bool) (seen models.Observation) {
	b.Helper()
	defer func() {
		if b.Failed() {
			b.Logf("last seen: %+v", seen)
		}
	}()
	await(b.T, what, func() bool {
		seen = b.observe()
		return condition(seen)
	})
	return seen
}

func (b *bed) untilState(state models.MachineState) models.Machine {
	b.Helper()
	return b.until("it is "+string(state), func(o models.Observation) bool { return o.Machines[0].State == state }).Machines[0]
}

func (b *bed) stop() (last models.Observation) {
	b.Helper()
	await(b.T, "it is gone", func() bool {
		var err error
		last, err = b.driver.Stop(b.Context(), b.work)
		must.OK(b, err)
		return !last.Present
	})
	return last
}

func (b *bed) survey() site.Survey {
	b.Helper()
	survey, err := b.driver.Survey(b.Context(), b.work.Site, b.models())
	must.OK(b, err)
	return survey
}

func (b *bed) expectOnlyImages(hosts ...*libvirttest.Host) {
	b.Helper()
	for _, h := range hosts {
		if left := slices.DeleteFunc(append(h.Guests(), h.Files()...), has("-image-")); len(left) > 0 {
			b.Fatalf("%s still has %q", h.Name, left)
		}
	}
}

func (b *bed) expectIn(text string, parts ...string) {
	b.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func has(part string) func(string) bool {
	return func(name string) bool { return strings.Contains(name, part) }
}

func count(names []string, part string) int {
	return len(names) - len(slices.DeleteFunc(slices.Clone(names), has(part)))
}

func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came to be that %s", what)
		}
	}
}
