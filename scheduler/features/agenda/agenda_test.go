package agenda_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/agenda"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

type fixture struct {
	*schedulertest.World
	*agenda.Service
	t    *testing.T
	week models.Span
}

func setUp(t *testing.T, federation string) fixture {
	w := schedulertest.New(t, federation)
	return fixture{w, agenda.New(w.Store, w.Calendar), t, models.SpanOf(w.Calendar.Now(), 7*models.Day)}
}

func (f fixture) hours(from, to models.Seconds) models.Span {
	return models.Span{Start: f.week.Start.Add(from * models.Hour), End: f.week.Start.Add(to * models.Hour)}
}

func (f fixture) book(who, name string, span models.Span, pools map[string]int, parts ...models.Part) models.ID {
	f.t.Helper()
	req := models.Request{Name: name, Start: span.Start, Duration: span.Length(), Parts: parts, Pools: pools}
	b, err := booking.New(f.Store, f.Calendar).Book(f.t.Context(), f.Actor(who+"@example.org"), req, "")
	if err != nil {
		f.t.Fatal(err)
	}
	return b.ID
}

func (f fixture) read(who string, filter display.AgendaFilter) *display.Agenda {
	f.t.Helper()
	if filter.During.End == 0 {
		filter.During = f.week
	}
	a, err := f.Read(f.t.Context(), f.Actor(who+"@example.org"), filter)
	if err != nil {
		f.t.Fatal(err)
	}
	return a
}

func names(a *display.Agenda) string {
	var all []string
	for _, b := range a.Bookings {
		all = append(all, b.Name)
	}
	return strings.Join(all, " ")
}

func TestWhoSeesWhatThroughEachFilter(t *testing.T) {
	f := setUp(t, schedulertest.Federation)
	f.book("member", "wing", f.hours(1, 2), map[string]int{"solver": 2}, models.Part{Site: "south", Hosts: 2})
	f.book("lead", "gpu", f.hours(2, 3), nil, models.Part{Hosts: 1, Size: models.Size{GPUs: 1}})
	f.book("other", "cells", f.hours(3, 4), nil, models.Part{Site: "north", Hosts: 3})
	dropped := f.book("member", "dropped", f.hours(4, 5), nil, models.Part{Hosts: 1})
	if _, err := booking.New(f.Store, f.Calendar).Cancel(t.Context(), models.System(), dropped); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		who        string
		filter     display.AgendaFilter
		names      string
		rows, busy int
	}{
		{"member", display.AgendaFilter{}, "wing gpu", 5, 1},
		{"other", display.AgendaFilter{}, "cells", 5, 3},
		{"newcomer", display.AgendaFilter{}, "", 5, 4},
		{"north-operator", display.AgendaFilter{}, "gpu cells", 5, 2},
		{"north-operator", display.AgendaFilter{Pool: "solver"}, "", 1, 1},
		{"operator", display.AgendaFilter{}, "wing gpu cells", 5, 0},
		{"operator", display.AgendaFilter{Community: "biology"}, "cells", 5, 0},
		{"member", display.AgendaFilter{Site: "south"}, "wing", 2, 0},
		{"member", display.AgendaFilter{Class: "32c-128GiB"}, "", 1, 1},
		{"member", display.AgendaFilter{Pool: "solver"}, "wing", 1, 0},
		{"member", display.AgendaFilter{Site: "north", Pool: "solver"}, "wing gpu", 3, 1},
		{"member", display.AgendaFilter{During: f.hours(2, 3)}, "gpu", 5, 0},
	} {
		if a := f.read(c.who, c.filter); names(a) != c.names || len(a.Rows) != c.rows || len(a.Busy) != c.busy || a.Crowded {
			t.Errorf("%s with %+v sees %q on %d rows and %d busy, want %q, %d and %d", c.who, c.filter, names(a), len(a.Rows), len(a.Busy), c.names, c.rows, c.busy)
		}
	}
	if busy, want := f.read("member", display.AgendaFilter{}).Busy[0], (display.Busy{Span: f.hours(3, 4), Row: 3, Bookings: 1, Amount: 3}); busy != want {
		t.Errorf("busy = %+v, want %+v", busy, want)
	}
	if _, err := f.Read(t.Context(), models.Actor{}, display.AgendaFilter{During: f.week}); !errors.Is(err, models.ErrUnauthenticated) {
		t.Errorf("a stranger got %v", err)
	}
	for _, filter := range []display.AgendaFilter{{During: f.week, Community: "biology"}, {During: f.hours(0, 44*24)}} {
		if _, err := f.Read(t.Context(), f.Actor("member@example.org"), filter); !errors.As(err, new(models.Invalid)) {
			t.Errorf("%+v gave %v", filter, err)
		}
	}
}

