package queues_test

import (
	"errors"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/usage"
)

func TestAnUrgentBookingStopsOnlyWhatItNeedsAndThatRunsAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	wide, old := w.book(queued("bronze", 4, 1000)), w.book(queued("bronze", 2, 1000))
	w.runUntil(60)
	young := w.book(queued("bronze", 2, 1000))
	w.runUntil(90)

	// At these prices revenue outweighs lost work, and the old one has less of it to come.
	offer := must.Get(w.bookings.Offers(t.Context(), w.member, urgent(2, 100)))[0]
	cores, lost := offer.Displaced()
	w.equal("the offer", []any{int64(offer.Start - w.zero), len(offer.Victims), cores, lost}, "[100 1 2 200]")
	gold := w.book(offer.Request)
	w.equal("in the grace", w.states(wide, old, young, gold), "[active ending active confirmed]")
	w.runUntil(100)
	w.equal("after it", w.states(wide, old, young, gold), "[active queued active active]")
	w.equal("charged for 2 hosts and 100 s, less a quarter", w.used("bronze"), "150")

	w.runUntil(1200)
	old = w.reread(old)
	w.equal("its second run", []any{w.starts(old), old.State, old.Queue.Preemptions, old.TotalCost()}, "[[200] done 1 2150]")
	w.equal("the ledger", []any{w.used("bronze"), w.used("gold")}, "[8150 200]")
	listed, _, err := w.bookings.List(t.Context(), w.member, models.BookingFilter{})
	w.equal("listed once", []any{len(listed), err}, "[4 <nil>]")
}

func TestACheckpointMakesWorkTheCheaperVictimAndItsOwnerMayHaveItEnded(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	once := queued("bronze", 4, 1000)
	once.EndIfPreempted = true
	saved, unsaved := w.book(once), w.book(queued("bronze", 4, 1000))
	w.runUntil(500)
	err := w.Calendar.Write(t.Context(), func(tx *calendar.Tx) error {
		return record.Checkpoint(t.Context(), tx, must.Get(tx.BookingWithHolds(t.Context(), saved.ID)))
	})
	w.book(urgent(1, 10))
	w.runUntil(600)
	w.equal("states", []any{err, w.states(saved, unsaved), w.used("bronze")}, "[<nil> [preempted active] 1530]")
}

func TestWorkThatIsNotPreemptibleKeepsWhatItHas(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.book(queued("silver", 8, 1000))
	_, err := w.bookings.Book(t.Context(), w.member, urgent(1, 10), "")
	if _, refused := errors.AsType[*models.Refusal](err); !refused {
		t.Errorf("it was displaced: %v", err)
	}
}

func TestAVictimGoesOnIfTheRoomIsNotNeededAfterAll(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	victim := w.book(queued("bronze", 8, 1000))
	silver := w.book(w.fixed(500, 1, 10))
	w.equal("cut short", w.reread(victim).Length(), models.Seconds(500))
	next := w.book(queued("bronze", 8, 100))
	must.Get(w.bookings.Cancel(t.Context(), w.member, silver.ID))
	w.work()
	history := must.Get(w.bookings.History(t.Context(), w.member, victim.ID))
	w.equal("at once", []any{w.reread(victim).CutShort(), history[len(history)-1].Untold}, "[false all-clear]")
	w.equal("the next one's forecast", int64(must.Get(w.queues.Forecast(t.Context(), w.member, next)).Start-w.zero), 1000)
	w.runUntil(1000)
	w.equal("afterwards", []any{w.states(victim), w.reread(victim).Queue.Preemptions, w.used("bronze")}, "[[done] 0 8000]")
}

func TestAVictimThatIsCancelledInItsGraceIsNotQueuedAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	victim := w.book(queued("bronze", 8, 1000))
	w.book(urgent(1, 10))
	w.equal("refund", must.Get(w.bookings.PreviewCancel(t.Context(), w.member, victim.ID, "")).Refund(), 20)
	must.Get(w.bookings.Cancel(t.Context(), w.member, victim.ID))
	w.runUntil(100)
	w.equal("afterwards", []any{w.states(victim), w.used("bronze")}, "[[cancelled] 60]")
}

func TestWorkWithNoEndRunsUntilItsBudgetDoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	b := w.book(queued("small", 1, 0))
	w.runUntil(4000)
	w.equal("in its second hour", []any{w.states(b), w.reread(b).Length()}, []any{"[active]", 2 * models.Hour})
	w.runUntil(9000)
	w.equal("at last", []any{w.states(b), w.used("small")}, "[[done] 8000]")
}

