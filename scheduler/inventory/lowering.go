package inventory

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Lowering a limit cancels nothing. It leaves a row for the audit, a line in the
// history of each booking that no longer fits, and a list of them for the operator.

var notFinal = []models.State{models.Pending, models.Queued, models.Confirmed, models.Starting, models.Active, models.Ending}

func exceeds(size, limit models.Size) bool {
	return size.Cores > limit.Cores || size.Memory > limit.Memory || size.GPUs > limit.GPUs || size.Bandwidth > limit.Bandwidth
}

func (e *edit) lowerPool(ctx context.Context, pool *models.Pool, size int) error {
	if size >= pool.Size {
		return nil
	}
	holds := slices.Collect(e.tx.Snapshot().PoolHolds(pool.ID, e.fromNow()))
	kept := e.overloading(holds, int64(size), func(h *models.Hold) int64 { return int64(h.Amount) })
	if err := e.tx.AddLowering(ctx, models.Lowering{At: e.tx.Now, PoolID: pool.ID, Amount: pool.Size, Kept: keptHolds(kept)}); err != nil {
		return err
	}
	return e.listHolders(ctx, fmt.Sprintf("Pool %s was lowered to %d, below what is booked", pool.Name, size), kept)
}

// shrunkHost is a host as it was, and the size that it now has.
type shrunkHost struct {
	*models.Host
	now models.Size
}

func (e *edit) lowerHosts(ctx context.Context, site *models.Site, shrunk []shrunkHost) error {
	if len(shrunk) == 0 {
		return nil
	}
	var names []string
	var formerSizes []models.Size
	byFormerSize := map[models.Size][]shrunkHost{}
	for _, host := range shrunk {
		if byFormerSize[host.Size] == nil {
			formerSizes = append(formerSizes, host.Size)
		}
		names, byFormerSize[host.Size] = append(names, host.Name), append(byFormerSize[host.Size], host)
	}
	var all []*models.Hold
	for _, former := range formerSizes {
		hosts, kept := e.outgrowing(site, byFormerSize[former])
		overcommit := e.before.Site(site.ID).Settings.Overcommit
		lowering := models.Lowering{At: e.tx.Now, SiteID: site.ID, Hosts: hosts, Size: former, Overcommit: overcommit, Kept: keptHolds(kept)}
		if err := e.tx.AddLowering(ctx, lowering); err != nil {
			return err
		}
		all = append(all, kept...)
	}
	return e.listHolders(ctx, fmt.Sprintf("%s at %s became smaller than what is booked", listed(names), site.Name), all)
}

// lowerOvercommit is lowerHosts for a site whose hosts all carry fewer shared instances.
func (e *edit) lowerOvercommit(ctx context.Context, stored, site *models.Site) error {
	if site.CoreLoad(1, false) >= stored.CoreLoad(1, false) {
		return nil
	}
	var shrunk []shrunkHost
	for _, host := range e.before.Hosts(e.before.HostsAt(site.ID)) {
		shrunk = append(shrunk, shrunkHost{&host, host.Size})
	}
	return e.lowerHosts(ctx, site, shrunk)
}

// outgrowing finds the holds that get less than they were promised: every one
// that has a shrunk host whole, and the instances that no longer fit on one.
func (e *edit) outgrowing(site *models.Site, shrunk []shrunkHost) (hosts models.HostSet, kept []*models.Hold) {
	var ids, resized []models.ID
	for _, host := range shrunk {
		if ids = append(ids, host.ID); host.now != host.Size {
			resized = append(resized, host.ID)
		}
	}
	hosts, smaller := models.HostsOf(ids...), models.HostsOf(resized...)
	instances := map[models.ID][]*models.Hold{}
	for h := range e.tx.Snapshot().HostHolds(site.ID, e.fromNow()) {
		if h.Instances == 0 && h.Hosts.Shared(smaller) > 0 {
			kept = append(kept, h)
		} else if h.Instances > 0 {
			for id := range h.Hosts.Intersect(hosts).All() {
				instances[id] = append(instances[id], h)
			}
		}
	}
	for _, host := range shrunk {
		cores := func(h *models.Hold) int64 { return int64(site.CoreLoad(h.Instances*h.Cores, h.SharesCores())) }
		kept = append(kept, e.overloading(instances[host.ID], int64(site.CoreLoad(host.now.Cores, false)), cores)...)
		for _, amount := range []func(models.Size) int64{
			func(s models.Size) int64 { return int64(s.Bandwidth) },
			func(s models.Size) int64 { return int64(s.Memory) },
			func(s models.Size) int64 { return int64(s.GPUs) },
		} {
			weight := func(h *models.Hold) int64 { return int64(h.Instances) * amount(h.Size) }
			kept = append(kept, e.overloading(instances[host.ID], amount(host.now), weight)...)
		}
	}
	return hosts, kept
}

// overloading gives the holds that are in force at any time, from now on, when together they exceed a limit.
func (e *edit) overloading(holds []*models.Hold, limit int64, weight func(*models.Hold) int64) []*models.Hold {
	steps := map[models.Time]int64{}
	for _, h := range holds {
		steps[max(h.Start, e.tx.Now)] += weight(h)
		steps[h.End] -= weight(h)
	}
	var over []models.Time
	var load int64
	for _, t := range slices.Sorted(maps.Keys(steps)) {
		if load += steps[t]; load > limit {
			over = append(over, t)
		}
	}
	return slices.DeleteFunc(slices.Clone(holds), func(h *models.Hold) bool {
		next, _ := slices.BinarySearch(over, h.Start)
		return weight(h) == 0 || next == len(over) || over[next] >= h.End
	})
}

// keptHolds gives each booking's spans once, in the order of booking.
func keptHolds(holds []*models.Hold) []models.KeptHold {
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

func (e *edit) listHolders(ctx context.Context, what string, holds []*models.Hold) error {
	bookings, err := e.bookingsOf(ctx, holds)
	if err != nil || len(bookings) == 0 {
		return err
	}
	return e.listExcess(ctx, what, bookings)
}

func (e *edit) listExcess(ctx context.Context, what string, bookings []models.Booking) error {
	e.report.Excesses = append(e.report.Excesses, models.Excess{What: what, Bookings: bookings})
	ids := make([]models.ID, len(bookings))
	for i := range bookings {
		ids[i] = bookings[i].ID
	}
	return e.tx.LogForEach(ctx, ids, models.NewEvent(e.tx.Now, e.actor, what+". This booking stays as it is").Telling(models.NoticeAtRisk))
}

// bookingsOf reads the bookings that have the holds, soonest first.
func (e *edit) bookingsOf(ctx context.Context, holds []*models.Hold) ([]models.Booking, error) {
	var ids []models.ID
	for _, kept := range keptHolds(holds) {
		ids = append(ids, kept.BookingID)
	}
	var bookings []models.Booking
	for batch := range slices.Chunk(slices.Compact(ids), models.MaxPage) {
		found, err := e.tx.Bookings(ctx, models.BookingFilter{IDs: batch})
		if err != nil {
			return nil, err
		}
		bookings = append(bookings, found...)
	}
	slices.SortStableFunc(bookings, func(a, b models.Booking) int { return cmp.Compare(a.Start, b.Start) })
	return bookings, nil
}
