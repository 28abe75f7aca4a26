package statements_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/outages"
	"github.com/berth-portal/berth/scheduler/features/statements"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/runner"
)

const contract = "physics-silver"

type part struct {
	booking models.ID
	site    string
}

// troubledSites are slow, or fail, on cue.
type troubledSites struct {
	now              func() models.Time
	running          map[part]bool
	readyAt, failsAt map[part]models.Time
	crashed          map[models.ID]bool
}

func (s *troubledSites) Start(_ context.Context, w site.Work) error {
	s.running[part{w.BookingID, w.Site.Name}] = true
	return nil
}

func (s *troubledSites) Observe(_ context.Context, w site.Work) (models.Observation, error) {
	p := part{w.BookingID, w.Site.Name}
	seen := models.Observation{Present: s.running[p] && s.now() < s.readyAt[p], Ready: s.running[p] && s.now() >= s.readyAt[p]}
	if at, fails := s.failsAt[p]; fails && s.now() >= at {
		seen.Failure = "no power"
	}
	if s.crashed[w.BookingID] {
		seen.Finished, seen.Processes = true, []models.Process{{BookingID: w.BookingID, Part: w.Part, ExitCode: new(1)}}
	}
	return seen, nil
}

func (s *troubledSites) Stop(_ context.Context, w site.Work) (models.Observation, error) {
	delete(s.running, part{w.BookingID, w.Site.Name})
	return models.Observation{}, nil
}

// world counts time in seconds from an hour before the end of March.
type world struct {
	*testing.T
	*schedulertest.World
	zero             models.Time
	march, april     models.Month
	bookings         *booking.Service
	outages          *outages.Service
	statements       *statements.Service
	runner           *runner.Runner
	sites            *troubledSites
	member, operator models.Actor
}

// federation gives the contract other terms.
func federation(terms string) string {
	return strings.Replace(schedulertest.Federation, "prices:\n          core_hour: 1", strings.ReplaceAll(terms, "\n", "\n        "), 1)
}

func newWorld(t *testing.T, terms string) *world {
	t.Parallel()
	w := &world{T: t, World: schedulertest.New(t, federation(terms))}
	w.march = models.MonthOf(w.Calendar.Now())
	w.april, w.zero = w.march.Add(1), w.march.Span().End.Add(-models.Hour)
	w.bookings, w.outages, w.statements = booking.New(w.Store, w.Calendar), outages.New(w.Store, w.Calendar), statements.New(w.Store, w.Calendar)
	w.member, w.operator = w.Actor("member@example.org"), w.Actor("operator@example.org")
	w.sites = &troubledSites{w.Calendar.Now, map[part]bool{}, map[part]models.Time{}, map[part]models.Time{}, map[models.ID]bool{}}
	w.runner = &runner.Runner{Store: w.Store, Calendar: w.Calendar, Clock: w.Clock, Drivers: map[models.Driver]site.Driver{models.DriverManual: w.sites}}
	w.sleepUntil(-1)
	return w
}

func (w *world) at(second models.Seconds) models.Time { return w.zero.Add(second) }

func (w *world) span(from, to models.Seconds) models.Span {
	return models.Span{Start: w.at(from), End: w.at(to)}
}

// sleepUntil lets time pass with the workers stopped.
func (w *world) sleepUntil(second models.Seconds) {
	w.Clock.Advance(max(0, w.at(second).UTC().Sub(w.Clock.Now())))
}

func (w *world) runUntil(second models.Seconds) {
	for {
		step, err := w.Store.NextBookingStep(w.Context())
		if errors.Is(err, models.ErrNotFound) || must.Get(step, err).Due > w.at(second) {
			w.sleepUntil(second)
			return
		}
		w.sleepUntil(models.Seconds(step.Due - w.zero))
		must.Get(0, w.runner.Run(w.Context(), step.ID))
	}
}

// look has the runner look at a booking now.
func (w *world) look(b *models.Booking) {
	must.Get(0, w.Store.WakeBooking(w.Context(), b.ID, w.Calendar.Now()))
	w.runUntil(models.Seconds(w.Calendar.Now() - w.zero))
}

// book takes a host at each site that is named, and one of each pool. North's has 32 cores and south's 16.
func (w *world) book(from, to models.Seconds, what ...string) *models.Booking {
	return must.Get(w.bookings.Book(w.Context(), w.member, w.request(from, to, what...), ""))
}

func (w *world) request(from, to models.Seconds, what ...string) models.Request {
	req := models.Request{Start: w.at(from), Duration: to - from, Pools: map[string]int{}}
	for _, name := range what {
		if name == "north" || name == "south" {
			req.Parts = append(req.Parts, models.Part{Site: name, Hosts: 1})
		} else {
			req.Pools[name] = 1
		}
	}
	return req
}

func (w *world) inventory() *models.Inventory {
	return must.Get(w.Calendar.Snapshot(w.Context())).Inventory
}

// outageOf is of a whole site, or a pool.
func (w *world) outageOf(name string, span models.Span) *models.Outage {
	if pool := w.inventory().PoolNamed(name); pool != nil {
		return &models.Outage{PoolID: pool.ID, Span: span, Reason: "Down"}
	}
	return &models.Outage{SiteID: w.inventory().SiteNamed(name).ID, Span: span, Reason: "Down"}
}

// save checks that the preview tells the truth.
func (w *world) save(o *models.Outage) (credited models.Credits, err error) {
	w.Helper()
	preview, _ := w.outages.Preview(w.Context(), w.operator, *o)
	var promised models.Credits
	for _, r := range preview {
		if r.State.Final() {
			promised += r.Credit()
		}
	}
	if credited, err = w.outages.Save(w.Context(), w.operator, o); credited != promised {
		w.Fatalf("the preview promised %s, and %s was credited", promised, credited)
	}
	return credited, err
}

func (w *world) statement(month models.Month) *display.Statement {
	return must.Get(w.statements.Statement(w.Context(), w.member, contract, month, 0))
}

// balanced checks the audit, and that the statements and the sites' revenue each add up to what is used.
func (w *world) balanced() *models.Contract {
	w.Helper()
	if report := audit.Check(must.Get(w.Store.AllRows(w.Context())), w.Calendar.Now()); report.Breaches != nil {
		w.Fatal(report.Breaches)
	}
	var stated, earned models.Credits
	for month := w.march; month <= models.MonthOf(w.Calendar.Now()); month = month.Add(1) {
		s := w.statement(month)
		for _, line := range must.All(w.statements.Lines(w.Context(), s)) {
			stated += line.Used
		}
		if s.Opening+s.Net() != stated {
			w.Fatalf("%s closes at %s, and the lines so far come to %s", month, s.Opening+s.Net(), stated)
		}
	}
	for _, net := range w.revenue() {
		earned += net
	}
	c := must.Get(w.Store.ContractNamed(w.Context(), contract))
	if stated != c.Used || earned != c.Used {
		w.Fatalf("%s is used, the statements have %s and the sites %s", c.Used, stated, earned)
	}
	return c
}

func (w *world) revenue() map[string]models.Credits {
	net := map[string]models.Credits{}
	for _, s := range must.Get(w.statements.Revenue(w.Context(), w.operator, models.PerYear.Around(w.zero))) {
		name := "federation"
		if s.Site != nil {
			name = s.Site.Name
		}
		for _, m := range s.Months {
			net[name] += m.Net()
		}
	}
	return net
}
