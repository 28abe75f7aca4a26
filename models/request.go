package models

import (
	"fmt"
	"strings"
)

// Limits of one booking.
const (
	MaxNameLength = 200
	MaxParts      = 32
	MaxPools      = 32
	// MaxAmount bounds the hosts, instances or cores of a part, and the amount of a pool.
	MaxAmount = 1_000_000
	MaxSpeed  = 100
	// MaxDuration is a year, leap years included.
	MaxDuration = 366 * Day
	// DefaultAhead is two years, a leap day included. A federation may let bookings start up to MaxAhead from now.
	DefaultAhead = 731 * Day
	MaxAhead     = 10 * DefaultAhead
	// MaxUserData leaves room for Berth's own within Nova's limit of 64 KiB in base 64.
	MaxUserData = 32 * KiB
)

// Part asks for whole hosts or for instances, at one site.
type Part struct {
	// Site is a name, or empty to let Berth choose.
	Site      string `json:"site,omitempty"`
	Hosts     int    `json:"hosts,omitempty"`
	Instances int    `json:"instances,omitempty"`
	// Size is what each instance gets, or the least that each whole host must have.
	Size
	GPUModel string   `json:"gpu_model,omitempty"`
	Class    string   `json:"class,omitempty"`
	Labels   []string `json:"labels,omitempty"`
	// CPUModel is some of the model's name, in any letter case. Speed is the least that a core must have.
	CPUModel  string  `json:"cpu_model,omitempty"`
	Speed     float64 `json:"speed,omitempty"`
	Fabric    string  `json:"fabric,omitempty"`
	OneSubnet bool    `json:"one_subnet,omitempty"`
	Tenancy   Tenancy `json:"sharing,omitempty"`
	// PerGPU is set if its one GPU is shared with so many, which only a seat's can be.
	PerGPU int `json:"per_gpu,omitempty"`
	// Image is a name. In a booking it has the version too: "tiny@3".
	Image string `json:"image,omitempty"`
	// Datasets are the names of those that it reads.
	Datasets []string `json:"datasets,omitempty"`
	// Splittable lets it span sites if no one has room. It then becomes one part for each.
	Splittable bool `json:"splittable,omitempty"`
	// SplitOf is not asked for. It is the size of the splittable part of which this is one site's share.
	SplitOf int `json:"split_of,omitempty"`
}

// WholeHosts is how many hosts the part has to itself.
func (p Part) WholeHosts() int {
	if p.Tenancy == Alone {
		return p.Hosts + p.Instances
	}
	return p.Hosts
}

// Tenancy says how an instance shares its host. Left out, it is Shared.
type Tenancy string

// The ways to share.
const (
	// Shared instances are packed, and overcommitted up to the site's ratio.
	Shared Tenancy = "shared"
	// Dedicated instances have cores of their own, within one NUMA node.
	Dedicated Tenancy = "dedicated"
	// Alone gives each instance a whole host, and charges for that.
	Alone Tenancy = "alone"
)

// String describes the part: "4 hosts at north".
func (p Part) String() string {
	text := Count(p.Hosts, "host")
	if p.Instances > 0 {
		text = Count(p.Instances, "instance")
	}
	if p.Site != "" {
		text += " at " + p.Site
	}
	return text
}

// Request is what a member asks for.
type Request struct {
	Name string
	// Community and Contract are names, and may be left out where the choice is plain.
	Community string
	Contract  string
	// Start asks for a fixed booking, and Window for a flexible one.
	Start  Time
	Window Span
	// Queued asks for best effort, and may leave out the Duration. Urgent asks for now.
	Queued, Urgent bool
	EndIfPreempted bool
	// Profile is for queued work.
	Profile Profile `json:",omitzero"`
	// Preemptible is not asked for: it follows from the contract's tier.
	Preemptible bool `json:"-"`
	Duration    Seconds
	Parts       []Part
	// Policy chooses the sites of the parts that name none. Left out, it is PolicyFor's.
	Policy CoAllocation `json:",omitempty"`
	// Pools gives the amount of each pool, by name.
	Pools map[string]int
	Details
	// After are the bookings that must end first.
	After  []Dependency
	Repeat *Repeat
	// Accept is the ProgramDigest of the block that it is inside, as its member has seen it.
	Accept string `json:",omitempty"`
	// For is the address of the member for whom a site's operator books.
	For string `json:",omitempty"`
	// MaxCost refuses the booking if its price has risen since it was offered.
	MaxCost *Credits
}

// Describe words one of its parts. A session's instances are its workers.
func (d *Details) Describe(part Part) string {
	if d.IsSession() {
		return strings.Replace(part.String(), " instance", " worker", 1)
	}
	return part.String()
}

// PolicyFor gives the policy that places a part.
func (r *Request) PolicyFor(part Part) CoAllocation {
	switch {
	case r.Policy != "":
		return r.Policy
	case len(part.Datasets) > 0:
		return CloseToFiles
	}
	return WorstFit
}

