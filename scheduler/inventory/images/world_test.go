package images_test

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/local"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/scheduler/site"
)

// Each host's cache takes two of the images.
const lab = `sites: [{name: lab, driver: local, local: {user: apps}, images: {cache: 48KiB, at_once: 2, ahead: 1h},
  hosts: [{names: "l[1-3]", cores: 2, memory: 2GiB}]}]`

// watchedSite is the real local driver, whose transfers are listed and can be hindered.
type watchedSite struct {
	local.Driver
	// hinder, if set, comes before each transfer.
	hinder func(ctx context.Context, c site.Copy, content io.Reader) error
	// requests makes it a site that tells no more than that it was asked.
	requests bool

	mutex sync.Mutex
	calls []string
}

func (s *watchedSite) Stage(ctx context.Context, c site.Copy, content io.Reader) (bool, error) {
	s.mutex.Lock()
	s.calls = append(s.calls, c.Version.Image+">"+c.Host.Name)
	s.mutex.Unlock()
	if s.hinder != nil {
		if err := s.hinder(ctx, c, content); err != nil {
			return false, err
		}
	}
	_, err := s.Driver.Stage(ctx, c, content)
	return s.requests, err
}

type world struct {
	*testing.T
	*schedulertest.World
	images *images.Service
	site   *watchedSite
	lab    models.ID
	zero   models.Time
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{T: t, World: schedulertest.New(t, schedulertest.Federation), site: &watchedSite{Driver: local.Driver{Folder: t.TempDir()}}}
	w.Apply(lab)
	for _, name := range []string{"a", "b", "c"} {
		w.AddImage(name, diskstest.QCOW2(name))
	}
	w.images = images.New(w.Store, w.Calendar, w.Clock, w.Disks)
	w.lab, w.zero = w.stock().SiteNamed("lab").ID, w.Calendar.Now()
	return w
}

func (w *world) stock() *models.Inventory {
	return must.Get(w.Calendar.Snapshot(w.Context())).Inventory
}

func (w *world) hosts(list string) models.HostSet {
	return must.Get(sites.FindHosts(w.stock(), w.stock().Site(w.lab), "", list))
}

func (w *world) book(image string, hosts int, start models.Seconds) *models.Booking {
	request := models.Request{Start: w.zero.Add(start), Duration: models.Minute, Parts: []models.Part{{Site: "lab", Hosts: hosts, Image: image}}}
	return must.Get(booking.New(w.Store, w.Calendar).Book(w.Context(), w.Actor("member@example.org"), request, ""))
}

func (w *world) reread(b *models.Booking) *models.Booking {
	return must.Get(w.Store.BookingWithHolds(w.Context(), b.ID))
}

func (w *world) order(order models.CopyOrder, version, hosts string) {
	must.Get(w.images.Order(w.Context(), models.System(), w.lab, order, version, w.hosts(hosts)))
}

func (w *world) duty(ctx context.Context) (models.Time, error) {
	return w.images.Stage(map[models.Driver]site.Driver{models.DriverLocal: w.site}, record.Evacuate)(ctx, w.lab)
}

func (w *world) stage() (next models.Time) { return must.Get(w.duty(w.Context())) }

func (w *world) setClock(t models.Time) { w.Clock.Advance(t.UTC().Sub(w.Clock.Now())) }

// tickUntil lets a duty that is busy in another goroutine listen, until something holds.
func (w *world) tickUntil(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		w.Clock.Advance(20 * time.Millisecond)
		if time.Now().After(deadline) {
			w.Fatalf("gave up waiting until %s", what)
		}
	}
}

// expectSent takes the transfers since it was last called, in any order.
func (w *world) expectSent(want string) {
	w.Helper()
	if got := strings.Join(slices.Sorted(slices.Values(w.site.calls)), " "); got != want {
		w.Errorf("sent %q, want %q", got, want)
	}
	w.site.calls = nil
}

// expectHeld compares the hosts' folders with what is wanted, and with what a process that loads the calendar anew counts on.
func (w *world) expectHeld(want string) {
	w.Helper()
	var onDisk []string
	for _, path := range must.Get(filepath.Glob(w.site.Folder + "/images/lab/*/*")) {
		name := filepath.Base(path)
		if versions := w.stock().VersionsOf(name); versions != nil {
			name = versions[0].Image
		}
		onDisk = append(onDisk, filepath.Base(filepath.Dir(path))+":"+name)
	}
	lists := map[string][]string{"on disk": onDisk, "counted": w.counted(w.Calendar), "loaded": w.counted(calendar.New(w.Store, w.Clock))}
	for where, list := range lists {
		if got := strings.Join(slices.Sorted(slices.Values(list)), " "); got != want {
			w.Errorf("%s: %q, want %q", where, got, want)
		}
	}
}

func (w *world) counted(cal *calendar.Calendar) (copies []string) {
	snapshot := must.Get(cal.Snapshot(w.Context()))
	for _, image := range snapshot.Inventory.Images {
		for _, version := range image.Versions {
			for _, host := range snapshot.Inventory.HostNames(snapshot.Cached(version.ID)) {
				copies = append(copies, host+":"+image.Name)
			}
		}
	}
	return copies
}
