package display

import "github.com/berth-portal/berth/models"

// Totals are sums of what ledger entries added to `used`, by kind. Credits are negative.
type Totals struct {
	Charges, Fees, Unusable, Penalties models.Credits
}

// Add counts an amount under its kind.
func (t *Totals) Add(kind models.EntryKind, used models.Credits) {
	switch kind {
	case models.EntryFee:
		t.Fees += used
	case models.EntryUnusable:
		t.Unusable += used
	case models.EntryPenalty:
		t.Penalties += used
	default:
		t.Charges += used
	}
}

// Net is what is charged once credits are taken off.
func (t Totals) Net() models.Credits { return t.Charges + t.Fees + t.Unusable + t.Penalties }

// SiteTotals are one site's. None means the federation's own.
type SiteTotals struct {
	SiteID models.ID
	Totals
}

// AddToSite adds a total to its provider's. The totals must come in order of provider.
func AddToSite(sites []SiteTotals, total models.LedgerTotal) []SiteTotals {
	if n := len(sites); n == 0 || sites[n-1].SiteID != total.BorneBy {
		sites = append(sites, SiteTotals{SiteID: total.BorneBy})
	}
	sites[len(sites)-1].Add(total.Kind, total.Used)
	return sites
}

// Statement is a contract's month, with one page of its lines.
type Statement struct {
	Contract  models.Contract
	Community models.Community
	Inventory *models.Inventory
	Month     models.Month
	// First is the contract's earliest month that has a statement.
	First models.Month
	// Opening is what had been used before the month.
	Opening models.Credits
	Totals
	BySite   []SiteTotals
	ByMember []models.PersonTotal
	// Unfinished counts the bookings that have had time in the month and not yet ended.
	Unfinished int

	// Lines are some of Count. Next is the cursor for those after them, if there are any.
	Lines []models.StatementLine
	Count int
	Next  models.ID
	// Faults are the bookings that Lines credit.
	Faults []models.Judged
}

// ContractMonth is one month of a contract's record.
type ContractMonth struct {
	models.Attainment
	Totals
}

// TrackRecord is how well a contract has been kept.
type TrackRecord struct {
	Contract  models.Contract
	Inventory *models.Inventory
	// Months are the latest first, with none left out.
	Months []ContractMonth
	// Breaches are the latest first. Next is the cursor for earlier ones, if there are any.
	Breaches []models.Judged
	Next     models.ID
}

// Utilisation is an occupancy beside what there was to hold.
type Utilisation struct {
	// Of is "cores" or a pool's name.
	Of             string
	Held, Capacity int64
}

// SiteMonth is what a site earned in a month, and how busy it was.
type SiteMonth struct {
	Month models.Month
	Totals
	Utilisation []Utilisation
}

// SiteRevenue is a site's months, the latest first. No site means the federation itself.
type SiteRevenue struct {
	Site   *models.Site
	Months []SiteMonth
}
