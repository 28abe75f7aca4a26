package datasets_test

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/jobs/drivers/manual"
	"github.com/berth-portal/berth/jobs/movers"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/runner"
)

// The catalogue's sizes are far above the files', so that transfers hold the links for a while: 1002 s from
// east, and 2002 s from west. Only "work" can stage, and has room for two.
const federation = `
sites:
  - {name: east, operators: [east@example.org], hosts: [{names: "e[1-2]", cores: 4, memory: 8GiB}], data: {roots: [ROOT/east]}}
  - {name: west, hosts: [{names: "w[1-3]", cores: 4, memory: 8GiB}]}
  - name: work
    hosts: [{names: "k[1-6]", cores: 4, memory: 8GiB}]
    data: {folder: ROOT/work, space: 200GB, read_rate: 1TB, ahead: 1h, transfer: [cp, -R, "{source}", "{target}"]}
pools:
  - {name: east-work, kind: link, between: [east, work], size: 800}
  - {name: west-work, kind: link, between: [west, work], size: 400}
datasets:
  - {name: a, size: 90GB, replicas: [{site: east, path: ROOT/east/a}]}
  - {name: b, size: 90GB, replicas: [{site: east, path: ROOT/east/b}, {site: west, path: ROOT/west/b}]}
  - {name: c, size: 90GB, owner: physics, replicas: [{site: east, path: ROOT/east/c}]}
communities:
  - {name: physics, admins: [lead@example.org], members: [member@example.org], contracts: [{name: physics-silver, default: true}, {name: physics-bronze, tier: bronze}]}
  - {name: biology, members: [other@example.org], contracts: [{name: biology-silver}]}
`

const hour = models.Hour

type world struct {
	*testing.T
	*schedulertest.World
	datasets *datasets.Service
	bookings *booking.Service
	runner   *runner.Runner
	root     string
	zero     models.Time
}

// newWorld audits the book when the test is over.
func newWorld(t *testing.T, files ...string) *world {
	t.Parallel()
	w := &world{T: t, World: schedulertest.New(t, ""), root: t.TempDir()}
	for _, replica := range []string{"east/a", "east/b", "west/b", "east/c"} {
		w.write(replica+"/events/first", "the events of "+filepath.Base(replica))
	}
	for _, file := range append([]string{federation}, files...) {
		w.apply(file)
	}
	w.datasets, w.bookings = datasets.New(w.Store, w.Calendar, w.Clock, movers.Shell{}), booking.New(w.Store, w.Calendar)
	w.runner = &runner.Runner{
		Store: w.Store, Calendar: w.Calendar, Clock: w.Clock, Drivers: map[models.Driver]site.Driver{models.DriverManual: manual.Driver{}},
		SiteDuties: map[models.Duty]runner.SiteDuty{models.DutyData: w.datasets.Stage},
	}
	w.zero = w.Calendar.Now()
	t.Cleanup(w.audit)
	return w
}

