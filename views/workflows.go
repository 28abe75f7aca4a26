package views

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
)

// WorkflowPath is a workflow's page.
func WorkflowPath(id models.ID) string { return "/workflows/" + id.String() }

// WorkflowRow is the prefix of the fields in one row of the workflow form, counted from 1.
func WorkflowRow(number int) string { return strconv.Itoa(number) + ":" }

// WorkflowRevision changes whenever any of a workflow's bookings does.
func WorkflowRevision(w *models.Workflow) string {
	sum := 0
	for i := range w.Bookings {
		sum += w.Bookings[i].Sequence
	}
	return strconv.Itoa(sum)
}

// WorkflowForm is the workflow form with its answer.
type WorkflowForm struct {
	Book
	Rows    []string
	Request models.WorkflowRequest
	Refusal *models.Refusal
	// Fields book the Offer.
	Offer  *models.WorkflowOffer
	Fields url.Values
}

func (p WorkflowForm) whenOptions() []Option {
	options := []Option{{Value: WhenWindow, Label: "By a deadline"}}
	if slices.ContainsFunc(p.Book.whenOptions(), func(o Option) bool { return o.Value == WhenQueued }) {
		options = append(options, Option{Value: WhenQueued, Label: "Queued"})
	}
	return options
}

// usesMoreIn keeps a row's further fields open while any is in use.
func (p WorkflowForm) usesMoreIn(row string) bool {
	shown := []string{"name", "runs", "what", "count", "duration", "after", "script", "datasets", FormerNameField}
	for field := range p.Form.Values {
		if name, in := strings.CutPrefix(field, row); in && !slices.Contains(shown, name) && p.anyOf([]string{field}, "") {
			return true
		}
	}
	return false
}

// roundDeadline leaves some minutes to book in, and ends on a quarter of an hour.
func roundDeadline(end models.Time) models.Time {
	const quarter = models.Time(15 * models.Minute)
	return (end.Add(5*models.Minute) + quarter - 1) / quarter * quarter
}

func itemVertices(items []models.WorkflowItem) []vertex {
	vertices := make([]vertex, len(items))
	for i, item := range items {
		vertices[i] = vertex{name: item.Name, tone: toneInfo, stacked: item.Runs > 1}
		for n, name := range slices.Concat(item.After, item.AfterAny) {
			from := slices.IndexFunc(items, func(other models.WorkflowItem) bool { return other.Name == name })
			vertices[i].before = append(vertices[i].before, arrow{from, n >= len(item.After)})
		}
	}
	return vertices
}

func (p WorkflowForm) vertices() []vertex {
	vertices := itemVertices(p.Request.Items)
	for i, offers := range p.Offer.Offers {
		vertices[i].detail = models.LengthText(offers[0].Length())
		if len(offers) > 1 {
			vertices[i].detail = fmt.Sprintf("%d runs of %s", len(offers), vertices[i].detail)
		}
	}
	return vertices
}

// sum adds up the offers of one item, or of all.
func sum(offers []models.Offer) (total models.Offer) {
	total.Span = offers[0].Span
	for _, o := range offers {
		total.Span, total.Cost = models.Span{Start: min(total.Start, o.Start), End: max(total.End, o.End)}, total.Cost+o.Cost
		total.Victims = append(total.Victims, o.Victims...)
		total.MayMoveLater = total.MayMoveLater || o.MayMoveLater
		if total.Approvals == nil {
			total.Approvals = o.Approvals
		}
	}
	return total
}

func workflowVertices(w *models.Workflow) []vertex {
	vertices := itemVertices(w.Items)
	for i := range vertices {
		runs := w.BookingsOf(i)
		vertices[i].detail, vertices[i].tone = progressOf(runs)
		vertices[i].address = BookingPath(runs[0].ID)
		if len(runs) > 1 {
			vertices[i].address = "#" + itemAnchor(i)
		}
	}
	return vertices
}

func itemAnchor(item int) string { return "item-" + strconv.Itoa(item+1) }

