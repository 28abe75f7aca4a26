package store

import "context"

// Text gives a query's only value.
func (s *Store) Text(ctx context.Context, query string) (text string, err error) {
	err = s.with(ctx).Raw(query).Row().Scan(&text)
	return text, err
}

// IsRareInBookings reports whether a search for a word passes over most bookings.
func (s *Store) IsRareInBookings(ctx context.Context, word string) (bool, error) {
	few, err := bookingWords().ifRare(ctx, s, word, s.has(word, "name"))
	return few != nil, err
}
