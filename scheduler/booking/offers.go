package booking

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Offers gives a few slots that would work, earliest first: from the start that
// was asked for, within the window, or from now if the request has neither.
func (s *Service) Offers(ctx context.Context, actor models.Actor, req models.Request) ([]models.Offer, error) {
	return calendar.Ask(ctx, s.calendar, func(ctx context.Context, view *calendar.View) ([]models.Offer, error) {
		return quote.Offers(ctx, view, actor, req)
	})
}

// Quote gives the offer that Book would take now, or the same refusal.
func (s *Service) Quote(ctx context.Context, actor models.Actor, req models.Request) (*models.Offer, error) {
	return calendar.Ask(ctx, s.calendar, func(ctx context.Context, view *calendar.View) (*models.Offer, error) {
		return quote.Quote(ctx, view, actor, req)
	})
}

// Compare gives each site's earliest offer for a request, or why it has none.
func (s *Service) Compare(ctx context.Context, actor models.Actor, req models.Request) ([]models.SiteOffer, error) {
	return calendar.Ask(ctx, s.calendar, func(ctx context.Context, view *calendar.View) ([]models.SiteOffer, error) {
		return quote.Compare(ctx, view, actor, req)
	})
}
