package maintenance

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar/watch"
)

// stranding is one booking under one maintenance.
type stranding struct{ maintenance, booking models.ID }

// Rescue tries again to move stranded bookings, if something has happened that could have made room for them.
func (s *Service) Rescue(ctx context.Context) error {
	end, err := s.stuck.Begin(ctx, s.store, s.calendar.Now())
	if err != nil {
		return err
	}
	defer end()
	planned, err := s.store.MaintenanceDuring(ctx, models.Span{Start: s.calendar.Now()})
	if err != nil {
		return err
	}
	for _, m := range planned {
		if err := s.rescueFrom(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) rescueFrom(ctx context.Context, m models.Maintenance) error {
	view, err := s.calendar.View(ctx)
	if err != nil {
		return err
	}
	hit := slices.DeleteFunc(inTheWay(view.Snapshot(), view.Now(), m), func(id models.ID) bool { return s.stuck.Has(stranding{m.ID, id}) })
	if len(hit) == 0 {
		return nil
	}
	d, err := decide(ctx, view, view.Snapshot(), m, hit)
	if err != nil {
		return err
	}
	if _, err := d.carryOut(ctx, s.calendar.Commit, m.ID); err != nil {
		return err
	}
	// Saving it may have been cut off before it came to these. A closure that Berth imposes is saved in one transaction.
	if m.End != models.Forever {
		if err := s.tellUntold(ctx, models.System(), &m, d.stranded); err != nil {
			return err
		}
	}
	for b, ruledOut := range d.stuck {
		want := watch.WantOf(view.Snapshot().Inventory, b.Again(), cmp.Or(b.Window, b.Span))
		want.Community, want.Anything = b.CommunityID, b.Followed
		s.stuck.Add(stranding{m.ID, b.ID}, want, ruledOut)
	}
	return nil
}
