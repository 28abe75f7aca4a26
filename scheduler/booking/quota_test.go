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
	"github.com/berth-portal/berth/scheduler/calendar"
)

func (w *world) limit(level models.QuotaLevel, limits models.Limits, expires ...models.Time) {
	q := models.Quota{CommunityID: w.contract().CommunityID, Level: level, Limits: limits, SetBy: "the lead"}
	if level == models.MemberQuota {
		q.PersonID = w.member.ID
	}
	if expires != nil {
		q.Expires = expires[0]
	}
	w.write(func(tx *calendar.Tx) error { return tx.PutQuota(w.Context(), q) })
}

func TestARefusalNamesTheLimitWhoSetItWhatIsLeftAndWhenItFrees(t *testing.T) {
	w := newWorld(t)
	w.limit(models.DefaultQuota, models.Limits{Cores: new(40)})
	w.book(south(1, 11, 12))
	w.book(south(1, 13, 14))
	must.Get(w.Book(w.Context(), w.Actor("lead@example.org"), south(1, 10, 12), ""))
	refusal := w.refusal(south(2, 10, 12))
	equal(w, "shortage", refusal.Shortages[0], models.Shortage{
		What: "cores in the quota", Needed: "32", Free: "24", Span: between(11, 12), Frees: at(14),
		Limit: "at most 40 cores at once, for each member, set by the lead",
	})
	var offered []string
	for _, offer := range refusal.Alternatives {
		offered = append(offered, fmt.Sprintf("at %d: %s", offer.Start.UTC().Hour(), offer.Differs))
	}
	equal(w, "alternatives", fmt.Sprint(offered), "[at 14:  at 10: 1 host at south instead of 2 at 10: 1h instead of 2h]")
}

func TestARefusalOffersWhatTheQuotaAllowsOfWhatIsFree(t *testing.T) {
	w := newWorld(t)
	w.limit(models.DefaultQuota, models.Limits{Cores: new(40)})
	must.Get(w.Book(w.Context(), w.Actor("lead@example.org"), south(1, 10, 12), ""))
	refusal := w.refusal(south(4, 10, 12))
	equal(w, "shortages", len(refusal.Shortages), 2)
	equal(w, "alternatives", len(refusal.Alternatives), 1)
	equal(w, "differs", refusal.Alternatives[0].Differs, "2 hosts at south instead of 4")
}

func TestAnExceptionReplacesTheDefaultUntilItExpiresButNotTheCommunitysLimit(t *testing.T) {
	w := newWorld(t)
	w.limit(models.DefaultQuota, models.Limits{Cores: new(16), Longest: new(2 * hour)})
	w.limit(models.MemberQuota, models.Limits{Cores: new(64)}, at(20))
	w.limit(models.CommunityQuota, models.Limits{Cores: new(48)})
	w.book(south(3, 19, 20))
	equal(w, "the community's", w.refusal(south(4, 10, 11)).Shortages[0].Free, "48")
	equal(w, "the rest of the default", w.refusal(south(1, 10, 13)).Shortages[0].Free, "2h")
	equal(w, "after it expires", w.refusal(south(2, 20, 21)).Shortages[0].Free, "16")
}

func TestALimitInAPeriodCountsEachBookingWhereItsTimeFalls(t *testing.T) {
	w := newWorld(t)
	w.limit(models.DefaultQuota, models.Limits{CoreHours: new(64), Period: models.PerDay})
	crossing := w.book(south(1, 21, 27))
	short := w.refusal(south(1, 30, 32)).Shortages[0]
	equal(w, "on Tuesday", fmt.Sprint(short.Needed, " ", short.Free, " ", short.Frees), fmt.Sprint("32 16 ", at(48)))
	w.book(south(1, 10, 11))
	equal(w, "left today", must.Get(w.Allowances(w.Context(), w.member, crossing.Community))[0].Left(), 0)

	must.Get(w.Cancel(w.Context(), w.member, crossing.ID))
	w.limit(models.DefaultQuota, models.Limits{Credits: new(50 * models.Credit)})
	w.book(south(2, 100, 101))
	equal(w, "this month", w.refusal(south(1, 200, 201)).Shortages[0].Free, "2")
}

func TestLimitsOnHowFarAheadAndHowMany(t *testing.T) {
	w := newWorld(t)
	w.limit(models.DefaultQuota, models.Limits{Ahead: new(models.Day), Open: new(2)})
	equal(w, "bookable from", w.refusal(south(1, 33, 34)).Shortages[0].Frees, at(9))
	last := w.book(south(1, 32, 33))
	w.book(south(1, 10, 11))
	equal(w, "the first end", w.refusal(south(1, 12, 13)).Shortages[0].Frees, at(11))
	must.OK(w, w.amend(last, models.Amendment{Start: new(at(20))}))
}

