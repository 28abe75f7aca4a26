// Package agenda reads the calendar for people: what is booked, what is closed
// and what is free. Bookings that the reader may not see leave it only as bare
// busy stretches. It writes nothing, and knows nothing of how it is drawn.
package agenda

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

const (
	// maxSpan is six weeks, which a month's grid can show, and a change of the clocks.
	maxSpan  = 43 * models.Day
	maxSteps = 200
)

// Service reads the calendar.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{st, cal} }

// Choices gives what can be booked, and the communities that the actor sees.
func (s *Service) Choices(ctx context.Context, actor models.Actor) (display.Choices, error) {
	snapshot, err := s.snapshotFor(ctx, actor)
	if err != nil {
		return display.Choices{}, err
	}
	communities, err := s.store.Communities(ctx)
	communities = slices.DeleteFunc(communities, func(c models.Community) bool { return !actor.Sees(c.ID) })
	return display.Choices{Inventory: snapshot.Inventory, Communities: communities}, err
}

// Read gives a bounded part of the calendar. Others' bookings and maintenance
// are shown only while they have not ended, since only then are they in anyone's way.
func (s *Service) Read(ctx context.Context, actor models.Actor, filter display.AgendaFilter) (*display.Agenda, error) {
	r, err := s.begin(ctx, actor, filter)
	if err != nil {
		return nil, err
	}
	agenda := new(display.Agenda)
	if agenda.Bookings, agenda.Crowded, err = s.bookings(ctx, r); err != nil {
		return nil, err
	}
	if agenda.Bookings, err = s.withChosenBooking(ctx, r, agenda.Bookings); err != nil {
		return nil, err
	}
	r.arrange(agenda.Bookings)
	agenda.Rows, agenda.Pages = r.page, r.pages
	maintenance, err := s.store.MaintenanceDuring(ctx, r.ahead)
	if err != nil {
		return nil, err
	}
	agenda.Closures = r.closures(maintenance)
	if filter.Community == "" {
		agenda.Busy = r.busy(agenda.Bookings)
	}
	if filter.Step != 0 {
		agenda.Capacity, err = r.capacity(filter.Step)
	}
	return agenda, err
}

// Capacity says how much is free in each step of the filter's span, from the one that is now passing.
func (s *Service) Capacity(ctx context.Context, actor models.Actor, filter display.AgendaFilter, step models.Seconds) (*display.Capacity, error) {
	r, err := s.begin(ctx, actor, filter)
	if err != nil {
		return nil, err
	}
	return r.capacity(step)
}

func (r *reading) capacity(step models.Seconds) (*display.Capacity, error) {
	if step <= 0 || r.During.Length()/step > maxSteps {
		return nil, models.InvalidField("step", "use a step that divides the span into at most %d", maxSteps)
	}
	passed := r.ahead.Start - r.During.Start
	capacity := &display.Capacity{
		Span: models.Span{Start: r.ahead.Start - passed%models.Time(step), End: r.During.End},
		Step: step, Rows: r.page, Pages: r.pages, Free: make([][]int, len(r.page)),
	}
	for start := capacity.Start; start < capacity.End && r.ahead.Length() > 0; start = start.Add(step) {
		for i, row := range r.page {
			capacity.Free[i] = append(capacity.Free[i], r.free(row, models.SpanOf(start, step).Within(r.ahead)))
		}
	}
	return capacity, nil
}

// reading is one person's look at one snapshot.
type reading struct {
	display.AgendaFilter
	actor    models.Actor
	snapshot *plan.Snapshot
	now      models.Time
	// ahead is the part of the span that has not passed, for which the snapshot is true. It may be empty.
	ahead      models.Span
	rows, page []display.AgendaRow
	pages      int
	// near remembers what holdsNear has found, by site and by pool.
	near map[[2]models.ID][]*models.Hold
}

func (s *Service) begin(ctx context.Context, actor models.Actor, filter display.AgendaFilter) (*reading, error) {
	snapshot, err := s.snapshotFor(ctx, actor)
	if err != nil {
		return nil, err
	}
	if length := filter.During.Length(); length <= 0 || length > maxSpan {
		return nil, models.InvalidField("until", "end after the beginning, by up to six weeks")
	}
	r := &reading{AgendaFilter: filter, actor: actor, snapshot: snapshot, now: s.calendar.Now(), near: map[[2]models.ID][]*models.Hold{}}
	r.ahead = models.Span{Start: min(max(filter.During.Start, r.now), filter.During.End), End: filter.During.End}
	if r.rows, err = selectRows(snapshot.Inventory, filter); err != nil {
		return nil, err
	}
	r.page, r.pages = pageOf(r.rows, filter.Page, rowsPerChart)
	return r, nil
}

func (s *Service) snapshotFor(ctx context.Context, actor models.Actor) (*plan.Snapshot, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	return s.calendar.Snapshot(ctx)
}

func (r *reading) free(row display.AgendaRow, span models.Span) int {
	if row.Pool != nil {
		// A step in which it is never open has none of it free.
		if rules := row.Pool.Rules; rules.Hours.Next(span.Start, 1) >= span.End || rules.Expires != 0 && span.Start >= rules.Expires {
			return 0
		}
		return r.snapshot.FreeInPool(*row.Pool, span)
	}
	return r.snapshot.FreeHosts(*row.Class, span)
}