func TestBookingsThatOutlastTheSpanAreListedBeforeAndAfterTheyEnd(t *testing.T) {
	f := setUp(t, schedulertest.Federation)
	f.book("member", "long", f.hours(1, 30*24), nil, models.Part{Hosts: 1})
	for range 3 {
		if got := names(f.read("member", display.AgendaFilter{})); got != "long" {
			t.Errorf("at %s the first week has %q", f.Calendar.Now(), got)
		}
		f.Clock.Advance(20 * 24 * time.Hour)
	}
}

func TestCapacityIsTheLeastFreeInEachStepFromNow(t *testing.T) {
	f := setUp(t, schedulertest.Federation)
	f.book("other", "", models.SpanOf(f.hours(2, 3).Start.Add(59*models.Minute), 2*models.Minute), nil, models.Part{Site: "south", Hosts: 3})
	catalogue, err := f.Choices(t.Context(), models.System())
	if err != nil {
		t.Fatal(err)
	}
	closed := models.Maintenance{PoolID: catalogue.PoolNamed("wind-tunnel").ID, Amount: 1, Span: f.hours(4, 5), Reason: "New fan"}
	if _, err := maintenance.New(f.Store, f.Calendar).Schedule(t.Context(), models.System(), &closed); err != nil {
		t.Fatal(err)
	}
	f.Clock.Advance(90 * time.Minute)
	filter := display.AgendaFilter{During: f.hours(0, 6), Site: "south"}
	c, err := f.Capacity(t.Context(), f.Actor("member@example.org"), filter, models.Hour)
	if want := [][]int{{4, 1, 1, 4, 4}, {1, 1, 1, 0, 1}}; err != nil || c.Span != f.hours(1, 6) || !slices.EqualFunc(c.Free, want, slices.Equal) {
		t.Errorf("capacity = %+v, %v; want %v", c, err, want)
	}
	if got, want := f.read("member", filter).Closures, []display.Closure{{Span: closed.Span, Row: 1, Amount: 1, Reason: "New fan"}}; !slices.Equal(got, want) {
		t.Errorf("closures = %+v, want %+v", got, want)
	}
}

func TestFullCalendarIsBoundedYetHidesNoTakenTime(t *testing.T) {
	for name, spanOf := range map[string]func(fixture, int) models.Span{
		"side by side": func(f fixture, _ int) models.Span { return f.hours(1, 2) },
		"one after another": func(f fixture, i int) models.Span {
			return models.SpanOf(f.week.Start.Add(models.Seconds(i)*30*models.Minute), models.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, strings.Replace(schedulertest.Federation, "size: 10", "size: 1000", 1))
			const bookings = 280
			for i := range bookings - 1 {
				f.book("lead", "theirs", spanOf(f, i), map[string]int{"solver": 1})
			}
			f.book("member", "mine", spanOf(f, bookings), map[string]int{"solver": 1})
			for _, who := range []string{"member", "operator", "other"} {
				a := f.read(who, display.AgendaFilter{})
				shown := len(a.Bookings)
				for _, busy := range a.Busy {
					shown += busy.Bookings
				}
				if a.Crowded != (who != "other") || (names(a) == "mine") != (who == "member") {
					t.Errorf("%s: crowded %t, with %q", who, a.Crowded, names(a))
				}
				if shown != bookings || len(a.Bookings) > 250 || len(a.Busy) > 24 {
					t.Errorf("%s: %d listed and %d busy stretches stand for %d bookings", who, len(a.Bookings), len(a.Busy), shown)
				}
			}
		})
	}
}

func TestRowsArePaged(t *testing.T) {
	var pools strings.Builder
	for i := range 40 {
		fmt.Fprintf(&pools, "  - {name: pool-%02d, kind: licence, size: 1}\n", i)
	}
	f := setUp(t, "pools:\n"+pools.String())
	for page, want := range map[int]string{0: "pool-00", 1: "pool-30", 99: "pool-30"} {
		if a := f.read("newcomer", display.AgendaFilter{Page: page}); a.Pages != 2 || a.Rows[0].Pool.Name != want {
			t.Errorf("page %d of %d starts with %s, want %s", page, a.Pages, a.Rows[0].Pool.Name, want)
		}
	}
}

