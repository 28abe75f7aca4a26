package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// Rows is everything that the promises about capacity and money speak of, just as it is stored.
type Rows struct {
	Sites     []models.Site
	Hosts     []models.Host
	Pools     []models.Pool
	Contracts []models.Contract
	Lowerings []models.Lowering
	// Bookings have only what they asked for, whose they are, their times, state and cost; and once final, their terms.
	Bookings     []models.Booking
	Holds        []models.Hold
	Ledger       []models.LedgerEntry
	Totals       []models.LedgerTotal
	MemberTotals []models.MemberTotal
	OutsideUses  []models.OutsideUse
	Verdicts     []models.Verdict
	Outages      []models.Outage
	Quotas       []models.Quota
	// Communities and People give the names of whom a quota binds.
	Communities []models.Community
	People      []models.Person
	// Stepped are the bookings that have a step.
	Stepped []models.ID
}

// AllRows reads the whole book as it was at one instant, and blocks no writer.
func (s *Store) AllRows(ctx context.Context) (*Rows, error) {
	var r Rows
	err := s.View(ctx, func(tx *Store) (err error) {
		for _, table := range []any{&r.Sites, &r.Hosts, &r.Pools, &r.Contracts, &r.Lowerings, &r.Ledger, &r.Outages, &r.Communities, &r.People} {
			if err := tx.with(ctx).Order("id").Find(table).Error; err != nil {
				return err
			}
		}
		for name, table := range map[string]any{"ledger_totals": &r.Totals, "member_totals": &r.MemberTotals, "outside_uses": &r.OutsideUses, "verdicts": &r.Verdicts, "quotas": &r.Quotas} {
			if err := tx.with(ctx).Table(name).Order("1").Find(table).Error; err != nil {
				return err
			}
		}
		columns := `id, owner_id, community_id, contract_id, state, starts_at, ends_at, parts, pools, cores, gpus, cost, fee, renewal_id, booked_at, started_at, ended_at, eager,
			CASE WHEN ended_at > 0 THEN items END AS items, CASE WHEN ended_at > 0 THEN guarantees END AS guarantees, delivery, moved, run_of, each_member, inside_id, check_in`
		if r.Bookings, err = all[models.Booking](tx.with(ctx).Select(columns).Order("id")); err != nil {
			return err
		}
		if r.Holds, err = scanHolds(tx.with(ctx).Order("id")); err != nil {
			return err
		}
		return tx.with(ctx).Table("steps").Where("booking_id IS NOT NULL").Pluck("booking_id", &r.Stepped).Error
	})
	return &r, err
}
