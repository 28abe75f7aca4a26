// Package usage lets a community's admins see and share out what it has: its
// use, its quotas, who may use each contract, and when memberships end. The
// booking service enforces all of that; nothing here cancels a booking.
package usage

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

// Service reads use and sets quotas.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{st, cal} }

// communityState is one community, as one of its admins may see it.
type communityState struct {
	quota.Book
	community models.Community
	members   []models.Member
	ends      map[models.ID]models.Time
	quotas    []models.Quota
	snapshot  *plan.Snapshot
	now       models.Time
}

func open(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, actor models.Actor, name string) (*communityState, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	if !models.IsText(name) {
		return nil, models.ErrNotFound
	}
	community, err := st.CommunityNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	if !actor.Administers(community.ID) {
		return nil, models.ErrForbidden
	}
	b := &communityState{Book: snapshot.Book(community.ID), community: *community, snapshot: snapshot, now: now}
	if b.members, err = st.Members(ctx, community.ID); err != nil {
		return nil, err
	}
	if b.ends, err = st.MembershipEnds(ctx, community.ID); err != nil {
		return nil, err
	}
	b.quotas, err = st.QuotasOf(ctx, community.ID)
	return b, err
}

func (s *Service) read(ctx context.Context, actor models.Actor, name string) (*communityState, error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return open(ctx, s.store, snapshot, s.calendar.Now(), actor, name)
}

// write makes a change under the calendar lock, so that no booking is decided
// on the old rules after it. The change says what to log.
func (s *Service) write(ctx context.Context, actor models.Actor, name string, change func(*calendar.Tx, *communityState) (string, error)) error {
	return s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		b, err := open(ctx, tx.Store, tx.Snapshot(), tx.Now, actor, name)
		if err != nil {
			return err
		}
		what, err := change(tx, b)
		if err != nil {
			return err
		}
		return b.log(ctx, tx, actor, what)
	})
}

// log writes a line that the community's admins may read.
func (b *communityState) log(ctx context.Context, tx *calendar.Tx, actor models.Actor, what string) error {
	event := models.NewEvent(tx.Now, actor, what)
	event.CommunityID = b.community.ID
	return tx.Log(ctx, event)
}

func (b *communityState) member(id models.ID) *models.Member {
	if i := slices.IndexFunc(b.members, func(m models.Member) bool { return m.ID == id }); i >= 0 {
		return &b.members[i]
	}
	return nil
}

// quota gives the one at a level, which has no limits if none was set.
func (b *communityState) quota(level models.QuotaLevel, person models.ID) *models.Quota {
	for i, q := range b.quotas {
		if q.Level == level && q.PersonID == person {
			return &b.quotas[i]
		}
	}
	return &models.Quota{CommunityID: b.community.ID, Level: level, PersonID: person}
}

// Overview gives a community's budgets and limits, with its Report.
func (s *Service) Overview(ctx context.Context, actor models.Actor, name string, first, last models.Month) (*display.Usage, error) {
	b, err := s.read(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	report, err := s.report(ctx, b, first, last)
	if err != nil {
		return nil, err
	}
	usage := &display.Usage{UseReport: *report, Default: b.quota(models.DefaultQuota, 0).Each()}
	for _, l := range b.quota(models.CommunityQuota, 0).Each() {
		usage.Limits = append(usage.Limits, quota.Account{Book: b.Book, Now: b.now}.Allowance(l))
	}
	contracts, err := s.store.ContractsOf(ctx, b.community.ID)
	if err != nil {
		return nil, err
	}
	for _, contract := range contracts {
		if contract.Standing == models.Ended || contract.Period.End <= b.now {
			continue
		}
		burn := burnDown(contract, b.Book, b.now)
		if burn.Users, err = s.store.ContractUsers(ctx, contract.ID); err != nil {
			return nil, err
		}
		at := len(usage.Contracts)
		if contract.Default {
			at = 0
		}
		usage.Contracts = slices.Insert(usage.Contracts, at, burn)
	}
	return usage, nil
}
