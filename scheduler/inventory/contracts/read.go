package contracts

import (
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
)

const (
	// maxShown bounds the versions, and the lines of history, that are read.
	maxShown = 100
	// failedFor is how long a request that came to nothing stays listed.
	failedFor = 30 * models.Day
)

// Overview gives the contracts and requests of the actor's communities, or of all for an operator.
func (s *Service) Overview(ctx context.Context, actor models.Actor) (p display.ContractList, err error) {
	if !actor.Known() {
		return p, models.ErrUnauthenticated
	}
	communities, err := s.store.Communities(ctx)
	if err != nil {
		return p, err
	}
	communities = slices.DeleteFunc(communities, func(c models.Community) bool { return !actor.Sees(c.ID) })
	var seen, spokenFor []models.ID
	for _, community := range communities {
		seen = append(seen, community.ID)
		if actor.SideIn(community.ID) != "" {
			spokenFor = append(spokenFor, community.ID)
		}
	}
	contracts, err := s.store.ContractsOf(ctx, seen...)
	if err != nil {
		return p, err
	}
	contractsOf := map[models.ID][]models.Contract{}
	for _, contract := range contracts {
		contractsOf[contract.CommunityID] = append(contractsOf[contract.CommunityID], contract)
	}
	for _, community := range communities {
		p.Communities = append(p.Communities, display.CommunityContracts{Community: community, Contracts: contractsOf[community.ID]})
	}
	if p.Open, err = s.store.OpenVersions(ctx, spokenFor...); err != nil {
		return p, err
	}
	p.Failed, err = s.store.FailedRequests(ctx, s.calendar.Now().Add(-failedFor), spokenFor...)
	return p, err
}

// Detail reads a contract, or a request for one, with its versions and history.
func (s *Service) Detail(ctx context.Context, actor models.Actor, name string) (d *display.ContractDetail, err error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	err = s.store.View(ctx, func(st *store.Store) error {
		d, err = readDetail(ctx, st, actor, name, s.calendar.Now())
		return err
	})
	return d, err
}

// ifAny turns what was not found into nil.
func ifAny[T any](row *T, err error) (*T, error) {
	if errors.Is(err, models.ErrNotFound) {
		return nil, nil
	}
	return row, err
}

func readDetail(ctx context.Context, st *store.Store, actor models.Actor, name string, now models.Time) (*display.ContractDetail, error) {
	if !models.IsText(name) {
		return nil, models.ErrNotFound
	}
	contract, communityID, err := holderOf(ctx, st, name)
	if err != nil {
		return nil, err
	}
	onASide := actor.SideIn(communityID) != ""
	if !actor.Sees(communityID) || contract == nil && !onASide {
		return nil, models.ErrNotFound
	}
	community, err := st.Community(ctx, communityID)
	if err != nil {
		return nil, err
	}
	d := &display.ContractDetail{Name: name, Community: *community, Contract: contract}
	if onASide {
		if err := readNegotiation(ctx, st, d); err != nil {
			return nil, err
		}
	}
	if actor.IsOperator() && d.Negotiating() {
		// A community that has no admin is answered for by the operators.
		admins, err := st.Holding(ctx, models.Scope{Role: models.RoleAdmin, CommunityID: communityID}, now)
		if err != nil {
			return nil, err
		}
		d.BothSides = slices.Contains(admins, actor.ID)
	}
	if contract == nil {
		d.Renews, err = ifAny(st.Contract(ctx, d.Latest().RenewsID))
		return d, err
	}
	if d.Renews, err = ifAny(st.ContractRenewedBy(ctx, contract.ID)); err != nil {
		return nil, err
	}
	if d.Renewal, err = ifAny(st.Contract(ctx, contract.RenewalID)); err != nil {
		return nil, err
	}
	d.History, err = st.ContractEvents(ctx, contract.ID, maxShown)
	return d, err
}

// holderOf finds the community that has a contract of a name, or else last asked for one.
func holderOf(ctx context.Context, st *store.Store, name string) (*models.Contract, models.ID, error) {
	contract, err := ifAny(st.ContractNamed(ctx, name))
	if err != nil {
		return nil, 0, err
	}
	if contract != nil {
		return contract, contract.CommunityID, nil
	}
	latest, err := st.LatestVersion(ctx, name)
	if err != nil {
		return nil, 0, err
	}
	return nil, latest.CommunityID, nil
}

func readNegotiation(ctx context.Context, st *store.Store, d *display.ContractDetail) (err error) {
	if d.Versions, err = st.VersionsOf(ctx, d.Community.ID, d.Name, maxShown); err != nil || d.Contract == nil {
		return err
	}
	open, err := st.OpenVersions(ctx, d.Community.ID)
	if i := slices.IndexFunc(open, func(v models.ContractVersion) bool { return v.RenewsID == d.Contract.ID }); i >= 0 {
		d.ProposedRenewal = &open[i]
	}
	return err
}

// StillBooked lists what has not ended of the bookings that a contract pays for,
// or that cross into it from the one before, soonest first.
func (s *Service) StillBooked(ctx context.Context, actor models.Actor, name string) ([]models.Booking, error) {
	d, err := s.Detail(ctx, actor, name)
	if err != nil || d.Contract == nil {
		return nil, err
	}
	bookings, err := s.store.Bookings(ctx, models.BookingFilter{
		Communities: []models.ID{d.Community.ID}, During: models.Span{Start: s.calendar.Now()}, Order: models.Soonest,
	})
	return slices.DeleteFunc(bookings, func(b models.Booking) bool {
		crosses := d.Renews != nil && b.ContractID == d.Renews.ID && b.End > d.Renews.Period.End
		return b.State.Final() || b.ContractID != d.Contract.ID && !crosses
	}), err
}
