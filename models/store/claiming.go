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
