package store

import (
	"context"
	"errors"
	"fmt"

	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// Person finds one by their ID.
func (s *Store) Person(ctx context.Context, id models.ID) (*models.Person, error) {
	return one[models.Person](s.with(ctx).Where("id = ?", id))
}

// PersonKnownAs finds whoever has signed in as that subject of that issuer.
func (s *Store) PersonKnownAs(ctx context.Context, issuer, subject string) (*models.Person, error) {
	return one[models.Person](s.with(ctx).Where("issuer = ? AND subject = ? AND subject <> ''", issuer, subject))
}

// PersonHolding finds whoever has that verified address, or its placeholder.
// The address must come from models.ParseEmail.
func (s *Store) PersonHolding(ctx context.Context, email string) (*models.Person, error) {
	return one[models.Person](s.with(ctx).Where("email = ? AND email <> ''", email))
}

// PersonByEmail gives whoever has that verified address, or else its
// placeholder, which it makes if need be.
func (s *Store) PersonByEmail(ctx context.Context, email string) (*models.Person, error) {
	email, err := models.ParseEmail(email)
	if err != nil {
		return nil, models.InvalidField("email", "%v", err)
	}
	person, err := s.PersonHolding(ctx, email)
	if !errors.Is(err, models.ErrNotFound) {
		return person, err
	}
	// Another process may be making the same placeholder.
	if err := s.with(ctx).Clauses(clause.OnConflict{DoNothing: true}).Create(&models.Person{Email: email}).Error; err != nil {
		return nil, err
	}
	return s.PersonHolding(ctx, email)
}

// SavePerson creates or updates a person.
func (s *Store) SavePerson(ctx context.Context, person *models.Person) error {
	return s.with(ctx).Save(person).Error
}

// Actor gives a person with their roles, those that have ended included.
func (s *Store) Actor(ctx context.Context, id models.ID) (models.Actor, error) {
	person, err := s.Person(ctx, id)
	if err != nil {
		return models.Actor{}, err
	}
	grants, err := all[models.Grant](s.with(ctx).Raw(`SELECT g.*, COALESCE(e.ends_at, 0) AS ends FROM grants g
		LEFT JOIN membership_ends e USING (person_id, community_id) WHERE g.person_id = ? ORDER BY g.id`, id))
	return models.Actor{Person: *person, Grants: grants}, err
}

// SetTimeZone changes a person's time zone, and nothing else of theirs.
func (s *Store) SetTimeZone(ctx context.Context, person models.ID, zone string) error {
	return s.with(ctx).Exec("UPDATE people SET time_zone = ? WHERE id = ?", zone, person).Error
}

// personColumns lists every column that refers to a person, as table and column.
func personColumns() [][2]string {
	return [][2]string{
		{"grants", "person_id"}, {"credentials", "person_id"}, {"feeds", "person_id"}, {"ssh_keys", "person_id"},
		{"bookings", "owner_id"}, {"bookings", "offered_to_id"}, {"member_totals", "person_id"}, {"workflows", "owner_id"}, {"maintenances", "created_by"}, {"events", "person_id"},
		{"quotas", "person_id"}, {"contract_users", "person_id"}, {"membership_ends", "person_id"},
		{"images", "owner_id"}, {"image_versions", "person_id"}, {"fetches", "person_id"}, {"replays", "person_id"},
		{"companions", "person_id"}, {"set_ups", "person_id"}, {"site_logins", "person_id"},
		{"waits", "person_id"}, {"notices", "person_id"}, {"notice_choices", "person_id"}, {"mails", "person_id"}, {"participants", "person_id"},
		{"outside_uses", "person_id"}, {"trainings", "person_id"}, {"join_requests", "person_id"},
	}
}

// MergePerson hands all that one person has to another, and deletes the first.
func (s *Store) MergePerson(ctx context.Context, from, into models.ID) error {
	if err := s.recountBookings(ctx, from, into); err != nil {
		return err
	}
	// What both have would break a unique index, so the first statements drop one copy.
	statements := []string{
		`INSERT INTO member_totals SELECT contract_id, month, CAST(@into AS BIGINT), used FROM member_totals WHERE person_id = @from
			ON CONFLICT (contract_id, month, person_id) DO UPDATE SET used = member_totals.used + excluded.used`,
		`DELETE FROM member_totals WHERE person_id = @from`,
		`INSERT INTO outside_uses SELECT day, contract_id, CAST(@into AS BIGINT), cost, core_time FROM outside_uses WHERE person_id = @from ` + addToOutsideUse,
		`DELETE FROM outside_uses WHERE person_id = @from`,
		`DELETE FROM companions WHERE person_id = @from AND booking_id IN (SELECT booking_id FROM companions WHERE person_id = @into)`,
		`DELETE FROM trainings WHERE person_id = @into AND pool_id IN (SELECT pool_id FROM trainings newer WHERE person_id = @from AND newer.recorded_at > trainings.recorded_at)`,
		`DELETE FROM trainings WHERE person_id = @from AND pool_id IN (SELECT pool_id FROM trainings WHERE person_id = @into)`,
		`DELETE FROM join_requests WHERE person_id = @from AND community_id IN (SELECT community_id FROM join_requests WHERE person_id = @into)`,
		`DELETE FROM notice_choices WHERE person_id = @from AND kind IN (SELECT kind FROM notice_choices WHERE person_id = @into)`,
		`DELETE FROM site_logins WHERE person_id = @from AND site_id IN (SELECT site_id FROM site_logins WHERE person_id = @into)`,
		`DELETE FROM grants WHERE person_id = @from AND EXISTS (SELECT 1 FROM grants kept
			WHERE kept.person_id = @into AND kept.role = grants.role AND kept.source = grants.source
			AND kept.community_id IS NOT DISTINCT FROM grants.community_id AND kept.site_id IS NOT DISTINCT FROM grants.site_id)`,
		`UPDATE bookings SET idempotency_key = '' WHERE owner_id = @from
			AND idempotency_key IN (SELECT idempotency_key FROM bookings WHERE owner_id = @into)`,
		`UPDATE workflows SET idempotency_key = '' WHERE owner_id = @from
			AND idempotency_key IN (SELECT idempotency_key FROM workflows WHERE owner_id = @into)`,
		`DELETE FROM ssh_keys WHERE person_id = @from AND fingerprint IN (SELECT fingerprint FROM ssh_keys WHERE person_id = @into)`,
		`DELETE FROM quotas WHERE person_id = @from AND community_id IN (SELECT community_id FROM quotas WHERE person_id = @into)`,
		`DELETE FROM membership_ends WHERE person_id = @from AND community_id IN (SELECT community_id FROM membership_ends WHERE person_id = @into)`,
		`DELETE FROM contract_users WHERE person_id = @from AND contract_id IN (SELECT contract_id FROM contract_users WHERE person_id = @into)`,
	}
	for _, c := range personColumns() {
		statements = append(statements, fmt.Sprintf("UPDATE %s SET %[2]s = @into WHERE %[2]s = @from", c[0], c[1]))
	}
	for _, statement := range append(statements, "DELETE FROM people WHERE id = @from") {
		if err := s.changingTerms(ctx).Exec(statement, map[string]any{"from": from, "into": into}).Error; err != nil {
			return err
		}
	}
	return nil
}

// recountBookings has every process count one person's bookings and outside jobs against another's quotas.
func (s *Store) recountBookings(ctx context.Context, from, into models.ID) error {
	owned, err := all[models.Booking](s.with(ctx).Where("owner_id = ?", from).Order("id"))
	if err != nil {
		return err
	}
	outside, err := s.movedOutsideUses(ctx, from, into)
	if err != nil || len(owned)+len(outside) == 0 {
		return err
	}
	locked, err := s.LockCalendar(ctx, 0)
	if err != nil {
		return err
	}
	change := &models.Change{Version: locked.Version, At: locked.Clock, Edits: []models.Edit{{Outside: outside}}}
	for _, b := range owned {
		was := b.Use()
		b.OwnerID = into
		change.Edits = append(change.Edits, models.Edit{Uncount: was, Count: b.Use()})
	}
	return s.AppendChange(ctx, change)
}
