package models

import (
	"fmt"
	"slices"
	"strings"
)

// Limits of a workflow.
const (
	MaxWorkflowItems    = 100
	MaxWorkflowBookings = 1000
	// MaxDependencies counts pairs of bookings, so one sweep after another has the product of their runs.
	MaxDependencies = 10_000
	// MaxAfter bounds what one booking outside a workflow depends on.
	MaxAfter = 100
)

// Dependency keeps a booking from beginning until another has succeeded, or with AnyEnd has ended in any way.
type Dependency struct {
	BookingID, AfterID ID
	AnyEnd             bool
}

// ParseBookingNumber reads the ID of a booking as people write it: "41", or "#41".
func ParseBookingNumber(text string) (ID, error) {
	id, err := ParseID(strings.TrimPrefix(text, "#"))
	if err != nil {
		return 0, fmt.Errorf("%.40q is no booking's number; that is the end of its page's address, such as 41", text)
	}
	return id, nil
}

// DependencyNumbers writes out the bookings that must succeed, and those that must only end.
func DependencyNumbers(dependencies []Dependency) (after, afterAny []string) {
	for _, d := range dependencies {
		if d.AnyEnd {
			afterAny = append(afterAny, d.AfterID.String())
		} else {
			after = append(after, d.AfterID.String())
		}
	}
	return after, afterAny
}

// Succeeded reports whether the booking is done, and what it ran was not cut off.
func (b *Booking) Succeeded() bool {
	return b.State == Done && !b.Unfinished()
}

// AllSucceeded reports whether each of some bookings has.
func AllSucceeded(bookings []Booking) bool {
	return !slices.ContainsFunc(bookings, func(b Booking) bool { return !b.Succeeded() })
}

// Neighbour is a booking at the other end of a dependency.
type Neighbour struct {
	Booking
	AnyEnd bool
}

// Neighbours are the bookings that one depends on, and those that depend on it.
type Neighbours struct{ Before, After []Neighbour }

// Awaited lists the bookings that have yet to end before this one may begin. One that ended out of turn
// has ended only when all that it waited for has.
func (n Neighbours) Awaited() []Neighbour {
	return slices.DeleteFunc(slices.Clone(n.Before), func(b Neighbour) bool { return b.State.Final() && !b.EndedOutOfTurn })
}

// WorkflowItem is one booking of a workflow, or a sweep of them. It names the items that it depends on.
type WorkflowItem struct {
	Name string `json:"name"`
	// Runs makes it a sweep, of so many bookings.
	Runs     int      `json:"runs,omitempty"`
	After    []string `json:"after,omitempty"`
	AfterAny []string `json:"after_any,omitempty"`
}

// Size is how many bookings the item stands for.
func (i WorkflowItem) Size() int { return max(1, i.Runs) }

// WorkflowRequest asks for bookings that depend on each other, all or nothing.
type WorkflowRequest struct {
	Name, Community, Contract string
	// The workflow is either Queued, or booked ahead within a Window.
	Queued bool
	Window Span
	Items  []WorkflowItem
	// Requests has what each item asks for. Their names, payers and timings are the workflow's to give.
	Requests []Request
	MaxCost  *Credits
}

// WorkflowOffer is a way to have a whole workflow. It holds nothing.
type WorkflowOffer struct {
	// Span is from the first start to the last end, and means nothing for a queued workflow.
	Span
	Cost Credits
	// Offers has those of each item.
	Offers [][]Offer
}

// Workflow is bookings that were made together.
type Workflow struct {
	ID                   ID
	Name                 string
	OwnerID, CommunityID ID
	// Window is zero if it was queued.
	Window Span           `gorm:"embedded;embeddedPrefix:window_"`
	Items  []WorkflowItem `gorm:"serializer:json"`

	IdempotencyKey, RequestDigest string
	BookedAt                      Time

	// Bookings are filled in when one workflow is read, and States when several are listed.
	Bookings []Booking     `gorm:"-"`
	States   map[State]int `gorm:"-"`
	// Cancellation answers a cancellation, with all that went.
	Cancellation Cancellation `gorm:"-"`
}

// BookingsOf gives those of one item.
func (w *Workflow) BookingsOf(item int) []Booking {
	return slices.DeleteFunc(slices.Clone(w.Bookings), func(b Booking) bool { return b.WorkflowItem != item })
}

// Cost adds up what its bookings cost, or have set aside.
func (w *Workflow) Cost() (cost Credits) {
	for i := range w.Bookings {
		cost += w.Bookings[i].TotalCost()
	}
	return cost
}

// Over reports whether nothing more will happen to any of its bookings.
func (w *Workflow) Over() bool {
	for state := range w.States {
		if !state.Final() {
			return false
		}
	}
	return true
}

// ChangeableBy reports whether the actor may cancel any of the workflow, whose bookings may have been handed over or shared.
func (w *Workflow) ChangeableBy(a Actor) bool {
	return slices.ContainsFunc(w.Bookings, func(b Booking) bool { return b.ChangeableBy(a) && (b.Cancellable() || w.Over()) })
}
