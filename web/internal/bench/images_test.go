//go:build bench

package bench

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/manual"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/pure/replay"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/runner"
	"github.com/berth-portal/berth/web/internal/apptest"
)

const (
	imageSize  = 2_000_000_000
	cloudHosts = 35
	atOnce     = 4
	linkRate   = 1_000_000_000 / 8
)

func cloud(hosts int) string {
	return fmt.Sprintf(`
sites: [{name: cloud, driver: local, local: {user: nobody}, images: {bandwidth: 1Gb/s, at_once: %d}, hosts: [{names: "c[1-%d]", cores: 8, memory: 32GiB}]}]
communities: [{name: c, members: %s, contracts: [{name: c-silver, default: true}]}]
`, atOnce, hosts, member(0))
}

// blankImage is a raw disk that takes no room until it is copied.
func blankImage(t *testing.T) *os.File {
	file := must.Get(os.Create(filepath.Join(t.TempDir(), "blank.raw")))
	t.Cleanup(func() { _ = file.Close() })
	if err := file.Truncate(imageSize); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestImagesMemory(t *testing.T) {
	in := apptest.Install(t, false)
	in.Admin(cloud(2), "apply", "-")
	portal := in.Serve()
	c, before := apptest.Client{Address: portal.Address, Token: in.Admin("", "token", member(0))}, peakMemory(portal.ID)

	began := time.Now()
	upload := must.Get(http.NewRequestWithContext(t.Context(), http.MethodPut, c.Address+"/api/v1/images/big?community=c", blankImage(t)))
	upload.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := http.DefaultClient.Do(upload)
	if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusCreated {
		t.Fatal(response, err)
	}
	uploaded := time.Now()
	body := fmt.Sprintf(`{"start": %q, "duration": "1h", "parts": [{"site": "cloud", "hosts": 2, "image": "big"}]}`, uploaded.Add(10*time.Minute).UTC().Format(time.RFC3339))
	if status, answer := c.Call(t, http.MethodPost, "/api/v1/bookings", body); status != http.StatusCreated {
		t.Fatalf("%d %s", status, answer)
	}
	apptest.Await(t, "both hosts have it", func() bool {
		return len(must.Get(filepath.Glob(in.Data+"/local/images/cloud/*/*"))) == 2 && !arriving(in.Data)
	})
	measured := fmt.Sprintf("peak from %s to %s; upload %v, staging %v", before, peakMemory(portal.ID), rounded(uploaded.Sub(began)), rounded(time.Since(uploaded)))
	report(t, "Uploading 2 GB, and staging it to 2 hosts", measured, "adds 100 MB")
}

func arriving(data string) bool {
	return len(must.Get(filepath.Glob(data+"/local/images/cloud/*/*.*"))) > 0
}

// simulatedLink is a site whose transfers share one link equally, a second at a time.
type simulatedLink struct {
	manual.Driver
	mutex sync.Mutex
	// left is the bytes that each transfer, which waits on its channel, has yet to move.
	left    map[chan struct{}]int
	arrived int
}

func (l *simulatedLink) Stage(ctx context.Context, c site.Copy, _ io.Reader) (bool, error) {
	done := make(chan struct{})
	l.mutex.Lock()
	l.left[done] = int(c.Version.Size)
	l.mutex.Unlock()
	select {
	case <-done:
		return false, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (l *simulatedLink) Unstage(context.Context, site.Copy, bool) error { return nil }

func (l *simulatedLink) carryASecond() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	transfers := len(l.left)
	for done := range l.left {
		l.left[done] -= (linkRate + transfers - 1) / transfers
		if l.left[done] <= 0 {
			delete(l.left, done)
			l.arrived++
			close(done)
		}
	}
}

// full reports whether as many transfers run as can, so that time may pass.
func (l *simulatedLink) full() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.left) > 0 && len(l.left) == min(atOnce, cloudHosts-l.arrived)
}