func TestTheFirstPageHasTheReadersOwnRowsAndTheChosenBooking(t *testing.T) {
	var sites strings.Builder
	for i := range 40 {
		fmt.Fprintf(&sites, "  - {name: site-%02d, hosts: [{names: h, cores: 1, memory: 1GiB}]}\n", i)
	}
	f := setUp(t, "operators: operator@example.org\nsites:\n"+sites.String()+
		"communities: [{name: physics, members: [member@example.org], contracts: [{name: physics, tier: silver}]}]")
	var last models.ID
	for i := 5; i < 40; i++ {
		last = f.book("member", "run", f.hours(1, 2), nil, models.Part{Site: fmt.Sprintf("site-%02d", i), Hosts: 1})
	}
	for _, c := range []struct {
		who    string
		chosen models.ID
		first  string
	}{{"member", 0, "site-05"}, {"member", last, "site-39"}, {"operator", last, "site-39"}, {"newcomer", last, "site-00"}} {
		if first := f.read(c.who, display.AgendaFilter{Booking: c.chosen}).Rows[0].Site.Name; first != c.first {
			t.Errorf("%s, looking for booking %d, has %s first, want %s", c.who, c.chosen, first, c.first)
		}
	}
}

func TestClassesOfOneSizeAreToldApart(t *testing.T) {
	f := setUp(t, `
sites:
  - name: north
    hosts:
      - {names: a, cores: 8, memory: 8GiB, labels: [ssd, linux]}
      - {names: b, cores: 8, memory: 8GiB, labels: [linux]}
      - {names: c, cores: 16, memory: 8GiB, labels: [ssd]}`)
	var got []string
	for _, row := range f.read("newcomer", display.AgendaFilter{}).Rows {
		got = append(got, fmt.Sprintf("%d:%s", row.Class.Cores, row.Distinction))
	}
	if slices.Sort(got); strings.Join(got, " ") != "16: 8:plain 8:ssd" {
		t.Errorf("the rows are %q", got)
	}
}

func TestAnInstrumentIsNotFreeWhileItIsClosed(t *testing.T) {
	f := setUp(t, strings.Replace(schedulertest.Federation, "kind: instrument", "kind: instrument\n    hours: Mon 03:30-05:00", 1))
	capacity, err := f.Capacity(t.Context(), f.Actor("member@example.org"), display.AgendaFilter{Pool: "wind-tunnel", During: f.hours(0, 4)}, models.Hour)
	// The clock starts at 02:00 in Chicago, where the tunnel is.
	if err != nil || fmt.Sprint(capacity.Free) != "[[0 1 1 0]]" {
		t.Fatalf("got %+v, %v", capacity, err)
	}
}

func TestABookingOfSeveralPartsIsOneBusyStretch(t *testing.T) {
	f := setUp(t, schedulertest.Federation)
	south := models.Part{Site: "south", Hosts: 1}
	f.book("other", "", f.hours(1, 2), nil, south, south)
	f.book("other", "", f.hours(1, 3), nil, south)
	want := []display.Busy{{Span: f.hours(1, 2), Bookings: 1, Amount: 2}, {Span: f.hours(1, 3), Bookings: 1, Amount: 1}}
	if got := f.read("member", display.AgendaFilter{Site: "south"}).Busy; !slices.Equal(got, want) {
		t.Errorf("busy = %+v, want %+v", got, want)
	}
}

func TestAListedBookingHasItsHoldsBeforeItStartsAndAfter(t *testing.T) {
	f := setUp(t, schedulertest.Federation)
	id := f.book("member", "wing", f.hours(1, 3), map[string]int{"solver": 2}, models.Part{Site: "south", Hosts: 2}, models.Part{Site: "north", Hosts: 1})
	want := must.Get(f.Store.BookingWithHolds(t.Context(), id)).Holds
	for range 3 {
		got := f.read("member", display.AgendaFilter{}).Bookings[0].Holds
		slices.SortFunc(got, func(a, b models.Hold) int { return int(a.ID - b.ID) })
		if !reflect.DeepEqual(got, want) {
			t.Errorf("at %s it has %+v, want %+v", f.Calendar.Now(), got, want)
		}
		f.Clock.Advance(2 * time.Hour)
	}
}
