package views

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// endOf is no time for work that has no start yet, whose stored end is only its length.
func endOf(b *models.Booking) models.Time {
	if b.Unscheduled() {
		return 0
	}
	return b.End
}

func bookingSheet(inv *models.Inventory) sheet[models.Booking] {
	columns := []string{"Booking", "Name", "State", "Timing", "Start", "End", "What", "Owner", "Community", "Contract", "Cost", "Booked"}
	return sheet[models.Booking]{"bookings", columns, func(b models.Booking) []any {
		what := contents(inv, &b.Details, b.Seating, b.Pools)
		return []any{b.ID, b.Name, b.State, b.Timing, b.Start, endOf(&b), what, b.Owner.Label(), b.Community.Name, b.Contract.Name, b.TotalCost(), b.BookedAt}
	}}
}

// runSheet is for the bookings of one workflow or series, which differ in little.
func runSheet() sheet[models.Booking] {
	return sheet[models.Booking]{"bookings", []string{"Booking", "Name", "State", "Reason", "Start", "End", "Cost"}, func(b models.Booking) []any {
		return []any{b.ID, b.Name, b.State, b.Reason, b.Start, endOf(&b), b.TotalCost()}
	}}
}

func workflowSheet(ctx context.Context) sheet[models.Workflow] {
	return sheet[models.Workflow]{"workflows", []string{"Workflow", "Timing", "Bookings", "Made"}, func(w models.Workflow) []any {
		return []any{w.Name, workflowTiming(ctx, &w), statesText(w.States, true), w.BookedAt}
	}}
}

func queueSheet(queue string) sheet[display.QueueEntry] {
	columns := []string{"Queue", "Place", "Name", "Owner", "Community", "Cores", "Length", "Forecast start", "Why it waits"}
	return sheet[display.QueueEntry]{"queue", columns, func(w display.QueueEntry) []any {
		var owner string
		if w.Visible {
			owner = w.Owner.Label()
		}
		return []any{queue, w.Place, w.Name, owner, w.Community.Name, w.Cores, lengthOf(&w.Booking), w.Start, w.Why}
	}}
}

func waitSheet(inv *models.Inventory) sheet[models.Wait] {
	return sheet[models.Wait]{"entries", []string{"Booking", "What", "State", "Start", "Joined", "Expires"}, func(w models.Wait) []any {
		_, state := waitState(w)
		return []any{w.Request.Name, askedFor(inv, w.Request), state, max(w.Request.Start, w.Request.Window.Start), w.JoinedAt, w.Expires}
	}}
}
