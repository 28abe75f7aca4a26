package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// PlaceholdersAt gives those that bookings have at a site, by booking.
func (s *Store) PlaceholdersAt(ctx context.Context, site models.ID) (map[models.ID][]models.Placeholder, error) {
	bookings, err := all[models.Booking](s.with(ctx).Select("id", "claiming").Where("claiming IS NOT NULL AND ended_at = 0"))
	found := map[models.ID][]models.Placeholder{}
	for i := range bookings {
		for _, p := range bookings[i].Placeholders() {
			if p.SiteID == site {
				found[bookings[i].ID] = append(found[bookings[i].ID], p)
			}
		}
	}
	return found, err
}

// AddClaim records a try.
func (s *Store) AddClaim(ctx context.Context, claim models.Claim) error {
	return s.with(ctx).Create(&claim).Error
}

// ReleaseClaim records that a placeholder's nodes went back unused, having stood idle until now.
func (s *Store) ReleaseClaim(ctx context.Context, booking models.ID, serial int, now models.Time) error {
	return s.with(ctx).Exec("UPDATE claims SET outcome = ?, wasted = ? - at WHERE booking_id = ? AND serial = ? AND outcome = ?",
		models.ClaimReleased, now, booking, serial, models.ClaimKept).Error
}

// ClaimTotals sums a site's tries since a time.
func (s *Store) ClaimTotals(ctx context.Context, site models.ID, since models.Time) ([]models.ClaimTotal, error) {
	return all[models.ClaimTotal](s.with(ctx).Raw(`SELECT outcome, COUNT(*) AS tries,
		CAST(SUM(gained) AS BIGINT) AS gained, CAST(SUM(wasted) AS BIGINT) AS wasted,
		CAST(SUM(gained * cores) AS BIGINT) AS gained_cores, CAST(SUM(wasted * cores) AS BIGINT) AS wasted_cores
		FROM claims WHERE site_id = ? AND at >= ? GROUP BY outcome ORDER BY outcome`, site, since))
}
