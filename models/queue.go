package models

import "github.com/shopspring/decimal"

// Policy is the rule by which a queue starts its work.
type Policy string

// The policies.
const (
	// FCFS starts work strictly in order.
	FCFS Policy = "fcfs"
	// EASY lets later work go first if that does not delay the head of the queue.
	EASY Policy = "easy"
	// Conservative lets later work go first if that delays nothing.
	Conservative Policy = "conservative"
	// Adaptive is like EASY, in an order that favours work which is likely to be short, and that nothing can starve in.
	Adaptive Policy = "adaptive"
	// Joint shares one queue with the other sites that have it, starts all that fits in Adaptive's order, and places that together.
	Joint Policy = "joint"
)

// Policies lists those that need only one site, the default first.
func Policies() []Policy { return []Policy{Adaptive, EASY, Conservative, FCFS} }

// Queueing is what a queued booking has besides. Until it starts, its span is from zero to its length.
type Queueing struct {
	// SiteID is whose queue it waits in. None is the queue of bookings that have only pools.
	SiteID ID `json:"site,omitempty"`
	// Length is what was asked for. Zero is no end, and is held and paid for an hour at a time.
	Length      Seconds `json:"length,omitempty"`
	Preemptible bool    `json:"preemptible,omitempty"`
	// EndIfPreempted is the owner's choice. Otherwise it is queued again.
	EndIfPreempted bool `json:"end_if_preempted,omitempty"`
	// AsJob says that it is an ordinary job of its site, a Slurm cluster, whose own queue then decides where and when.
	AsJob bool `json:"as_job,omitempty"`
	// Profile is its own, with what that leaves out from its application's. Allocated is set once joint allocation has placed it.
	Profile   Profile    `json:"profile,omitzero"`
	Allocated *Allocated `json:"allocated,omitempty"`
	// MaxHourly is the price that was set aside for it. It holds on whatever hosts come free.
	MaxHourly *decimal.Decimal `json:"max_hourly,omitempty"`
	// Raised is set by an operator, and puts it before all that is not.
	Raised bool `json:"raised,omitempty"`
	// Preemptions counts its earlier runs, and Spent is what they cost.
	Preemptions int     `json:"preemptions,omitempty"`
	Spent       Credits `json:"spent,omitempty"`
}

// EndlessStep is how much of a booking with no end is held at a time.
const EndlessStep = Hour

// Unscheduled reports whether the booking has no time yet, or was ended without one.
func (b *Booking) Unscheduled() bool { return b.Start == 0 }

// Endless reports whether the booking runs until it is released or preempted, or its budget runs out.
func (b *Booking) Endless() bool { return b.Queue != nil && b.Queue.Length == 0 }

// CutShort reports whether a queued booking holds less time than it would like.
func (b *Booking) CutShort() bool {
	return b.Endless() || b.Queue != nil && (b.Length() < b.Queue.Length || b.End < b.WantedUntil)
}

// TotalCost includes the runs that were preempted.
func (b *Booking) TotalCost() Credits {
	if b.Queue == nil {
		return b.Cost
	}
	return b.Cost + b.Queue.Spent
}

// Yield marks the holds of work that may be preempted, and says what that would cost.
type Yield struct {
	CommunityID ID `json:"community"`
	// Saved is its start or its last checkpoint. The work since then would be lost.
	Saved Time `json:"saved"`
	Cores int  `json:"cores,omitempty"`
	// Hourly is its price.
	Hourly Credits `json:"hourly,omitempty"`
	// Grace is the time from warning it to stopping it.
	Grace       Seconds `json:"grace,omitempty"`
	Preemptions int     `json:"preemptions,omitempty"`
}

// Victim is preemptible work that an offer would stop.
type Victim struct {
	BookingID, CommunityID ID
	At                     Time
	Cores                  int
	// Lost is the core-seconds of work since its last checkpoint.
	Lost int64
}

// Displaced adds up an offer's victims.
func (o *Offer) Displaced() (cores int, lost int64) {
	for _, victim := range o.Victims {
		cores, lost = cores+victim.Cores, lost+victim.Lost
	}
	return cores, lost
}

// Forecast is what the last pass made of one waiting booking.
type Forecast struct {
	BookingID   ID `json:"booking"`
	CommunityID ID `json:"community"`
	SiteID      ID `json:"site,omitempty"`
	// Place counts from 1 in its queue.
	Place int `json:"place"`
	// Begins is when it would begin to hold hosts, and Start when they would be usable. Both are Forever if there is no room in sight.
	Begins Time `json:"begins"`
	Start  Time `json:"start"`
	// Why says what it waits for.
	Why string `json:"why"`
	// Standing is set where the order is adaptive. Weight is how fast the booking gains priority, where ordinary work has 1.
	Standing *QueueStanding `json:"standing,omitempty"`
	Weight   float64        `json:"weight,omitempty"`
}

// QueueStanding says why a booking has its place in an adaptive order.
type QueueStanding struct {
	// Likely is how long it is expected to run, from its length and its owner's earlier runs.
	Likely Seconds `json:"likely"`
	// Overdue is when it will have waited so long, for its site, that nothing may delay it once it is first.
	Overdue Time `json:"overdue"`
}

// Forecasts are those of one pass.
type Forecasts struct {
	At Time
	// LastEnd is the log's last line about an end that the pass knew of.
	LastEnd ID
	Entries []Forecast `gorm:"serializer:json"`
}
