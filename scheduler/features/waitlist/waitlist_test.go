package waitlist_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

// line is a world in which all of south is taken from 20:00 to 22:00.
type line struct {
	*World
	taken *models.Booking
}

func newLine(t *testing.T) line {
	w := NewWorld(t)
	return line{w, w.MustBook(South(4, 20, 22))}
}

func (l line) wait(who string, req models.Request, automatic bool) *models.Wait {
	return must.Get(l.Waitlist().Wait(l.Context(), l.Actor(who+"@example.org"), models.Wait{Request: req, Automatic: automatic}))
}

func (l line) free() { must.Get(l.Cancel(l.Context(), l.Member, l.taken.ID)) }

// expect serves the list, and compares how some entries then stand.
func (l line) expect(want string, waits ...*models.Wait) {
	l.Helper()
	must.OK(l, l.Waitlist().ServeWaitingList(l.Context()))
	var states []string
	for _, w := range waits {
		w = must.Get(l.Store.Wait(l.Context(), w.ID))
		switch {
		case w.Outcome != "":
			states = append(states, string(w.Outcome))
		case w.ToldAt != 0:
			states = append(states, "told")
		default:
			states = append(states, "waiting")
		}
	}
	Equal(l.World, "entries", strings.Join(states, " "), want)
}

func (l line) notices(who string) string {
	var subjects []string
	for _, n := range must.Get(l.Store.Inbox(l.Context(), l.Actor(who+"@example.org").ID, "", models.Search{})) {
		if n.Kind == models.NoticeSlotFreed {
			subject, _, _ := strings.Cut(n.Subject, ":")
			subjects = append(subjects, subject)
		}
	}
	return strings.Join(subjects, ", ")
}

func TestTheWaitingListIsFirstComeFirstServed(t *testing.T) {
	l := newLine(t)
	first, next, small := l.wait("other", South(3, 20, 22), true), l.wait("lead", South(2, 20, 22), true), l.wait("lead", InWindow(South(1, 20, 21), 20, 22), true)
	l.expect("waiting waiting waiting", first, next, small)
	l.free()
	l.expect("booked waiting booked", first, next, small)
	b := l.Reread(&models.Booking{ID: must.Get(l.Store.Wait(t.Context(), first.ID)).BookingID})
	Equal(l.World, "booking", fmt.Sprint(b.Owner.Email, " ", b.Span == Between(20, 22), " ", b.State), "other@example.org true confirmed")
	l.SetClock(At(20))
	l.expect("expired", next)
	Equal(l.World, "notices", l.notices("lead"), "No longer waiting")
}

func TestWhoeverIsToldHasAHeadStart(t *testing.T) {
	l := newLine(t)
	told, behind, beside := l.wait("other", South(3, 20, 22), false), l.wait("lead", South(2, 20, 22), true), l.wait("member", South(1, 20, 22), true)
	l.free()
	l.expect("told waiting booked", told, behind, beside)
	l.SetClock(At(8).Add(models.HeadStart - 1))
	l.expect("told waiting", told, behind)
	l.SetClock(At(8).Add(models.HeadStart))
	l.expect("told booked", told, behind)
	_ = ErrorAs[models.Conflict](l.World, must.ErrorOf(l.Waitlist().BookWait(t.Context(), l.Actor("other@example.org"), told.ID)))
	l.expect("waiting", told)
	Equal(l.World, "told once", l.notices("other"), "Slot freed")
}

func TestAnEntryIsNeverBookedAboveItsPrice(t *testing.T) {
	l := newLine(t)
	cheap := South(1, 20, 22)
	cheap.MaxCost = new(31 * models.Credit)
	w := l.wait("lead", cheap, true)
	l.free()
	l.expect("told", w)
	l.ExpectCommitted("0")
	Equal(l.World, "at the price that was told", must.Get(l.Waitlist().BookWait(t.Context(), l.Actor("lead@example.org"), w.ID)).Cost.String(), "32")
}

func TestAnEntryIsDroppedWithItsOwnersMembership(t *testing.T) {
	l := newLine(t)
	w, withdrawn := l.wait("member", South(1, 20, 22), true), l.wait("lead", South(1, 20, 22), true)
	must.Get(l.Waitlist().WithdrawWait(t.Context(), l.Actor("lead@example.org"), withdrawn.ID))
	l.free()
	l.Apply("communities: [{name: physics, members: []}]")
	l.expect("dropped withdrawn", w, withdrawn)
	l.ExpectCommitted("0")
}

func TestWhatCannotWait(t *testing.T) {
	l := newLine(t)
	for name, w := range map[string]models.Wait{
		"a series":     {Request: Repeating(South(1, 20, 22), "FREQ=DAILY;COUNT=2")},
		"too many":     {Request: South(5, 20, 22)},
		"over budget":  {Request: South(4, 20, 2000)},
		"now":          {Request: South(1, 8, 9)},
		"a late end":   {Request: South(1, 20, 22), Expires: At(21)},
		"an early end": {Request: South(1, 20, 22), Expires: At(8)},
	} {
		if _, err := l.Waitlist().Wait(t.Context(), l.Member, w); !errors.As(err, new(models.Invalid)) {
			t.Errorf("%s: %v", name, err)
		}
	}
	for n := range models.MaxWaits {
		Equal(l.World, "a repeat keeps its place", l.wait("member", South(1, 20, 21+float64(n)), false).ID, l.wait("member", South(1, 20, 21+float64(n)), true).ID)
	}
	_ = ErrorAs[models.Conflict](l.World, must.ErrorOf(l.Waitlist().Wait(t.Context(), l.Member, models.Wait{Request: South(2, 20, 22)})))
}

func TestBerthsOwnMovesLeaveTheWaitingListItsHeadStart(t *testing.T) {
	l := newLine(t)
	flexible := l.MustBook(InWindow(South(4, 20, 22), 20, 30))
	entry := l.wait("other", South(4, 20, 22), false)
	l.free()
	for _, state := range []string{"waiting", "told"} {
		must.OK(l, l.Windows().MoveEarlier(l.Context()))
		Equal(l.World, "while the entry is "+state, l.Reread(flexible).Start, At(22))
		l.expect("told", entry)
	}
	l.Clock.Advance(models.HeadStart.Duration())
	must.OK(l, l.Windows().MoveEarlier(l.Context()))
	Equal(l.World, "after the head start", l.Reread(flexible).Start, At(20))
}

func TestAnEntryThatAQuotaHoldsBackIsServedWhenABookingElsewhereGoes(t *testing.T) {
	l := newLine(t)
	list, entry := l.Waitlist(), l.wait("member", South(1, 20, 22), true)
	serve := func(want models.WaitOutcome) {
		t.Helper()
		must.OK(l, list.ServeWaitingList(l.Context()))
		Equal(l.World, "outcome", must.Get(l.Store.Wait(l.Context(), entry.ID)).Outcome, want)
	}
	elsewhere := l.MustBook(models.Request{Start: At(200), Duration: Hour, Parts: []models.Part{{Site: "north", Hosts: 1}}})
	l.SetQuota(models.DefaultQuota, models.Limits{Open: new(1)})
	serve("")
	l.free()
	serve("")
	must.Get(l.Cancel(l.Context(), l.Member, elsewhere.ID))
	serve(models.WaitBooked)
}
