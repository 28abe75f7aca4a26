package waitlist

import (
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
)

// lastChance is when an entry expires at the latest. One for an instrument with check-in outlasts its start, since that is when a no-show frees it.
func lastChance(inv *models.Inventory, req models.Request) models.Time {
	last := req.LatestStart()
	for name := range req.Pools {
		if pool := inv.PoolNamed(name); pool != nil && pool.Rules.CheckInWithin > 0 && req.Start != 0 {
			last = max(last, min(req.Start.Add(pool.Rules.CheckInWithin+pool.Rules.ClearDown+models.HeadStart), req.Bounds().End-1))
		}
	}
	return last
}

// restOf gives what is left of such an entry's time, once it is too late for all of that. Any other request stays as it is.
func restOf(view quote.View, req models.Request) models.Request {
	inv, now := view.Snapshot().Inventory, view.Now()
	if lastChance(inv, req) == req.LatestStart() {
		return req
	}
	usable, shortest := now, models.Seconds(1)
	for name := range req.Pools {
		if pool := inv.PoolNamed(name); pool != nil {
			usable, shortest = max(usable, now.Add(pool.Rules.SetUp)), max(shortest, pool.Rules.Shortest)
		}
	}
	if usable > req.Start {
		req.Start, req.Duration = now, max(shortest, models.Seconds(req.Bounds().End-usable))
	}
	return req
}
