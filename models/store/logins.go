package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// LoginsOf gives a person's logins, by site.
func (s *Store) LoginsOf(ctx context.Context, person models.ID) (map[models.ID]string, error) {
	logins, err := all[models.SiteLogin](s.with(ctx).Where("person_id = ?", person))
	bySite := make(map[models.ID]string, len(logins))
	for _, login := range logins {
		bySite[login.SiteID] = login.Name
	}
	return bySite, err
}
