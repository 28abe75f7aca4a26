// Package outages records that a site, some hosts or a
// pool could not be used. Each change has the bookings under it judged again.
// It holds nothing on the calendar, and leaves the judging to others.
package outages

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Service keeps the record of outages.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{st, cal} }

// List finds those of a site, or with 0 of all. Everyone may know of them.
func (s *Service) List(ctx context.Context, actor models.Actor, site models.ID, search models.Search) ([]models.Outage, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	return s.store.Outages(ctx, site, search)
}

// Get finds one.
func (s *Service) Get(ctx context.Context, actor models.Actor, id models.ID) (*models.Outage, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	return s.store.Outage(ctx, id)
}

// Preview shows what Save would do for each booking, and changes nothing.
func (s *Service) Preview(ctx context.Context, actor models.Actor, o models.Outage) ([]models.Redress, error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	c := change{store: s.store, inventory: snapshot.Inventory, now: s.calendar.Now(), next: &o}
	if err := c.admit(ctx, actor); err != nil {
		return nil, err
	}
	return c.redress(ctx)
}

// Save records an outage or, if it has an ID, corrects, closes or withdraws that
// one. It gives what was credited, less any earlier credits that were taken back.
func (s *Service) Save(ctx context.Context, actor models.Actor, o *models.Outage) (credited models.Credits, err error) {
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		credited, err = Record(ctx, tx, actor, o)
		return err
	})
	return credited, err
}

// Record is Save, within a transaction.
func Record(ctx context.Context, tx *calendar.Tx, actor models.Actor, o *models.Outage) (credited models.Credits, err error) {
	c := change{store: tx.Store, inventory: tx.Snapshot().Inventory, now: tx.Now, next: o}
	if err := c.admit(ctx, actor); err != nil {
		return 0, err
	}
	if err := tx.SaveOutage(ctx, o); err != nil {
		return 0, err
	}
	what := fmt.Sprintf("%s outage %s (%s)", c.verb(), o.ID, o.Reason)
	for _, id := range c.bookings {
		credit, err := booking.JudgeAgain(ctx, tx, actor, id, what)
		if err != nil {
			return 0, err
		}
		credited += credit
	}
	logged := models.NewEvent(tx.Now, actor, what)
	logged.Span = o.Span
	return credited, tx.Log(ctx, logged)
}

// change replaces the last version of an outage, if there is one, with the next.
type change struct {
	store     *store.Store
	inventory *models.Inventory
	now       models.Time

	last, next *models.Outage
	// bookings are those under either version.
	bookings []models.ID
}

func (c *change) verb() string {
	switch {
	case c.last == nil:
		return "Recorded"
	case c.next.Withdrawn:
		return "Withdrew"
	case c.last.Lasts() && !c.next.Lasts():
		return "Closed"
	}
	return "Corrected"
}

func (c *change) redress(ctx context.Context) ([]models.Redress, error) {
	var all []models.Redress
	for batch := range slices.Chunk(c.bookings, models.MaxPage) {
		bookings, err := c.store.Bookings(ctx, models.BookingFilter{IDs: batch})
		if err != nil {
			return nil, err
		}
		for _, b := range bookings {
			evidence, err := booking.Gather(ctx, c.store, c.inventory, &b, c.now)
			if err != nil {
				return nil, err
			}
			all = append(all, models.Redress{Booking: b, Before: evidence.Verdict(), After: evidence.With(*c.next).Verdict()})
		}
	}
	slices.SortStableFunc(all, func(a, b models.Redress) int { return int(a.Start - b.Start) })
	return all, nil
}
