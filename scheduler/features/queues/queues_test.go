package queues_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/features/queues/queuestest"
	"github.com/berth-portal/berth/scheduler/pure/replay"
	"github.com/berth-portal/berth/scheduler/workers/runner"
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
func feed(w *World, jobs []replay.Job) []models.Time {
	var booked []*models.Booking
	for {
		next, ends := models.Forever, -1
		if len(booked) < len(jobs) {
			next = jobs[len(booked)].Submitted
		}
		for i, b := range booked {
			booked[i] = w.Reread(b)
			if booked[i].State == models.Active && booked[i].StartedAt.Add(jobs[i].Run) < next {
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
			w.SetClock(next)
			booked = append(booked, w.Book(Queued("silver", jobs[len(booked)].Width, jobs[len(booked)].Estimate)))
		default:
			w.SetClock(next)
			must.Get(w.Bookings.Cancel(w.Context(), w.Member, booked[ends].ID))
			w.Work()
		}
	}
}

func TestThePortalAndReplayGiveTheSameSchedule(t *testing.T) {
	for _, policy := range models.Policies() {
		for seed := range uint64(3) {
			t.Run(fmt.Sprint(policy, seed), func(t *testing.T) {
				t.Parallel()
				w := NewWorld(t, policy)
				jobs := smallLog(seed, w.Zero)
				want := replay.Starts(jobs, 8, policy)
				w.Equal("starts", feed(w, jobs), want)
				if slices.Max(want) <= jobs[len(jobs)-1].Submitted {
					t.Error("nothing had to wait")
				}
			})
		}
	}
}

func TestQueuedWorkGoesAroundAdvanceBookingsAndSaysWhyItWaits(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	w.Book(w.Fixed(100, 8, 50))
	long, short := w.Book(Queued("bronze", 2, 101)), w.Book(Queued("bronze", 2, 100))
	w.Equal("states", w.States(long, short), "[queued active]")
	forecast := must.Get(w.Queues.Forecast(t.Context(), w.Member, w.Reread(long)))
	w.Equal("forecast", []any{forecast.Place, int64(forecast.Start - w.Zero), forecast.Why}, "[1 150 there is no room for its whole length yet]")
	w.Equal("tentative", len(must.Get(w.Queues.Tentative(t.Context(), w.Member, models.SpanOf(w.Zero, models.Day)))), 1)

	other := w.Actor("other@example.org")
	seen := must.Get(w.Queues.Pages(t.Context(), other, 0, models.Search{}))[0].Entries[0]
	w.Equal("to another community", []any{seen.Visible, seen.BookingID, seen.Name, seen.Owner.Label(), seen.Cores}, "[false 0   2]")
	w.Equal("their tentative", len(must.Get(w.Queues.Tentative(t.Context(), other, models.SpanOf(w.Zero, models.Day)))), 0)

	w.RunUntil(300)
	w.Equal("afterwards", []any{w.Starts(long, short), w.States(long), w.Used("bronze")}, "[[150 0] [done] 402]")
	w.Equal("queues", len(must.Get(w.Queues.Pages(t.Context(), w.Member, 0, models.Search{}))), 0)
}

func TestPriorityComesFromTierShareAndAnOperator(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.FCFS)
	w.Book(Queued("silver", 8, 400))
	w.RunUntil(390)
	ours, raised, gold := w.Book(Queued("bronze", 8, 10)), w.Book(Queued("bronze", 8, 10)), w.Book(Queued("gold", 8, 10))
	theirs := must.Get(w.Bookings.Book(t.Context(), w.Actor("other@example.org"), Queued("theirs", 8, 10), ""))
	if err := w.Queues.Raise(t.Context(), w.Member, raised.ID, true); !errors.Is(err, models.ErrForbidden) {
		t.Errorf("a member raised their own: %v", err)
	}
	if err := w.Queues.Raise(t.Context(), w.Actor("operator@example.org"), raised.ID, true); err != nil {
		t.Fatal(err)
	}
	w.RunUntil(500)
	// Physics has used its share and a quarter, which leaves its gold a little above biology's bronze.
	w.Equal("starts", w.Starts(raised, gold, theirs, ours), "[400 410 420 430]")
	history := must.Get(w.Bookings.History(t.Context(), w.Member, raised.ID))
	w.Equal("logged", []any{history[1].What, history[1].Who}, "[Raised its priority operator@example.org]")
}

func TestOthersQueuedWorkDoesNotCrowdOursOffTheCalendar(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.FCFS)
	w.Book(w.Fixed(0, 8, 100))
	other := w.Actor("other@example.org")
	for range 60 {
		must.Get(w.Bookings.Book(t.Context(), other, Queued("theirs", 1, 10), ""))
	}
	w.Book(Queued("bronze", 1, 10))
	w.Equal("tentative", len(must.Get(w.Queues.Tentative(t.Context(), w.Member, models.SpanOf(w.Zero, models.Day)))), 1)
}

