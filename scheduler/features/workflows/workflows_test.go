package workflows_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	. "github.com/berth-portal/berth/scheduler/features/queues/queuestest"
)

type item struct {
	models.WorkflowItem
	hosts  int
	length models.Seconds
}

func step(name string, hosts int, length models.Seconds, after ...string) item {
	return item{models.WorkflowItem{Name: name, After: after}, hosts, length}
}

func (i item) times(runs int) item { i.Runs = runs; return i }

func (i item) whateverEnds(names ...string) item { i.AfterAny = names; return i }

func queuedFlow(items ...item) models.WorkflowRequest {
	req := models.WorkflowRequest{Contract: "bronze", Queued: true}
	for _, i := range items {
		req.Items = append(req.Items, i.WorkflowItem)
		req.Requests = append(req.Requests, models.Request{Duration: i.length, Parts: []models.Part{{Hosts: i.hosts}}})
	}
	return req
}

func flowWithin(w *World, from, deadline models.Seconds, items ...item) models.WorkflowRequest {
	req := queuedFlow(items...)
	req.Contract, req.Queued, req.Window = "silver", false, models.Span{Start: w.Zero.Add(from), End: w.Zero.Add(deadline)}
	return req
}

// bookFlow gives the bookings item by item.
func bookFlow(w *World, req models.WorkflowRequest) (flow *models.Workflow, bookings []*models.Booking) {
	flow = must.Get(w.Workflows().BookWorkflow(w.Context(), w.Member, req, ""))
	for i := range flow.Items {
		for _, b := range flow.BookingsOf(i) {
			bookings = append(bookings, &b)
		}
	}
	w.Work()
	return flow, bookings
}

func says(w *World, err error, want string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		w.Errorf("got %v, want it to say %q", err, want)
	}
}

func nothingIsBooked(w *World) {
	w.Helper()
	w.Equal("bookings", len(must.Get(w.Store.Bookings(w.Context(), models.BookingFilter{}))), 0)
	w.Equal("workflows", len(must.Get(w.Store.Workflows(w.Context(), nil, 0, models.Search{}))), 0)
}

var diamond = []item{step("merge", 1, 10, "sweep", "side"), step("sweep", 4, 100, "prepare").times(3), step("side", 1, 20, "prepare"), step("prepare", 1, 50)}

func TestAQueuedWorkflowRunsInOrder(t *testing.T) {
	w := NewWorld(t, models.FCFS)
	_, b := bookFlow(w, queuedFlow(diamond...))
	// What waits for others holds up nobody, even first come, first served.
	other := w.Book(Queued("bronze", 7, 30))
	w.Equal("other", w.States(other), "[active]")
	w.RunUntil(400)
	w.Equal("starts", w.Starts(b...), "[250 50 50 150 150 0]")
	w.Equal("states", w.States(b...), "[done done done done done done]")
	w.Equal("the last run", []any{b[3].Name, b[3].Run.Number, b[3].Run.Runs}, "[sweep 3/3 3 3]")
	w.Equal("used", w.Used("bronze"), 10+3*400+20+50+210)
}

func TestAWorkflowIsBookedAheadAsItWasQuoted(t *testing.T) {
	w := NewWorld(t, models.EASY)
	w.Book(w.Fixed(1100, 8, 100))
	req := flowWithin(w, 1000, 1410, diamond...)
	offer := must.Get(w.Workflows().QuoteWorkflow(t.Context(), w.Member, req))
	w.Equal("offer", []any{int64(offer.Start - w.Zero), int64(offer.End - w.Zero), offer.Cost}, "[1000 1410 1280]")
	flow, b := bookFlow(w, req)
	w.Equal("cost", flow.Cost(), offer.Cost)
	w.RunUntil(2000)
	w.Equal("starts", w.Starts(b...), "[1400 1200 1200 1300 1050 1000]")
}

