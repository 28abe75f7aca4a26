package queues_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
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

func (w *world) flowWithin(from, deadline models.Seconds, items ...item) models.WorkflowRequest {
	req := queuedFlow(items...)
	req.Contract, req.Queued, req.Window = "silver", false, models.Span{Start: w.zero.Add(from), End: w.zero.Add(deadline)}
	return req
}

// bookFlow gives the bookings item by item.
func (w *world) bookFlow(req models.WorkflowRequest) (flow *models.Workflow, bookings []*models.Booking) {
	flow = must.Get(w.Workflows().BookWorkflow(w.Context(), w.member, req, ""))
	for i := range flow.Items {
		for _, b := range flow.BookingsOf(i) {
			bookings = append(bookings, &b)
		}
	}
	w.work()
	return flow, bookings
}

func (w *world) says(err error, want string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		w.Errorf("got %v, want it to say %q", err, want)
	}
}

func (w *world) nothingIsBooked() {
	w.Helper()
	w.equal("bookings", len(must.Get(w.Store.Bookings(w.Context(), models.BookingFilter{}))), 0)
	w.equal("workflows", len(must.Get(w.Store.Workflows(w.Context(), nil, 0, models.Search{}))), 0)
}

var diamond = []item{step("merge", 1, 10, "sweep", "side"), step("sweep", 4, 100, "prepare").times(3), step("side", 1, 20, "prepare"), step("prepare", 1, 50)}

func TestAQueuedWorkflowRunsInOrder(t *testing.T) {
	w := newWorld(t, models.FCFS)
	_, b := w.bookFlow(queuedFlow(diamond...))
	// What waits for others holds up nobody, even first come, first served.
	other := w.book(queued("bronze", 7, 30))
	w.equal("other", w.states(other), "[active]")
	w.runUntil(400)
	w.equal("starts", w.starts(b...), "[250 50 50 150 150 0]")
	w.equal("states", w.states(b...), "[done done done done done done]")
	w.equal("the last run", []any{b[3].Name, b[3].Run.Number, b[3].Run.Runs}, "[sweep 3/3 3 3]")
	w.equal("used", w.used("bronze"), 10+3*400+20+50+210)
}

func TestAWorkflowIsBookedAheadAsItWasQuoted(t *testing.T) {
	w := newWorld(t, models.EASY)
	w.book(w.fixed(1100, 8, 100))
	req := w.flowWithin(1000, 1410, diamond...)
	offer := must.Get(w.Workflows().QuoteWorkflow(t.Context(), w.member, req))
	w.equal("offer", []any{int64(offer.Start - w.zero), int64(offer.End - w.zero), offer.Cost}, "[1000 1410 1280]")
	flow, b := w.bookFlow(req)
	w.equal("cost", flow.Cost(), offer.Cost)
	w.runUntil(2000)
	w.equal("starts", w.starts(b...), "[1400 1200 1200 1300 1050 1000]")
}

func TestASweepTakesDearHostsOnlyIfItsDeadlineNeedsThem(t *testing.T) {
	w := newWorld(t, models.EASY)
	w.Apply(`sites: [{name: lab, driver: manual, hosts: [{names: "h[1-8]", cores: 1, memory: 1GiB}, {names: big, cores: 10, memory: 1GiB}]}]`)
	for deadline, cost := range map[models.Seconds]int{1100: 1800, 1200: 900} {
		flow, _ := w.bookFlow(w.flowWithin(1000, deadline, step("sweep", 1, 100).times(9)))
		w.equal("cost", flow.Cost(), cost)
		must.Get(w.Workflows().CancelWorkflow(t.Context(), w.member, flow.ID))
	}
}

func TestADeadlineThatCannotBeMetBooksNothingAndOffersOneThatCan(t *testing.T) {
	w := newWorld(t, models.EASY)
	_, err := w.Workflows().BookWorkflow(t.Context(), w.member, w.flowWithin(1000, 1259, diamond...), "")
	w.says(err, "time before the deadline: 4m20s needed, 4m19s free")
	w.nothingIsBooked()
	refusal, _ := errors.AsType[*models.Refusal](err)
	w.bookFlow(w.flowWithin(1000, models.Seconds(refusal.Alternatives[0].End-w.zero), diamond...))
}

