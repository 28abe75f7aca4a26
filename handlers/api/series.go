package api

import (
	"time"

	"github.com/berth-portal/berth/models"
)

type repeat struct {
	Rule        string `json:"rrule" example:"FREQ=WEEKLY;COUNT=3" doc:"With a COUNT or an UNTIL, and no finer than daily."`
	TimeZone    string `json:"time_zone,omitempty" example:"Europe/Berlin" doc:"Whose clocks the occurrences keep to. By default your own."`
	SkipClashes bool   `json:"skip_clashes,omitempty" doc:"Books those that fit. Otherwise one clash refuses them all."`
	Alike       bool   `json:"alike,omitempty" doc:"Keeps each part to one class of host."`
}

type occurrence struct {
	ID    string    `json:"id,omitempty"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	Cost  string    `json:"cost"`
	Clash string    `json:"clash,omitempty" doc:"Why it cannot have this time, and is left out or left as it was."`
	Note  string    `json:"note,omitempty"  doc:"How a time that the clocks skip or repeat was read."`
}

func occurrenceOf(o *models.Occurrence) occurrence {
	return occurrence{textOf(o.BookingID), o.Start.UTC(), o.End.UTC(), o.Cost.String(), (&models.Refusal{Shortages: o.Clash}).Error(), o.Note}
}
