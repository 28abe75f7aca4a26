package audit

import (
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// checkBookings compares what each booking holds with what it asked for.
func (a *auditor) checkBookings() {
	holdsOf := make(map[models.ID][]*models.Hold, len(a.Bookings))
	for i := range a.Holds {
		h := &a.Holds[i]
		if (h.BookingID == 0) == (h.MaintenanceID == 0) && !h.Outside {
			a.breach(AllOrNothing, "hold %s must belong to either a booking or maintenance", h.ID)
		}
		holdsOf[h.BookingID] = append(holdsOf[h.BookingID], h)
	}
	slices.Sort(a.Stepped)
	for i := range a.Bookings {
		b := &a.Bookings[i]
		if _, stepped := slices.BinarySearch(a.Stepped, b.ID); !stepped && !b.State.Final() && b.State != models.Queued {
			a.breach(AllOrNothing, "booking %s is %s and has no step, so nothing will start or end it", b.ID, b.State)
		}
		a.checkHoldings(b, holdsOf[b.ID])
	}
}

// mayHoldLess reports whether a booking has begun to give back what it held, or waits in a queue.
func mayHoldLess(b *models.Booking) bool {
	return b.Unscheduled() || b.State == models.Ending || b.State.Final()
}

func (a *auditor) checkHoldings(b *models.Booking, holds []*models.Hold) {
	ofPart, ofPool := make([][]*models.Hold, len(b.Parts)), map[string]int{}
	for name := range b.Pools {
		ofPool[name] = 0
	}
	justSeated := b.Moved != nil || slices.ContainsFunc(holds, func(h *models.Hold) bool { return h.PoolID == 0 && h.Start == b.EndedAt })
	for _, h := range holds {
		if h.IsTransfer() {
			a.checkTransfer(b, h)
			continue
		}
		a.checkSpan(b, h, justSeated)
		switch pool := a.pools[h.PoolID]; {
		case pool != nil && h.Amount > 0 && len(h.Hosts) == 0:
			ofPool[pool.Name] += h.Amount
		case h.Vacated:
		case pool == nil && 0 <= h.Part && h.Part < len(b.Parts):
			ofPart[h.Part] = append(ofPart[h.Part], h)
		default:
			a.breach(AllOrNothing, "booking %s has hold %s, which is for none of its parts or pools", b.ID, h.ID)
		}
	}
	for i, holds := range ofPart {
		a.checkPart(b, i, holds)
	}
	for _, name := range slices.Sorted(maps.Keys(ofPool)) {
		if held, asked := ofPool[name], b.Pools[name]; held > asked || held < asked && !mayHoldLess(b) {
			a.breach(AllOrNothing, "booking %s asked for %d of %s, and holds %d", b.ID, asked, name, held)
		}
	}
}

func (a *auditor) checkSpan(b *models.Booking, h *models.Hold, justSeated bool) {
	// A pool may be held on while it is cleared down, for a time that its rules may since have changed.
	const longestClearDown = models.Day
	end := h.End
	if h.PoolID != 0 && a.pools[h.PoolID] != nil && a.pools[h.PoolID].Kind == models.PoolInstrument {
		end = end.Add(-longestClearDown)
	}
	// What has started keeps its first second, and so does a slot that has just been given its host.
	firstSecond := b.StartedAt != 0 && (end <= b.Start+1 || justSeated && end == b.EndedAt+1)
	switch {
	case b.State.Final() && end > b.EndedAt && !firstSecond:
		a.breach(AllOrNothing, "booking %s was %s at %s, and still has hold %s until %s", b.ID, b.State, b.EndedAt, h.ID, h.End)
	// The holds of slots that were given other hosts begin, and those that they vacated end, at that time.
	case end > b.End, !mayHoldLess(b) && !h.Vacated && (h.Start > b.Start && (b.Delivery == nil || h.PoolID != 0) || h.End < b.End):
		a.breach(AllOrNothing, "booking %s runs %s, and its hold %s %s", b.ID, during(b.Span), h.ID, during(h.Span))
	}
}

func (a *auditor) checkPart(b *models.Booking, index int, holds []*models.Hold) {
	part, held := b.Parts[index], 0
	for _, h := range holds {
		held += h.Hosts.Len() * max(h.Instances, 1)
		site := a.sites[h.SiteID]
		switch {
		case (h.Instances > 0) != (part.WholeHosts() == 0) || h.Instances > 0 && (h.Size != part.Size || (len(h.Pins) > 0) != (part.Tenancy == models.Dedicated)):
			a.breach(AllOrNothing, "booking %s asked for %s, and hold %s is of another kind or size", b.ID, part, h.ID)
		case site == nil || h.SiteID != holds[0].SiteID || part.Site != "" && part.Site != site.Name:
			a.breach(AllOrNothing, "booking %s asked for %s, and hold %s is at another site", b.ID, part, h.ID)
		case len(h.Inputs) != len(part.Datasets):
			a.breach(AllOrNothing, "booking %s asked for %s, and hold %s keeps %d", b.ID, models.Count(len(part.Datasets), "dataset"), h.ID, len(h.Inputs))
		case !b.State.Final():
			a.checkSeats(b, part, h)
		}
	}
	asked := part.Hosts + part.Instances
	for _, slot := range b.Moved {
		if slot.Part == index && slot.From != nil {
			asked++ // A machine that migrates has two places.
		}
	}
	if held > asked || held < asked && !mayHoldLess(b) {
		a.breach(AllOrNothing, "booking %s asked for %s, and holds %d", b.ID, part, held)
	}
}

// checkSeats looks at the hosts themselves, as they are today.
func (a *auditor) checkSeats(b *models.Booking, part models.Part, h *models.Hold) {
	var absent, unfit *models.Host
	var lack string
	exist := a.eachHost(h, func(host *models.Host) {
		if host.SiteID != h.SiteID || host.Retired && h.End > a.now {
			absent = host
		}
		if why := shortOf(part, host, h.Instances == 0); why != "" {
			unfit, lack = host, why
		}
	})
	switch {
	case !exist:
		a.breach(AllOrNothing, "booking %s has hold %s on a host that does not exist", b.ID, h.ID)
	case absent != nil:
		a.breach(AllOrNothing, "booking %s holds %s, which is retired or of another site", b.ID, a.hostName(absent))
	case unfit == nil || h.End <= a.now:
	case a.keptAt(h):
		a.excess("booking %s holds %s, which was made %s than it asked for", b.ID, a.hostName(unfit), lack)
	default:
		a.breach(AllOrNothing, "booking %s holds %s, which is %s than it asked for", b.ID, a.hostName(unfit), lack)
	}
}

// shortOf says how a host differs from what a part asks for, if it does. Whether instances fit on it is checked with its load.
func shortOf(part models.Part, host *models.Host, whole bool) string {
	lacksLabel := slices.ContainsFunc(part.Labels, func(label string) bool { return !slices.Contains(host.Labels, label) })
	switch {
	case whole && (host.Cores < part.Cores || host.Memory < part.Memory || host.GPUs < part.GPUs):
		return "smaller"
	case host.CoreSpeed() < part.Speed:
		return "slower"
	case lacksLabel, !strings.Contains(strings.ToLower(host.CPUModel), strings.ToLower(part.CPUModel)),
		part.GPUModel != "" && !strings.EqualFold(part.GPUModel, host.GPUModel),
		part.Fabric != "" && !strings.EqualFold(part.Fabric, host.Fabric):
		return "of another kind"
	}
	return ""
}

// keptAt reports whether a hold's booking was on hosts of its site as they
// changed. It may since have been re-seated among them, or extended.
func (a *auditor) keptAt(h *models.Hold) bool {
	return slices.ContainsFunc(a.Lowerings, func(l models.Lowering) bool {
		return l.SiteID == h.SiteID && a.keptFor(&l, h) != nil
	})
}
