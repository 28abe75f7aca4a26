package models

import "slices"

// State is where a booking is in its life. The lifecycle package has the legal moves.
type State string

// The states.
const (
	Pending   State = "pending"
	Queued    State = "queued"
	Confirmed State = "confirmed"
	Starting  State = "starting"
	Active    State = "active"
	Ending    State = "ending"
	Done      State = "done"
	Cancelled State = "cancelled"
	Preempted State = "preempted"
	Failed    State = "failed"
)

// Final reports whether nothing more will happen.
func (s State) Final() bool { return slices.Contains([]State{Done, Cancelled, Preempted, Failed}, s) }

// Underway reports whether something of the booking may exist at a site.
func (s State) Underway() bool { return s == Starting || s == Active || s == Ending }

// Timing says how a booking's start was chosen.
type Timing string

// The timings.
const (
	Fixed      Timing = "fixed"
	Flexible   Timing = "flexible"
	BestEffort Timing = "queued"
	Urgent     Timing = "urgent"
)

// Booking is what a member asked for and got.
type Booking struct {
	ID ID
	// UID and Sequence identify the booking, and its revision, to calendar apps.
	UID      string `gorm:"column:uid"`
	Sequence int
	Name     string

	OwnerID     ID
	CommunityID ID
	ContractID  ID

	State State
	// Outcome is the final state that an ending booking is on its way to.
	Outcome State
	// Reason says why a booking was cancelled, released early or failed.
	Reason string

	Timing Timing
	// Span is the usable, charged time.
	Span
	// Window bounds a flexible booking, which Berth may move until it is Frozen.
	Window Span `gorm:"embedded;embeddedPrefix:window_"`
	Frozen bool
	// Eager is a session that was asked for at once. It is handed over as soon as it is ready, and the seconds until its start are free.
	Eager bool

	Parts       []Part `gorm:"serializer:json"`
	Policy      CoAllocation
	Pools       map[string]int `gorm:"serializer:json"`
	Application string
	Run         Run `gorm:"serializer:json"`
	// UserData is given to each machine through cloud-init.
	UserData string

	// Cores and GPUs are all that its parts occupy. A whole host counts with all that it has.
	Cores int
	GPUs  int `gorm:"column:gpus"`

	// Approvals are those that it needs or had. If any is missing at DecideBy, it is cancelled.
	Approvals []Approval `gorm:"serializer:json"`
	DecideBy  Time

	// Prices and Guarantees are the contract's when the booking was made. They hold for its changes too.
	Guarantees Guarantees `gorm:"serializer:json"`
	Prices     Prices     `gorm:"serializer:json"`
	Items      []CostItem `gorm:"serializer:json"`
	// Cost is committed until the booking is final, and from then on is what was charged.
	Cost Credits
	// CancelFee is what cancelling would have cost when it was last moved or
	// shortened. It is the least that cancelling costs from then on.
	CancelFee Credits

	// IdempotencyKey and RequestDigest recognise a repeated request.
	IdempotencyKey string
	RequestDigest  string

	BookedAt  Time
	ChangedAt Time
	// StartedAt and EndedAt are when it really became active, and final.
	StartedAt Time
	EndedAt   Time
	// Delivery is nil until Berth sets about starting it.
	Delivery *Delivery `gorm:"serializer:json"`

	// Queue is set if its timing is BestEffort. RunOf marks the record of an earlier run of another booking, which was preempted.
	Queue *Queueing `gorm:"serializer:json"`
	RunOf ID
	// Dependent says that it depends on other bookings. WorkflowItem indexes the items of its workflow, if it has one.
	Dependent    bool
	WorkflowID   ID
	WorkflowItem int
	SeriesID     ID
	// Claiming is nil until it has had a placeholder at a Slurm site.
	Claiming *Claiming `gorm:"serializer:json"`
	// Moved has every slot, once any has been given another host while under way. See Slots.
	Moved []Slot `gorm:"serializer:json"`

	// Sharing is nil unless it has ever been shared.
	Sharing *Participation `gorm:"serializer:json"`

	// The rest is filled in when a booking is read.
	Holds []Hold `gorm:"-"`
	// Counted is its Use as the calendar has it.
	Counted  *Use       `gorm:"-"`
	Seating  []Seating  `gorm:"-"`
	Securing []Securing `gorm:"-"`
	// Occurrences answer a request, or a change, for a series.
	Occurrences []Occurrence `gorm:"-"`
	Owner       Person       `gorm:"-"`
	Community   Community    `gorm:"-"`
	Contract    Contract     `gorm:"-"`
}

