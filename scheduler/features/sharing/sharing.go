// Package sharing gives a booking its description, co-owners and attendees, or another owner.
// It changes no hold and no price.
package sharing

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Service shares bookings and hands them over.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
	bookings *booking.Service
	// editing has this process's changes to one series take turns, or each would put the others out of date.
	editing [64]sync.Mutex
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar, bookings *booking.Service) *Service {
	return &Service{store: st, calendar: cal, bookings: bookings}
}

// Members lists those whom a booking could be shared with or handed to, for whoever may change it.
func (s *Service) Members(ctx context.Context, actor models.Actor, id models.ID) ([]models.Person, error) {
	b, err := booking.Changeable(ctx, s.store, actor, id)
	if err != nil {
		return nil, err
	}
	return membersOf(ctx, s.store, b.CommunityID, s.calendar.Now())
}

func membersOf(ctx context.Context, st *store.Store, community models.ID, now models.Time) (people []models.Person, err error) {
	members, err := st.Members(ctx, community)
	if err != nil {
		return nil, err
	}
	ends, err := st.MembershipEnds(ctx, community)
	for _, member := range members {
		if cmp.Or(ends[member.ID], models.Forever) > now {
			people = append(people, member.Person)
		}
	}
	return people, err
}

// named finds a person by their address or their number.
func named(people []models.Person, name string) (models.Person, bool) {
	address, _ := models.ParseEmail(name)
	i := slices.IndexFunc(people, func(p models.Person) bool { return p.ID.String() == name || address != "" && p.Email == address })
	if i < 0 {
		return models.Person{}, false
	}
	return people[i], true
}

// sharedReach gives the bookings that a change of sharing or of owner is for. Unless told otherwise, that is all of a series.
func sharedReach(ctx context.Context, st *store.Store, actor models.Actor, id models.ID, reach models.Reach) ([]models.Booking, error) {
	b, err := booking.Changeable(ctx, st, actor, id)
	switch {
	case err != nil:
		return nil, err
	case reach != "" && reach != models.ThisOne && !reach.Several():
		return nil, models.InvalidField("scope", "use one, following or all")
	case b.SeriesID != 0 && reach != models.ThisOne:
		_, series, err := booking.Reached(ctx, st, actor, id, cmp.Or(reach, models.WholeSeries))
		if err != nil {
			return nil, err
		}
		if len(series.Bookings) > 0 {
			return series.Bookings, nil
		}
	case !b.State.Final() && b.State != models.Ending:
		return []models.Booking{*b}, nil
	}
	return nil, models.Conflict("this booking is over, so it can no longer be shared or handed over")
}

func without(people []models.Person, id models.ID) []models.Person {
	return slices.DeleteFunc(slices.Clone(people), func(p models.Person) bool { return p.ID == id })
}

// Declining gives those of a booking's attendees who have asked for no more mail.
func (s *Service) Declining(ctx context.Context, actor models.Actor, b *models.Booking) ([]string, error) {
	if !b.ChangeableBy(actor) || len(b.Shared().Attendees) == 0 {
		return nil, nil
	}
	return s.store.DecliningGuests(ctx, b.Sharing.Attendees)
}

// edit runs a change to a booking, or to its series, that ends in a commit.
func (s *Service) edit(ctx context.Context, actor models.Actor, id models.ID, change func(context.Context, *calendar.View, *models.Booking) error) (*models.Booking, error) {
	err := s.calendar.Decide(ctx, func(ctx context.Context, view *calendar.View) error {
		b, err := booking.Visible(ctx, s.store, actor, id)
		if err != nil {
			return err
		}
		if b.SeriesID != 0 {
			turn := &s.editing[int(b.SeriesID)%len(s.editing)]
			turn.Lock()
			defer turn.Unlock()
		}
		return change(ctx, view, b)
	})
	return s.bookings.GetAfter(ctx, actor, id, err)
}
