package maintenance_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/calendar"
)

func (w *world) says(got any, want string) {
	w.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		w.Fatalf("got %v, want %q", got, want)
	}
}

// closeSouth checks that the preview is what then happens, and audits the book.
func (w *world) closeSouth(span models.Span) (*models.Maintenance, display.MaintenanceImpact) {
	w.Helper()
	m := &models.Maintenance{SiteID: w.inv.SiteNamed("south").ID, Whole: true, Span: span, Reason: "Power"}
	describe := func(impact display.MaintenanceImpact) (text string) {
		for _, moved := range impact.Moved {
			text += fmt.Sprint(moved.ID, moved.Span, moved.Cost, moved.Seating)
		}
		return fmt.Sprint(text, len(impact.Reseated), len(impact.Stranded))
	}
	version := must.Get(w.Store.Stamp(w.Context()))
	preview := must.Get(w.Preview(w.Context(), models.System(), *m))
	if must.Get(w.Store.Stamp(w.Context())) != version {
		w.Fatal("the preview changed the calendar")
	}
	impact := must.Get(w.Schedule(w.Context(), models.System(), m))
	w.says(describe(impact), describe(preview))
	w.audit()
	return m, impact
}

func (w *world) audit() audit.Report {
	w.Helper()
	report := audit.Check(must.Get(w.Store.AllRows(w.Context())), w.Calendar.Now())
	if report.Breaches != nil {
		w.Fatal(report.Breaches)
	}
	return report
}

func TestABookingThatNamedNoSiteIsPlacedAnewAtNoHigherPrice(t *testing.T) {
	w := newWorld(t)
	north := must.Get(w.book("north", at("north", models.Part{Hosts: 10})))
	open := must.Get(w.book("open", at("", models.Part{Hosts: 2})))
	must.Get(w.bookings.Cancel(w.Context(), models.System(), north.ID))
	_, impact := w.closeSouth(w.tomorrow)
	moved := impact.Moved[0]
	// North's hosts have twice the cores.
	w.says([]any{moved.ID, moved.Span, moved.Seating[0].Part, moved.Cost}, fmt.Sprint([]any{open.ID, open.Span, "2 hosts at north", "32"}))
	w.expectStranded("stranded", impact.Stranded, "[]")
}

func TestABookingWithAWindowIsPlacedAnewWithinItUnlessItIsFrozen(t *testing.T) {
	w := newWorld(t)
	member := w.Actor("member@example.org")
	req := at("south", models.Part{Hosts: 1})
	req.Window, req.Duration = models.SpanOf(w.tomorrow.Start, 5*models.Hour), models.Hour
	must.Get(w.bookings.Book(w.Context(), member, req, ""))
	req.Name = "frozen"
	must.Get(w.bookings.Amend(w.Context(), member, must.Get(w.bookings.Book(w.Context(), member, req, "")).ID, models.Amendment{Freeze: true}))
	_, impact := w.closeSouth(w.tomorrow)
	w.says([]any{impact.Moved[0].Start, impact.Moved[0].Cost, impact.Moved[0].Timing}, fmt.Sprint([]any{w.tomorrow.End, "16", "flexible"}))
	w.expectStranded("stranded", impact.Stranded, "[frozen]")
	w.says(impact.Stranded[0].Fails, "true")
}

