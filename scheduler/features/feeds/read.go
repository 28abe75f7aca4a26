package feeds

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// A feed's bounds. The past has a count of its own, so that it never crowds out what is to come.
const (
	lookBack    = 30 * models.Day
	maxPast     = 500
	maxUpcoming = 2000
)

// Read gives the contents of the feed with that secret, as its owner may see
// them now. A feed that has stopped is not found.
func (s *Service) Read(ctx context.Context, secret string) (*models.FeedContents, error) {
	if !models.IsText(secret) {
		return nil, models.ErrNotFound
	}
	stored, err := s.store.FeedWithSecret(ctx, secret)
	if err != nil {
		return nil, err
	}
	owner, err := s.store.Actor(ctx, stored.PersonID)
	if err != nil {
		return nil, err
	}
	owner = owner.Present(s.calendar.Now())
	own, _, err := s.List(ctx, owner)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(own, func(f models.Feed) bool { return f.ID == stored.ID && !f.Stopped })
	if i < 0 {
		return nil, models.ErrNotFound
	}
	return s.contents(ctx, owner, own[i])
}

// selection is what a feed has, before any booking is read.
type selection struct {
	owner       models.Actor
	feed        models.Feed
	bookings    []store.BookingRevision
	cutAt       models.Time
	maintenance []models.FeedEntry
}

func (s *Service) contents(ctx context.Context, owner models.Actor, feed models.Feed) (_ *models.FeedContents, err error) {
	// The span moves once a day, so that between changes a feed keeps its version.
	now := s.calendar.Now()
	today := now - now%models.Time(models.Day)
	selected := &selection{owner: owner, feed: feed}
	if selected.bookings, selected.cutAt, err = s.bookings(ctx, filterFor(owner, feed), today); err != nil {
		return nil, err
	}
	var maintenance []models.Maintenance
	if feed.Kind == models.SiteFeed || feed.Kind == models.PoolFeed {
		if maintenance, err = s.store.MaintenanceDuring(ctx, models.Span{Start: today.Add(-lookBack)}); err != nil {
			return nil, err
		}
	}
	// The snapshot is taken after the rows are read, so that it knows everything that they name.
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	maintenance = slices.DeleteFunc(maintenance, func(m models.Maintenance) bool { return !concerns(snapshot.Inventory, m, feed.Topic) })
	for _, m := range maintenance[:min(len(maintenance), maxUpcoming)] {
		selected.maintenance = append(selected.maintenance, maintenanceEntry(snapshot.Inventory, m, feed.IssuedAt))
	}
	version, err := s.versionOf(ctx, snapshot.Inventory, selected)
	return &models.FeedContents{Feed: feed, Version: version, CutAt: selected.cutAt, Entries: s.entries(ctx, selected)}, err
}

func (s *Service) entries(ctx context.Context, selected *selection) iter.Seq2[models.FeedEntry, error] {
	ids := make([]models.ID, len(selected.bookings))
	for i, r := range selected.bookings {
		ids[i] = r.ID
	}
	return func(yield func(models.FeedEntry, error) bool) {
		var inv *models.Inventory
		read := func(batch []models.ID) (bookings []models.Booking, err error) {
			bookings, inv, err = s.read(ctx, batch)
			return bookings, err
		}
		for b, err := range store.InBatches(ids, read) {
			if err != nil {
				yield(models.FeedEntry{}, err)
				return
			}
			// What they booked for a community that they have left is no longer theirs.
			if b.Unscheduled() || selected.feed.Kind == models.PersonFeed && !b.Involves(selected.owner) {
				continue
			}
			if !yield(entryFor(inv, &b, selected.owner), nil) {
				return
			}
		}
		for _, entry := range selected.maintenance {
			if !yield(entry, nil) {
				return
			}
		}
	}
}

// read gives some bookings with all that their entries need, soonest first.
func (s *Service) read(ctx context.Context, ids []models.ID) ([]models.Booking, *models.Inventory, error) {
	bookings, err := s.store.Bookings(ctx, models.BookingFilter{IDs: ids, Order: models.Soonest})
	if err != nil {
		return nil, nil, err
	}
	// The snapshot is taken after the bookings are read, so that it knows everything that they name.
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	return bookings, snapshot.Inventory, s.store.FillInSecuring(ctx, snapshot.Inventory, bookings, s.calendar.Now())
}

func filterFor(owner models.Actor, feed models.Feed) models.BookingFilter {
	switch feed.Kind {
	case models.PersonFeed:
		return models.BookingFilter{Involving: owner.ID}
	case models.CommunityFeed:
		return models.BookingFilter{Communities: []models.ID{feed.CommunityID}}
	default:
		return models.BookingFilter{SiteID: feed.SiteID, PoolID: feed.PoolID}
	}
}

// bookings gives the latest before today and the soonest from today on, by start.
func (s *Service) bookings(ctx context.Context, filter models.BookingFilter, today models.Time) (bookings []store.BookingRevision, cutAt models.Time, err error) {
	filter.During, filter.Order, filter.Limit = models.Span{Start: today.Add(-lookBack), End: today}, models.Latest, maxPast
	past, err := s.store.BookingRevisions(ctx, filter)
	if err != nil {
		return nil, 0, err
	}
	filter.During, filter.Order, filter.Limit = models.Span{Start: today}, models.Soonest, maxUpcoming+1
	upcoming, err := s.store.BookingRevisions(ctx, filter)
	if err != nil {
		return nil, 0, err
	}
	slices.SortFunc(upcoming, byStart)
	if len(upcoming) > maxUpcoming {
		upcoming, cutAt = upcoming[:maxUpcoming], upcoming[maxUpcoming].Start
	}
	// What runs through midnight is in both.
	bookings = slices.Concat(past, upcoming)
	slices.SortFunc(bookings, byStart)
	return slices.CompactFunc(bookings, func(a, b store.BookingRevision) bool { return a.ID == b.ID }), cutAt, nil
}

func byStart(a, b store.BookingRevision) int {
	return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.ID, b.ID))
}

// concerns counts a site's pools as the site's, as the bookings' holds do.
func concerns(inv *models.Inventory, m models.Maintenance, topic models.Topic) bool {
	if pool := inv.Pool(topic.PoolID); pool != nil {
		return m.AmountOf(*pool) > 0
	}
	pool := inv.Pool(m.PoolID)
	return m.SiteID == topic.SiteID || pool != nil && pool.SiteID == topic.SiteID
}

// Booking gives the entry of one booking. One that the actor may not see is not found.
func (s *Service) Booking(ctx context.Context, actor models.Actor, id models.ID) (models.FeedEntry, error) {
	if !actor.Known() {
		return models.FeedEntry{}, models.ErrUnauthenticated
	}
	found, inv, err := s.read(ctx, []models.ID{id})
	if err != nil {
		return models.FeedEntry{}, err
	}
	if len(found) == 0 || !found[0].VisibleTo(actor) {
		return models.FeedEntry{}, models.ErrNotFound
	}
	if found[0].Unscheduled() {
		return models.FeedEntry{}, models.Conflict("this booking has no time yet; your feed will have it once it leaves the queue")
	}
	return bookingEntry(inv, &found[0]), nil
}