// Amendment changes a booking. What is nil stays as it is.
type Amendment struct {
	Name     *string
	Start    *Time
	Duration *Seconds
	// Freeze stops a flexible booking from being moved by Berth.
	Freeze bool
	// Reach carries the change to other occurrences. SkipClashes leaves those for which it does not fit as they are.
	Reach       Reach
	SkipClashes bool
	// Reason is for the booking's owner. A site's operator must give one.
	Reason string
	// MaxCost refuses the change if the booking would then cost more.
	MaxCost *Credits
}

// Seating is where one part of a booking is.
type Seating struct {
	// Part is what was asked for, with the site that it got.
	Part Part
	// Hosts are names. An offer has none.
	Hosts []string
}

// Offer is a start, a placement and a price that would work. It holds nothing.
type Offer struct {
	Span
	Cost  Credits
	Items []CostItem
	// Payer names the contract that would pay for it, or for what a change adds. PayerFree is what that has free, unless it has no limit.
	Payer     string
	PayerFree *Credits
	Seating   []Seating
	// Parts are what the booking would have: those that were asked for, a split one as one for each site.
	Parts []Part
	// Moves are the datasets that would be fetched for it.
	Moves []Move
	// Cores and GPUs are all that its parts would occupy.
	Cores, GPUs int
	// Memory is what they would hold. It is worked out only for a block or a seat.
	Memory Bytes
	// Seats is how many members a block would have room for at once, and Members how many its community has.
	Seats, Members int
	// Classes are those that it would have on clusters, whose rules depend on them. They are left out where a change keeps its hosts.
	Classes []ClassUse
	// Approvals are those that the booking would wait for.
	Approvals []Approval
	// Securing says when its sites would reserve it.
	Securing []Securing
	// AtOnce says that it waits for nothing but its sites to get ready, so that asking for now books it.
	AtOnce bool
	// Victims are the preemptible work that it would displace.
	Victims []Victim
	// Postpones is how many flexible bookings would move later in their windows to make room for it.
	Postpones int
	// MayMoveLater says that the booking could be moved in the same way, for others.
	MayMoveLater bool
	// CancelFee is what cancelling would cost from the moment that a change is made.
	CancelFee Credits
	// MissesDeadline is the deadline of the booking's workflow, if a change would make it end after that.
	MissesDeadline Time
	// Differs says what an alternative gives up besides its time, such as "3 hosts instead of 4".
	Differs string
	// Occurrences are those of a series. Its Cost is then that of them all, and the rest is the first one's.
	Occurrences []Occurrence
	// Request books exactly this offer.
	Request Request
}

// Shortage is one reason why a request does not fit now.
type Shortage struct {
	// What names the thing that is short: "hosts at north", "solver", "credits in physics-silver".
	What string
	// Needed and Free are amounts of it, in decimal.
	Needed, Free string
	// Span is when it is short; zero for a budget.
	Span
	// Limit says which limit it is and who set it, if it is one.
	Limit string
	// Sentence says it for a page, where its amounts would not.
	Sentence string
	// Frees is when the limit stops being in the way, if it does.
	Frees Time
}

// ShortageByRule gives the shortage of a request that a rule forbids outright. It has no amounts.
func ShortageByRule(why string) Shortage { return Shortage{Limit: why} }

func (s Shortage) String() string {
	if s.What == "" {
		return s.Limit
	}
	text := fmt.Sprintf("%s: %s needed, %s free", s.What, s.Needed, s.Free)
	if s.Start != 0 {
		text += fmt.Sprintf(" from %s to %s", s.Start, s.End)
	}
	if s.Limit != "" {
		text += " (" + s.Limit + ")"
	}
	if s.Frees != 0 {
		text += "; it frees at " + s.Frees.String()
	}
	return text
}

// Refusal is the error for a request that does not fit now.
type Refusal struct {
	Shortages []Shortage
	// Alternatives would work instead. Those that differ only in time come first.
	Alternatives []Offer
	// Occurrences are those of a series, with their clashes.
	Occurrences []Occurrence
	// Never is set if no other time would do, since a site's rules forbid the request. The refusal then counts as that error too.
	Never Invalid
}

func (r *Refusal) Unwrap() error { return r.Never.Err() }

func (r *Refusal) Error() string {
	reasons := make([]string, len(r.Shortages))
	for i, shortage := range r.Shortages {
		reasons[i] = shortage.String()
		if shortage.What != "" {
			reasons[i] = "not enough " + reasons[i]
		}
	}
	return strings.Join(reasons, "; ")
}

// Warnings are what someone should know before they take the offer.
func (o *Offer) Warnings() (warnings []string) {
	if o.Seats < o.Members {
		warnings = append(warnings, fmt.Sprintf("This block is too small for everyone: it has room for %d of the community's %d members at once, if each takes a whole share.", o.Seats, o.Members))
	}
	if o.MayMoveLater {
		warnings = append(warnings, MayMoveLaterText)
	}
	return warnings
}
