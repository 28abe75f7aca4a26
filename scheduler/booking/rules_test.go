package booking_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/calendar"
)

func (w *world) contract() *models.Contract {
	return must.Get(w.Store.ContractNamed(w.Context(), "physics-silver"))
}

func (w *world) write(change func(*calendar.Tx) error) {
	must.OK(w, w.Calendar.Write(w.Context(), change))
}

func (w *world) restrict(to ...models.ID) {
	id := w.contract().ID
	w.write(func(tx *calendar.Tx) error { return tx.RestrictContract(w.Context(), id, true, to) })
}

func (w *world) setTerms(change func(*models.Contract)) {
	c := w.contract()
	change(c)
	w.write(func(tx *calendar.Tx) error { return tx.SaveContract(w.Context(), c) })
}

func (w *world) setRules(pool string, rules models.PoolRules) {
	must.OK(w, w.Calendar.Write(w.Context(), func(tx *calendar.Tx) error {
		changed := *tx.Snapshot().Inventory.PoolNamed(pool)
		changed.Rules = rules
		tx.InventoryChanged()
		return tx.SavePool(w.Context(), &changed)
	}))
}

func (w *world) refusal(req models.Request) *models.Refusal {
	w.Helper()
	return errorOf[*models.Refusal](w, w.try(req))
}

func (w *world) expectInvalid(err error, field, text string) {
	w.Helper()
	if message := errorOf[models.Invalid](w, err).For(field); !strings.Contains(message, text) {
		w.Fatalf("got %q, want %q at %s", err, text, field)
	}
}

func pool(name string, amount int, from, to float64) models.Request {
	return models.Request{Start: at(from), Duration: between(from, to).Length(), Pools: map[string]int{name: amount}}
}

func TestAContractBooksOnlyWhatItsTierStandingAndSitesAllow(t *testing.T) {
	w := newWorld(t)
	b := w.book(south(1, 10, 12))
	w.setTerms(func(c *models.Contract) { c.Tier = models.Bronze })
	w.expectInvalid(w.try(south(1, 10, 11)), "contract", "cannot make fixed bookings")

	w.setTerms(func(c *models.Contract) { c.Tier, c.Standing = models.Gold, models.Suspended })
	w.expectInvalid(w.try(south(1, 10, 11)), "contract", "suspended")
	w.expectInvalid(w.amend(b, models.Amendment{Duration: new(3 * hour)}), "contract", "suspended")
	must.OK(w, w.amend(b, models.Amendment{Duration: new(hour)}))

	w.setTerms(func(c *models.Contract) { c.Standing, c.Sites = models.InForce, []string{"south"} })
	anywhere := models.Request{Start: at(20), Duration: hour, Parts: []models.Part{{Hosts: 1}}}
	equal(w, "site", w.book(anywhere).Seating[0].Part.Site, "south")
	anywhere.Parts[0].Site = "north"
	w.expectInvalid(w.try(anywhere), "parts[0].site", "covers only south")
}

func TestOffersAndMovesKeepToAContractsHours(t *testing.T) {
	w := newWorld(t)
	w.setTerms(func(c *models.Contract) { c.Hours = must.Get(models.ParseHours("Mon-Fri 20:00-06:00", "UTC")) })
	refusal := w.refusal(south(1, 29, 31))
	equal(w, "shortage", fmt.Sprint(refusal.Shortages[0].Free, " ", refusal.Shortages[0].Frees), fmt.Sprint("1h ", at(44)))
	equal(w, "instead", refusal.Alternatives[0].Start, at(44))
	w.expectInvalid(w.try(south(1, 20, 31)), "duration", "no stretch")

	blocker := w.book(south(4, 20, 30))
	flexible := w.book(inWindow(south(4, 0, 2), 8, 72))
	equal(w, "the next night", flexible.Start, at(44))
	must.Get(w.Cancel(w.Context(), w.member, blocker.ID))
	must.OK(w, w.Windows().MoveEarlier(w.Context()))
	equal(w, "moved earlier", w.reread(flexible).Start, at(20))
}

