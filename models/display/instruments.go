package display

import "github.com/berth-portal/berth/models"

// InstrumentStatus is how an instrument stands for one person.
type InstrumentStatus struct {
	Pool *models.Pool
	// TrainedUntil is zero if they are not trained, and Ask says who could train them. Both are set only where training is needed.
	TrainedUntil models.Time
	Ask          string
	// BusyUntil is when enough of it is next free, if it is all taken now.
	BusyUntil models.Time
	// Own is their booking that is under way, or else their next. Taken says that someone else's is under way.
	Own   *models.Booking
	Taken bool
}

// Bill is what each community owes one provider for a month.
type Bill struct {
	// Site is nil for the federation itself.
	Site  *models.Site
	Month models.Month
	Totals
	Communities []CommunityBill
}

// CommunityBill is one community's part of a bill.
type CommunityBill struct {
	Name string
	Totals
	Lines []BillLine
}

// BillLine is what one person has run up under one cost code.
type BillLine struct {
	Person, Email, CostCode string
	Totals
}

// For gives the bill with only one community's part.
func (b *Bill) For(community string) *Bill {
	one := &Bill{Site: b.Site, Month: b.Month}
	if part := models.Find(b.Communities, func(c *CommunityBill) bool { return c.Name == community }); part != nil {
		one.Communities, one.Totals = []CommunityBill{*part}, part.Totals
	}
	return one
}
