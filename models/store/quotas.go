package store

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/berth-portal/berth/models"
)

// QuotasOn gives a community's own quota, its default, and one member's exception.
func (s *Store) QuotasOn(ctx context.Context, community, person models.ID) ([]models.Quota, error) {
	return all[models.Quota](s.with(ctx).Raw("SELECT * FROM quotas WHERE community_id = ? AND (person_id IS NULL OR person_id = ?)", community, person))
}

// QuotasOf gives all of a community's quotas.
func (s *Store) QuotasOf(ctx context.Context, community models.ID) ([]models.Quota, error) {
	return all[models.Quota](s.with(ctx).Where("community_id = ?", community).Order("id"))
}

// PutQuota replaces the quota at its level, or removes it if the new one has no limits.
func (s *Store) PutQuota(ctx context.Context, q models.Quota) error {
	err := s.changingTerms(ctx).Exec("DELETE FROM quotas WHERE community_id = ? AND level = ? AND COALESCE(person_id, 0) = ?",
		q.CommunityID, q.Level, int64(q.PersonID)).Error
	if err == nil && q.Level == models.MemberQuota && len(q.Each()) == 0 {
		// The default binds this member only from now, which is how the audit tells an excess from a breach.
		return s.with(ctx).Exec("UPDATE quotas SET set_at = ? WHERE community_id = ? AND level = ?", q.SetAt, q.CommunityID, models.DefaultQuota).Error
	}
	q.ID = 0
	if err != nil || len(q.Each()) == 0 {
		return err
	}
	return s.with(ctx).Create(&q).Error
}

// ContractUsers gives the members whom an admin chose for a contract.
func (s *Store) ContractUsers(ctx context.Context, contract models.ID) ([]models.ID, error) {
	var ids []models.ID
	err := s.with(ctx).Table("contract_users").Where("contract_id = ?", contract).Order("person_id").Pluck("person_id", &ids).Error
	return ids, err
}

// RestrictContract keeps a contract to some people, or opens it to every member.
func (s *Store) RestrictContract(ctx context.Context, contract models.ID, restricted bool, people []models.ID) error {
	if err := s.changingTerms(ctx).Exec("DELETE FROM contract_users WHERE contract_id = ?", contract).Error; err != nil {
		return err
	}
	for _, person := range people {
		if err := s.with(ctx).Exec("INSERT INTO contract_users (contract_id, person_id) VALUES (?, ?)", contract, person).Error; err != nil {
			return err
		}
	}
	return s.with(ctx).Exec("UPDATE contracts SET restricted = ? WHERE id = ?", restricted, contract).Error
}

const usesInChunk = 4096

// UsesSince gives what quotas count of the bookings that are open, or ended after a time.
// It reads by hand since a process loads them all as it starts.
func (s *Store) UsesSince(ctx context.Context, t models.Time) ([]models.Use, error) {
	rows, err := s.with(ctx).Raw(`SELECT id, community_id, owner_id, contract_id, starts_at, ends_at, started_at, ended_at, cores, gpus, pools,
		cost, COALESCE(renewal_id, 0), renewal_above, application, each_member
		FROM bookings WHERE inside_id IS NULL AND (ended_at = 0 OR (ended_at >= ? OR ends_at > ?) AND (started_at <> 0 OR cost > 0))`, t, t).Rows()
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	// Growing one slice to a million would copy them five times over.
	var full [][]models.Use
	var uses []models.Use
	var b models.Booking
	for rows.Next() {
		var pools, each []byte
		err := rows.Scan((*int64)(&b.ID), (*int64)(&b.CommunityID), (*int64)(&b.OwnerID), (*int64)(&b.ContractID), (*int64)(&b.Start), (*int64)(&b.End),
			(*int64)(&b.StartedAt), (*int64)(&b.EndedAt), &b.Cores, &b.GPUs, &pools, (*int64)(&b.Cost), (*int64)(&b.RenewalID), (*int64)(&b.RenewalAbove),
			&b.Application, &each)
		b.Pools, b.Each = nil, nil
		if err == nil && each != nil {
			err = json.Unmarshal(each, &b.Each)
		}
		if err == nil && len(pools) > len("{}") {
			err = json.Unmarshal(pools, &b.Pools)
		}
		if err != nil {
			return nil, err
		}
		if len(uses) == usesInChunk {
			full, uses = append(full, uses), make([]models.Use, 0, usesInChunk)
		}
		uses = append(uses, *b.Use())
	}
	return slices.Concat(append(full, uses)...), rows.Err()
}

// AddressesWithQuotas gives those of the people who have an exception in a community.
func (s *Store) AddressesWithQuotas(ctx context.Context, community models.ID) (map[models.ID]string, error) {
	people, err := all[models.Person](s.with(ctx).Select("id, email").Where("id IN (SELECT person_id FROM quotas WHERE community_id = ?)", community))
	emails := make(map[models.ID]string, len(people))
	for _, person := range people {
		emails[person.ID] = person.Email
	}
	return emails, err
}