func TestOnlyPreemptibleWorkFillsHeadroom(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.Apply(`sites: [{name: lab, driver: manual, queue: easy, headroom: {hosts: ["h[7-8]"], max_length: 1m}}]`)
	w.book(w.fixed(0, 6, 1000))
	w.equal("states", w.states(w.book(queued("silver", 2, 500)), w.book(queued("bronze", 2, 500))), "[queued active]")
}

func (w *world) limitCores(most int) {
	quota := models.Quota{Level: models.CommunityQuota, Limits: models.Limits{Cores: &most}}
	if err := usage.New(w.Store, w.Calendar).SetQuota(w.Context(), w.Actor("operator@example.org"), "physics", quota); err != nil {
		w.Fatal(err)
	}
}

func TestAVictimThatHasNotStartedCountsAgainstNoQuota(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.Apply(`sites: [{name: lab, driver: manual, boot_time: 30s, grace: 10s}]`)
	w.limitCores(8)
	victim := w.book(queued("bronze", 8, 1000))
	must.Get(w.bookings.Book(t.Context(), w.member, urgent(2, 100), ""))
	w.equal("as the audit finds it", w.states(victim), "[ending]")
}

func TestAVictimCountsAgainstQuotasOnlyUntilItStops(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.limitCores(8)
	wide, narrow := w.book(queued("bronze", 6, 1000)), w.book(queued("bronze", 2, 1000))
	gold := w.book(urgent(2, 100))
	w.runUntil(10)
	w.equal("states", w.states(wide, narrow, gold), "[active queued active]")
}

func TestWorkThatIsProlongedLateTakesNoQuotaThatOthersHad(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.limitCores(4)
	endless := w.book(queued("bronze", 2, 0))
	w.book(w.fixed(models.Hour+100, 4, 1000))
	w.setClock(w.zero.Add(models.Hour + 300))
	w.work()
	w.equal("its length", w.reread(endless).Length(), models.Hour+100)
}

func TestWorkThatIsProlongedADayLateTakesNoHostsThatOthersHad(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	victim := w.book(queued("bronze", 8, 1000))
	w.book(w.fixed(500, 8, 100))
	w.runUntil(10)
	w.setClock(w.zero.Add(2 * models.Day))
	must.Get(w.bookings.Book(t.Context(), w.member, w.fixed(3*models.Day, 1, 10), "")) // The calendar now knows that all this is past.
	err := calendar.New(w.Store, w.Clock).Write(t.Context(), func(tx *calendar.Tx) error {
		return record.Prolong(t.Context(), tx, must.Get(tx.BookingWithHolds(t.Context(), victim.ID)))
	})
	w.equal("its length", []any{err, w.reread(victim).Length()}, "[<nil> 8m20s]")
}

func TestAnOfferThatDisplacesWorkNamesTheSiteThatItWillHave(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.Apply(`
sites: [{name: spare, hosts: [{names: "s[1-3]", cores: 2, memory: 1GiB}]}]
pools: [{name: solver, kind: licence, size: 1}]`)
	filler, licensed, req := queued("bronze", 7, 1000), queued("bronze", 1, 1000), urgent(1, 100)
	filler.Parts[0].Site, licensed.Parts[0].Site = "lab", "lab"
	licensed.Pools, req.Pools = map[string]int{"solver": 1}, map[string]int{"solver": 1}
	req.Policy = models.WorstFit
	w.book(filler)
	w.book(licensed)
	w.runUntil(10)
	offer := must.Get(w.bookings.Quote(t.Context(), w.member, req))
	b := w.reread(w.book(offer.Request))
	w.equal("offered and booked", []any{offer.Seating[0].Part.Site, offer.Cores, b.Seating[0].Part.Site, b.Cores}, "[spare 2 spare 2]")
}

func TestAVictimWhoseBudgetWasSpentMeanwhileIsNotTakenForFinished(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	victim := w.book(queued("small", 8, 1000))
	silver := w.book(w.fixed(500, 1, 10))
	rest := w.book(queued("small", 8, 500))
	must.Get(w.bookings.Cancel(t.Context(), w.member, silver.ID))
	w.runUntil(500)
	w.equal("states", w.states(victim, rest), "[queued active]")
}

