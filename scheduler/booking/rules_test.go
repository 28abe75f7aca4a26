package booking_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/calendar"
)

func restrict(w *World, to ...models.ID) {
	id := w.Contract().ID
	w.Write(func(tx *calendar.Tx) error { return tx.RestrictContract(w.Context(), id, true, to) })
}

func setRules(w *World, pool string, rules models.PoolRules) {
	must.OK(w, w.Calendar.Write(w.Context(), func(tx *calendar.Tx) error {
		changed := *tx.Snapshot().Inventory.PoolNamed(pool)
		changed.Rules = rules
		tx.InventoryChanged()
		return tx.SavePool(w.Context(), &changed)
	}))
}

func pool(name string, amount int, from, to float64) models.Request {
	return models.Request{Start: At(from), Duration: Between(from, to).Length(), Pools: map[string]int{name: amount}}
}

func TestAContractBooksOnlyWhatItsTierStandingAndSitesAllow(t *testing.T) {
	w := NewWorld(t)
	b := w.MustBook(South(1, 10, 12))
	w.SetTerms(func(c *models.Contract) { c.Tier = models.Bronze })
	w.ExpectInvalid(w.TryBook(South(1, 10, 11)), "contract", "cannot make fixed bookings")

	w.SetTerms(func(c *models.Contract) { c.Tier, c.Standing = models.Gold, models.Suspended })
	w.ExpectInvalid(w.TryBook(South(1, 10, 11)), "contract", "suspended")
	w.ExpectInvalid(w.TryAmend(b, models.Amendment{Duration: new(3 * Hour)}), "contract", "suspended")
	must.OK(w, w.TryAmend(b, models.Amendment{Duration: new(Hour)}))

	w.SetTerms(func(c *models.Contract) { c.Standing, c.Sites = models.InForce, []string{"south"} })
	anywhere := models.Request{Start: At(20), Duration: Hour, Parts: []models.Part{{Hosts: 1}}}
	Equal(w, "site", w.MustBook(anywhere).Seating[0].Part.Site, "south")
	anywhere.Parts[0].Site = "north"
	w.ExpectInvalid(w.TryBook(anywhere), "parts[0].site", "covers only south")
}

func TestOffersAndMovesKeepToAContractsHours(t *testing.T) {
	w := NewWorld(t)
	w.SetTerms(func(c *models.Contract) { c.Hours = must.Get(models.ParseHours("Mon-Fri 20:00-06:00", "UTC")) })
	refusal := w.Refusal(South(1, 29, 31))
	Equal(w, "shortage", fmt.Sprint(refusal.Shortages[0].Free, " ", refusal.Shortages[0].Frees), fmt.Sprint("1h ", At(44)))
	Equal(w, "instead", refusal.Alternatives[0].Start, At(44))
	w.ExpectInvalid(w.TryBook(South(1, 20, 31)), "duration", "no stretch")

	blocker := w.MustBook(South(4, 20, 30))
	flexible := w.MustBook(InWindow(South(4, 0, 2), 8, 72))
	Equal(w, "the next night", flexible.Start, At(44))
	must.Get(w.Cancel(w.Context(), w.Member, blocker.ID))
	must.OK(w, w.Windows().MoveEarlier(w.Context()))
	Equal(w, "moved earlier", w.Reread(flexible).Start, At(20))
}

func TestABookingMayCrossIntoARenewal(t *testing.T) {
	w := NewWorld(t)
	renewal := *w.Contract()
	renewal.ID, renewal.Name, renewal.Default, renewal.Period = 0, "physics-next", false, Between(12, 30)
	must.OK(w, w.Store.SaveContract(w.Context(), &renewal))
	w.SetTerms(func(c *models.Contract) { c.Period.End, c.RenewalID = At(12), renewal.ID })
	Equal(w, "crossing", w.MustBook(South(1, 11, 13)).Contract.Name, "physics-silver")
	Equal(w, "afterwards", w.MustBook(South(1, 12, 13)).Contract.Name, "physics-next")
	w.ExpectInvalid(w.TryBook(South(1, 11, 31)), "contract", "must lie within")
	w.MustBook(South(2, 9, 13))
	w.MustBook(South(2, 9, 11))
	later := w.MustBook(InWindow(South(2, 0, 2), 9, 20))
	Equal(w, "a window that reaches into it", fmt.Sprint(later.Contract.Name, " ", later.Start), fmt.Sprint("physics-next ", At(13)))
}

