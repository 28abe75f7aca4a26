package booking_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func TestCancellingGivesEverythingBack(t *testing.T) {
	w := newWorld(t)
	b := w.book(south(4, 34, 36))
	equal(w, "refund", must.Get(w.PreviewCancel(w.Context(), w.member, b.ID, "")).Refund(), b.Cost)
	for range 2 {
		cancelled := must.Get(w.Cancel(w.Context(), w.member, b.ID))
		equal(w, "cancelled", fmt.Sprint(cancelled.State, cancelled.Cost, cancelled.Sequence), fmt.Sprint(models.Cancelled, models.Credits(0), 1))
	}
	w.expectCommitted("0")
	_ = errorOf[models.Conflict](w, w.amend(b, models.Amendment{Start: new(at(40))}))
	w.book(south(4, 34, 36))
}

func TestReleasingEarlyPaysForTheTimeUsed(t *testing.T) {
	w := newWorld(t)
	b := w.book(south(4, 10, 14))
	w.begin(b)
	w.setClock(at(11))
	equal(w, "refund", must.Get(w.PreviewCancel(w.Context(), w.member, b.ID, "")).Refund(), 192*models.Credit)
	released := must.Get(w.Cancel(w.Context(), w.member, b.ID))
	equal(w, "released", fmt.Sprint(released.State, released.Span), fmt.Sprint(models.Ending, between(10, 11)))
	w.expectCommitted("64")
	w.book(south(4, 11, 12))
}

func TestAMoveMayOverlapItselfAndKeepsTheAgreedPrices(t *testing.T) {
	w := newWorld(t)
	b := w.book(south(4, 10, 12))
	w.Apply(strings.Replace(smallBudget, "core_hour: 1", "core_hour: 5", 1))
	must.OK(w, w.amend(b, models.Amendment{Start: new(at(11)), Duration: new(models.Seconds(2.5 * 3600)), Name: new("Wing test")}))
	moved := w.reread(b)
	equal(w, "moved", fmt.Sprint(moved.Span, moved.Name, moved.UID, moved.Sequence), fmt.Sprint(between(11, 13.5), "Wing test", b.UID, 1))
	w.expectCommitted("160")
	equal(w, "lines in the log", len(must.Get(w.History(w.Context(), w.member, b.ID))), 3)
	must.Get(w.Book(w.Context(), w.Actor("other@example.org"), south(4, 10, 11), ""))
}

func TestARefusedChangeChangesNothing(t *testing.T) {
	w := newWorld(t)
	b := w.book(south(3, 10, 11))
	w.book(south(2, 14, 16))
	defer w.unchanged()()
	refusal := errorOf[*models.Refusal](w, w.amend(b, models.Amendment{Start: new(at(15)), Name: new("Renamed")}))
	equal(w, "instead", refusal.Alternatives[0].Span, between(16, 17))
	equal(w, "as it was", fmt.Sprint(w.reread(b).Holds, w.reread(b).Name), fmt.Sprint(b.Holds, b.Name))
}

func TestExtendingReseatsTheNextBookingAndNeverTheRunningOne(t *testing.T) {
	w := newWorld(t)
	running, next := w.book(south(2, 10, 11)), w.book(south(2, 11, 13))
	w.book(south(1, 12.5, 13))
	equal(w, "the next has the same hosts", fmt.Sprint(next.Seating[0].Hosts), fmt.Sprint(running.Seating[0].Hosts))
	w.begin(running)

	longest := errorOf[*models.Refusal](w, w.amend(running, models.Amendment{Duration: new(4 * hour)})).Alternatives[0]
	equal(w, "the longest extension", longest.Span, between(10, 12.5))
	must.OK(w, w.amend(running, models.Amendment{Duration: &longest.Request.Duration}))
	equal(w, "hosts", fmt.Sprint(w.reread(running).Seating[0].Hosts, w.reread(next).Seating[0].Hosts), "[s01 s02] [s03 s04]")
	equal(w, "cost", w.reread(running).Cost, 80*models.Credit)
}

func TestExtendingABookingThatHasNotBegunTakesADearerClassOnlyAtANamedPrice(t *testing.T) {
	w := newWorld(t)
	req := models.Request{Start: at(10), Duration: hour, Parts: []models.Part{{Site: "north", Hosts: 1}}}
	b := w.book(req)
	req.Start, req.Parts[0].Hosts = at(11), 8
	w.book(req)
	longer := models.Amendment{Duration: new(2 * hour)}
	dearer := errorOf[*models.Refusal](w, w.amend(b, longer)).Alternatives[0]
	longer.MaxCost = new(2 * b.Cost)
	_ = errorOf[*models.Refusal](w, w.amend(b, longer))
	longer.MaxCost = &dearer.Cost
	must.OK(w, w.amend(b, longer))
	equal(w, "extended", fmt.Sprint(w.reread(b).Seating[0].Hosts, w.reread(b).Cost), "[g1] 128")
}

