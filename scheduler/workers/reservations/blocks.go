package reservations

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// isOnlyForSeats reports whether a booking is a block that takes no jobs but its sessions'.
func isOnlyForSeats(b *models.Booking) bool { return b.IsBlock() && !b.OwnJobs }

// readSeats must come after the cluster's jobs have been read, so that every job of a seat's is accounted for.
func (p *pass) readSeats(ctx context.Context) error {
	var blocks []models.ID
	for i := range p.bookings {
		if b := &p.bookings[i]; isOnlyForSeats(b) && b.Start <= p.now.Add(models.Hour) {
			blocks = append(blocks, b.ID)
		}
	}
	p.seats = nil
	if blocks == nil {
		return nil
	}
	seats, err := p.Store.SeatJobs(ctx, blocks)
	p.seats = seats
	return err
}

// seatedLogins are those of the members who have something under way inside a block.
func (s *siteState) seatedLogins(block models.ID) (logins []string) {
	for _, seat := range s.seats {
		if seat.BlockID == block {
			logins = append(logins, s.logins[seat.OwnerID])
		}
	}
	return logins
}

// wakeSeats spares the sessions that wait to be admitted to a block the rest of their second.
func (p *pass) wakeSeats(ctx context.Context, tx *calendar.Tx, block models.ID) error {
	for _, seat := range p.seats {
		if seat.BlockID == block && seat.State == models.Starting && seat.Job == "" {
			if err := tx.WakeBooking(ctx, seat.BookingID, tx.Now); err != nil {
				return err
			}
		}
	}
	return nil
}

// cancelStrays ends the jobs that members have submitted beside their sessions, since Slurm cannot tell the two apart.
func (p *pass) cancelStrays(ctx context.Context) error {
	for i := range p.bookings {
		b := &p.bookings[i]
		if !isOnlyForSeats(b) || p.site.Halted() {
			continue
		}
		var ids []string
		var lines []models.Event
		for _, row := range p.rows[b.ID] {
			for _, job := range p.jobsIn[row.Name] {
				// A session that is starting has jobs that Berth has yet to see.
				owns := func(seat store.SeatJob) bool {
					return seat.BlockID == b.ID && (seat.Job == job.ID || seat.State != models.Active && p.logins[seat.OwnerID] == job.Login)
				}
				if !slices.ContainsFunc(p.seats, owns) && !p.cancelled[job.ID] {
					what := fmt.Sprintf("Cancelled job %s of %s, since members may not submit to this block themselves", job.ID, job.Login)
					ids, lines, p.cancelled[job.ID] = append(ids, job.ID), append(lines, models.NewEvent(p.now, models.System(), what)), true
				}
			}
		}
		if ids == nil {
			continue
		}
		if err := p.cancel(ctx, b.ID, ids, lines); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) cancel(ctx context.Context, block models.ID, jobs []string, lines []models.Event) error {
	limited, stop := context.WithTimeout(ctx, siteTimeout)
	defer stop()
	if err := p.Reserver.CancelJobs(limited, *p.site, jobs); err != nil {
		return err
	}
	return p.Store.Transaction(ctx, func(tx *store.Store) error {
		for _, line := range lines {
			if err := tx.LogForEach(ctx, []models.ID{block}, line); err != nil {
				return err
			}
		}
		return nil
	})
}
