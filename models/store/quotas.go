package store

import (
	"context"
	"encoding/json"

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
	err := s.with(ctx).Exec("DELETE FROM quotas WHERE community_id = ? AND level = ? AND COALESCE(person_id, 0) = ?",
		q.CommunityID, q.Level, int64(q.PersonID)).Error
	if err == nil && q.Level == models.MemberQuota && len(q.Each()) == 0 {
		// The default binds this member only from now, which is how the audit tells an excess from a breach.
		return s.with(ctx).Exec("UPDATE quotas SET set_at = ? WHERE community_id = ? AND level = ?", q.SetAt, q.CommunityID, models.DefaultQuota).Error
	}
	if q.ID = 0; err != nil || len(q.Each()) == 0 {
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
	if err := s.with(ctx).Exec("DELETE FROM contract_users WHERE contract_id = ?", contract).Error; err != nil {
		return err
	}
	for _, person := range people {
		if err := s.with(ctx).Exec("INSERT INTO contract_users (contract_id, person_id) VALUES (?, ?)", contract, person).Error; err != nil {
			return err
		}
	}
	return s.with(ctx).Exec("UPDATE contracts SET restricted = ? WHERE id = ?", restricted, contract).Error
}

// UsesSince gives what quotas count of the bookings that end after a time. It
// agrees with models.Booking.Use, and reads by hand since a process loads them all as it starts.
func (s *Store) UsesSince(ctx context.Context, t models.Time) ([]models.Use, error) {
	rows, err := s.with(ctx).Raw(`SELECT id, community_id, owner_id, contract_id, starts_at, ends_at, cores, gpus, pools, cost
		FROM bookings WHERE ends_at > ? AND starts_at > 0 AND (started_at <> 0 OR ended_at = 0)`, t).Rows()
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var uses []models.Use
	for rows.Next() {
		uses = append(uses, models.Use{})
		u := &uses[len(uses)-1]
		var pools []byte
		err := rows.Scan((*int64)(&u.BookingID), (*int64)(&u.CommunityID), (*int64)(&u.PersonID), (*int64)(&u.ContractID), (*int64)(&u.Start), (*int64)(&u.End),
			&u.Cores, &u.GPUs, &pools, (*int64)(&u.Cost))
		if err == nil && len(pools) > len("{}") {
			err = json.Unmarshal(pools, &u.Pools)
		}
		if err != nil {
			return nil, err
		}
	}
	return uses, rows.Err()
}
