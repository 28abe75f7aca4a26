package views

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// entry is one thing on the grid, and one line of the agenda.
type entry struct {
	models.Span
	// kind is "mine", "ours", "busy", "closed" or "tentative".
	kind string
	// detail says what it takes; brief says so where the row is plain to see.
	title, detail, brief string
	// amounts are what it takes of each of its rows, where that is known.
	rows, amounts []int
	booking       *models.Booking
}

func (c Calendar) entries(ctx context.Context) []entry {
	entries := make([]entry, 0, len(c.Agenda.Bookings)+len(c.Agenda.Busy))
	for _, m := range c.Agenda.Closures {
		row := c.Agenda.Rows[m.Row]
		entries = append(entries, entry{
			Span: m.Span, kind: "closed", rows: []int{m.Row}, amounts: []int{m.Amount},
			title: strings.TrimSuffix("Maintenance: "+m.Reason, ": "), detail: rowShare(row, m.Amount), brief: briefShare(row, m.Amount),
		})
	}
	for _, b := range c.Agenda.Bookings {
		entries = append(entries, c.bookingEntry(ViewerOf(ctx).Actor, b))
		entries = append(entries, c.margins(b)...)
	}
	for i := range c.Tentative {
		if e := c.tentativeEntry(&c.Tentative[i]); e.rows != nil {
			entries = append(entries, e)
		}
	}
	for _, busy := range c.Agenda.Busy {
		row := c.Agenda.Rows[busy.Row]
		e := entry{Span: busy.Span, kind: "busy", rows: []int{busy.Row}, amounts: []int{busy.Amount}, title: "Busy"}
		e.detail, e.brief = rowShare(row, busy.Amount), briefShare(row, busy.Amount)
		if busy.Bookings > 1 {
			e.title, e.brief = "Partly busy", models.Count(busy.Bookings, "booking")
			e.detail = rowName(row) + ", " + e.brief
		}
		entries = append(entries, e)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.Start, b.Start) })
	return entries
}

func (c Calendar) bookingEntry(actor models.Actor, b *models.Booking) entry {
	e := entry{Span: b.Span, kind: "ours", title: b.Name, booking: b}
	if b.Involves(actor) {
		e.kind = "mine"
	}
	if b.State == models.Pending {
		e.title = "Pending: " + e.title
	}
	var shares []string
	holds := b.Current()
	for i, row := range c.Agenda.Rows {
		if amount := amountOn(row, holds); amount > 0 {
			e.rows, e.amounts, shares = append(e.rows, i), append(e.amounts, amount), append(shares, rowShare(row, amount))
		}
	}
	e.detail = strings.Join(shares, " + ")
	return e
}

// amountOn counts a host once, however many of the holds have instances on it.
func amountOn(row display.AgendaRow, holds []models.Hold) (amount int) {
	var counted models.HostSet
	for _, h := range holds {
		h.Hosts = h.Hosts.Without(counted)
		amount, counted = amount+row.Share(&h), counted.Union(h.Hosts)
	}
	return amount
}

// tentativeEntry is on the first row of its queue's site that could take it, since it has no hosts yet.
func (c Calendar) tentativeEntry(w *display.QueueEntry) entry {
	e := entry{Span: models.SpanOf(w.Start, w.Length()), kind: "tentative", title: "Tentative: " + w.Name, detail: "Queued", booking: &w.Booking}
	if c.Community != "" && c.Community != w.Community.Name {
		return e
	}
	placed := len(w.Parts) == 0
	for i, row := range c.Agenda.Rows {
		switch {
		case row.Pool != nil && w.Pools[row.Pool.Name] > 0:
			e.rows = append(e.rows, i)
		case row.Pool == nil && !placed && row.Site.ID == w.SiteID && couldTake(row.Class, w.Parts[0]):
			e.rows, placed = append(e.rows, i), true
		}
	}
	return e
}

func couldTake(class *models.Class, part models.Part) bool {
	return (part.Class == "" || class.IsNamed(part.Class)) && class.Cores >= part.Cores && class.Memory >= part.Memory && class.GPUs >= part.GPUs
}

// margins are the times for which a booking holds an instrument to set it up and clear it down, or a link to fetch its data.
func (c Calendar) margins(b *models.Booking) (entries []entry) {
	for _, h := range b.Holds {
		row := slices.IndexFunc(c.Agenda.Rows, func(row display.AgendaRow) bool { return row.Pool != nil && row.Pool.ID == h.PoolID })
		margins := []entry{
			{title: "Set-up", Span: models.Span{Start: h.Start, End: b.Start}},
			{title: "Clear-down", Span: models.Span{Start: b.End, End: h.End}},
		}
		if h.IsTransfer() {
			margins = []entry{{title: "Copying " + h.Inputs[0].Dataset, Span: h.Span}}
		}
		for _, margin := range margins {
			if row >= 0 && margin.Length() > 0 {
				margin.kind, margin.rows, margin.detail = "busy", []int{row}, rowName(c.Agenda.Rows[row])
				entries = append(entries, margin)
			}
		}
	}
	return entries
}

func briefShare(row display.AgendaRow, amount int) string {
	if row.Size() == 1 {
		return ""
	}
	return rowAmount(row, amount)
}

// days groups entries by the day on which they begin, or by the first day shown.
func (c Calendar) days(entries []entry) [][]entry { return runsOf(entries, c.dayOf) }

func (c Calendar) dayOf(e entry) string {
	return max(e.Start, c.During.Start).In(c.Date.Location()).Format("Monday 2 January")
}