func TestASweepTakesDearHostsOnlyIfItsDeadlineNeedsThem(t *testing.T) {
	w := NewWorld(t, models.EASY)
	w.Apply(`sites: [{name: lab, driver: manual, hosts: [{names: "h[1-8]", cores: 1, memory: 1GiB}, {names: big, cores: 10, memory: 1GiB}]}]`)
	for deadline, cost := range map[models.Seconds]int{1100: 1800, 1200: 900} {
		flow, _ := bookFlow(w, flowWithin(w, 1000, deadline, step("sweep", 1, 100).times(9)))
		w.Equal("cost", flow.Cost(), cost)
		must.Get(w.Workflows().CancelWorkflow(t.Context(), w.Member, flow.ID))
	}
}

func TestADeadlineThatCannotBeMetBooksNothingAndOffersOneThatCan(t *testing.T) {
	w := NewWorld(t, models.EASY)
	_, err := w.Workflows().BookWorkflow(t.Context(), w.Member, flowWithin(w, 1000, 1259, diamond...), "")
	says(w, err, "time before the deadline: 4m20s needed, 4m19s free")
	nothingIsBooked(w)
	refusal, _ := errors.AsType[*models.Refusal](err)
	bookFlow(w, flowWithin(w, 1000, models.Seconds(refusal.Alternatives[0].End-w.Zero), diamond...))
}

func TestTheDeadlineThatIsOfferedHasItsOwnPrice(t *testing.T) {
	w := NewWorld(t, models.EASY)
	w.Apply(`communities: [{name: physics, contracts: [{name: silver, tier: silver, prices: {core_hour: 3600}, steering: {window_discount: 50, window_times: 10}}]}]`)
	_, err := w.Workflows().BookWorkflow(t.Context(), w.Member, flowWithin(w, 1000, 1150, step("sweep", 8, 100).times(2)), "")
	refusal, _ := errors.AsType[*models.Refusal](err)
	offered := refusal.Alternatives[0]
	flow, _ := bookFlow(w, flowWithin(w, 1000, models.Seconds(offered.End-w.Zero), step("sweep", 8, 100).times(2)))
	w.Equal("cost", flow.Cost(), offered.Cost)
}

func TestAWorkflowAsAWholeMustFitTheBudgetAndThePriceAgreed(t *testing.T) {
	w := NewWorld(t, models.EASY)
	req := queuedFlow(step("sweep", 1, 1000).times(9))
	req.Contract = "small"
	_, err := w.Workflows().BookWorkflow(t.Context(), w.Member, req, "")
	says(w, err, "credits in small for “sweep 9/9”: 1000 needed, 0 free")
	req.Contract, req.MaxCost = "bronze", new(must.Get(models.ParseCredits("8999")))
	_, err = w.Workflows().BookWorkflow(t.Context(), w.Member, req, "")
	says(w, err, "9000 needed, 8999 free")
	nothingIsBooked(w)
}

func TestWhatFollowsMovesUpWhenABookingEndsEarly(t *testing.T) {
	w := NewWorld(t, models.EASY)
	_, b := bookFlow(w, flowWithin(w, 0, 1000, step("a", 1, 300), step("b", 1, 100, "a"), step("c", 1, 100, "b")))
	w.RunUntil(40)
	w.Equal("replace", w.Windows().MoveEarlier(t.Context()), nil)
	w.Equal("with room but no reason to move", int64(w.Reread(b[1]).Start-w.Zero), 300)
	must.Get(w.Bookings.Cancel(t.Context(), w.Member, b[0].ID))
	w.Equal("replace", w.Windows().MoveEarlier(t.Context()), nil)
	w.RunUntil(300)
	w.Equal("starts", w.Starts(b...), "[0 40 140]")
}

