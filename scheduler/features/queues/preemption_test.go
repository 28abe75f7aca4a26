package queues_test

import (
	"errors"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	. "github.com/berth-portal/berth/scheduler/features/queues/queuestest"
	"github.com/berth-portal/berth/scheduler/features/usage"
)

func TestAnUrgentBookingStopsOnlyWhatItNeedsAndThatRunsAgain(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	wide, old := w.Book(Queued("bronze", 4, 1000)), w.Book(Queued("bronze", 2, 1000))
	w.RunUntil(60)
	young := w.Book(Queued("bronze", 2, 1000))
	w.RunUntil(90)

	// At these prices revenue outweighs lost work, and the old one has less of it to come.
	offer := must.Get(w.Bookings.Offers(t.Context(), w.Member, Urgent(2, 100)))[0]
	cores, lost := offer.Displaced()
	w.Equal("the offer", []any{int64(offer.Start - w.Zero), len(offer.Victims), cores, lost}, "[100 1 2 200]")
	gold := w.Book(offer.Request)
	w.Equal("in the grace", w.States(wide, old, young, gold), "[active ending active confirmed]")
	w.RunUntil(100)
	w.Equal("after it", w.States(wide, old, young, gold), "[active queued active active]")
	w.Equal("charged for 2 hosts and 100 s, less a quarter", w.Used("bronze"), "150")

	w.RunUntil(1200)
	old = w.Reread(old)
	w.Equal("its second run", []any{w.Starts(old), old.State, old.Queue.Preemptions, old.TotalCost()}, "[[200] done 1 2150]")
	w.Equal("the ledger", []any{w.Used("bronze"), w.Used("gold")}, "[8150 200]")
	listed, _, err := w.Bookings.List(t.Context(), w.Member, models.BookingFilter{})
	w.Equal("listed once", []any{len(listed), err}, "[4 <nil>]")
}

func TestACheckpointMakesWorkTheCheaperVictimAndItsOwnerMayHaveItEnded(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	once := Queued("bronze", 4, 1000)
	once.EndIfPreempted = true
	saved, unsaved := w.Book(once), w.Book(Queued("bronze", 4, 1000))
	w.RunUntil(500)
	err := w.Calendar.Write(t.Context(), func(tx *calendar.Tx) error {
		return record.Checkpoint(t.Context(), tx, must.Get(tx.BookingWithHolds(t.Context(), saved.ID)))
	})
	w.Book(Urgent(1, 10))
	w.RunUntil(600)
	w.Equal("states", []any{err, w.States(saved, unsaved), w.Used("bronze")}, "[<nil> [preempted active] 1530]")
}

func TestWorkThatReportedACheckpointIsQueuedAgainForWhatIsLeft(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	saved, unsaved := w.Book(Queued("bronze", 4, 1000)), w.Book(Queued("bronze", 4, 1000))
	w.RunUntil(500)
	must.OK(t, w.Calendar.Write(t.Context(), func(tx *calendar.Tx) error {
		return record.Checkpoint(t.Context(), tx, must.Get(tx.BookingWithHolds(t.Context(), saved.ID)))
	}))
	w.RunUntil(700)
	w.Book(Urgent(8, 100))
	w.RunUntil(750)
	length := func(b *models.Booking) int {
		return int(must.Get(w.Store.BookingWithHolds(t.Context(), b.ID)).Length())
	}
	w.Equal("states and lengths", []any{w.States(saved, unsaved), length(saved), length(unsaved)}, "[[queued queued] 520 1000]")
}

func TestWorkThatIsNotPreemptibleKeepsWhatItHas(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	w.Book(Queued("silver", 8, 1000))
	_, err := w.Bookings.Book(t.Context(), w.Member, Urgent(1, 10), "")
	if _, refused := errors.AsType[*models.Refusal](err); !refused {
		t.Errorf("it was displaced: %v", err)
	}
}

func TestAVictimGoesOnIfTheRoomIsNotNeededAfterAll(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	victim := w.Book(Queued("bronze", 8, 1000))
	silver := w.Book(w.Fixed(500, 1, 10))
	w.Equal("cut short", w.Reread(victim).Length(), models.Seconds(500))
	next := w.Book(Queued("bronze", 8, 100))
	must.Get(w.Bookings.Cancel(t.Context(), w.Member, silver.ID))
	w.Work()
	history := must.Get(w.Bookings.History(t.Context(), w.Member, victim.ID))
	w.Equal("at once", []any{w.Reread(victim).CutShort(), history[len(history)-1].Untold}, "[false all-clear]")
	w.Equal("the next one's forecast", int64(must.Get(w.Queues.Forecast(t.Context(), w.Member, next)).Start-w.Zero), 1000)
	w.RunUntil(1000)
	w.Equal("afterwards", []any{w.States(victim), w.Reread(victim).Queue.Preemptions, w.Used("bronze")}, "[[done] 0 8000]")
}

