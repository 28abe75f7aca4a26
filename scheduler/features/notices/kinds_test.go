package notices_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

func TestOwnersAreToldOnceOfTheStartAndTheEnd(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	b := w.book("Wing", models.Hour)
	w.expectMail("member: Confirmed: Wing")
	w.did(w.Sharing().ChangeSharing(ctx, w.as("member"), b.ID, models.SharingChange{CoOwners: &[]string{"colleague@example.org"}, Attendees: &[]string{"guest@example.com"}}))
	w.expectMail("colleague: Shared: Wing", "guest: Invitation: Wing")
	until := func(at models.Time) { w.Clock.Advance(at.UTC().Sub(w.Clock.Now())) }
	until(b.Start.Add(-16 * models.Minute))
	w.expectMail()
	until(b.Start.Add(-15 * models.Minute))
	if m := w.expectMail("colleague: Starting soon: Wing", "member: Starting soon: Wing")[0]; !strings.Contains(m.Text, "It starts in 15 minutes.") {
		t.Error(m.Text)
	}
	w.expectMail()
	until(b.Start)
	w.move(b.ID, lifecycle.Move{To: models.Starting}, lifecycle.Move{To: models.Active})
	w.expectMail("colleague: Ready: Wing", "member: Ready: Wing")
	until(b.End.Add(-15 * models.Minute))
	w.expectMail("colleague: Ending soon: Wing", "member: Ending soon: Wing")
	until(b.End)
	w.move(b.ID, lifecycle.Move{To: models.Ending, Outcome: models.Done}, lifecycle.Move{To: models.Done})
	w.expectMail()
}

func TestAFailureOrAPreemptionIsToldOnceWithItsReason(t *testing.T) {
	for outcome, label := range map[models.State]string{models.Failed: "Failed", models.Preempted: "Preempted"} {
		t.Run(label, func(t *testing.T) {
			w := newWorld(t)
			b := w.book("Wing", 0)
			w.move(b.ID, lifecycle.Move{To: models.Starting}, lifecycle.Move{To: models.Active})
			w.expectMail("member: Ready: Wing (and 1 other notice)")
			w.move(b.ID, lifecycle.Move{To: models.Ending, Outcome: outcome, Why: "The reason"})
			m := w.expectMail("member: " + label + ": Wing")[0]
			if method, _ := w.invitation(m); method != "CANCEL" || !strings.Contains(m.Text, "The reason.") {
				t.Error(method, m.Text)
			}
			w.move(b.ID, lifecycle.Move{To: outcome})
			w.expectMail()
		})
	}
}

func TestApproversAreAskedAndTheOwnerHearsTheAnswer(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.Apply(`pools: [{name: microscope, kind: instrument, site: north, size: 1, needs_approval: true}]`)
	b := w.did(w.bookings.Book(ctx, w.as("member"), models.Request{Name: "Scan", Start: w.in(models.Day), Duration: models.Hour, Pools: map[string]int{"microscope": 1}}, ""))
	if m := w.expectMail("north-operator: Approval wanted: Scan")[0]; m.Calendars != nil {
		t.Error("it is not for the approver's calendar")
	}
	w.did(w.bookings.Approve(ctx, w.as("north-operator"), b.ID, b.Sequence))
	w.expectMail("member: Confirmed: Scan")
	w.did(w.bookings.Amend(ctx, w.as("member"), b.ID, models.Amendment{Start: new(b.Start.Add(models.Day))}))
	w.expectMail("member: Changed: Scan", "north-operator: Approval wanted: Scan")
}

func TestReseatingTellsNobodyAndStrandingDoes(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	req := w.request("Wing", models.Day)
	req.Parts = []models.Part{{Site: "south", Hosts: 3}}
	b := w.did(w.bookings.Book(ctx, w.as("member"), req, ""))
	w.expectMail("member: Confirmed: Wing")
	closeOne := func() models.HostSet {
		hold := w.did(w.World.Store.BookingWithHolds(ctx, b.ID)).Holds[0]
		_, err := maintenance.New(w.World.Store, w.World.Calendar).Schedule(ctx, w.as("operator"), &models.Maintenance{SiteID: hold.SiteID, Hosts: hold.Hosts.First(1), Span: b.Span, Reason: "Fans"})
		must.OK(w.t, err)
		return hold.Hosts
	}
	before := closeOne()
	w.expectMail()
	if before.Shared(closeOne()) != 2 {
		t.Error("it was not re-seated")
	}
	w.expectMail("member: At risk: Wing")
}

