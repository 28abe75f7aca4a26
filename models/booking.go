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
	// MayMoveLater says that it took a window's discount, and so may be moved later to make room for others. See Postponable.
	MayMoveLater bool
	// Eager is a session that was asked for at once. It is handed over as soon as it is ready, and the seconds until its start are free.
	Eager bool

	Parts  []Part `gorm:"serializer:json"`
	Policy CoAllocation
	Pools  map[string]int `gorm:"serializer:json"`
	Details
	// TextDigest names its Text, if that is long and so is stored apart. The store keeps it true.
	TextDigest string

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
	// RenewalID is set once it has grown after its contract's end. That renewal pays for what it costs above RenewalAbove.
	RenewalID    ID
	RenewalAbove Credits
	// CancelFee is the most that cancelling would have cost when it was moved, was shortened or started.
	// From then on, giving up its time costs at least that.
	CancelFee Credits
	// Fee is the part of the Cost that pays for no time, once it has been cancelled or released.
	Fee Credits
	// ForNow says that it owes no fee: it was booked to start at once, or its owner did not choose its time.
	ForNow bool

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
	// WantedUntil is the end that preemptible work had before it was cut short, until it has that again.
	WantedUntil Time
	// Dependent says that it depends on other bookings. WorkflowItem indexes the items of its workflow, if it has one.
	Dependent bool
	// Followed says that other bookings depend on it. The store keeps it true.
	Followed bool `gorm:"<-:create"`
	// EndedOutOfTurn says that it has ended and something that it depends on has not. The store keeps it true.
	EndedOutOfTurn bool `gorm:"<-:false"`
	WorkflowID     ID
	WorkflowItem   int
	SeriesID       ID
	// Claiming is nil until it has had a placeholder at a Slurm site.
	Claiming *Claiming `gorm:"serializer:json"`
	// Moved is nil until a slot is given another host while under way, and then lists all the slots. See Slots.
	Moved []Slot `gorm:"serializer:json"`

	// CheckIn is nil unless one of its instruments needs that.
	CheckIn *CheckIn `gorm:"serializer:json"`
	// FormerSites are where it held something before it was called off.
	FormerSites []ID `gorm:"serializer:json"`

	// OfferedToID is the member who has been asked to take it over, and has yet to answer.
	OfferedToID ID
	// Sharing is nil unless it has ever been shared.
	Sharing *Participation `gorm:"serializer:json"`

	// The rest is filled in when a booking is read.
	Holds []Hold `gorm:"-"`
	// Counted is its Use as the calendar has it.
	Counted *Use `gorm:"-"`
	// StoredWording is its Wording as it was read.
	StoredWording string     `gorm:"-"`
	Seating       []Seating  `gorm:"-"`
	Securing      []Securing `gorm:"-"`
	// Occurrences answer a request, or a change, for a series.
	Occurrences []Occurrence `gorm:"-"`
	// Risks are filled in only for those who ask.
	Risks []Risk `gorm:"-"`
	// Warnings are its offer's, when it has just been booked.
	Warnings []string `gorm:"-"`
	// Cancellation answers a cancellation, with all that went.
	Cancellation Cancellation `gorm:"-"`
	Owner        Person       `gorm:"-"`
	OfferedTo    Person       `gorm:"-"`
	Community    Community    `gorm:"-"`
	Contract     Contract     `gorm:"-"`
}

// VisibleTo reports whether the actor may read the booking: its community may,
// and the operators of a site where it holds something or that it asked for approval. Others see only "busy".
func (b *Booking) VisibleTo(a Actor) bool {
	return a.Sees(b.CommunityID) || b.IsAtSiteOf(a) ||
		slices.ContainsFunc(b.Approvals, func(asked Approval) bool { return asked.CanGive(a) })
}

// ChangeableBy reports whether the actor may amend or cancel the booking.
func (b *Booking) ChangeableBy(a Actor) bool {
	return a.Administers(b.CommunityID) || b.OwnedBy(a)
}

// IsOwnOf reports whether the actor is the owner, as whom the booking's work runs, and still in the community.
func (b *Booking) IsOwnOf(a Actor) bool { return a.ID == b.OwnerID && a.BelongsTo(b.CommunityID) }

// IsOfferedTo reports whether the actor has been asked to take the booking over.
func (b *Booking) IsOfferedTo(a Actor) bool {
	return b.OfferedToID != 0 && b.OfferedToID == a.ID && a.BelongsTo(b.CommunityID)
}

