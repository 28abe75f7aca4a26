package demo

import (
	"context"
	"errors"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
	"github.com/berth-portal/berth/scheduler/workers/licences"
)

// usePools gives the licences a past and an expiry, and leaves a booking for north's operator to approve.
func (s seeder) usePools(ctx context.Context) error {
	if err := s.renewDocking(ctx); err != nil {
		return err
	}
	if err := s.rememberSolver(ctx); err != nil {
		return err
	}
	return s.book(ctx, "other", models.Request{
		Name: "Ribosome grids", Start: models.TimeOf(s.day(6)).Add(9 * models.Hour), Duration: 4 * models.Hour, Pools: map[string]int{"microscope": 1},
	}, false)
}

// renewDocking keeps its expiry a few weeks off, and beyond all that the demo books.
func (s seeder) renewDocking(ctx context.Context) error {
	stock, err := s.Sites.Status(ctx, models.System())
	if err != nil {
		return err
	}
	docking := stock.PoolNamed("docking")
	if docking == nil || docking.Rules.Expires > models.TimeOf(s.day(daysAhead+2)) {
		return nil
	}
	spec := pools.SpecOf(stock.Inventory, docking)
	spec.Expires = s.day(daysAhead + 7).Format(time.DateOnly)
	_, err = s.Pools.Edit(ctx, models.System(), spec)
	return err
}

// rememberSolver records the last days' answers: most booked seats were used,
// others took a few in office hours, and for part of one night the server was down.
func (s seeder) rememberSolver(ctx context.Context) error {
	stock, err := s.Sites.Status(ctx, models.System())
	if err != nil {
		return err
	}
	solver := *stock.PoolNamed("solver")
	use, err := s.Licences.Use(ctx, models.System(), &solver, 3)
	if err != nil {
		return err
	}
	// One answer stands for a whole bar.
	solver.Server.Every = use.Bars[0].Length() / 2
	down := models.SpanOf(models.TimeOf(s.day(-1)).Add(2*models.Hour), 3*models.Hour)
	for _, bar := range use.Bars {
		if bar.Start > s.Calendar.Now() {
			break
		}
		inUse := bar.Booked - bar.Booked/4
		if hour := bar.Start.UTC().Hour(); hour >= 7 && hour < 17 {
			inUse += 1 + hour/2%3
		}
		answer := licences.Answer{Asked: bar.Start, Given: bar.Start, Features: []models.Feature{
			{Name: solver.Server.Feature, Issued: solver.Size, InUse: min(inUse, solver.Size)},
		}}
		if down.Contains(bar.Start) {
			answer.Err = errors.New("the licence server is down")
		}
		if err := s.Licences.Record(ctx, &solver, answer); err != nil {
			return err
		}
	}
	return nil
}
