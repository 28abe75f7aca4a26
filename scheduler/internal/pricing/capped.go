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

// Capped gives unsteered items with no more than some price for an hour. Each site bears the excess by its share of the price.
func Capped(items []models.CostItem, most decimal.Decimal) []models.CostItem {
	var hourly decimal.Decimal
	for _, item := range items {
		hourly = hourly.Add(item.Price.Mul(decimal.NewFromInt(int64(item.Units))))
	}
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
