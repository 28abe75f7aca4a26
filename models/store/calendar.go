package store

import (
	"context"
	"encoding/json"

	"gorm.io/gorm"

	"github.com/berth-portal/berth/models"
)

// Stamp says how far the calendar has come, and how far the terms.
type Stamp struct {
	Version int64
	// Terms counts the changes to communities, contracts, quotas, logins and who is on the waiting list. Balances are not among them.
	Terms int64
	// Clock is the time of the last change.
	Clock models.Time
}

// LockCalendar takes the calendar lock until the transaction ends. It gives the
// version that the transaction will make, and a time no earlier than the last change's.
func (s *Store) LockCalendar(ctx context.Context, now models.Time) (r Stamp, err error) {
	var n numbers
	err = s.with(ctx).Raw(`UPDATE calendar SET version = version + 1, clock = CASE WHEN clock > ? THEN clock ELSE ? END
		RETURNING version, terms, clock, last_booking, last_hold`, now, now).Row().Scan(&r.Version, &r.Terms, &r.Clock, &n.booking, &n.hold)
	if err == nil && s.tx != nil {
		s.tx.numbers = &n
	}
	return r, err
}

// Lock takes the calendar lock without making a version. It is for what must take turns and changes
// no hold, such as claiming an address. It comes first in its transaction, so that no two wait for each other.
func (s *Store) Lock(ctx context.Context) error {
	if s.tx != nil && s.tx.numbers != nil {
		return nil
	}
	return s.with(ctx).Exec("UPDATE calendar SET version = version").Error
}

// Stamp gives that of the last committed change.
func (s *Store) Stamp(ctx context.Context) (Stamp, error) {
	return s.stamps.ask(ctx, s, struct{}{}, func(ctx context.Context, _ []struct{}) (map[struct{}]Stamp, error) {
		var r Stamp
		err := s.with(ctx).Raw("SELECT version, terms, clock FROM calendar").Row().Scan(&r.Version, &r.Terms, &r.Clock)
		return map[struct{}]Stamp{{}: r}, err
	})
}

// changingTerms starts a write to what Stamp.Terms counts.
func (s *Store) changingTerms(ctx context.Context) *gorm.DB {
	var err error
	if s.tx == nil || !s.tx.changedTerms {
		err = s.write(ctx, "UPDATE calendar SET terms = terms + 1")
	}
	if s.tx != nil {
		s.tx.changedTerms = true
	}
	query := s.with(ctx)
	_ = query.AddError(err) // Running it gives the error.
	return query
}

// ChangedTerms reports whether the transaction has changed any.
func (s *Store) ChangedTerms() bool { return s.tx.changedTerms }

// AppendChange records what a transaction under the lock did.
func (s *Store) AppendChange(ctx context.Context, change *models.Change) error {
	edits, err := json.Marshal(change.Edits)
	if err != nil {
		return err
	}
	posted, err := json.Marshal(change.Posted)
	if err != nil {
		return err
	}
	return s.write(ctx, "INSERT INTO changes (version, at, edits, posted, reload) VALUES (?, ?, ?, ?, ?)",
		change.Version, change.At, string(edits), string(posted), change.Reload)
}

// ChangesSince gives the changes after a version, oldest first.
func (s *Store) ChangesSince(ctx context.Context, version int64) ([]models.Change, error) {
	return all[models.Change](s.with(ctx).Where("version > ?", version).Order("version"))
}

// DeleteChangesBefore prunes old changes. A process that needed them loads the calendar anew.
func (s *Store) DeleteChangesBefore(ctx context.Context, t models.Time) error {
	return s.with(ctx).Exec("DELETE FROM changes WHERE at < ?", t).Error
}

// SetAhead stores how long from now a booking may start.
func (s *Store) SetAhead(ctx context.Context, ahead models.Seconds) error {
	return s.with(ctx).Exec("UPDATE calendar SET ahead = ?", ahead).Error
}

// SetUnit stores what the federation calls its credits.
func (s *Store) SetUnit(ctx context.Context, unit string) error {
	return s.with(ctx).Exec("UPDATE calendar SET unit = ?", unit).Error
}

// IsDemo reports whether the database belongs to the demo.
func (s *Store) IsDemo(ctx context.Context) (demo bool, err error) {
	err = s.with(ctx).Raw("SELECT demo FROM calendar").Row().Scan(&demo)
	return demo, err
}

// Inventory reads everything that can be booked.
func (s *Store) Inventory(ctx context.Context) (*models.Inventory, error) {
	sites, err := s.Sites(ctx)
	if err != nil {
		return nil, err
	}
	hosts, err := all[models.Host](s.with(ctx).Order("id"))
	if err != nil {
		return nil, err
	}
	pools, err := allUnsealed[models.Pool](s, s.with(ctx).Order("name"))
	if err != nil {
		return nil, err
	}
	if err := s.fillInRules(ctx, sites); err != nil {
		return nil, err
	}
	inv := models.NewInventory(sites, hosts, pools)
	if inv.Applications, err = all[models.Application](s.with(ctx).Order("name")); err != nil {
		return nil, err
	}
	if inv.Images, err = s.images(ctx); err != nil {
		return nil, err
	}
	if inv.Datasets, err = all[models.Dataset](s.with(ctx).Order("name")); err != nil {
		return nil, err
	}
	if err := s.with(ctx).Raw("SELECT COALESCE(ahead, ?), unit FROM calendar", inv.Ahead).Row().Scan(&inv.Ahead, &inv.Unit); err != nil {
		return nil, err
	}
	inv.Tiers, err = all[models.TierRules](s.with(ctx).Order("rank"))
	return inv, err
}
