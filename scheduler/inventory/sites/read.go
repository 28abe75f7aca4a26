package sites

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// Status gives everything that can be booked, to anyone who is signed in.
func (s *Service) Status(ctx context.Context, actor models.Actor) (*display.InventoryStatus, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	now := models.SpanOf(s.calendar.Now(), 1)
	status := &display.InventoryStatus{Inventory: snapshot.Inventory, FreeInPool: map[models.ID]int{}}
	for _, class := range status.Classes {
		status.FreeHosts = append(status.FreeHosts, snapshot.FreeHosts(class, now))
	}
	for _, pool := range status.Pools {
		status.FreeInPool[pool.ID] = snapshot.FreeInPool(pool, now)
	}
	status.Outages, err = s.store.LastingOutages(ctx)
	return status, err
}

// Operated finds a site for those who may change it.
func (s *Service) Operated(ctx context.Context, actor models.Actor, name string) (*models.Site, error) {
	if err := actor.Allow(actor.OperatesAny()); err != nil {
		return nil, err
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	site := snapshot.Inventory.SiteNamed(name)
	if site == nil {
		return nil, models.ErrNotFound
	}
	return site, actor.Allow(actor.Operates(site.ID))
}
