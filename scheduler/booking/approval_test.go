package booking_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

func newApprovalWorld(t *testing.T) (*World, models.Actor) {
	w := NewWorld(t, "sites: [{name: south, driver: manual, operators: [south-operator@example.org]}]")
	w.SetQuota(models.DefaultQuota, models.Limits{ApproveAboveCredits: new(16 * models.Credit), ApproveWithin: new(4 * Hour)})
	return w, w.Actor("lead@example.org")
}

func TestABookingAboveTheThresholdHoldsItsPlaceAndIsChargedOnce(t *testing.T) {
	w, lead := newApprovalWorld(t)
	Equal(w, "at the threshold", w.MustBook(South(1, 30, 31)).State, models.Confirmed)
	Equal(w, "an admin's own", must.Get(w.Book(w.Context(), lead, South(2, 30, 31), "")).State, models.Confirmed)
	b := w.MustBook(South(4, 20, 21))
	Equal(w, "above it", fmt.Sprint(b.State, " ", b.DecideBy), fmt.Sprint("pending ", At(12)))
	Equal(w, "a sooner one's deadline", w.MustBook(South(2, 9, 10)).DecideBy, At(9))
	_ = w.Refusal(South(1, 20, 21))
	w.ExpectCommitted("144")

	Equal(w, "waiting for the admin", len(must.Get(w.Awaiting(w.Context(), lead))), 2)
	Equal(w, "waiting for others", len(must.Get(w.Awaiting(w.Context(), w.Actor("south-operator@example.org")))), 0)
	for email, want := range map[string]error{"member@example.org": models.ErrForbidden, "south-operator@example.org": models.ErrForbidden, "other@example.org": models.ErrNotFound} {
		_, approving := w.Approve(w.Context(), w.Actor(email), b.ID, b.Sequence)
		if _, declining := w.Decline(w.Context(), w.Actor(email), b.ID, ""); !errors.Is(approving, want) || !errors.Is(declining, want) {
			t.Errorf("%s: %v, %v", email, approving, declining)
		}
	}
	Equal(w, "approved", must.Get(w.Approve(w.Context(), lead, b.ID, b.Sequence)).State, models.Confirmed)
	_, err := w.Approve(w.Context(), lead, b.ID, b.Sequence+1)
	_ = ErrorAs[models.Conflict](w, err)
	w.ExpectCommitted("144")
}

func TestAnApprovalCoversOnlyWhatWasSeen(t *testing.T) {
	w, lead := newApprovalWorld(t)
	b := w.MustBook(South(2, 20, 21))
	must.OK(w, w.TryAmend(b, models.Amendment{Duration: new(2 * Hour)}))
	_, err := w.Approve(w.Context(), lead, b.ID, b.Sequence)
	_ = ErrorAs[models.Conflict](w, err)
	must.Get(w.Approve(w.Context(), lead, b.ID, w.Reread(b).Sequence))

	must.OK(w, w.TryAmend(b, models.Amendment{Start: new(At(22))}))
	Equal(w, "moved", w.Reread(b).State, models.Confirmed)
	must.OK(w, w.TryAmend(b, models.Amendment{Duration: new(3 * Hour)}))
	Equal(w, "grown", w.Reread(b).State, models.Pending)
	w.SetClock(At(9))
	must.OK(w, w.TryAmend(b, models.Amendment{Duration: new(2 * Hour)}))
	Equal(w, "its deadline after a change", w.Reread(b).DecideBy, At(12))
	must.OK(w, w.TryAmend(b, models.Amendment{Duration: new(Hour / 2)}))
	Equal(w, "cut to the threshold", w.Reread(b).State, models.Confirmed)

	running := w.MustBook(South(1, 10, 11))
	w.Begin(running)
	_ = ErrorAs[*models.Refusal](w, w.TryAmend(running, models.Amendment{Duration: new(2 * Hour)}))
	must.Get(w.Amend(w.Context(), lead, running.ID, models.Amendment{Duration: new(2 * Hour)}))
}

func TestAnInstrumentsOperatorApprovesToo(t *testing.T) {
	w, lead := newApprovalWorld(t)
	setRules(w, "wind-tunnel", models.PoolRules{NeedsApproval: true})
	req := South(2, 20, 21)
	req.Pools = map[string]int{"wind-tunnel": 1}
	b := must.Get(w.Approve(w.Context(), lead, w.MustBook(req).ID, 0))
	Equal(w, "with one of two", b.State, models.Pending)
	declined := must.Get(w.Decline(w.Context(), w.Actor("operator@example.org"), b.ID, "The fan is being balanced"))
	Equal(w, "declined", fmt.Sprint(declined.State, " ", declined.Reason), "cancelled Declined: The fan is being balanced")
	w.ExpectCommitted("0")

	operator := w.Actor("south-operator@example.org")
	Equal(w, "by the site's operator", must.Get(w.Approve(w.Context(), operator, w.MustBook(pool("wind-tunnel", 1, 20, 21)).ID, 0)).State, models.Confirmed)
	if _, err := w.Decline(w.Context(), operator, w.MustBook(pool("wind-tunnel", 1, 22, 23)).ID, ""); err != nil {
		t.Errorf("declining: %v", err)
	}
	Equal(w, "with time to decide", w.Refusal(pool("wind-tunnel", 1, 8, 9)).Alternatives[0].Start, At(8.25))
}
