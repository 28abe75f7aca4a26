package audit

import (
	"fmt"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
)

// checkBlocks proves that seats cost nothing, lie within their blocks, and keep to their room and to each member's share.
func (a *auditor) checkBlocks() {
	ofBlock, inside := map[models.ID][]*models.Hold{}, map[models.ID][]*models.Hold{}
	for i := range a.Holds {
		h := &a.Holds[i]
		switch b := a.bookings[h.BookingID]; {
		case b == nil:
		case h.BlockID != b.Inside:
			a.breach(AllOrNothing, "hold %s and its booking %s do not agree on the block that they are inside", h.ID, b.ID)
		case b.Inside != 0:
			inside[b.Inside] = append(inside[b.Inside], h)
		case b.IsBlock():
			ofBlock[b.ID] = append(ofBlock[b.ID], h)
		}
	}
	for i := range a.Bookings {
		if seat := &a.Bookings[i]; seat.Inside != 0 {
			a.checkSeat(seat, a.bookings[seat.Inside])
		}
	}
	for _, id := range slices.Sorted(maps.Keys(inside)) {
		if block := a.bookings[id]; block != nil && block.IsBlock() {
			a.checkInside(block, ofBlock[id], inside[id])
		}
	}
}

func (a *auditor) checkSeat(seat, block *models.Booking) {
	switch {
	case block == nil || !block.IsBlock() || block.CommunityID != seat.CommunityID:
		a.breach(AllOrNothing, "booking %s is inside %s, which is no block of its community", seat.ID, seat.Inside)
	case seat.Cost != 0:
		a.breach(BooksAddUp, "booking %s is inside block %s, and costs %s", seat.ID, block.ID, seat.Cost)
	case !seat.Cancellable() || seat.End <= a.now:
	case !block.Cancellable():
		a.breach(AllOrNothing, "booking %s is %s, and its block %s is %s", seat.ID, seat.State, block.ID, block.State)
	case seat.Start < block.Start || seat.End > block.End:
		a.breach(NeverOverbooked, "booking %s runs %s, and its block %s %s", seat.ID, during(seat.Span), block.ID, during(block.Span))
	}
}

// spot is a host or a pool.
type spot struct{ host, pool models.ID }

// amounts are cores, bytes and parts of GPUs, or of a pool its amount.
type amounts [3]int64

// loads adds up what the holds that have an instant take of each spot, where a GPU is so many parts.
func (a *auditor) loads(holds []*models.Hold, at models.Time, partsInGPU int) map[spot]amounts {
	sums := map[spot]amounts{}
	add := func(p spot, more amounts) {
		sums[p] = amounts{sums[p][0] + more[0], sums[p][1] + more[1], sums[p][2] + more[2]}
	}
	for _, h := range holds {
		if at < h.Start || at >= h.End {
			continue
		}
		if h.PoolID != 0 {
			add(spot{pool: h.PoolID}, amounts{int64(h.Amount)})
		}
		a.eachHost(h, func(host *models.Host) {
			n, size := int64(max(1, h.Instances)), h.Size
			if h.Instances == 0 {
				size = host.Size
			}
			add(spot{host: host.ID}, amounts{n * int64(size.Cores), n * int64(size.Memory), n * int64(size.GPUs*partsInGPU)})
		})
	}
	return sums
}

// checkInside looks at now, and at each later instant at which a seat begins. Hosts may have been of other sizes in the past.
func (a *auditor) checkInside(block *models.Booking, own, seats []*models.Hold) {
	seats = slices.DeleteFunc(slices.Clone(seats), func(h *models.Hold) bool { return h.End <= a.now || !a.bookings[h.BookingID].Cancellable() })
	var instants []models.Time
	byOwner := map[models.ID][]*models.Hold{}
	for _, h := range seats {
		owner := a.bookings[h.BookingID].OwnerID
		instants, byOwner[owner] = append(instants, max(h.Start, a.now, block.Start)), append(byOwner[owner], h)
	}
	for _, at := range slices.Compact(slices.Sorted(slices.Values(instants))) {
		room := a.loads(own, at, max(1, block.Each.PerGPU()))
		for p, load := range a.loads(seats, at, 1) {
			// A cluster gives instances that name no memory some of their own.
			has := room[p]
			if (load[0] > has[0] || load[2] > has[2] || load[1] > has[1] && has[1] > 0) && a.isNew(fmt.Sprint("room of ", block.ID)) {
				a.breach(NeverOverbooked, "the bookings inside block %s take more of a host or a pool than it holds at %s", block.ID, at)
			}
		}
		for _, owner := range slices.Sorted(maps.Keys(byOwner)) {
			a.checkShare(block, byOwner[owner], at)
		}
	}
}

func (a *auditor) checkShare(block *models.Booking, holds []*models.Hold, at models.Time) {
	var sum amounts
	for p, load := range a.loads(holds, at, 1) {
		if p.pool == 0 {
			sum = amounts{sum[0] + load[0], sum[1] + load[1], sum[2] + load[2]}
		}
	}
	each := block.Each
	isOver := each.Cores > 0 && sum[0] > int64(each.Cores) || each.Memory > 0 && sum[1] > int64(each.Memory) || each.GPUs != nil && sum[2] > int64(each.Instance().GPUs)
	if isOver && a.isNew(fmt.Sprint("share of ", holds[0].BookingID)) {
		a.breach(NeverOverbooked, "each member of block %s may use %s, and one has more at %s, by %s", block.ID, each, at, holders(holds))
	}
}
