package comparisons

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/jobs/drivers/manual"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/runner"
)

type world struct {
	*testing.T
	*schedulertest.World
	*Service
	operator models.Actor
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := schedulertest.New(t, schedulertest.Federation)
	return &world{t, w, New(w.Store, w.Calendar, t.TempDir()), w.Actor("operator@example.org")}
}

// jobs is a log of so many jobs, all submitted at once, that each fill the machine for a minute.
func jobs(n int) io.Reader {
	return strings.NewReader("; MaxProcs: 2\n" + strings.Repeat("1 0 0 60 2 -1 -1 2 60 -1 1 1 1 -1 -1 -1 -1 -1\n", n))
}

func (w *world) upload(file io.Reader) (*models.Replay, error) {
	return w.Ask(w.Context(), w.operator, Request{File: file, FileName: "log.swf", Policies: []models.Policy{models.FCFS, models.EASY}})
}

// work takes the steps that are due, as a worker would.
func (w *world) work() {
	r := &runner.Runner{
		Store: w.Store, Calendar: w.Calendar, Clock: w.Clock, Drivers: map[models.Driver]site.Driver{models.DriverManual: manual.Driver{}},
		Duties: map[models.Duty]runner.Duty{models.DutyReplay: {Every: models.Hour, Run: w.Service.Run}},
	}
	for _, step := range must.Get(r.Due(w.Context())) {
		if step.BookingID != 0 || step.Duty == models.DutyReplay {
			must.Get(0, r.Run(w.Context(), step.ID))
		}
	}
}

func (w *world) result(r *models.Replay) *models.Replay {
	w.work()
	return must.Get(w.Get(w.Context(), w.operator, r.ID))
}

func (w *world) expectFiles(n int) {
	w.Helper()
	if files := must.Get(os.ReadDir(w.uploads.folder)); len(files) != n {
		w.Errorf("the folder has %v, want %d files", files, n)
	}
}

func TestABadLogHoldsUpNoOtherAndNeitherIsKept(t *testing.T) {
	w := newWorld(t)
	bad, good := must.Get(w.upload(io.MultiReader(jobs(1), strings.NewReader("2 0\n")))), must.Get(w.upload(jobs(3)))
	w.expectFiles(2)
	if r := w.result(bad); !r.Finished || !strings.HasPrefix(r.Error, "line 3: ") {
		t.Errorf("%+v", r)
	}
	if r := w.result(good); !r.Finished || r.Processors != 2 || len(r.Trials) != 2 || r.Trials[1].MeanWait != 60 || r.Trials[1].Waits[100] != 120 {
		t.Errorf("%+v", r)
	}
	w.expectFiles(0)
}

func TestAnUploadThatIsTooLargeOrBreaksOffLeavesNothing(t *testing.T) {
	w := newWorld(t)
	w.uploads.limit = 1024
	for want, file := range map[string]io.Reader{"is over 1KiB": jobs(30), "did not arrive whole": iotest.ErrReader(io.ErrUnexpectedEOF)} {
		if _, err := w.upload(file); !errors.As(err, new(models.Invalid)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %s", err, want)
		}
	}
	w.expectFiles(0)
}

func TestAFileThatADeadProcessLeftIsSwept(t *testing.T) {
	w := newWorld(t)
	for _, age := range []time.Duration{time.Hour, 25 * time.Hour} {
		stray, _, keepErr := w.uploads.keep(jobs(1), w.Quotas, disks.Room{})
		must.Get(0, os.Chtimes(w.uploads.path(must.Get(stray, keepErr)), time.Time{}, w.Clock.Now().Add(-age)))
	}
	must.Get(0, w.Service.Run(t.Context()))
	w.expectFiles(1)
}

// eventful is a clock on which something happens whenever it is read.
type eventful struct {
	clockwork.Clock
	happen func()
}

func (c eventful) Now() time.Time { c.happen(); return c.Clock.Now() }

func (w *world) runWhile(happen func()) {
	must.Get(0, New(w.Store, calendar.New(w.Store, eventful{w.Clock, happen}), w.uploads.folder).Run(w.Context()))
}

func TestARunShowsProgressAndStopsWhenDeleted(t *testing.T) {
	w := newWorld(t)
	asked, most := must.Get(w.upload(jobs(1000))), 0
	w.runWhile(func() {
		w.Clock.Advance(time.Second)
		if r, err := w.Get(t.Context(), w.operator, asked.ID); err == nil && len(r.Trials) == 1 {
			most = r.Percent
			must.Get(0, w.Delete(t.Context(), w.operator, r.ID))
		}
	})
	if left := must.Get(w.List(t.Context(), w.operator)); most != 50 || len(left) != 0 {
		t.Errorf("deleted at %d%%, leaving %+v", most, left)
	}
	w.expectFiles(0)
}

func TestARunThatTakesTooLongIsStopped(t *testing.T) {
	w := newWorld(t)
	asked := must.Get(w.upload(jobs(1000)))
	w.runWhile(func() { w.Clock.Advance(6 * time.Minute) })
	if r := w.result(asked); len(r.Trials) != 1 || !strings.Contains(r.Error, "stopped after 1h") {
		t.Errorf("%d trials: %s", len(r.Trials), r.Error)
	}
}

func TestAHistoryIsTheBookingsThatRanAtTheSite(t *testing.T) {
	w := newWorld(t)
	ask := Request{Site: "south", Policies: []models.Policy{models.EASY}}
	if r := w.result(must.Get(w.Ask(t.Context(), w.operator, ask))); !strings.Contains(r.Error, "no booking has run") {
		t.Errorf("%+v", r)
	}
	bookings, member, start := booking.New(w.Store, w.Calendar), w.Actor("member@example.org"), w.Calendar.Now().Add(models.Hour)
	book := func(hours models.Seconds, parts ...models.Part) models.ID {
		return must.Get(bookings.Book(t.Context(), member, models.Request{Start: start, Duration: hours * models.Hour, Parts: parts}, "")).ID
	}
	released := book(5, models.Part{Site: "south", Hosts: 2}, models.Part{Site: "north", Hosts: 1})
	book(2, models.Part{Site: "south", Hosts: 1}, models.Part{Site: "south", Instances: 2, Size: models.Size{Cores: 3, Memory: models.GiB}})
	book(1, models.Part{Site: "north", Hosts: 1})
	for hour := range 4 {
		w.Clock.Advance(time.Hour)
		if hour == 1 {
			must.Get(bookings.Cancel(t.Context(), member, released))
		}
		w.work()
	}
	r := must.Get(w.Ask(t.Context(), w.operator, ask))
	log, got := must.Get(w.history(t.Context(), r.SiteID, 0)), ""
	for _, j := range log.Jobs {
		got += fmt.Sprintf("%d cores at %d for %s of %s; ", j.Width, j.Submitted-start, j.Run, j.Estimate)
	}
	if got != "32 cores at 0 for 1h of 5h; 22 cores at 0 for 2h of 2h; " || log.Processors != 64 {
		t.Errorf("%son %d", got, log.Processors)
	}
	ask.Processors = 32
	r = w.result(must.Get(w.Ask(t.Context(), w.operator, ask)))
	if r.Trials[0].MaxWait != models.Hour {
		t.Errorf("on half the site: %+v", r.Trials[0].Measures)
	}
}