func TestARestrictedContractIsForAdminsAndThoseChosen(t *testing.T) {
	w := NewWorld(t)
	b := w.MustBook(South(1, 20, 22))
	restrict(w)
	for _, err := range []error{w.TryBook(South(1, 10, 11)), w.TryAmend(b, models.Amendment{Duration: new(3 * Hour)})} {
		if !errors.Is(err, models.ErrForbidden) {
			t.Fatalf("got %v", err)
		}
	}
	must.OK(w, w.TryAmend(b, models.Amendment{Duration: new(Hour)}))
	Equal(w, "usable", len(must.Get(w.Usable(w.Context(), w.Member, []models.Contract{*w.Contract()}))), 0)
	must.Get(w.Book(w.Context(), w.Actor("lead@example.org"), South(1, 10, 11), ""))
	restrict(w, w.Member.ID)
	w.MustBook(South(1, 10, 11))
}

func TestALicenceIsKeptToItsSitesCommunitiesCapsAndExpiry(t *testing.T) {
	w := NewWorld(t)
	setRules(w, "solver", models.PoolRules{Expires: At(48), ValidSites: []string{"south"}, Entitled: map[string]int{"physics": 4}})
	_, err := w.Book(w.Context(), w.Actor("other@example.org"), pool("solver", 1, 10, 11), "")
	w.ExpectInvalid(err, "pools.solver", "not entitled")
	w.ExpectInvalid(w.TryBook(pool("solver", 1, 47, 49)), "pools.solver", "expires")

	withHosts := pool("solver", 3, 10, 12)
	withHosts.Parts = []models.Part{{Hosts: 1}}
	Equal(w, "site", w.MustBook(withHosts).Seating[0].Part.Site, "south")
	withHosts.Parts[0].Site = "north"
	w.ExpectInvalid(w.TryBook(withHosts), "parts[0].site", "valid only at south")

	short := w.Refusal(pool("solver", 2, 11, 13)).Shortages[0]
	Equal(w, "the cap", fmt.Sprint(short.Free, " ", short.Frees, " ", short.Limit), fmt.Sprint("1 ", At(12), " at most 4 of solver at once, for the whole community, set by the pool's operator"))
}

func TestAnInstrumentIsHeldToSetUpAndClearDownWithinItsHours(t *testing.T) {
	w := NewWorld(t)
	setRules(w, "wind-tunnel", models.PoolRules{SetUp: Hour / 2, ClearDown: Hour, Hours: must.Get(models.ParseHours("Mon-Fri 09:00-18:00", "UTC"))})
	Equal(w, "after opening", w.Refusal(pool("wind-tunnel", 1, 9, 10)).Alternatives[0].Start, At(9.5))
	b := w.MustBook(pool("wind-tunnel", 1, 10, 12))
	Equal(w, "held", b.Holds[0].Span, Between(9.5, 13))
	Equal(w, "after the other", w.Refusal(pool("wind-tunnel", 1, 13, 14)).Alternatives[0].Start, At(13.5))

	Equal(w, "longest", ErrorAs[*models.Refusal](w, w.TryAmend(b, models.Amendment{Duration: new(15 * Hour / 2)})).Alternatives[0].End, At(17))
	must.OK(w, w.TryAmend(b, models.Amendment{Duration: new(3 * Hour)}))
	Equal(w, "extended", w.Reread(b).Holds[0].Span, Between(9.5, 14))
	w.Begin(b)
	w.SetClock(At(11))
	Equal(w, "released", must.Get(w.Cancel(w.Context(), w.Member, b.ID)).Holds[0].Span, Between(9.5, 12))
}

func steer(w *World, rules models.Steering) {
	w.SetTerms(func(c *models.Contract) { c.Prices = models.Prices{CoreHour: decimal.NewFromInt(1), Steering: rules} })
}

