package quote

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
)

// maxCompared bounds the sites that are searched for one request.
const maxCompared = 32

// Compare sets the sites side by side. For each it gives the earliest offer with all the parts that name
// no site put there, or why there is none. Those that finish first come first. It gives nothing if every part names its site.
func Compare(ctx context.Context, view View, actor models.Actor, req models.Request) ([]models.SiteOffer, error) {
	if req.Inside != 0 || !slices.ContainsFunc(req.Parts, func(p models.Part) bool { return p.Site == "" }) {
		return nil, nil
	}
	if req.Start == 0 && req.Window == (models.Span{}) && !req.Queued && !req.Urgent {
		req.Start = view.Now()
	}
	req.MaxCost = nil
	o, err := NewOrder(actor, req, view.Now())
	if err == nil {
		err = o.lookUp(ctx, view)
	}
	if err != nil {
		return nil, err
	}
	var rows []models.SiteOffer
	searched := 0
	for _, site := range view.Snapshot().Inventory.Sites {
		there := o.forLater()
		there.Parts = slices.Clone(o.Parts)
		for i := range there.Parts {
			there.Parts[i].Site = cmp.Or(there.Parts[i].Site, site.Name)
		}
		row := models.SiteOffer{Site: site.Name}
		q, err := newQuoter(view.Snapshot(), view.Now(), there)
		switch invalid, never := errors.AsType[models.Invalid](err); {
		case never:
			row.Why = invalid[0].Message
		case err != nil:
			return nil, err
		case searched >= maxCompared:
			row.Why = "there are too many sites to compare; name this one"
		default:
			searched++
			q.gone = ctx.Err
			row.Offer, row.Why = q.earliest()
		}
		if row.Offer != nil {
			offers := []models.Offer{*row.Offer}
			if err := q.saySecuring(ctx, view, offers); err != nil {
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
	return rows, ctx.Err()
}

// earliest gives the first offer within the order's window or from its start, or else what is in the way.
func (q *Quoter) earliest() (*models.Offer, string) {
	from, last := q.starts()
	if !q.flexible() {
		last = q.horizon()
	}
	if offer, err := q.search(from, last); err == nil {
		return &offer, ""
	}
	if shortages, _, _ := q.shortages(); len(shortages) > 0 {
		return nil, "not enough " + shortages[0].What
	}
	return nil, "it has no room"
}

// forLater gives the order for offers that someone will think about before taking one.
// An urgent offer names no start, so it loses nothing by their thinking.
func (o *Order) forLater() Order {
	later := *o
	if !o.flexible() && !o.Urgent {
		later.putOff = offerStands
	}
	return later
}
