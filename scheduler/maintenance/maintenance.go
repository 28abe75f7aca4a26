// Package maintenance takes hosts, or some of a pool, out of use for a span. It
// re-seats the bookings in the way where it can, and cancels none.
package maintenance

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/plan"
)

// Service plans maintenance.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{st, cal} }

// Preview shows whom maintenance would hit, and changes nothing.
func (s *Service) Preview(ctx context.Context, actor models.Actor, m models.Maintenance) (models.Impact, error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return models.Impact{}, err
	}
	if err := admit(snapshot.Inventory, s.calendar.Now(), actor, &m); err != nil {
		return models.Impact{}, err
	}
	const unsaved = 1 << 62
	hold := holdOf(m)
	hold.ID, hold.MaintenanceID = unsaved, unsaved
	return s.foresee(ctx, snapshot.Apply(models.Edit{Put: []models.Hold{hold}}), hold)
}

// Schedule saves maintenance, and re-seats what it can.
func (s *Service) Schedule(ctx context.Context, actor models.Actor, m *models.Maintenance) (models.Impact, error) {
	var reseated, stranded []models.ID
	err := s.calendar.Write(ctx, func(tx *calendar.Tx) (err error) {
		if err := admit(tx.Snapshot().Inventory, tx.Now, actor, m); err != nil {
			return err
		}
		reseated, stranded, err = schedule(ctx, tx, actor, m)
		return err
	})
	if err != nil {
		return models.Impact{}, err
	}
	return s.impact(ctx, reseated, stranded)
}

// Impose is Schedule for Berth's own maintenance, which may be open-ended.
func Impose(ctx context.Context, tx *calendar.Tx, m *models.Maintenance) error {
	_, _, err := schedule(ctx, tx, models.System(), m)
	return err
}

func schedule(ctx context.Context, tx *calendar.Tx, actor models.Actor, m *models.Maintenance) (reseated, stranded []models.ID, err error) {
	m.ID, m.CreatedBy = 0, actor.ID
	if err := tx.SaveMaintenance(ctx, m); err != nil {
		return nil, nil, err
	}
	put := []models.Hold{holdOf(*m)}
	if err := tx.Apply(ctx, models.Edit{Put: put}); err != nil {
		return nil, nil, err
	}
	if reseated, stranded, err = reseat(ctx, tx, put[0]); err != nil {
		return nil, nil, err
	}
	news := "Maintenance is planned during this booking, with nowhere to move it to: " + m.Reason
	if m.End == models.Forever {
		news = m.Reason + ". Berth looks for another host until that is over"
	}
	if err := tx.LogForEach(ctx, stranded, models.NewEvent(tx.Now, actor, news).Telling(models.NoticeAtRisk)); err != nil {
		return nil, nil, err
	}
	return reseated, stranded, tx.Log(ctx, models.NewEvent(tx.Now, actor, fmt.Sprintf("Planned maintenance %s: %s", m.ID, m.Reason)))
}

// Remove calls off maintenance, or ends it now if it has begun.
func (s *Service) Remove(ctx context.Context, actor models.Actor, id models.ID) error {
	return s.calendar.Write(ctx, func(tx *calendar.Tx) error { return End(ctx, tx, actor, id) })
}

// End is Remove, within a transaction.
func End(ctx context.Context, tx *calendar.Tx, actor models.Actor, id models.ID) error {
	m, holds, err := operated(ctx, tx.Store, actor, id)
	if err != nil {
		return err
	}
	if m.End <= tx.Now {
		return models.Conflict("this maintenance is already over")
	}
	rest := holdOf(*m)
	rest.Start = max(rest.Start, tx.Now)
	if err := tell(ctx, tx, actor, tx.Snapshot().Stranded(rest), "No longer in the way: "+m.Reason); err != nil {
		return err
	}
	edit, store := models.Edit{Drop: holds}, tx.DeleteMaintenance
	if m.End = tx.Now; m.Start < m.End {
		edit.Put, store = []models.Hold{holdOf(*m)}, tx.SaveMaintenance
	}
	if err := tx.Apply(ctx, edit); err != nil {
		return err
	}
	if err := store(ctx, m); err != nil {
		return err
	}
	if err := tx.RoomFreed(ctx, tx.Now); err != nil {
		return err
	}
	return tx.Log(ctx, models.NewEvent(tx.Now, actor, fmt.Sprintf("Removed maintenance %s: %s", m.ID, m.Reason)))
}

