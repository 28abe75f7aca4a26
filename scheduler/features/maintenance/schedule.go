package maintenance

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Preview shows what Schedule would do. It takes no lock.
func (s *Service) Preview(ctx context.Context, actor models.Actor, m models.Maintenance) (display.MaintenanceImpact, error) {
	d, err := s.decideFor(ctx, actor, &m)
	if err != nil {
		return display.MaintenanceImpact{}, err
	}
	return s.impactOf(ctx, m, d.outcome)
}

// Schedule saves maintenance, which is new unless it has an ID, and then moves what it can out of its way, a few bookings at a time.
// If it is cut off between two of those turns, the rest are stranded until Rescue moves them.
func (s *Service) Schedule(ctx context.Context, actor models.Actor, m *models.Maintenance) (display.MaintenanceImpact, error) {
	d, err := s.decideFor(ctx, actor, m)
	if err != nil {
		return display.MaintenanceImpact{}, err
	}
	var told []models.ID
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		old, err := admitOn(ctx, tx.View(), actor, m)
		if err != nil {
			return err
		}
		told, err = put(ctx, tx, actor, m, old, d)
		return err
	})
	if err != nil {
		return display.MaintenanceImpact{}, err
	}
	// It has been saved, so the moves are made even if the operator has gone.
	ctx = context.WithoutCancel(ctx)
	done, err := d.carryOut(ctx, s.calendar.Commit, m.ID)
	if err != nil {
		return display.MaintenanceImpact{}, err
	}
	if done.after, err = s.calendar.Snapshot(ctx); err != nil {
		return display.MaintenanceImpact{}, err
	}
	done.stranded = inTheWay(done.after, s.calendar.Now(), *m)
	if err := s.tellUntold(ctx, actor, m, without(done.stranded, told)); err != nil {
		return display.MaintenanceImpact{}, err
	}
	if err := s.addRescued(ctx, &done, d.outcome); err != nil {
		return display.MaintenanceImpact{}, err
	}
	return s.impactOf(ctx, *m, done)
}

// addRescued counts the bookings that were to move, and that Rescue came to first. The first move wakes it.
func (s *Service) addRescued(ctx context.Context, done *outcome, planned outcome) error {
	counted := slices.Concat(done.stranded, done.reseated)
	for _, r := range done.moved {
		counted = append(counted, r.ID)
	}
	slices.Sort(counted)
	done.reseated = slices.Sorted(slices.Values(slices.Concat(done.reseated, without(planned.reseated, counted))))
	former := map[models.ID]models.Relocation{}
	for _, r := range slices.Backward(planned.moved) {
		former[r.ID] = r
	}
	rescued, err := s.bookings(ctx, without(slices.Sorted(maps.Keys(former)), counted))
	for _, b := range rescued {
		if r := former[b.ID]; !b.State.Final() {
			r.Booking = b
			done.moved = append(done.moved, r)
		}
	}
	return err
}

// Impose is Schedule, within one transaction, for Berth's own maintenance, which may be open-ended.
func Impose(ctx context.Context, tx *calendar.Tx, m *models.Maintenance) error {
	d, err := decideWith(ctx, tx.View(), *m)
	if err != nil {
		return err
	}
	told, err := put(ctx, tx, models.System(), m, nil, d)
	if err != nil {
		return err
	}
	inThisOne := func(_ context.Context, turn func(*calendar.Tx) error) error { return turn(tx) }
	if _, err := d.carryOut(ctx, inThisOne, m.ID); err != nil {
		return err
	}
	return tellStranded(ctx, tx, models.System(), m, without(inTheWay(tx.Snapshot(), tx.Now, *m), told))
}

func (s *Service) decideFor(ctx context.Context, actor models.Actor, m *models.Maintenance) (*decision, error) {
	if err := actor.Allow(actor.OperatesAny()); err != nil {
		return nil, err
	}
	return calendar.Ask(ctx, s.calendar, func(ctx context.Context, view *calendar.View) (*decision, error) {
		if _, err := admitOn(ctx, view, actor, m); err != nil {
			return nil, err
		}
		return decideWith(ctx, view, *m)
	})
}

