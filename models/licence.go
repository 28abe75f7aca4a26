package models

import "fmt"

// DutyLicences polls licence servers, and withholds the seats that they could not give.
const DutyLicences Duty = "licences"

// LicenceManager is the make of a licence server.
type LicenceManager string

// The licence managers.
const (
	FlexLM LicenceManager = "flexlm"
	RLM    LicenceManager = "rlm"
)

// LicenceServer is where a licence pool's seats are checked out. Only the federation file sets it.
type LicenceServer struct {
	// Address is what applications are given, such as "27000@licences.example.org".
	Address string         `json:"address,omitempty"`
	Manager LicenceManager `json:"manager,omitempty"`
	// Enforced is the operator's word that the server gives the pool's seats to bookings alone.
	// Otherwise they are only counted, and anyone who reaches the server can take one.
	Enforced bool `json:"enforced,omitempty"`

	// Command prints the server's status, in which Feature is the pool's name. It may hold a password.
	Command []string `json:"command,omitempty"`
	Feature string   `json:"feature,omitempty"`
	Every   Seconds  `json:"every,omitempty"`
	Timeout Seconds  `json:"timeout,omitempty"`
}

// IsZero reports whether nothing is said of a server.
func (s LicenceServer) IsZero() bool { return s.Address == "" && !s.Enforced && len(s.Command) == 0 }

// Enforcement is "enforced" or "counted".
func (s LicenceServer) Enforcement() string {
	if s.Enforced {
		return "enforced"
	}
	return "counted"
}

// Fresh is how long an answer stands for the present. It allows for one poll that is missed.
func (s LicenceServer) Fresh() Seconds { return 2*s.Every + s.Timeout }

// Feature is what a licence server counts under one name.
type Feature struct {
	Name   string `json:"feature"`
	Issued int    `json:"issued"`
	InUse  int    `json:"in_use"`
	// Checkouts are those of the seats in use whose users the server names.
	Checkouts []Checkout `json:"-"`
}

// Checkout is some seats that one user has on one host.
type Checkout struct {
	User, Host string
	Seats      int
}

// LicenceState is what was last heard from a pool's licence server.
type LicenceState struct {
	PoolID   ID `gorm:"primaryKey;autoIncrement:false"`
	PolledAt Time
	// FailingSince and Problem are set while polls give no counts.
	FailingSince Time
	Problem      string

	// The counts are those of KnownAt, which is 0 until there have been some.
	KnownAt Time
	Issued  int
	InUse   int
	// Outside is how many of those in use were no begun booking's.
	Outside int
}

// Unknown reports whether the counts no longer stand for the present, and
// since when. That is 0 for a server that has never been asked.
func (s LicenceState) Unknown(server LicenceServer, now Time) (since Time, unknown bool) {
	if stale := s.KnownAt.Add(server.Fresh()); s.KnownAt != 0 && stale <= now && (s.FailingSince == 0 || stale < s.FailingSince) {
		return stale, true
	}
	return s.FailingSince, s.FailingSince != 0 || s.KnownAt == 0
}

// Withheld is how many of a pool's seats the server could not give to bookings.
// Where it issues more than the pool has, outside use takes those first.
func (s LicenceState) Withheld(pool *Pool) int {
	if s.KnownAt == 0 || !pool.Polled() {
		return 0
	}
	return min(max(pool.Size-(s.Issued-s.Outside), 0), pool.Size)
}

// LicenceSample is a stretch over which polls gave the same counts. Between samples, use is unknown.
type LicenceSample struct {
	ID     ID
	PoolID ID
	Span
	Issued int
	InUse  int
}

// Shortfall says that a booking may find fewer seats than it holds, because of use outside Berth.
type Shortfall struct {
	Booking *Booking
	Pool    *Pool
	// Lacking is how many it may lack.
	Lacking int
}

func (s Shortfall) String() string {
	text := fmt.Sprintf("%s of %s may be missing at the start: seats are in use outside Berth, or the licence server issues fewer than the pool has. ",
		s.Pool.Amount(s.Lacking), s.Pool.Name)
	if s.Pool.Server.Enforced {
		return text + "The server should keep these seats for bookings, so tell an operator"
	}
	return text + "These seats are only counted, so Berth cannot take them back"
}
