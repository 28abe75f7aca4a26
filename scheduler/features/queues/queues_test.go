package queues_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/pure/replay"
)

// smallLog has no two events in one second, whatever the schedule: starts are at
// events, and each job's times have a bit of their own.
func smallLog(seed uint64, zero models.Time) (jobs []replay.Job) {
	random, submitted := rand.New(rand.NewPCG(seed, 6)), zero
	for i := range 9 {
		submitted += models.Time(random.IntN(2)<<9 + 1)
		run := models.Seconds((1+random.IntN(4))<<9 + 16<<(i%5) + i)
		jobs = append(jobs, replay.Job{User: 1, Submitted: submitted, Run: run, Estimate: run + models.Seconds(1+random.IntN(3)<<10), Width: 1 + random.IntN(7)})
	}
	return jobs
}

// feed books each job when it is submitted, and releases it when it has run.
func (w *world) feed(jobs []replay.Job) []models.Time {
	var booked []*models.Booking
	for {
		next, ends := models.Forever, -1
		if len(booked) < len(jobs) {
			next = jobs[len(booked)].Submitted
		}
		for i, b := range booked {
			if booked[i] = w.reread(b); booked[i].State == models.Active && booked[i].StartedAt.Add(jobs[i].Run) < next {
				next, ends = booked[i].StartedAt.Add(jobs[i].Run), i
			}
		}
		switch {
		case next == models.Forever:
			var starts []models.Time
			for _, b := range booked {
				starts = append(starts, b.StartedAt)
			}
			return starts
		case ends < 0:
			w.setClock(next)
			booked = append(booked, w.book(queued("silver", jobs[len(booked)].Width, jobs[len(booked)].Estimate)))
		default:
			w.setClock(next)
			must.Get(w.bookings.Cancel(w.Context(), w.member, booked[ends].ID))
			w.work()
		}
	}
}

func TestThePortalAndReplayGiveTheSameSchedule(t *testing.T) {
	for _, policy := range models.Policies() {
		for seed := range uint64(3) {
			t.Run(fmt.Sprint(policy, seed), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, policy)
				jobs := smallLog(seed, w.zero)
				want := replay.Starts(jobs, 8, policy)
				if w.equal("starts", w.feed(jobs), want); slices.Max(want) <= jobs[len(jobs)-1].Submitted {
					t.Error("nothing had to wait")
				}
			})
		}
	}
}

func TestQueuedWorkGoesAroundAdvanceBookingsAndSaysWhyItWaits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.book(w.fixed(100, 8, 50))
	long, short := w.book(queued("bronze", 2, 101)), w.book(queued("bronze", 2, 100))
	w.equal("states", w.states(long, short), "[queued active]")
	forecast := must.Get(w.queues.Forecast(t.Context(), w.member, w.reread(long)))
	w.equal("forecast", []any{forecast.Place, int64(forecast.Start - w.zero), forecast.Why}, "[1 150 there is no room for its whole length yet]")
	w.equal("tentative", len(must.Get(w.queues.Tentative(t.Context(), w.member, models.SpanOf(w.zero, models.Day)))), 1)

	other := w.Actor("other@example.org")
	seen := must.Get(w.queues.Pages(t.Context(), other, 0, models.Search{}))[0].Entries[0]
	w.equal("to another community", []any{seen.Visible, seen.BookingID, seen.Name, seen.Owner.Label(), seen.Cores}, "[false 0   2]")
	w.equal("their tentative", len(must.Get(w.queues.Tentative(t.Context(), other, models.SpanOf(w.zero, models.Day)))), 0)

	w.runUntil(300)
	w.equal("afterwards", []any{w.starts(long, short), w.states(long), w.used("bronze")}, "[[150 0] [done] 402]")
	w.equal("queues", len(must.Get(w.queues.Pages(t.Context(), w.member, 0, models.Search{}))), 0)
}

