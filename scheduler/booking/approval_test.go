package booking_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func newApprovalWorld(t *testing.T) (*world, models.Actor) {
	w := newWorld(t, "sites: [{name: south, driver: manual, operators: [south-operator@example.org]}]")
	w.limit(models.DefaultQuota, models.Limits{ApproveAboveCredits: new(16 * models.Credit), ApproveWithin: new(4 * hour)})
	return w, w.Actor("lead@example.org")
}

func TestABookingAboveTheThresholdHoldsItsPlaceAndIsChargedOnce(t *testing.T) {
	w, lead := newApprovalWorld(t)
	equal(w, "at the threshold", w.book(south(1, 30, 31)).State, models.Confirmed)
	equal(w, "an admin's own", must.Get(w.Book(w.Context(), lead, south(2, 30, 31), "")).State, models.Confirmed)
	b := w.book(south(4, 20, 21))
	equal(w, "above it", fmt.Sprint(b.State, " ", b.DecideBy), fmt.Sprint("pending ", at(12)))
	equal(w, "a sooner one's deadline", w.book(south(2, 9, 10)).DecideBy, at(9))
	_ = w.refusal(south(1, 20, 21))
	w.expectCommitted("144")

	equal(w, "waiting for the admin", len(must.Get(w.Awaiting(w.Context(), lead))), 2)
	equal(w, "waiting for others", len(must.Get(w.Awaiting(w.Context(), w.Actor("south-operator@example.org")))), 0)
	for email, want := range map[string]error{"member@example.org": models.ErrForbidden, "south-operator@example.org": models.ErrForbidden, "other@example.org": models.ErrNotFound} {
		_, approving := w.Approve(w.Context(), w.Actor(email), b.ID, b.Sequence)
		if _, declining := w.Decline(w.Context(), w.Actor(email), b.ID, ""); !errors.Is(approving, want) || !errors.Is(declining, want) {
			t.Errorf("%s: %v, %v", email, approving, declining)
		}
	}
	equal(w, "approved", must.Get(w.Approve(w.Context(), lead, b.ID, b.Sequence)).State, models.Confirmed)
	_, err := w.Approve(w.Context(), lead, b.ID, b.Sequence+1)
	_ = errorOf[models.Conflict](w, err)
	w.expectCommitted("144")
}

func TestAnApprovalCoversOnlyWhatWasSeen(t *testing.T) {
	w, lead := newApprovalWorld(t)
	b := w.book(south(2, 20, 21))
	must.OK(w, w.amend(b, models.Amendment{Duration: new(2 * hour)}))
	_, err := w.Approve(w.Context(), lead, b.ID, b.Sequence)
	_ = errorOf[models.Conflict](w, err)
	must.Get(w.Approve(w.Context(), lead, b.ID, w.reread(b).Sequence))

	must.OK(w, w.amend(b, models.Amendment{Start: new(at(22))}))
	equal(w, "moved", w.reread(b).State, models.Confirmed)
	must.OK(w, w.amend(b, models.Amendment{Duration: new(3 * hour)}))
	equal(w, "grown", w.reread(b).State, models.Pending)
	w.setClock(at(9))
	must.OK(w, w.amend(b, models.Amendment{Duration: new(2 * hour)}))
	equal(w, "its deadline after a change", w.reread(b).DecideBy, at(12))
	must.OK(w, w.amend(b, models.Amendment{Duration: new(hour / 2)}))
	equal(w, "cut to the threshold", w.reread(b).State, models.Confirmed)

	running := w.book(south(1, 10, 11))
	w.begin(running)
	_ = errorOf[*models.Refusal](w, w.amend(running, models.Amendment{Duration: new(2 * hour)}))
	must.Get(w.Amend(w.Context(), lead, running.ID, models.Amendment{Duration: new(2 * hour)}))
}

func TestAnInstrumentsOperatorApprovesToo(t *testing.T) {
	w, lead := newApprovalWorld(t)
	w.setRules("wind-tunnel", models.PoolRules{NeedsApproval: true})
	req := south(2, 20, 21)
	req.Pools = map[string]int{"wind-tunnel": 1}
	b := must.Get(w.Approve(w.Context(), lead, w.book(req).ID, 0))
	equal(w, "with one of two", b.State, models.Pending)
	declined := must.Get(w.Decline(w.Context(), w.Actor("operator@example.org"), b.ID, "The fan is being balanced"))
	equal(w, "declined", fmt.Sprint(declined.State, " ", declined.Reason), "cancelled Declined: The fan is being balanced")
	w.expectCommitted("0")

	operator := w.Actor("south-operator@example.org")
	equal(w, "by the site's operator", must.Get(w.Approve(w.Context(), operator, w.book(pool("wind-tunnel", 1, 20, 21)).ID, 0)).State, models.Confirmed)
	if _, err := w.Decline(w.Context(), operator, w.book(pool("wind-tunnel", 1, 22, 23)).ID, ""); err != nil {
		t.Errorf("declining: %v", err)
	}
	equal(w, "with time to decide", w.refusal(pool("wind-tunnel", 1, 8, 9)).Alternatives[0].Start, at(8.25))
}