func TestABookingMayCrossIntoARenewal(t *testing.T) {
	w := newWorld(t)
	renewal := *w.contract()
	renewal.ID, renewal.Name, renewal.Default, renewal.Period = 0, "physics-next", false, between(12, 30)
	must.OK(w, w.Store.SaveContract(w.Context(), &renewal))
	w.setTerms(func(c *models.Contract) { c.Period.End, c.RenewalID = at(12), renewal.ID })
	equal(w, "crossing", w.book(south(1, 11, 13)).Contract.Name, "physics-silver")
	equal(w, "afterwards", w.book(south(1, 12, 13)).Contract.Name, "physics-next")
	w.expectInvalid(w.try(south(1, 11, 31)), "contract", "must lie within")
	w.book(south(2, 9, 13))
	w.book(south(2, 9, 11))
	later := w.book(inWindow(south(2, 0, 2), 9, 20))
	equal(w, "a window that reaches into it", fmt.Sprint(later.Contract.Name, " ", later.Start), fmt.Sprint("physics-next ", at(13)))
}

func TestARestrictedContractIsForAdminsAndThoseChosen(t *testing.T) {
	w := newWorld(t)
	b := w.book(south(1, 20, 22))
	w.restrict()
	for _, err := range []error{w.try(south(1, 10, 11)), w.amend(b, models.Amendment{Duration: new(3 * hour)})} {
		if !errors.Is(err, models.ErrForbidden) {
			t.Fatalf("got %v", err)
		}
	}
	must.OK(w, w.amend(b, models.Amendment{Duration: new(hour)}))
	equal(w, "usable", len(must.Get(w.Usable(w.Context(), w.member, []models.Contract{*w.contract()}))), 0)
	must.Get(w.Book(w.Context(), w.Actor("lead@example.org"), south(1, 10, 11), ""))
	w.restrict(w.member.ID)
	w.book(south(1, 10, 11))
}

func TestALicenceIsKeptToItsSitesCommunitiesCapsAndExpiry(t *testing.T) {
	w := newWorld(t)
	w.setRules("solver", models.PoolRules{Expires: at(48), ValidSites: []string{"south"}, Entitled: map[string]int{"physics": 4}})
	_, err := w.Book(w.Context(), w.Actor("other@example.org"), pool("solver", 1, 10, 11), "")
	w.expectInvalid(err, "pools.solver", "not entitled")
	w.expectInvalid(w.try(pool("solver", 1, 47, 49)), "pools.solver", "expires")

	withHosts := pool("solver", 3, 10, 12)
	withHosts.Parts = []models.Part{{Hosts: 1}}
	equal(w, "site", w.book(withHosts).Seating[0].Part.Site, "south")
	withHosts.Parts[0].Site = "north"
	w.expectInvalid(w.try(withHosts), "parts[0].site", "valid only at south")

	short := w.refusal(pool("solver", 2, 11, 13)).Shortages[0]
	equal(w, "the cap", fmt.Sprint(short.Free, " ", short.Frees, " ", short.Limit), fmt.Sprint("1 ", at(12), " at most 4 of solver at once, for the whole community, set by the pool's operator"))
}

func TestAnInstrumentIsHeldToSetUpAndClearDownWithinItsHours(t *testing.T) {
	w := newWorld(t)
	w.setRules("wind-tunnel", models.PoolRules{SetUp: hour / 2, ClearDown: hour, Hours: must.Get(models.ParseHours("Mon-Fri 09:00-18:00", "UTC"))})
	equal(w, "after opening", w.refusal(pool("wind-tunnel", 1, 9, 10)).Alternatives[0].Start, at(9.5))
	b := w.book(pool("wind-tunnel", 1, 10, 12))
	equal(w, "held", b.Holds[0].Span, between(9.5, 13))
	equal(w, "after the other", w.refusal(pool("wind-tunnel", 1, 13, 14)).Alternatives[0].Start, at(13.5))

	equal(w, "longest", errorOf[*models.Refusal](w, w.amend(b, models.Amendment{Duration: new(15 * hour / 2)})).Alternatives[0].End, at(17))
	must.OK(w, w.amend(b, models.Amendment{Duration: new(3 * hour)}))
	equal(w, "extended", w.reread(b).Holds[0].Span, between(9.5, 14))
	w.begin(b)
	w.setClock(at(11))
	equal(w, "released", must.Get(w.Cancel(w.Context(), w.member, b.ID)).Holds[0].Span, between(9.5, 12))
}

