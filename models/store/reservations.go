package store

import (
	"context"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// ReservationsOf gives what sites have secured for some bookings.
func (s *Store) ReservationsOf(ctx context.Context, bookings ...models.ID) (rows []models.Reservation, err error) {
	for batch := range slices.Chunk(bookings, batchSize) {
		some, err := all[models.Reservation](s.with(ctx).Where("booking_id IN ?", batch).Order("id"))
		if err != nil {
			return nil, err
		}
		rows = append(rows, some...)
	}
	return rows, nil
}

// ReservationsAt gives all that a site has secured.
func (s *Store) ReservationsAt(ctx context.Context, site models.ID) ([]models.Reservation, error) {
	return all[models.Reservation](s.with(ctx).Where("site_id = ?", site).Order("id"))
}

// ReplaceReservations sets what one site has secured for a booking.
func (s *Store) ReplaceReservations(ctx context.Context, site, booking models.ID, rows []models.Reservation) error {
	if err := s.with(ctx).Exec("DELETE FROM reservations WHERE site_id = ? AND booking_id = ?", site, booking).Error; err != nil || len(rows) == 0 {
		return err
	}
	return s.with(ctx).Create(slices.Clone(rows)).Error
}

// Clusters gives what was last learned of each site that reserves.
func (s *Store) Clusters(ctx context.Context) (models.Clusters, error) {
	rows, err := all[models.Cluster](s.with(ctx))
	bySite := make(models.Clusters, len(rows))
	for _, row := range rows {
		bySite[row.SiteID] = row
	}
	return bySite, err
}

// FillInSecuring says of each booking whether its sites have secured it.
func (s *Store) FillInSecuring(ctx context.Context, inv *models.Inventory, bookings []models.Booking, now models.Time) error {
	if len(bookings) == 0 || !inv.AnySecuring() {
		return nil
	}
	clusters, err := s.Clusters(ctx)
	if err != nil {
		return err
	}
	rows, err := s.ReservationsOf(ctx, distinct(bookings, func(b *models.Booking) models.ID { return b.ID })...)
	byBooking := map[models.ID][]models.Reservation{}
	for _, row := range rows {
		byBooking[row.BookingID] = append(byBooking[row.BookingID], row)
	}
	for i := range bookings {
		bookings[i].Securing = clusters.OfBooking(inv, &bookings[i], byBooking[bookings[i].ID], now)
	}
	return err
}

// SaveCluster stores what was learned of a site.
func (s *Store) SaveCluster(ctx context.Context, cluster models.Cluster) error {
	return s.with(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&cluster).Error
}

// SetPaused pauses a site, or resumes it.
func (s *Store) SetPaused(ctx context.Context, site models.ID, paused bool) error {
	return s.with(ctx).Exec("UPDATE sites SET paused = ? WHERE id = ?", paused, site).Error
}

// MembersLoginsAt gives the logins at a site of each community's present members.
func (s *Store) MembersLoginsAt(ctx context.Context, site models.ID, now models.Time) (map[models.ID][]string, error) {
	return groupedLogins(s.with(ctx).Raw(`SELECT community_id AS id, site_logins.name FROM site_logins
		JOIN grants USING (person_id) LEFT JOIN membership_ends e USING (person_id, community_id)
		WHERE site_logins.site_id = ? AND community_id IS NOT NULL AND (e.ends_at IS NULL OR e.ends_at > ?) AND `+notSuspended, site, now))
}

// MembersAt gives a community's present members, each with their login at a site if they have one.
func (s *Store) MembersAt(ctx context.Context, site, community models.ID, now models.Time) ([]models.SiteLogin, error) {
	var rows []struct {
		models.Person
		Login string
	}
	err := s.with(ctx).Raw(`SELECT people.*, COALESCE(site_logins.name, '') AS login FROM people
		LEFT JOIN site_logins ON site_logins.person_id = people.id AND site_logins.site_id = ?
		WHERE NOT suspended AND id IN (SELECT person_id FROM grants LEFT JOIN membership_ends e USING (person_id, community_id)
			WHERE community_id = ? AND (e.ends_at IS NULL OR e.ends_at > ?)) ORDER BY id`, site, community, now).Scan(&rows).Error
	members := make([]models.SiteLogin, len(rows))
	for i, row := range rows {
		members[i] = models.SiteLogin{PersonID: row.ID, SiteID: site, Name: row.Login, Person: row.Person}
	}
	return members, err
}

// CompanionsLoginsAt gives the logins at a site of each open session's companions and co-owners.
func (s *Store) CompanionsLoginsAt(ctx context.Context, site models.ID) (map[models.ID][]string, error) {
	return groupedLogins(s.with(ctx).Raw(`SELECT booking_id AS id, site_logins.name FROM site_logins
		JOIN (SELECT booking_id, person_id FROM companions UNION SELECT id, person_id FROM participants
			JOIN bookings ON participant_list = list AND participant_list <> '' WHERE person_id IS NOT NULL) AS others
		USING (person_id) JOIN steps USING (booking_id) WHERE site_logins.site_id = ? AND `+notSuspended, site))
}

func groupedLogins(query *gorm.DB) (map[models.ID][]string, error) {
	var rows []struct {
		ID   models.ID
		Name string
	}
	err := query.Scan(&rows).Error
	groups := map[models.ID][]string{}
	for _, row := range rows {
		groups[row.ID] = append(groups[row.ID], row.Name)
	}
	return groups, err
}
