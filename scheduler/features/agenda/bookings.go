package agenda

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
)

const (
	// maxBookings is what a browser draws in about half a second.
	maxBookings = 250
	// maxStacked is how many bookings may lie over each other in a row before it cannot be read.
	maxStacked = 10
)

// bookings gives those that the actor may read, up to the bounds. Their own come first, so they are the last to be left out.
func (s *Service) bookings(ctx context.Context, r *reading) (listed []*models.Booking, crowded bool, err error) {
	queries, err := s.queries(ctx, r)
	if err != nil {
		return nil, false, err
	}
	seen := map[models.ID]bool{}
	stacks := make(stacks, len(r.rows))
	for _, query := range queries {
		// An arbitrary share of the others' bookings would only bury the actor's own.
		allOrNone := listed != nil && r.Community == ""
		var found []models.Booking
		if found, crowded, err = s.find(ctx, r, query, allOrNone); err != nil {
			return nil, false, err
		}
		for i := range found {
			b := &found[i]
			rows := r.rowsOf(b)
			if seen[b.ID] || rows == nil || !b.VisibleTo(r.actor) {
				continue
			}
			seen[b.ID] = true
			if len(listed) < maxBookings && stacks.admit(b.Span, rows) {
				listed = append(listed, b)
			}
		}
		if crowded {
			break
		}
	}
	slices.SortFunc(listed, func(a, b *models.Booking) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.ID, b.ID)) })
	return listed, crowded || len(listed) < len(seen), nil
}

// find gives what a query selects, with its holds, and whether that is more than can be shown.
func (s *Service) find(ctx context.Context, r *reading, query store.AgendaQuery, allOrNone bool) (_ []models.Booking, crowded bool, _ error) {
	if allOrNone {
		if full, err := s.store.AgendaIsFull(ctx, query); err != nil || full {
			return nil, full, err
		}
	}
	found, err := s.store.AgendaBookings(ctx, query)
	crowded = len(found) > maxBookings
	if err != nil || crowded && allOrNone {
		return nil, crowded, err
	}
	return found, crowded, s.fillInHolds(ctx, r, found)
}

// fillInHolds takes from the snapshot those of the bookings that are still to come, if it has them where they now are. It reads the rest.
func (s *Service) fillInHolds(ctx context.Context, r *reading, bookings []models.Booking) error {
	coming := map[models.ID]*models.Booking{}
	for i := range bookings {
		// Only on this page are the holds walked through anyway.
		if b := &bookings[i]; r.pages == 1 && b.State == models.Confirmed && b.Start > r.now && r.actor.Sees(b.CommunityID) {
			coming[b.ID] = b
		}
	}
	for i, row := range r.page {
		if len(coming) == 0 || i > 0 && row.Pool == nil && row.Site.ID == r.page[i-1].Site.ID {
			continue
		}
		for _, h := range r.holdsNear(row) {
			if b := coming[h.BookingID]; b != nil {
				b.Holds = append(b.Holds, *h)
			}
		}
	}
	var rest []*models.Booking
	for i := range bookings {
		b := &bookings[i]
		if !slices.ContainsFunc(b.Holds, func(h models.Hold) bool { return h.Start <= b.Start && h.End == b.End }) {
			rest = append(rest, b)
		}
	}
	return s.store.FillInHolds(ctx, rest)
}

// queries ask for the actor's own bookings, then their communities', then those at the sites that they operate.
func (s *Service) queries(ctx context.Context, r *reading) ([]store.AgendaQuery, error) {
	communities, err := s.store.Communities(ctx)
	if err != nil {
		return nil, err
	}
	all := store.AgendaQuery{During: r.During, EndsBy: r.lastEnd(), Limit: maxBookings + 1}
	if r.Site != "" || r.Class != "" || r.Pool != "" {
		all.Sites, all.Pools = placesOf(r.rows)
	}
	seen := all
	for _, c := range communities {
		all.Communities = append(all.Communities, c.ID)
		if r.actor.Sees(c.ID) && (r.Community == "" || r.Community == c.Name) {
			seen.Communities = append(seen.Communities, c.ID)
		}
	}
	if r.Community != "" && seen.Communities == nil {
		return nil, models.InvalidField("community", "choose one of your own communities")
	}
	own := seen
	own.Owner = r.actor.ID
	queries := []store.AgendaQuery{own, seen}
	if r.Community == "" && r.actor.OperatesAny() && !r.actor.IsOperator() {
		all.Sites, all.Pools = placesOf(slices.DeleteFunc(slices.Clone(r.rows), func(row display.AgendaRow) bool {
			return row.Site == nil || !r.actor.Operates(row.Site.ID)
		}))
		queries = append(queries, all)
	}
	return queries, nil
}

// placesOf gives the sites and pools of some rows. The sites are never nil, which a query would take to mean anywhere.
func placesOf(rows []display.AgendaRow) (sites, pools []models.ID) {
	sites = []models.ID{}
	for _, row := range rows {
		if row.Pool != nil {
			pools = append(pools, row.Pool.ID)
		} else {
			sites = append(sites, row.Site.ID)
		}
	}
	return slices.Compact(sites), pools
}

// lastEnd is when the last booking in the span ends. Each has ended by now, or
// inside the span, or is in the snapshot at the span's last second.
func (r *reading) lastEnd() models.Time {
	end := max(r.now, r.During.End)
	last := models.Span{Start: end - 1, End: end}
	note := func(h *models.Hold) bool {
		if h.BookingID != 0 && h.Start < r.During.End {
			end = max(end, h.End)
		}
		return true
	}
	for _, site := range r.snapshot.Inventory.Sites {
		r.snapshot.HostHolds(site.ID, last)(note)
	}
	for _, pool := range r.snapshot.Inventory.Pools {
		r.snapshot.PoolHolds(pool.ID, last)(note)
	}
	return end
}

func (r *reading) rowsOf(b *models.Booking) []int {
	var rows []int
	for i, row := range r.rows {
		if uses(b, row) {
			rows = append(rows, i)
		}
	}
	return rows
}

// stacks has, for each row, lanes of spans that do not overlap.
type stacks [][maxStacked][]models.Span

// admit adds a span to some rows, if each has a lane free for it.
func (s stacks) admit(span models.Span, rows []int) bool {
	lanes := make([]int, len(rows))
	for i, row := range rows {
		lanes[i] = slices.IndexFunc(s[row][:], func(lane []models.Span) bool { return !slices.ContainsFunc(lane, span.Overlaps) })
		if lanes[i] < 0 {
			return false
		}
	}
	for i, row := range rows {
		s[row][lanes[i]] = append(s[row][lanes[i]], span)
	}
	return true
}