// neighbourVertices has the booking first. Many alike are one box.
func neighbourVertices(d BookingDetails) []vertex {
	own := vertex{name: d.Name}
	own.detail, own.tone = progressOf([]models.Booking{*d.Booking})
	vertices := []vertex{own}
	for side, neighbours := range [][]models.Neighbour{d.Neighbours.Before, d.Neighbours.After} {
		for _, group := range runsOf(neighbours, sweepOf) {
			var runs []models.Booking
			for _, n := range group {
				runs = append(runs, n.Booking)
			}
			v := vertex{name: runs[0].Name, address: BookingPath(runs[0].ID)}
			v.detail, v.tone = progressOf(runs)
			if len(runs) > 1 {
				v.name, v.address, v.stacked = models.Count(len(runs), "run"), WorkflowPath(runs[0].WorkflowID)+"#"+itemAnchor(runs[0].WorkflowItem), true
			}
			if side == 0 {
				vertices[0].before = append(vertices[0].before, arrow{len(vertices), group[0].AnyEnd})
			} else {
				v.before = []arrow{{0, group[0].AnyEnd}}
			}
			vertices = append(vertices, v)
		}
	}
	return vertices
}

// sweepOf is the same for the runs of one sweep, and for no others.
func sweepOf(n models.Neighbour) string {
	if n.WorkflowID == 0 {
		return n.ID.String()
	}
	return fmt.Sprint(n.WorkflowID, n.WorkflowItem, n.AnyEnd)
}

// progressOf sums up one booking, or the runs of a sweep.
func progressOf(runs []models.Booking) (string, colouring) {
	var succeeded, over, underway int
	for i := range runs {
		switch b := &runs[i]; {
		case b.Succeeded():
			succeeded++
		case b.State.Final():
			over++
		case b.State.Underway():
			underway++
		}
	}
	switch first := &runs[0]; {
	case len(runs) == 1 && first.State == models.Done && succeeded == 0:
		return "stopped unfinished", toneBad
	case len(runs) == 1, !slices.ContainsFunc(runs, func(b models.Booking) bool { return b.State != first.State }) && (over == 0 || first.State != models.Done):
		return statesText(map[models.State]int{first.State: len(runs)}, len(runs) > 1), stateTone(first.State)
	case over > 0:
		return fmt.Sprintf("%d of %d unsuccessful", over, len(runs)), toneBad
	}
	return fmt.Sprintf("%d of %d done", succeeded, len(runs)), map[bool]colouring{true: toneGood, false: toneInfo}[underway > 0]
}

var statesInOrder = []models.State{
	models.Failed, models.Preempted, models.Active, models.Starting, models.Ending, models.Pending, models.Queued, models.Confirmed, models.Done, models.Cancelled,
}

func statesText(states map[models.State]int, counted bool) string {
	var words []string
	for _, state := range statesInOrder {
		if n := states[state]; n > 0 && counted {
			words = append(words, strconv.Itoa(n)+" "+string(state))
		} else if n > 0 {
			words = append(words, string(state))
		}
	}
	return strings.Join(words, ", ")
}

func workflowTiming(ctx context.Context, w *models.Workflow) string {
	if w.Window.End == 0 {
		return "Best effort"
	}
	return "Due by " + TimeText(ctx, w.Window.End)
}

func afterText(item models.WorkflowItem) string {
	var phrases []string
	if len(item.After) > 0 {
		phrases = append(phrases, "after the success of "+strings.Join(item.After, ", "))
	}
	if len(item.AfterAny) > 0 {
		phrases = append(phrases, "after any end of "+strings.Join(item.AfterAny, ", "))
	}
	return Sentence(strings.Join(phrases, ", and "))
}

// awaitingText says what a booking waits for, if that is other bookings.
func awaitingText(d BookingDetails) string {
	switch awaited := d.Neighbours.Awaited(); {
	case len(awaited) == 0 || d.State != models.Queued:
		return ""
	case len(awaited) == 1:
		return "Joins the queue when “" + awaited[0].Name + "” has ended."
	default:
		return fmt.Sprintf("Joins the queue when the %d bookings that it still depends on have ended.", len(awaited))
	}
}

// followAddress opens the booking form for something that depends on a booking.
func followAddress(b *models.Booking) string {
	when := WhenSoon
	if b.Queue != nil {
		when = WhenQueued
	}
	return address("/book", "after", b.ID.String(), "contract", b.Contract.Name, "when", when)
}

// FormerNameField has the name that a row of the workflow form had when the form was shown.
const FormerNameField = "former_name"