func TestPriorityComesFromTierShareAndAnOperator(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.FCFS)
	w.book(queued("silver", 8, 400))
	w.runUntil(390)
	ours, raised, gold := w.book(queued("bronze", 8, 10)), w.book(queued("bronze", 8, 10)), w.book(queued("gold", 8, 10))
	theirs := must.Get(w.bookings.Book(t.Context(), w.Actor("other@example.org"), queued("theirs", 8, 10), ""))
	if err := w.queues.Raise(t.Context(), w.member, raised.ID, true); !errors.Is(err, models.ErrForbidden) {
		t.Errorf("a member raised their own: %v", err)
	}
	if err := w.queues.Raise(t.Context(), w.Actor("operator@example.org"), raised.ID, true); err != nil {
		t.Fatal(err)
	}
	w.runUntil(500)
	// Physics has used its share and a quarter, which leaves its gold a little above biology's bronze.
	w.equal("starts", w.starts(raised, gold, theirs, ours), "[400 410 420 430]")
	history := must.Get(w.bookings.History(t.Context(), w.member, raised.ID))
	w.equal("logged", []any{history[1].What, history[1].Who}, "[Raised its priority operator@example.org]")
}

func TestOthersQueuedWorkDoesNotCrowdOursOffTheCalendar(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.FCFS)
	w.book(w.fixed(0, 8, 100))
	other := w.Actor("other@example.org")
	for range 60 {
		must.Get(w.bookings.Book(t.Context(), other, queued("theirs", 1, 10), ""))
	}
	w.book(queued("bronze", 1, 10))
	w.equal("tentative", len(must.Get(w.queues.Tentative(t.Context(), w.member, models.SpanOf(w.zero, models.Day)))), 1)
}

func TestQueuedWorkCostsNoMoreThanWasSetAside(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.Apply(`sites: [{name: lab, driver: manual, hosts: [{names: "big[1-4]", cores: 3, memory: 1GiB}]}]`)
	w.book(w.fixed(0, 8, 1000))
	large := w.book(w.fixed(0, 4, 2000))
	req := queued("bronze", 1, 70)
	open := w.book(req)
	agreed := w.book(must.Get(w.bookings.Offers(t.Context(), w.member, req))[0].Request)
	sweep := must.Get(w.Workflows().BookWorkflow(t.Context(), w.member, models.WorkflowRequest{
		Contract: "bronze", Queued: true, MaxCost: new(140 * models.Credit), Items: []models.WorkflowItem{{Name: "scan", Runs: 2}}, Requests: []models.Request{req},
	}, ""))
	must.Get(w.bookings.Cancel(t.Context(), w.member, large.ID))
	w.runUntil(200)
	w.equal("costs", []any{w.reread(open).Cost, w.reread(agreed).Cost, w.reread(&sweep.Bookings[1]).Cost}, "[70 70 70]")
	w.equal("the ledger", w.used("bronze"), "280")
}

func TestCancellingQueuedWorkCostsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.Adaptive)
	w.book(w.fixed(0, 8, 100))
	b := w.book(queued("bronze", 1, 50))
	w.equal("set aside", must.Get(w.Store.ContractNamed(t.Context(), "bronze")).Committed, "50")
	must.Get(w.bookings.Cancel(t.Context(), w.member, b.ID))
	w.runUntil(200)
	w.equal("afterwards", []any{w.states(b), w.used("bronze"), must.Get(w.Store.ContractNamed(t.Context(), "bronze")).Committed}, "[[cancelled] 0 0]")
}

func TestWhatCannotBeQueuedNamesItsField(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.Adaptive)
	timed, notGold, ends := queued("bronze", 1, 50), urgent(1, 50), w.fixed(10, 1, 10)
	timed.Start, notGold.Contract, ends.EndIfPreempted = w.zero, "silver", true
	for field, req := range map[string]models.Request{"queued": timed, "contract": notGold, "if_preempted": ends, "duration": queued("silver", 1, 0)} {
		_, err := w.bookings.Book(t.Context(), w.member, req, "")
		if invalid, _ := errors.AsType[models.Invalid](err); invalid.For(field) == "" {
			t.Errorf("%s: %v", field, err)
		}
	}
}