func TestQueuedWorkCostsNoMoreThanWasSetAside(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	w.Apply(`sites: [{name: lab, driver: manual, hosts: [{names: "big[1-4]", cores: 3, memory: 1GiB}]}]`)
	w.Book(w.Fixed(0, 8, 1000))
	large := w.Book(w.Fixed(0, 4, 2000))
	req := Queued("bronze", 1, 70)
	open := w.Book(req)
	agreed := w.Book(must.Get(w.Bookings.Offers(t.Context(), w.Member, req))[0].Request)
	sweep := must.Get(w.Workflows().BookWorkflow(t.Context(), w.Member, models.WorkflowRequest{
		Contract: "bronze", Queued: true, MaxCost: new(140 * models.Credit), Items: []models.WorkflowItem{{Name: "scan", Runs: 2}}, Requests: []models.Request{req},
	}, ""))
	must.Get(w.Bookings.Cancel(t.Context(), w.Member, large.ID))
	w.RunUntil(200)
	w.Equal("costs", []any{w.Reread(open).Cost, w.Reread(agreed).Cost, w.Reread(&sweep.Bookings[1]).Cost}, "[70 70 70]")
	w.Equal("the ledger", w.Used("bronze"), "280")
}

func TestCancellingQueuedWorkCostsNothing(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.Adaptive)
	w.Book(w.Fixed(0, 8, 100))
	b := w.Book(Queued("bronze", 1, 50))
	w.Equal("set aside", must.Get(w.Store.ContractNamed(t.Context(), "bronze")).Committed, "50")
	must.Get(w.Bookings.Cancel(t.Context(), w.Member, b.ID))
	w.RunUntil(200)
	w.Equal("afterwards", []any{w.States(b), w.Used("bronze"), must.Get(w.Store.ContractNamed(t.Context(), "bronze")).Committed}, "[[cancelled] 0 0]")
}

func TestWhatCannotBeQueuedNamesItsField(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.Adaptive)
	timed, notGold, ends := Queued("bronze", 1, 50), Urgent(1, 50), w.Fixed(10, 1, 10)
	timed.Start, notGold.Contract, ends.EndIfPreempted = w.Zero, "silver", true
	for field, req := range map[string]models.Request{"queued": timed, "contract": notGold, "if_preempted": ends, "duration": Queued("silver", 1, 0)} {
		_, err := w.Bookings.Book(t.Context(), w.Member, req, "")
		if invalid, _ := errors.AsType[models.Invalid](err); invalid.For(field) == "" {
			t.Errorf("%s: %v", field, err)
		}
	}
}

func TestTheQueueLeavesTheWaitingListItsHeadStart(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	w.Runner.Duties[models.DutyReplace] = runner.Duty{Every: models.Minute, Run: w.Waitlist().ServeWaitingList}
	taken := w.Book(w.Fixed(5000, 8, 1000))
	long := w.Book(Queued("bronze", 8, 6000))
	w.Equal("waits", w.States(long), "[queued]")
	must.Get(w.Waitlist().Wait(t.Context(), w.Member, models.Wait{Request: w.Fixed(5000, 8, 1000)}))
	must.Get(w.Bookings.Cancel(t.Context(), w.Member, taken.ID))
	must.Get(w.Queues.Pass(t.Context()))
	w.RunUntil(models.HeadStart - 1)
	w.Equal("during the head start", w.States(long), "[queued]")
	w.RunUntil(models.HeadStart + 60)
	w.Equal("after it", w.States(long), "[active]")
}

func TestAPassIsSkippedUntilRoomIsFreedWhereSomethingWaits(t *testing.T) {
	w := NewWorld(t, models.EASY)
	w.Apply("sites: [{name: elsewhere, hosts: [{names: e1, cores: 1, memory: 1GiB}]}]")
	req := Queued("silver", 8, models.Hour)
	req.Parts[0].Site = "lab"
	running, waiting := w.Book(req), w.Book(req)
	laidOutAt := func() models.Time { return must.Get(w.Store.Forecasts(w.Context())).At }
	before := laidOutAt()

	w.SetClock(before + 5)
	other := w.Book(models.Request{Contract: req.Contract, Start: before.Add(models.Day), Duration: models.Hour, Parts: []models.Part{{Site: "elsewhere", Hosts: 1}}})
	must.Get(w.Bookings.Cancel(w.Context(), w.Member, other.ID))
	w.Work()
	w.Equal("the last pass", laidOutAt(), before)

	must.Get(w.Bookings.Cancel(w.Context(), w.Member, running.ID))
	w.Work()
	w.Equal("the next booking", w.Reread(waiting).State, models.Active)
}

func TestAForecastSaysWhyABookingHasItsPlace(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.Adaptive)
	earlier := w.Book(Queued("silver", 8, 1000))
	w.RunUntil(20)
	must.Get(w.Bookings.Cancel(t.Context(), w.Member, earlier.ID))
	w.RunUntil(30)
	w.Book(w.Fixed(31, 8, 500))
	f := must.Get(w.Queues.Forecast(t.Context(), w.Member, w.Reread(w.Book(Queued("silver", 8, 1000)))))
	w.Equal("its likely run and its weight", []any{f.Standing.Likely, f.Weight > 0, f.Standing.Overdue > w.Zero+30}, "[20s true true]")
}
