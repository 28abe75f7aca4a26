package booking_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/calendar"
)

func TestARefusalNamesTheLimitWhoSetItWhatIsLeftAndWhenItFrees(t *testing.T) {
	w := NewWorld(t)
	w.SetQuota(models.DefaultQuota, models.Limits{Cores: new(40)})
	w.MustBook(South(1, 11, 12))
	w.MustBook(South(1, 13, 14))
	must.Get(w.Book(w.Context(), w.Actor("lead@example.org"), South(1, 10, 12), ""))
	refusal := w.Refusal(South(2, 10, 12))
	Equal(w, "shortage", refusal.Shortages[0], models.Shortage{
		What: "cores in the quota", Needed: "32", Free: "24", Span: Between(11, 12), Frees: At(14),
		Limit: "at most 40 cores at once, for each member, set by the lead",
	})
	var offered []string
	for _, offer := range refusal.Alternatives {
		offered = append(offered, fmt.Sprintf("at %d: %s", offer.Start.UTC().Hour(), offer.Differs))
	}
	Equal(w, "alternatives", fmt.Sprint(offered), "[at 14:  at 10: 1 host at south instead of 2 at 10: 1 h instead of 2 h]")
}

func TestARefusalOffersWhatTheQuotaAllowsOfWhatIsFree(t *testing.T) {
	w := NewWorld(t)
	w.SetQuota(models.DefaultQuota, models.Limits{Cores: new(40)})
	must.Get(w.Book(w.Context(), w.Actor("lead@example.org"), South(1, 10, 12), ""))
	refusal := w.Refusal(South(4, 10, 12))
	Equal(w, "shortages", len(refusal.Shortages), 2)
	Equal(w, "alternatives", len(refusal.Alternatives), 1)
	Equal(w, "differs", refusal.Alternatives[0].Differs, "2 hosts at south instead of 4")
}

func TestAnExceptionReplacesTheDefaultUntilItExpiresButNotTheCommunitysLimit(t *testing.T) {
	w := NewWorld(t)
	w.SetQuota(models.DefaultQuota, models.Limits{Cores: new(16), Longest: new(2 * Hour)})
	w.SetQuota(models.MemberQuota, models.Limits{Cores: new(64)}, At(20))
	w.SetQuota(models.CommunityQuota, models.Limits{Cores: new(48)})
	w.MustBook(South(3, 19, 20))
	Equal(w, "the community's", w.Refusal(South(4, 10, 11)).Shortages[0].Free, "48")
	Equal(w, "the rest of the default", w.Refusal(South(1, 10, 13)).Shortages[0].Free, "2h")
	Equal(w, "after it expires", w.Refusal(South(2, 20, 21)).Shortages[0].Free, "16")
}

func TestALimitInAPeriodCountsEachBookingWhereItsTimeFalls(t *testing.T) {
	w := NewWorld(t)
	w.SetQuota(models.DefaultQuota, models.Limits{CoreHours: new(64), Period: models.PerDay})
	crossing := w.MustBook(South(1, 21, 27))
	short := w.Refusal(South(1, 30, 32)).Shortages[0]
	Equal(w, "on Tuesday", fmt.Sprint(short.Needed, " ", short.Free, " ", short.Frees), fmt.Sprint("32 16 ", At(48)))
	w.MustBook(South(1, 10, 11))
	Equal(w, "left today", must.Get(w.Allowances(w.Context(), w.Member, crossing.Community))[0].Left(), 0)

	must.Get(w.Cancel(w.Context(), w.Member, crossing.ID))
	w.SetQuota(models.DefaultQuota, models.Limits{Credits: new(50 * models.Credit)})
	w.MustBook(South(2, 100, 101))
	Equal(w, "this month", w.Refusal(South(1, 200, 201)).Shortages[0].Free, "2")
}

func TestLimitsOnHowFarAheadAndHowMany(t *testing.T) {
	w := NewWorld(t)
	w.SetQuota(models.DefaultQuota, models.Limits{Ahead: new(models.Day), Open: new(2)})
	Equal(w, "bookable from", w.Refusal(South(1, 33, 34)).Shortages[0].Frees, At(9))
	last := w.MustBook(South(1, 32, 33))
	w.MustBook(South(1, 10, 11))
	Equal(w, "the first end", w.Refusal(South(1, 12, 13)).Shortages[0].Frees, At(11))
	must.OK(w, w.TryAmend(last, models.Amendment{Start: new(At(20))}))
}

func TestALimitOfOneDayTakesInTheDaysOnWhichTheClocksChange(t *testing.T) {
	w := NewWorld(t)
	w.SetQuota(models.DefaultQuota, models.Limits{Longest: new(models.Day)})
	allOf := func(month time.Month, day, extraHours int) models.Request {
		start := time.Date(2027, month, day, 0, 0, 0, 0, models.Zone("Europe/Berlin"))
		length := models.Seconds(start.AddDate(0, 0, 1).Sub(start).Seconds()) + models.Seconds(extraHours)*Hour
		return models.Request{Start: models.TimeOf(start), Duration: length, Parts: []models.Part{{Site: "north", Instances: 1}}}
	}
	Equal(w, "spring", w.MustBook(allOf(time.March, 28, 0)).Cost, 23*models.Credit)
	Equal(w, "autumn", w.MustBook(allOf(time.October, 31, 0)).Cost, 25*models.Credit)
	_ = w.Refusal(allOf(time.October, 30, 2))
}

