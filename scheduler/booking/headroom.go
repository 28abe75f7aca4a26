package booking

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
)

// Allowances gives the limits on the actor's bookings in a community, and how much of each is taken.
func (s *Service) Allowances(ctx context.Context, actor models.Actor, community models.Community) ([]models.Headroom, error) {
	if !actor.BelongsTo(community.ID) {
		return nil, models.ErrForbidden
	}
	quotas, err := s.store.QuotasOn(ctx, community.ID, actor.ID)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	everyPool := map[string]int{}
	for _, pool := range snapshot.Inventory.Pools {
		everyPool[pool.Name] = 1
	}
	g := quote.NewGate(snapshot, s.calendar.Now(), quote.Order{Request: models.Request{Pools: everyPool}, Terms: quote.Terms{Quotas: quotas}, BookedFor: community, Owner: actor.ID})
	var rooms []models.Headroom
	for _, l := range g.Limits(g.Now + 1) {
		rooms = append(rooms, g.Account(&models.Offer{}).Headroom(l))
	}
	return rooms, nil
}

// Usable keeps the contracts that the actor could book with, now or later.
func (s *Service) Usable(ctx context.Context, actor models.Actor, contracts []models.Contract) ([]models.Contract, error) {
	var usable []models.Contract
	for _, c := range contracts {
		if !actor.BelongsTo(c.CommunityID) || c.Standing != models.InForce || c.Period.End <= s.calendar.Now() {
			continue
		}
		if err := quote.MayUse(ctx, s.store, actor, &c); err == nil {
			usable = append(usable, c)
		} else if !errors.Is(err, models.ErrForbidden) {
			return nil, err
		}
	}
	return usable, nil
}