func TestTheDeadlineThatIsOfferedHasItsOwnPrice(t *testing.T) {
	w := newWorld(t, models.EASY)
	w.Apply(`communities: [{name: physics, contracts: [{name: silver, tier: silver, prices: {core_hour: 3600}, steering: {window_discount: 50, window_times: 10}}]}]`)
	_, err := w.Workflows().BookWorkflow(t.Context(), w.member, w.flowWithin(1000, 1150, step("sweep", 8, 100).times(2)), "")
	refusal, _ := errors.AsType[*models.Refusal](err)
	offered := refusal.Alternatives[0]
	flow, _ := w.bookFlow(w.flowWithin(1000, models.Seconds(offered.End-w.zero), step("sweep", 8, 100).times(2)))
	w.equal("cost", flow.Cost(), offered.Cost)
}

func TestAWorkflowAsAWholeMustFitTheBudgetAndThePriceAgreed(t *testing.T) {
	w := newWorld(t, models.EASY)
	req := queuedFlow(step("sweep", 1, 1000).times(9))
	req.Contract = "small"
	_, err := w.Workflows().BookWorkflow(t.Context(), w.member, req, "")
	w.says(err, "credits in small for “sweep 9/9”: 1000 needed, 0 free")
	req.Contract, req.MaxCost = "bronze", new(must.Get(models.ParseCredits("8999")))
	_, err = w.Workflows().BookWorkflow(t.Context(), w.member, req, "")
	w.says(err, "9000 needed, 8999 free")
	w.nothingIsBooked()
}

func TestWhatFollowsMovesUpWhenABookingEndsEarly(t *testing.T) {
	w := newWorld(t, models.EASY)
	_, b := w.bookFlow(w.flowWithin(0, 1000, step("a", 1, 300), step("b", 1, 100, "a"), step("c", 1, 100, "b")))
	w.runUntil(40)
	w.equal("replace", w.Windows().MoveEarlier(t.Context()), nil)
	w.equal("with room but no reason to move", int64(w.reread(b[1]).Start-w.zero), 300)
	must.Get(w.bookings.Cancel(t.Context(), w.member, b[0].ID))
	w.equal("replace", w.Windows().MoveEarlier(t.Context()), nil)
	w.runUntil(300)
	w.equal("starts", w.starts(b...), "[0 40 140]")
}

func TestWhatFollowsDoesNotMoveUpWhileABookingIsQueuedAgain(t *testing.T) {
	w := newWorld(t, models.EASY)
	_, b := w.bookFlow(w.flowWithin(100, 1000, step("a", 1, 300), step("b", 1, 100, "a")))
	err := w.Calendar.Write(t.Context(), func(tx *calendar.Tx) error {
		missed := must.Get(tx.BookingWithHolds(t.Context(), b[0].ID))
		missed.Claiming = &models.Claiming{GivenUp: missed.SiteOf(0)}
		return record.QueueAgain(t.Context(), tx, missed)
	})
	w.equal("queue again, and replace", []error{err, w.Windows().MoveEarlier(t.Context())}, "[<nil> <nil>]")
	w.equal("its start", int64(w.reread(b[1]).Start-w.zero), 400)
}

func TestNoSuccessCancelsWhatDependsOnItAndSaysWhy(t *testing.T) {
	w := newWorld(t, models.EASY)
	req := queuedFlow(step("a", 8, 100), step("b", 1, 10, "a"), step("c", 1, 10, "b"), step("tidy", 1, 10).whateverEnds("c"))
	req.Requests[0].EndIfPreempted = true
	_, b := w.bookFlow(req)
	w.runUntil(20)
	w.book(urgent(1, 50))
	w.runUntil(100)
	w.equal("states", w.states(b...), "[preempted cancelled cancelled done]")
	w.equal("why", w.reread(b[1]).Reason, "It depends on “a”, which was preempted")
	w.equal("why", w.reread(b[2]).Reason, "It depends on “b”, which was cancelled")
	w.equal("cost", w.reread(b[2]).Cost, 0)
}

func TestWorkThatIsQueuedAgainIsStillWaitedFor(t *testing.T) {
	w := newWorld(t, models.EASY)
	flow, b := w.bookFlow(queuedFlow(step("a", 8, 100), step("b", 1, 10, "a")))
	w.runUntil(20)
	w.book(urgent(1, 50))
	w.runUntil(300)
	w.equal("starts", w.starts(b...), "[80 180]")
	w.equal("states", must.Get(w.Workflows().Workflow(t.Context(), w.member, flow.ID)).States, "map[done:2]")
}