func (w *world) steer(rules models.Steering) {
	w.setTerms(func(c *models.Contract) { c.Prices = models.Prices{CoreHour: decimal.NewFromInt(1), Steering: rules} })
}

func (w *world) price(req models.Request) string {
	w.Helper()
	offer := must.Get(w.Quote(w.Context(), w.member, req))
	var sum models.Credits
	for _, item := range offer.Items {
		sum += item.Amount(offer.Length())
	}
	equal(w, "the items", sum, offer.Cost)
	return offer.Cost.String()
}

func TestAFixedStartPaysForTheGapsThatItLeaves(t *testing.T) {
	w := newWorld(t)
	w.book(south(4, 10, 12))
	w.book(south(1, 16, 18))
	w.steer(models.Steering{GapSurcharge: 50, GapUnder: 2 * hour})
	equal(w, "right after another", w.price(south(2, 12, 13)), "32")
	equal(w, "half an hour after, on two hosts", w.price(south(2, 12.5, 13.5)), "40")
	equal(w, "two hours after, and an hour before one host's next", w.price(south(2, 14, 15)), "40")
	equal(w, "flexible", w.price(inWindow(south(2, 0, 1), 12.5, 14)), "32")
}

func TestDiscountsAreFixedWhenTheBookingIsMade(t *testing.T) {
	w := newWorld(t)
	w.book(south(2, 20, 22))
	w.steer(models.Steering{WindowDiscount: 10, WindowTimes: 3, IdleDiscount: 50, IdleUnder: 25, IdleWithin: 24 * hour})
	equal(w, "a busy class", w.price(south(1, 20, 21)), "16")
	equal(w, "an idle class", w.price(south(1, 10, 11)), "8")
	equal(w, "idle, but far ahead", w.price(south(1, 40, 41)), "16")
	equal(w, "a narrow window", w.price(inWindow(south(1, 0, 1), 40, 42.5)), "16")
	equal(w, "both", w.price(inWindow(south(1, 0, 1), 10, 13)), "7.2")

	for _, offer := range must.Get(w.Offers(w.Context(), w.member, inWindow(south(1, 0, 1), 40, 44))) {
		equal(w, "an offer's own request", w.price(offer.Request), offer.Cost.String())
	}
	b := w.book(inWindow(south(1, 0, 1), 40, 43))
	w.steer(models.Steering{})
	must.OK(w, w.amend(b, models.Amendment{Duration: new(2 * hour)}))
	equal(w, "extended, at the full price", w.reread(b).Cost.String(), "30.4")
	_ = errorOf[models.Conflict](w, w.amend(b, models.Amendment{Freeze: true}))
	must.OK(w, w.amend(b, models.Amendment{Start: new(at(41))}))
	equal(w, "given a fixed time", w.reread(b).Cost.String(), "32")
}

func TestCancellingNearTheStartCostsAFeeThatChangesDoNotEscape(t *testing.T) {
	w := newWorld(t)
	w.steer(models.Steering{CancelFee: 25, CancelWithin: 24 * hour})
	far, near, moved, byOperator := w.book(south(1, 32, 33)), w.book(south(1, 31, 32)), w.book(south(1, 10, 11)), w.book(south(1, 10, 11))
	must.OK(w, w.amend(moved, models.Amendment{Start: new(at(100))}))
	w.expectInvalid(w.amend(near, models.Amendment{Duration: new(models.Minute)}), "duration", "cancelling this booking costs 4")
	w.limit(models.DefaultQuota, models.Limits{ApproveAboveCredits: new(16 * models.Credit)})
	_ = errorOf[*models.Refusal](w, w.amend(near, models.Amendment{Duration: new(2 * hour)}))
	equal(w, "said beforehand", must.Get(w.PreviewCancel(w.Context(), w.member, near.ID, "")).Refund().String(), "12")
	for b, want := range map[*models.Booking]string{far: "0", near: "4", moved: "4"} {
		equal(w, "charged", must.Get(w.Cancel(w.Context(), w.member, b.ID)).Cost.String(), want)
	}
	must.Get(w.Cancel(w.Context(), w.Actor("operator@example.org"), byOperator.ID))
	w.expectCommitted("0")
	equal(w, "used", w.contract().Used.String(), "8")
}
