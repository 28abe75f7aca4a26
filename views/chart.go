package views

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

// rowHeight is in pixels, and greater where rows are few. Widths are percentages, so that the chart fits any page.
func rowHeight(c *display.Capacity) int { return min(max(144/len(c.Rows), 32), 96) }

// stretch is neighbouring steps of one day in which equally much is free.
type stretch struct {
	models.Span
	free int
}

func stretchesOf(c *display.Capacity, row int, zone *time.Location) []stretch {
	var all []stretch
	for i, free := range c.Free[row] {
		span := models.SpanOf(c.Start.Add(c.Step*models.Seconds(i)), c.Step).Within(c.Span)
		if last := len(all) - 1; last >= 0 && all[last].free == free && all[last].Start.In(zone).Day() == span.Start.In(zone).Day() {
			all[last].End = span.End
		} else {
			all = append(all, stretch{span, free})
		}
	}
	return all
}

// height keeps a sliver for a little, so that it differs from nothing.
func (s stretch) height(row display.AgendaRow, full int) int {
	if s.free == 0 {
		return 0
	}
	return max(3, full*s.free/row.Size())
}

func (s stretch) text(ctx context.Context, row display.AgendaRow) string {
	if row.Pool != nil && row.Size() == 1 {
		return map[int]string{0: "Not free, ", 1: "Free, "}[s.free] + SpanText(ctx, s.Span)
	}
	return fmt.Sprintf("%d of %s free, %s", s.free, rowAmount(row, row.Size()), SpanText(ctx, s.Span))
}

func (s stretch) bookAddress(row display.AgendaRow, now models.Time) string {
	if s.Start <= now {
		return address("/book", "what", whatOf(row).String(), "when", WhenSoon)
	}
	return address("/book", "what", whatOf(row).String(), "start", s.Start.String())
}

func percentOf(c *display.Capacity, length models.Seconds) string {
	return strconv.FormatFloat(100*float64(length)/float64(c.Length()), 'f', 2, 64) + "%"
}

func xOf(c *display.Capacity, t models.Time) string { return percentOf(c, models.Seconds(t-c.Start)) }

// tick marks a midnight. Only those with room for one have a label.
type tick struct {
	at    models.Time
	label string
}

func ticksOf(c *display.Capacity, zone *time.Location) []tick {
	const mostLabels = 8
	room := c.Length() / mostLabels
	free := c.Start // No label lies beyond this.
	year, month, day := c.Start.In(zone).Date()
	midnight := func(days int) time.Time { return time.Date(year, month, day+days, 0, 0, 0, 0, zone) }
	layout := "Mon 2"
	if room > models.Day {
		layout = "2 Jan"
	}
	var ticks []tick
	for i := 0; models.TimeOf(midnight(i)) < c.End; i++ {
		t := tick{at: max(c.Start, models.TimeOf(midnight(i)))}
		end := t.at.Add(room)
		if crowdsNextDay := i == 0 && end > models.TimeOf(midnight(1)); t.at >= free && end <= c.End && !crowdsNextDay {
			t.label, free = midnight(i).Format(layout), end
		}
		ticks = append(ticks, t)
	}
	return ticks
}