func TestABegunBookingCannotMoveOrEndInThePast(t *testing.T) {
	w := newWorld(t)
	b := w.book(south(1, 10, 14))
	w.begin(b)
	w.setClock(at(12))
	verify := w.unchanged()
	_ = errorOf[models.Conflict](w, w.amend(b, models.Amendment{Start: new(at(13))}))
	_ = errorOf[models.Invalid](w, w.amend(b, models.Amendment{Duration: new(hour)}))
	_ = errorOf[models.Invalid](w, w.amend(b, models.Amendment{Duration: new(-hour)}))
	verify()
	must.OK(w, w.amend(b, models.Amendment{Start: new(at(10)), Duration: new(3 * hour)}))
	w.expectCommitted("48")
}

func TestUnderALoweredBudgetABookingCanStillMoveButNotGrow(t *testing.T) {
	w := newWorld(t)
	b := w.book(south(4, 10, 14))
	w.Apply(smallBudget)
	must.OK(w, w.amend(b, models.Amendment{Start: new(at(20))}))
	_ = errorOf[*models.Refusal](w, w.amend(b, models.Amendment{Duration: new(5 * hour)}))
	w.expectCommitted("256")
}

func TestFlexibleBookingsMoveEarlierWhenRoomAppears(t *testing.T) {
	w := newWorld(t)
	blocker := w.book(south(4, 9, 14))
	flexible := inWindow(south(4, 0, 2), 10, 24)
	frozen, older, newer := w.book(flexible), w.book(flexible), w.book(flexible)
	equal(w, "at first", fmt.Sprint(frozen.Start, older.Start, newer.Start), fmt.Sprint(at(14), at(16), at(18)))
	must.OK(w, w.amend(frozen, models.Amendment{Freeze: true}))

	verify := w.unchanged()
	must.OK(w, w.Windows().MoveEarlier(w.Context()))
	verify()

	must.Get(w.Cancel(w.Context(), w.member, blocker.ID))
	must.OK(w, w.Windows().MoveEarlier(w.Context()))
	equal(w, "afterwards", fmt.Sprint(w.reread(frozen).Start, w.reread(older).Start, w.reread(newer).Start), fmt.Sprint(at(14), at(10), at(12)))
	equal(w, "sequence", w.reread(older).Sequence, 1)
	w.expectCommitted("384")
}

func TestAFlexibleBookingThatItsOwnerMovesStaysThere(t *testing.T) {
	w := newWorld(t)
	b := w.book(inWindow(south(1, 0, 1), 10, 24))
	must.OK(w, w.amend(b, models.Amendment{Start: new(at(20))}))
	must.OK(w, w.Windows().MoveEarlier(w.Context()))
	equal(w, "start", w.reread(b).Start, at(20))
}

func TestAFlexibleBookingExtendedPastItsWindowIsFixed(t *testing.T) {
	w := newWorld(t)
	b := w.book(inWindow(south(1, 0, 1), 10, 14))
	must.OK(w, w.amend(b, models.Amendment{Duration: new(4 * hour)}))
	equal(w, "within it", w.reread(b).Timing, models.Flexible)
	must.OK(w, w.amend(b, models.Amendment{Duration: new(5 * hour)}))
	equal(w, "past it", w.reread(b).Timing, models.Fixed)
}

func TestInstancesAreNotExtendedOnAHostThatHasBecomeTooSmall(t *testing.T) {
	const site = "sites: [{name: one, hosts: [{names: o1, memory: 8GiB, cores: "
	w := newWorld(t, site+"8}]}]")
	b := w.book(models.Request{Start: at(9), Duration: models.Hour, Parts: []models.Part{{Site: "one", Instances: 6}}})
	w.begin(b)
	w.Apply(site + "4}]}]")
	refusal := errorOf[*models.Refusal](w, w.amend(b, models.Amendment{Duration: new(2 * models.Hour)}))
	equal(w, "what is short", refusal.Shortages[0], models.Shortage{What: "of its hosts at one", Needed: "1", Free: "0", Span: between(10, 11)})
}
