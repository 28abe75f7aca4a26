package models

import (
	"cmp"
	"fmt"
	"slices"
)

// Claiming is how a booking gets its nodes at Slurm sites that reserve none for it.
type Claiming struct {
	Placeholders []Placeholder `json:"placeholders,omitempty"`
	// Asked counts all the placeholders that it has had.
	Asked int `json:"asked,omitempty"`
	// NotBefore is when queued work whose job was taken back may have another, and Setback why that was.
	NotBefore Time   `json:"not_before,omitempty"`
	Setback   string `json:"setback,omitempty"`

	// The rest is for sites that cannot reserve. Claims are tried between Placed and Start, which is when the first hold begins.
	Placed Time `json:"placed,omitempty"`
	Start  Time `json:"start,omitempty"`
	// Next has the time of each part's next try, by its index.
	Next []Time `json:"next,omitempty"`
	// Failures counts the times that its last try has missed. GivenUp is the site of the latest, until it is queued again.
	Failures int `json:"failures,omitempty"`
	GivenUp  ID  `json:"given_up,omitempty"`
	// HadTime says that it was booked for a time before it was queued again.
	HadTime bool `json:"had_time,omitempty"`
}

// Placeholder is an ordinary job of the owner's, which takes nodes for one part and waits.
// The part's work runs in it once the calendar has taken those nodes in. It is stored before it is submitted.
type Placeholder struct {
	Part   int `json:"part,omitempty"`
	SiteID ID  `json:"site"`
	// Serial tells it from the booking's others, and is in its name at the site.
	Serial int `json:"serial"`
	// Among are the hosts that Slurm may choose from, and Length how long it needs them.
	Among   HostSet `json:"among,omitempty"`
	Length  Seconds `json:"length"`
	AskedAt Time    `json:"asked_at"`

	// Job is the site's ID. Why is what it waits for, and Expected the start that Slurm foresees, if any.
	Job      string `json:"job,omitempty"`
	Why      string `json:"why,omitempty"`
	Expected Time   `json:"expected,omitempty"`
	// RanAt is when it was first seen to run.
	RanAt Time `json:"ran_at,omitempty"`

	// Hosts are those that it got, once they are the part's on the calendar. The part needs them from From, and Slurm ends it at Until.
	Hosts HostSet `json:"hosts,omitempty"`
	From  Time    `json:"from,omitempty"`
	Until Time    `json:"until,omitempty"`
	// Dropped says that it is to be cancelled, and then forgotten.
	Dropped bool `json:"dropped,omitempty"`
}

// Taken reports whether the placeholder has its nodes, and the booking holds them.
func (p *Placeholder) Taken() bool { return p != nil && p.Hosts != nil && !p.Dropped }

// Srun gives the line that opens a shell on its nodes.
func (p *Placeholder) Srun() string {
	return "srun --jobid=" + p.Job + " --overlap --nodes=1 --ntasks=1 --pty bash"
}

// Placeholders gives those that may exist at the booking's sites.
func (b *Booking) Placeholders() []Placeholder {
	if b.Claiming == nil {
		return nil
	}
	return b.Claiming.Placeholders
}

// PlaceholderOf gives a part's, or nil.
func (b *Booking) PlaceholderOf(part int) *Placeholder {
	if i := slices.IndexFunc(b.Placeholders(), func(p Placeholder) bool { return p.Part == part }); i >= 0 {
		return &b.Claiming.Placeholders[i]
	}
	return nil
}

// Extensible is false once the booking runs in a placeholder, whose time limit Berth cannot raise.
func (b *Booking) Extensible() bool { return !b.State.Underway() || len(b.Placeholders()) == 0 }

// IsJob reports whether the booking is queued work that a Slurm site's own queue schedules.
func (b *Booking) IsJob() bool { return b.Queue != nil && b.Queue.AsJob }

// WhyNotOneJob says why a queued request cannot be left to a Slurm site's own queue, if it cannot.
func (r *Request) WhyNotOneJob(inv *Inventory, site *Site) string {
	if len(r.Parts) != 1 || r.Parts[0].Splittable && r.Parts[0].Site == "" {
		return fmt.Sprintf("queued work is one Slurm job at %s; ask for a single part that is not splittable, or book a time", site.Name)
	}
	for _, name := range r.Parts[0].Datasets {
		if dataset := inv.DatasetNamed(name); dataset != nil && dataset.ReplicaAt(site.Name) == nil {
			return fmt.Sprintf("a Slurm job at %s may start at any moment, so %s cannot be staged for it; book a time, or queue where the data is", site.Name, name)
		}
	}
	return ""
}

// Claims reports whether Berth is only an ordinary user at the site, and so must claim its nodes with jobs.
func (s *Site) Claims() bool { return s.Driver.MakesReservations() && s.Settings.Slurm.CannotReserve }

// ClaimAhead is the least time before a start over which its claims are tried.
func (s *Site) ClaimAhead() Seconds { return cmp.Or(s.Settings.Slurm.ClaimAhead, 10*Minute) }

// ClaimWait is how long a claim may wait in the site's queue before it has missed.
func (s *Site) ClaimWait() Seconds { return cmp.Or(s.Settings.Slurm.ClaimWait, 30) }

// Unguaranteed reports whether the booking has been placed at a site that cannot reserve.
func (b *Booking) Unguaranteed() bool { return b.Claiming != nil && b.Claiming.Start != 0 }

// ClaimedParts gives those whose nodes must be claimed.
func (b *Booking) ClaimedParts(inv *Inventory) (parts []int) {
	for part := range b.Parts {
		if site := inv.Site(b.SiteOf(part)); site != nil && site.Claims() && !b.IsJob() {
			parts = append(parts, part)
		}
	}
	return parts
}

// ClaimOutcome is what came of a try.
type ClaimOutcome string

// The outcomes.
const (
	// ClaimKept got its nodes, and ClaimReleased gave them back unused.
	ClaimKept     ClaimOutcome = "kept"
	ClaimReleased ClaimOutcome = "released"
	// ClaimMissed did not. After ClaimMoved the part went to another site, and after ClaimGivenUp there was no other try.
	ClaimMissed  ClaimOutcome = "missed"
	ClaimMoved   ClaimOutcome = "moved"
	ClaimGivenUp ClaimOutcome = "given up"
)

// Claim is the record of one try for a part's nodes.
type Claim struct {
	ID        ID
	BookingID ID
	SiteID    ID
	// Serial is its placeholder's, if it had one.
	Serial  int
	At      Time
	Outcome ClaimOutcome
	Cores   int
	// Gained is how long the nodes were left to others after the placement, and Wasted how long they then stood idle.
	Gained, Wasted Seconds
}

// ClaimTotal sums the tries that had one outcome.
type ClaimTotal struct {
	Outcome        ClaimOutcome
	Tries          int
	Gained, Wasted Seconds
	// GainedCores and WastedCores are in core-seconds.
	GainedCores, WastedCores int64
}

// ClaimsSpan is how far back a site's claims are summed.
const ClaimsSpan = 30 * Day