func TestASiteThatIsClosedWholeStaysClosedAsItGrows(t *testing.T) {
	w := newWorld(t)
	must.Get(w.book("hosts", at("south", models.Part{Hosts: 1})))
	must.Get(w.book("tunnel", models.Request{Pools: map[string]int{"wind-tunnel": 1}}))
	m, impact := w.closeSouth(w.tomorrow)
	w.expectStranded("stranded", impact.Stranded, "[hosts tunnel]")
	w.Apply(`
sites: [{name: south, time_zone: America/Chicago, hosts: [{names: "s[01-08]", cores: 16, memory: 64GiB}]}]
pools: [{name: wind-tunnel, kind: instrument, site: south, size: 3}, {name: scope, kind: instrument, site: south, size: 1}]`)
	if err := w.Rescue(w.Context()); err != nil {
		t.Fatal(err)
	}
	w.expectStranded("afterwards", must.Get(w.Stranded(w.Context(), models.System(), m.ID)), "[hosts tunnel]")
	for _, req := range []models.Request{at("south", models.Part{Hosts: 1}), {Pools: map[string]int{"wind-tunnel": 1}}, {Pools: map[string]int{"scope": 1}}} {
		if _, err := w.book("more", req); !errors.As(err, new(*models.Refusal)) {
			t.Errorf("%v: %v", req, err)
		}
	}
	w.audit()
}

func TestAWorkflowMovesLaterAsAWholeIfItsDeadlineAllows(t *testing.T) {
	for name, c := range map[string]struct {
		deadline        models.Seconds
		moved, stranded string
	}{
		"with room":          {9 * models.Hour, "[4h 4h 4h 4h 5h 5h 6h 7h]", "0"},
		"with none for tidy": {7 * models.Hour, "[4h 4h 4h 4h 5h 6h]", "2"},
		"with none at all":   {5 * models.Hour, "[4h]", "7"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			one := at("south", models.Part{Hosts: 1})
			one.Duration = models.Hour
			must.Get(w.Workflows().BookWorkflow(w.Context(), w.Actor("member@example.org"), models.WorkflowRequest{
				Window: models.SpanOf(w.tomorrow.Start, c.deadline), Requests: []models.Request{one, one, one},
				Items: []models.WorkflowItem{{Name: "sweep", Runs: 6}, {Name: "merge", After: []string{"sweep"}}, {Name: "tidy", AfterAny: []string{"merge"}}},
			}, ""))
			_, impact := w.closeSouth(models.SpanOf(w.tomorrow.Start, 4*models.Hour))
			var starts []models.Seconds
			for _, moved := range impact.Moved {
				starts = append(starts, models.Seconds(moved.Start-w.tomorrow.Start))
			}
			w.says(starts, c.moved)
			w.says(len(impact.Stranded), c.stranded)
		})
	}
}

func TestMaintenanceCanBeChangedButNotWhatHasPassedOfIt(t *testing.T) {
	w := newWorld(t)
	must.Get(w.book("hosts", at("south", models.Part{Hosts: 1})))
	m, _ := w.closeSouth(w.tomorrow)
	m.Span = models.SpanOf(w.tomorrow.End, 2*models.Hour)
	w.expectStranded("once it is later", must.Get(w.Schedule(w.Context(), models.System(), m)).Stranded, "[]")
	must.Get(w.book("more", at("south", models.Part{Hosts: 3})))
	w.says(len(must.Get(w.List(w.Context(), models.System(), models.Span{}))), "1")

	w.Clock.Advance(m.Start.Add(models.Hour).UTC().Sub(w.Clock.Now()))
	m.End = m.End.Add(models.Hour)
	must.Get(w.Schedule(w.Context(), models.System(), m))
	later := *m
	later.Start = later.Start.Add(models.Minute)
	_, err := w.Schedule(w.Context(), models.System(), &later)
	w.says(err, "only its end and its reason can change")
	w.Clock.Advance(models.Day.Duration())
	_, err = w.Schedule(w.Context(), models.System(), m)
	w.says(err, "this maintenance is over")
	w.audit()
}

