package store

import (
	"context"
	"slices"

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

	kind      models.CredentialKind
	expiresAt models.Time
}

// Bearer finds who holds a credential that has not expired.
func (s *Store) Bearer(ctx context.Context, kind models.CredentialKind, digest string, now models.Time) (*Bearer, error) {
	shared, err := s.bearers.ask(ctx, s, digest, s.bearersOf)
	if err != nil {
		return nil, err
	}
	if shared == nil || shared.kind != kind || shared.expiresAt <= now {
		return nil, models.ErrNotFound
	}
	bearer := *shared
	bearer.Actor.Grants = slices.Clone(shared.Actor.Grants)
	return &bearer, nil
}

// bearersOf is one query, with a row for each role, since every request asks it.
func (s *Store) bearersOf(ctx context.Context, digests []string) (map[string]*Bearer, error) {
	rows, err := s.with(ctx).Raw(`SELECT c.digest, c.kind, c.expires_at, c.id, c.used_at, c.read_only, COALESCE(c.community_id, 0), p.id, p.issuer, p.subject, p.email, p.name, p.time_zone,
			COALESCE(g.id, 0), COALESCE(g.role, ''), COALESCE(g.community_id, 0), COALESCE(g.site_id, 0), COALESCE(g.source, ''),
			COALESCE(g.lapses_at, 0), COALESCE(e.ends_at, 0)
		FROM credentials c JOIN people p ON p.id = c.person_id LEFT JOIN grants g ON g.person_id = p.id
		LEFT JOIN membership_ends e ON e.person_id = p.id AND e.community_id = g.community_id
		WHERE c.digest IN ? AND NOT p.suspended ORDER BY g.id`, digests).Rows()
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	bearers := map[string]*Bearer{}
	for rows.Next() {
		var digest string
		var b Bearer
		var g models.Grant
		p := &b.Actor.Person
		err := rows.Scan(&digest, &b.kind, &b.expiresAt, &b.CredentialID, &b.UsedAt, &b.Actor.Proof.ReadOnly, &b.Actor.Proof.CommunityID, &p.ID, &p.Issuer, &p.Subject, &p.Email, &p.Name, &p.TimeZone,
			&g.ID, &g.Role, &g.CommunityID, &g.SiteID, &g.Source, &g.LapsesAt, &g.Ends)
		if err != nil {
			return nil, err
		}
		if bearers[digest] == nil {
			bearers[digest] = &b
		}
		if g.ID != 0 {
			actor := &bearers[digest].Actor
			g.PersonID = p.ID
			actor.Grants = append(actor.Grants, g)
		}
	}
	return bearers, rows.Err()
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
