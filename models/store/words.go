package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

const (
	// rangeRows is how many rows have their words stored together.
	rangeRows = 256
	// rangesAtOnce keeps the time under the calendar lock to some milliseconds.
	rangesAtOnce = 8
	// A word is rare if at most one row in so many is in its ranges. Any other soon fills a page of a list that is read in order.
	rareShare = 20
)

// wordIndex has the words of a table, range by range. It is filled well after the rows are written, so it costs a booking nothing.
// It only rules rows out: those that it has not reached, or that have changed, are always read.
type wordIndex struct {
	table, madeAt string
	texts         func(rows *gorm.DB) ([]string, error)
}

func bookingWords() wordIndex {
	return wordIndex{"bookings", "booked_at", func(rows *gorm.DB) (texts []string, _ error) {
		bookings, err := all[models.Booking](rows.Distinct("name", "parts", "pools"))
		for i := range bookings {
			texts = append(texts, bookings[i].Wording())
		}
		return texts, err
	}}
}

func eventWords() wordIndex {
	return wordIndex{"events", "at", func(rows *gorm.DB) ([]string, error) { return all[string](rows.Distinct("what || ' ' || who")) }}
}

type idRange struct{ FirstID, LastID int64 }

// IndexWords brings the words of bookings and of the log up to date.
func (s *Store) IndexWords(ctx context.Context, now models.Time) error {
	for _, index := range []wordIndex{bookingWords(), eventWords()} {
		for more := true; more; {
			err := s.Transaction(ctx, func(tx *Store) (err error) {
				more, err = index.fillSome(ctx, tx, now)
				return err
			})
			if err != nil {
				return fmt.Errorf("index the words of %s: %w", index.table, err)
			}
		}
	}
	return nil
}

// fillSome takes the lock, so that no booking is renamed between reading its words and storing them.
func (x wordIndex) fillSome(ctx context.Context, tx *Store, now models.Time) (more bool, _ error) {
	if err := tx.Lock(ctx); err != nil {
		return false, err
	}
	for range rangesAtOnce {
		next, err := x.nextToFill(ctx, tx, now)
		if err != nil || len(next) == 0 {
			return false, err
		}
		if err := x.fill(ctx, tx, next[0]); err != nil {
			return false, err
		}
	}
	return true, nil
}

// nextToFill gives one range or none. A missing ID may be that of a row that has yet to be committed, so a range with a gap waits for an hour.
func (x wordIndex) nextToFill(ctx context.Context, tx *Store, now models.Time) ([]idRange, error) {
	stale, err := all[idRange](tx.with(ctx).Raw("SELECT first_id, last_id FROM word_ranges WHERE list = ? AND words IS NULL LIMIT 1", x.table))
	if err != nil || len(stale) > 0 {
		return stale, err
	}
	reached, _, err := x.progress(ctx, tx)
	if err != nil {
		return nil, err
	}
	last := tx.with(ctx).Table(x.table).Select("id, "+x.madeAt+" AS made_at").Where("id > ?", reached).Order("id").Offset(rangeRows - 1).Limit(1)
	return all[idRange](tx.with(ctx).Raw("SELECT CAST(? AS BIGINT) AS first_id, id AS last_id FROM (?) AS last_row WHERE id = ? OR made_at < ?",
		reached+1, last, reached+rangeRows, now.Add(-models.Hour)))
}

func (x wordIndex) fill(ctx context.Context, tx *Store, r idRange) error {
	rows := func() *gorm.DB { return tx.with(ctx).Table(x.table).Where("id BETWEEN ? AND ?", r.FirstID, r.LastID) }
	texts, err := x.texts(rows())
	if err != nil {
		return err
	}
	words := map[string]bool{}
	for _, text := range texts {
		for word := range strings.FieldsSeq(inOneCase(text)) {
			words[word] = true
		}
	}
	var earliest, latest int64
	if err := rows().Select(fmt.Sprintf("MIN(%s), MAX(%[1]s)", x.madeAt)).Row().Scan(&earliest, &latest); err != nil {
		return err
	}
	return tx.write(ctx, "INSERT INTO word_ranges VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (list, last_id) DO UPDATE SET words = excluded.words",
		x.table, r.FirstID, r.LastID, earliest, latest, strings.Join(slices.Sorted(maps.Keys(words)), " "))
}

