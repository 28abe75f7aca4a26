package views

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// gridData is read by static/js/calendar.js, which has its types. The library
// knows no zones, so every time is a reading of the viewer's clock.
type gridData struct {
	View   string `json:"view"`
	Date   string `json:"date"`
	Now    string `json:"now"`
	Offset string `json:"offset"`
	Zoom   int    `json:"zoom"`
	// From is the time that the timeline scrolls to.
	From   string      `json:"from"`
	Rows   []gridRow   `json:"rows"`
	Events []gridEvent `json:"events"`
	// Shut are the times at which pools are closed, which are shaded.
	Shut []gridEvent `json:"shut"`
	// What is booked by a drag outside the timeline, and is empty for someone who cannot book.
	What string `json:"what"`
}

type gridRow struct {
	Site   string `json:"site"`
	Name   string `json:"name"`
	Size   string `json:"size"`
	Detail string `json:"detail"`
	What   string `json:"what"`
}

type gridEvent struct {
	Start  string `json:"start"`
	End    string `json:"end"`
	Kind   string `json:"kind"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
	Brief  string `json:"brief"`
	When   string `json:"when"`
	Rows   []int  `json:"rows"`
	// Percents are how much of each row it takes, rounded up.
	Percents  []int  `json:"percents"`
	Chosen    bool   `json:"chosen,omitempty"`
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
		View: c.View, Zoom: c.zoom(), From: c.firstInView(viewer.Now).In(viewer.Zone).Format(wallClock), Date: c.Date.Format("2006-01-02"),
		Now: now.Format(wallClock), Offset: now.Format("-07:00"), Events: make([]gridEvent, 0, len(entries)),
	}
	if viewer.Actor.Communities() != nil {
		data.What = What{Site: c.Site, Class: c.Class, Pool: c.Pool}.String()
	}
	for _, row := range c.Agenda.Rows {
		data.Rows = append(data.Rows, gridRowOf(row))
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
		if e.kind == "busy" && !c.showsBusy() {
			continue
		}
		end := e.End
		if end == models.Forever {
			end = c.During.End
		}
		event := gridEvent{
			Start: e.Start.In(viewer.Zone).Format(wallClock), End: end.In(viewer.Zone).Format(wallClock),
			Kind: e.kind, Title: e.title, Detail: e.detail, Brief: e.brief, When: SpanText(ctx, e.Span), Rows: append([]int{}, e.rows...), Percents: c.percents(e),
		}
		if b := e.booking; b != nil {
			event.Link, event.Flexible, event.Resizable = BookingPath(b.ID), movable(b), retimeable(ctx, b)
			event.Movable, event.Chosen = event.Resizable && !b.State.Underway(), b.ID == c.Booking
		}
		data.Events = append(data.Events, event)
	}
	return data
}

func gridRowOf(row display.AgendaRow) gridRow {
	r := gridRow{Site: "Any site", What: whatOf(row).String()}
	if row.Site != nil {
		r.Site = row.Site.Name
	}
	if row.Pool != nil {
		r.Name, r.Size, r.Detail = row.Pool.Name, rowSize(row), string(row.Pool.Kind)
	} else {
		r.Name, r.Detail = rowAmount(row, row.Size()), rowDetail(row)
	}
	return r
}

// showsBusy is false for a week of several rows, where others' bookings would crowd out the names and not say what is free.
func (c Calendar) showsBusy() bool { return c.View != WeekView || len(c.Agenda.Rows) == 1 }

// percents gives a quarter where the amount is not known. A row of one needs no comparing, so its bars leave room around them.
func (c Calendar) percents(e entry) []int {
	percents := slices.Repeat([]int{25}, len(e.rows))
	for i, row := range e.rows {
		if size := c.Agenda.Rows[row].Size(); size <= 1 {
			percents[i] = 63
		} else if i < len(e.amounts) && e.amounts[i] > 0 {
			percents[i] = min(100, (100*e.amounts[i]+size-1)/size)
		}
	}
	return percents
}

// firstInView is the chosen booking's start, or now, or the start of the first day's first booking.
func (c Calendar) firstInView(now models.Time) models.Time {
	day := models.SpanOf(c.During.Start, models.Day)
	if i := slices.IndexFunc(c.Agenda.Bookings, func(b *models.Booking) bool { return b.ID == c.Booking }); i >= 0 {
		return max(c.Agenda.Bookings[i].Start, day.Start)
	}
	if day.Contains(now) {
		return now
	}
	if i := slices.IndexFunc(c.Agenda.Bookings, func(b *models.Booking) bool { return day.Contains(b.Start) }); i >= 0 {
		return c.Agenda.Bookings[i].Start
	}
	return day.Start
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
