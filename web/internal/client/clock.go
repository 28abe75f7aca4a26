package client

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
)

// clock is the portal's present time, and the zone in which the user reads and writes times.
type clock struct {
	now  time.Time
	zone *time.Location
	// earliest, if it is set, takes the place of now for what names no full date: "17:00" is the first from then on.
	earliest time.Time
}

func (c clock) from(earliest time.Time) clock {
	c.earliest = earliest
	return c
}

// startOfDay leaves a time that is not set so.
func (c clock) startOfDay(t time.Time) time.Time {
	if t.IsZero() {
		return t
	}
	midnight, _ := models.OnClocks(models.Reading(models.TimeOf(t), c.zone).Truncate(24*time.Hour), c.zone)
	return midnight
}

// chooseZone finds a zone by name where it can, since a series must name its own.
func chooseZone(flag, profile string) (*time.Location, error) {
	if flag != "" {
		zone, err := time.LoadLocation(flag)
		if err != nil {
			return nil, fail(exitInvalid, "--zone: there is no zone %q; write one such as Europe/Berlin or UTC", flag)
		}
		return zone, nil
	}
	link, _ := filepath.EvalSymlinks("/etc/localtime") // Without it the machine's zone has no name.
	_, machine, _ := strings.Cut(link, "zoneinfo/")
	if zone, err := time.LoadLocation(cmp.Or(strings.TrimPrefix(os.Getenv("TZ"), ":"), profile, machine, "Local")); err == nil {
		return zone, nil
	}
	return time.Local, nil
}

func clockLayout(t time.Time) string {
	if t.Second() != 0 {
		return time.TimeOnly
	}
	return "15:04"
}

// show writes a time for a reader, in a way that can also be typed.
func (c clock) show(t time.Time) string {
	return t.In(c.zone).Format("Mon 2006-01-02 " + clockLayout(t) + " MST")
}

// span leaves out what the end has in common with the start.
func (c clock) span(start, end time.Time) string {
	const dayAndZone = time.DateOnly + " MST"
	start, end = start.In(c.zone), end.In(c.zone)
	switch {
	case start.IsZero():
		return "no start yet"
	case end.IsZero():
		return "from " + c.show(start)
	case start.Format(dayAndZone) == end.Format(dayAndZone):
		return start.Format("Mon 2006-01-02 "+clockLayout(start)) + end.Format(" to "+clockLayout(end)+" MST")
	}
	return c.show(start) + " to " + c.show(end)
}

// typed writes a time for a command, with its offset where the clocks alone would leave a doubt.
func (c clock) typed(t time.Time) string {
	t = t.In(c.zone)
	if _, doubt := models.OnClocks(models.Reading(models.TimeOf(t), c.zone), c.zone); doubt != "" {
		return t.Format(time.RFC3339)
	}
	return t.Format("2006-01-02 " + clockLayout(t))
}

var inUTC = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

// localise puts the times in a sentence of the portal's on the user's clocks.
func (c clock) localise(sentence string) string {
	return inUTC.ReplaceAllStringFunc(sentence, func(text string) string {
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			return c.show(t)
		}
		return text
	})
}

// readSpan reads two flags' times, of which the second follows the first.
func (s *session) readSpan(first, second flag) (start, end time.Time, err error) {
	if start, err = s.readTime(first.name, first.value, time.Time{}); err != nil {
		return start, end, err
	}
	var after time.Time
	if !start.IsZero() {
		after = start.Add(time.Second)
	}
	if doubt := s.from(after).doubtAboutEnd(first.value, second.value); doubt != nil {
		return start, end, fail(exitInvalid, "%s: %q cannot be read: %s", second.name, second.value, doubt)
	}
	end, err = s.readTime(second.name, second.value, after)
	return start, end, err
}

// readTime reads a flag's time, if it was given, and says how. The earliest may be left out.
func (s *session) readTime(flag, text string, earliest time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, doubt, err := s.from(earliest).parse(text)
	if err != nil {
		return t, fail(exitInvalid, "%s: %q cannot be read: %s", flag, text, err)
	}
	s.notes.line("Read %s %q as %s (%s).", flag, text, s.show(t), s.zone)
	if doubt != "" {
		s.notes.line("%s", doubt)
	}
	return t, nil
}

func readLength(flag, text string) (models.Seconds, error) {
	length, err := models.ParseLength(text)
	if err != nil {
		return 0, fail(exitInvalid, "%s: %q cannot be read: %s", flag, text, err)
	}
	return length, nil
}
