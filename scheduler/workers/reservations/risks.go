package reservations

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// tellOfRisks notes on each booking whether others leave it too little, where it could not be moved.
func (p *pass) tellOfRisks(ctx context.Context) error {
	later, err := p.newlyStuckOrFreed(ctx)
	if err != nil {
		return err
	}
	causes := []models.RiskCause{models.RiskOthers}
	down, drained := p.unusable()
	for _, b := range slices.Concat(p.bookings, later) {
		risk := p.riskTo(&b, down.Union(drained))
		if !record.IsNews(&b, p.site.ID, causes, risk) {
			continue
		}
		err := p.unlessChanged(ctx, &b, func(tx *calendar.Tx, b *models.Booking) error {
			return record.SetClusterRisk(ctx, tx, b, p.site.ID, causes, risk)
		})
		if err != nil {
			return err
		}
	}
	p.lastStuck.Store(p.site.ID, p.stuck)
	return nil
}

// newlyStuckOrFreed reads the bookings that are not yet due, and for which that has changed since this process's last pass.
// Others' maintenance may lie over thousands for months, so the rest are not read.
func (p *pass) newlyStuckOrFreed(ctx context.Context) (bookings []models.Booking, err error) {
	var ids []models.ID
	if stored, known := p.lastStuck.Load(p.site.ID); known {
		ids = append(missingFrom(p.stuck, stored.([]models.ID)), missingFrom(stored.([]models.ID), p.stuck)...)
	} else {
		warned, err := p.Store.WarnedBookings(ctx, models.Forever, -1)
		if err != nil {
			return nil, err
		}
		ids = append(missingFrom(p.stuck, warned), p.stuck...)
	}
	for some := range slices.Chunk(ids, models.MaxPage) {
		found, err := p.Store.Bookings(ctx, models.BookingFilter{IDs: some, States: []models.State{models.Pending, models.Confirmed}})
		if err != nil {
			return nil, err
		}
		bookings = append(bookings, found...)
	}
	// Where nodes are claimed, others' jobs on them are to be expected.
	return slices.DeleteFunc(bookings, func(b models.Booking) bool { return b.Unguaranteed() }), nil
}

// missingFrom gives those of some IDs that a sorted list lacks.
func missingFrom(sorted, ids []models.ID) []models.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id models.ID) bool {
		_, found := slices.BinarySearch(sorted, id)
		return found
	})
}

// riskTo says what others leave a booking short of. One whose jobs are running has what those need.
func (s *siteState) riskTo(b *models.Booking, unusable models.HostSet) models.ClusterRisk {
	for _, h := range s.holdsHere(b) {
		crowding := s.snapshot.Crowded(&h, s.now, len(s.unsecuredHosts(b, h.Part)) == 0)
		taken := crowding.Taken.Without(unusable)
		risk := models.ClusterRisk{SiteID: s.site.ID, Cause: models.RiskOthers, Since: s.now}
		switch closed := h.Hosts.Intersect(unusable); {
		case len(closed) > 0 && b.State == models.Active && !b.IsSession():
			risk.Reason = fmt.Sprintf("at %s, Slurm starts no new jobs on %s at present", s.site.Name, s.names(closed))
			return risk
		case len(taken) > 0 && (b.State != models.Active || !b.IsSession()):
			risk.Reason = fmt.Sprintf("at %s, others have reserved or are using %s during its time", s.site.Name, s.names(taken))
			return risk
		case len(crowding.Short) > 0 && !s.hasJobs(b, true):
			risk.Reason = fmt.Sprintf("at %s, others' jobs have taken memory or GPUs that it needs on %s", s.site.Name, s.names(crowding.Short))
			return risk
		}
	}
	return models.ClusterRisk{}
}
