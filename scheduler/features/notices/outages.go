package notices

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// warnOfOutages tells the owners of each booking that comes near while what it needs is still down.
// Those that were running when the outage was recorded were told then.
func (s *Service) warnOfOutages(ctx context.Context) error {
	outages, err := s.Store.LastingOutages(ctx)
	if err != nil || len(outages) == 0 {
		return err
	}
	snapshot, err := s.Calendar.Snapshot(ctx)
	for i := 0; i < len(outages) && err == nil; i++ {
		err = s.warnOfOutage(ctx, snapshot, outages[i])
	}
	return err
}

func (s *Service) warnOfOutage(ctx context.Context, snapshot *plan.Snapshot, o models.Outage) error {
	now := s.Calendar.Now()
	key := func(id models.ID) string { return fmt.Sprintf("outage/%s/%s", o.ID, id) }
	near := needing(snapshot, o, models.SpanOf(now, models.OutageLookAhead))
	given, err := s.Store.Reminded(ctx, mapped(near, key))
	if err != nil {
		return err
	}
	bookings, err := bookingsByID(ctx, s.Store, slices.DeleteFunc(near, func(id models.ID) bool { return given[key(id)] }))
	if err != nil {
		return err
	}
	news := models.NewEvent(now, models.System(), "What it needs is down, with no end known yet: "+o.Reason).Telling(models.NoticeAtRisk)
	for _, id := range slices.Sorted(maps.Keys(bookings)) {
		b := bookings[id]
		if err := record.MarkRisks(ctx, s.Store, snapshot, now, b); err != nil {
			return err
		}
		if b.Risks == nil {
			continue // Only its set-up is near.
		}
		// A host that is marked down is closed too, and whoever that strands has been told.
		known := b.StartedAt != 0 && b.StartedAt <= o.RecordedAt || b.Risks[0].Cause == models.RiskMaintenance
		err := s.once(ctx, func(tx *store.Store) error {
			if err := tx.MarkReminded(ctx, key(id), b.End); err != nil || known {
				return err
			}
			return tx.LogForEach(ctx, []models.ID{id}, news)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// needing gives the bookings that hold anything of an outage's during a span.
func needing(snapshot *plan.Snapshot, o models.Outage, span models.Span) (ids []models.ID) {
	holds := slices.Collect(snapshot.HostHolds(o.SiteID, span))
	for _, pool := range snapshot.Inventory.Pools {
		if o.Takes(models.Hold{PoolID: pool.ID, SiteID: pool.SiteID}) {
			holds = slices.AppendSeq(holds, snapshot.PoolHolds(pool.ID, span))
		}
	}
	for _, h := range holds {
		if h.BookingID != 0 && o.Takes(*h) {
			ids = append(ids, h.BookingID)
		}
	}
	return distinct(ids)
}