func TestBookingsFollowHostsThatChangeTheirKind(t *testing.T) {
	const hosts = `sites: [{name: north, time_zone: Europe/Berlin, hosts: [{names: %s, cores: 64, memory: 512GiB, gpus: 4, gpu_model: %s, labels: [%s]}]}]`
	for name, changed := range map[string][]any{"model": {"g1", "V100", "fast"}, "label": {"g1", "A100", "slow"}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Apply(fmt.Sprintf(hosts, `"g[1-2]"`, "A100", "fast"))
			b := must.Get(w.book("picky", at("north", models.Part{Hosts: 1, GPUModel: "A100", Labels: []string{"fast"}})))
			w.says(w.hostsOf(b), "g1")
			w.says(w.Apply(fmt.Sprintf(hosts, changed...)).Changes, "Moved 1 booking")
			w.says(w.hostsOf(b), "g2")

			changed[0] = "g2"
			w.expect("with nowhere to go", w.Apply(fmt.Sprintf(hosts, changed...)).Excesses[0].Bookings, "[picky]")
			w.says(w.audit().Excesses, "holds g2 at north, which was made of another kind")
			rows := must.Get(w.Store.AllRows(w.Context()))
			rows.Lowerings = nil
			w.says(audit.Check(rows, w.Calendar.Now()).Breaches, "of another kind")
		})
	}
}

// bookManyFlexible fills south's hosts for some hours from tomorrow, with bookings that could be later.
func (w *world) bookManyFlexible(n int) (bookings []*models.Booking) {
	req := at("south", models.Part{Hosts: 1})
	req.Window, req.Duration = models.SpanOf(w.tomorrow.Start, 3*models.Day), 10*models.Minute
	for range n {
		bookings = append(bookings, must.Get(w.bookings.Book(w.Context(), w.Actor("member@example.org"), req, "")))
	}
	return bookings
}

func TestThePreviewTakesNoLockAndSavingTakesItInTurnsThatAreEachChecked(t *testing.T) {
	w := newWorld(t)
	bookings := w.bookManyFlexible(50)
	m := &models.Maintenance{SiteID: w.inv.SiteNamed("south").ID, Whole: true, Span: models.SpanOf(w.tomorrow.Start, models.Day), Reason: "Power"}
	turns := 0
	w.Calendar.Locked = func(_, _ time.Duration) { turns++ }
	w.says([]int{len(must.Get(w.Preview(w.Context(), models.System(), *m)).Moved), turns}, "[50 0]")

	// Between two turns, one that was to move is cancelled, and another is frozen.
	others, member := booking.New(w.Store, calendar.New(w.Store, w.Clock)), w.Actor("member@example.org")
	w.Calendar.Locked = func(_, _ time.Duration) {
		turns++
		if turns == 2 {
			must.Get(others.Cancel(w.Context(), member, bookings[48].ID))
			must.Get(others.Amend(w.Context(), member, bookings[49].ID, models.Amendment{Freeze: true}))
		}
	}
	impact := must.Get(w.Schedule(w.Context(), models.System(), m))
	// One saves it, three move, and the last tells the one that was frozen.
	w.says([]int{len(impact.Moved), len(impact.Stranded), turns}, "[48 1 5]")
	w.says(must.Get(w.Store.EventsOf(w.Context(), bookings[49].ID)), "with nowhere to move it to")
	w.audit()
}

func TestRescueTellsTheStrandedWhoHaveNotHeard(t *testing.T) {
	w := newWorld(t)
	b := must.Get(w.book("hosts", at("south", models.Part{Hosts: 1})))
	m, _ := w.closeSouth(w.tomorrow)
	// With another reason stored, it is as if saving had been cut off before anyone was told.
	m.Reason = "Cooling"
	must.Get(0, w.Calendar.Write(w.Context(), func(tx *calendar.Tx) error { return tx.SaveMaintenance(w.Context(), m) }))
	untold := func() []models.ID {
		return must.Get(w.Store.WithoutLine(w.Context(), []models.ID{b.ID}, "Maintenance is planned during this booking, with nowhere to move it to: Cooling"))
	}
	w.says(untold(), fmt.Sprint([]models.ID{b.ID}))
	must.Get(0, w.Rescue(w.Context()))
	w.says(untold(), "[]")
}
