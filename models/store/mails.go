package store

import (
	"context"
	"crypto/rand"

	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// Unmailed sums up one reader's notices of one kind that have yet to go into a mail.
type Unmailed struct {
	PersonID       models.ID
	Address        string
	Kind           models.NoticeKind
	Oldest, Newest models.Time
}

// Unmailed gives them all.
func (s *Store) Unmailed(ctx context.Context) ([]Unmailed, error) {
	return all[Unmailed](s.with(ctx).Raw(`SELECT person_id, address, kind, MIN(at) AS oldest, MAX(at) AS newest
		FROM notices WHERE unmailed GROUP BY person_id, address, kind ORDER BY MIN(id)`))
}

// UnmailedNotices gives one reader's, oldest first.
func (s *Store) UnmailedNotices(ctx context.Context, person models.ID, address string) ([]models.Notice, error) {
	query := narrowed(s.with(ctx).Where("unmailed AND address = ?", address), []condition{{person != 0, "person_id = ?", person}})
	if person == 0 {
		query = query.Where("person_id IS NULL")
	}
	// The sum keeps SQLite from walking everyone's unmailed notices for the sake of their order.
	return all[models.Notice](query.Order("id + 0"))
}

// MarkMailed gives ErrTaken if another worker has mailed any of the notices.
func (s *Store) MarkMailed(ctx context.Context, notices []models.ID) error {
	return s.take(ctx, "UPDATE notices SET unmailed = FALSE, bookings = NULL WHERE unmailed AND id IN ?", notices)
}

// AddMail stores a new mail, and gives it its ID.
func (s *Store) AddMail(ctx context.Context, mail *models.Mail) error {
	return s.writeSealed(mail, s.with(ctx).Create)
}

// NextMail gives the oldest that is due, or models.ErrNotFound.
func (s *Store) NextMail(ctx context.Context, now models.Time) (*models.Mail, error) {
	return oneUnsealed[models.Mail](s, s.with(ctx).Where("sent_at = 0 AND due <= ?", now).Order("id"))
}

// ClaimMail keeps other workers from a mail that is due until a span has passed, or gives ErrTaken.
func (s *Store) ClaimMail(ctx context.Context, id models.ID, during models.Span) error {
	result := s.with(ctx).Exec("UPDATE mails SET due = ? WHERE id = ? AND sent_at = 0 AND due <= ?", during.End, id, during.Start)
	if result.Error == nil && result.RowsAffected == 0 {
		return ErrTaken
	}
	return result.Error
}

// SaveAttempt stores what came of sending a mail.
func (s *Store) SaveAttempt(ctx context.Context, mail *models.Mail) error {
	return s.with(ctx).Select("due", "failures", "error", "sent_at").Updates(mail).Error
}

// UnsentMail counts the mail that has not gone, and gives the oldest without their text.
func (s *Store) UnsentMail(ctx context.Context, limit int) (oldest []models.Mail, count int, err error) {
	if err := s.with(ctx).Raw("SELECT COUNT(*) FROM mails WHERE sent_at = 0").Row().Scan(&count); err != nil {
		return nil, 0, err
	}
	oldest, err = all[models.Mail](s.with(ctx).Omit("body", "invitations", "decline_url").Where("sent_at = 0").Order("id").Limit(limit))
	return oldest, count, err
}

// RetryMail makes all mail that has failed due.
func (s *Store) RetryMail(ctx context.Context, now models.Time) error {
	return s.with(ctx).Exec("UPDATE mails SET due = ? WHERE sent_at = 0 AND failures > 0", now).Error
}

// DeleteUnsentMail gives one up, and reports whether there was one.
func (s *Store) DeleteUnsentMail(ctx context.Context, id models.ID) (bool, error) {
	result := s.with(ctx).Exec("DELETE FROM mails WHERE id = ? AND sent_at = 0", id)
	return result.RowsAffected > 0, result.Error
}

// LatestMail gives the newest mail to a person, and to attendees who have no account.
func (s *Store) LatestMail(ctx context.Context, person models.ID, limit int) ([]models.Mail, error) {
	return allUnsealed[models.Mail](s, s.with(ctx).Where("person_id = ? OR person_id IS NULL", person).Order("id DESC").Limit(limit))
}

// Guest gives the one with an address, whom it makes if need be.
func (s *Store) Guest(ctx context.Context, address string) (*models.Guest, error) {
	secret := rand.Text()
	guest := &models.Guest{Address: address, Secret: secret, Digest: digestOf(secret)}
	if err := s.writeSealed(guest, s.with(ctx).Clauses(clause.OnConflict{DoNothing: true}).Create); err != nil {
		return nil, err
	}
	return oneUnsealed[models.Guest](s, s.with(ctx).Where("address = ?", address))
}

// GuestWithSecret finds the one whom a link was sent to.
func (s *Store) GuestWithSecret(ctx context.Context, secret string) (*models.Guest, error) {
	return oneUnsealed[models.Guest](s, s.with(ctx).Where("digest = ?", digestOf(secret)))
}

// SaveGuest stores whether one has declined. If they have, their waiting mail goes.
func (s *Store) SaveGuest(ctx context.Context, guest *models.Guest) error {
	if err := s.with(ctx).Select("declined").Updates(guest).Error; err != nil || !guest.Declined {
		return err
	}
	return s.with(ctx).Exec("DELETE FROM mails WHERE sent_at = 0 AND person_id IS NULL AND address = ?", guest.Address).Error
}

// DecliningGuests gives those of some addresses that have declined mail.
func (s *Store) DecliningGuests(ctx context.Context, addresses []string) (declining []string, err error) {
	err = s.with(ctx).Table("guests").Where("declined AND address IN ?", addresses).Pluck("address", &declining).Error
	return declining, err
}
