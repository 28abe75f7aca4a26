package sharing

import (
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// listsAtOnce bounds the lists that one transaction writes or deletes. A series has more only where its
// occurrences have different people. The rest then get transactions of their own, before and after the change.
const listsAtOnce = 10

// outcome is what any change here has in common. It is worked out before the lock is taken.
type outcome struct {
	// read are the bookings that it was decided on.
	read        []models.Booking
	lists       map[string]*store.ParticipantList
	formerLists map[string]bool
	notices     []models.Notice
}

func (o *outcome) replaceList(former string, list *store.ParticipantList) {
	if o.lists == nil {
		o.lists, o.formerLists = map[string]*store.ParticipantList{}, map[string]bool{}
	}
	if list.Name != "" {
		o.lists[list.Name] = list
	}
	if former != "" && former != list.Name {
		o.formerLists[former] = true
	}
}

// commit stores an outcome with what write adds, unless one of its bookings has changed since it was read.
func (s *Service) commit(ctx context.Context, o *outcome, write func(*calendar.Tx) error) error {
	var lists []*store.ParticipantList
	for _, name := range slices.Sorted(maps.Keys(o.lists)) {
		lists = append(lists, o.lists[name])
	}
	former := slices.Sorted(maps.Keys(o.formerLists))
	former, laterFormer := split(former, listsAtOnce)
	_, earlier := split(lists, listsAtOnce)

	err := inSteps(s.calendar, earlier, listsAtOnce, (*store.Store).KeepLists)
	if err == nil {
		err = s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
			if err := tx.CheckUnchanged(ctx, o.read); err != nil {
				return err
			}
			if err := tx.KeepLists(ctx, lists); err != nil {
				return err
			}
			if err := write(tx); err != nil {
				return err
			}
			if err := tx.DropUnusedLists(ctx, former); err != nil {
				return err
			}
			return tx.AddNotices(ctx, o.notices)
		})
	}
	if err != nil {
		var unused []string
		for _, list := range earlier {
			unused = append(unused, list.Name)
		}
		if failure := inSteps(s.calendar, unused, listsAtOnce, (*store.Store).DropUnusedLists); failure != nil {
			return failure
		}
		return err
	}
	return inSteps(s.calendar, laterFormer, listsAtOnce, (*store.Store).DropUnusedLists)
}

func split[T any](items []T, most int) (first, rest []T) {
	at := min(len(items), most)
	return items[:at], items[at:]
}

// inSteps writes a few items in each transaction. These are not the request's own: its conditions
// are for the change itself, and what follows that must be done even if the caller has gone.
func inSteps[T any](cal *calendar.Calendar, items []T, atOnce int, write func(*store.Store, context.Context, []T) error) error {
	ctx := context.Background()
	for few := range slices.Chunk(items, atOnce) {
		if err := cal.Commit(ctx, func(tx *calendar.Tx) error { return write(tx.Store, ctx, few) }); err != nil {
			return err
		}
	}
	return nil
}

// runsWork reports whether a booking has a session or machines, to which people connect.
func runsWork(b *models.Booking) bool {
	return b.IsSession() || slices.ContainsFunc(b.Parts, func(p models.Part) bool { return p.Image != "" })
}

// wakeReserving has the sites follow a change in who may use some bookings' reservations.
func wakeReserving(ctx context.Context, tx *calendar.Tx, bookings []*models.Booking) error {
	woken := map[models.ID]bool{}
	for _, b := range bookings {
		for _, h := range b.Current() {
			site := tx.Snapshot().Inventory.Site(h.SiteID)
			if !b.IsSession() || site == nil || !site.Driver.MakesReservations() || woken[site.ID] {
				continue
			}
			woken[site.ID] = true
			if err := tx.WakeSiteDuty(ctx, site, models.DutyReserve, tx.Now); err != nil {
				return err
			}
		}
	}
	return nil
}
