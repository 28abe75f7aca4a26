package wire

import (
	"time"

	"github.com/berth-portal/berth/models"
)

// Repeat is models.Repeat.
type Repeat struct {
	Rule        string `json:"rrule" example:"FREQ=WEEKLY;COUNT=3" doc:"With a COUNT or an UNTIL, and no finer than daily."`
	TimeZone    string `json:"time_zone,omitempty" example:"Europe/Berlin" doc:"Whose clocks the occurrences keep to. By default your own."`
	SkipClashes bool   `json:"skip_clashes,omitempty" doc:"Books those that fit. Otherwise one clash refuses them all." name:"skip-clashes"`
	Alike       bool   `json:"alike,omitempty" doc:"Keeps each part to one class of host." name:"alike"`
}

// Occurrence is one booking of a series, made or offered.
type Occurrence struct {
	ID    string    `json:"id,omitempty"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	Cost  string    `json:"cost"`
	Clash string    `json:"clash,omitempty" doc:"Why it cannot have this time, and is left out or left as it was."`
	Note  string    `json:"note,omitempty"  doc:"How a time that the clocks skip or repeat was read."`
}

// OccurrenceOf words an occurrence's clash, if it has one.
func OccurrenceOf(o *models.Occurrence) Occurrence {
	return Occurrence{TextOf(o.BookingID), o.Start.UTC(), o.End.UTC(), o.Cost.String(), (&models.Refusal{Shortages: o.Clash}).Error(), o.Note}
}
