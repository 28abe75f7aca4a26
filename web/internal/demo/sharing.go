package demo

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// tell gives the notices of a past day, as the workers would have. People have read all but the latest.
func (s seeder) tell(ctx context.Context, read bool) error {
	service := s.Notices()
	if err := service.Pass(ctx); err != nil || !read {
		return err
	}
	for _, who := range []string{"member", "lead", "other"} {
		actor, err := s.actor(ctx, who)
		if err == nil {
			err = service.SeeAll(ctx, actor)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// shareReview books the wind tunnel for a design review, with a co-owner and two attendees from outside.
func (s seeder) shareReview(ctx context.Context) error {
	lead, err := s.actor(ctx, "lead")
	if err != nil {
		return err
	}
	b, err := s.Bookings.Book(ctx, lead, models.Request{
		Name: "Winglet design review", Duration: models.Hour, Pools: map[string]int{"wind-tunnel": 1},
		Window: models.Span{Start: models.TimeOf(s.day(2)).Add(9 * models.Hour), End: models.TimeOf(s.day(daysAhead))},
	}, "")
	if err != nil {
		return err
	}
	if _, err := s.Bookings.Amend(ctx, lead, b.ID, models.Amendment{Freeze: true}); err != nil {
		return err
	}
	_, err = s.Sharing.ChangeSharing(ctx, lead, b.ID, models.SharingChange{
		Description: new("Both winglets at cruise speed, with smoke. Bring last week's pressure plots."), MeetingURL: new("https://meet.example.org/winglet"),
		CoOwners: &[]string{"member@example.org"}, Attendees: &[]string{"customer@example.com", "supplier@example.net"},
	})
	return err
}
