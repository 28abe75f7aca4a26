package client

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	// numericDate has its day and its month in either order, and then perhaps its year.
	numericDate = regexp.MustCompile(`^(\d{1,2})([./-])(\d{1,2})([./-]\d*)?$`)
	ordinal     = regexp.MustCompile(`\b(\d{1,2})(?:st|nd|rd|th|\.) (?:of )?`)
)

// parseDate reads a date as if in UTC. If the text has no year, the date's is 0.
func parseDate(text string) (time.Time, error) {
	if m := numericDate.FindStringSubmatch(text); m != nil {
		return parseNumericDate(m[1], m[3], m[2], m[4])
	}
	text = strings.TrimSpace(ordinal.ReplaceAllString(text+" ", "$1 "))
	day, err := firstLayout(text, "2006-1-2", "2006/1/2", "2006.1.2", "2-Jan-2006",
		"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2 Jan", "2 January", "Jan 2", "January 2")
	if err != nil {
		return day, errUnreadableTime
	}
	return day, nil
}

// parseNumericDate is given the year, if there is one, with the separator before it.
func parseNumericDate(first, second, separator, rest string) (time.Time, error) {
	year, layout := "0000", "2 January"
	switch {
	case rest == "" && separator == ".":
		return time.Time{}, fmt.Errorf(`it could be a date or a time of day; write a date such as "22 Mar", or "%s:%s"`, first, second)
	case len(rest) == len("/2027"):
		year, layout = rest[1:], "2 January 2006"
	case len(rest) > 1:
		return time.Time{}, errors.New("write the year in full, such as 2027")
	}
	var readings []time.Time
	for _, order := range []string{"2 1 2006", "1 2 2006"} {
		if day, err := time.Parse(order, first+" "+second+" "+year); err == nil {
			readings = append(readings, day)
		}
	}
	readings = slices.Compact(readings)
	switch len(readings) {
	case 0:
		return time.Time{}, errors.New("there is no such date; check its day and its month")
	case 1:
		return readings[0], nil
	}
	return time.Time{}, fmt.Errorf("day and month could be either way round; write %q or %q", readings[0].Format(layout), readings[1].Format(layout))
}
