package store

import (
	"context"

	"gorm.io/gorm/clause"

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

// LoginsAt lists a site's logins with their people, by name.
func (s *Store) LoginsAt(ctx context.Context, site models.ID) ([]models.SiteLogin, error) {
	logins, err := all[models.SiteLogin](s.with(ctx).Where("site_id = ?", site).Order("name, person_id"))
	if err != nil {
		return nil, err
	}
	people, err := all[models.Person](s.with(ctx).Where("id IN (SELECT person_id FROM site_logins WHERE site_id = ?)", site))
	byID := map[models.ID]models.Person{}
	for _, person := range people {
		byID[person.ID] = person
	}
	for i := range logins {
		logins[i].Person = byID[logins[i].PersonID]
	}
	return logins, err
}

// LoginNamesAt gives a site's logins, by person.
func (s *Store) LoginNamesAt(ctx context.Context, site models.ID) (map[models.ID]string, error) {
	byPerson, err := groupedLogins(s.with(ctx).Raw("SELECT person_id AS id, name FROM site_logins WHERE site_id = ?", site))
	logins := make(map[models.ID]string, len(byPerson))
	for person, names := range byPerson {
		logins[person] = names[0]
	}
	return logins, err
}

// SaveLogin gives a person a login at a site, in place of any that they had.
func (s *Store) SaveLogin(ctx context.Context, login models.SiteLogin) error {
	return s.changingTerms(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&login).Error
}

// DeleteLogin takes it away.
func (s *Store) DeleteLogin(ctx context.Context, person, site models.ID) error {
	return s.changingTerms(ctx).Exec("DELETE FROM site_logins WHERE person_id = ? AND site_id = ?", person, site).Error
}

// Sites lists them all, by name.
func (s *Store) Sites(ctx context.Context) ([]models.Site, error) {
	return all[models.Site](s.with(ctx).Order("name"))
}
