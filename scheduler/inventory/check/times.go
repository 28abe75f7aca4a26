package check

import (
	"fmt"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
)

// Length reads a length of time within bounds.
func (c Checker) Length(text string, least, most models.Seconds) models.Seconds {
	length := Parse(c, text, models.ParseSeconds)
	if length < least || length > most {
		c.Reject(text, fmt.Sprintf("write a length from %s to %s", least, most))
		return least
	}
	return length
}

// PeriodBound reads one end of a period. A bare date stands for that far into its day.
func (c Checker) PeriodBound(text string, intoDay models.Seconds, open models.Time) models.Time {
	text = strings.TrimSpace(text)
	if text == "" {
		return open
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil && day.Unix() > 0 {
		return models.TimeOf(day).Add(intoDay)
	}
	if instant, err := time.Parse(time.RFC3339, text); err == nil && instant.Unix() > 0 {
		return models.TimeOf(instant)
	}
	c.Reject(text, "write a date after 1970 such as 2027-12-31, or a time with its offset such as 2027-12-31T18:00:00+01:00")
	return open
}

// ZoneName reads a time zone's name. Left out, it is UTC.
func (c Checker) ZoneName(text string) string {
	name := OrElse(text, "UTC")
	// "Local" would mean something else in each process.
	if _, err := time.LoadLocation(name); err != nil || name == "Local" {
		c.Reject(text, "write a zone's name, such as Europe/Berlin or UTC")
	}
	return name
}
