package client

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
)

var (
	errUnreadableTime = errors.New(`write a time such as "tomorrow 09:00", "fri 2pm", "2027-03-22 14:00", "in 2h" or "now"`)

	dateThenT = regexp.MustCompile(`(\d)t(\d)`)
	// utcOffset ends a text that has a time of day: "09:00 +0100", "9am utc+1", "09:00z".
	utcOffset  = regexp.MustCompile(`^(.*(?::\d\d|[ap]m).*?) ?(?:z|utc|(?:utc|gmt)?([+-])(\d\d?)(?::?(\d\d))?)$`)
	endsInDate = regexp.MustCompile(` \d+(-\w+)+$`)
	// timeRange would also be a time with its offset.
	timeRange   = regexp.MustCompile(`(?:^| )(\d\d?:\d\d|\d\d? ?[ap]m)( ?- ?)(\d\d?)(?::(\d\d))?$`)
	isoDate     = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:`)
	shortHour   = regexp.MustCompile(`^[1-9]:\d\d$`)
	zoneLetters = regexp.MustCompile(`^[a-z]{3,5}$`)
)

// parse reads a time as people type it. The doubt is set where the clocks skip that time, or pass it twice.
func (c clock) parse(text string) (t time.Time, doubt string, err error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if err := doubtAboutRange(text); err != nil {
		return t, "", err
	}
	if t, err = c.absolute(text); errors.As(err, new(*time.ParseError)) {
		t, doubt, err = c.onClocks(text)
	}
	if year := t.In(c.zone).Year(); err == nil && (year < 2000 || year > 9000) {
		err = errors.New("write the year in full, such as 2027")
	}
	return t.Truncate(time.Second), doubt, err
}

// doubtAboutRange lets an offset pass if it is written as programs write one, and is no later time of the same day.
func doubtAboutRange(text string) error {
	m := timeRange.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	from, dash, hour, minute := m[1], m[2], m[3], cmp.Or(m[4], "00")
	isLater := m[4] != "" && fmt.Sprintf("%02s:%s", hour, minute) > fmt.Sprintf("%05s", from)
	if !isLater && (dash == " -" || isoDate.MatchString(text)) {
		return nil
	}
	return fmt.Errorf("-%[1]s:%[2]s could be its end or an offset from UTC; give an end in a flag of its own, or write -%02[1]s%[2]s", hour, minute)
}

// doubtAboutEnd is for a time of day alone, which the start before it can give a second meaning. The clock is set from that start.
func (c clock) doubtAboutEnd(startText, endText string) error {
	const noon = 12 * time.Hour
	endText = strings.TrimSpace(endText)
	sinceMidnight, isBare := timeOfDay(strings.ToLower(strings.ReplaceAll(endText, " ", "")))
	if !isBare || c.earliest.IsZero() {
		return nil
	}
	end, _, _ := c.parse(endText)
	if _, offset, _ := cutOffset(strings.ToLower(strings.TrimSpace(startText))); offset != nil {
		if other, _, _ := (clock{c.now, offset, c.earliest}).parse(endText); !other.Equal(end) {
			return fmt.Errorf("it could be in %s or at the offset of the time before it; write %q or %q",
				c.zone, endText+end.In(c.zone).Format(" -0700"), endText+other.Format(" -0700"))
		}
	}
	if shortHour.MatchString(endText) && c.earliest.In(c.zone).Hour() <= 12 && end.Add(-noon).After(c.earliest) {
		return fmt.Errorf("it could be in the afternoon or on the next morning; write %s or 0%s", time.Time{}.Add(sinceMidnight+noon).Format("15:04"), endText)
	}
	return nil
}

// absolute reads what means the same in every zone.
func (c clock) absolute(text string) (time.Time, error) {
	if text == "now" {
		return c.now, nil
	}
	for _, prefix := range []string{"in ", "+"} {
		if rest, found := strings.CutPrefix(text, prefix); found {
			length, err := models.ParseLength(rest)
			return c.now.Add(length.Duration()), err
		}
	}
	return firstLayout(strings.ToUpper(strings.Replace(text, " ", "T", 1)), time.RFC3339, "2006-01-02T15:04Z07:00")
}

func firstLayout(text string, layouts ...string) (t time.Time, err error) {
	for _, layout := range layouts {
		if t, err = time.Parse(layout, text); err == nil {
			break
		}
	}
	return t, err
}

// onClocks reads a day, a time of day, or both in either order. An offset, or the zone's letters, may follow.
func (c clock) onClocks(text string) (time.Time, string, error) {
	text = strings.NewReplacer(",", " ", " am", "am", " pm", "pm", "noon", "12:00").Replace(dateThenT.ReplaceAllString(text, "$1 $2"))
	text, offset, err := cutOffset(text)
	if err != nil {
		return time.Time{}, "", err
	}
	c.zone = cmp.Or(offset, c.zone)
	words := slices.DeleteFunc(strings.Fields(text), func(word string) bool { return word == "at" || word == "on" })
	if len(words) == 0 {
		return time.Time{}, "", errUnreadableTime
	}
	var sinceMidnight time.Duration
	var letters string
	for i, word := range words {
		var isTime bool
		if sinceMidnight, isTime = timeOfDay(word); isTime {
			if i > 0 && i == len(words)-2 && zoneLetters.MatchString(words[i+1]) {
				letters, words = strings.ToUpper(words[i+1]), words[:i+1]
			}
			words = slices.Delete(words, i, i+1)
			break
		}
	}
	day, err := c.day(words, sinceMidnight)
	if err != nil {
		return day, "", err
	}
	if letters != "" {
		t, err := c.lettered(day.Add(sinceMidnight), letters)
		return t, "", err
	}
	t, doubt := models.OnClocks(day.Add(sinceMidnight), c.zone)
	return t, doubt, nil
}

func timeOfDay(word string) (sinceMidnight time.Duration, ok bool) {
	if word == "24:00" {
		return 24 * time.Hour, true
	}
	t, err := firstLayout(word, "15:04", time.TimeOnly, "3pm", "3:04pm")
	return t.Sub(t.Truncate(24 * time.Hour)), err == nil
}

// cutOffset gives no zone if the text ends in none. The end of a date, as in "9:00 2027-03-22", is no offset.
func cutOffset(text string) (rest string, zone *time.Location, err error) {
	m := utcOffset.FindStringSubmatch(text)
	if m == nil || endsInDate.MatchString(text) {
		return text, nil, nil
	}
	offset, _ := time.ParseDuration(m[2] + cmp.Or(m[3], "0") + "h" + cmp.Or(m[4], "0") + "m")
	if offset.Abs() > 14*time.Hour || m[4] > "59" {
		return text, nil, errors.New("write an offset from UTC of at most 14 hours, such as +0100")
	}
	return m[1], time.FixedZone("", int(offset.Seconds())), nil
}

// lettered takes letters such as CET only from the user's own zone, since others use them for other offsets.
func (c clock) lettered(wall time.Time, letters string) (time.Time, error) {
	for _, days := range []int{-1, 1} {
		name, offset := wall.AddDate(0, 0, days).In(c.zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(c.zone)
		if then, itsOffset := t.Zone(); strings.EqualFold(name, letters) && then == name && itsOffset == offset {
			return t, nil
		}
	}
	return wall, fmt.Errorf("the clocks in %s do not show %s then; leave that out, or choose a --zone", c.zone, letters)
}

// day gives a date as if in UTC. Where the words could mean several, it is the next on which the time of day is still to come.
func (c clock) day(words []string, sinceMidnight time.Duration) (time.Time, error) {
	today := models.Reading(models.TimeOf(c.now), c.zone).Truncate(24 * time.Hour)
	present := models.Reading(models.TimeOf(cmp.Or(c.earliest, c.now)), c.zone)
	firstDay := present.Truncate(24 * time.Hour)
	next := func(from time.Time, matches func(time.Time) bool) (time.Time, error) {
		for !matches(from) || from.Add(sinceMidnight).Before(present) {
			from = from.AddDate(0, 0, 1)
		}
		return from, nil
	}
	text := strings.Join(words, " ")
	switch {
	case text == "":
		return next(firstDay, func(time.Time) bool { return true })
	case text == "today":
		return today, nil
	case text == "tomorrow":
		return today.AddDate(0, 0, 1), nil
	case len(words) == 1 && namesWeekday(text):
		return next(firstDay, fallsOn(text))
	case len(words) == 2 && words[0] == "next" && namesWeekday(words[1]):
		return next(today.AddDate(0, 0, 1), fallsOn(words[1]))
	case namesWeekday(words[0]) && !namesWeekday(words[1]):
		day, err := c.day(words[1:], sinceMidnight)
		if err == nil && !fallsOn(words[0])(day) {
			err = fmt.Errorf("%s is a %s", day.Format(time.DateOnly), day.Weekday())
		}
		return day, err
	}
	day, err := parseDate(text)
	if err != nil || day.Year() != 0 {
		return day, err
	}
	present = firstDay // Today's date means today, and not a year from now.
	return next(firstDay, func(t time.Time) bool { return t.Month() == day.Month() && t.Day() == day.Day() })
}

// fallsOn takes three letters of a weekday, or more.
func fallsOn(word string) func(time.Time) bool {
	return func(t time.Time) bool {
		return len(word) >= 3 && strings.HasPrefix(strings.ToLower(t.Weekday().String()), word)
	}
}

func namesWeekday(word string) bool {
	for days := range 7 {
		if fallsOn(word)(time.Time{}.AddDate(0, 0, days)) {
			return true
		}
	}
	return false
}
