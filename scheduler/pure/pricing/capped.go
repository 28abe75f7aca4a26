package pricing

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
)

// Hourly is the price of an hour at which a length of time has some cost.
func Hourly(cost models.Credits, length models.Seconds) decimal.Decimal {
	return cost.Decimal().Mul(decimal.NewFromInt(int64(models.Hour))).Div(decimal.NewFromInt(int64(length)))
}

// Capped gives items that have no surcharge with no more than some price for an hour. Each site bears the excess by its share of the price.
func Capped(items []models.CostItem, most decimal.Decimal) []models.CostItem {
	hourly := hourlyOf(items)
	if hourly.LessThanOrEqual(most) {
		return items
	}
	capped := bill(slices.Clone(items))
	for _, item := range items {
		off := item.Price.Mul(decimal.NewFromInt(int64(item.Units))).Mul(most.Sub(hourly)).Div(hourly)
		capped.add(models.CostItem{What: "Kept to the agreed price", SiteID: item.SiteID, Units: 1, Price: off, Adjustment: models.AgreedPrice})
	}
	return capped
}

// Stretched gives items for work that is held for longer than it asked for, and costs what it would have for that length.
func Stretched(items []models.CostItem, asked, held models.Seconds) []models.CostItem {
	return Capped(items, hourlyOf(items).Mul(decimal.NewFromInt(int64(asked))).Div(decimal.NewFromInt(int64(held))))
}

// MaxHourly is the most that an hour of queued work may cost. Work that has none stored is held to its present price.
func MaxHourly(b *models.Booking) decimal.Decimal {
	if b.Queue.MaxHourly != nil {
		return *b.Queue.MaxHourly
	}
	return hourlyOf(b.Items)
}

func hourlyOf(items []models.CostItem) (hourly decimal.Decimal) {
	for _, item := range items {
		hourly = hourly.Add(item.Price.Mul(decimal.NewFromInt(int64(item.Units))))
	}
	return hourly
}

// NoDearer gives the items of a booking that Berth has given other hardware. It keeps the discount
// that its window earned, nothing else steers it, and it costs no more than it did.
func NoDearer(was *models.Booking, is Booking) []models.CostItem {
	prices := was.Prices
	prices.Steering, is.Window = models.Steering{}, models.Span{End: models.Forever}
	if was.Discounted() {
		prices.Steering.WindowDiscount = was.Prices.Steering.WindowDiscount
	}
	return Capped(Items(prices, is), Hourly(was.Cost, was.Length()))
}
