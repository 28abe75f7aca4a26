package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// SeatHolds gives the holds inside a block that have not ended at a time: one member's, or with no owner everyone's.
func (s *Store) SeatHolds(ctx context.Context, block, owner models.ID, now models.Time) ([]models.Hold, error) {
	query := s.with(ctx).Where("block_id = ? AND ends_at > ?", block, now).Order("id")
	if owner != 0 {
		query = query.Where("booking_id IN (SELECT id FROM bookings WHERE inside_id = ? AND owner_id = ?)", block, owner)
	}
	return scanHolds(query)
}

// OpenSeats gives the bookings inside a block that can still be called off.
func (s *Store) OpenSeats(ctx context.Context, block models.ID) ([]models.Booking, error) {
	return s.Bookings(ctx, models.BookingFilter{Inside: block, States: []models.State{models.Confirmed, models.Starting, models.Active}})
}

// LastSeat gives the latest session that a member has had in any of a community's blocks, or models.ErrNotFound.
func (s *Store) LastSeat(ctx context.Context, community, owner models.ID) (*models.Booking, error) {
	b, err := one[models.Booking](s.with(ctx).Where(`id = (SELECT MAX(id) FROM bookings WHERE owner_id = ? AND inside_id IN
		(SELECT id FROM bookings WHERE each_member IS NOT NULL AND community_id = ?))`, owner, community))
	if err != nil {
		return nil, err
	}
	return b, s.fillInTexts(ctx, b)
}

// CountMembers counts the people who can book for a community now.
func (s *Store) CountMembers(ctx context.Context, community models.ID, now models.Time) (n int, err error) {
	err = s.with(ctx).Raw(`SELECT COUNT(DISTINCT g.person_id) FROM grants g LEFT JOIN membership_ends e USING (person_id, community_id)
		WHERE g.community_id = ? AND (e.ends_at IS NULL OR e.ends_at > ?) AND `+notSuspended, community, now).Row().Scan(&n)
	return n, err
}

// SeatJob is a session inside a block, with one of its jobs if it has any.
type SeatJob struct {
	BookingID, BlockID, OwnerID models.ID
	State                       models.State
	Job                         string
}

// SeatJobs lists the sessions inside some blocks that are not over.
func (s *Store) SeatJobs(ctx context.Context, blocks []models.ID) ([]SeatJob, error) {
	return all[SeatJob](s.with(ctx).Raw(`SELECT b.id AS booking_id, b.inside_id AS block_id, b.owner_id, b.state, COALESCE(p.job, '') AS job
		FROM bookings b LEFT JOIN processes p ON p.booking_id = b.id
		WHERE b.inside_id IN ? AND b.state IN ('starting', 'active', 'ending') ORDER BY b.id`, blocks))
}

// BlockAtSite says that a community has a block with hosts at a site.
type BlockAtSite struct {
	SiteID, CommunityID models.ID
	Community           string
}

// BlocksAtSites lists where communities have blocks during a span.
func (s *Store) BlocksAtSites(ctx context.Context, span models.Span) ([]BlockAtSite, error) {
	return all[BlockAtSite](s.with(ctx).Raw(`SELECT DISTINCT h.site_id, b.community_id, c.name AS community
		FROM bookings b JOIN holds h ON h.booking_id = b.id JOIN communities c ON c.id = b.community_id
		WHERE b.each_member IS NOT NULL AND b.ends_at + 0 > ? AND b.starts_at + 0 < ? AND b.ended_at = 0 AND h.pool_id IS NULL ORDER BY 1, 2`, span.Start, span.End))
}