func TestAVictimThatIsCancelledInItsGraceIsNotQueuedAgain(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	victim := w.Book(Queued("bronze", 8, 1000))
	w.Book(Urgent(1, 10))
	w.Equal("refund", must.Get(w.Bookings.PreviewCancel(t.Context(), w.Member, victim.ID, "")).Refund(), 20)
	must.Get(w.Bookings.Cancel(t.Context(), w.Member, victim.ID))
	w.RunUntil(100)
	w.Equal("afterwards", []any{w.States(victim), w.Used("bronze")}, "[[cancelled] 60]")
}

func TestWorkWithNoEndRunsUntilItsBudgetDoes(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	b := w.Book(Queued("small", 1, 0))
	w.RunUntil(4000)
	w.Equal("in its second hour", []any{w.States(b), w.Reread(b).Length()}, []any{"[active]", 2 * models.Hour})
	w.RunUntil(9000)
	w.Equal("at last", []any{w.States(b), w.Used("small")}, "[[done] 8000]")
}

func TestOnlyPreemptibleWorkFillsHeadroom(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	w.Apply(`sites: [{name: lab, driver: manual, queue: easy, headroom: {hosts: ["h[7-8]"], max_length: 1m}}]`)
	w.Book(w.Fixed(0, 6, 1000))
	w.Equal("states", w.States(w.Book(Queued("silver", 2, 500)), w.Book(Queued("bronze", 2, 500))), "[queued active]")
}

func limitCores(w *World, most int) {
	quota := models.Quota{Level: models.CommunityQuota, Limits: models.Limits{Cores: &most}}
	if err := usage.New(w.Store, w.Calendar).SetQuota(w.Context(), w.Actor("operator@example.org"), "physics", quota); err != nil {
		w.Fatal(err)
	}
}

func TestAVictimThatHasNotStartedCountsAgainstNoQuota(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	w.Apply(`sites: [{name: lab, driver: manual, boot_time: 30s, grace: 10s}]`)
	limitCores(w, 8)
	victim := w.Book(Queued("bronze", 8, 1000))
	must.Get(w.Bookings.Book(t.Context(), w.Member, Urgent(2, 100), ""))
	w.Equal("as the audit finds it", w.States(victim), "[ending]")
}

func TestAVictimCountsAgainstQuotasOnlyUntilItStops(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	limitCores(w, 8)
	wide, narrow := w.Book(Queued("bronze", 6, 1000)), w.Book(Queued("bronze", 2, 1000))
	gold := w.Book(Urgent(2, 100))
	w.RunUntil(10)
	w.Equal("states", w.States(wide, narrow, gold), "[active queued active]")
}

func TestWorkThatIsProlongedLateTakesNoQuotaThatOthersHad(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	limitCores(w, 4)
	endless := w.Book(Queued("bronze", 2, 0))
	w.Book(w.Fixed(models.Hour+100, 4, 1000))
	w.SetClock(w.Zero.Add(models.Hour + 300))
	w.Work()
	w.Equal("its length", w.Reread(endless).Length(), models.Hour+100)
}

func TestWorkThatIsProlongedADayLateTakesNoHostsThatOthersHad(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	victim := w.Book(Queued("bronze", 8, 1000))
	w.Book(w.Fixed(500, 8, 100))
	w.RunUntil(10)
	w.SetClock(w.Zero.Add(2 * models.Day))
	must.Get(w.Bookings.Book(t.Context(), w.Member, w.Fixed(3*models.Day, 1, 10), "")) // The calendar now knows that all this is past.
	err := calendar.New(w.Store, w.Clock).Write(t.Context(), func(tx *calendar.Tx) error {
		return record.Prolong(t.Context(), tx, must.Get(tx.BookingWithHolds(t.Context(), victim.ID)))
	})
	w.Equal("its length", []any{err, w.Reread(victim).Length()}, "[<nil> 8m20s]")
}

func TestAnOfferThatDisplacesWorkNamesTheSiteThatItWillHave(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	w.Apply(`
sites: [{name: spare, hosts: [{names: "s[1-3]", cores: 2, memory: 1GiB}]}]
pools: [{name: solver, kind: licence, size: 1}]`)
	filler, licensed, req := Queued("bronze", 7, 1000), Queued("bronze", 1, 1000), Urgent(1, 100)
	filler.Parts[0].Site, licensed.Parts[0].Site = "lab", "lab"
	licensed.Pools, req.Pools = map[string]int{"solver": 1}, map[string]int{"solver": 1}
	req.Policy = models.WorstFit
	w.Book(filler)
	w.Book(licensed)
	w.RunUntil(10)
	offer := must.Get(w.Bookings.Quote(t.Context(), w.Member, req))
	b := w.Reread(w.Book(offer.Request))
	w.Equal("offered and booked", []any{offer.Seating[0].Part.Site, offer.Cores, b.Seating[0].Part.Site, b.Cores}, "[spare 2 spare 2]")
}