// simulation is the real booking service, runner and duty, on a fake clock.
type simulation struct {
	*schedulertest.World
	t       *testing.T
	link    *simulatedLink
	runner  *runner.Runner
	staging atomic.Bool
}

func simulate(t *testing.T) *simulation {
	w := schedulertest.New(t, cloud(cloudHosts)+fmt.Sprintf("images: [{name: big, source: %q}]", blankImage(t).Name()))
	s := &simulation{World: w, t: t, link: &simulatedLink{left: map[chan struct{}]int{}}}
	drivers := map[models.Driver]site.Driver{models.DriverLocal: s.link}
	s.runner = &runner.Runner{
		Store: w.Store, Calendar: w.Calendar, Clock: w.Clock, Drivers: drivers,
		SiteDuties: map[models.Duty]runner.SiteDuty{models.DutyStage: images.New(w.Store, w.Calendar, w.Clock, w.Disks).Stage(drivers, record.Evacuate)},
	}
	return s
}

func (s *simulation) runDue() {
	run := func(step models.Step) {
		if err := s.runner.Run(s.t.Context(), step.ID); err != nil {
			s.t.Error(err)
		}
	}
	for _, step := range must.Get(s.runner.Due(s.t.Context())) {
		if step.BookingID != 0 {
			run(step)
		} else if step.Duty == models.DutyStage && s.staging.CompareAndSwap(false, true) {
			go func() { run(step); s.staging.Store(false) }()
		}
	}
	s.settle()
}

func (s *simulation) settle() {
	for s.staging.Load() && !s.link.full() {
		time.Sleep(time.Millisecond)
	}
}

// wait books every host, and words how long after the time asked for they could be used.
func (s *simulation) wait(ahead models.Seconds) string {
	asked, sentBefore := s.Calendar.Now().Add(ahead), s.link.arrived
	request := models.Request{Start: asked, Duration: models.Minute, Parts: []models.Part{{Site: "cloud", Hosts: cloudHosts, Image: "big"}}}
	b := must.Get(booking.New(s.Store, s.Calendar).Book(s.t.Context(), s.Actor(member(0)), request, ""))
	for s.runDue(); !b.State.Final(); s.runDue() {
		s.Clock.Advance(time.Second)
		s.link.carryASecond()
		s.settle()
		b = must.Get(s.Store.BookingWithHolds(s.t.Context(), b.ID))
	}
	if b.State != models.Done {
		s.t.Fatalf("the booking is %s: %s", b.State, b.Reason)
	}
	return fmt.Sprintf("waits %d s, %d s past the start promised; %d transfers", b.StartedAt-asked, b.StartedAt-b.Start, s.link.arrived-sentBefore)
}

func TestImagesForecasts(t *testing.T) {
	for _, name := range []string{"KTH-SP2", "HPC2N-3k", "NASA-iPSC.raw", "MetaCentrum.raw"} {
		file := must.Get(os.Open(trace(t, name)))
		log := must.Get(replay.Read(file, 0))
		_ = file.Close()
		all := showings(t, replay.Comparison{Testbed: must.Get(models.ParseTestbed("images", "35", "1Gb/s", "2GB")), Jobs: log.Jobs, Processors: log.Processors})
		base, with, blind := all[0], all[1], all[2]
		report(t, "Bursts of "+name, fmt.Sprintf("wait %.1f s to %.1f s (%.2f); %.1f s placed blind; hits %d of %d; %.1f times the bytes",
			base.Wait, with.Wait, with.Wait/base.Wait, blind.Wait, with.Hits, with.Guessed, with.Moved/base.Moved), "0.50")
	}
}

func TestImagesPreDeployment(t *testing.T) {
	t.Run("ahead", func(t *testing.T) {
		report(t, "2 GB to 35 hosts, booked 2 h ahead", simulate(t).wait(2*models.Hour), "no wait")
	})
	t.Run("at once", func(t *testing.T) {
		s := simulate(t)
		report(t, "The same, wanted at once", s.wait(0), "")
		report(t, "Wanted at once again, cached", s.wait(0), "")
	})
}