func TestUnderALoweredQuotaABookingStaysAndMayShrinkButNotGrow(t *testing.T) {
	w := NewWorld(t)
	b := w.MustBook(South(4, 10, 14))
	w.SetQuota(models.DefaultQuota, models.Limits{Cores: new(16)})
	_ = ErrorAs[*models.Refusal](w, w.TryAmend(b, models.Amendment{Duration: new(5 * Hour)}))
	must.OK(w, w.TryAmend(b, models.Amendment{Duration: new(3 * Hour), Name: new("Shorter")}))
	Equal(w, "state", w.Reread(b).State, models.Confirmed)
}

// race sends fifty requests at once through two calendars, and counts those that are admitted.
func race(w *World, req func(i int) models.Request) (admitted int) {
	other := w.Open()
	services := []*booking.Service{w.Service, booking.New(other, calendar.New(other, w.Clock))}
	errs := make([]error, 50)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() { _, errs[i] = services[i%2].Book(w.Context(), w.Member, req(i), "") })
	}
	group.Wait()
	for _, err := range errs {
		if err == nil {
			admitted++
		} else {
			_ = ErrorAs[*models.Refusal](w, err)
		}
	}
	return admitted
}

func TestFiftyParallelRequestsAgainstABudgetForTenAdmitTen(t *testing.T) {
	w := NewWorld(t, SmallBudget)
	Equal(w, "admitted", race(w, func(i int) models.Request { return South(1, float64(10+i), float64(11+i)) }), 10)
	w.ExpectCommitted("160")
}

func TestFiftyParallelRequestsAgainstAQuotaForTenAdmitTen(t *testing.T) {
	w := NewWorld(t)
	w.SetQuota(models.CommunityQuota, models.Limits{Cores: new(10)})
	oneCore := models.Request{Start: At(10), Duration: Hour, Parts: []models.Part{{Instances: 1}}}
	Equal(w, "admitted", race(w, func(int) models.Request { return oneCore }), 10)
}

// The oracle counts cores hour by hour, from the stored bookings alone.
func TestALimitAtOnceHoldsAtEveryInstantAndRefusesNothingElse(t *testing.T) {
	w := NewWorld(t)
	const most = 12
	w.SetQuota(models.DefaultQuota, models.Limits{Cores: new(most)})
	r := rand.New(rand.NewPCG(3, 0))
	refusals := 0
	for range 150 {
		live := must.Get(w.Store.Bookings(w.Context(), models.BookingFilter{States: []models.State{models.Confirmed}}))
		span, cores := models.SpanOf(At(float64(10+r.IntN(20))), models.Seconds(1+r.IntN(5))*Hour), 1+r.IntN(6)
		var err error
		switch i := r.IntN(3*len(live) + 1); {
		case i < len(live) && i%3 == 0:
			must.Get(w.Cancel(w.Context(), w.Member, live[i].ID))
			continue
		case i < len(live):
			err, cores = w.TryAmend(&live[i], models.Amendment{Start: &span.Start, Duration: new(span.Length())}), live[i].Cores
			live = slices.Delete(live, i, i+1)
		default:
			err = w.TryBook(models.Request{Start: span.Start, Duration: span.Length(), Parts: []models.Part{{Instances: cores}}})
		}
		fits := true
		for t := span.Start; t < span.End; t = t.Add(Hour) {
			held := cores
			for _, b := range live {
				if b.Contains(t) {
					held += b.Cores
				}
			}
			fits = fits && held <= most
		}
		if refused := errors.As(err, new(*models.Refusal)); fits && err != nil || !fits && !refused {
			t.Fatalf("%d cores over %v: fits is %v, and the answer %v", cores, span, fits, err)
		}
		if !fits {
			refusals++
		}
	}
	if refusals < 30 {
		t.Errorf("only %d refusals", refusals)
	}
}

func TestBookingsCountForThePersonThatTheirOwnerIsMergedInto(t *testing.T) {
	w := NewWorld(t)
	w.SetQuota(models.DefaultQuota, models.Limits{Open: new(1)})
	placeholder := w.Actor("lead@example.org")
	must.Get(w.Book(w.Context(), placeholder, South(1, 10, 11), ""))
	must.OK(w, w.Store.Transaction(w.Context(), func(tx *store.Store) error { return tx.MergePerson(w.Context(), placeholder.ID, w.Member.ID) }))
	Equal(w, "short", w.Refusal(South(1, 12, 13)).Shortages[0].What, "open bookings in the quota")
}
