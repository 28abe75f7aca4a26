package plan

import "github.com/berth-portal/berth/models"

// Closed reports whether maintenance keeps a booking's hold from being used at its start.
func (s *Snapshot) Closed(h models.Hold) bool { return s.closedUntil(h, h.Start) != 0 }

// Reopening gives the site whose maintenance keeps some holds from beginning, from a time on, and until when. It is zero if none does.
func (s *Snapshot) Reopening(holds []models.Hold, from models.Time) (wait models.HoldUp) {
	for again := true; again; {
		again = false
		for _, h := range holds {
			if at := max(h.Start, from, wait.Until); at < h.End {
				if until := s.closedUntil(h, at); until != 0 {
					wait, again = models.HoldUp{SiteID: h.SiteID, Until: until}, true
				}
			}
		}
	}
	return wait
}

// closedUntil gives the end of some maintenance that keeps a hold from being used at a time, or zero.
func (s *Snapshot) closedUntil(h models.Hold, at models.Time) models.Time {
	instant := models.SpanOf(at, 1)
	for other := range s.holdsAt(h.SiteID, instant, closed) {
		// Whether others' use leaves room is for the site to say, when it is asked to secure the hold.
		if !other.Outside && other.Hosts.Shared(h.Hosts) > 0 {
			return other.End
		}
	}
	// In a pool, those that have begun come first.
	taken, firstEnd, underMaintenance := h.Amount, models.Forever, false
	for other := range s.PoolHolds(h.PoolID, instant) {
		if cannotMove(*other) && other.ID != h.ID {
			taken, firstEnd = taken+other.Amount, min(firstEnd, other.End)
			underMaintenance = underMaintenance || other.MaintenanceID != 0
		}
	}
	if !underMaintenance || taken <= s.Inventory.Pool(h.PoolID).Size {
		return 0
	}
	return firstEnd
}

// UnderMaintenance reports whether maintenance lies over any of a booking's hold. In a pool it does while too little is left.
func (s *Snapshot) UnderMaintenance(h models.Hold) bool {
	for other := range s.holdsAt(h.SiteID, h.Span, closed) {
		if !other.Outside && other.Hosts.Shared(h.Hosts) > 0 {
			return true
		}
	}
	for other := range s.PoolHolds(h.PoolID, h.Span) {
		if other.MaintenanceID != 0 && s.poolUse[h.PoolID].Peak(h.Within(other.Span)) > s.Inventory.Pool(h.PoolID).Size {
			return true
		}
	}
	return false
}
