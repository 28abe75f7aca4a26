package models

import (
	"cmp"
	"maps"
	"slices"
)

// Limits of the waiting list.
const (
	// MaxWaits is how many open entries one person may have.
	MaxWaits = 20
	// HeadStart is how long those behind someone who has been told wait for them.
	HeadStart = 30 * Minute
)

// WaitOutcome is how an entry of the waiting list ended. It is empty while the entry is open.
type WaitOutcome string

// The outcomes.
const (
	WaitBooked    WaitOutcome = "booked"
	WaitExpired   WaitOutcome = "expired"
	WaitWithdrawn WaitOutcome = "withdrawn"
	// WaitDropped is an entry that could no longer be booked, however much room there was.
	WaitDropped WaitOutcome = "dropped"
)

// Wait is an entry of the waiting list: a request that was refused, and is tried again when room appears.
type Wait struct {
	ID       ID
	PersonID ID
	Request  Request `gorm:"serializer:json"`
	// Automatic has it booked, for at most the request's MaxCost. Otherwise its owner is told.
	Automatic         bool
	JoinedAt, Expires Time
	// MayMoveLater says that its owner was told so on joining. Without that, its booking never does.
	MayMoveLater bool

	// ToldAt is set for as long as what its owner was told holds: that it can be had for the span Freed, at that Cost.
	ToldAt Time
	Freed  Span `gorm:"embedded"`
	Cost   Credits

	Outcome   WaitOutcome
	Reason    string
	ClosedAt  Time
	BookingID ID
}

// LatestStart is that of a fixed or a flexible request.
func (r *Request) LatestStart() Time {
	if r.Window.End != 0 {
		return r.Window.End.Add(-r.Duration)
	}
	return r.Start
}

// Bounds is all the time that a fixed or a flexible request could take.
func (r *Request) Bounds() Span { return cmp.Or(r.Window, SpanOf(r.Start, r.Duration)) }

// MetBy reports whether a booking, with its seating, is what the entry waits for: as much, as long, and at a time and a place that it accepts.
func (w *Wait) MetBy(b *Booking) bool {
	req := w.Request
	return b.Length() == req.Duration && req.Bounds().Within(b.Span) == b.Span && maps.Equal(req.Pools, b.Pools) &&
		slices.EqualFunc(req.Parts, b.Seating, func(asked Part, got Seating) bool { return got.Part.meets(asked) })
}

// meets reports whether a part has as many hosts or instances as another, and asks for at least as much of each.
func (p Part) meets(asked Part) bool {
	accepts := func(wanted, has string) bool { return wanted == "" || wanted == has }
	lacks := func(label string) bool { return !slices.Contains(p.Labels, label) }
	sameCount := p.Hosts == asked.Hosts && p.Instances == asked.Instances
	asLarge := p.Cores >= asked.Cores && p.Memory >= asked.Memory && p.GPUs >= asked.GPUs && p.Bandwidth >= asked.Bandwidth && p.Speed >= asked.Speed
	sameKind := accepts(asked.Class, p.Class) && accepts(asked.GPUModel, p.GPUModel) && accepts(asked.CPUModel, p.CPUModel) &&
		accepts(asked.Fabric, p.Fabric) && !slices.ContainsFunc(asked.Labels, lacks)
	samePlace := accepts(asked.Site, p.Site) && (p.OneSubnet || !asked.OneSubnet) && cmp.Or(p.Tenancy, Shared) == cmp.Or(asked.Tenancy, Shared)
	return sameCount && asLarge && sameKind && samePlace
}
