package recurrence

import (
	"time"

	"github.com/berth-portal/berth/models"
)

// Lengths says how long each occurrence of a series lasts.
type Lengths struct {
	asked models.Seconds
	// onClocks is the length by the clocks, if the ends follow those. It is then an hour more or less on a day when they change.
	onClocks models.Seconds
	zone     *time.Location
}

// LengthsOf keeps the length that was asked for, unless it is whole days from midnight, or reaches the next start.
func LengthsOf(asked models.Span, starts []Start, zone *time.Location) Lengths {
	reading := func(t models.Time) models.Time { return models.TimeOf(models.Reading(t, zone)) }
	l, length := Lengths{asked: asked.Length(), zone: zone}, asked.Length()
	// The first occurrence may itself be a day of 23 or 25 hours.
	if shown := models.Seconds(reading(asked.End) - reading(asked.Start)); shown > 0 && shown%models.Day == 0 {
		length = shown
	}
	follows := length%models.Day == 0 && models.Seconds(reading(asked.Start))%models.Day == 0
	for i := 1; i < len(starts) && !follows; i++ {
		gap := models.Seconds(reading(starts[i].At)-reading(starts[i-1].At)) - length
		follows = gap >= 0 && gap < models.Hour
	}
	if follows {
		l.onClocks = length
	}
	return l
}

// From gives the length of the occurrence with that start.
func (l Lengths) From(start Start) models.Seconds {
	if l.onClocks == 0 {
		return l.asked
	}
	end, _ := models.OnClocks(models.Reading(start.At, l.zone).Add(l.onClocks.Duration()-start.skipped), l.zone)
	return models.Seconds(models.TimeOf(end) - start.At)
}
