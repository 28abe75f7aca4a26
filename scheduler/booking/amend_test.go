package booking_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

func TestCancellingGivesEverythingBack(t *testing.T) {
	w := NewWorld(t)
	b := w.MustBook(South(4, 34, 36))
	Equal(w, "refund", must.Get(w.PreviewCancel(w.Context(), w.Member, b.ID, "")).Refund(), b.Cost)
	for range 2 {
		cancelled := must.Get(w.Cancel(w.Context(), w.Member, b.ID))
		Equal(w, "cancelled", fmt.Sprint(cancelled.State, cancelled.Cost, cancelled.Sequence), fmt.Sprint(models.Cancelled, models.Credits(0), 1))
	}
	w.ExpectCommitted("0")
	_ = ErrorAs[models.Conflict](w, w.TryAmend(b, models.Amendment{Start: new(At(40))}))
	w.MustBook(South(4, 34, 36))
}

func TestReleasingEarlyPaysForTheTimeUsed(t *testing.T) {
	w := NewWorld(t)
	b := w.MustBook(South(4, 10, 14))
	w.Begin(b)
	w.SetClock(At(11))
	Equal(w, "refund", must.Get(w.PreviewCancel(w.Context(), w.Member, b.ID, "")).Refund(), 192*models.Credit)
	released := must.Get(w.Cancel(w.Context(), w.Member, b.ID))
	Equal(w, "released", fmt.Sprint(released.State, released.Span), fmt.Sprint(models.Ending, Between(10, 11)))
	w.ExpectCommitted("64")
	w.MustBook(South(4, 11, 12))
}

func TestAMoveMayOverlapItselfAndKeepsTheAgreedPrices(t *testing.T) {
	w := NewWorld(t)
	b := w.MustBook(South(4, 10, 12))
	w.Apply(strings.Replace(SmallBudget, "core_hour: 1", "core_hour: 5", 1))
	must.OK(w, w.TryAmend(b, models.Amendment{Start: new(At(11)), Duration: new(models.Seconds(2.5 * 3600)), Name: new("Wing test")}))
	moved := w.Reread(b)
	Equal(w, "moved", fmt.Sprint(moved.Span, moved.Name, moved.UID, moved.Sequence), fmt.Sprint(Between(11, 13.5), "Wing test", b.UID, 1))
	w.ExpectCommitted("160")
	Equal(w, "lines in the log", len(must.Get(w.History(w.Context(), w.Member, b.ID))), 3)
	must.Get(w.Book(w.Context(), w.Actor("other@example.org"), South(4, 10, 11), ""))
}

func TestARefusedChangeChangesNothing(t *testing.T) {
	w := NewWorld(t)
	b := w.MustBook(South(3, 10, 11))
	w.MustBook(South(2, 14, 16))
	defer w.Unchanged()()
	refusal := ErrorAs[*models.Refusal](w, w.TryAmend(b, models.Amendment{Start: new(At(15)), Name: new("Renamed")}))
	Equal(w, "instead", refusal.Alternatives[0].Span, Between(16, 17))
	Equal(w, "as it was", fmt.Sprint(w.Reread(b).Holds, w.Reread(b).Name), fmt.Sprint(b.Holds, b.Name))
}

func TestExtendingReseatsTheNextBookingAndNeverTheRunningOne(t *testing.T) {
	w := NewWorld(t)
	running, next := w.MustBook(South(2, 10, 11)), w.MustBook(South(2, 11, 13))
	w.MustBook(South(1, 12.5, 13))
	Equal(w, "the next has the same hosts", fmt.Sprint(next.Seating[0].Hosts), fmt.Sprint(running.Seating[0].Hosts))
	w.Begin(running)

	longest := ErrorAs[*models.Refusal](w, w.TryAmend(running, models.Amendment{Duration: new(4 * Hour)})).Alternatives[0]
	Equal(w, "the longest extension", longest.Span, Between(10, 12.5))
	must.OK(w, w.TryAmend(running, models.Amendment{Duration: &longest.Request.Duration}))
	Equal(w, "hosts", fmt.Sprint(w.Reread(running).Seating[0].Hosts, w.Reread(next).Seating[0].Hosts), "[s01 s02] [s03 s04]")
	Equal(w, "cost", w.Reread(running).Cost, 80*models.Credit)
}