func TestAdminsAndOperatorsAreToldOfBudgetsAndExpiries(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	budget := func(credits string) {
		w.Apply(`communities: [{name: physics, admins: lead@example.org, members: member@example.org, contracts: [
			{name: physics-silver, tier: silver, default: true, prices: {core_hour: 1}, end: 2027-05-01, budget: ` + credits + `}]}]`)
	}
	budget("70")
	w.book("First", 20*models.Day)
	w.expectMail("lead: Terms set: physics-silver", "member: Confirmed: First")
	b := w.book("Second", 21*models.Day)
	if m := w.expectMail("lead: Budget low: physics-silver", "member: Confirmed: Second")[0]; !strings.Contains(m.Text, "6.00 of its 70.00 credits") {
		t.Error(m.Text)
	}
	w.expectMail()
	w.did(w.bookings.Cancel(ctx, w.as("member"), b.ID))
	w.expectMail("member: Cancelled: Second")

	w.Apply(`pools: [{name: solver, kind: licence, size: 10, expires: 2027-03-20}]`)
	w.expectMail("operator: Expiring: licence solver")
	w.expectMail()
	w.Clock.Advance(14 * 24 * time.Hour)
	w.expectMail("operator: Expiring: licence solver")
	w.Clock.Advance(4 * 24 * time.Hour)
	w.expectMail("lead: Expiring: contract physics-silver", "operator: Expiring: contract physics-silver")
}

func TestAProposalIsToldToTheOtherSide(t *testing.T) {
	w := newWorld(t)
	var p contracts.Proposal
	p.Name, p.Tier = "physics-extra", "silver"
	must.OK(w.t, contracts.New(w.World.Store, w.World.Calendar).Request(t.Context(), w.as("lead"), "physics", p))
	w.expectMail("operator: Contract: physics-extra")
}

func TestEachPersonChoosesAndOnlyOthersDoingsAreUnread(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	member := w.as("member")
	must.OK(w.t, w.Choose(ctx, member, func(kind models.NoticeKind) (portal, mail bool) {
		return kind != models.NoticeSlotFreed, kind != models.NoticeConfirmed
	}))
	unseen := func(want int) {
		t.Helper()
		if n, err := w.Unseen(ctx, member); err != nil || n != want {
			t.Errorf("%d unseen, want %d: %v", n, want, err)
		}
	}
	b := w.book("Wing", models.Day)
	w.expectMail()
	must.OK(w.t, w.World.Store.Transaction(ctx, func(tx *store.Store) error {
		return tx.Notify(ctx, models.Notice{At: w.in(0), Kind: models.NoticeSlotFreed, Subject: "Slot freed"}, member.ID)
	}))
	w.expectMail("member: Slot freed")
	unseen(0)
	w.did(w.bookings.Cancel(ctx, w.as("lead"), b.ID))
	w.expectMail("member: Cancelled: Wing")
	unseen(1)
	if inbox := w.inbox("member"); !slices.Equal(inbox, []string{"Cancelled: Wing", "Confirmed: Wing"}) || w.inbox("colleague") != nil {
		t.Error(inbox)
	}
	unseen(0)
	w.Clock.Advance(91 * 24 * time.Hour)
	must.OK(w.t, w.Tidy(ctx))
	if w.inbox("member") != nil {
		t.Error("old notices are kept")
	}
}

func TestABookingFromTheWaitingListIsNewToItsOwner(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	req := w.request("Wing", models.Day)
	req.Parts = []models.Part{{Site: "south", Hosts: 4}}
	taken := w.did(w.bookings.Book(ctx, w.as("other"), req, ""))
	_, err := w.Waitlist().Wait(ctx, w.as("member"), models.Wait{Request: req, Automatic: true})
	must.OK(w.t, err)
	w.did(w.bookings.Cancel(ctx, w.as("other"), taken.ID))
	must.OK(w.t, w.Waitlist().ServeWaitingList(ctx))
	mail := w.expectMail("member: Confirmed: Wing", "other: Cancelled: Wing (and 1 other notice)")
	if unseen, _ := w.Unseen(ctx, w.as("member")); unseen != 1 || !strings.Contains(mail[0].Text, "from the waiting list") {
		t.Errorf("%d unseen, and the mail says:\n%s", unseen, mail[0].Text)
	}
}
