package reservations

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// accountingTimeout is short, since the first pass at a site waits for it.
const accountingTimeout = 20 * time.Second

// ReadRules is the duty models.DutyRules. It is apart from the pass, so that an accounting database which hangs delays no reservation.
func (s *Service) ReadRules(ctx context.Context, siteID models.ID) (next models.Time, err error) {
	snapshot, err := s.Calendar.Snapshot(ctx)
	if err != nil {
		return 0, err
	}
	at := snapshot.Inventory.Site(siteID)
	if !at.Driver.MakesReservations() {
		return models.Forever, s.Store.Transaction(ctx, func(tx *store.Store) error { return tx.ForgetClusterRules(ctx, siteID) })
	}
	digest, err := s.learnRules(ctx, at)
	if err == nil {
		err = s.checkBookings(ctx, siteID, digest)
	}
	return s.Calendar.Now().Add(at.Settings.Slurm.RulesEvery()), err
}

// learnRules reads a cluster's rules, and stores them if they have changed. It gives a digest of all that decides what its bookings may run.
func (s *Service) learnRules(ctx context.Context, at *models.Site) (digest string, _ error) {
	logins, err := s.Store.LoginNamesAt(ctx, at.ID)
	if err != nil {
		return "", err
	}
	limited, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	rules, err := s.Reserver.Rules(limited, *at, slices.Compact(slices.Sorted(maps.Values(logins))))
	if err != nil {
		return "", err
	}
	problem := errors.Join(s.readAccounting(ctx, at, rules), keepLogins(at.Rules, rules))
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if !sameJSON(rules, at.Rules) {
		if err := s.saveRules(ctx, at, rules); err != nil {
			return "", err
		}
	}
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode([]any{rules, logins, at.Settings}); err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), s.Store.Transaction(ctx, func(tx *store.Store) error {
		if problem != nil {
			return tx.NoteAccountingProblem(ctx, at.ID, clipped(problem.Error()))
		}
		if at.Settings.Slurm.FollowAccounts {
			if err := tx.WakeSiteDuty(ctx, at, models.DutyFollow, s.Calendar.Now()); err != nil {
				return err
			}
		}
		return tx.NoteRulesRead(ctx, at.ID, s.Calendar.Now())
	})
}

// readAccounting falls back on what was last read.
func (s *Service) readAccounting(ctx context.Context, at *models.Site, rules *models.ClusterRules) (problem error) {
	if !rules.HasAccounting {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, accountingTimeout)
	defer cancel()
	rules.Accounting, problem = s.Reserver.Accounting(ctx, *at, rules.Name)
	if problem != nil && at.Rules != nil && at.Rules.Name == rules.Name {
		rules.Accounting = at.Rules.Accounting
	}
	return problem
}

// keepLogins falls back on what was last read if most logins seem to have gone. A directory that is away answers just as it does for a login that it lacks.
func keepLogins(last, rules *models.ClusterRules) (problem error) {
	if last == nil {
		return nil
	}
	var gone, left int
	for login, isKnown := range rules.Known {
		if last.Known[login] && isKnown {
			left++
		} else if last.Known[login] && !hasLeft(rules.Accounting, login) {
			gone++
		}
	}
	if gone <= left {
		return nil
	}
	for login := range rules.Known {
		rules.Known[login] = rules.Known[login] || last.Known[login]
	}
	rules.Groups = last.Groups
	return fmt.Errorf("getent no longer finds %d of %d logins, so the directory of Unix accounts seems to be away; if they are really gone, remove them from the site's logins", gone, gone+left)
}

// hasLeft reports whether followed accounts agree that a login is gone. Following waits for a reading with no problem, so it could never remove one that counted as a fault.
func hasLeft(accounting *models.Accounting, login string) bool {
	if accounting == nil || !accounting.HasCoordinators {
		return false
	}
	_, present := accounting.Users[login]
	return !present
}

// sameJSON compares what has been read with what has been stored, in which an empty list has become none.
func sameJSON(a, b any) bool {
	first, firstErr := json.Marshal(a)
	second, secondErr := json.Marshal(b)
	return firstErr == nil && secondErr == nil && bytes.Equal(first, second)
}

func (s *Service) saveRules(ctx context.Context, at *models.Site, rules *models.ClusterRules) error {
	return s.Calendar.Write(ctx, func(tx *calendar.Tx) error {
		tx.InventoryChanged()
		if err := tx.SaveClusterRules(ctx, at.ID, rules); err != nil {
			return err
		}
		if err := tx.WakeSiteDuty(ctx, at, models.DutyReserve, tx.Now); err != nil {
			return err
		}
		return tx.RoomFreed(ctx, tx.Now)
	})
}

// askForRules wakes the reading of the rules if the pass has seen that they are out of date, or has read them without checking the bookings.
func (p *pass) askForRules(ctx context.Context) error {
	rules := p.site.Rules
	if rules == nil || p.cluster.Nodes == nil {
		return nil
	}
	hasNewLogin := false
	for _, login := range p.logins {
		_, asked := rules.Known[login]
		hasNewLogin = hasNewLogin || !asked
	}
	if !p.readRules && !hasNewLogin && sameJSON(p.cluster.Partitions, rules.Partitions) {
		return nil
	}
	return p.Store.Transaction(ctx, func(tx *store.Store) error { return tx.WakeSiteDuty(ctx, p.site, models.DutyRules, p.Calendar.Now()) })
}
