package pricing

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// Moved gives the items of a booking one of whose parts has gone to another site before its start.
// Discounts and surcharges stay as agreed. They go with the part if it was alone at its site.
func Moved(items []models.CostItem, prices models.Prices, from, to models.ID, was, is models.Size, alone bool) []models.CostItem {
	var moved bill
	for _, item := range items {
		if alone && item.SiteID == from && item.PoolID == 0 && item.Adjustment != "" {
			item.SiteID = to
		}
		moved.add(item)
	}
	moved.add(models.CostItem{What: "core", SiteID: from, Units: -was.Cores, Price: prices.CoreHour})
	moved.add(models.CostItem{What: "GPU", SiteID: from, Units: -was.GPUs, Price: prices.GPUHour})
	moved.add(models.CostItem{What: "core", SiteID: to, Units: is.Cores, Price: prices.CoreHour})
	moved.add(models.CostItem{What: "GPU", SiteID: to, Units: is.GPUs, Price: prices.GPUHour})
	return slices.DeleteFunc(moved, func(item models.CostItem) bool { return item.Units == 0 })
}
