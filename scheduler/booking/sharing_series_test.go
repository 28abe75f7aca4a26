package booking_test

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
	"github.com/berth-portal/berth/scheduler/calendar/guard"
)

func guests(prefix string, count int) (addresses []string) {
	for i := range count {
		addresses = append(addresses, fmt.Sprintf("%s%02d@example.com", prefix, i))
	}
	return addresses
}

// isStored reports whether the list of some attendees is in the database.
func (w *world) isStored(attendees []string) (stored bool) {
	list := store.ListOf(models.Participation{Attendees: slices.Sorted(slices.Values(attendees))})
	undo := errors.New("undo")
	err := w.Store.Transaction(w.Context(), func(tx *store.Store) error {
		must.OK(w, tx.KeepLists(w.Context(), []*store.ParticipantList{list}))
		stored = tx.Statements() < len(attendees)
		return undo
	})
	equal(w, "undone", errors.Is(err, undo), true)
	return stored
}

func (w *world) lastLine(b *models.Booking) string {
	history := must.Get(w.History(w.Context(), w.member, b.ID))
	return history[len(history)-1].What
}

func TestASeriesHasOneListOfItsPeople(t *testing.T) {
	w := newWorld(t)
	first := w.book(repeating(fromTomorrow(1, 30, 31), "FREQ=DAILY;COUNT=30"))
	last, before, after := w.occurrence(first, 29), guests("a", 100), guests("b", 100)
	must.OK(w, w.share(first, models.SharingChange{Attendees: &before}))
	equal(w, "one list", w.reread(last).Sharing.List, w.reread(first).Sharing.List)
	equal(w, "who is on it", fmt.Sprint(w.reread(last).Sharing.Attendees), fmt.Sprint(before))
	equal(w, "the first one's history", w.lastLine(first), "Invited "+strings.Join(before, ", "))
	equal(w, "the last one's", w.lastLine(last), "Invited a00@example.com and 99 more, who are named in the history of booking "+first.ID.String())

	must.OK(w, w.share(last, models.SharingChange{Attendees: &after, Reach: models.ThisOne}))
	equal(w, "the others keep theirs", fmt.Sprint(w.reread(first).Sharing.Attendees), fmt.Sprint(before))
	equal(w, "stored while some have it", w.isStored(before), true)
	revision := w.reread(last).Sequence
	must.OK(w, w.share(first, models.SharingChange{Attendees: &after}))
	equal(w, "deleted once none has it", fmt.Sprint(w.isStored(before), w.isStored(after)), "false true")
	equal(w, "one that had that list is left alone", w.reread(last).Sequence, revision)
}

func TestOccurrencesWithDifferentPeopleEachKeepTheirOwn(t *testing.T) {
	const count = 25
	w := newWorld(t)
	first := w.book(repeating(fromTomorrow(1, 30, 31), fmt.Sprint("FREQ=DAILY;COUNT=", count)))
	own := func(i int) []string { return guests(fmt.Sprint("own", i, "-"), 20) }
	for i := range count {
		must.OK(w, w.share(w.occurrence(first, i), models.SharingChange{Attendees: new(own(i)), Reach: models.ThisOne}))
	}
	const extra = "all@example.com"
	refusal := errors.New("the form is out of date")
	_, err := w.Sharing().ChangeSharing(guard.Require(w.Context(), func(context.Context) error { return refusal }), w.member, first.ID, models.SharingChange{AddAttendees: []string{extra}})
	equal(w, "refused", errors.Is(err, refusal), true)
	for i := range count {
		equal(w, "a refusal leaves no list", w.isStored(append(own(i), extra)), false)
	}

	must.OK(w, w.share(first, models.SharingChange{AddAttendees: []string{extra}}))
	for i := range count {
		equal(w, "attendees", fmt.Sprint(w.reread(w.occurrence(first, i)).Sharing.Attendees), fmt.Sprint(append([]string{extra}, own(i)...)))
		equal(w, "the former list", w.isStored(own(i)), false)
	}
	must.OK(w, w.share(first, models.SharingChange{Attendees: new([]string)}))
	for _, address := range []string{extra, own(0)[0], own(9)[19]} {
		notices := must.Get(w.Store.UnmailedNotices(w.Context(), 0, address))
		equal(w, "told of being taken off", len(notices) == 2 && strings.HasPrefix(notices[1].Subject, "Taken off"), true)
	}
}

func TestSharingDecidedOnABookingThatThenChangesIsOutOfDate(t *testing.T) {
	w := newWorld(t)
	b := w.book(south(1, 10, 11))
	read := []models.Booking{*w.reread(b)}
	must.OK(w, w.Store.CheckUnchanged(w.Context(), read))
	must.OK(w, w.share(b, models.SharingChange{Description: new("New")}))
	equal(w, "stale", errors.Is(w.Store.CheckUnchanged(w.Context(), read), models.ErrStale), true)
}

func TestChangesToASeriesAtOnceAllStand(t *testing.T) {
	w := newWorld(t)
	first, service := w.book(repeating(fromTomorrow(1, 30, 31), "FREQ=DAILY;COUNT=10")), w.Sharing()
	all := guests("a", 20)
	var group errgroup.Group
	for _, address := range all {
		group.Go(func() error {
			return must.ErrorOf(service.ChangeSharing(w.Context(), w.member, first.ID, models.SharingChange{AddAttendees: []string{address}}))
		})
	}
	must.OK(w, group.Wait())
	equal(w, "attendees", fmt.Sprint(w.reread(w.occurrence(first, 9)).Sharing.Attendees), fmt.Sprint(all))
}
