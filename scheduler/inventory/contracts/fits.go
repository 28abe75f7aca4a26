package contracts

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
)

// StillFits reports whether a booking is within every limit and term whose lowering would list it as an excess. It changes nothing.
func StillFits(ctx context.Context, tx *calendar.Tx, b *models.Booking) (bool, error) {
	e := &edit.Edit{Tx: tx, Before: tx.Snapshot().Inventory}
	if !fitsContract(e, b) || !mayReadDatasets(e, b) || len(edit.UnsuitedHolds(e.Before, b)) > 0 {
		return false, nil
	}
	for _, h := range b.Current() {
		fits := fitsHosts
		if h.PoolID != 0 {
			fits = fitsPool
		}
		if fit, err := fits(ctx, e, b, h); !fit || err != nil {
			return false, err
		}
	}
	return true, nil
}

func fitsContract(e *edit.Edit, b *models.Booking) bool {
	if free := b.Contract.Free(); free != nil && *free < 0 {
		return false
	}
	return !slices.ContainsFunc(contractTerms(), func(term contractTerm) bool { return !term.covers(e, &b.Contract, *b) })
}

func mayReadDatasets(e *edit.Edit, b *models.Booking) bool {
	return !slices.ContainsFunc(b.Inputs(), func(in models.Input) bool {
		d := e.Before.DatasetNamed(in.Dataset)
		return d == nil || !d.OpenTo(b.Community.Name) || d.Rules.Forbids(e.SiteName(in.SiteID))
	})
}

// fitsPool counts the seats that outsiders are using too.
func fitsPool(ctx context.Context, e *edit.Edit, b *models.Booking, h models.Hold) (bool, error) {
	pool := e.Before.Pool(h.PoolID)
	holds := slices.Collect(e.Tx.Snapshot().PoolHolds(pool.ID, pool.Held(h.Span)))
	if includes(e.OverLimit(holds, int64(pool.Size), func(h *models.Hold) int64 { return int64(h.Amount) }), b) {
		return false, nil
	}
	beside, err := e.BookingsOf(ctx, holds)
	if err != nil {
		return false, err
	}
	return !pools.BreaksRules(e, pool, b.ID, beside), nil
}

// fitsHosts compares a hold's hosts with what they were before each lowering since it was booked.
func fitsHosts(ctx context.Context, e *edit.Edit, b *models.Booking, h models.Hold) (bool, error) {
	lowerings, err := e.Tx.HostLowerings(ctx, h.SiteID, b.BookedAt)
	var shrunk []sites.ShrunkHost
	for _, lowering := range lowerings {
		for _, host := range e.Before.Hosts(lowering.Hosts.Intersect(h.Hosts)) {
			now := host.Size
			if edit.Exceeds(lowering.Size, now) {
				host.Size = lowering.Size
			}
			shrunk = append(shrunk, sites.ShrunkHost{Host: &host, Now: now})
		}
	}
	if err != nil || shrunk == nil {
		return err == nil, err
	}
	_, kept := sites.OutgrownHolds(e, e.Before.Site(h.SiteID), shrunk)
	return !includes(kept, b), nil
}

func includes(holds []*models.Hold, b *models.Booking) bool {
	return slices.ContainsFunc(holds, func(h *models.Hold) bool { return h.BookingID == b.ID })
}
