package accounts

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// changesAtOnce bounds the time under the calendar lock.
	changesAtOnce = 1000
	siteTimeout   = time.Minute
)

// Service has memberships follow clusters' accounts.
type Service struct {
	Store      *store.Store
	Calendar   *calendar.Calendar
	Accountant site.Accountant
}

// follower compares one site's accounts with what is stored.
type follower struct {
	store   *store.Store
	site    *models.Site
	holders map[string]Holders
	logins  []models.SiteLogin
}

// change is one thing that must be written for the two to agree.
type change func(context.Context, *edit.Edit) error

// stage finds the changes of one kind, and writes nothing.
type stage func(context.Context, *follower) ([]change, error)

// Follow is the duty models.DutyFollow, which each whole reading of the accounts wakes.
func (s *Service) Follow(ctx context.Context, siteID models.ID) (next models.Time, _ error) {
	f, err := s.begin(ctx, siteID)
	if f == nil {
		return models.Forever, err
	}
	// A database that has been emptied, or is not yet restored, would take everyone's roles away.
	if len(f.site.Rules.Accounting.Users) <= 1 {
		return models.Forever, fmt.Errorf("sacctmgr lists no user of %s but root, so memberships stay as they are", f.site.Name)
	}
	newcomers, lookErr := s.newcomers(ctx, f)
	// Roles go by logins, so those are the first to come and the last to go.
	for _, find := range []stage{newcomers.logins, newAccounts, roles, formerLogins} {
		if err := s.settle(ctx, siteID, find); err != nil {
			return models.Forever, err
		}
	}
	return models.Forever, lookErr
}

func (s *Service) begin(ctx context.Context, siteID models.ID) (*follower, error) {
	snapshot, err := s.Calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return newFollower(ctx, s.Store, snapshot.Inventory.Site(siteID))
}

// newFollower gives nil unless the site follows its accounts, and the last reading of them was whole.
func newFollower(ctx context.Context, st *store.Store, at *models.Site) (*follower, error) {
	if !at.Settings.Slurm.FollowAccounts || at.Rules == nil || at.Rules.Accounting == nil || !at.Rules.Accounting.HasCoordinators {
		return nil, nil
	}
	reading, err := st.RulesReading(ctx, at.ID)
	if err != nil || reading.Problem != "" {
		return nil, err
	}
	logins, err := st.LoginsAt(ctx, at.ID)
	if err != nil {
		return nil, err
	}
	return &follower{store: st, site: at, holders: HoldersOf(at.Rules.Accounting), logins: logins}, nil
}

// settle makes a stage's changes. Nearly always there are none, which can be seen without the lock.
func (s *Service) settle(ctx context.Context, siteID models.ID, find stage) error {
	f, err := s.begin(ctx, siteID)
	if f == nil {
		return err
	}
	changes, err := find(ctx, f)
	for left := len(changes); left > 0 && err == nil; left -= changesAtOnce {
		_, err = edit.Write(ctx, s.Calendar, models.System(), func(e *edit.Edit) error {
			f, err := newFollower(ctx, e.Tx.Store, e.Before.Site(siteID))
			if f == nil {
				return err
			}
			changes, err := find(ctx, f)
			if err != nil {
				return err
			}
			return makeAll(ctx, e, f.site, changes[:min(len(changes), changesAtOnce)])
		})
	}
	return err
}

func makeAll(ctx context.Context, e *edit.Edit, at *models.Site, changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	for _, write := range changes {
		if err := write(ctx, e); err != nil {
			return err
		}
	}
	e.Unreported = true
	return e.Tx.WakeSiteDuty(ctx, at, models.DutyReserve, e.Tx.Now)
}

// Release takes away the roles and logins that a site's accounts gave, once it has stopped following them.
func Release(ctx context.Context, e *edit.Edit, at *models.Site) error {
	logins, err := e.Tx.LoginsAt(ctx, at.ID)
	if err != nil {
		return err
	}
	f := &follower{store: e.Tx.Store, site: at, logins: logins}
	changes, err := f.roleChanges(ctx, nil)
	if err != nil {
		return err
	}
	if len(changes) > 0 {
		e.Note("Ended %s that came from the accounts of %s", models.Count(len(changes), "role"), at.Name)
	}
	given := slices.DeleteFunc(logins, func(login models.SiteLogin) bool { return login.Source != models.SourceCluster })
	return makeAll(ctx, e, at, append(changes, f.deleting(given)...))
}