func equal[T comparable](w *world, what string, got, want T) {
	w.Helper()
	if got != want {
		w.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (w *world) says(err error, words string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		w.Fatalf("got %v, want %q", err, words)
	}
}

func (w *world) audit() {
	w.Helper()
	if report := audit.Check(must.Get(w.Store.AllRows(context.Background())), w.Calendar.Now()); report.Breaches != nil {
		w.Errorf("the audit found %v", report.Breaches)
	}
}

func (w *world) apply(file string) models.InventoryReport {
	w.Helper()
	return w.Apply(strings.ReplaceAll(file, "ROOT", w.root))
}

func (w *world) write(name, content string) {
	path := filepath.Join(w.root, name)
	must.OK(w, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
}

func (w *world) stock() *models.Inventory {
	return must.Get(w.Calendar.Snapshot(w.Context())).Inventory
}

// reading asks for an hour on a host, so long after the clock's first second.
func (w *world) reading(site string, after models.Seconds, names ...string) models.Request {
	return models.Request{Start: w.zero.Add(after), Duration: hour, Parts: []models.Part{{Site: site, Hosts: 1, Datasets: names}}}
}

func (w *world) try(req models.Request) (*models.Booking, error) {
	return w.bookings.Book(w.Context(), w.Actor("member@example.org"), req, "")
}

func (w *world) book(req models.Request) *models.Booking {
	w.Helper()
	b, err := w.try(req)
	must.OK(w, err)
	w.audit()
	return b
}

func (w *world) refusal(req models.Request) *models.Refusal {
	w.Helper()
	_, err := w.try(req)
	refusal, refused := errors.AsType[*models.Refusal](err)
	if !refused {
		w.Fatalf("got %v, want a refusal", err)
	}
	return refusal
}

// fill books all of a site's hosts from now on.
func (w *world) fill(site string, length models.Seconds) {
	hosts := w.stock().HostsAt(w.stock().SiteNamed(site).ID).Len()
	w.book(models.Request{Start: w.Calendar.Now(), Duration: length, Parts: []models.Part{{Site: site, Hosts: hosts}}})
}

func (w *world) reread(b *models.Booking) *models.Booking {
	return must.Get(w.bookings.Get(w.Context(), models.System(), b.ID))
}

func (w *world) history(b *models.Booking) string {
	var lines []string
	for _, event := range must.Get(w.bookings.History(w.Context(), models.System(), b.ID)) {
		lines = append(lines, event.What)
	}
	return strings.Join(lines, "\n")
}

func (w *world) expectHistory(b *models.Booking, lines ...string) {
	w.Helper()
	rest := w.history(b)
	for _, line := range lines {
		var found bool
		if _, rest, found = strings.Cut(rest, line); !found {
			w.Fatalf("%q is not next in:\n%s", line, w.history(b))
		}
	}
}

// runUntil is a worker. It takes each step of a booking or of the data at its stored time, so what wakes nobody is never done.
func (w *world) runUntil(after models.Seconds) {
	w.Helper()
	for end := w.zero.Add(after); ; {
		steps := must.Get(w.Store.DueSteps(w.Context(), "", end, 100))
		slices.SortFunc(steps, func(a, b models.Step) int { return cmp.Or(cmp.Compare(a.Due, b.Due), cmp.Compare(a.ID, b.ID)) })
		i := slices.IndexFunc(steps, func(s models.Step) bool { return s.BookingID != 0 || s.Duty == models.DutyData })
		if i < 0 {
			w.setClock(end)
			return
		}
		w.setClock(steps[i].Due)
		must.OK(w, w.runner.Run(w.Context(), steps[i].ID))
	}
}

func (w *world) setClock(t models.Time) { w.Clock.Advance(max(0, t.UTC().Sub(w.Clock.Now()))) }

func (w *world) staged(name string) string {
	return w.stock().DatasetNamed(name).PathAt(w.stock().SiteNamed("work"))
}

// expectStaged compares the site's folder with what is wanted, and with what a process that loads the calendar anew counts on.
func (w *world) expectStaged(want string) {
	w.Helper()
	work := w.stock().SiteNamed("work")
	var onDisk, counted []string
	for _, path := range must.Get(filepath.Glob(work.StagingFolder() + "/*")) {
		name := filepath.Base(path)
		if content, _ := os.ReadFile(path + "/events/first"); string(content) != "the events of "+name {
			name += " (wrong)"
		}
		onDisk = append(onDisk, name)
	}
	loaded := must.Get(calendar.New(w.Store, w.Clock).Snapshot(w.Context()))
	for _, name := range []string{"a", "b", "c"} {
		if of := (models.CopyOf{Dataset: name, SiteID: work.ID}); loaded.Stocked(of) && must.Get(w.Calendar.Snapshot(w.Context())).Stocked(of) {
			counted = append(counted, name)
		}
	}
	equal(w, "on disk", strings.Join(onDisk, " "), want)
	equal(w, "counted on", strings.Join(counted, " "), want)
}

// freeOnLink gives the Mb/s of the link from east.
func (w *world) freeOnLink(span models.Span) int {
	return must.Get(w.Calendar.Snapshot(w.Context())).FreeInPool(*w.stock().PoolNamed("east-work"), span)
}
