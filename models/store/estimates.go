package store

import (
	"context"

	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// EstimatesOf gives those that a person has asked for since a time.
func (s *Store) EstimatesOf(ctx context.Context, person models.ID, since models.Time) ([]models.Estimate, error) {
	return all[models.Estimate](s.with(ctx).Where("person_id = ? AND asked_at > ?", person, since))
}

// AddEstimate stores a question, unless it is there already.
func (s *Store) AddEstimate(ctx context.Context, e models.Estimate) error {
	return s.with(ctx).Clauses(clause.OnConflict{DoNothing: true}).Create(&e).Error
}

// DeleteEstimates removes those that were asked for by a time.
func (s *Store) DeleteEstimates(ctx context.Context, askedBy models.Time) error {
	return s.with(ctx).Exec("DELETE FROM estimates WHERE asked_at <= ?", askedBy).Error
}

// NextEstimate finds the one that has waited longest for a site's answer, and has not been given up.
func (s *Store) NextEstimate(ctx context.Context, site models.ID, now models.Time) (*models.Estimate, error) {
	waiting := s.with(ctx).Where("site_id = ? AND answered_at = 0 AND asked_at > ?", site, now.Add(-models.EstimateWait))
	return one[models.Estimate](waiting.Order("asked_at, person_id, digest"))
}

// AnswerEstimate stores what a site has said.
func (s *Store) AnswerEstimate(ctx context.Context, e *models.Estimate) error {
	return s.with(ctx).Exec("UPDATE estimates SET answered_at = ?, starts_at = ?, problem = ? WHERE person_id = ? AND digest = ?",
		e.AnsweredAt, e.Start, e.Problem, e.PersonID, e.Digest).Error
}
