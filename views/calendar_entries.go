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
	rows                 []int
	booking              *models.Booking
}

func (c Calendar) entries(ctx context.Context) []entry {
	entries := make([]entry, 0, len(c.Agenda.Bookings)+len(c.Agenda.Busy))
	for _, m := range c.Agenda.Closures {
		row := c.Agenda.Rows[m.Row]
		entries = append(entries, entry{
			Span: m.Span, kind: "closed", rows: []int{m.Row},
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
		e := entry{Span: busy.Span, kind: "busy", rows: []int{busy.Row}, title: "Busy"}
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
			e.rows, shares = append(e.rows, i), append(shares, rowShare(row, amount))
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

// gridData is read by static/js/calendar.js, which has its types. The library
// knows no zones, so every time is a reading of the viewer's clock.
type gridData struct {
	View   string      `json:"view"`
	Date   string      `json:"date"`
	Now    string      `json:"now"`
	Offset string      `json:"offset"`
	Zoom   int         `json:"zoom"`
	Rows   []gridRow   `json:"rows"`
	Events []gridEvent `json:"events"`
	// Shut are the times at which pools are closed, which are shaded.
	Shut []gridEvent `json:"shut"`
	// What is booked by a drag outside the timeline, and is empty for someone who cannot book.
	What string `json:"what"`
}

type gridRow struct {
	Name   string `json:"name"`
	Size   string `json:"size"`
	Detail string `json:"detail"`
	What   string `json:"what"`
}

type gridEvent struct {
	Start     string `json:"start"`
	End       string `json:"end"`
	Kind      string `json:"kind"`
	Title     string `json:"title"`
	Detail    string `json:"detail"`
	Brief     string `json:"brief"`
	When      string `json:"when"`
	Rows      []int  `json:"rows"`
	Link      string `json:"link,omitempty"`
	Flexible  bool   `json:"flexible,omitempty"`
	Movable   bool   `json:"movable,omitempty"`
	Resizable bool   `json:"resizable,omitempty"`
}

func (c Calendar) gridData(ctx context.Context, entries []entry) gridData {
	const wallClock = "2006-01-02T15:04:05"
	viewer := ViewerOf(ctx)
	now := viewer.Now.In(viewer.Zone)
	data := gridData{
		View: c.View, Zoom: c.Zoom, Date: c.Date.Format("2006-01-02"),
		Now: now.Format(wallClock), Offset: now.Format("-07:00"), Events: make([]gridEvent, 0, len(entries)),
	}
	if viewer.Actor.Communities() != nil {
		data.What = What{Site: c.Site, Class: c.Class, Pool: c.Pool}.String()
	}
	for _, row := range c.Agenda.Rows {
		data.Rows = append(data.Rows, gridRow{rowName(row), rowSize(row), rowDetail(row), whatOf(row).String()})
	}
	data.Shut = []gridEvent{}
	for row, spans := range c.shut() {
		for _, span := range spans {
			data.Shut = append(data.Shut, gridEvent{Start: span.Start.In(viewer.Zone).Format(wallClock), End: span.End.In(viewer.Zone).Format(wallClock), Rows: []int{row}})
		}
	}
	if c.View == MonthView {
		entries = c.busyByDay(entries)
	}
	for _, e := range entries {
		end := e.End
		if end == models.Forever {
			end = c.During.End
		}
		event := gridEvent{
			Start: e.Start.In(viewer.Zone).Format(wallClock), End: end.In(viewer.Zone).Format(wallClock),
			Kind: e.kind, Title: e.title, Detail: e.detail, Brief: e.brief, When: SpanText(ctx, e.Span), Rows: append([]int{}, e.rows...),
		}
		if b := e.booking; b != nil {
			event.Link, event.Flexible, event.Resizable = BookingPath(b.ID), movable(b), retimeable(ctx, b)
			event.Movable = event.Resizable && !b.State.Underway()
		}
		data.Events = append(data.Events, event)
	}
	return data
}

// shut gives when each row's pool is closed, where the view can show whose hours those are.
func (c Calendar) shut() [][]models.Span {
	if c.View != TimelineView && (c.View != WeekView || len(c.Agenda.Rows) != 1) {
		return nil
	}
	rows := make([][]models.Span, len(c.Agenda.Rows))
	for i, row := range c.Agenda.Rows {
		if row.Pool != nil {
			rows[i] = row.Pool.Rules.ClosedDuring(c.During)
		}
	}
	return rows
}