// inOneCase goes by way of capitals, since two small letters may share one, as σ and ς do.
func inOneCase(text string) string { return strings.ToLower(strings.ToUpper(text)) }

// forget is for a row whose words have changed.
func (x wordIndex) forget(ctx context.Context, s *Store, id models.ID) error {
	return s.write(ctx, `UPDATE word_ranges SET words = NULL
		WHERE list = ? AND last_id = (SELECT MIN(last_id) FROM word_ranges WHERE list = ? AND last_id >= ?)`, x.table, x.table, id)
}

// progress gives the last ID in the index, and the last in the table.
func (x wordIndex) progress(ctx context.Context, s *Store) (reached, last int64, err error) {
	err = s.with(ctx).Raw("SELECT COALESCE((SELECT MAX(last_id) FROM word_ranges WHERE list = ?), 0), COALESCE((SELECT MAX(id) FROM "+x.table+"), 0)", x.table).
		Row().Scan(&reached, &last)
	return reached, last, err
}

// ifRare gives a query for the IDs of the rows that meet a condition which only those with a word can. It gives nil unless the word is rare.
func (x wordIndex) ifRare(ctx context.Context, s *Store, word string, condition clause.Expression) (clause.Expression, error) {
	reached, last, err := x.progress(ctx, s)
	allowed := last/rareShare - (last - reached)
	if err != nil || allowed <= 0 {
		return nil, err
	}
	position := "instr"
	if s.isPostgres() {
		position = "strpos"
	}
	most := int(allowed / rangeRows)
	ranges, err := all[idRange](s.with(ctx).Raw("SELECT first_id, last_id FROM word_ranges WHERE list = ? AND last_id <= ? AND COALESCE("+position+"(words, ?), 1) > 0 LIMIT ?",
		x.table, reached, inOneCase(word), most+1))
	if err != nil || len(ranges) > most {
		return nil, err
	}
	values := []string{fmt.Sprintf("(%d, %d)", reached+1, last)}
	for _, r := range ranges {
		values = append(values, fmt.Sprintf("(%d, %d)", r.FirstID, r.LastID))
	}
	return gorm.Expr("SELECT id FROM (VALUES "+strings.Join(values, ", ")+") AS ranges CROSS JOIN "+x.table+" WHERE id BETWEEN column1 AND column2 AND ?", condition), nil
}

// madeDuring gives IDs between which are all the rows that were made in a span. An end of zero is none.
func (x wordIndex) madeDuring(ctx context.Context, s *Store, span models.Span) (r idRange, _ error) {
	reached, _, err := x.progress(ctx, s)
	if err != nil {
		return r, err
	}
	// The sum keeps PostgreSQL from looking for the least and the greatest along the whole table.
	err = s.with(ctx).Raw(`SELECT COALESCE(MIN(first_id), 0), COALESCE(MAX(last_id), 0) FROM (
			SELECT first_id, last_id, earliest, latest FROM word_ranges WHERE list = ?
			UNION ALL SELECT id + 0, id + 0, `+x.madeAt+`, `+x.madeAt+` FROM `+x.table+` WHERE id > ?
		) AS ranges WHERE latest >= ? AND earliest < ?`, x.table, reached, span.Start, cmp.Or(span.End, models.Forever)).Row().Scan(&r.FirstID, &r.LastID)
	return r, err
}

// among is the condition that a column has one of a few IDs. PostgreSQL takes an array to be short, and so looks each up.
func (s *Store) among(column string, query clause.Expression) clause.Expression {
	if s.isPostgres() {
		return gorm.Expr(column+" = ANY (ARRAY (?))", query)
	}
	return gorm.Expr(column+" IN (?)", query)
}
