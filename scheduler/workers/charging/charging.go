// Package charging charges contracts for the jobs that members submit to a cluster themselves. It reads
// the jobs that have ended, and posts each run once. It knows Slurm only as a site.Accountant.
package charging

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// overlap is how far each reading goes back over the last, for clocks that differ and records that come late.
	overlap = 5 * models.Minute
	// longestReading has a backlog read piece by piece.
	longestReading = 6 * models.Hour
	// runsAtOnce bounds the time under the calendar lock.
	runsAtOnce  = 500
	siteTimeout = 2 * time.Minute
)

// Service charges for outside jobs.
type Service struct {
	Store      *store.Store
	Calendar   *calendar.Calendar
	Accountant site.Accountant
	// Follow is the duty models.DutyFollow.
	Follow func(ctx context.Context, siteID models.ID) (models.Time, error)
}

// Run is the duty models.DutyCharge.
func (s *Service) Run(ctx context.Context, siteID models.ID) (next models.Time, _ error) {
	reading, err := s.Store.JobReading(ctx, siteID)
	if errors.Is(err, models.ErrNotFound) {
		return models.Forever, nil
	}
	if err != nil {
		return 0, err
	}
	snapshot, err := s.Calendar.Snapshot(ctx)
	if err != nil {
		return 0, err
	}
	at, now := snapshot.Inventory.Site(siteID), s.Calendar.Now()
	next = now.Add(at.Settings.Slurm.RulesEvery())
	if at.Rules == nil {
		return now.Add(at.Settings.Slurm.Poll()), nil
	}
	if err := s.checkAccounting(ctx, at); err != nil {
		return next, err
	}
	if at.Settings.Slurm.FollowAccounts && now > reading.ReadUntil.Add(at.Settings.Slurm.RulesEvery()+overlap) {
		if known, err := s.learnNewcomers(ctx, at, now); !known {
			return next, err
		}
	}
	window := models.Span{Start: reading.ReadUntil.Add(-overlap), End: min(now, reading.ReadUntil.Add(longestReading))}
	advanced, err := s.chargeEnded(ctx, snapshot.Inventory, at, *reading, window)
	if advanced && window.End < now {
		return s.Calendar.Now(), err
	}
	return next, err
}

// checkAccounting spares a database that is down. It also keeps a reading that shows only Berth's own jobs from passing for a whole one.
func (s *Service) checkAccounting(ctx context.Context, at *models.Site) error {
	if !at.Rules.HasAccounting {
		return fmt.Errorf("%s has no accounting database, so its jobs cannot be read; remove slurm.charge_outside_jobs", at.Name)
	}
	rules, err := s.Store.RulesReading(ctx, at.ID)
	if err == nil && rules.Problem != "" {
		return fmt.Errorf("outside jobs will be charged once the accounting database can be read: %s", rules.Problem)
	}
	return err
}

// learnNewcomers has following catch up first after an outage, or the jobs of those who joined meanwhile would be nobody's.
func (s *Service) learnNewcomers(ctx context.Context, at *models.Site, now models.Time) (known bool, _ error) {
	rules, err := s.Store.RulesReading(ctx, at.ID)
	if err != nil || now > rules.ReadAt.Add(at.Settings.Slurm.RulesEvery()+overlap) {
		return false, err
	}
	_, err = s.Follow(ctx, at.ID)
	return err == nil, err
}

// chargeEnded reports whether the window is done with. It is not while the database may lack some of its jobs.
func (s *Service) chargeEnded(ctx context.Context, inv *models.Inventory, at *models.Site, reading models.JobReading, window models.Span) (advanced bool, _ error) {
	limited, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	// This is asked first, so that whatever had ended by then is in the reading.
	lags, lagErr := s.Accountant.AccountingLags(limited, *at)
	var runs []site.Run
	if accounts := slices.Compact(slices.Sorted(maps.Values(at.Settings.Slurm.Jobs.Accounts))); accounts != nil {
		var err error
		if runs, err = s.Accountant.EndedRuns(limited, *at, accounts, window); err != nil {
			return false, err
		}
	}
	charges, err := s.chargesFor(ctx, inv, at, reading.Since, runs)
	if err != nil {
		return false, err
	}
	for some := range slices.Chunk(charges, runsAtOnce) {
		if err := s.post(ctx, at, reading, some); err != nil {
			return false, err
		}
	}
	if lags || lagErr != nil {
		return false, lagErr
	}
	// Under the lock, so that no other worker is between its check of the reading and its look at the runs that are forgotten here.
	err = s.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.Lock(ctx); err != nil {
			return err
		}
		return tx.AdvanceJobReading(ctx, at.ID, window.End, window.End.Add(-overlap))
	})
	return err == nil, err
}
