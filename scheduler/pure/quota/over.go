package quota

import (
	"github.com/berth-portal/berth/models"
)

// Over finds the account's bookings, not yet ended, that take part in an excess
// over a limit. Only a lowered limit leaves any.
func (a Account) Over(l models.Limit) []*models.Use {
	future := models.Span{Start: a.Now, End: models.Forever}
	exceeds := func(use *models.Use) bool { _, breaks := a.Check(l, *use); return breaks }
	switch l.Measure {
	case models.CoresAtOnce, models.GPUsAtOnce, models.PoolAtOnce:
		load := a.load(l, future)
		exceeds = func(use *models.Use) bool { return held(l, use) > 0 && int64(load.Peak(use.Within(future))) > l.Most }
	case models.CreditsInPeriod, models.CoreTimeInPeriod:
		exceeds = a.inFullPeriod(l)
	case models.OpenBookings:
		n := a.unended(l)
		exceeds = func(*models.Use) bool { return n > l.Most }
	}
	var over []*models.Use
	for use := range a.counted(l, future) {
		if exceeds(use) {
			over = append(over, use)
		}
	}
	return over
}

func (a Account) inFullPeriod(l models.Limit) func(*models.Use) bool {
	return func(use *models.Use) bool {
		for period := l.Period().Around(max(use.Start, a.Now)); period.Start < use.End; period = l.Period().Around(period.End) {
			if a.taken(l, period) > l.Most && share(l, use, period) > 0 {
				return true
			}
		}
		return false
	}
}
