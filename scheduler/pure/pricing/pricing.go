// Package pricing turns what a booking occupies into credits. It knows nothing
// of budgets or of the ledger.
package pricing

import (
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Booking is what is to be priced, on a calendar that does not have it yet.
type Booking struct {
	plan.Fit
	Pools map[string]int
	// Window is the zero span for a fixed start.
	Window   models.Span
	Calendar *plan.Snapshot
	Now      models.Time
}

// bill has one line for each thing at each site.
type bill []models.CostItem

// Items lists what is charged for: the cores and GPUs at each site, each pool,
// and then what steers. A whole host counts with all that it has. What is free is left out.
func Items(prices models.Prices, b Booking) []models.CostItem {
	var items bill
	for _, part := range b.Parts {
		items.addPart(prices, part)
	}
	for _, name := range slices.Sorted(maps.Keys(b.Pools)) {
		pool := b.Calendar.Inventory.PoolNamed(name)
		items.add(models.CostItem{What: name, SiteID: pool.SiteID, PoolID: pool.ID, Units: b.Pools[name], Price: prices.PoolHour[name]})
	}
	items.steer(prices, b)
	return items
}

// PartItems lists what is charged for some hosts or instances alone, with nothing that steers.
func PartItems(prices models.Prices, part plan.Usage) []models.CostItem {
	var items bill
	items.addPart(prices, part)
	return items
}

func (items *bill) addPart(prices models.Prices, part plan.Usage) {
	items.add(models.CostItem{What: "core", SiteID: part.Site.ID, Units: part.Cores, Price: prices.CoreHour})
	items.add(models.CostItem{What: "GPU", SiteID: part.Site.ID, Units: part.GPUs, Price: prices.GPUHour})
	items.add(memoryItem(prices, part))
}

// memoryItem charges for memory as for the cores that it stands for, if the prices count it.
func memoryItem(prices models.Prices, part plan.Usage) models.CostItem {
	item := models.CostItem{What: "Memory beyond its cores' share", SiteID: part.Site.ID, Units: 1, Adjustment: models.MemoryShare}
	if prices.CountMemory && !part.MemoryCores.IsZero() {
		item.Price = prices.CoreHour.Mul(part.MemoryCores)
	}
	return item
}

// CountedCores is what quotas count of a part, to the nearest core.
func CountedCores(prices models.Prices, part plan.Usage) int {
	if !prices.CountMemory || part.MemoryCores.IsZero() {
		return part.Cores
	}
	return part.Cores + int(part.MemoryCores.Round(0).IntPart())
}

func (items *bill) add(item models.CostItem) {
	if item.Units == 0 || item.Price.IsZero() {
		return
	}
	same := slices.IndexFunc(*items, func(other models.CostItem) bool {
		return other.What == item.What && other.SiteID == item.SiteID && other.PoolID == item.PoolID && other.From == item.From
	})
	switch {
	case same < 0:
		*items = append(*items, item)
	case item.Adjustment == "":
		(*items)[same].Units += item.Units
	default:
		(*items)[same].Price = (*items)[same].Price.Add(item.Price)
	}
}

// Resized gives the items of a booking that has more cores and GPUs at a site from some way into it, or fewer.
// Those that are added get no discount, and those that go take their share of any with them.
func Resized(items []models.CostItem, prices models.Prices, by plan.Usage, from models.Seconds) []models.CostItem {
	resized, site := bill(slices.Clone(items)), by.Site.ID
	before := resized.hourly(site, false)
	resized.add(models.CostItem{What: "core", SiteID: site, Units: by.Cores, Price: prices.CoreHour, From: from})
	resized.add(models.CostItem{What: "GPU", SiteID: site, Units: by.GPUs, Price: prices.GPUHour, From: from})
	// A worker may have been moved to a host on which its memory weighs more. No more comes back than was charged.
	memory, charged := memoryItem(prices, by), decimal.Zero
	for _, item := range items {
		if item.Adjustment == models.MemoryShare && item.SiteID == site {
			charged = charged.Add(item.Price)
		}
	}
	memory.From, memory.Price = from, decimal.Max(memory.Price, charged.Neg())
	resized.add(memory)
	after, discount := resized.hourly(site, false), resized.hourly(site, true)
	if after.LessThan(before) {
		lost := discount.Mul(after.Sub(before)).Div(before)
		resized.add(models.CostItem{What: "Discount of dropped workers", SiteID: site, Units: 1, Price: lost, From: from, Adjustment: models.DiscountLost})
	}
	return slices.DeleteFunc(resized, func(item models.CostItem) bool { return item.Units == 0 })
}

// Rebated gives the items with a share off each.
func Rebated(items []models.CostItem, what string, share int) []models.CostItem {
	rebated := bill(slices.Clone(items))
	for _, item := range items {
		off := percent(item.Price.Mul(decimal.NewFromInt(int64(item.Units))), share).Neg()
		rebated.add(models.CostItem{What: what, SiteID: item.SiteID, Units: 1, Price: off, From: item.From, Adjustment: models.Rebate})
	}
	return rebated
}

// hourly sums the price of an hour of a site's hosts, once every line has begun; or that of their discounts.
func (items *bill) hourly(site models.ID, discounts bool) (sum decimal.Decimal) {
	for _, item := range *items {
		isDiscount := item.Adjustment != "" && item.Adjustment != models.MemoryShare
		if item.SiteID == site && item.PoolID == 0 && item.Adjustment != models.GapSurcharge && isDiscount == discounts {
			sum = sum.Add(item.Price.Mul(decimal.NewFromInt(int64(item.Units))))
		}
	}
	return sum
}

// Cost is the price of the items for a length of time, rounded once, half up, to a millionth.
func Cost(items []models.CostItem, length models.Seconds) (models.Credits, error) {
	sum := decimal.Zero
	for _, item := range items {
		sum = sum.Add(item.CreditSeconds(length))
	}
	return models.CreditsOver(sum)
}
