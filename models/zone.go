package models

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// zones spares reading and parsing a zone's rules for every use.
var zones sync.Map

// Zone gives the zone of a name that was checked when it was stored. No name, or an unknown one, is UTC.
func Zone(name string) *time.Location {
	if zone, known := zones.Load(name); known {
		return zone.(*time.Location)
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return time.UTC
	}
	zones.Store(name, zone)
	return zone
}

// OnClocks finds when a zone's clocks show a reading, which is given as if in UTC. As in iCalendar, a doubtful
// one takes the offset from before the change; time.Date promises neither.
func OnClocks(wall time.Time, zone *time.Location) (t time.Time, note string) {
	withOffsetAt := func(near time.Time) (time.Time, bool) {
		_, offset := near.In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		_, actual := t.Zone()
		return t, actual == offset
	}
	before, beforeHolds := withOffsetAt(wall.AddDate(0, 0, -1))
	after, afterHolds := withOffsetAt(wall.AddDate(0, 0, 1))
	reading, used := wall.Format("15:04 on 2 January"), before.Format("15:04 MST")
	switch {
	case !beforeHolds && !afterHolds:
		return before, fmt.Sprintf("%s does not exist in %s, as the clocks go forward. Berth will use %s.", reading, zone, used)
	case !beforeHolds:
		return after, ""
	case afterHolds && !after.Equal(before):
		return before, fmt.Sprintf("%s comes twice in %s, as the clocks go back. Berth will use the first, %s.", reading, zone, used)
	}
	return before, ""
}

// Reading is what a zone's clocks show at a time, as if that were in UTC.
func Reading(t Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return t.Add(Seconds(offset)).UTC()
}

// ParseReading reads a date, year first, with or without a time of day, as if it were in UTC.
func ParseReading(text string) (wall time.Time, err error) {
	for _, layout := range []string{"2006-01-02 15:04", time.DateTime, time.DateOnly} {
		if wall, err = time.Parse(layout, strings.Replace(text, "T", " ", 1)); err == nil {
			break
		}
	}
	return wall, err
}
