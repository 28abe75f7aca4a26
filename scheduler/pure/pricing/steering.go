package pricing

import (
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

func percent(amount decimal.Decimal, n int) decimal.Decimal {
	return amount.Mul(decimal.New(int64(n), -2))
}

func hourly(prices models.Prices, cores, gpus int) decimal.Decimal {
	return prices.CoreHour.Mul(decimal.NewFromInt(int64(cores))).Add(prices.GPUHour.Mul(decimal.NewFromInt(int64(gpus))))
}

// steer adjusts the price of hosts and instances, never of pools. The window's
// discount is taken off what the idle one leaves, so no price falls below nothing.
func (items *bill) steer(prices models.Prices, b Booking) {
	rules := prices.Steering
	wide := b.Window.End-max(b.Window.Start, b.Now) >= models.Time(rules.WindowTimes)*models.Time(b.Length())
	for _, part := range b.Parts {
		adjust := func(kind models.Adjustment, what string, n int, price decimal.Decimal) {
			items.add(models.CostItem{What: fmt.Sprintf("%s (%d%%)", what, n), Adjustment: kind, SiteID: part.Site.ID, Units: 1, Price: price})
		}
		idle := percent(b.idlePrice(prices, part), rules.IdleDiscount)
		adjust(models.IdleDiscount, "Idle-hosts discount", rules.IdleDiscount, idle.Neg())
		switch {
		case b.Window == models.Span{}:
			adjust(models.GapSurcharge, "Idle-gap surcharge", rules.GapSurcharge, percent(b.gapPrice(prices, part), rules.GapSurcharge))
		case wide:
			adjust(models.WindowDiscount, "Wide-window discount", rules.WindowDiscount,
				percent(hourly(prices, part.Cores, part.GPUs).Add(memoryItem(prices, part).Price).Sub(idle), rules.WindowDiscount).Neg())
		}
	}
}

// idlePrice is the hourly price of those of a part's whole hosts whose class would stand idle.
func (b Booking) idlePrice(prices models.Prices, part plan.Usage) (price decimal.Decimal) {
	rules := prices.Steering
	if rules.IdleDiscount == 0 || b.Start > b.Now.Add(rules.IdleWithin) {
		return price
	}
	for _, share := range part.Shares {
		size := share.Class.Hosts.Len()
		if booked := size - b.Calendar.FreeHosts(*share.Class, b.Span); 100*booked <= rules.IdleUnder*size {
			price = price.Add(hourly(prices, share.Hosts*share.Class.Cores, share.Hosts*share.Class.GPUs))
		}
	}
	return price
}

// gapPrice is what the time in the gaps around a part's whole hosts would have cost.
func (b Booking) gapPrice(prices models.Prices, part plan.Usage) (price decimal.Decimal) {
	if prices.Steering.GapSurcharge == 0 {
		return price
	}
	held := models.Span{Start: b.Start.Add(-part.Site.Boot()), End: b.End}
	for _, share := range part.Shares {
		idle := b.Calendar.Gaps(share.Class, share.Hosts, held, prices.Steering.GapUnder, b.Now)
		price = price.Add(hourly(prices, share.Class.Cores, share.Class.GPUs).Mul(decimal.NewFromInt(int64(idle))))
	}
	return price.Div(decimal.NewFromInt(int64(models.Hour)))
}

// CancelFee is the least that giving up a booking's time would cost now. Once it has started, that stays as it was just before.
func CancelFee(b *models.Booking, now models.Time) models.Credits {
	if b.State == models.Pending || b.Queue != nil || b.ForNow {
		return 0
	}
	fee, rules := b.CancelFee, b.Prices.Steering
	if b.StartedAt == 0 && b.Start < now.Add(rules.CancelWithin) {
		fee = max(fee, LateFee(b))
	}
	return min(fee, b.Cost)
}

// LateFee is the contract's share of a booking's cost, for giving it up near its start or not turning up.
func LateFee(b *models.Booking) models.Credits {
	fee, _ := models.RoundCredits(percent(b.Cost.Decimal(), b.Prices.Steering.CancelFee)) // A share of a cost is in range.
	return fee
}

// Lengthened gives the items for a booking that lasts longer. Its discounts were
// earned by the time that it had, so they are spread over the whole, and do not grow.
func Lengthened(items []models.CostItem, from, to models.Seconds) []models.CostItem {
	items = slices.Clone(items)
	for i, item := range items {
		if to > from && item.Price.IsNegative() && item.Adjustment != models.MemoryShare {
			items[i].Price = item.Price.Mul(decimal.NewFromInt(int64(from))).Div(decimal.NewFromInt(int64(to)))
		}
	}
	return items
}
