package backup_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
)

func TestTheFirstReleasesBookingsKeepTheirPeopleAndShareEqualLists(t *testing.T) {
	t.Parallel()
	path := databaseIn(t, "testdata/v1.zip")
	db := openRaw(t, path)
	must.Get(db.ExecContext(t.Context(), `DELETE FROM participants;
		UPDATE bookings SET sharing = '{}' WHERE id <= 4;
		INSERT INTO people (id, issuer, subject, email, name, time_zone) VALUES (901, 'test', 'peer', 'peer@example.org', '', '');
		INSERT INTO participants VALUES
			(1, 901, ''), (1, NULL, 'b@example.com'), (1, NULL, 'a@example.com'),
			(2, NULL, 'a@example.com'), (2, NULL, 'b@example.com'), (2, 901, ''),
			(3, NULL, 'a@example.com'), (3, NULL, 'peer@example.org')`))
	st := must.Get(store.OpenSQLite(t.Context(), path))
	defer func() { must.Do(st.Close()) }()

	var got []string
	for _, b := range must.Get(st.Bookings(t.Context(), models.BookingFilter{IDs: []models.ID{1, 2, 3, 4}})) {
		got = append(got, fmt.Sprint(b.Owners()[1:], b.Shared().Attendees))
	}
	want := []string{"[901] [a@example.com b@example.com]", "[901] [a@example.com b@example.com]", "[] [a@example.com peer@example.org]", "[] []"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if theirs := must.Get(st.FindBookings(t.Context(), models.BookingFilter{Involving: 901}, models.Search{})); fmt.Sprint(theirs) != "[1 2 3]" {
		t.Errorf("the co-owner and attendee has %v", theirs)
	}
	if rows := column(t, db, "SELECT address FROM participants"); len(rows) != 5 {
		t.Errorf("the lists have the rows %q", rows)
	}
}
