package queues

import (
	"context"
	"math"

	"github.com/berth-portal/berth/models"
)

const (
	// recently is how far back a community's use counts, and sharesLast how long a reading of that is kept.
	recently   = 14 * models.Day
	sharesLast = 5 * models.Minute
	// raisedWeight outweighs any tier, share and age.
	raisedWeight = 1e9
	// endlessWeight puts work with no end last, or it would take back at once the hosts that it has given up.
	endlessWeight = 1e-6
)

// shares has, for each community, its recent use as a multiple of its long-term share.
type shares struct {
	readAt models.Time
	used   map[models.ID]float64
}

// weight doubles with each tier. It is doubled for a community that has used nothing, and halves with each share that it has used.
func (s shares) weight(b *models.Booking) float64 {
	switch {
	case b.Queue.Raised:
		return raisedWeight
	case b.Endless():
		return endlessWeight
	}
	tier := map[models.Tier]float64{models.Bronze: 1, models.Silver: 2, models.Gold: 4}[b.Contract.Tier]
	return tier * math.Exp2(1-min(3, s.used[b.CommunityID]))
}

func (s *Service) readShares(ctx context.Context, now models.Time) error {
	if now < s.shares.readAt.Add(sharesLast) {
		return nil
	}
	used, err := s.store.CoreSeconds(ctx, models.Span{Start: now.Add(-recently), End: now})
	if err != nil {
		return err
	}
	owed, err := s.longTermShares(ctx, now)
	if err != nil {
		return err
	}
	var total float64
	for _, seconds := range used {
		total += seconds
	}
	for community, seconds := range used {
		used[community] = seconds / max(1, total) / max(owed[community], 1e-9)
	}
	s.shares = shares{now, used}
	return nil
}

// longTermShares go by the budget for a day of the contracts in force. One with no budget, or no bounds, counts as the mean of the rest.
func (s *Service) longTermShares(ctx context.Context, now models.Time) (map[models.ID]float64, error) {
	contracts, err := s.store.AllContracts(ctx)
	daily, unbounded := map[models.ID]float64{}, map[models.ID]bool{}
	var sum, bounded float64
	for _, c := range contracts {
		switch {
		case c.Standing != models.InForce || !c.Period.Contains(now):
		case c.Budget == nil || c.Period.Start == 0 || c.Period.End == models.Forever:
			unbounded[c.CommunityID] = true
		default:
			rate := float64(*c.Budget) / float64(c.Period.Length())
			daily[c.CommunityID], sum, bounded = daily[c.CommunityID]+rate, sum+rate, bounded+1
		}
	}
	mean := 1.0
	if sum > 0 {
		mean = sum / bounded
	}
	for community := range unbounded {
		daily[community], sum = daily[community]+mean, sum+mean
	}
	for community := range daily {
		daily[community] /= max(sum, 1e-9)
	}
	return daily, err
}