func TestExtendingABookingThatHasNotBegunTakesADearerClassOnlyAtANamedPrice(t *testing.T) {
	w := NewWorld(t)
	req := models.Request{Start: At(10), Duration: Hour, Parts: []models.Part{{Site: "north", Hosts: 1}}}
	b := w.MustBook(req)
	req.Start, req.Parts[0].Hosts = At(11), 8
	w.MustBook(req)
	longer := models.Amendment{Duration: new(2 * Hour)}
	dearer := ErrorAs[*models.Refusal](w, w.TryAmend(b, longer)).Alternatives[0]
	longer.MaxCost = new(2 * b.Cost)
	_ = ErrorAs[*models.Refusal](w, w.TryAmend(b, longer))
	longer.MaxCost = &dearer.Cost
	must.OK(w, w.TryAmend(b, longer))
	Equal(w, "extended", fmt.Sprint(w.Reread(b).Seating[0].Hosts, w.Reread(b).Cost), "[g1] 128")
}

func TestABegunBookingCannotMoveOrEndInThePast(t *testing.T) {
	w := NewWorld(t)
	b := w.MustBook(South(1, 10, 14))
	w.Begin(b)
	w.SetClock(At(12))
	verify := w.Unchanged()
	_ = ErrorAs[models.Conflict](w, w.TryAmend(b, models.Amendment{Start: new(At(13))}))
	_ = ErrorAs[models.Invalid](w, w.TryAmend(b, models.Amendment{Duration: new(Hour)}))
	_ = ErrorAs[models.Invalid](w, w.TryAmend(b, models.Amendment{Duration: new(-Hour)}))
	verify()
	must.OK(w, w.TryAmend(b, models.Amendment{Start: new(At(10)), Duration: new(3 * Hour)}))
	w.ExpectCommitted("48")
}

func TestUnderALoweredBudgetABookingCanStillMoveButNotGrow(t *testing.T) {
	w := NewWorld(t)
	b := w.MustBook(South(4, 10, 14))
	w.Apply(SmallBudget)
	must.OK(w, w.TryAmend(b, models.Amendment{Start: new(At(20))}))
	_ = ErrorAs[*models.Refusal](w, w.TryAmend(b, models.Amendment{Duration: new(5 * Hour)}))
	w.ExpectCommitted("256")
}

func TestAFlexibleBookingExtendedPastItsWindowIsFixed(t *testing.T) {
	w := NewWorld(t)
	b := w.MustBook(InWindow(South(1, 0, 1), 10, 14))
	must.OK(w, w.TryAmend(b, models.Amendment{Duration: new(4 * Hour)}))
	Equal(w, "within it", w.Reread(b).Timing, models.Flexible)
	must.OK(w, w.TryAmend(b, models.Amendment{Duration: new(5 * Hour)}))
	Equal(w, "past it", w.Reread(b).Timing, models.Fixed)
}

func TestInstancesAreNotExtendedOnAHostThatHasBecomeTooSmall(t *testing.T) {
	const site = "sites: [{name: one, hosts: [{names: o1, memory: 8GiB, cores: "
	w := NewWorld(t, site+"8}]}]")
	b := w.MustBook(models.Request{Start: At(9), Duration: models.Hour, Parts: []models.Part{{Site: "one", Instances: 6}}})
	w.Begin(b)
	w.Apply(site + "4}]}]")
	refusal := ErrorAs[*models.Refusal](w, w.TryAmend(b, models.Amendment{Duration: new(2 * models.Hour)}))
	Equal(w, "what is short", refusal.Shortages[0], models.Shortage{What: "of its hosts at one", Needed: "1", Free: "0", Span: Between(10, 11)})
}

func TestMovingToNowWhatIsAsSoonAsItCanBeKeepsItsPrice(t *testing.T) {
	w := NewWorld(t, "sites: [{name: south, boot_time: 30s}]")
	steer(w, models.Steering{WindowDiscount: 10, WindowTimes: 2})
	req := South(1, 0, 1)
	req.Start, req.Window = 0, models.SpanOf(w.Calendar.Now(), 10*Hour)
	b := w.MustBook(req)
	offer := must.Get(w.Preview(w.Context(), w.Member, b.ID, models.Amendment{Start: new(w.Calendar.Now())}))
	Equal(w, "the preview", fmt.Sprint(offer.Span, offer.Cost), fmt.Sprint(b.Span, b.Cost))
}
