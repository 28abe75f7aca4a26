// Package feeds keeps the secret addresses of calendar feeds, and decides what
// each one shows to its owner. It knows nothing of iCalendar or HTTP, and
// changes no booking.
package feeds

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Service makes, revokes and reads feeds.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{st, cal} }

// mayFollow lets anyone with a role follow a site or a pool, where what is not theirs is only busy.
func mayFollow(actor models.Actor, topic models.Topic) bool {
	switch {
	case topic == models.Topic{}:
		return true
	case topic.CommunityID != 0:
		return actor.Sees(topic.CommunityID)
	default:
		return len(actor.Grants) > 0
	}
}

// topics gives a feed with no address for everything that can be followed.
func (s *Service) topics(ctx context.Context) ([]models.Feed, error) {
	communities, err := s.store.Communities(ctx)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	topics := []models.Feed{{Kind: models.PersonFeed}}
	for _, community := range communities {
		topics = append(topics, models.Feed{Kind: models.CommunityFeed, Name: community.Name, Topic: models.Topic{CommunityID: community.ID}})
	}
	for _, site := range snapshot.Inventory.Sites {
		topics = append(topics, models.Feed{Kind: models.SiteFeed, Name: site.Name, Topic: models.Topic{SiteID: site.ID}})
	}
	for _, pool := range snapshot.Inventory.Pools {
		topics = append(topics, models.Feed{Kind: models.PoolFeed, Name: pool.Name, Topic: models.Topic{PoolID: pool.ID}})
	}
	return topics, nil
}

// List gives the actor's feeds, and the topics that they could follow but do not.
func (s *Service) List(ctx context.Context, actor models.Actor) (own, others []models.Feed, err error) {
	if actor.ID == 0 {
		return nil, nil, models.ErrUnauthenticated
	}
	topics, err := s.topics(ctx)
	if err != nil {
		return nil, nil, err
	}
	stored, err := s.store.FeedsOf(ctx, actor.ID)
	if err != nil {
		return nil, nil, err
	}
	for _, topic := range topics {
		allowed, followed := mayFollow(actor, topic.Topic), false
		for _, feed := range stored {
			if feed.Topic == topic.Topic {
				feed.Kind, feed.Name, feed.Stopped = topic.Kind, topic.Name, !allowed
				own, followed = append(own, feed), true
			}
		}
		if allowed && !followed {
			others = append(others, topic)
		}
	}
	return own, others, nil
}

// Follow gives the actor's feed of a topic, which it makes if they have none.
// The name is that of a community, a site or a pool, and empty for a person's own feed.
func (s *Service) Follow(ctx context.Context, actor models.Actor, kind models.FeedKind, name string) (*models.Feed, error) {
	own, others, err := s.List(ctx, actor)
	if err != nil {
		return nil, err
	}
	known := slices.Concat(own, others)
	i := slices.IndexFunc(known, func(f models.Feed) bool { return f.Kind == kind && f.Name == name && !f.Stopped })
	if i < 0 {
		return nil, models.ErrNotFound
	}
	feed := &known[i]
	if feed.ID != 0 {
		return feed, nil
	}
	return feed, s.store.Transaction(ctx, func(tx *store.Store) error { return s.add(ctx, tx, actor, feed) })
}

func (s *Service) add(ctx context.Context, tx *store.Store, actor models.Actor, feed *models.Feed) error {
	// A double click must not leave two addresses.
	if err := tx.Lock(ctx); err != nil {
		return err
	}
	stored, err := tx.FeedsOf(ctx, actor.ID)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(stored, func(f models.Feed) bool { return f.Topic == feed.Topic }); i >= 0 {
		stored[i].Kind, stored[i].Name = feed.Kind, feed.Name
		*feed = stored[i]
		return nil
	}
	feed.PersonID, feed.Secret, feed.IssuedAt = actor.ID, rand.Text(), s.calendar.Now()
	if err := tx.AddFeed(ctx, feed); err != nil {
		return err
	}
	return tx.Log(ctx, models.NewEvent(feed.IssuedAt, actor, fmt.Sprintf("Made the calendar feed %q", feed.Title())))
}

// Revoke ends one of the actor's feeds. Following its topic again gives a new address.
func (s *Service) Revoke(ctx context.Context, actor models.Actor, id models.ID) error {
	own, _, err := s.List(ctx, actor)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(own, func(f models.Feed) bool { return f.ID == id })
	if i < 0 {
		return models.ErrNotFound
	}
	return s.store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.DeleteFeed(ctx, id); err != nil {
			return err
		}
		return tx.Log(ctx, models.NewEvent(s.calendar.Now(), actor, fmt.Sprintf("Revoked the calendar feed %q", own[i].Title())))
	})
}
