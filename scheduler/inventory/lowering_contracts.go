package inventory

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
)

type contractTerm struct {
	what   string
	covers func(*models.Contract, models.Booking) bool
}

func (e *edit) contractTerms() []contractTerm {
	return []contractTerm{
		{"The period of %s no longer covers what is booked", periodCovers},
		{"The sites of %s no longer cover what is booked", e.sitesCover},
		{"The data rules of %s now forbid a site where datasets are booked", e.dataCovers},
		{"The hours of %s no longer cover what is booked", hoursCover},
		{"The tier of %s no longer allows the timing of what is booked", e.tierCovers},
	}
}

// lowerContract lists the bookings that fitted a contract's terms and no longer do.
func (e *edit) lowerContract(ctx context.Context, from, to *models.Contract) error {
	open, err := e.tx.Bookings(ctx, models.BookingFilter{ContractID: from.ID, States: notFinal, Order: models.Soonest})
	if err != nil {
		return err
	}
	if spent := from.Used + from.Committed; to.Budget != nil && *to.Budget < spent && (from.Budget == nil || *to.Budget < *from.Budget) {
		if err := e.tx.AddLowering(ctx, models.Lowering{At: e.tx.Now, ContractID: from.ID, Spent: spent}); err != nil {
			return err
		}
		what := fmt.Sprintf("The budget of %s was lowered to %s, below the %s credits that are used or committed", to.Name, to.Budget, spent)
		if err := e.listExcess(ctx, what, open); err != nil {
			return err
		}
	}
	for _, term := range e.contractTerms() {
		outside := slices.DeleteFunc(slices.Clone(open), func(b models.Booking) bool { return term.covers(to, b) || !term.covers(from, b) })
		if len(outside) == 0 {
			continue
		}
		if err := e.listExcess(ctx, fmt.Sprintf(term.what, to.Name), outside); err != nil {
			return err
		}
	}
	return nil
}

func periodCovers(c *models.Contract, b models.Booking) bool {
	return b.Unscheduled() || c.Period.Start <= b.Start && (b.End <= c.Period.End || c.RenewalID != 0)
}

func hoursCover(c *models.Contract, b models.Booking) bool {
	return b.Unscheduled() || c.Hours.Next(b.Start, b.Length()) == b.Start
}

func (e *edit) tierCovers(c *models.Contract, b models.Booking) bool {
	return slices.Contains(e.before.RulesOf(c.Tier).Timings, b.Timing)
}

func (e *edit) sitesCover(c *models.Contract, b models.Booking) bool {
	return len(c.Sites) == 0 || !slices.ContainsFunc(b.Holds, func(h models.Hold) bool {
		id := h.SiteID
		if pool := e.before.Pool(h.PoolID); pool != nil {
			id = pool.SiteID
		}
		site := e.before.Site(id)
		return site != nil && !slices.Contains(c.Sites, site.Name)
	})
}

func (e *edit) dataCovers(c *models.Contract, b models.Booking) bool {
	return !slices.ContainsFunc(b.Inputs(), func(in models.Input) bool { return c.Data.Forbids(e.siteName(in.SiteID)) })
}
