package views

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/berth-portal/berth/models"
)

// Sentence gives an error's text a capital and a full stop.
func Sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	// A name, such as a host's, keeps its letters.
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(word, "0123456789@") {
		first = unicode.ToUpper(first)
	}
	return string(first) + strings.TrimSuffix(text[size:], ".") + "."
}

// timeInMessage is how a service writes a time, for the API too. What someone typed is in quotes, and does not match.
var timeInMessage = regexp.MustCompile(` \d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

// ProblemText is Sentence for a service's message, with its times in the viewer's zone.
func ProblemText(ctx context.Context, message string) string {
	return Sentence(timeInMessage.ReplaceAllStringFunc(inUnit(ctx, message), func(match string) string {
		t, err := time.Parse(" "+time.RFC3339, match)
		if err != nil {
			return match
		}
		return " " + TimeText(ctx, models.TimeOf(t))
	}))
}

// TimeValue writes an instant for an input of type datetime-local.
func TimeValue(t models.Time, zone *time.Location) string {
	local := t.In(zone)
	return local.Format("2006-01-02T") + clock(local)
}

// TimeText writes "Mon 22 Mar, 09:00 CET" in the viewer's zone, with the year unless it is this one.
func TimeText(ctx context.Context, t models.Time) string {
	viewer := ViewerOf(ctx)
	local := t.In(viewer.Zone)
	return date(local, viewer.Now) + ", " + local.Format("15:04 ") + zoneMark(local)
}

// SpanText writes "Mon 22 Mar, 09:00–11:00 CET" in the viewer's zone.
func SpanText(ctx context.Context, span models.Span) string {
	viewer := ViewerOf(ctx)
	return spanIn(span, viewer.Zone, viewer.Now)
}

func spanIn(span models.Span, zone *time.Location, now models.Time) string {
	if span.Start == 0 {
		return "no set time"
	}
	start, end := span.Start.In(zone), span.End.In(zone)
	if span.End == models.Forever {
		return fmt.Sprintf("%s, %s %s, until further notice", date(start, now), start.Format("15:04"), zoneMark(start))
	}
	from, to := start.Format("15:04"), end.Format("15:04")
	if span.Length()%models.Minute != 0 && span.Length() < 10*models.Minute {
		from, to = clock(start), clock(end)
	}
	startMark, endMark := zoneMark(start), zoneMark(end)
	if startMark != endMark {
		from += " " + startMark
	}
	if start.YearDay() != end.YearDay() || start.Year() != end.Year() {
		return date(start, now) + ", " + from + " – " + date(end, now) + ", " + to + " " + endMark
	}
	return date(start, now) + ", " + from + "–" + to + " " + endMark
}

// siteTimes writes the span for each site whose clocks differ from the viewer's.
func siteTimes(ctx context.Context, span models.Span, sites []models.Site) []string {
	viewer := ViewerOf(ctx)
	_, ownOffset := span.Start.In(viewer.Zone).Zone()
	var texts []string
	for _, site := range sites {
		zone, err := time.LoadLocation(site.TimeZone)
		if err != nil {
			continue
		}
		text := spanIn(span, zone, viewer.Now) + " at " + site.Name
		if _, offset := span.Start.In(zone).Zone(); offset != ownOffset && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

func date(t time.Time, now models.Time) string {
	if t.Year() != now.In(t.Location()).Year() {
		return t.Format("Mon 2 Jan 2006")
	}
	return t.Format("Mon 2 Jan")
}

func clock(t time.Time) string {
	if t.Second() != 0 {
		return t.Format("15:04:05")
	}
	return t.Format("15:04")
}

// zoneMark is "CET", or "UTC+04" for a zone that has no letters.
func zoneMark(t time.Time) string {
	mark := t.Format("MST")
	if strings.ContainsAny(mark, "+-") {
		return "UTC" + mark
	}
	return mark
}

func zoneName(zone *time.Location) string { return strings.ReplaceAll(zone.String(), "_", " ") }
