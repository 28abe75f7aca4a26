package views

import (
	"cmp"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// Pages show hundredths of what is kept in millionths. These round a table so that it still adds up as shown.

const hundredth = models.Credit / 100

func rounded(amount models.Credits) models.Credits {
	return models.Credits(amount.Decimal().Round(2).Shift(2).IntPart()) * hundredth
}

// roundTo rounds each amount up or down so that they add up to total, which must be their sum rounded up or down.
// Those that plain rounding moves furthest take up the difference.
func roundTo(total models.Credits, amounts []*models.Credits) {
	lost := make(map[*models.Credits]models.Credits, len(amounts))
	for _, amount := range amounts {
		lost[amount] = *amount - rounded(*amount)
		*amount -= lost[amount]
		total -= *amount
	}
	sign := models.Credits(cmp.Compare(total, 0))
	slices.SortStableFunc(amounts, func(a, b *models.Credits) int { return cmp.Compare(lost[b]*sign, lost[a]*sign) })
	for _, amount := range amounts[:min(len(amounts), int(total*sign/hundredth))] {
		*amount += sign * hundredth
	}
}

// addUp rounds amounts so that they add up to their rounded sum. It leaves those whose sum is too small to be written so.
func addUp(amounts ...*models.Credits) {
	var sum models.Credits
	for _, amount := range amounts {
		sum += *amount
	}
	if sum == 0 || rounded(sum) != 0 {
		roundTo(rounded(sum), amounts)
	}
}

func columnOf[Row any](rows []Row, cell func(*Row) *models.Credits) []*models.Credits {
	column := make([]*models.Credits, len(rows))
	for i := range rows {
		column[i] = cell(&rows[i])
	}
	return column
}

// addingUp gives a copy of the rows in which each of those columns adds up.
func addingUp[Row any](rows []Row, cells ...func(*Row) *models.Credits) []Row {
	rows = slices.Clone(rows)
	for _, cell := range cells {
		addUp(columnOf(rows, cell)...)
	}
	return rows
}

func itemAmounts(items []models.CostItem, length models.Seconds) []models.Credits {
	amounts := make([]models.Credits, len(items))
	for i, item := range items {
		amounts[i] = item.Amount(length)
	}
	return addingUp(amounts, func(amount *models.Credits) *models.Credits { return amount })
}

func kindsOf(t *display.Totals) []*models.Credits {
	return []*models.Credits{&t.Charges, &t.Fees, &t.Unusable, &t.Penalties}
}

// totalsAddingUp gives a copy of the rows, and their sum, that add up both across and down.
func totalsAddingUp[Row any](rows []Row, totals func(*Row) *display.Totals) (_ []Row, sum display.Totals) {
	rows = slices.Clone(rows)
	for i := range rows {
		for kind, amount := range kindsOf(totals(&rows[i])) {
			*kindsOf(&sum)[kind] += *amount
		}
	}
	if sum.Net() != 0 && rounded(sum.Net()) == 0 {
		return rows, sum
	}
	addUp(kindsOf(&sum)...)
	for kind, total := range kindsOf(&sum) {
		roundTo(*total, columnOf(rows, func(row *Row) *models.Credits { return kindsOf(totals(row))[kind] }))
	}
	return rows, sum
}

// budgetAddingUp gives a copy of a contract whose used, committed and free amounts add up to its budget.
func budgetAddingUp(c models.Contract) models.Contract {
	addUp(&c.Used, &c.Committed)
	return c
}
