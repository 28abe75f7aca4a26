package client

import (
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

	dayOrMonthFirst = regexp.MustCompile(`^\d{1,2}[./-]\d{1,2}([./-]\d{0,4})?$`)
	dateThenT       = regexp.MustCompile(`(\d)t(\d)`)
	// Where a zone has no letters for its time, its offset stands for them.
	zoneLetters = regexp.MustCompile(`^([a-z]{3,5}|[+-]\d{2,4})$`)
)

// parse reads a time as people type it. The doubt is set where the clocks skip that time, or pass it twice.
func (c clock) parse(text string) (t time.Time, doubt string, err error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if t, err = c.absolute(text); errors.As(err, new(*time.ParseError)) {
		t, doubt, err = c.onClocks(text)
	}
	if year := t.In(c.zone).Year(); err == nil && (year < 2000 || year > 9000) {
		err = errors.New("write the year in full, such as 2027")
	}
	return t.Truncate(time.Second), doubt, err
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

// onClocks reads a day, a time of day, or both in either order. The zone's letters may follow.
func (c clock) onClocks(text string) (time.Time, string, error) {
	text = strings.NewReplacer(",", " ", " am", "am", " pm", "pm", "noon", "12:00").Replace(dateThenT.ReplaceAllString(text, "$1 $2"))
	words := slices.DeleteFunc(strings.Fields(text), func(word string) bool { return word == "at" || word == "on" })
	if len(words) == 0 {
		return time.Time{}, "", errUnreadableTime
	}
	var sinceMidnight time.Duration
	var letters string
	for i, word := range words {
		if t, err := firstLayout(word, "15:04", time.TimeOnly, "3pm", "3:04pm"); err == nil {
			sinceMidnight = t.Sub(t.Truncate(24 * time.Hour))
			if i > 0 && i == len(words)-2 && zoneLetters.MatchString(words[i+1]) || slices.Equal(words[i+1:], []string{"utc"}) {
				letters, words = strings.ToUpper(words[i+1]), words[:i+1]
			}
			words = slices.Delete(words, i, i+1)
			break
		}
	}
	if letters == "UTC" {
		c.zone = time.UTC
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
	present := models.Reading(models.TimeOf(c.now), c.zone)
	today := present.Truncate(24 * time.Hour)
	next := func(from time.Time, matches func(time.Time) bool) (time.Time, error) {
		for !matches(from) || from.Add(sinceMidnight).Before(present) {
			from = from.AddDate(0, 0, 1)
		}
		return from, nil
	}
	text := strings.Join(words, " ")
	switch {
	case text == "":
		return next(today, func(time.Time) bool { return true })
	case text == "today":
		return today, nil
	case text == "tomorrow":
		return today.AddDate(0, 0, 1), nil
	case len(words) == 1 && namesWeekday(text):
		return next(today, fallsOn(text))
	case len(words) == 2 && words[0] == "next" && namesWeekday(words[1]):
		return next(today.AddDate(0, 0, 1), fallsOn(words[1]))
	case namesWeekday(words[0]) && !namesWeekday(words[1]):
		day, err := c.day(words[1:], sinceMidnight)
		if err == nil && !fallsOn(words[0])(day) {
			err = fmt.Errorf("%s is a %s", day.Format(time.DateOnly), day.Weekday())
		}
		return day, err
	case dayOrMonthFirst.MatchString(words[0]):
		return today, errors.New(`day and month could be either way round; write "2027-03-22" or "22 Mar", and a time of day with a colon`)
	}
	if day, err := firstLayout(text, "2006-1-2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"); err == nil {
		return day, nil
	}
	if day, err := firstLayout(text, "2 Jan", "2 January", "Jan 2", "January 2"); err == nil {
		present = today // Today's date means today, and not a year from now.
		return next(today, func(t time.Time) bool { return t.Month() == day.Month() && t.Day() == day.Day() })
	}
	return today, errUnreadableTime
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