// List gives the maintenance during a span, soonest first. Everyone may know of it.
func (s *Service) List(ctx context.Context, actor models.Actor, during models.Span) ([]models.Maintenance, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	return s.store.MaintenanceDuring(ctx, during)
}

// Stranded gives the bookings that are still in the way of maintenance.
func (s *Service) Stranded(ctx context.Context, actor models.Actor, id models.ID) ([]models.Booking, error) {
	m, _, err := operated(ctx, s.store, actor, id)
	if err != nil {
		return nil, err
	}
	ids, err := s.inTheWay(ctx, *m)
	if err != nil {
		return nil, err
	}
	return s.bookings(ctx, ids)
}

// CountStranded counts them from the calendar in memory, and reads no booking.
func (s *Service) CountStranded(ctx context.Context, actor models.Actor, m models.Maintenance) (int, error) {
	if !actor.Operates(m.SiteID) {
		return 0, models.ErrForbidden
	}
	ids, err := s.inTheWay(ctx, m)
	return len(ids), err
}

func (s *Service) inTheWay(ctx context.Context, m models.Maintenance) ([]models.ID, error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	if m.Start = max(m.Start, s.calendar.Now()); err != nil || m.Start >= m.End {
		return nil, err
	}
	return snapshot.Stranded(holdOf(m)), nil
}

func operated(ctx context.Context, st *store.Store, actor models.Actor, id models.ID) (*models.Maintenance, []models.Hold, error) {
	if !actor.Known() {
		return nil, nil, models.ErrUnauthenticated
	}
	m, err := st.Maintenance(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	if !actor.Operates(m.SiteID) {
		return nil, nil, models.ErrForbidden
	}
	holds, err := st.HoldsOfMaintenance(ctx, id)
	return m, holds, err
}

func holdOf(m models.Maintenance) models.Hold {
	return models.Hold{MaintenanceID: m.ID, Span: m.Span, SiteID: m.SiteID, Hosts: m.Hosts, PoolID: m.PoolID, Amount: m.Amount}
}

// rescue plans the re-seating for a hold of maintenance that is on the calendar.
func rescue(snapshot *plan.Snapshot, hold models.Hold) (edit models.Edit, reseated, stranded []models.ID) {
	edit, stranded = snapshot.Rescue(hold)
	reseated = slices.DeleteFunc(snapshot.Stranded(hold), func(id models.ID) bool {
		_, still := slices.BinarySearch(stranded, id)
		return still
	})
	return edit, reseated, stranded
}

func (s *Service) impact(ctx context.Context, reseated, stranded []models.ID) (impact models.Impact, err error) {
	if impact.Reseated, err = s.bookings(ctx, reseated); err != nil {
		return impact, err
	}
	impact.Stranded, err = s.bookings(ctx, stranded)
	return impact, err
}

func (s *Service) bookings(ctx context.Context, ids []models.ID) ([]models.Booking, error) {
	var bookings []models.Booking
	for batch := range slices.Chunk(ids, models.MaxPage) {
		found, err := s.store.Bookings(ctx, models.BookingFilter{IDs: batch})
		if err != nil {
			return nil, err
		}
		bookings = append(bookings, found...)
	}
	slices.SortStableFunc(bookings, func(a, b models.Booking) int { return int(a.Start - b.Start) })
	return bookings, nil
}
