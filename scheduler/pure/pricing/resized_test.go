package pricing

import (
	"testing"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

func TestWorkersPayForTheirOwnTimeAndTakeTheirDiscountAlong(t *testing.T) {
	prices := models.Prices{CoreHour: decimal.NewFromInt(1)}
	items := []models.CostItem{
		{What: "core", SiteID: 1, Units: 10, Price: prices.CoreHour},
		{What: "Half off", SiteID: 1, Units: 1, Price: decimal.NewFromInt(-5), Adjustment: models.WindowDiscount},
	}
	for _, step := range []struct {
		cores      int
		from, ends models.Seconds
		want       string
	}{
		{-8, 1, 4, "8"},  // an hour of ten, and three of two, all at half the price
		{+4, 2, 4, "16"}, // and two hours of four at the full price
		{0, 0, 2, "6"},   // released before those have begun
	} {
		items = Resized(items, prices, plan.Usage{Site: &models.Site{ID: 1}, Cores: step.cores}, step.from*models.Hour)
		if cost, err := Cost(items, step.ends*models.Hour); err != nil || cost.String() != step.want {
			t.Errorf("after %+v: %s, %v", step, cost, err)
		}
	}
}
