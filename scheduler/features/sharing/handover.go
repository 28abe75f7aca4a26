package sharing

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// HandOver gives a booking to another member, named by address or number, in whose quotas it then counts. Unless an admin
// gives it, it is only offered to them, and they accept by naming themselves. Of a series it is for all that the reach takes in, or none.
func (s *Service) HandOver(ctx context.Context, actor models.Actor, id models.ID, to string, reach models.Reach) (*models.Booking, error) {
	return s.edit(ctx, actor, id, func(ctx context.Context, _ *calendar.View, b *models.Booking) (err error) {
		var bookings []models.Booking
		if _, self := named([]models.Person{actor.Person}, to); self && b.IsOfferedTo(actor) {
			bookings, err = offeredWith(ctx, s.store, b, reach)
		} else {
			bookings, err = sharedReach(ctx, s.store, actor, id, reach)
		}
		if err != nil {
			return err
		}
		person, err := s.memberNamed(ctx, b.CommunityID, to)
		if err != nil {
			return err
		}
		t := newTransfer(actor, b.CommunityID, bookings, person)
		give, o := t.handOver, &t.outcome
		if person != actor.ID && (!actor.Administers(b.CommunityID) || runsOwnersCode(b)) {
			give, o = t.offer, &outcome{read: bookings}
		}
		return s.commit(ctx, o, func(tx *calendar.Tx) error {
			left, err := give(ctx, tx)
			switch {
			case err != nil || left == nil:
				return err
			case len(bookings) > 1:
				return models.Conflictf("the occurrence of %s cannot be handed over: %s", left[0].Booking.Start, left[0].Why)
			}
			return models.Conflict(left[0].Why)
		})
	})
}

// OpenBookings gives a community's admins what a person, who may have left, still has booked there, and the members who could take it.
func (s *Service) OpenBookings(ctx context.Context, actor models.Actor, name string, person models.ID) (bookings []models.Booking, members []models.Person, err error) {
	community, err := administered(ctx, s.store, actor, name)
	if err != nil {
		return nil, nil, err
	}
	if bookings, err = belongings(ctx, s.store, community, person); err != nil {
		return nil, nil, err
	}
	members, err = membersOf(ctx, s.store, community, s.calendar.Now())
	return bookings, without(members, person), err
}

// HandOverAll gives another member as many of those as they can take, soonest first, and says why not the rest.
func (s *Service) HandOverAll(ctx context.Context, actor models.Actor, name string, person models.ID, to string) (handed int, left []models.HandOverFailure, err error) {
	community, err := administered(ctx, s.store, actor, name)
	if err != nil {
		return 0, nil, err
	}
	err = s.calendar.Decide(ctx, func(ctx context.Context, _ *calendar.View) error {
		bookings, err := belongings(ctx, s.store, community, person)
		if err != nil {
			return err
		}
		member, err := s.memberNamed(ctx, community, to)
		if err != nil {
			return err
		}
		t := newTransfer(actor, community, bookings, member)
		return s.commit(ctx, &t.outcome, func(tx *calendar.Tx) (err error) {
			left, err = t.handOver(ctx, tx)
			handed = len(bookings) - len(left)
			return err
		})
	})
	return handed, left, err
}

func administered(ctx context.Context, st *store.Store, actor models.Actor, name string) (models.ID, error) {
	if !actor.Known() {
		return 0, models.ErrUnauthenticated
	}
	if !models.IsText(name) {
		return 0, models.ErrNotFound
	}
	community, err := st.CommunityNamed(ctx, name)
	if err != nil {
		return 0, err
	}
	if !actor.Administers(community.ID) {
		return 0, fmt.Errorf("%w: only a community's admins can hand over all of someone's bookings", models.ErrForbidden)
	}
	return community.ID, nil
}

func belongings(ctx context.Context, st *store.Store, community, person models.ID) ([]models.Booking, error) {
	if person == 0 {
		return nil, models.ErrNotFound
	}
	return st.Bookings(ctx, models.BookingFilter{
		OwnerID: person, Communities: []models.ID{community}, Order: models.Soonest, Limit: models.MaxOccurrences,
		States: []models.State{models.Pending, models.Queued, models.Confirmed, models.Starting, models.Active},
	})
}

// transfer is some bookings on their way to a member. They are read before the lock is taken.
// Whether the member can take them depends on all else that they have, and is judged under it.
type transfer struct {
	outcome
	actor         models.Actor
	community, to models.ID
	// withoutHeir has, by its name, what becomes of each list, since an owner is no co-owner.
	withoutHeir map[string]*store.ParticipantList
}

func newTransfer(actor models.Actor, community models.ID, bookings []models.Booking, to models.ID) *transfer {
	t := &transfer{outcome: outcome{read: bookings}, actor: actor, community: community, to: to, withoutHeir: map[string]*store.ParticipantList{}}
	for i := range bookings {
		next := bookings[i].Shared()
		switch former := next.List; {
		case t.withoutHeir[former] != nil:
		case slices.Contains(idsOf(next.CoOwners), to):
			next.CoOwners = without(next.CoOwners, to)
			t.withoutHeir[former] = store.ListOf(next)
			t.replaceList(former, t.withoutHeir[former])
			t.formerLists[t.withoutHeir[former].Name] = true // It goes again if none of its bookings can be handed over.
		default:
			t.withoutHeir[former] = &store.ParticipantList{Name: former}
		}
	}
	return t
}

func (t *transfer) handOver(ctx context.Context, tx *calendar.Tx) (left []models.HandOverFailure, err error) {
	h, err := heirOf(ctx, tx, t.community, t.to)
	if err != nil {
		return nil, err
	}
	toOld, toNew := "handed it over to "+h.Label(), "handed it over to you"
	if t.actor.ID == h.ID {
		toOld, toNew = "took it over", "took it over"
	}
	told := news{}
	var handed []*models.Booking
	for i := range t.read {
		b := &t.read[i]
		if b.OwnerID == h.ID {
			continue
		}
		if why := cmp.Or(h.cannotRun(tx.Snapshot().Inventory, t.actor, b), h.cannotAfford(tx, t.actor, b)); why != "" {
			left = append(left, models.HandOverFailure{Booking: *b, Why: why})
			continue
		}
		if err := t.record(ctx, tx, b, h); err != nil {
			return nil, err
		}
		told.add(b.OwnerID, "", message{"Handed over", toOld}, b)
		told.add(h.ID, "", message{"Handed over", toNew}, b)
		handed = append(handed, b)
	}
	if err := wakeReserving(ctx, tx, handed); err != nil {
		return nil, err
	}
	return left, told.post(ctx, tx, t.actor)
}

func (t *transfer) record(ctx context.Context, tx *calendar.Tx, b *models.Booking, h recipient) error {
	use := *b.Counted
	use.PersonID = h.ID
	if err := tx.Apply(ctx, models.Edit{Uncount: b.Counted, Count: &use}); err != nil {
		return err
	}
	if err := tx.SaveOwner(ctx, b.ID, h.ID, t.withoutHeir[b.Shared().List], tx.Now); err != nil {
		return err
	}
	return tx.Log(ctx, record.Event(tx, t.actor, b, "Handed over to "+h.Label(), "", models.Span{}))
}