func TestWhatFollowsDoesNotMoveUpWhileABookingIsQueuedAgain(t *testing.T) {
	w := NewWorld(t, models.EASY)
	_, b := bookFlow(w, flowWithin(w, 100, 1000, step("a", 1, 300), step("b", 1, 100, "a")))
	err := w.Calendar.Write(t.Context(), func(tx *calendar.Tx) error {
		missed := must.Get(tx.BookingWithHolds(t.Context(), b[0].ID))
		missed.Claiming = &models.Claiming{GivenUp: missed.SiteOf(0)}
		return record.QueueAgain(t.Context(), tx, missed)
	})
	w.Equal("queue again, and replace", []error{err, w.Windows().MoveEarlier(t.Context())}, "[<nil> <nil>]")
	w.Equal("its start", int64(w.Reread(b[1]).Start-w.Zero), 400)
}

func TestNoSuccessCancelsWhatDependsOnItAndSaysWhy(t *testing.T) {
	w := NewWorld(t, models.EASY)
	req := queuedFlow(step("a", 8, 100), step("b", 1, 10, "a"), step("c", 1, 10, "b"), step("tidy", 1, 10).whateverEnds("c"))
	req.Requests[0].EndIfPreempted = true
	_, b := bookFlow(w, req)
	w.RunUntil(20)
	w.Book(Urgent(1, 50))
	w.RunUntil(100)
	w.Equal("states", w.States(b...), "[preempted cancelled cancelled done]")
	w.Equal("why", w.Reread(b[1]).Reason, "It depends on “a”, which was preempted")
	w.Equal("why", w.Reread(b[2]).Reason, "It depends on “b”, which was cancelled")
	w.Equal("cost", w.Reread(b[2]).Cost, 0)
}

func TestWorkThatIsQueuedAgainIsStillWaitedFor(t *testing.T) {
	w := NewWorld(t, models.EASY)
	flow, b := bookFlow(w, queuedFlow(step("a", 8, 100), step("b", 1, 10, "a")))
	w.RunUntil(20)
	w.Book(Urgent(1, 50))
	w.RunUntil(300)
	w.Equal("starts", w.Starts(b...), "[80 180]")
	w.Equal("states", must.Get(w.Workflows().Workflow(t.Context(), w.Member, flow.ID)).States, "map[done:2]")
}

func TestCancellingAWorkflowStartsNoneOfIt(t *testing.T) {
	w := NewWorld(t, models.EASY)
	flow, b := bookFlow(w, queuedFlow(step("a", 1, 100), step("tidy", 1, 10).whateverEnds("a")))
	w.RunUntil(30)
	_, err := w.Workflows().CancelWorkflow(t.Context(), w.Actor("other@example.org"), flow.ID)
	w.Equal("another community", err, models.ErrNotFound)
	w.Equal("refund", must.Get(w.Workflows().PreviewCancelWorkflow(t.Context(), w.Member, flow.ID)).Refund(), 80)
	must.Get(w.Workflows().CancelWorkflow(t.Context(), w.Member, flow.ID))
	w.RunUntil(200)
	w.Equal("states", w.States(b...), "[done cancelled]")
	w.Equal("used", w.Used("bronze"), 30)
}

func TestChangesKeepDependentBookingsInOrder(t *testing.T) {
	w := NewWorld(t, models.EASY)
	first := w.Book(w.Fixed(100, 1, 100))
	req := w.Fixed(150, 1, 100)
	req.After = []models.Dependency{{AfterID: first.ID}}
	_, err := w.Bookings.Book(t.Context(), w.Member, req, "")
	says(w, err, "it depends on “1 host”")
	refusal, _ := errors.AsType[*models.Refusal](err)
	w.Equal("alternative", int64(refusal.Alternatives[0].Start-w.Zero), 200)
	req.Start = w.Zero.Add(250)
	second := w.Book(req)

	amend := func(b *models.Booking, a models.Amendment) error {
		_, err := w.Bookings.Amend(t.Context(), w.Member, b.ID, a)
		return err
	}
	says(w, amend(second, models.Amendment{Start: new(w.Zero.Add(199))}), "it depends on")
	says(w, amend(first, models.Amendment{Duration: new(models.Seconds(151))}), "move it first")
	says(w, amend(first, models.Amendment{Start: new(w.Zero.Add(151))}), "move it first")
	w.Equal("extending up to it", amend(first, models.Amendment{Duration: new(models.Seconds(150))}), nil)
	w.RunUntil(400)
	w.Equal("starts", w.Starts(first, second), "[100 250]")
}