// VisibleTo reports whether the actor may read the booking: its community may,
// and the operators of a site where it holds something or that it asked for approval. Others see only "busy".
func (b *Booking) VisibleTo(a Actor) bool {
	return a.Sees(b.CommunityID) || b.Queue != nil && a.Operates(b.Queue.SiteID) || slices.ContainsFunc(b.Holds, func(h Hold) bool { return a.Operates(h.SiteID) }) ||
		slices.ContainsFunc(b.Approvals, func(asked Approval) bool { return asked.CanGive(a) })
}

// ChangeableBy reports whether the actor may amend or cancel the booking.
func (b *Booking) ChangeableBy(a Actor) bool {
	return a.Administers(b.CommunityID) || b.OwnedBy(a)
}

// AwaitsApprovalOf reports whether the booking is pending for want of an approval that the actor can give.
func (b *Booking) AwaitsApprovalOf(a Actor) bool {
	return b.State == Pending && slices.ContainsFunc(b.Approvals, func(needed Approval) bool { return needed.GivenBy == "" && needed.CanGive(a) })
}

// Use is what the booking takes of quotas, or nil if it came to nothing.
func (b *Booking) Use() *Use {
	if b.Unscheduled() || b.StartedAt == 0 && b.State.Final() {
		return nil
	}
	return &Use{b.ID, b.CommunityID, b.OwnerID, b.ContractID, b.Span, b.Cores, b.GPUs, b.Pools, b.Cost}
}

// SiteOf gives the site at which a part has its hosts, or none if it holds nothing.
func (b *Booking) SiteOf(part int) ID {
	for _, h := range b.Holds {
		if h.PoolID == 0 && h.Part == part {
			return h.SiteID
		}
	}
	return 0
}

// Again gives the request for another booking like this one, with no time chosen.
func (b *Booking) Again() Request {
	req := Request{
		Name: b.Name, Community: b.Community.Name, Contract: b.Contract.Name,
		Duration: b.Length(), Parts: b.Parts, Policy: b.Policy, Pools: b.Pools, Application: b.Application, Run: b.Run, UserData: b.UserData,
	}
	if b.Queue != nil {
		req.Queued, req.EndIfPreempted, req.Preemptible = true, b.Queue.EndIfPreempted, b.Queue.Preemptible
		req.Profile = b.Queue.Profile
	}
	return req
}

// Event is one line of the log: who did what, and why.
type Event struct {
	ID ID
	At Time
	// BookingID is none for a change to the inventory or to people.
	BookingID ID
	// ContractID is set for what belongs in a contract's history.
	ContractID ID
	// CommunityID is set for what that community's admins may read in the log.
	CommunityID ID
	// PersonID is none when Berth itself acted. Who is the actor's label at the time.
	PersonID ID
	Who      string
	// State is the one that the booking entered, if it moved.
	State State
	What  string
	// Span is the booking's new time, if that changed.
	Span
	// Untold is the kind of notice that workers have yet to give of it, to those whom the booking concerns.
	Untold NoticeKind
}

// Telling gives the line as one that people are told of.
func (e Event) Telling(kind NoticeKind) Event {
	e.Untold = kind
	return e
}

// NewEvent starts a line of the log.
func NewEvent(at Time, by Actor, what string) Event {
	return Event{At: at, PersonID: by.ID, Who: by.Label(), What: what}
}
