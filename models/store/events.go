package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// Log appends a line to the log.
func (s *Store) Log(ctx context.Context, e models.Event) error {
	return s.gather(ctx, newRow, `INSERT INTO events (at, booking_id, contract_id, community_id, person_id, who, state, what, starts_at, ends_at, untold, site_id)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, e.At, e.BookingID, e.ContractID, e.CommunityID, e.PersonID, e.Who, e.State, e.What, e.Start, e.End, e.Untold, e.SiteID)
}

// EventsOf gives what has happened to a booking, oldest first.
func (s *Store) EventsOf(ctx context.Context, booking models.ID) ([]models.Event, error) {
	return all[models.Event](s.with(ctx).Where("booking_id = ?", booking).Order("id"))
}

const bookingOfLine = "(SELECT name FROM bookings WHERE bookings.id = events.booking_id)"

// FindEvents gives lines of the log, the latest first, each with the name of its booking.
func (s *Store) FindEvents(ctx context.Context, f models.LogFilter, search models.Search) ([]models.LogLine, error) {
	query := s.with(ctx).Table("events").Select("*, " + bookingOfLine + " AS booking")
	for _, word := range search.Words() {
		showing, err := s.lineShowsWord(ctx, word)
		if err != nil {
			return nil, err
		}
		query = query.Where("?", showing)
	}
	if f.During != (models.Span{}) {
		near, err := eventWords().madeDuring(ctx, s, f.During)
		if err != nil {
			return nil, err
		}
		query = query.Where("id BETWEEN ? AND ?", near.FirstID, near.LastID)
	}
	query = narrowed(query, []condition{
		{f.Communities != nil || f.Sites != nil, "?", concerning(f)},
		{f.During.Start != 0, "at >= ?", f.During.Start},
		{f.During.End != 0, "at < ?", f.During.End},
		{f.Before != 0, "id < ?", f.Before},
		{f.ByPeople != nil, "(person_id IS NOT NULL) = ?", f.ByPeople},
		{f.OfBookings != nil, "(booking_id IS NOT NULL) = ?", f.OfBookings},
	})
	return all[models.LogLine](arranged(query, search, map[string]string{"when": "id"}, "id DESC"))
}

// concerning is the condition that a line is about any of a filter's communities or sites.
func concerning(f models.LogFilter) clause.Expr {
	anyOf := []any{gorm.Expr("community_id IN ?", f.Communities)}
	for _, site := range f.Sites {
		anyOf = append(anyOf, gorm.Expr(`site_id = ? OR EXISTS (SELECT 1 FROM holds WHERE booking_id = events.booking_id AND site_id = ?)
			OR EXISTS (SELECT 1 FROM bookings WHERE id = events.booking_id AND REPLACE(REPLACE(former_sites, '[', ','), ']', ',') LIKE ?)`,
			site, site, "%,"+site.String()+",%"))
	}
	return gorm.Expr("(?"+strings.Repeat(" OR ?", len(f.Sites))+")", anyOf...)
}

// lineShowsWord is the condition that a line of the log shows a word. For a rare word it names the lines.
func (s *Store) lineShowsWord(ctx context.Context, word string) (clause.Expression, error) {
	// A row shows its booking's name with a colon after it.
	name := cmp.Or(strings.TrimSuffix(word, ":"), word)
	id, _ := models.ParseID(strings.TrimPrefix(word, "#")) // What is no number finds no number.
	inLine := gorm.Expr("(? OR booking_id = ?)", s.has(word, "what", "who"), int64(id))
	bookings, err := bookingWords().ifRare(ctx, s, name, s.has(name, "name"))
	if err != nil || bookings == nil {
		return anyOf([]clause.Expression{inLine, s.has(name, bookingOfLine)}), err
	}
	lines, err := eventWords().ifRare(ctx, s, word, inLine)
	if err != nil || lines == nil {
		return gorm.Expr("(? OR booking_id IN (?))", inLine, bookings), err
	}
	return s.among("id", gorm.Expr("? UNION ALL SELECT id FROM events WHERE booking_id = ? UNION ALL SELECT id FROM events WHERE ?",
		lines, int64(id), s.among("booking_id", bookings))), nil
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
