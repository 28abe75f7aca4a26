package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// Log appends a line to the log.
func (s *Store) Log(ctx context.Context, e models.Event) error {
	return s.write(ctx, `INSERT INTO events (at, booking_id, contract_id, community_id, person_id, who, state, what, starts_at, ends_at, untold)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, e.At, e.BookingID, e.ContractID, e.CommunityID, e.PersonID, e.Who, e.State, e.What, e.Start, e.End, e.Untold)
}

// EventsOf gives what has happened to a booking, oldest first.
func (s *Store) EventsOf(ctx context.Context, booking models.ID) ([]models.Event, error) {
	return all[models.Event](s.with(ctx).Where("booking_id = ?", booking).Order("id"))
}

// FindEvents gives lines of the log, the latest first, each with the name of its booking.
func (s *Store) FindEvents(ctx context.Context, f models.LogFilter, search models.Search) ([]models.LogLine, error) {
	query := s.with(ctx).Table("events").Select("*, (SELECT name FROM bookings WHERE bookings.id = events.booking_id) AS booking")
	for _, word := range search.Words() {
		// A row shows its booking's name with a colon after it.
		name := s.has(cmp.Or(strings.TrimSuffix(word, ":"), word), "name")
		id, _ := models.ParseID(strings.TrimPrefix(word, "#")) // What is no number finds no number.
		query = query.Where("? OR booking_id = ? OR booking_id IN (SELECT id FROM bookings WHERE ?)", s.has(word, "what", "who"), int64(id), name)
	}
	query = narrowed(query, []condition{
		{f.Communities != nil, "community_id IN ?", f.Communities},
		{f.During.Start != 0, "at >= ?", f.During.Start},
		{f.During.End != 0, "at < ?", f.During.End},
		{f.ByPeople != nil, "(person_id IS NOT NULL) = ?", f.ByPeople},
		{f.OfBookings != nil, "(booking_id IS NOT NULL) = ?", f.OfBookings},
	})
	return all[models.LogLine](arranged(query, search, map[string]string{"when": "id"}, "id DESC"))
}

// WithoutLine keeps those of some bookings whose histories do not have a line.
func (s *Store) WithoutLine(ctx context.Context, bookings []models.ID, what string) (without []models.ID, _ error) {
	for batch := range slices.Chunk(bookings, 5*batchSize) {
		ids, err := all[models.ID](s.with(ctx).Raw(`SELECT id FROM bookings WHERE id IN ?
			AND NOT EXISTS (SELECT 1 FROM events WHERE booking_id = bookings.id AND what = ?) ORDER BY id`, batch, what))
		if err != nil {
			return nil, err
		}
		without = append(without, ids...)
	}
	return without, nil
}
