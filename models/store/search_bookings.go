package store

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

var bookingSorts = map[string]string{"name": "LOWER(name)", "start": "starts_at", "cost": "cost", "booked": "id"}

// sortIndexes are for the whole book, without runs. They have nothing else to judge a booking by, so they serve only when most will do.
var sortIndexes = map[string]string{"name": "bookings_by_name", "cost": "bookings_by_cost", "booked": "bookings_as_booked"}

// FindBookings gives the IDs of those that a filter selects and whose name, number or owner a search finds.
func (s *Store) FindBookings(ctx context.Context, filter models.BookingFilter, search models.Search) ([]models.ID, error) {
	words, rare, err := s.showsWords(ctx, search)
	if err != nil {
		return nil, err
	}
	states := filter.States
	pageOfBook := filter.Communities == nil && filter.Involving == 0 && states != nil && search.Take > 0 && !rare
	byState := pageOfBook && s.isPostgres() && len(states) > 1
	if byState {
		filter.States = nil
	}
	query := s.selecting(ctx, filter).Table("bookings")
	for _, showing := range words {
		query = query.Where("?", showing)
	}
	if filter.During.Start != 0 && states != nil {
		query = query.Where(notLongBefore(filter.During.Start))
	}
	if rare {
		query = s.hinted(query, "NOT INDEXED")
	}
	if index := sortIndexes[search.Sort]; index != "" && pageOfBook && filter.WithoutRuns && filter.During == (models.Span{}) && len(words) <= 1 {
		query = s.hinted(query, "INDEXED BY "+index).Where("run_of IS NULL")
	}
	if byState {
		query = s.firstOfEachState(ctx, query, states, search, bookingOrders[filter.Order])
	}
	ids := []models.ID{}
	err = arranged(query, search, bookingSorts, bookingOrders[filter.Order]).Pluck("id", &ids).Error
	return ids, err
}

// hinted tells SQLite how to read the bookings. It has no statistics, and would take whichever index has all the columns.
func (s *Store) hinted(query *gorm.DB, hint string) *gorm.DB {
	if s.isPostgres() {
		return query
	}
	return query.Table("bookings " + hint)
}

// notLongBefore is true of every booking that ends after a time, and tells an index by start where to begin.
// Only those of over a week can have started earlier than a week before, and they have an index of their own.
func notLongBefore(t models.Time) clause.Expression {
	weekBefore := t.Add(-7 * models.Day)
	return gorm.Expr(`starts_at >= (SELECT COALESCE(MIN(starts_at), ?) FROM bookings
		WHERE ends_at - starts_at > 604800 AND starts_at < ? AND ends_at > ?)`, weekBefore, weekBefore, t)
}

// firstOfEachState gives those that could be on a search's page. PostgreSQL reads an index in
// order for one state, but for a list of them it sorts all that it finds.
func (s *Store) firstOfEachState(ctx context.Context, query *gorm.DB, states []models.State, search models.Search, ownOrder string) *gorm.DB {
	names := make([]string, len(states))
	for i, state := range states {
		names[i] = string(state)
	}
	search.Skip, search.Take = 0, search.Skip+search.Take
	first := arranged(query.Select("id, starts_at, cost, name").Where("state = wanted"), search, bookingSorts, ownOrder)
	return s.with(ctx).Table("unnest(?::text[]) AS wanted, LATERAL (?) AS bookings", "{"+strings.Join(names, ",")+"}", first)
}

// wordWays are the ways in which a booking's row in a list can show a word.
type wordWays struct {
	// worded are in the booking's Wording. Each of the indexed has an index that answers it.
	worded, indexed []clause.Expression
}

// showsWords gives, for each word, the condition that a booking's row in a list shows it.
// That of a rare word names the bookings, so that no others need be read.
func (s *Store) showsWords(ctx context.Context, search models.Search) (conditions []clause.Expression, anyRare bool, _ error) {
	for _, word := range search.Words() {
		ways, err := s.waysToShow(ctx, word)
		if err != nil {
			return nil, false, err
		}
		few, err := s.fewShowing(ctx, word, ways)
		switch {
		case err != nil:
			return nil, false, err
		case few != nil:
			conditions, anyRare = append(conditions, s.among("id", few)), true
		default:
			conditions = append(conditions, anyOf(slices.Concat(ways.worded, ways.indexed)))
		}
	}
	return conditions, anyRare, nil
}

// fewShowing gives a query for the IDs of the bookings that show a word, or nil if they may be many.
func (s *Store) fewShowing(ctx context.Context, word string, ways wordWays) (clause.Expression, error) {
	worded, err := bookingWords().ifRare(ctx, s, word, anyOf(ways.worded))
	if err != nil || worded == nil {
		return nil, err
	}
	var others []models.ID
	for _, way := range ways.indexed {
		ids, err := all[models.ID](s.with(ctx).Raw("SELECT id FROM bookings WHERE ? LIMIT ?", way, maxNamedBookings+1))
		others = append(others, ids...)
		if err != nil || len(others) > maxNamedBookings {
			return nil, err
		}
	}
	return gorm.Expr("? UNION ALL SELECT id FROM bookings WHERE id IN ?", worded, others), nil
}

func (s *Store) waysToShow(ctx context.Context, word string) (wordWays, error) {
	id, _ := models.ParseID(strings.TrimPrefix(word, "#")) // What is no number finds no number.
	owners := gorm.Expr("SELECT id FROM people WHERE ?", s.has(word, "people.name", "email"))
	ways := wordWays{
		worded:  []clause.Expression{s.has(word, "name")},
		indexed: []clause.Expression{gorm.Expr("id = ?", int64(id))},
	}
	// Names are looked up first. Most words are in none, and then cost the search of all bookings nothing.
	someOwners, err := all[models.ID](s.with(ctx).Raw("? LIMIT ?", owners, maxNamesOfWord+1))
	switch {
	case err != nil:
		return ways, err
	case len(someOwners) > maxNamesOfWord:
		ways.indexed = append(ways.indexed, gorm.Expr("owner_id IN (?)", owners))
	case len(someOwners) > 0:
		ways.indexed = append(ways.indexed, gorm.Expr("owner_id IN ?", someOwners))
	}
	if !strings.ContainsFunc(word, unicode.IsLetter) {
		return ways, nil
	}
	ways.indexed = append(ways.indexed, gorm.Expr("state = ?", word))
	named, err := all[struct {
		Kind, Name string
		ID         int64
	}](s.with(ctx).Raw(`SELECT * FROM (SELECT 'site' AS kind, id, name FROM sites UNION ALL SELECT 'pool', id, name FROM pools
		UNION ALL SELECT 'community', id, name FROM communities) AS named WHERE ? ORDER BY LENGTH(name), kind, id LIMIT ?`, s.has(word, "name"), maxNamesOfWord))
	for _, n := range named {
		switch n.Kind {
		case "site":
			ways.worded = append(ways.worded, s.has(`"site":"`+n.Name+`"`, "parts"))
		case "pool":
			ways.worded = append(ways.worded, s.has(`"`+n.Name+`":`, "pools"))
		default:
			ways.indexed = append(ways.indexed, gorm.Expr("community_id = ?", n.ID))
		}
	}
	return ways, err
}

const (
	// maxNamesOfWord bounds the sites, pools and communities that one word of a search stands for. The shortest names count.
	maxNamesOfWord = 50
	// maxNamedBookings is the most that a word may find by their owners, states or communities, and still be rare.
	maxNamedBookings = 1000
)
