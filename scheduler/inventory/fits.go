package inventory

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Fits reports whether a booking is within every limit and term whose lowering would list it as an excess. It changes nothing.
func Fits(ctx context.Context, tx *calendar.Tx, b *models.Booking) (bool, error) {
	e := &edit{tx: tx, before: tx.Snapshot().Inventory}
	if !e.fitsContract(b) || !e.mayReadDatasets(b) || len(unsuited(e.before, b)) > 0 {
		return false, nil
	}
	for _, h := range b.Current() {
		fits := e.fitsHosts
		if h.PoolID != 0 {
			fits = e.fitsPool
		}
		if fit, err := fits(ctx, b, h); !fit || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (e *edit) fitsContract(b *models.Booking) bool {
	if free := b.Contract.Free(); free != nil && *free < 0 {
		return false
	}
	return !slices.ContainsFunc(e.contractTerms(), func(term contractTerm) bool { return !term.covers(&b.Contract, *b) })
}

func (e *edit) mayReadDatasets(b *models.Booking) bool {
	return !slices.ContainsFunc(b.Inputs(), func(in models.Input) bool {
		d := e.before.DatasetNamed(in.Dataset)
		return d == nil || !d.OpenTo(b.Community.Name) || d.Rules.Forbids(e.siteName(in.SiteID))
	})
}

// fitsPool counts the seats that outsiders are using too.
func (e *edit) fitsPool(ctx context.Context, b *models.Booking, h models.Hold) (bool, error) {
	pool := e.before.Pool(h.PoolID)
	holds := slices.Collect(e.tx.Snapshot().PoolHolds(pool.ID, pool.Held(h.Span)))
	if includes(e.overloading(holds, int64(pool.Size), func(h *models.Hold) int64 { return int64(h.Amount) }), b) {
		return false, nil
	}
	beside, err := e.bookingsOf(ctx, holds)
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(e.poolRules(false), func(rule poolRule) bool { return rule.breaks(pool, beside)[b.ID] }), nil
}

// fitsHosts compares a hold's hosts with what they were before each lowering since it was booked.
func (e *edit) fitsHosts(ctx context.Context, b *models.Booking, h models.Hold) (bool, error) {
	lowerings, err := e.tx.HostLowerings(ctx, h.SiteID, b.BookedAt)
	var shrunk []shrunkHost
	for _, lowering := range lowerings {
		for _, host := range e.before.Hosts(lowering.Hosts.Intersect(h.Hosts)) {
			now := host.Size
			if exceeds(lowering.Size, now) {
				host.Size = lowering.Size
			}
			shrunk = append(shrunk, shrunkHost{&host, now})
		}
	}
	if err != nil || shrunk == nil {
		return err == nil, err
	}
	_, kept := e.outgrowing(e.before.Site(h.SiteID), shrunk)
	return !includes(kept, b), nil
}

func includes(holds []*models.Hold, b *models.Booking) bool {
	return slices.ContainsFunc(holds, func(h *models.Hold) bool { return h.BookingID == b.ID })
}
