package handlers

import (
	"cmp"
	"fmt"
	"net/url"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// readRepeat makes a rule of the form's choice and its end. Only a fixed time repeats.
func (f *requestForm) readRepeat() {
	choice := f.Text("repeat")
	if choice == "" || f.Values.Get("when") != views.WhenAt {
		return
	}
	repeat := &models.Repeat{TimeZone: cmp.Or(f.Text("repeat_zone"), f.Zone().String()), Alike: f.Checked("alike"), SkipClashes: f.Checked("skip_clashes")}
	f.request.Repeat, f.fields["repeat.time_zone"], f.fields["repeat.alike"] = repeat, "repeat_zone", "repeat"
	if choice == views.OwnRule {
		f.Require("rrule")
		repeat.Rule, f.fields["repeat.rrule"] = f.Text("rrule"), "rrule"
		return
	}
	switch times, until := f.Int("times"), f.Time("until"); {
	case (f.Text("times") == "") == (f.Text("until") == ""):
		f.Invalid.Add("times", "say how many times, or until when, but not both")
	case until != 0:
		repeat.Rule, f.fields["repeat.rrule"] = choice+";UNTIL="+until.In(f.Zone()).Format("20060102"), "until"
		f.Values.Set("until", until.In(f.Zone()).Format("2006-01-02"))
	case f.Err() == nil && (times < 1 || times > models.MaxOccurrences):
		f.Invalid.Add("times", "use a number from 1 to %d", models.MaxOccurrences)
	default:
		repeat.Rule, f.fields["repeat.rrule"] = fmt.Sprintf("%s;COUNT=%d", choice, times), "times"
	}
}

func setRepeat(values url.Values, repeat *models.Repeat) {
	if repeat == nil {
		return
	}
	values.Set("repeat", views.OwnRule)
	values.Set("rrule", repeat.Rule)
	values.Set("repeat_zone", repeat.TimeZone)
	for name, ticked := range map[string]bool{"alike": repeat.Alike, "skip_clashes": repeat.SkipClashes} {
		if ticked {
			values.Set(name, "on")
		}
	}
}
