package guarantee

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
)

// provider is a site's hosts, or a pool, with its share of some amount.
type provider struct {
	models.Attribution
	weight decimal.Decimal
	amount models.Credits
}

// providers shares an amount as a booking's items share its price. An adjustment
// that is of no one site has no weight, and so falls on all in proportion.
func providers(b *models.Booking, amount models.Credits) []provider {
	if amount == 0 {
		return nil
	}
	var all []provider
	total := decimal.Zero
	for _, item := range b.Items {
		if item.Adjustment != "" && item.SiteID == 0 {
			continue
		}
		who := models.Attribution{SiteID: item.SiteID, BorneBy: item.SiteID}
		if item.PoolID != 0 {
			who.Pool = item.What
		}
		i := slices.IndexFunc(all, func(p provider) bool { return p.Attribution == who })
		if i < 0 {
			i, all = len(all), append(all, provider{Attribution: who})
		}
		all[i].weight = all[i].weight.Add(item.CreditSeconds(b.Length()))
	}
	all = slices.DeleteFunc(all, func(p provider) bool { return !p.weight.IsPositive() })
	if len(all) == 0 {
		return []provider{{amount: amount}}
	}
	for _, p := range all {
		total = total.Add(p.weight)
	}
	shares := divide(amount, total)
	for i := range all {
		all[i].amount = shares.next(all[i].weight)
	}
	return all
}

// divider hands out an amount by weight. It rounds the running total rather than
// each share, so the shares add up exactly and each is within a millionth of its due.
type divider struct {
	amount, given models.Credits
	total, seen   decimal.Decimal
}

func divide(amount models.Credits, totalWeight decimal.Decimal) *divider {
	return &divider{amount: amount, total: totalWeight}
}

func (d *divider) next(weight decimal.Decimal) models.Credits {
	before := d.given
	d.seen = d.seen.Add(weight)
	d.given = share(d.amount, d.seen, d.total)
	return d.given - before
}

// share rounds half up.
func share(amount models.Credits, part, whole decimal.Decimal) models.Credits {
	return models.Credits(decimal.NewFromInt(int64(amount)).Mul(part).DivRound(whole, 0).IntPart())
}

// Payees shares a booking's cost among the sites that would be paid. The federation's own part goes under none.
func Payees(b *models.Booking) map[models.ID]models.Credits {
	shares := map[models.ID]models.Credits{}
	for _, p := range providers(b, b.Cost) {
		shares[p.BorneBy] += p.amount
	}
	return shares
}
