package booking

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
)

// Allowances gives the limits on the actor's bookings in a community, and how much of each is taken.
func (s *Service) Allowances(ctx context.Context, actor models.Actor, community models.Community) ([]models.Allowance, error) {
	if !actor.BelongsTo(community.ID) {
		return nil, models.ErrForbidden
	}
	view, err := s.calendar.View(ctx)
	if err != nil {
		return nil, err
	}
	return quote.Allowances(ctx, view, actor.ID, community)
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