// AwaitsApprovalOf reports whether the booking is pending for want of an approval that the actor can give.
func (b *Booking) AwaitsApprovalOf(a Actor) bool {
	return b.State == Pending && slices.ContainsFunc(b.Approvals, func(needed Approval) bool { return needed.GivenBy == "" && needed.CanGive(a) })
}

// Cancellable reports whether anything is left to call off. Work that is being preempted may yet run again.
func (b *Booking) Cancellable() bool {
	return !b.State.Final() && (b.State != Ending || b.Outcome == Queued)
}

// Unfinished reports whether its script, or an application that ends by itself, was stopped before it had.
func (b *Booking) Unfinished() bool { return b.Delivery != nil && b.Delivery.Unfinished }

// RenewalShare is how much of a cost the renewal of its contract pays.
func (b *Booking) RenewalShare(cost Credits) Credits {
	if b.RenewalID == 0 {
		return 0
	}
	return max(0, cost-b.RenewalAbove)
}

// Use is what the booking takes of quotas, or nil if it came to nothing. A seat was counted with its block.
func (b *Booking) Use() *Use {
	if b.Inside != 0 {
		return nil
	}
	use := &Use{Each: b.Each, BookingID: b.ID, CommunityID: b.CommunityID, PersonID: b.OwnerID, ContractID: b.ContractID, Cost: b.Cost}
	use.RenewalID, use.RenewalCost = b.RenewalID, b.RenewalShare(b.Cost)
	switch {
	case b.StartedAt != 0 || b.EndedAt == 0:
		use.Span, use.Cores, use.GPUs, use.Pools, use.Application = b.Span, b.Cores, b.GPUs, b.Pools, b.Application
	case b.Cost > 0:
		// A fee counts on the day of the cancellation, as it does on the statement.
		use.Span = SpanOf(max(b.EndedAt-1, PerDay.Around(b.EndedAt).Start), 1)
	default:
		return nil
	}
	return use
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

// RanAt is SiteOf, also for a booking whose start came to nothing.
func (b *Booking) RanAt(part int) ID {
	if b.Delivery != nil && part < len(b.Delivery.Sites) {
		return b.Delivery.Sites[part]
	}
	return b.SiteOf(part)
}

// Again gives the request for another booking like this one, with no time chosen.
func (b *Booking) Again() Request {
	req := Request{
		Name: b.Name, Community: b.Community.Name, Contract: b.Contract.Name,
		Duration: b.Length(), Parts: b.Parts, Policy: b.Policy, Pools: b.Pools, Details: b.Details,
	}
	if b.Queue != nil {
		req.Queued, req.EndIfPreempted, req.Preemptible = true, b.Queue.EndIfPreempted, b.Queue.Preemptible
		req.Profile = b.Queue.Profile
	}
	return req
}

// BookedLength is how long it was asked to last, however early it ended.
func (b *Booking) BookedLength() Seconds {
	switch {
	case b.Queue != nil:
		return b.Queue.Length
	case b.Delivery != nil && b.Delivery.Due > b.Start:
		return Seconds(b.Delivery.Due - b.Start)
	}
	return b.Length()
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
	// SiteID is set for what that site's operators may read there, besides the lines of its bookings.
	SiteID ID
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

// AtSite gives the line as one about a site.
func (e Event) AtSite(site ID) Event {
	e.SiteID = site
	return e
}

// NewEvent starts a line of the log.
func NewEvent(at Time, by Actor, what string) Event {
	return Event{At: at, PersonID: by.ID, Who: by.Label(), What: what}
}

// Clone gives a copy that can be changed, and recorded, without changing this one.
func (b *Booking) Clone() *Booking {
	c := *b
	c.Parts, c.Approvals, c.Moved, c.Holds = slices.Clone(b.Parts), slices.Clone(b.Approvals), slices.Clone(b.Moved), slices.Clone(b.Holds)
	if b.Delivery != nil {
		c.Delivery = new(*b.Delivery)
	}
	if b.Queue != nil {
		c.Queue = new(*b.Queue)
	}
	if b.CheckIn != nil {
		c.CheckIn = new(*b.CheckIn)
	}
	if b.Sharing != nil {
		c.Sharing = new(*b.Sharing)
	}
	if b.Claiming != nil {
		c.Claiming = new(*b.Claiming)
		c.Claiming.Placeholders, c.Claiming.Next = slices.Clone(b.Claiming.Placeholders), slices.Clone(b.Claiming.Next)
	}
	return &c
}
