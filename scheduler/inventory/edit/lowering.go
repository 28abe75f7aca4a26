package edit

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

// Lowering a limit cancels nothing. It leaves a row for the audit, a line in the
// history of each booking that no longer fits, and a list of them for the operator.

// OpenStates are those of a booking that has not ended.
var OpenStates = []models.State{models.Pending, models.Queued, models.Confirmed, models.Starting, models.Active, models.Ending}

// Exceeds reports whether a size is above a limit in any respect.
func Exceeds(size, limit models.Size) bool {
	return size.Cores > limit.Cores || size.Memory > limit.Memory || size.GPUs > limit.GPUs || size.Bandwidth > limit.Bandwidth
}

// OverLimit gives the holds that are in force at any time, from now on, when together they exceed a limit.
func (e *Edit) OverLimit(holds []*models.Hold, limit int64, weight func(*models.Hold) int64) []*models.Hold {
	steps := map[models.Time]int64{}
	for _, h := range holds {
		steps[max(h.Start, e.Tx.Now)] += weight(h)
		steps[h.End] -= weight(h)
	}
	var over []models.Time
	var load int64
	for _, t := range slices.Sorted(maps.Keys(steps)) {
		load += steps[t]
		if load > limit {
			over = append(over, t)
		}
	}
	return slices.DeleteFunc(slices.Clone(holds), func(h *models.Hold) bool {
		next, _ := slices.BinarySearch(over, h.Start)
		return weight(h) == 0 || next == len(over) || over[next] >= h.End
	})
}

// KeptHolds gives each booking's spans once, in the order of booking.
func KeptHolds(holds []*models.Hold) []models.KeptHold {
	var kept []models.KeptHold
	for _, h := range holds {
		if h.BookingID != 0 {
			kept = append(kept, models.KeptHold{BookingID: h.BookingID, Span: h.Span})
		}
	}
	slices.SortFunc(kept, func(a, b models.KeptHold) int {
		return cmp.Or(cmp.Compare(a.BookingID, b.BookingID), cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	})
	return slices.Compact(kept)
}

// ReportHolders is ReportExcess for the bookings that have some holds, if any do.
func (e *Edit) ReportHolders(ctx context.Context, what string, holds []*models.Hold) error {
	if ids := holdersOf(holds); len(ids) > 0 {
		return e.ReportUnread(ctx, what, ids)
	}
	return nil
}

// ReportUnread is ReportExcess for bookings that have not been read. They may be many, so Write reads them once the lock is let go.
func (e *Edit) ReportUnread(ctx context.Context, what string, ids []models.ID) error {
	if e.unread == nil {
		e.unread = map[int][]models.ID{}
	}
	e.unread[len(e.Report.Excesses)] = ids
	e.Report.Excesses = append(e.Report.Excesses, models.Excess{What: what})
	return e.tellKept(ctx, what, ids)
}

// ReadExcesses completes the report. Only an edit that uses its report before Write has returned needs to call it.
func (e *Edit) ReadExcesses(ctx context.Context, st *store.Store) (err error) {
	for place, ids := range e.unread {
		if e.Report.Excesses[place].Bookings, err = soonestFirst(ctx, st, ids); err != nil {
			return err
		}
	}
	e.unread = nil
	return nil
}

// ReportExcess lists bookings that no longer fit in the report, and tells their owners.
func (e *Edit) ReportExcess(ctx context.Context, what string, bookings []models.Booking) error {
	e.Report.Excesses = append(e.Report.Excesses, models.Excess{What: what, Bookings: bookings})
	ids := make([]models.ID, len(bookings))
	for i := range bookings {
		ids[i] = bookings[i].ID
	}
	return e.tellKept(ctx, what, ids)
}

func (e *Edit) tellKept(ctx context.Context, what string, ids []models.ID) error {
	return e.Tx.LogForEach(ctx, ids, models.NewEvent(e.Tx.Now, e.Actor, what+". This booking stays as it is").Telling(models.NoticeAtRisk))
}

// BookingsOf reads the bookings that have the holds, soonest first.
func (e *Edit) BookingsOf(ctx context.Context, holds []*models.Hold) ([]models.Booking, error) {
	return soonestFirst(ctx, e.Tx.Store, holdersOf(holds))
}

func holdersOf(holds []*models.Hold) (ids []models.ID) {
	for _, kept := range KeptHolds(holds) {
		ids = append(ids, kept.BookingID)
	}
	return slices.Compact(ids)
}

func soonestFirst(ctx context.Context, st *store.Store, ids []models.ID) ([]models.Booking, error) {
	var bookings []models.Booking
	for batch := range slices.Chunk(ids, models.MaxPage) {
		found, err := st.Bookings(ctx, models.BookingFilter{IDs: batch})
		if err != nil {
			return nil, err
		}
		bookings = append(bookings, found...)
	}
	slices.SortStableFunc(bookings, func(a, b models.Booking) int { return cmp.Compare(a.Start, b.Start) })
	return bookings, nil
}
