package demo

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// teach leaves a class under way, and a link to join it.
func (s seeder) teach(ctx context.Context) error {
	lecturer, err := s.actor(ctx, "lead")
	if err != nil {
		return err
	}
	now := s.Calendar.Now()
	if _, err := s.Access.MakeLink(ctx, lecturer, "aerodynamics", now.Add(daysAhead*models.Day), 30); err != nil {
		return err
	}
	_, err = s.Bookings.Book(ctx, lecturer, models.Request{
		Name: "Introduction to flow solvers", Start: now, Duration: 3 * models.Hour,
		Parts:   []models.Part{{Site: "classroom", Hosts: 2}},
		Details: models.Details{Application: "notepad", Each: &models.Share{Cores: 1, Memory: models.GiB}},
		Repeat:  &models.Repeat{Rule: "FREQ=DAILY;COUNT=14", TimeZone: "Europe/Berlin"},
	}, "")
	return err
}

// useConfocal books it for the two who are trained. The member is not.
func (s seeder) useConfocal(ctx context.Context, fromToday int) error {
	manager, err := s.actor(ctx, "site-operator")
	if err != nil {
		return err
	}
	for i, user := range []struct{ who, code string }{{"other", "BIO-114"}, {"lead", "AERO-7"}} {
		if _, _, err := s.Instruments.Train(ctx, manager, "confocal", user.who+"@example.org", ""); err != nil {
			return err
		}
		err := s.book(ctx, user.who, models.Request{
			Name: []string{"Live cells", "Surface roughness"}[i], Pools: map[string]int{"confocal": 1},
			Start: models.TimeOf(s.day(fromToday)).Add(models.Seconds(9+4*i) * models.Hour), Duration: 2 * models.Hour,
			Details: models.Details{Answers: map[string]string{models.CostCode: user.code}},
		}, false)
		if err != nil {
			return err
		}
	}
	return nil
}

// turnUp checks in most of the bookings that wait for that.
func (s seeder) turnUp(ctx context.Context, id models.ID) error {
	b, err := s.Store.BookingWithHolds(ctx, id)
	if err != nil || b.State != models.Active || !b.AwaitsCheckIn() || b.Start.UTC().YearDay()%5 == 0 {
		return err
	}
	owner, err := s.Store.Actor(ctx, b.OwnerID)
	if err != nil {
		return err
	}
	return s.Instruments.CheckIn(ctx, owner, id)
}
