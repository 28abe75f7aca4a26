package store

import (
	"context"
	"database/sql"

	"github.com/berth-portal/berth/models"
)

// CreateCredential stores a new login or token.
func (s *Store) CreateCredential(ctx context.Context, credential *models.Credential) error {
	return s.with(ctx).Create(credential).Error
}

// Bearer is who holds a credential, and when they last used it.
type Bearer struct {
	Actor        models.Actor
	CredentialID models.ID
	UsedAt       models.Time
}

// Bearer finds who holds a credential that has not expired. Every request asks
// this, so it is one query, with a row for each role.
func (s *Store) Bearer(ctx context.Context, kind models.CredentialKind, digest string, now models.Time) (*Bearer, error) {
	rows, err := s.with(ctx).Raw(`SELECT c.id, c.used_at, p.id, p.issuer, p.subject, p.email, p.name, p.time_zone,
			COALESCE(g.id, 0), COALESCE(g.role, ''), COALESCE(g.community_id, 0), COALESCE(g.site_id, 0), COALESCE(g.source, ''),
			COALESCE(g.lapses_at, 0), COALESCE(e.ends_at, 0)
		FROM credentials c JOIN people p ON p.id = c.person_id LEFT JOIN grants g ON g.person_id = p.id
		LEFT JOIN membership_ends e ON e.person_id = p.id AND e.community_id = g.community_id
		WHERE c.digest = ? AND c.kind = ? AND c.expires_at > ? AND NOT p.suspended ORDER BY g.id`, digest, kind, now).Rows()
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var bearer Bearer
	for rows.Next() {
		if err := bearer.scan(rows); err != nil {
			return nil, err
		}
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	if bearer.CredentialID == 0 {
		return nil, models.ErrNotFound
	}
	return &bearer, nil
}

func (b *Bearer) scan(row *sql.Rows) error {
	p := &b.Actor.Person
	var g models.Grant
	err := row.Scan(&b.CredentialID, &b.UsedAt, &p.ID, &p.Issuer, &p.Subject, &p.Email, &p.Name, &p.TimeZone,
		&g.ID, &g.Role, &g.CommunityID, &g.SiteID, &g.Source, &g.LapsesAt, &g.Ends)
	if g.ID != 0 {
		g.PersonID = p.ID
		b.Actor.Grants = append(b.Actor.Grants, g)
	}
	return err
}

// NoteUse records when a credential was last used.
func (s *Store) NoteUse(ctx context.Context, credential models.ID, now models.Time) error {
	return s.with(ctx).Exec("UPDATE credentials SET used_at = ? WHERE id = ?", now, credential).Error
}

// TokensOf lists a person's tokens that have not expired, newest first.
func (s *Store) TokensOf(ctx context.Context, person models.ID, now models.Time) ([]models.Credential, error) {
	return all[models.Credential](s.with(ctx).
		Where("person_id = ? AND kind = ? AND expires_at > ?", person, models.Token, now).Order("id DESC"))
}

// DeleteCredential ends a login or a token, if it still exists.
func (s *Store) DeleteCredential(ctx context.Context, kind models.CredentialKind, digest string) error {
	return s.with(ctx).Exec("DELETE FROM credentials WHERE kind = ? AND digest = ?", kind, digest).Error
}

// DeleteExpiredCredentials prunes those that no longer open anything.
func (s *Store) DeleteExpiredCredentials(ctx context.Context, now models.Time) error {
	return s.with(ctx).Exec("DELETE FROM credentials WHERE expires_at <= ?", now).Error
}
