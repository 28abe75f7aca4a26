package store

import (
	"cmp"
	"context"

	"github.com/dustin/go-humanize/english"
	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// TrainingOf gives until when a person is trained, by pool.
func (s *Store) TrainingOf(ctx context.Context, person models.ID) (map[models.ID]models.Time, error) {
	rows, err := all[models.Training](s.with(ctx).Where("person_id = ?", person))
	until := make(map[models.ID]models.Time, len(rows))
	for _, row := range rows {
		until[row.PoolID] = row.Until
	}
	return until, err
}

// Trained lists who is or was trained on a pool, by address.
func (s *Store) Trained(ctx context.Context, pool models.ID) ([]models.Training, error) {
	rows, err := all[struct {
		models.Training
		Holder models.Person `gorm:"embedded"`
	}](s.with(ctx).Raw("SELECT t.*, p.* FROM trainings t JOIN people p ON p.id = t.person_id WHERE t.pool_id = ? ORDER BY p.email, p.id", pool))
	trained := make([]models.Training, len(rows))
	for i, row := range rows {
		trained[i] = row.Training
		trained[i].Person = row.Holder
	}
	return trained, err
}

// TrainingsEnding lists those that run out within a span.
func (s *Store) TrainingsEnding(ctx context.Context, span models.Span) ([]models.Training, error) {
	return all[models.Training](s.with(ctx).Where("until > ? AND until <= ?", span.Start, span.End).Order("pool_id, person_id"))
}

// PutTraining records one, in place of any earlier.
func (s *Store) PutTraining(ctx context.Context, t models.Training) error {
	return s.changingTerms(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&t).Error
}

// DeleteTraining reports whether there was one.
func (s *Store) DeleteTraining(ctx context.Context, pool, person models.ID) (bool, error) {
	result := s.changingTerms(ctx).Exec("DELETE FROM trainings WHERE pool_id = ? AND person_id = ?", pool, person)
	return result.RowsAffected > 0, result.Error
}

// WhomToAsk says who can record someone as trained on a pool: its contact, or else a few of its operators.
func (s *Store) WhomToAsk(ctx context.Context, pool *models.Pool, now models.Time) (string, error) {
	if pool.Rules.Contact != "" {
		return pool.Rules.Contact, nil
	}
	ids, err := s.Holding(ctx, models.Scope{Role: models.RoleSiteOperator, SiteID: pool.SiteID}, now)
	if err != nil || len(ids) == 0 {
		return "an operator", err
	}
	people, err := s.PeopleWithIDs(ctx, ids[:min(len(ids), 3)])
	var names []string
	for _, p := range people {
		names = append(names, cmp.Or(p.Email, p.Label()))
	}
	return english.WordSeries(names, "or"), err
}