// admitOn is admit, with the old version that it reads.
func admitOn(ctx context.Context, view *calendar.View, actor models.Actor, m *models.Maintenance) (old *models.Maintenance, err error) {
	if m.ID != 0 {
		if old, err = operated(ctx, view.Store, actor, m.ID); err != nil {
			return nil, err
		}
	}
	return old, admit(view.Snapshot().Inventory, view.Now(), actor, m, old)
}

// put stores maintenance in place of an old version, if there is one. It tells the bookings that a
// decision does not move, and gives all that know that they are stranded.
func put(ctx context.Context, tx *calendar.Tx, actor models.Actor, m, old *models.Maintenance, d *decision) (told []models.ID, _ error) {
	did := "Planned"
	var already []models.ID
	m.CreatedBy = actor.ID
	if old != nil {
		did, m.CreatedBy, already = "Changed", old.CreatedBy, inTheWay(tx.Snapshot(), tx.Now, *old)
	}
	if err := save(ctx, tx, m); err != nil {
		return nil, err
	}
	hit := inTheWay(tx.Snapshot(), tx.Now, *m)
	if old != nil {
		if err := reopen(ctx, tx, actor, old, without(already, hit)); err != nil {
			return nil, err
		}
	}
	told = among(d.stranded, hit)
	toTell := told
	if old != nil && old.Span == m.Span {
		toTell = without(told, already)
	}
	if err := tellStranded(ctx, tx, actor, m, toTell); err != nil {
		return nil, err
	}
	// One that is waiting for it to end must look again.
	if err := wake(ctx, tx, already); err != nil {
		return nil, err
	}
	return told, tx.Log(ctx, models.NewEvent(tx.Now, actor, fmt.Sprintf("%s maintenance %s: %s", did, m.ID, m.Reason)).AtSite(tx.Snapshot().Inventory.SiteOf(m.SiteID, m.PoolID)))
}

func tellStranded(ctx context.Context, tx *calendar.Tx, actor models.Actor, m *models.Maintenance, bookings []models.ID) error {
	return tx.LogForEach(ctx, bookings, models.NewEvent(tx.Now, actor, strandedNews(m)).Telling(models.NoticeAtRisk))
}

// tellUntold is tellStranded for those of some bookings whose histories do not have the news.
func (s *Service) tellUntold(ctx context.Context, actor models.Actor, m *models.Maintenance, bookings []models.ID) error {
	untold, err := s.store.WithoutLine(ctx, bookings, strandedNews(m))
	if err != nil || len(untold) == 0 {
		return err
	}
	return s.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		still, err := tx.WithoutLine(ctx, untold, strandedNews(m))
		if err != nil {
			return err
		}
		return tellStranded(ctx, tx, actor, m, still)
	})
}

func strandedNews(m *models.Maintenance) string {
	if m.End == models.Forever {
		return m.Reason + ". Berth looks for another host until that is over"
	}
	return "Maintenance is planned during this booking, with nowhere to move it to: " + m.Reason
}

func (s *Service) impactOf(ctx context.Context, m models.Maintenance, o outcome) (impact display.MaintenanceImpact, err error) {
	impact.Planned = m
	// A booking may have moved twice: for its own sake, and to make way for one that it depends on.
	moved := map[models.ID]models.Relocation{}
	for _, r := range o.moved {
		if earlier, has := moved[r.ID]; has {
			r.FormerSpan, r.FormerCost = earlier.FormerSpan, earlier.FormerCost
		}
		moved[r.ID] = r
	}
	impact.Moved = slices.SortedFunc(maps.Values(moved), func(a, b models.Relocation) int { return cmp.Compare(a.ID, b.ID) })
	reseated := slices.DeleteFunc(slices.Clone(o.reseated), func(id models.ID) bool { return moved[id].ID != 0 })
	if impact.Reseated, err = s.bookings(ctx, reseated); err != nil {
		return impact, err
	}
	impact.Stranded, err = s.foresee(ctx, o.after, m, o.stranded)
	return impact, err
}
