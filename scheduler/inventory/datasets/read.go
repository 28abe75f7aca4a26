package datasets

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// List gives the datasets that the actor may see, with their staged copies.
func (s *Service) List(ctx context.Context, actor models.Actor) (*display.DatasetList, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	copies, err := s.store.DatasetCopies(ctx, 0)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	l := &display.DatasetList{Inventory: snapshot.Inventory, Taken: map[models.ID]models.Bytes{}}
	if l.Communities, err = s.store.Communities(ctx); err != nil {
		return nil, err
	}
	for _, dataset := range l.Datasets {
		if dataset.SeenBy(actor, l.Inventory, l.Communities) {
			l.Seen = append(l.Seen, dataset)
		}
	}
	for _, c := range copies {
		l.Taken[c.SiteID] += c.Size
		if l.SeenNamed(c.Dataset) != nil || actor.Operates(c.SiteID) {
			l.Copies = append(l.Copies, c)
		}
	}
	return l, nil
}

// Deliveries says how far each of a booking's datasets is from its site, until the booking is over.
func (s *Service) Deliveries(ctx context.Context, actor models.Actor, b *models.Booking) (deliveries []display.DatasetDelivery, err error) {
	if !b.VisibleTo(actor) {
		return nil, models.ErrNotFound
	}
	inputs := b.Inputs()
	if inputs == nil || b.State.Final() {
		return nil, nil
	}
	copies, err := s.store.DatasetCopies(ctx, 0)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	inv := snapshot.Inventory
	for _, in := range inputs {
		dataset, site := inv.DatasetNamed(in.Dataset), inv.Site(in.SiteID)
		if dataset == nil {
			continue
		}
		supply := display.DatasetDelivery{Dataset: dataset, Site: site, Erase: in.Erase}
		if i := slices.IndexFunc(copies, func(c models.DatasetCopy) bool { return c.CopyOf == in.CopyOf }); i >= 0 && in.Since <= s.calendar.Now() {
			supply.Copy = &copies[i]
		}
		for _, h := range b.Transfers() {
			if h.Inputs[0].CopyOf == in.CopyOf {
				supply.Move = new(plan.MoveOf(inv, &h))
			}
		}
		deliveries = append(deliveries, supply)
	}
	return deliveries, nil
}

// Evict has a staged copy removed, unless it is kept for a booking. It is for the site's operators and those who manage the dataset.
func (s *Service) Evict(ctx context.Context, actor models.Actor, name, siteName string) error {
	l, err := s.List(ctx, actor)
	if err != nil {
		return err
	}
	dataset, site := l.SeenNamed(name), l.SiteNamed(siteName)
	switch {
	case dataset == nil || site == nil:
		return models.ErrNotFound
	case !actor.Operates(site.ID) && !dataset.ManagedBy(actor, l.Communities):
		return models.ErrForbidden
	}
	return s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		now, err := look(ctx, tx.Store, tx.Snapshot(), tx.Now, site.ID, nil)
		if err != nil {
			return err
		}
		c, stored := now.copies[name]
		switch {
		case !stored:
			return models.Conflictf("%s has no staged copy of %s", site.Name, name)
		case now.inUse(name):
			return models.Conflictf("a booking reads the copy of %s at %s, or counts on it: wait until that has ended", name, site.Name)
		}
		if err := save(ctx, tx, markedForRemoval(c, tx.Now)); err != nil {
			return err
		}
		if err := tx.WakeSiteDuty(ctx, site, models.DutyData, tx.Now); err != nil {
			return err
		}
		return tx.Log(ctx, models.NewEvent(tx.Now, actor, fmt.Sprintf("Removed the staged copy of %s at %s", name, site.Name)).AtSite(site.ID))
	})
}
