package instruments_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/features/statements"
)

func (f *facility) checkIn(by models.Actor, b *models.Booking) error {
	return f.Instruments().CheckIn(f.Context(), by, b.ID)
}

func TestACheckInThatIsEarlyLateOrSomeoneElsesSaysWhatToDo(t *testing.T) {
	f := newFacility(t, "check_in_within: 15m")
	b := f.MustBook(microscope(9, 11))
	f.says(f.checkIn(f.Member, b), "check in from 2027-03-01T08:45:00Z")
	f.runUntil(9)
	f.says(f.checkIn(f.Actor("lead@example.org"), b), "add you as a co-owner")
	f.forbids(nil, f.checkIn(f.other, b))
	f.SetClock(At(9.25))
	f.says(f.checkIn(f.Member, b), "book again")
}

func TestSomeoneWhoTurnsUpKeepsItAndPaysUntilTheyCheckOut(t *testing.T) {
	f := newFacility(t, "check_in_within: 15m")
	b := f.MustBook(microscope(12, 16))
	f.runUntil(11.75)
	Equal(f.World, "bookings that are due", len(must.Get(f.Instruments().Due(f.Context(), f.Member))), 1)
	must.OK(t, f.checkIn(f.Member, b))
	must.OK(t, f.checkIn(f.Member, b))
	f.runUntil(15)
	Equal(f.World, "state", f.Reread(b).State, models.Active)
	must.Get(f.Cancel(f.Context(), f.Member, b.ID))
	f.runUntil(15)
	Equal(f.World, "cost", f.Reread(b).Cost, 180*models.Credit)
	must.Get(f.Book(f.Context(), f.other, microscope(15, 16), ""))
	f.passesTheAudit()
}

func TestAMoveUndoesACheckIn(t *testing.T) {
	f := newFacility(t, "check_in_within: 15m")
	b := f.MustBook(microscope(8.25, 9.25))
	must.OK(t, f.checkIn(f.Member, b))
	must.OK(t, f.TryAmend(b, models.Amendment{Start: new(At(12))}))
	f.runUntil(12.5)
	Equal(f.World, "missed", f.Reread(b).CheckIn.Missed, true)
	f.passesTheAudit()
}

func TestANoShowLosesTheRestToTheWaitingListAndIsOnTheBill(t *testing.T) {
	f := newFacility(t, "check_in_within: 15m, questions: [Cost code]")
	req := microscope(12, 16)
	req.Answers = map[string]string{"cost_code": "A12"}
	b := f.MustBook(req)
	req.Answers = map[string]string{"cost_code": "B7"}
	must.Get(f.Waitlist().Wait(f.Context(), f.other, models.Wait{Request: req, Automatic: true}))

	for _, hour := range []float64{12.2, 12.25} {
		f.runUntil(hour)
		must.OK(t, f.Waitlist().Tidy(f.Context()))
		must.OK(t, f.Waitlist().ServeWaitingList(f.Context()))
	}
	if b = f.Reread(b); b.State != models.Done || !b.CheckIn.Missed || b.End != At(12.25) || b.Cost != 120*models.Credit {
		t.Fatalf("the no-show is %s until %s, for %s", b.State, b.End, b.Cost)
	}
	next := must.Get(f.Instruments().Due(f.Context(), f.other))
	if len(next) != 1 || next[0].Span != Between(12.25, 16) {
		t.Fatalf("whoever waited has %+v", next)
	}
	must.OK(t, f.checkIn(f.other, &next[0]))
	f.runUntil(17)
	f.passesTheAudit()

	books, march := statements.New(f.Store, f.Calendar), models.MonthOf(At(12))
	bill := must.Get(books.Bill(f.Context(), f.manager, "north", march))
	for i, want := range []struct {
		community, email, code string
		owed                   models.Credits
	}{{"biology", "other@example.org", "B7", 225}, {"physics", "member@example.org", "A12", 120}} {
		got := bill.Communities[i]
		if line := got.Lines[0]; got.Name != want.community || line.Email != want.email || line.CostCode != want.code || line.Net() != want.owed*models.Credit {
			t.Errorf("the bill has %+v, want %+v", got, want)
		}
		Equal(f.World, "the statement", must.Get(books.Statement(f.Context(), models.System(), want.community+"-silver", march, 0)).Net(), got.Net())
	}
	revenue := must.Get(books.Revenue(f.Context(), f.manager, march.Span()))
	Equal(f.World, "the site's revenue", revenue[0].Months[0].Net(), bill.Net())
	f.forbids(books.Bill(f.Context(), f.manager, "south", march))
	f.forbids(books.Bill(f.Context(), f.manager, "", march))
	f.forbids(books.Bill(f.Context(), f.Actor("lead@example.org"), "north", march))
}

func TestACoOwnerWithoutTrainingCannotCheckIn(t *testing.T) {
	f := newFacility(t, "training: true, check_in_within: 15m")
	f.trainMember("")
	b := f.MustBook(microscope(8.25, 9.25))
	must.OK(t, f.Share(b, models.SharingChange{CoOwners: &[]string{"lead@example.org"}}))
	f.says(f.checkIn(f.Actor("lead@example.org"), b), "training is on record")
	must.OK(t, f.checkIn(f.manager, b))
}

func TestSomeoneWhoseTrainingWasWithdrawnPaysNoFee(t *testing.T) {
	f := newFacility(t, "training: true, check_in_within: 15m")
	f.trainMember("")
	b := f.MustBook(microscope(12, 16))
	must.Get(f.Instruments().Untrain(f.Context(), f.manager, "microscope", f.Member.Email))
	f.runUntil(13)
	Equal(f.World, "fee", f.Reread(b).Fee, 0)
}

func TestTheWaitingListGetsANoShowsTimeWhateverTheMargins(t *testing.T) {
	for rules, joinsAt := range map[string]float64{"shortest: 4h, set_up: 10m": 8, "clear_down: 45m": 8, "grid: 1h": 12.05} {
		t.Run(rules, func(t *testing.T) {
			f := newFacility(t, "check_in_within: 15m, "+rules)
			f.MustBook(microscope(12, 16))
			f.runUntil(joinsAt)
			must.Get(f.Waitlist().Wait(f.Context(), f.other, models.Wait{Request: microscope(12, 16), Automatic: true}))
			for _, hour := range []float64{11.9, 12.1, 12.25, 12.5, 13} {
				f.runUntil(max(hour, joinsAt))
				must.OK(t, f.Waitlist().Tidy(f.Context()))
				must.OK(t, f.Waitlist().ServeWaitingList(f.Context()))
			}
			Equal(f.World, "the entry", must.Get(f.Waitlist().Waits(f.Context(), f.other))[0].Outcome, models.WaitBooked)
		})
	}
}
