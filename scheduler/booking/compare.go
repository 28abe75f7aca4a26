package booking

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
)

// maxCompared bounds the sites that are searched for one request.
const maxCompared = 32

// Compare sets the sites side by side. For each it gives the earliest offer with all the parts that name
// no site put there, or why there is none. Those that finish first come first. It gives nothing if every part names its site.
func (s *Service) Compare(ctx context.Context, actor models.Actor, req models.Request) ([]models.SiteOffer, error) {
	if !slices.ContainsFunc(req.Parts, func(p models.Part) bool { return p.Site == "" }) {
		return nil, nil
	}
	if req.Start == 0 && req.Window == (models.Span{}) && !req.Queued && !req.Urgent {
		req.Start = s.calendar.Now()
	}
	req.MaxCost = nil
	now := s.calendar.Now()
	o, err := quote.NewOrder(actor, req, now)
	if err == nil {
		err = o.LookUp(ctx, s.store, now)
	}
	if err != nil {
		return nil, err
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	var rows []models.SiteOffer
	searched := 0
	for _, site := range snapshot.Inventory.Sites {
		there := o.ForLater()
		there.Parts = slices.Clone(o.Parts)
		for i := range there.Parts {
			there.Parts[i].Site = cmp.Or(there.Parts[i].Site, site.Name)
		}
		row := models.SiteOffer{Site: site.Name}
		q, err := quote.NewQuoter(snapshot, now, there)
		if invalid, never := errors.AsType[models.Invalid](err); never {
			row.Why = invalid[0].Message
		} else if err != nil {
			return nil, err
		} else if searched++; searched > maxCompared {
			row.Why = "there are too many sites to compare; name this one"
		} else {
			row.Offer, row.Why = q.Earliest()
		}
		if row.Offer != nil {
			offers := []models.Offer{*row.Offer}
			if err := s.saySecuring(ctx, q, offers); err != nil {
				return nil, err
			}
			row.Offer = &offers[0]
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b models.SiteOffer) int {
		if a.Offer == nil || b.Offer == nil {
			return cmp.Compare(min(1, len(a.Why)), min(1, len(b.Why)))
		}
		return cmp.Or(cmp.Compare(a.Offer.End, b.Offer.End), cmp.Compare(a.Offer.ToMove(), b.Offer.ToMove()), cmp.Compare(a.Offer.Cost, b.Offer.Cost))
	})
	return rows, nil
}
