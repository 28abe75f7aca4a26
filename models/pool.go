package models

import "strconv"

// PoolKind says what a pool counts.
type PoolKind string

// The kinds of pool.
const (
	PoolLicence    PoolKind = "licence"
	PoolInstrument PoolKind = "instrument"
	PoolLink       PoolKind = "link"
)

// Pool is something counted: licence seats, an instrument, a link's bandwidth.
type Pool struct {
	ID          ID
	Name        string
	Description string
	Kind        PoolKind
	SiteID      ID // none for a pool of the whole federation
	Size        int
	Rules       PoolRules `gorm:"serializer:json"`
	// Ends are the names of the two sites that a link joins.
	Ends   []string      `gorm:"serializer:json"`
	Server LicenceServer `gorm:"serializer:json"`
}

// Unit is what the pool's size counts.
func (p *Pool) Unit() string {
	switch p.Kind {
	case PoolLicence:
		return "seat"
	case PoolLink:
		return "Mb/s"
	}
	return "unit"
}

// Amount writes so much of the pool with its unit: "2 seats" or "400 Mb/s".
func (p *Pool) Amount(n int) string {
	if p.Kind == PoolLink {
		return strconv.Itoa(n) + " " + p.Unit()
	}
	return Count(n, p.Unit())
}

// Share names the pool too, and gives the unit only where it is not plain: "confocal", "2 × solver" or "400 Mb/s of north-south".
func (p *Pool) Share(n int) string {
	switch {
	case p.Kind == PoolLink:
		return p.Amount(n) + " of " + p.Name
	case n == 1:
		return p.Name
	}
	return strconv.Itoa(n) + " × " + p.Name
}

// Polled reports whether a worker asks the pool's licence server what is in use.
func (p *Pool) Polled() bool { return p.Size > 0 && len(p.Server.Command) > 0 }

// PoolRules say who may book a pool, where and when. The zero rules allow everything.
type PoolRules struct {
	// Expires is when the last booking must have ended.
	Expires Time `json:"expires,omitempty"`
	// ValidSites are the names of the only sites at which a booking that holds the pool may have hosts.
	ValidSites []string `json:"valid_sites,omitempty"`
	// Entitled has the only communities that may book it, by name, each with the most that it may hold at once; 0 for no cap.
	Entitled map[string]int `json:"entitled,omitempty"`
	// Hours must take in the time to set up and to clear down, which is held and not charged.
	Hours     Hours   `json:"hours,omitzero"`
	SetUp     Seconds `json:"set_up,omitempty"`
	ClearDown Seconds `json:"clear_down,omitempty"`
	// NeedsApproval makes each booking wait for an operator of the pool's site.
	NeedsApproval bool `json:"needs_approval,omitempty"`
	// Training keeps it for those whom its operators have recorded as trained. Contact says whom the others should ask.
	Training bool   `json:"training,omitempty"`
	Contact  string `json:"contact,omitempty"`
	// CheckInWithin releases a booking for which nobody has turned up so long after its start.
	CheckInWithin Seconds `json:"check_in_within,omitempty"`
	// Shortest is the least length of a booking, and Grid the step between the starts that can be booked ahead.
	Shortest Seconds `json:"shortest,omitempty"`
	Grid     Seconds `json:"grid,omitempty"`
	// Closed are whole days, in order. They and the grid are on the clocks of the TimeZone.
	Closed    []Span         `json:"closed,omitempty"`
	TimeZone  string         `json:"time_zone,omitempty"`
	Questions []PoolQuestion `json:"questions,omitempty"`
}

// Held is the span for which the pool is held, so as to be usable over the given one.
func (p *Pool) Held(usable Span) Span {
	return Span{usable.Start.Add(-p.Rules.SetUp), usable.End.Add(p.Rules.ClearDown)}
}