func TestWorkThatHasJustBegunIsPreemptedWhereThereIsNoGrace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.Apply(`sites: [{name: lab, driver: manual, grace: 0s}]`)
	victim, gold := w.book(queued("bronze", 8, 1000)), w.book(urgent(1, 10))
	w.runUntil(1)
	w.equal("states", w.states(victim, gold), "[queued active]")
}

func TestWorkWithNoEndMakesRoomForQueuedWorkOfAHigherTier(t *testing.T) {
	for _, policy := range models.PoliciesAt(models.DriverManual) {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, policy)
			var endless []*models.Booking
			for i, hosts := range []int{3, 3, 2} {
				w.runUntil(models.Seconds(i) * 100)
				endless = append(endless, w.book(queued("bronze", hosts, 0)))
			}
			w.runUntil(7000)
			silver := w.book(queued("silver", 6, 10*models.Hour))
			forecast := must.Get(w.queues.Forecast(t.Context(), w.member, w.reread(silver)))
			w.runUntil(7500)
			w.equal("forecast and start", []any{int64(forecast.Start - w.zero), w.starts(silver)}, "[7300 [7300]]")
			w.equal("states", w.states(endless...), "[queued queued active]")
			must.Get(w.bookings.Cancel(t.Context(), w.member, silver.ID))
			w.work()
			w.runUntil(7510)
			w.equal("afterwards", w.states(endless...), "[active active active]")
		})
	}
}

func TestMovingABookingDisplacesWhatBookingItAnewWould(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	silver := w.book(w.fixed(5000, 2, 100))
	wide, narrow := w.book(queued("bronze", 6, 1000)), w.book(queued("bronze", 2, 1000))
	sooner := models.Amendment{Start: new(w.zero.Add(100))}
	w.equal("victims shown", len(must.Get(w.bookings.Preview(t.Context(), w.member, silver.ID, sooner)).Victims), 1)
	must.Get(w.bookings.Amend(t.Context(), w.member, silver.ID, sooner))
	w.runUntil(100)
	w.equal("states", w.states(wide, narrow, silver), "[active queued active]")
}

func TestAMoveThatDisplacesWorkIsMadeAsItWasPreviewed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.Apply(`sites: [{name: lab, driver: manual, boot_time: 30s, grace: 10s}]`)
	w.limitCores(8)
	silver, victim := w.book(w.fixed(5000, 2, 100)), w.book(queued("bronze", 8, 1000))
	sooner := models.Amendment{Start: new(w.zero)}
	preview, moved := must.Get(w.bookings.Preview(t.Context(), w.member, silver.ID, sooner)), must.Get(w.bookings.Amend(t.Context(), w.member, silver.ID, sooner))
	w.equal("time and price", []any{moved.Span, moved.Cost}, []any{preview.Span, preview.Cost})
	w.equal("the victim", w.states(victim), "[ending]")
}

func TestAnotherSiteIsOfferedAsSoonAsPreemptionMakesRoomThere(t *testing.T) {
	t.Parallel()
	w := newWorld(t, models.EASY)
	w.book(queued("bronze", 8, 30))
	w.Apply(`
sites:
  - {name: away, hosts: [{names: a1, cores: 1, memory: 1GiB}], data: {folder: /scratch, space: 9GB, transfer: [cp, "{source}", "{target}"]}}
  - {name: full, hosts: [{names: f1, cores: 1, memory: 1GiB}], data: {folder: /scratch, space: 9GB, transfer: [cp, "{source}", "{target}"]}}
pools: [{name: lab-away, kind: link, between: [lab, away], size: 100}, {name: lab-full, kind: link, between: [lab, full], size: 100}]
datasets: [{name: scans, size: 1GB, public: true, replicas: [{site: lab, path: /scans}]}]`)
	taken, req := w.fixed(0, 1, models.Hour), urgent(1, models.Minute)
	taken.Parts[0].Site, req.Parts[0].Site, req.Parts[0].Datasets = "full", "full", []string{"scans"}
	w.book(taken)
	_, err := w.bookings.Book(t.Context(), w.member, req, "")
	refusal, _ := errors.AsType[*models.Refusal](err)
	elsewhere := refusal.Alternatives[1]
	w.equal("offered and booked", []models.Time{elsewhere.Start, w.book(elsewhere.Request).Start}, []models.Time{w.zero + 10, w.zero + 10})
}
