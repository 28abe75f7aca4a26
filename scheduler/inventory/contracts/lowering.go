package contracts

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

type contractTerm struct {
	what   string
	covers func(*edit.Edit, *models.Contract, models.Booking) bool
}

func contractTerms() []contractTerm {
	return []contractTerm{
		{"The period of %s no longer covers what is booked", periodCovers},
		{"The sites of %s no longer cover what is booked", sitesCover},
		{"The data rules of %s now forbid a site where datasets are booked", dataCovers},
		{"The hours of %s no longer cover what is booked", hoursCover},
		{"The tier of %s no longer allows the timing of what is booked", tierCovers},
	}
}

// lowerContract lists the bookings that fitted a contract's terms and no longer do.
func lowerContract(ctx context.Context, e *edit.Edit, from, to *models.Contract) error {
	filter := models.BookingFilter{ContractID: from.ID, States: edit.OpenStates, Order: models.Soonest}
	if spent := from.Used + from.Committed; to.Budget != nil && *to.Budget < spent && (from.Budget == nil || *to.Budget < *from.Budget) {
		if err := e.Tx.AddLowering(ctx, models.Lowering{At: e.Tx.Now, ContractID: from.ID, Spent: spent}); err != nil {
			return err
		}
		what := fmt.Sprintf("The budget of %s was lowered to %s, below the %s credits that are used or committed", to.Name, to.Budget.Text(), spent.Text())
		ids, err := e.Tx.FindBookings(ctx, filter, models.Search{})
		if err != nil {
			return err
		}
		if err := e.ReportUnread(ctx, what, ids); err != nil {
			return err
		}
	}
	if !mayCoverLess(from, to) {
		return nil
	}
	open, err := e.Tx.Bookings(ctx, filter)
	if err != nil {
		return err
	}
	for _, term := range contractTerms() {
		outside := slices.DeleteFunc(slices.Clone(open), func(b models.Booking) bool { return term.covers(e, to, b) || !term.covers(e, from, b) })
		if len(outside) == 0 {
			continue
		}
		if err := e.ReportExcess(ctx, fmt.Sprintf(term.what, to.Name), outside); err != nil {
			return err
		}
	}
	return nil
}

// mayCoverLess spares reading all of a contract's bookings under the lock when none of contractTerms has narrowed.
func mayCoverLess(from, to *models.Contract) bool {
	return to.Period.Start > from.Period.Start || to.Period.End < from.Period.End || to.RenewalID != from.RenewalID || to.Tier != from.Tier ||
		!slices.Equal(to.Sites, from.Sites) || !reflect.DeepEqual(to.Data, from.Data) || !reflect.DeepEqual(to.Hours, from.Hours)
}

func periodCovers(_ *edit.Edit, c *models.Contract, b models.Booking) bool {
	return b.Unscheduled() || c.Period.Start <= b.Start && (b.End <= c.Period.End || c.RenewalID != 0)
}

func hoursCover(_ *edit.Edit, c *models.Contract, b models.Booking) bool {
	return b.Unscheduled() || c.Hours.Next(b.Start, b.Length()) == b.Start
}

func tierCovers(e *edit.Edit, c *models.Contract, b models.Booking) bool {
	return slices.Contains(e.Before.RulesOf(c.Tier).Timings, b.Timing)
}

func sitesCover(e *edit.Edit, c *models.Contract, b models.Booking) bool {
	return len(c.Sites) == 0 || !slices.ContainsFunc(b.Holds, func(h models.Hold) bool {
		id := h.SiteID
		if pool := e.Before.Pool(h.PoolID); pool != nil {
			id = pool.SiteID
		}
		site := e.Before.Site(id)
		return site != nil && !slices.Contains(c.Sites, site.Name)
	})
}

func dataCovers(e *edit.Edit, c *models.Contract, b models.Booking) bool {
	return !slices.ContainsFunc(b.Inputs(), func(in models.Input) bool { return c.Data.Forbids(e.SiteName(in.SiteID)) })
}
