package demo

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// The days, counted from today, on which the federation did not keep its word.
// The second booking may find no slot for two days, and must be over before the next scene.
const (
	lateStartDay = -7
	outageDay    = -6
)

// goWrong lives through a day's mishap, if it has one. It is called as the day begins.
func (s seeder) goWrong(ctx context.Context, day int) error {
	switch day {
	case lateStartDay:
		return s.startLate(ctx, day)
	case outageDay:
		return s.spoilJointBooking(ctx, day)
	}
	return nil
}

// bookFrom books the first slot from an hour of a day, for the demo's member.
func (s seeder) bookFrom(ctx context.Context, day int, hour models.Seconds, req models.Request) (*models.Booking, error) {
	member, err := s.actor(ctx, "member")
	if err != nil {
		return nil, err
	}
	req.Start = models.TimeOf(s.day(day)).Add(hour * models.Hour)
	offers, err := s.Bookings.Offers(ctx, member, req)
	if err != nil {
		return nil, err
	}
	return s.Bookings.Book(ctx, member, offers[0].Request, "")
}

// startLate has the workers stopped when a booking should start.
func (s seeder) startLate(ctx context.Context, day int) error {
	b, err := s.bookFrom(ctx, day, 6, models.Request{Name: "Morning mesh check", Duration: 2 * models.Hour, Parts: []models.Part{hosts("north", 4)}})
	if err != nil {
		return err
	}
	if err := s.runUntil(ctx, (b.Start - 1).UTC()); err != nil {
		return err
	}
	s.clock.Advance((1 + 18*models.Minute).Duration())
	return nil
}

// spoilJointBooking has the wind tunnel down from the start of a booking, which is recorded once that has been charged.
func (s seeder) spoilJointBooking(ctx context.Context, day int) error {
	b, err := s.bookFrom(ctx, day, 9, models.Request{
		Name: "Design review", Duration: 3 * models.Hour,
		Parts: []models.Part{hosts("north", 4)}, Pools: map[string]int{"wind-tunnel": 1},
	})
	if err != nil {
		return err
	}
	if err := s.runUntil(ctx, b.End.Add(models.Hour).UTC()); err != nil {
		return err
	}
	operator, err := s.actor(ctx, "operator")
	if err != nil {
		return err
	}
	snapshot, err := s.Calendar.Snapshot(ctx)
	if err != nil {
		return err
	}
	_, err = s.Outages.Save(ctx, operator, &models.Outage{
		PoolID: snapshot.Inventory.PoolNamed("wind-tunnel").ID, Span: models.SpanOf(b.Start.Add(-20*models.Minute), 95*models.Minute), Reason: "The fan drive tripped",
	})
	return err
}
