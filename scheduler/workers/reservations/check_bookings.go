package reservations

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// checkedAhead is how far ahead bookings are checked though no rule has changed, since their owners, and those owners' own jobs, may have.
const checkedAhead = models.Day

var causesInRules = []models.RiskCause{models.RiskRule, models.RiskLimit}

// checkBookings holds a cluster's bookings to its rules: all of them if those have changed.
func (s *Service) checkBookings(ctx context.Context, siteID models.ID, digest string) error {
	reading, err := s.Store.RulesReading(ctx, siteID)
	if err != nil {
		return err
	}
	view, err := s.Calendar.View(ctx)
	if err != nil {
		return err
	}
	span := models.SpanOf(view.Now(), checkedAhead)
	if reading.Checked != digest {
		span.End = models.Forever
		if err := s.checkQueued(ctx, view, siteID); err != nil {
			return err
		}
	}
	var ids []models.ID
	for h := range view.Snapshot().HostHolds(siteID, span) {
		if h.BookingID != 0 {
			ids = append(ids, h.BookingID)
		}
	}
	slices.Sort(ids)
	// One booking's error must not keep the others' owners from being told.
	for some := range slices.Chunk(slices.Compact(ids), models.MaxPage) {
		err = cmp.Or(s.checkSome(ctx, siteID, some), err)
	}
	if err != nil || reading.Checked == digest {
		return err
	}
	return s.Store.Transaction(ctx, func(tx *store.Store) error { return tx.NoteRulesChecked(ctx, siteID, digest) })
}

func (s *Service) checkSome(ctx context.Context, siteID models.ID, ids []models.ID) (failure error) {
	bookings, err := s.Store.Bookings(ctx, models.BookingFilter{IDs: ids, States: []models.State{models.Pending, models.Confirmed, models.Starting, models.Active}})
	if err != nil {
		return err
	}
	view, err := s.Calendar.View(ctx)
	if err != nil {
		return err
	}
	for i := range bookings {
		b := &bookings[i]
		// Slurm lets a job that runs go on, whatever its rules become.
		if b.IsJob() || b.State == models.Active && (b.IsSession() || len(b.Placeholders()) > 0) {
			continue
		}
		risk, err := quote.ClusterRisk(ctx, view, b, view.Snapshot().Inventory.Site(siteID))
		if err == nil && record.IsNews(b, siteID, causesInRules, risk) {
			err = s.unlessChanged(ctx, b, func(tx *calendar.Tx, b *models.Booking) error { return moveOrTell(ctx, tx, b, siteID, risk) })
		}
		if err != nil {
			failure = fmt.Errorf("check booking %s: %w", b.ID, err)
		}
	}
	return failure
}

func moveOrTell(ctx context.Context, tx *calendar.Tx, b *models.Booking, siteID models.ID, risk models.ClusterRisk) error {
	switch {
	case risk.Cause != models.RiskRule:
	case b.State == models.Starting:
		return record.Fail(ctx, tx, b, siteID, "It could not be started: "+risk.Reason)
	default:
		if moved, err := record.PlaceAnew(ctx, tx, b.ID, risk.Reason); err != nil || len(moved) > 0 {
			return err
		}
	}
	return record.SetClusterRisk(ctx, tx, b, siteID, causesInRules, risk)
}

// checkQueued cancels the jobs in the cluster's own queue that it would now never start.
func (s *Service) checkQueued(ctx context.Context, view *calendar.View, siteID models.ID) error {
	submitted, err := s.Store.PlaceholdersAt(ctx, siteID)
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(submitted)) {
		b, err := s.Store.BookingWithHolds(ctx, id)
		if err != nil {
			return err
		}
		if b.State != models.Queued || !b.IsJob() {
			continue
		}
		if _, never := quote.NewJob(ctx, view, b); !quote.IsForbidden(never) {
			continue
		}
		err = s.unlessChanged(ctx, b, func(tx *calendar.Tx, b *models.Booking) error {
			_, never := quote.NewJob(ctx, tx.View(), b)
			if b.State != models.Queued || !quote.IsForbidden(never) {
				return nil
			}
			return record.CancelIfNever(ctx, tx, b, never)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