func TestWhatABookingMayDependOn(t *testing.T) {
	w := NewWorld(t, models.EASY)
	running, cancelled := w.Book(Queued("bronze", 1, 100)), w.Book(w.Fixed(100, 1, 10))
	must.Get(w.Bookings.Cancel(t.Context(), w.Member, cancelled.ID))
	theirs := must.Get(w.Bookings.Book(t.Context(), w.Actor("other@example.org"), Queued("theirs", 1, 10), ""))
	for want, after := range map[string][]models.Dependency{
		"queue this booking too":                       {{AfterID: running.ID}},
		"was cancelled, so nothing can follow":         {{AfterID: cancelled.ID}},
		"physics has no booking " + theirs.ID.String(): {{AfterID: theirs.ID, AnyEnd: true}},
		"named twice": {{AfterID: cancelled.ID, AnyEnd: true}, {AfterID: cancelled.ID, AnyEnd: true}},
		"at most 100": make([]models.Dependency, models.MaxAfter+1),
	} {
		req := w.Fixed(500, 1, 10)
		req.After = after
		_, err := w.Bookings.Book(t.Context(), w.Member, req, "")
		says(w, err, want)
	}
}

func TestBadWorkflowsNameTheFieldAndTheFix(t *testing.T) {
	w := NewWorld(t, models.EASY)
	for want, items := range map[string][]item{
		"bookings[0].after: these wait for each other in a cycle: a → b → c → a": {step("a", 1, 1, "c"), step("b", 1, 1, "a"), step("c", 1, 1).whateverEnds("b")},
		"bookings[0].after: the workflow has no booking called “z”":              {step("a", 1, 1, "z")},
		"bookings[1].name: two bookings are called “a”":                          {step("a", 1, 1), step("a", 1, 1)},
		"bookings[1].parts[0]":                           {step("a", 1, 1), step("b", 9, 1)},
		"bookings[0].runs":                               {step("a", 1, 1).times(1001)},
		"at most 1000 bookings, and this has 1001":       {step("a", 1, 1).times(1000), step("b", 1, 1)},
		"at most 10000 dependencies, and this has 10100": {step("a", 1, 1).times(100), step("b", 1, 1, "a").times(101)},
		"give from 1 to 100":                             make([]item, 101),
	} {
		_, err := w.Workflows().BookWorkflow(t.Context(), w.Member, queuedFlow(items...), "")
		says(w, err, want)
	}
	nothingIsBooked(w)
}

func TestARepeatedWorkflowIsBookedOnce(t *testing.T) {
	w := NewWorld(t, models.EASY)
	req := flowWithin(w, 0, 100, step("a", 8, 100))
	first := must.Get(w.Workflows().BookWorkflow(t.Context(), w.Member, req, "key"))
	w.Equal("repeat", must.Get(w.Workflows().BookWorkflow(t.Context(), w.Member, req, "key")).ID, first.ID)
	req.Name = "Another"
	_, err := w.Workflows().BookWorkflow(t.Context(), w.Member, req, "key")
	says(w, err, "use a new key")
}

func BenchmarkSweep(b *testing.B) {
	for _, ahead := range []bool{false, true} {
		b.Run(fmt.Sprint("ahead=", ahead), func(b *testing.B) {
			w := NewWorld(b, models.EASY)
			req := queuedFlow(step("sweep", 1, 60).times(999), step("merge", 1, 60, "sweep"))
			if ahead {
				req.Contract, req.Queued, req.Window = "silver", false, models.SpanOf(w.Zero, 300*models.Day)
			}
			for b.Loop() {
				must.Get(w.Workflows().BookWorkflow(b.Context(), w.Member, req, ""))
			}
		})
	}
}
