package quota

import "github.com/berth-portal/berth/models"

// WithOutside gives the book with more use by outside jobs. That counts towards the limits for a period, and towards no other.
func (b Book) WithOutside(uses ...models.OutsideUse) Book {
	people, contracts := draft{was: b.outside}, draft{was: b.paidOutside}
	for _, use := range uses {
		for _, d := range []*days{people.of(everyone), people.of(use.PersonID), contracts.of(use.ContractID)} {
			t := d.at(dayOf(use.Day))
			t.credits, t.coreTime = t.credits+use.Cost, t.coreTime+use.CoreTime
		}
	}
	b.outside, b.paidOutside = people.done(), contracts.done()
	return b
}

// OutsideByPerson sums the outside jobs that each person was charged for in some whole days.
func (b Book) OutsideByPerson(span models.Span) map[models.ID]Size {
	sums := map[models.ID]Size{}
	for person, d := range b.outside {
		if sum := d.sum(span); person != everyone && sum != (tally{}) {
			sums[person] = Size{sum.credits, sum.coreTime}
		}
	}
	return sums
}

// PaidOutside is what a contract was charged for outside jobs in some whole days.
func (b Book) PaidOutside(contract models.ID, span models.Span) models.Credits {
	return b.paidOutside[contract].sum(span).credits
}
