package models

import "maps"

// EntryKind says why credit moved.
type EntryKind string

// The kinds of ledger entry.
const (
	// EntryCommit sets credit aside for a booking.
	EntryCommit EntryKind = "commit"
	// EntryRelease gives committed credit back.
	EntryRelease EntryKind = "release"
	// EntryCharge turns committed credit into used credit.
	EntryCharge EntryKind = "charge"
	// EntryFee does the same for cancelling late, or for releasing so early that the time costs less than that.
	EntryFee EntryKind = "fee"
	// EntryJob uses credit, of which none was committed, for jobs that a member submitted to a cluster. It has no booking.
	EntryJob EntryKind = "job"
	// EntryUnusable credits time that was charged and could not be used.
	EntryUnusable EntryKind = "unusable"
	// EntryPenalty credits the agreed penalty for a breach.
	EntryPenalty EntryKind = "penalty"
)

// IsCredit reports whether entries of the kind give used credit back. One that
// adds to what is used takes back an earlier credit.
func (k EntryKind) IsCredit() bool { return k == EntryUnusable || k == EntryPenalty }

// LedgerEntry is one movement of a contract's credit. Entries are never changed.
type LedgerEntry struct {
	ID         ID
	ContractID ID
	BookingID  ID
	At         Time
	Kind       EntryKind
	// Committed and Used are what the entry adds to the contract's two balances.
	Committed Credits
	Used      Credits
	// Span is the time that the entry pays for.
	Span
	// Month is that of its statement. Only an entry that changes what is used has one.
	Month Month
	Attribution
}

// Attribution says which providers an entry concerns. Where it names no site, that is the federation itself.
type Attribution struct {
	// SiteID and Pool are what the entry pays for: a site's hosts, or a pool.
	SiteID ID
	Pool   string
	// FaultOf is who caused a credit.
	FaultOf ID
	// BorneBy is whose revenue the entry moves.
	BorneBy ID
}

// LedgerTotal is the sum of a month's entries of one kind, for one contract and one site's revenue.
type LedgerTotal struct {
	ContractID ID
	Month      Month
	BorneBy    ID
	Kind       EntryKind
	Used       Credits
	Entries    int
}

// MemberTotal is the sum of a month's entries for the bookings of one member, in one contract.
type MemberTotal struct {
	ContractID ID
	Month      Month
	PersonID   ID
	Used       Credits
}

// Balance is what a contract has used and committed, or a change in that.
type Balance struct {
	Used      Credits `json:"used,omitempty"`
	Committed Credits `json:"committed,omitempty"`
}

// Balances are by contract.
type Balances map[ID]Balance

// Add moves a contract's.
func (b *Balances) Add(contract ID, by Balance) {
	if *b == nil {
		*b = Balances{}
	}
	was := (*b)[contract]
	(*b)[contract] = Balance{was.Used + by.Used, was.Committed + by.Committed}
}

// Plus gives the sums, and changes neither.
func (b Balances) Plus(more Balances) Balances {
	if len(more) == 0 {
		return b
	}
	sums := maps.Clone(b)
	for contract, by := range more {
		sums.Add(contract, by)
	}
	return sums
}