func TestCancellingAWorkflowStartsNoneOfIt(t *testing.T) {
	w := newWorld(t, models.EASY)
	flow, b := w.bookFlow(queuedFlow(step("a", 1, 100), step("tidy", 1, 10).whateverEnds("a")))
	w.runUntil(30)
	_, err := w.Workflows().CancelWorkflow(t.Context(), w.Actor("other@example.org"), flow.ID)
	w.equal("another community", err, models.ErrNotFound)
	w.equal("refund", must.Get(w.Workflows().PreviewCancelWorkflow(t.Context(), w.member, flow.ID)).Refund(), 80)
	must.Get(w.Workflows().CancelWorkflow(t.Context(), w.member, flow.ID))
	w.runUntil(200)
	w.equal("states", w.states(b...), "[done cancelled]")
	w.equal("used", w.used("bronze"), 30)
}

func TestChangesKeepDependentBookingsInOrder(t *testing.T) {
	w := newWorld(t, models.EASY)
	first := w.book(w.fixed(100, 1, 100))
	req := w.fixed(150, 1, 100)
	req.After = []models.Dependency{{AfterID: first.ID}}
	_, err := w.bookings.Book(t.Context(), w.member, req, "")
	w.says(err, "it depends on “1 host”")
	refusal, _ := errors.AsType[*models.Refusal](err)
	w.equal("alternative", int64(refusal.Alternatives[0].Start-w.zero), 200)
	req.Start = w.zero.Add(250)
	second := w.book(req)

	amend := func(b *models.Booking, a models.Amendment) error {
		_, err := w.bookings.Amend(t.Context(), w.member, b.ID, a)
		return err
	}
	w.says(amend(second, models.Amendment{Start: new(w.zero.Add(199))}), "it depends on")
	w.says(amend(first, models.Amendment{Duration: new(models.Seconds(151))}), "move it first")
	w.says(amend(first, models.Amendment{Start: new(w.zero.Add(151))}), "move it first")
	w.equal("extending up to it", amend(first, models.Amendment{Duration: new(models.Seconds(150))}), nil)
	w.runUntil(400)
	w.equal("starts", w.starts(first, second), "[100 250]")
}

func TestWhatABookingMayDependOn(t *testing.T) {
	w := newWorld(t, models.EASY)
	running, cancelled := w.book(queued("bronze", 1, 100)), w.book(w.fixed(100, 1, 10))
	must.Get(w.bookings.Cancel(t.Context(), w.member, cancelled.ID))
	theirs := must.Get(w.bookings.Book(t.Context(), w.Actor("other@example.org"), queued("theirs", 1, 10), ""))
	for want, after := range map[string][]models.Dependency{
		"queue this booking too":                       {{AfterID: running.ID}},
		"was cancelled, so nothing can follow":         {{AfterID: cancelled.ID}},
		"physics has no booking " + theirs.ID.String(): {{AfterID: theirs.ID, AnyEnd: true}},
		"named twice": {{AfterID: cancelled.ID, AnyEnd: true}, {AfterID: cancelled.ID, AnyEnd: true}},
		"at most 100": make([]models.Dependency, models.MaxAfter+1),
	} {
		req := w.fixed(500, 1, 10)
		req.After = after
		_, err := w.bookings.Book(t.Context(), w.member, req, "")
		w.says(err, want)
	}
}

func TestBadWorkflowsNameTheFieldAndTheFix(t *testing.T) {
	w := newWorld(t, models.EASY)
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
		_, err := w.Workflows().BookWorkflow(t.Context(), w.member, queuedFlow(items...), "")
		w.says(err, want)
	}
	w.nothingIsBooked()
}

func TestARepeatedWorkflowIsBookedOnce(t *testing.T) {
	w := newWorld(t, models.EASY)
	req := w.flowWithin(0, 100, step("a", 8, 100))
	first := must.Get(w.Workflows().BookWorkflow(t.Context(), w.member, req, "key"))
	w.equal("repeat", must.Get(w.Workflows().BookWorkflow(t.Context(), w.member, req, "key")).ID, first.ID)
	req.Name = "Another"
	_, err := w.Workflows().BookWorkflow(t.Context(), w.member, req, "key")
	w.says(err, "use a new key")
}

func BenchmarkSweep(b *testing.B) {
	for _, ahead := range []bool{false, true} {
		b.Run(fmt.Sprint("ahead=", ahead), func(b *testing.B) {
			w := newWorld(b, models.EASY)
			req := queuedFlow(step("sweep", 1, 60).times(999), step("merge", 1, 60, "sweep"))
			if ahead {
				req.Contract, req.Queued, req.Window = "silver", false, models.SpanOf(w.zero, 300*models.Day)
			}
			for b.Loop() {
				must.Get(w.Workflows().BookWorkflow(b.Context(), w.member, req, ""))
			}
		})
	}
}
