package feeds_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/feeds"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

// read gives a person's feed of one-hour bookings, which start so long after midnight.
func read(t *testing.T, starts ...models.Seconds) (contents *models.FeedContents, midnight models.Time) {
	w, ctx := schedulertest.New(t, schedulertest.Federation), t.Context()
	member, service := w.Actor("member@example.org"), feeds.New(w.Store, w.Calendar)
	midnight = w.Calendar.Now().Add(-8 * models.Hour)
	err := w.Store.Transaction(ctx, func(tx *store.Store) error {
		contract, err := tx.ContractNamed(ctx, "physics-silver")
		for i := 0; err == nil && i < len(starts); i++ {
			err = tx.AddBooking(ctx, &models.Booking{
				OwnerID: member.ID, CommunityID: contract.CommunityID, ContractID: contract.ID,
				Span: models.SpanOf(midnight.Add(starts[i]), models.Hour),
			})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	feed, err := service.Follow(ctx, member, models.PersonFeed, "")
	if err == nil {
		contents, err = service.Read(ctx, feed.Secret)
	}
	if err != nil {
		t.Fatal(err)
	}
	return contents, midnight
}

func TestAFeedLooksBackThirtyDaysAndHasEachBookingOnce(t *testing.T) {
	contents, midnight := read(t, models.DefaultAhead, -models.Minute, -30*models.Day, -30*models.Day-models.Hour)
	if e := must.All(contents.Entries); len(e) != 3 || e[0].Start != midnight.Add(-30*models.Day) || contents.CutAt != 0 {
		t.Errorf("%+v", contents)
	}
}

func TestAFullFeedKeepsWhatIsNearestToToday(t *testing.T) {
	var starts []models.Seconds
	for hour := models.Seconds(-501); hour <= 2000; hour++ {
		starts = append(starts, hour*models.Hour)
	}
	contents, midnight := read(t, starts...)
	if e := must.All(contents.Entries); len(e) != 2500 || e[0].Start != midnight.Add(-500*models.Hour) || contents.CutAt != midnight.Add(2000*models.Hour) {
		t.Errorf("%d entries from %s, cut at %s", len(e), e[0].Start, contents.CutAt)
	}
}

func TestEntriesAreReadAsTheyAreTaken(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	member, service := w.Actor("member@example.org"), feeds.New(w.Store, w.Calendar)
	must.Get(booking.New(w.Store, w.Calendar).Book(t.Context(), member, models.Request{
		Start: w.Calendar.Now().Add(models.Day), Duration: models.Hour, Parts: []models.Part{{Hosts: 1}}, Repeat: &models.Repeat{Rule: "FREQ=DAILY;COUNT=100"},
	}, ""))
	contents := must.Get(service.Read(t.Context(), must.Get(service.Follow(t.Context(), member, models.PersonFeed, "")).Secret))
	var taken int
	var failure error
	for _, failure = range contents.Entries {
		// Closing waits for any query that is open.
		taken++
		if taken == 1 {
			must.OK(t, w.Store.Close())
		}
	}
	if failure == nil || taken >= 100 {
		t.Errorf("took %d entries, and ended with %v", taken, failure)
	}
}
