package notices_test

import (
	"fmt"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/features/feeds"
)

func TestMoreNoticesThanOneTransactionTakesAreAllGivenOnce(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	var bookings []*models.Booking
	address := func(booking, i int) string { return fmt.Sprintf("guest%d-%d@example.com", booking, i) }
	for n := range 12 {
		attendees := make([]string, models.MaxAttendees)
		for i := range attendees {
			attendees[i] = address(n, i)
		}
		bookings = append(bookings, w.book("Talk", models.Seconds(1+n)*models.Day))
		w.invite(bookings[n], attendees...)
	}
	for _, b := range bookings {
		w.did(w.bookings.Cancel(ctx, w.as("member"), b.ID))
	}
	must.OK(t, w.Pass(ctx))
	if untold := must.Get(w.World.Store.UntoldEvents(ctx, 1)); len(untold) > 0 {
		t.Errorf("%+v is left", untold)
	}
	for n := range bookings {
		kinds := map[models.NoticeKind]int{}
		for _, notice := range must.Get(w.World.Store.UnmailedNotices(ctx, 0, address(n, 99))) {
			kinds[notice.Kind]++
		}
		if kinds[models.NoticeCancelled] != 1 {
			t.Errorf("an attendee of booking %d has %v", n, kinds)
		}
	}
}

func TestInvitationsFollowAChangeBetweenTwoReaders(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	b, invitations := w.book("Talk", models.Day), feeds.New(w.World.Store, w.World.Calendar).Invitations()
	for _, name := range []string{"Draft", "Final"} {
		w.did(w.bookings.Amend(ctx, w.as("member"), b.ID, models.Amendment{Name: &name}))
		entries, _, err := invitations.For(ctx, w.as("member"), []models.ID{b.ID})
		if err != nil || len(entries) != 1 || entries[0].Title != name {
			t.Errorf("want %s, got %+v, %v", name, entries, err)
		}
	}
}
