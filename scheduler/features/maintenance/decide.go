package maintenance

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// decision is how the bookings in the way of some maintenance get out of it. It is made without the lock.
type decision struct {
	// unpinned and pinned get other hosts of the same class, in that order, and then the steps are taken.
	unpinned, pinned []models.ID
	steps            []quote.Step
	// stuck has each booking that was looked at and cannot move, with whether a rule is why.
	stuck map[*models.Booking]bool
	outcome
}

// outcome is what becomes of those bookings.
type outcome struct {
	reseated, stranded []models.ID
	moved              []models.Relocation
	// after is the calendar that it leaves.
	after *plan.Snapshot
}

// decideWith supposes that maintenance were saved, in place of any old version.
func decideWith(ctx context.Context, view *calendar.View, m models.Maintenance) (*decision, error) {
	var had []models.Hold
	if m.ID == 0 {
		m.ID = models.ID(math.MaxInt64)
	} else {
		var err error
		if had, err = view.HoldsOfMaintenance(ctx, m.ID); err != nil {
			return nil, err
		}
	}
	closing := models.Edit{Drop: had, Put: holdsOf(view.Snapshot().Inventory, m)}
	for i := range closing.Put {
		closing.Put[i].ID = models.ID(math.MaxInt64 - i)
	}
	closed := view.Snapshot().Apply(closing)
	return decide(ctx, view, closed, m, inTheWay(closed, view.Now(), m))
}

// decide gives some of the bookings under maintenance, which the snapshot has, other
// hosts of the same class, or else places them anew. The oldest go first.
func decide(ctx context.Context, view *calendar.View, snapshot *plan.Snapshot, m models.Maintenance, hit []models.ID) (*decision, error) {
	now, d := view.Now(), &decision{stuck: map[*models.Booking]bool{}}
	read := map[models.ID]*models.Booking{}
	r := quote.NewRearrangement(quote.Supposing(view, snapshot, now), read)
	stillHit := func() []models.ID { return among(hit, inTheWay(r.Snapshot(), now, m)) }

	edit, _ := snapshot.RescueSome(hostsToCome(m, now), hit)
	r.Suppose(0, edit)
	left := stillHit()
	d.unpinned = without(hit, left)
	for batch := range slices.Chunk(left, models.MaxPage) {
		bookings, err := view.BookingsWithHolds(ctx, batch)
		if err != nil {
			return nil, err
		}
		maps.Copy(read, bookings)
	}

	for _, id := range pinnedAhead(r.Snapshot(), now, m, left) {
		could, err := record.SupposeReseat(ctx, r, id, m.Hosts)
		if err != nil {
			return nil, err
		}
		if could {
			d.pinned = append(d.pinned, id)
		}
	}
	left = stillHit()
	d.reseated = without(hit, left)

	if err := d.placeAnew(ctx, r, m, left); err != nil {
		return nil, err
	}
	d.steps, d.moved, d.after, d.stranded = r.Steps, r.Moved, r.Snapshot(), stillHit()
	return d, nil
}

// pinnedAhead gives those of some bookings that are pinned before they begin, for an image or a reservation. They are not the planner's to move.
func pinnedAhead(snapshot *plan.Snapshot, now models.Time, m models.Maintenance, bookings []models.ID) (ids []models.ID) {
	seen := map[models.ID]bool{}
	for h := range snapshot.HostHolds(m.SiteID, hostsToCome(m, now).Span) {
		if _, is := slices.BinarySearch(bookings, h.BookingID); is && !seen[h.BookingID] && h.Pinned && h.Start > now {
			ids, seen[h.BookingID] = append(ids, h.BookingID), true
		}
	}
	return ids
}

func (d *decision) placeAnew(ctx context.Context, r *quote.Rearrangement, m models.Maintenance, left []models.ID) error {
	for _, id := range left {
		if err := ctx.Err(); err != nil {
			return err
		}
		b, err := r.BookingWithHolds(ctx, id)
		if err != nil {
			return err
		}
		// It may have moved with another that it depends on. In a pool, moving one may leave enough for the next.
		if !liesOver(r.Snapshot(), r.Now(), m, b) {
			continue
		}
		switch err := r.PlaceAnew(ctx, id); {
		case errors.Is(err, quote.ErrNoRoom):
			d.stuck[b] = errors.Is(err, quote.ErrRuledOut)
		case err != nil:
			return err
		}
	}
	return nil
}

// hostsToCome is the hold of maintenance on its hosts, for the time that has not passed.
func hostsToCome(m models.Maintenance, now models.Time) models.Hold {
	return models.Hold{MaintenanceID: m.ID, Span: models.Span{Start: max(m.Start, now), End: m.End}, SiteID: m.SiteID, Hosts: m.Hosts}
}

// inTheWay gives the bookings that the rest of some maintenance lies over, in order of ID.
func inTheWay(snapshot *plan.Snapshot, now models.Time, m models.Maintenance) (ids []models.ID) {
	m.Start = max(m.Start, now)
	if m.Start >= m.End {
		return nil
	}
	for _, hold := range holdsOf(snapshot.Inventory, m) {
		ids = append(ids, snapshot.Stranded(hold)...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// liesOver is inTheWay for one booking.
func liesOver(snapshot *plan.Snapshot, now models.Time, m models.Maintenance, b *models.Booking) bool {
	rest := hostsToCome(m, now).Span
	return slices.ContainsFunc(b.Holds, func(h models.Hold) bool {
		if rest.Length() <= 0 || !h.Overlaps(rest) {
			return false
		}
		if h.PoolID == 0 {
			return h.Hosts.Shared(m.Hosts) > 0
		}
		h.Span = h.Within(rest)
		return m.AmountOf(*snapshot.Inventory.Pool(h.PoolID)) > 0 && snapshot.UnderMaintenance(h)
	})
}

// without takes some IDs out of others. Both are in order.
func without(ids, others []models.ID) []models.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id models.ID) bool {
		_, found := slices.BinarySearch(others, id)
		return found
	})
}

// among keeps those of some IDs that are among others. Both are in order.
func among(ids, others []models.ID) []models.ID { return without(ids, without(ids, others)) }
