package store

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// during keeps the rows that a transaction has read for one span, so that judging many bookings under the calendar lock takes one query.
type during[T interface{ Overlaps(models.Span) bool }] struct {
	covered models.Span
	rows    []T
}

// get reads more than is asked for, since the next span is likely to be near.
func (d *during[T]) get(span models.Span, read func(models.Span) ([]T, error)) ([]T, error) {
	if span.Start < d.covered.Start || span.End > d.covered.End {
		wider := models.Span{Start: span.Start.Add(-models.Day), End: span.End.Add(models.Day)}
		rows, err := read(wider)
		if err != nil {
			return nil, err
		}
		d.covered, d.rows = wider, rows
	}
	return slices.DeleteFunc(slices.Clone(d.rows), func(row T) bool { return !row.Overlaps(span) }), nil
}

// locked reports whether the store is a transaction under the calendar lock, in which nobody else changes outages or maintenance.
func (s *Store) locked() bool { return s.tx != nil && s.tx.numbers != nil }

// forgetSpans comes before a write to outages or maintenance.
func (s *Store) forgetSpans() {
	if s.tx != nil {
		s.tx.outages, s.tx.maintenance = during[models.Outage]{}, during[models.Maintenance]{}
	}
}
