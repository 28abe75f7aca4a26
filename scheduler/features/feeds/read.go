package feeds

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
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

func (s *Service) contents(ctx context.Context, owner models.Actor, feed models.Feed) (*models.FeedContents, error) {
	// The span moves once a day, so that between changes a feed keeps its ETag.
	now := s.calendar.Now()
	today := now - now%models.Time(models.Day)
	bookings, cutAt, err := s.bookings(ctx, filterFor(owner, feed), today)
	if err != nil {
		return nil, err
	}
	var maintenance []models.Maintenance
	if feed.Kind == models.SiteFeed || feed.Kind == models.PoolFeed {
		if maintenance, err = s.store.MaintenanceDuring(ctx, models.Span{Start: today.Add(-lookBack)}); err != nil {
			return nil, err
		}
	}
	// Read last, so that it knows everything that the rows name.
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.store.FillInSecuring(ctx, snapshot.Inventory, bookings, s.calendar.Now()); err != nil {
		return nil, err
	}
	contents := &models.FeedContents{Feed: feed, CutAt: cutAt}
	for i := range bookings {
		// What they booked for a community that they have left is no longer theirs.
		if feed.Kind != models.PersonFeed || bookings[i].Involves(owner) {
			contents.Entries = append(contents.Entries, entryFor(snapshot.Inventory, &bookings[i], owner))
		}
	}
	maintenance = slices.DeleteFunc(maintenance, func(m models.Maintenance) bool { return !concerns(snapshot.Inventory, m, feed.Topic) })
	for _, m := range maintenance[:min(len(maintenance), maxUpcoming)] {
		contents.Entries = append(contents.Entries, maintenanceEntry(snapshot.Inventory, m, feed.IssuedAt))
	}
	return contents, nil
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
func (s *Service) bookings(ctx context.Context, filter models.BookingFilter, today models.Time) (bookings []models.Booking, cutAt models.Time, err error) {
	filter.During, filter.Order, filter.Limit = models.Span{Start: today.Add(-lookBack), End: today}, models.Latest, maxPast
	past, err := s.store.Bookings(ctx, filter)
	if err != nil {
		return nil, 0, err
	}
	filter.During, filter.Order, filter.Limit = models.Span{Start: today}, models.Soonest, maxUpcoming+1
	upcoming, err := s.store.Bookings(ctx, filter)
	if err != nil {
		return nil, 0, err
	}
	if len(upcoming) > maxUpcoming {
		upcoming, cutAt = upcoming[:maxUpcoming], upcoming[maxUpcoming].Start
	}
	// What runs through midnight is in both.
	bookings = slices.Concat(past, upcoming)
	slices.SortFunc(bookings, func(a, b models.Booking) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.ID, b.ID)) })
	return slices.CompactFunc(bookings, func(a, b models.Booking) bool { return a.ID == b.ID }), cutAt, nil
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
	found, err := s.store.Bookings(ctx, models.BookingFilter{IDs: []models.ID{id}})
	if err != nil {
		return models.FeedEntry{}, err
	}
	if len(found) == 0 || !found[0].VisibleTo(actor) {
		return models.FeedEntry{}, models.ErrNotFound
	}
	if found[0].Unscheduled() {
		return models.FeedEntry{}, models.Conflict("this booking has no time yet; your feed will have it once it leaves the queue")
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return models.FeedEntry{}, err
	}
	err = s.store.FillInSecuring(ctx, snapshot.Inventory, found, s.calendar.Now())
	return bookingEntry(snapshot.Inventory, &found[0]), err
}
