package runner_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func TestABookingThatIsNotApprovedInTimeIsCancelledUncharged(t *testing.T) {
	w := newWorld(t)
	limits := models.Limits{ApproveAboveCoreHours: new(0), ApproveWithin: new(models.Minute)}
	must.OK(w, w.Store.PutQuota(w.Context(), models.Quota{CommunityID: w.member.Communities()[0], Level: models.DefaultQuota, Limits: limits}))
	ignored, approved := w.book(100, 3600, "south"), w.book(100, 3600, "south")
	w.runUntil(59)
	w.expect(ignored, models.Pending, 0)
	must.Get(w.bookings.Approve(w.Context(), w.Actor("lead@example.org"), approved.ID, 0))
	w.runUntil(100)
	if cancelled := w.expect(ignored, models.Cancelled, 0); cancelled.Cost != 0 || len(cancelled.Holds) > 0 {
		t.Errorf("it cost %s, and holds %v", cancelled.Cost, cancelled.Holds)
	}
	w.expect(approved, models.Active, 1)
}