func TestALimitOfOneDayTakesInTheDaysOnWhichTheClocksChange(t *testing.T) {
	w := newWorld(t)
	w.limit(models.DefaultQuota, models.Limits{Longest: new(models.Day)})
	allOf := func(month time.Month, day, extraHours int) models.Request {
		start := time.Date(2027, month, day, 0, 0, 0, 0, models.Zone("Europe/Berlin"))
		length := models.Seconds(start.AddDate(0, 0, 1).Sub(start).Seconds()) + models.Seconds(extraHours)*hour
		return models.Request{Start: models.TimeOf(start), Duration: length, Parts: []models.Part{{Site: "north", Instances: 1}}}
	}
	equal(w, "spring", w.book(allOf(time.March, 28, 0)).Cost, 23*models.Credit)
	equal(w, "autumn", w.book(allOf(time.October, 31, 0)).Cost, 25*models.Credit)
	_ = w.refusal(allOf(time.October, 30, 2))
}

func TestUnderALoweredQuotaABookingStaysAndMayShrinkButNotGrow(t *testing.T) {
	w := newWorld(t)
	b := w.book(south(4, 10, 14))
	w.limit(models.DefaultQuota, models.Limits{Cores: new(16)})
	_ = errorOf[*models.Refusal](w, w.amend(b, models.Amendment{Duration: new(5 * hour)}))
	must.OK(w, w.amend(b, models.Amendment{Duration: new(3 * hour), Name: new("Shorter")}))
	equal(w, "state", w.reread(b).State, models.Confirmed)
}

// race sends fifty requests at once through two calendars, and counts those that are admitted.
func (w *world) race(req func(i int) models.Request) (admitted int) {
	other := w.Open()
	services := []*booking.Service{w.Service, booking.New(other, calendar.New(other, w.Clock))}
	errs := make([]error, 50)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() { _, errs[i] = services[i%2].Book(w.Context(), w.member, req(i), "") })
	}
	group.Wait()
	for _, err := range errs {
		if err == nil {
			admitted++
		} else {
			_ = errorOf[*models.Refusal](w, err)
		}
	}
	return admitted
}

func TestFiftyParallelRequestsAgainstABudgetForTenAdmitTen(t *testing.T) {
	w := newWorld(t, smallBudget)
	equal(w, "admitted", w.race(func(i int) models.Request { return south(1, float64(10+i), float64(11+i)) }), 10)
	w.expectCommitted("160")
}

func TestFiftyParallelRequestsAgainstAQuotaForTenAdmitTen(t *testing.T) {
	w := newWorld(t)
	w.limit(models.CommunityQuota, models.Limits{Cores: new(10)})
	oneCore := models.Request{Start: at(10), Duration: hour, Parts: []models.Part{{Instances: 1}}}
	equal(w, "admitted", w.race(func(int) models.Request { return oneCore }), 10)
}

// The oracle counts cores hour by hour, from the stored bookings alone.
func TestALimitAtOnceHoldsAtEveryInstantAndRefusesNothingElse(t *testing.T) {
	w := newWorld(t)
	const most = 12
	w.limit(models.DefaultQuota, models.Limits{Cores: new(most)})
	r := rand.New(rand.NewPCG(3, 0))
	refusals := 0
	for range 150 {
		live := must.Get(w.Store.Bookings(w.Context(), models.BookingFilter{States: []models.State{models.Confirmed}}))
		span, cores := models.SpanOf(at(float64(10+r.IntN(20))), models.Seconds(1+r.IntN(5))*hour), 1+r.IntN(6)
		var err error
		switch i := r.IntN(3*len(live) + 1); {
		case i < len(live) && i%3 == 0:
			must.Get(w.Cancel(w.Context(), w.member, live[i].ID))
			continue
		case i < len(live):
			err, cores = w.amend(&live[i], models.Amendment{Start: &span.Start, Duration: new(span.Length())}), live[i].Cores
			live = slices.Delete(live, i, i+1)
		default:
			err = w.try(models.Request{Start: span.Start, Duration: span.Length(), Parts: []models.Part{{Instances: cores}}})
		}
		fits := true
		for t := span.Start; t < span.End; t = t.Add(hour) {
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
	w := newWorld(t)
	w.limit(models.DefaultQuota, models.Limits{Open: new(1)})
	placeholder := w.Actor("lead@example.org")
	must.Get(w.Book(w.Context(), placeholder, south(1, 10, 11), ""))
	must.OK(w, w.Store.Transaction(w.Context(), func(tx *store.Store) error { return tx.MergePerson(w.Context(), placeholder.ID, w.member.ID) }))
	equal(w, "short", w.refusal(south(1, 12, 13)).Shortages[0].What, "open bookings in the quota")
}
