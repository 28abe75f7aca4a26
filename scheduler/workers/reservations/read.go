package reservations

import (
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

func (s *Service) begin(ctx context.Context, siteID models.ID) (p *pass, err error) {
	p = &pass{Service: s, stale: true, attempts: map[string][]*site.Refusal{}, problems: map[string]string{}, cancelled: map[string]bool{}}
	if err := p.readCalendar(ctx, siteID); err != nil {
		return nil, err
	}
	if p.clusters, err = s.Store.Clusters(ctx); err != nil {
		return nil, err
	}
	return p, p.readPlaceholders(ctx)
}

func (p *pass) readCalendar(ctx context.Context, siteID models.ID) (err error) {
	if p.snapshot, err = p.Calendar.Snapshot(ctx); err != nil {
		return err
	}
	p.site, p.now = p.snapshot.Inventory.Site(siteID), p.Calendar.Now()
	p.index()
	return nil
}

func (p *pass) readLogins(ctx context.Context) (err error) {
	if p.logins, err = p.Store.LoginNamesAt(ctx, p.site.ID); err != nil {
		return err
	}
	if p.members, err = p.Store.MembersLoginsAt(ctx, p.site.ID, p.now); err != nil {
		return err
	}
	p.companions, err = p.Store.CompanionsLoginsAt(ctx, p.site.ID)
	return err
}

func (p *pass) readPlaceholders(ctx context.Context) error {
	byBooking, err := p.Store.PlaceholdersAt(ctx, p.site.ID)
	// Those read earlier in the pass are kept, since the cluster's jobs may have been listed before they were forgotten.
	if p.placeholders == nil {
		p.placeholders = map[string]bookingsJob{}
	}
	for id, placeholders := range byBooking {
		for _, placeholder := range placeholders {
			if placeholder.Job != "" {
				p.placeholders[placeholder.Job] = bookingsJob{placeholder, id}
			}
		}
	}
	return err
}

func (p *pass) readRows(ctx context.Context) error {
	rows, err := p.Store.ReservationsAt(ctx, p.site.ID)
	p.rows = map[models.ID][]models.Reservation{}
	for _, row := range rows {
		row.ID = 0
		p.rows[row.BookingID] = append(p.rows[row.BookingID], row)
	}
	return err
}

// readBookings reads those that are due to be secured, or have been. The calendar is
// read again after them, so that it knows every host that they name.
func (p *pass) readBookings(ctx context.Context) error {
	if err := p.readRows(ctx); err != nil {
		return err
	}
	p.bookings = nil
	for ids := range slices.Chunk(p.due(), models.MaxPage) {
		some, err := p.Store.Bookings(ctx, models.BookingFilter{
			IDs: ids, States: []models.State{models.Confirmed, models.Starting, models.Active}, During: p.ahead(),
		})
		if err != nil {
			return err
		}
		p.bookings = append(p.bookings, slices.DeleteFunc(some, func(b models.Booking) bool { return b.IsJob() })...)
	}
	if err := p.readSeats(ctx); err != nil {
		return err
	}
	// Only a reservation needs the logins, of which a centre has thousands.
	if p.bookings != nil {
		if err := p.readLogins(ctx); err != nil {
			return err
		}
	}
	return p.readCalendar(ctx, p.site.ID)
}

func (s *siteState) due() []models.ID {
	if s.site.Claims() {
		return nil // Each booking's own step claims its nodes. The pass only takes in what others use.
	}
	ids, soon := slices.Collect(maps.Keys(s.rows)), s.ahead()
	if lead := s.lead(); lead > 0 {
		soon.End = s.now.Add(lead + 1)
	}
	note := func(h *models.Hold) bool {
		if h.BookingID != 0 && (h.Overlaps(soon) || h.Pinned && h.PoolID == 0) {
			ids = append(ids, h.BookingID)
		}
		return true
	}
	s.snapshot.HostHolds(s.site.ID, s.ahead())(note)
	for _, pool := range s.snapshot.Inventory.Pools {
		if pool.SiteID == s.site.ID && s.has(s.site, &pool) {
			s.snapshot.PoolHolds(pool.ID, soon)(note)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
