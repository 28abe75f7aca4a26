package datasets

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// removeAgainAfter is the pause between attempts at a removal, which are never given up.
const removeAgainAfter = models.Minute

// finish stores what came of a task.
func (s *siteState) finish(ctx context.Context, tx *calendar.Tx, t *task) error {
	c, stored := s.copies[t.copy.Dataset]
	switch {
	// The opposite has been asked for meanwhile, which the next decision carries out.
	case !stored || (t.kind == removes) != (c.State == models.DataRemoving):
		return errUnchanged
	case t.kind == removes && t.err == nil:
		if err := tx.DeleteDatasetCopy(ctx, c.CopyOf); err != nil {
			return err
		}
		return tell(ctx, tx, c.EraseFor, fmt.Sprintf("Erased the copy of %s at %s", c.Dataset, s.site.Name))
	case t.kind == removes:
		c.Error, c.RetryAt = storable(t.err), s.now.Add(removeAgainAfter)
	case t.kind == probes && errors.Is(t.err, errLost):
		c.State, c.Since, c.Moved = models.DataWaiting, s.now, 0
		if err := tell(ctx, tx, bookingsOf(s.readers[c.Dataset]), fmt.Sprintf("The copy of %s at %s was lost", c.Dataset, s.site.Name)); err != nil {
			return err
		}
	case t.kind == probes:
		c.UsedAt = s.now // A site that does not answer is no proof that the copy has gone.
	case t.err == nil:
		return s.arrived(ctx, tx, c, t)
	default:
		return s.failed(ctx, tx, c, t)
	}
	return save(ctx, tx, c)
}

// arrived frees the link, and wakes the bookings that were waiting.
func (s *siteState) arrived(ctx context.Context, tx *calendar.Tx, c models.DatasetCopy, t *task) error {
	what := fmt.Sprintf("Copied %s from %s to %s, and verified it: %s in %s", c.Dataset, c.Source, s.site.Name, t.size.Rounded(), models.Seconds(max(1, s.now-c.Since)))
	if c.FaultOf != 0 {
		wait := models.HoldUp{SiteID: c.FaultOf, Until: s.now}
		err := s.eachWaiting(ctx, tx, t.dataset, func(b *models.Booking) error {
			if s.now <= lifecycle.Begins(b) {
				return nil
			}
			return record.NoteHoldUp(ctx, tx, b, wait)
		})
		if err != nil {
			return err
		}
	}
	c.State, c.Since, c.UsedAt, c.Moved, c.SHA256 = models.DataHeld, s.now, s.now, t.size, t.digest
	c.Failed, c.Error, c.FaultOf = nil, "", 0
	for _, b := range s.waiting[c.Dataset] {
		if err := tx.WakeBooking(ctx, b.ID, s.now); err != nil {
			return err
		}
	}
	if err := save(ctx, tx, c); err != nil {
		return err
	}
	if err := release(ctx, tx, s.transfersOfWaiting(c.CopyOf)); err != nil {
		return err
	}
	return tell(ctx, tx, bookingsOf(s.readers[c.Dataset]), what)
}

// failed frees the link. The next decision holds one for another try, or gives up.
func (s *siteState) failed(ctx context.Context, tx *calendar.Tx, c models.DatasetCopy, t *task) error {
	c.State, c.Since, c.Moved, c.Failed, c.Error = models.DataWaiting, s.now, 0, append(c.Failed, c.Source), storable(t.err)
	c.FaultOf = 0
	if t.replicaAtFault {
		c.FaultOf = t.source.ID
	}
	what := fmt.Sprintf("Copying %s from %s to %s failed: %s", c.Dataset, c.Source, s.site.Name, c.Error)
	if err := save(ctx, tx, c); err != nil {
		return err
	}
	if err := release(ctx, tx, s.transfersOfWaiting(c.CopyOf)); err != nil {
		return err
	}
	return tell(ctx, tx, bookingsOf(s.readers[c.Dataset]), what)
}

// storable makes text of whatever a site said.
func storable(err error) string {
	return models.Clipped(err.Error(), 600)
}
