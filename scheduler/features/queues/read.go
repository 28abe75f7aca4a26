package queues

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// Pages gives the same rows of each queue in which anything waits, in their order. A search, or an owner, finds only
// what the reader may see. Of others' bookings the reader learns the place, the size and the forecast.
func (s *Service) Pages(ctx context.Context, actor models.Actor, owner models.ID, search models.Search) (pages []display.QueuePage, err error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	forecasts, err := s.store.Forecasts(ctx)
	if err != nil {
		return nil, err
	}
	wanted := func(models.ID) bool { return true }
	if owner != 0 || search.Text != "" {
		filter := models.BookingFilter{States: []models.State{models.Queued}, Communities: actor.Seen(), OwnerID: owner}
		found, err := s.store.FindBookings(ctx, filter, models.Search{Text: search.Text})
		if err != nil {
			return nil, err
		}
		wanted = func(id models.ID) bool { _, ok := slices.BinarySearch(found, id); return ok }
	}
	bySite, totals := map[models.ID][]models.Forecast{}, map[models.ID]int{}
	for _, f := range forecasts.Entries {
		totals[f.SiteID]++
		if wanted(f.BookingID) {
			bySite[f.SiteID] = append(bySite[f.SiteID], f)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(bySite)) {
		rest, site := bySite[id][min(len(bySite[id]), search.Skip):], snapshot.Inventory.Site(id)
		entries, err := s.withBookings(ctx, actor, rest[:min(len(rest), cmp.Or(search.Take, len(rest)))])
		if err != nil {
			return nil, err
		}
		if len(entries) > 0 {
			pages = append(pages, display.QueuePage{Site: site, Policy: policyAt(site), JointSites: jointSiteNames(snapshot.Inventory, site), Total: totals[id], Entries: entries})
		}
	}
	return pages, nil
}

// withBookings leaves out those that have stopped waiting since the pass.
func (s *Service) withBookings(ctx context.Context, actor models.Actor, forecasts []models.Forecast) (entries []display.QueueEntry, err error) {
	ids := []models.ID{}
	for _, f := range forecasts {
		ids = append(ids, f.BookingID)
	}
	bookings, err := s.store.Bookings(ctx, models.BookingFilter{IDs: ids, States: []models.State{models.Queued}})
	for _, f := range forecasts {
		i, waits := sort.Find(len(bookings), func(i int) int { return cmp.Compare(f.BookingID, bookings[i].ID) })
		if !waits {
			continue
		}
		entry := display.QueueEntry{Forecast: f, Booking: bookings[i], Visible: bookings[i].VisibleTo(actor)}
		if !entry.Visible {
			b := entry.Booking
			entry.Booking = models.Booking{Span: b.Span, Cores: b.Cores, Queue: &models.Queueing{Length: b.Queue.Length}}
			entry.Forecast = models.Forecast{SiteID: f.SiteID, Place: f.Place, Begins: f.Begins, Start: f.Start}
		}
		entries = append(entries, entry)
	}
	return entries, err
}

// Forecast gives a queued booking's, or nil if no pass has seen it yet.
func (s *Service) Forecast(ctx context.Context, actor models.Actor, b *models.Booking) (*models.Forecast, error) {
	if !b.VisibleTo(actor) {
		return nil, models.ErrNotFound
	}
	if b.State != models.Queued {
		return nil, nil
	}
	forecasts, err := s.store.Forecasts(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(forecasts.Entries, func(f models.Forecast) bool { return f.BookingID == b.ID }); i >= 0 {
		return &forecasts.Entries[i], nil
	}
	return nil, nil
}

const mostTentative = 50

// Tentative gives the first few of the reader's communities' bookings that are forecast to run during a span.
func (s *Service) Tentative(ctx context.Context, actor models.Actor, during models.Span) ([]display.QueueEntry, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	forecasts, err := s.store.Forecasts(ctx)
	if err != nil {
		return nil, err
	}
	within := slices.DeleteFunc(forecasts.Entries, func(f models.Forecast) bool {
		return !during.Contains(f.Start) || !actor.Sees(f.CommunityID) && !actor.Operates(f.SiteID)
	})
	entries, err := s.withBookings(ctx, actor, within[:min(len(within), mostTentative)])
	return slices.DeleteFunc(entries, func(w display.QueueEntry) bool { return !w.Visible }), err
}
