package models

import (
	"slices"

	"github.com/shopspring/decimal"
)

// Prices are credits for one unit for one hour. What has no price is free.
type Prices struct {
	CoreHour decimal.Decimal `json:"core_hour"`
	GPUHour  decimal.Decimal `json:"gpu_hour"`
	// CountMemory charges and counts an instance by the larger of its shares of a host's cores and memory.
	CountMemory bool `json:"count_memory,omitempty"`
	// PoolHour is keyed by the pool's name.
	PoolHour map[string]decimal.Decimal `json:"pool_hour,omitempty"`
	Steering Steering                   `json:"steering,omitzero"`
}

// Steering makes what suits the sites cheaper, and what wastes them dearer.
// Each rule is a percentage, from 0 (off) to 100, with the bound that it needs.
type Steering struct {
	// GapSurcharge is that share of the price of the time for which a fixed
	// booking leaves its hosts idle, in gaps shorter than GapUnder.
	GapSurcharge int     `json:"gap_surcharge,omitempty"`
	GapUnder     Seconds `json:"gap_under,omitempty"`
	// WindowDiscount is for a window at least WindowTimes as long as the booking.
	WindowDiscount int `json:"window_discount,omitempty"`
	WindowTimes    int `json:"window_times,omitempty"`
	// IdleDiscount is for whole hosts of a class that is at most IdleUnder
	// percent booked, at a start within IdleWithin. Further ahead, everything looks idle.
	IdleDiscount int     `json:"idle_discount,omitempty"`
	IdleUnder    int     `json:"idle_under,omitempty"`
	IdleWithin   Seconds `json:"idle_within,omitempty"`
	// CancelFee is that share of the cost, for cancelling within CancelWithin of the start.
	CancelFee    int     `json:"cancel_fee,omitempty"`
	CancelWithin Seconds `json:"cancel_within,omitempty"`
	// Rebate is that share off the price of a run that is preempted.
	Rebate int `json:"rebate,omitempty"`
}

// CostItem is one line of a price: so many units, at so much for each hour.
type CostItem struct {
	// What is "core", "GPU" or a pool's name; or the words for an adjustment.
	What string `json:"what"`
	// SiteID is whose income it is. A pool of the whole federation has none.
	SiteID ID              `json:"site_id,omitempty"`
	PoolID ID              `json:"pool_id,omitempty"`
	Units  int             `json:"units"`
	Price  decimal.Decimal `json:"price"`
	// From is how far into the booking the line begins: workers were added then or, with negative Units, dropped.
	From Seconds `json:"from,omitempty"`
	// Adjustment marks a surcharge, or with a negative price a discount, of one unit.
	Adjustment Adjustment `json:"adjustment,omitempty"`
}

// Adjustment is a rule that changed a price.
type Adjustment string

// The adjustments. The surcharge's price is for the whole booking, and the others' for each hour.
const (
	GapSurcharge   Adjustment = "gap"
	WindowDiscount Adjustment = "window"
	IdleDiscount   Adjustment = "idle"
	Rebate         Adjustment = "rebate"
	DiscountLost   Adjustment = "dropped"
	AgreedPrice    Adjustment = "agreed"
	MemoryShare    Adjustment = "memory"
)

// CreditSeconds is the line's exact cost for a length of time, times the seconds in an hour.
func (item CostItem) CreditSeconds(length Seconds) decimal.Decimal {
	if item.Adjustment == GapSurcharge && length > 0 {
		length = Hour
	}
	return item.Price.Mul(decimal.NewFromInt(int64(item.Units) * int64(max(0, length-item.From))))
}

// Amount is the line's cost for a length of time. A booking's cost is rounded once, from all its lines.
func (item CostItem) Amount(length Seconds) Credits {
	amount, _ := CreditsOver(item.CreditSeconds(length)) // No line of a price that was offered is too large.
	return amount
}

// CreditsOver turns a sum of CreditSeconds into credits, rounded half up.
func CreditsOver(creditSeconds decimal.Decimal) (Credits, error) {
	return RoundCredits(creditSeconds.DivRound(decimal.NewFromInt(int64(Hour)), creditDigits))
}

// Discounted reports whether the booking costs less for letting Berth move it.
func (b *Booking) Discounted() bool { return HasWindowDiscount(b.Items) }

// HasWindowDiscount reports whether a price is lower for a wide window.
func HasWindowDiscount(items []CostItem) bool {
	return slices.ContainsFunc(items, func(item CostItem) bool { return item.Adjustment == WindowDiscount })
}

// Postponable reports whether its terms let Berth move the booking later, if it is not pinned and its start is far enough off.
func (b *Booking) Postponable() bool {
	return b.MayMoveLater && b.Discounted() && b.State == Confirmed && b.Timing == Flexible && !b.Frozen
}

// MayMoveLaterText is what the owner of such a booking is told before and after booking it.
const MayMoveLaterText = "For the discount, Berth may move this booking later in its window to make room for another. " +
	"It does so only while the start is over a day away. The price stays the same, and you are told."