func TestAVictimWhoseBudgetWasSpentMeanwhileIsNotTakenForFinished(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	victim := w.Book(Queued("small", 8, 1000))
	silver := w.Book(w.Fixed(500, 1, 10))
	rest := w.Book(Queued("small", 8, 500))
	must.Get(w.Bookings.Cancel(t.Context(), w.Member, silver.ID))
	w.RunUntil(500)
	w.Equal("states", w.States(victim, rest), "[queued active]")
}

func TestWorkThatHasJustBegunIsPreemptedWhereThereIsNoGrace(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	w.Apply(`sites: [{name: lab, driver: manual, grace: 0s}]`)
	victim, gold := w.Book(Queued("bronze", 8, 1000)), w.Book(Urgent(1, 10))
	w.RunUntil(1)
	w.Equal("states", w.States(victim, gold), "[queued active]")
}

func TestWorkWithNoEndMakesRoomForQueuedWorkOfAHigherTier(t *testing.T) {
	for _, policy := range models.PoliciesAt(models.DriverManual) {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			w := NewWorld(t, policy)
			var endless []*models.Booking
			for i, hosts := range []int{3, 3, 2} {
				w.RunUntil(models.Seconds(i) * 100)
				endless = append(endless, w.Book(Queued("bronze", hosts, 0)))
			}
			w.RunUntil(7000)
			silver := w.Book(Queued("silver", 6, 10*models.Hour))
			forecast := must.Get(w.Queues.Forecast(t.Context(), w.Member, w.Reread(silver)))
			w.RunUntil(7500)
			w.Equal("forecast and start", []any{int64(forecast.Start - w.Zero), w.Starts(silver)}, "[7300 [7300]]")
			w.Equal("states", w.States(endless...), "[queued queued active]")
			must.Get(w.Bookings.Cancel(t.Context(), w.Member, silver.ID))
			w.Work()
			w.RunUntil(7510)
			w.Equal("afterwards", w.States(endless...), "[active active active]")
		})
	}
}

func TestMovingABookingDisplacesWhatBookingItAnewWould(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	silver := w.Book(w.Fixed(5000, 2, 100))
	wide, narrow := w.Book(Queued("bronze", 6, 1000)), w.Book(Queued("bronze", 2, 1000))
	sooner := models.Amendment{Start: new(w.Zero.Add(100))}
	w.Equal("victims shown", len(must.Get(w.Bookings.Preview(t.Context(), w.Member, silver.ID, sooner)).Victims), 1)
	must.Get(w.Bookings.Amend(t.Context(), w.Member, silver.ID, sooner))
	w.RunUntil(100)
	w.Equal("states", w.States(wide, narrow, silver), "[active queued active]")
}

func TestAMoveThatDisplacesWorkIsMadeAsItWasPreviewed(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	w.Apply(`sites: [{name: lab, driver: manual, boot_time: 30s, grace: 10s}]`)
	limitCores(w, 8)
	silver, victim := w.Book(w.Fixed(5000, 2, 100)), w.Book(Queued("bronze", 8, 1000))
	sooner := models.Amendment{Start: new(w.Zero)}
	preview, moved := must.Get(w.Bookings.Preview(t.Context(), w.Member, silver.ID, sooner)), must.Get(w.Bookings.Amend(t.Context(), w.Member, silver.ID, sooner))
	w.Equal("time and price", []any{moved.Span, moved.Cost}, []any{preview.Span, preview.Cost})
	w.Equal("the victim", w.States(victim), "[ending]")
}

func TestAnotherSiteIsOfferedAsSoonAsPreemptionMakesRoomThere(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, models.EASY)
	w.Book(Queued("bronze", 8, 30))
	w.Apply(`
sites:
  - {name: away, hosts: [{names: a1, cores: 1, memory: 1GiB}], data: {folder: /scratch, space: 9GB, transfer: [cp, "{source}", "{target}"]}}
  - {name: full, hosts: [{names: f1, cores: 1, memory: 1GiB}], data: {folder: /scratch, space: 9GB, transfer: [cp, "{source}", "{target}"]}}
pools: [{name: lab-away, kind: link, between: [lab, away], size: 100}, {name: lab-full, kind: link, between: [lab, full], size: 100}]
datasets: [{name: scans, size: 1GB, public: true, replicas: [{site: lab, path: /scans}]}]`)
	taken, req := w.Fixed(0, 1, models.Hour), Urgent(1, models.Minute)
	taken.Parts[0].Site, req.Parts[0].Site, req.Parts[0].Datasets = "full", "full", []string{"scans"}
	w.Book(taken)
	_, err := w.Bookings.Book(t.Context(), w.Member, req, "")
	refusal, _ := errors.AsType[*models.Refusal](err)
	elsewhere := refusal.Alternatives[1]
	w.Equal("offered and booked", []models.Time{elsewhere.Start, w.Book(elsewhere.Request).Start}, []models.Time{w.Zero + 10, w.Zero + 10})
}
