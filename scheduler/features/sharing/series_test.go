package sharing_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/calendar/guard"
)

func guests(prefix string, count int) (addresses []string) {
	for i := range count {
		addresses = append(addresses, fmt.Sprintf("%s%02d@example.com", prefix, i))
	}
	return addresses
}

// isStored reports whether the list of some attendees is in the database.
func isStored(w *World, attendees []string) (stored bool) {
	list := store.ListOf(models.Participation{Attendees: slices.Sorted(slices.Values(attendees))})
	undo := errors.New("undo")
	err := w.Store.Transaction(w.Context(), func(tx *store.Store) error {
		must.OK(w, tx.KeepLists(w.Context(), []*store.ParticipantList{list}))
		stored = tx.Statements() < len(attendees)
		return undo
	})
	Equal(w, "undone", errors.Is(err, undo), true)
	return stored
}

func lastLine(w *World, b *models.Booking) string {
	history := must.Get(w.History(w.Context(), w.Member, b.ID))
	return history[len(history)-1].What
}

func TestASeriesHasOneListOfItsPeople(t *testing.T) {
	w := NewWorld(t)
	first := w.MustBook(Repeating(FromTomorrow(1, 30, 31), "FREQ=DAILY;COUNT=30"))
	last, before, after := w.Occurrence(first, 29), guests("a", 100), guests("b", 100)
	must.OK(w, w.Share(first, models.SharingChange{Attendees: &before}))
	Equal(w, "one list", w.Reread(last).Sharing.List, w.Reread(first).Sharing.List)
	Equal(w, "who is on it", fmt.Sprint(w.Reread(last).Sharing.Attendees), fmt.Sprint(before))
	Equal(w, "the first one's history", lastLine(w, first), "Invited "+strings.Join(before, ", "))
	Equal(w, "the last one's", lastLine(w, last), "Invited a00@example.com and 99 more, who are named in the history of booking "+first.ID.String())

	must.OK(w, w.Share(last, models.SharingChange{Attendees: &after, Reach: models.ThisOne}))
	Equal(w, "the others keep theirs", fmt.Sprint(w.Reread(first).Sharing.Attendees), fmt.Sprint(before))
	Equal(w, "stored while some have it", isStored(w, before), true)
	revision := w.Reread(last).Sequence
	must.OK(w, w.Share(first, models.SharingChange{Attendees: &after}))
	Equal(w, "deleted once none has it", fmt.Sprint(isStored(w, before), isStored(w, after)), "false true")
	Equal(w, "one that had that list is left alone", w.Reread(last).Sequence, revision)
}

func TestOccurrencesWithDifferentPeopleEachKeepTheirOwn(t *testing.T) {
	const count = 25
	w := NewWorld(t)
	first := w.MustBook(Repeating(FromTomorrow(1, 30, 31), fmt.Sprint("FREQ=DAILY;COUNT=", count)))
	own := func(i int) []string { return guests(fmt.Sprint("own", i, "-"), 20) }
	for i := range count {
		must.OK(w, w.Share(w.Occurrence(first, i), models.SharingChange{Attendees: new(own(i)), Reach: models.ThisOne}))
	}
	const extra = "all@example.com"
	refusal := errors.New("the form is out of date")
	_, err := w.Sharing().ChangeSharing(guard.Require(w.Context(), func(context.Context) error { return refusal }), w.Member, first.ID, models.SharingChange{AddAttendees: []string{extra}})
	Equal(w, "refused", errors.Is(err, refusal), true)
	for i := range count {
		Equal(w, "a refusal leaves no list", isStored(w, append(own(i), extra)), false)
	}

	must.OK(w, w.Share(first, models.SharingChange{AddAttendees: []string{extra}}))
	for i := range count {
		Equal(w, "attendees", fmt.Sprint(w.Reread(w.Occurrence(first, i)).Sharing.Attendees), fmt.Sprint(append([]string{extra}, own(i)...)))
		Equal(w, "the former list", isStored(w, own(i)), false)
	}
	must.OK(w, w.Share(first, models.SharingChange{Attendees: new([]string)}))
	for _, address := range []string{extra, own(0)[0], own(9)[19]} {
		notices := must.Get(w.Store.UnmailedNotices(w.Context(), 0, address))
		Equal(w, "told of being taken off", len(notices) == 2 && strings.HasPrefix(notices[1].Subject, "Taken off"), true)
	}
}

func TestSharingDecidedOnABookingThatThenChangesIsOutOfDate(t *testing.T) {
	w := NewWorld(t)
	b := w.MustBook(South(1, 10, 11))
	read := []models.Booking{*w.Reread(b)}
	must.OK(w, w.Store.CheckUnchanged(w.Context(), read))
	must.OK(w, w.Share(b, models.SharingChange{Description: new("New")}))
	Equal(w, "stale", errors.Is(w.Store.CheckUnchanged(w.Context(), read), models.ErrStale), true)
}

func TestChangesToASeriesAtOnceAllStand(t *testing.T) {
	w := NewWorld(t)
	first, service := w.MustBook(Repeating(FromTomorrow(1, 30, 31), "FREQ=DAILY;COUNT=10")), w.Sharing()
	all := guests("a", 20)
	var group errgroup.Group
	for _, address := range all {
		group.Go(func() error {
			return must.ErrorOf(service.ChangeSharing(w.Context(), w.Member, first.ID, models.SharingChange{AddAttendees: []string{address}}))
		})
	}
	must.OK(w, group.Wait())
	Equal(w, "attendees", fmt.Sprint(w.Reread(w.Occurrence(first, 9)).Sharing.Attendees), fmt.Sprint(all))
}