func price(w *World, req models.Request) string {
	w.Helper()
	offer := must.Get(w.Quote(w.Context(), w.Member, req))
	var sum models.Credits
	for _, item := range offer.Items {
		sum += item.Amount(offer.Length())
	}
	Equal(w, "the items", sum, offer.Cost)
	return offer.Cost.String()
}

func TestAFixedStartPaysForTheGapsThatItLeaves(t *testing.T) {
	w := NewWorld(t)
	w.MustBook(South(4, 10, 12))
	w.MustBook(South(1, 16, 18))
	steer(w, models.Steering{GapSurcharge: 50, GapUnder: 2 * Hour})
	Equal(w, "right after another", price(w, South(2, 12, 13)), "32")
	Equal(w, "half an hour after, on two hosts", price(w, South(2, 12.5, 13.5)), "40")
	Equal(w, "two hours after, and an hour before one host's next", price(w, South(2, 14, 15)), "40")
	Equal(w, "flexible", price(w, InWindow(South(2, 0, 1), 12.5, 14)), "32")
}

func TestDiscountsAreFixedWhenTheBookingIsMade(t *testing.T) {
	w := NewWorld(t)
	w.MustBook(South(2, 20, 22))
	steer(w, models.Steering{WindowDiscount: 10, WindowTimes: 3, IdleDiscount: 50, IdleUnder: 25, IdleWithin: 24 * Hour})
	Equal(w, "a busy class", price(w, South(1, 20, 21)), "16")
	Equal(w, "an idle class", price(w, South(1, 10, 11)), "8")
	Equal(w, "idle, but far ahead", price(w, South(1, 40, 41)), "16")
	Equal(w, "a narrow window", price(w, InWindow(South(1, 0, 1), 40, 42.5)), "16")
	Equal(w, "both", price(w, InWindow(South(1, 0, 1), 10, 13)), "7.2")

	for _, offer := range must.Get(w.Offers(w.Context(), w.Member, InWindow(South(1, 0, 1), 40, 44))) {
		Equal(w, "an offer's own request", price(w, offer.Request), offer.Cost.String())
	}
	b := w.MustBook(InWindow(South(1, 0, 1), 40, 43))
	steer(w, models.Steering{})
	must.OK(w, w.TryAmend(b, models.Amendment{Duration: new(2 * Hour)}))
	Equal(w, "extended, at the full price", w.Reread(b).Cost.String(), "30.4")
	_ = ErrorAs[models.Conflict](w, w.TryAmend(b, models.Amendment{Freeze: true}))
	must.OK(w, w.TryAmend(b, models.Amendment{Start: new(At(41))}))
	Equal(w, "given a fixed time", w.Reread(b).Cost.String(), "32")
}

func TestCancellingNearTheStartCostsAFeeThatChangesDoNotEscape(t *testing.T) {
	w := NewWorld(t)
	steer(w, models.Steering{CancelFee: 25, CancelWithin: 24 * Hour})
	far, near, moved, byOperator := w.MustBook(South(1, 32, 33)), w.MustBook(South(1, 31, 32)), w.MustBook(South(1, 10, 11)), w.MustBook(South(1, 10, 11))
	must.OK(w, w.TryAmend(moved, models.Amendment{Start: new(At(100))}))
	w.ExpectInvalid(w.TryAmend(near, models.Amendment{Duration: new(models.Minute)}), "duration", "cancelling this booking costs 4")
	w.SetQuota(models.DefaultQuota, models.Limits{ApproveAboveCredits: new(16 * models.Credit)})
	_ = ErrorAs[*models.Refusal](w, w.TryAmend(near, models.Amendment{Duration: new(2 * Hour)}))
	Equal(w, "said beforehand", must.Get(w.PreviewCancel(w.Context(), w.Member, near.ID, "")).Refund().String(), "12")
	for b, want := range map[*models.Booking]string{far: "0", near: "4", moved: "4"} {
		Equal(w, "charged", must.Get(w.Cancel(w.Context(), w.Member, b.ID)).Cost.String(), want)
	}
	must.Get(w.Cancel(w.Context(), w.Actor("operator@example.org"), byOperator.ID))
	w.ExpectCommitted("0")
	Equal(w, "used", w.Contract().Used.String(), "8")
}
