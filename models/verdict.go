package models

import (
	"cmp"
	"slices"

	"github.com/shopspring/decimal"
)

// Delivery is what Berth recorded of a booking as it ran. With StartedAt, it is what the booking is judged from.
type Delivery struct {
	// HeldUp is set if it had to wait for maintenance to end, or for another replica of its data.
	HeldUp HoldUp `json:"held_up,omitzero"`
	// Risks are what its clusters have put in its way. The list is replaced, never changed.
	Risks []ClusterRisk `json:"risks,omitempty"`
	// Behind is how long after its time, or after that wait, Berth began to get the booking ready.
	Behind Seconds `json:"behind,omitempty"`
	// Ready is when each part was first seen to be ready; zero for one that is not.
	Ready []Time `json:"ready,omitempty"`
	// FirstWorker is when each part's first worker was, for a session that launches several one by one.
	FirstWorker []Time `json:"first_worker,omitempty"`
	// Launched is when each part's site was first asked to start it.
	Launched []Time `json:"launched,omitempty"`
	// Replaced are the hosts that have failed it since it was last whole, and Losses the times for which a slot then stood empty.
	Replaced HostSet `json:"replaced,omitempty"`
	Losses   []Loss  `json:"losses,omitempty"`
	// IdleSince is when it was first seen to be unused. ReleaseAt is when it will be released for that, once its owner is warned.
	IdleSince Time `json:"idle_since,omitempty"`
	ReleaseAt Time `json:"release_at,omitempty"`
	// Checkpoints counts those that its processes have reported.
	Checkpoints int `json:"checkpoints,omitempty"`
	// SavedAt is when the last was reported.
	SavedAt Time `json:"saved_at,omitempty"`
	// WarnedOfEnd is the end that a session has been warned of.
	WarnedOfEnd Time `json:"warned_of_end,omitempty"`
	// Due is the end that it was booked until, once it is ending.
	Due Time `json:"due,omitempty"`
	// Sites has that of each part, if it ended while starting. It then keeps no holds that could say.
	Sites []ID `json:"sites,omitempty"`
	// Unfinished says that its script, or an application that ends by itself, was stopped before it had.
	Unfinished bool `json:"unfinished,omitempty"`
	// Fault is set if it failed through no doing of its owner's.
	Fault *Fault `json:"fault,omitempty"`
}

// HoldUp is a wait before a start that is one site's doing.
type HoldUp struct {
	SiteID ID   `json:"site,omitempty"`
	Until  Time `json:"until"`
}

// HeldUpUntil is when the booking's wait for a site ends, if it has had one.
func (b *Booking) HeldUpUntil() Time {
	if b.Delivery == nil {
		return 0
	}
	return b.Delivery.HeldUp.Until
}

// Spread is the time from the first part or worker being ready to the last, once all are.
func (d *Delivery) Spread() (spread Seconds, known bool) {
	if d == nil || len(d.Ready) == 0 || slices.Contains(d.Ready, 0) {
		return 0, false
	}
	first := slices.Min(d.Ready)
	for _, ready := range d.FirstWorker {
		first = min(first, cmp.Or(ready, first))
	}
	return Seconds(slices.Max(d.Ready) - first), true
}

// StartsJointly reports whether the booking has several parts or workers, which are to be ready together.
func (b *Booking) StartsJointly() bool {
	return len(b.Parts) > 1 || b.Delivery != nil && b.Delivery.FirstWorker != nil
}

// Fault names the site that failed a booking. None means Berth itself.
type Fault struct {
	SiteID ID `json:"site,omitempty"`
}

// Cause says why time could not be used.
type Cause string

// The causes.
const (
	LostToDelay       Cause = "delay"
	LostToOutage      Cause = "outage"
	LostToMaintenance Cause = "maintenance"
	LostToFailure     Cause = "failure"
)

// Loss is some of a booking's time that could not be used. Losses may overlap.
type Loss struct {
	Span
	Cause Cause `json:"cause"`
	// SiteID is the site at fault. None means the federation: Berth itself, or a pool of no site.
	SiteID ID `json:"site,omitempty"`
	// Parts and Pools are those of the booking that an outage or maintenance took away.
	Parts  []int    `json:"parts,omitempty"`
	Pools  []string `json:"pools,omitempty"`
	Reason string   `json:"reason,omitempty"`
}

// Guarantee names one thing that a booking is judged on.
type Guarantee string

// The guarantees. That a booking does not fail is promised by every contract.
const (
	GuaranteeStart        Guarantee = "start"
	GuaranteeSpread       Guarantee = "spread"
	GuaranteeAvailability Guarantee = "availability"
	GuaranteeDeadline     Guarantee = "deadline"
	GuaranteeDelivery     Guarantee = "delivery"
)

// Finding is how a booking fared on one guarantee.
type Finding struct {
	Guarantee Guarantee `json:"guarantee"`
	// Measured is the delay, the spread or the time lost, and Allowed the most that keeps the guarantee.
	Measured Seconds `json:"measured"`
	Allowed  Seconds `json:"allowed"`
}

// Broken reports whether the guarantee was not kept.
func (f Finding) Broken() bool { return f.Measured > f.Allowed }

// Verdict says whether a booking that has ended got what its contract promised, with the evidence.
type Verdict struct {
	BookingID  ID `gorm:"primaryKey;autoIncrement:false"`
	ContractID ID
	// Month is the one in which its time ended.
	Month    Month
	JudgedAt Time

	Breached bool
	Findings []Finding `gorm:"serializer:json"`
	Losses   []Loss    `gorm:"serializer:json"`
	// Owed is the time that it was booked for, and Lost how much of that a provider did not deliver.
	Owed, Lost Seconds

	// Price is what the penalty is a share of. Uncharged is the price of the time that it held and could not use.
	Price, Uncharged, Penalty Credits
	// FaultOf is the site that pays the penalty. None means the federation.
	FaultOf ID
}

// Credited is all that the verdict gives back.
func (v Verdict) Credited() Credits { return v.Uncharged + v.Penalty }

// Judged is a booking with its verdict.
type Judged struct {
	Booking
	Verdict Verdict
}

// Attainment sums up a contract's verdicts for a month.
type Attainment struct {
	Month            Month
	Judged, Breached int
	Owed, Lost       Seconds
}

// Percent is a part of a whole, rounded down to a hundredth, so that only all of it reads as 100.
func Percent[N ~int | ~int64](part, whole N) decimal.Decimal {
	if whole == 0 {
		return decimal.Zero
	}
	percent, _ := decimal.New(int64(part), 2).QuoRem(decimal.NewFromInt(int64(whole)), 2)
	return percent
}
