package store

import "context"

// Text gives a query's only value.
func (s *Store) Text(ctx context.Context, query string) (text string, err error) {
	err = s.with(ctx).Raw(query).Row().Scan(&text)
	return text, err
}
