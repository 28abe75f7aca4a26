package statements

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// Revenue gives a year's months for each site that the actor operates and, to an operator, for the
// federation itself. Months before the first in which anything was held or charged are left out.
func (s *Service) Revenue(ctx context.Context, actor models.Actor, year models.Span) ([]display.SiteRevenue, error) {
	switch {
	case !actor.Known():
		return nil, models.ErrUnauthenticated
	case !actor.OperatesAny():
		return nil, models.ErrForbidden
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	b := books{inventory: snapshot.Inventory, now: s.calendar.Now()}
	first, last := models.MonthOf(year.Start), models.MonthOf(min(year.End-1, b.now))
	if b.totals, err = s.store.RevenueTotals(ctx, first, last); err != nil {
		return nil, err
	}
	if b.held, err = s.store.Occupancies(ctx, first, last); err != nil {
		return nil, err
	}
	for first <= last && b.isBlank(first) {
		first = first.Add(1)
	}
	var all []display.SiteRevenue
	for _, site := range append(slices.Clone(b.inventory.Sites), models.Site{}) {
		if !actor.Operates(site.ID) || first > last {
			continue
		}
		revenue := display.SiteRevenue{Site: b.inventory.Site(site.ID)}
		for month := last; month >= first; month = month.Add(-1) {
			revenue.Months = append(revenue.Months, b.month(site.ID, month))
		}
		all = append(all, revenue)
	}
	return all, nil
}

type books struct {
	inventory *models.Inventory
	now       models.Time
	totals    []models.LedgerTotal
	held      []models.Occupancy
}

func (b books) isBlank(month models.Month) bool {
	return !slices.ContainsFunc(b.totals, func(t models.LedgerTotal) bool { return t.Month == month }) &&
		!slices.ContainsFunc(b.held, func(o models.Occupancy) bool { return o.Month == month })
}

func (b books) month(site models.ID, month models.Month) display.SiteMonth {
	m := display.SiteMonth{Month: month}
	for _, total := range b.totals {
		if total.Month == month && total.BorneBy == site {
			m.Add(total.Kind, total.Used)
		}
	}
	cores := 0
	for _, class := range b.inventory.ClassesAt(site) {
		cores += class.Cores * class.Hosts.Len()
	}
	if cores > 0 {
		m.Utilisation = append(m.Utilisation, b.utilisation("cores", cores, month, func(o models.Occupancy) bool { return o.SiteID == site && o.PoolID == 0 }))
	}
	for _, pool := range b.inventory.Pools {
		if pool.SiteID == site && pool.Size > 0 {
			m.Utilisation = append(m.Utilisation, b.utilisation(pool.Name, pool.Size, month, func(o models.Occupancy) bool { return o.PoolID == pool.ID }))
		}
	}
	return m
}

// utilisation sets what was held against today's size, for as much of the month as has passed.
func (b books) utilisation(of string, size int, month models.Month, counts func(models.Occupancy) bool) display.Utilisation {
	u := display.Utilisation{Of: of, Capacity: int64(size) * int64(month.Span().Within(models.Span{End: b.now}).Length())}
	for _, o := range b.held {
		if o.Month == month && counts(o) {
			u.Held += o.UnitSeconds
		}
	}
	return u
}
