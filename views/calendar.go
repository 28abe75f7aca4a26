package views

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// The views of the calendar.
const (
	TimelineView = "timeline"
	WeekView     = "week"
	MonthView    = "month"
	AgendaView   = "agenda"
)

// CalendarQuery is what the calendar's address holds.
type CalendarQuery struct {
	display.AgendaFilter
	View string
	// Date is noon, in the viewer's zone, of a day to show. Some days have no midnight.
	Date time.Time
	// Zoom is how many of the timeline's seven days fit on the screen. Zero leaves that to what is booked.
	Zoom int
}

// Calendar is all that the calendar's page shows. A wrong filter leaves it without Agenda and Capacity.
type Calendar struct {
	CalendarQuery
	Form     Form
	Choices  display.Choices
	Agenda   *display.Agenda
	Capacity *display.Capacity
	// Tentative are queued bookings, where they are forecast.
	Tentative []display.QueueEntry
}

// Days gives the span that the view shows: seven days from the date, or the whole weeks of its week or month.
func (q CalendarQuery) Days() models.Span {
	first, last := q.Date, q.Date.AddDate(0, 0, 6)
	switch q.View {
	case WeekView:
		first, last = monday(q.Date), monday(q.Date).AddDate(0, 0, 6)
	case MonthView:
		first = q.Date.AddDate(0, 0, 1-q.Date.Day())
		first, last = monday(first), monday(first.AddDate(0, 1, -1)).AddDate(0, 0, 6)
	}
	return models.Span{Start: startOfDay(first), End: startOfDay(last.AddDate(0, 0, 1))}
}

func monday(day time.Time) time.Time { return day.AddDate(0, 0, -(int(day.Weekday())+6)%7) }

func startOfDay(day time.Time) models.Time {
	midnight := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, day.Location())
	if midnight.Day() != day.Day() {
		_, midnight = midnight.ZoneBounds() // The clocks skipped it; the day began as they changed.
	}
	return models.TimeOf(midnight)
}

func (q CalendarQuery) title() string {
	if q.View == MonthView {
		return q.Date.Format("January 2006")
	}
	first, last := q.During.Start.In(q.Date.Location()), (q.During.End - 1).In(q.Date.Location())
	if first.Month() == last.Month() {
		return first.Format("2–") + last.Format("2 January 2006")
	}
	return first.Format("2 Jan – ") + last.Format("2 Jan 2006")
}

// zoom gives the chosen booking, or else the middle one of those that are listed, room for its name.
func (c Calendar) zoom() int {
	if c.Zoom != 0 {
		return c.Zoom
	}
	var lengths []models.Seconds
	for _, b := range c.Agenda.Bookings {
		if b.ID == c.Booking {
			return zoomFor(b.Length())
		}
		lengths = append(lengths, b.Length())
	}
	if lengths == nil {
		return 3
	}
	slices.Sort(lengths)
	return zoomFor(lengths[(len(lengths)-1)/2])
}

// zoomFor makes a booking about a twelfth of the timeline's width, or more.
func zoomFor(length models.Seconds) int {
	switch {
	case length < 6*models.Hour:
		return 1
	case length < 14*models.Hour:
		return 3
	}
	return 7
}

// CalendarAddress leads to a booking on the calendar.
func CalendarAddress(ctx context.Context, b *models.Booking) string {
	viewer := ViewerOf(ctx)
	shown := b.Start
	if b.Contains(viewer.Now) {
		shown = viewer.Now
	}
	return address("/calendar", "date", shown.In(viewer.Zone).Format(time.DateOnly), "booking", b.ID.String()) + "#chosen"
}

func (q CalendarQuery) address() string {
	page, zoom := "", ""
	if q.Zoom != 0 {
		zoom = strconv.Itoa(q.Zoom)
	}
	if q.Page > 0 {
		page = strconv.Itoa(q.Page + 1)
	}
	return address("/calendar", "view", q.View, "date", q.Date.Format(time.DateOnly),
		"site", q.Site, "class", q.Class, "pool", q.Pool, "community", q.Community, "page", page, "zoom", zoom)
}

func (q CalendarQuery) inView(view string) string {
	q.View = view
	return q.address()
}

func (q CalendarQuery) onDate(date time.Time) string {
	q.Date = date
	return q.address()
}

func (q CalendarQuery) onPage(page int) string {
	q.Page = page
	return q.address()
}

func (q CalendarQuery) zoomed(days int) string {
	q.Zoom = days
	return q.address()
}

// turned leads to the next stretch of the same length, or for -1 to the one before.
func (q CalendarQuery) turned(by int) string {
	if q.View == MonthView {
		return q.onDate(q.Date.AddDate(0, 0, 1-q.Date.Day()).AddDate(0, by, 0))
	}
	return q.onDate(q.Date.AddDate(0, 0, 7*by))
}

func (q CalendarQuery) filtered() bool { return q.Site+q.Class+q.Pool+q.Community != "" }

func (q CalendarQuery) unfiltered() string {
	q.AgendaFilter = display.AgendaFilter{}
	return q.address()
}

func (c Calendar) filters() []Input {
	sites, classes, pools, communities := allOf("site"), allOf("class"), allOf("pool"), allOf("community")
	listed := map[string]bool{}
	for _, site := range c.Choices.OpenSites() {
		sites.Options = append(sites.Options, Option{Value: site.Name})
		distinctions := c.Choices.Distinctions(site.ID)
		for _, class := range c.Choices.ClassesAt(site.ID) {
			if (c.Site == "" || c.Site == site.Name) && !listed[class.Name] {
				listed[class.Name] = true
				classes.Options = append(classes.Options, Option{Value: class.Name, Label: classText(&class, distinctions[class.Index])})
			}
		}
	}
	for _, pool := range c.Choices.Pools {
		pools.Options = append(pools.Options, Option{Value: pool.Name})
	}
	for _, community := range c.Choices.Communities {
		communities.Options = append(communities.Options, Option{Value: community.Name})
	}
	classes.Label, pools.Label = "Kind of host", "Instrument or licence"
	return []Input{sites, classes, pools, communities}
}

func allOf(name string) Input {
	return Input{Name: name, Label: strings.TrimSuffix(Sentence(name), "."), Options: []Option{{Label: "All"}}}
}

// notes are the descriptions of the site and the pool that the calendar is narrowed to.
func (c Calendar) notes() []string {
	var notes []string
	if site := c.Choices.SiteNamed(c.Site); site != nil {
		notes = append(notes, strings.TrimSpace(Sentence(site.Description)+" Clocks at "+site.Name+" follow "+site.TimeZone+"."))
	}
	if pool := c.Choices.PoolNamed(c.Pool); pool != nil && pool.Description != "" {
		notes = append(notes, Sentence(pool.Description))
	}
	return notes
}
