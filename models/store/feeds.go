package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// AddFeed stores a new feed, and gives it its ID.
func (s *Store) AddFeed(ctx context.Context, feed *models.Feed) error {
	feed.Digest = digestOf(feed.Secret)
	return s.writeSealed(feed, s.with(ctx).Create)
}

// FeedsOf lists a person's feeds, oldest first.
func (s *Store) FeedsOf(ctx context.Context, person models.ID) ([]models.Feed, error) {
	return allUnsealed[models.Feed](s, s.with(ctx).Where("person_id = ?", person).Order("id"))
}

// FeedWithSecret finds the feed at an address.
func (s *Store) FeedWithSecret(ctx context.Context, secret string) (*models.Feed, error) {
	return oneUnsealed[models.Feed](s, s.with(ctx).Where("digest = ?", digestOf(secret)))
}

// DeleteFeed ends a feed.
func (s *Store) DeleteFeed(ctx context.Context, id models.ID) error {
	return s.with(ctx).Exec("DELETE FROM feeds WHERE id = ?", id).Error
}
