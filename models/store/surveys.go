package store

import (
	"context"
	"errors"

	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// SurveyOf gives an empty survey for a site that has had none.
func (s *Store) SurveyOf(ctx context.Context, site models.ID) (*models.Survey, error) {
	survey, err := one[models.Survey](s.with(ctx).Where("site_id = ?", site))
	if errors.Is(err, models.ErrNotFound) {
		return &models.Survey{SiteID: site}, nil
	}
	return survey, err
}

// SaveSurvey replaces a site's.
func (s *Store) SaveSurvey(ctx context.Context, survey *models.Survey) error {
	return s.with(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(survey).Error
}

// HostStates gives those of a site's hosts that have one.
func (s *Store) HostStates(ctx context.Context, site models.ID) (map[models.ID]models.HostState, error) {
	rows, err := all[models.HostState](s.with(ctx).Where("site_id = ?", site))
	states := make(map[models.ID]models.HostState, len(rows))
	for _, state := range rows {
		states[state.HostID] = state
	}
	return states, err
}

// SaveHostReports stores what a site said of its hosts. Each of the three
// writers of a host's state keeps to its own columns, and so undoes no other's work.
func (s *Store) SaveHostReports(ctx context.Context, states []models.HostState) error {
	return s.saveHostStates(ctx, states, "fault", "misses", "missed_since", "drained", "contention", "contended_since")
}

// SaveHostClosure stores the outage and the maintenance that Berth keeps for a host.
func (s *Store) SaveHostClosure(ctx context.Context, state models.HostState) error {
	return s.saveHostStates(ctx, []models.HostState{state}, "outage_id", "maintenance_id")
}

// SaveHostDrain stores who wants a host drained, which may be nobody.
func (s *Store) SaveHostDrain(ctx context.Context, host *models.Host, by string) error {
	return s.saveHostStates(ctx, []models.HostState{{HostID: host.ID, SiteID: host.SiteID, DrainedBy: by}}, "drained_by")
}

func (s *Store) saveHostStates(ctx context.Context, states []models.HostState, columns ...string) error {
	if len(states) == 0 {
		return nil
	}
	return s.with(ctx).Clauses(clause.OnConflict{Columns: []clause.Column{{Name: "host_id"}}, DoUpdates: clause.AssignmentColumns(columns)}).Create(states).Error
}

// Inquire stores a question, in place of the last asking and its answer.
func (s *Store) Inquire(ctx context.Context, site models.ID, question models.Question, now models.Time) error {
	return s.with(ctx).Exec(`INSERT INTO inquiries (site_id, question, serial, asked_at, answered_at, problem) VALUES (?, ?, 1, ?, 0, '')
		ON CONFLICT (site_id, question) DO UPDATE SET serial = inquiries.serial + 1, asked_at = excluded.asked_at,
		answered_at = 0, checks = NULL, hosts = NULL, problem = ''`, site, question, now).Error
}

// Inquiry gives nil for a question that has never been asked.
func (s *Store) Inquiry(ctx context.Context, site models.ID, question models.Question) (*models.Inquiry, error) {
	inquiry, err := one[models.Inquiry](s.with(ctx).Where("site_id = ? AND question = ?", site, question))
	if errors.Is(err, models.ErrNotFound) {
		return nil, nil
	}
	return inquiry, err
}

// AnswerInquiry does nothing if the question has been asked again since.
func (s *Store) AnswerInquiry(ctx context.Context, inquiry *models.Inquiry) error {
	return s.with(ctx).Where("serial = ?", inquiry.Serial).Select("answered_at", "checks", "hosts", "problem").Updates(inquiry).Error
}

// BookingByUID finds a booking with its holds alone.
func (s *Store) BookingByUID(ctx context.Context, uid string) (*models.Booking, error) {
	b, err := one[models.Booking](s.with(ctx).Select("id").Where("uid = ?", uid))
	if err != nil {
		return nil, err
	}
	return s.BookingWithHolds(ctx, b.ID)
}

// SaveSlotMigration replaces the slot's last, and forgets all from before a time.
func (s *Store) SaveSlotMigration(ctx context.Context, m models.SlotMigration, forget models.Time) error {
	if err := s.with(ctx).Exec("DELETE FROM slot_migrations WHERE at < ?", forget).Error; err != nil {
		return err
	}
	return s.with(ctx).Exec(`INSERT INTO slot_migrations (booking_id, part, rank, from_id, at) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (booking_id, part, rank) DO UPDATE SET from_id = excluded.from_id, at = excluded.at`,
		m.BookingID, m.Part, m.Rank, m.FromID, m.At).Error
}

// SlotMigrationsSince gives the recent ones, of all sites.
func (s *Store) SlotMigrationsSince(ctx context.Context, since models.Time) ([]models.SlotMigration, error) {
	return all[models.SlotMigration](s.with(ctx).Where("at >= ?", since))
}
