package store

import (
	"context"

	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// AddJoinLink stores a new link, and gives it its ID.
func (s *Store) AddJoinLink(ctx context.Context, link *models.JoinLink) error {
	link.Digest = digestOf(link.Secret)
	return s.writeSealed(link, s.with(ctx).Create)
}

// JoinLinks lists a community's, the latest first.
func (s *Store) JoinLinks(ctx context.Context, community models.ID) ([]models.JoinLink, error) {
	return allUnsealed[models.JoinLink](s, s.with(ctx).Where("community_id = ?", community).Order("id DESC"))
}

// JoinLinkWithSecret finds the link at an address.
func (s *Store) JoinLinkWithSecret(ctx context.Context, secret string) (*models.JoinLink, error) {
	return oneUnsealed[models.JoinLink](s, s.with(ctx).Where("digest = ?", digestOf(secret)))
}

// UseJoinLink counts one more who has joined through it.
func (s *Store) UseJoinLink(ctx context.Context, id models.ID) error {
	return s.with(ctx).Exec("UPDATE join_links SET used = used + 1 WHERE id = ?", id).Error
}

// DeleteJoinLink reports whether the community had it.
func (s *Store) DeleteJoinLink(ctx context.Context, community, id models.ID) (bool, error) {
	result := s.with(ctx).Exec("DELETE FROM join_links WHERE id = ? AND community_id = ?", id, community)
	return result.RowsAffected > 0, result.Error
}

// PutJoinRequest stores one, in place of the person's last to that community.
func (s *Store) PutJoinRequest(ctx context.Context, r models.JoinRequest) error {
	return s.with(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&r).Error
}

// JoinRequestsOf lists a person's, declined or not.
func (s *Store) JoinRequestsOf(ctx context.Context, person models.ID) ([]models.JoinRequest, error) {
	return all[models.JoinRequest](s.with(ctx).Where("person_id = ?", person).Order("asked_at"))
}

// JoinRequestsTo lists those that a community has yet to answer, the oldest first.
func (s *Store) JoinRequestsTo(ctx context.Context, community models.ID) ([]models.JoinRequest, error) {
	rows, err := all[struct {
		models.JoinRequest
		Asker models.Person `gorm:"embedded"`
	}](s.with(ctx).Raw(`SELECT r.*, p.* FROM join_requests r JOIN people p ON p.id = r.person_id
		WHERE r.community_id = ? AND NOT r.declined ORDER BY r.asked_at, p.id`, community))
	requests := make([]models.JoinRequest, len(rows))
	for i, row := range rows {
		requests[i] = row.JoinRequest
		requests[i].Person = row.Asker
	}
	return requests, err
}

// DeleteJoinRequest is for someone who has become a member.
func (s *Store) DeleteJoinRequest(ctx context.Context, community, person models.ID) error {
	return s.with(ctx).Exec("DELETE FROM join_requests WHERE community_id = ? AND person_id = ?", community, person).Error
}

// DeleteOldJoining prunes the links that expired, and the requests that were made, before a time.
func (s *Store) DeleteOldJoining(ctx context.Context, before models.Time) error {
	if err := s.with(ctx).Exec("DELETE FROM join_links WHERE expires < ?", before).Error; err != nil {
		return err
	}
	return s.with(ctx).Exec("DELETE FROM join_requests WHERE asked_at < ?", before).Error
}

// CloseJoining deletes all of a community's links and requests.
func (s *Store) CloseJoining(ctx context.Context, community models.ID) error {
	if err := s.with(ctx).Exec("DELETE FROM join_links WHERE community_id = ?", community).Error; err != nil {
		return err
	}
	return s.with(ctx).Exec("DELETE FROM join_requests WHERE community_id = ?", community).Error
}
