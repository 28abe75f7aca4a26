package client

import (
	"cmp"
	"encoding/json"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"mvdan.cc/sh/v3/shell"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

// monday is 10:00 in Berlin.
func monday(zone string) clock {
	return clock{now: time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC), zone: models.Zone(zone)}
}

var typedTimes = map[string]string{
	"now":                             "Mon 2027-03-01 10:00 CET",
	"in 1.5 hours":                    "Mon 2027-03-01 11:30 CET",
	"+30d":                            "Wed 2027-03-31 11:00 CEST",
	"14:00":                           "Mon 2027-03-01 14:00 CET",
	"9 AM":                            "Tue 2027-03-02 09:00 CET",
	"today 9:00":                      "Mon 2027-03-01 09:00 CET",
	"Tomorrow at noon":                "Tue 2027-03-02 12:00 CET",
	"12:30am tomorrow":                "Tue 2027-03-02 00:30 CET",
	"2pm on fri":                      "Fri 2027-03-05 14:00 CET",
	"monday 11:00":                    "Mon 2027-03-01 11:00 CET",
	"mon 9:00":                        "Mon 2027-03-08 09:00 CET",
	"next mon 11:00":                  "Mon 2027-03-08 11:00 CET",
	"1 Mar":                           "Mon 2027-03-01 00:00 CET",
	"feb 29 8:00":                     "Tue 2028-02-29 08:00 CET",
	"March 22, 2027":                  "Mon 2027-03-22 00:00 CET",
	"2027-3-2T14:00:30":               "Tue 2027-03-02 14:00:30 CET",
	"14:00 UTC":                       "Mon 2027-03-01 15:00 CET",
	"2027-03-22 14:00 UTC":            "Mon 2027-03-22 15:00 CET",
	"2027-03-22T14:00:00-05:00":       "Mon 2027-03-22 20:00 CET",
	"2027-03-22 14:00Z":               "Mon 2027-03-22 15:00 CET",
	"2027-10-31 02:30 CET":            "Sun 2027-10-31 02:30 CET",
	"22.03.2027 09:00":                "Mon 2027-03-22 09:00 CET",
	"3/22/2027 9am":                   "Mon 2027-03-22 09:00 CET",
	"9:00 22-03-2027":                 "Mon 2027-03-22 09:00 CET",
	"9:00 2027-03-22":                 "Mon 2027-03-22 09:00 CET",
	"05.05.2027":                      "Wed 2027-05-05 00:00 CEST",
	"22.3. 24:00":                     "Tue 2027-03-23 00:00 CET",
	"2027/03/22 09:00":                "Mon 2027-03-22 09:00 CET",
	"22nd March 09:00":                "Mon 2027-03-22 09:00 CET",
	"2027-03-22 09:00 +0100":          "Mon 2027-03-22 09:00 CET",
	"2027-03-22 09:00 -05:00":         "Mon 2027-03-22 15:00 CET",
	"2027-03-22T09:00:00+0530":        "Mon 2027-03-22 04:30 CET",
	"22 Mar 9am UTC+2":                "Mon 2027-03-22 08:00 CET",
	"Mon, 22 Mar 2027 09:00:00 -0800": "Mon 2027-03-22 18:00 CET",

	"03/04/2027":             `write "3 April 2027" or "4 March 2027"`,
	"03.04. 9:00":            `write "3 April" or "4 March"`,
	"14.30":                  `a date or a time of day`,
	"22.03.27":               "the year in full",
	"31.04.2027":             "no such date",
	"2027-03-22 09:00-12:00": "its end or an offset",
	"fri 22:00-06:00":        "its end or an offset",
	"tomorrow 9:00-5:00":     "give an end in a flag of its own, or write -0500",
	"tomorrow 9am-11":        "its end or an offset",
	"2027-03-22 09:00 +2500": "at most 14 hours",
	"tue 2027-03-22 9:00":    "2027-03-22 is a Monday",
	"2027-07-01 9:00 CET":    "do not show CET then",
	"2027-03-22 9:00 PST":    "do not show PST then",
	"0027-03-22":             "the year in full",
	"2027-02-30":             "write a time such as",
	"tomorrow 9":             "write a time such as",
	"tomorrow 25:00":         "write a time such as",
	"tomorrow 9:00 10:00":    "write a time such as",
	"mon tue":                "write a time such as",
	"in":                     "write a time such as",
	"":                       "write a time such as",
	"in 99999999999 weeks ":  "with its unit",
}

func TestTimesAsPeopleTypeThem(t *testing.T) {
	c := monday("Europe/Berlin")
	for text, want := range typedTimes {
		got, doubt, err := c.parse(text)
		if err == nil && (c.show(got) != want || doubt != "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %s, %q, %v; want %s", text, c.show(got), doubt, err, want)
		}
	}
}

func TestATimeWithoutAFullDateFollowsTheOneBeforeIt(t *testing.T) {
	for _, c := range []struct {
		flags requestFlags
		want  string
	}{
		{requestFlags{Start: "2027-04-14 09:00", End: "17:00"}, "8h"},
		{requestFlags{Start: "2027-04-14 22:00", End: "6am"}, "8h"},
		{requestFlags{Start: "2027-04-14 22:00", End: "6:00"}, "8h"},
		{requestFlags{Start: "2027-04-14 09:00 +0200", End: "17:00"}, "8h"},
		{requestFlags{Start: "2027-04-14 09:00 UTC", End: "17:00 +0000"}, "8h"},
		{requestFlags{Start: "2027-04-14 09:00", End: "09:00"}, "24h"},
		{requestFlags{Start: "2027-04-14 09:00", End: "24:00"}, "15h"},
		{requestFlags{Start: "2027-04-14 09:00", End: "fri 09:00"}, "48h"},
		{requestFlags{Start: "2028-04-14 09:00", End: "15 Apr 09:00"}, "24h"},
		{requestFlags{Start: "today 11:00", End: "tomorrow 11:00"}, "24h"},
		{requestFlags{Earliest: "2027-04-14 09:00", LatestEnd: "17:00"}, "2027-04-14T15:00:00Z"},
		{requestFlags{Start: "2027-04-14 09:00", Repeat: "daily", Until: "fri"}, "FREQ=DAILY;UNTIL=20270416"},
	} {
		r, err := c.flags.read(&session{clock: monday("Europe/Berlin"), notes: terminal{io.Discard}})
		if err != nil {
			t.Errorf("%s: %v", c.want, err)
		} else if got := cmp.Or(r.Duration, wire.OrZero(r.Repeat).Rule, wire.OrZero(r.Window).LatestEnd.UTC().Format(time.RFC3339)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestAnEndWithTwoMeaningsIsRefusedWithBoth(t *testing.T) {
	for both, flags := range map[string]requestFlags{
		"write 17:30 or 05:30":                 {Start: "2027-04-14 09:00", End: "5:30"},
		`write "17:00 +0200" or "17:00 -0500"`: {Start: "2027-04-14 09:00 -0500", End: "17:00"},
		`write "5pm +0200" or "5pm +0000"`:     {Earliest: "2027-04-14T09:00:00Z", LatestEnd: "5pm"},
	} {
		_, err := flags.read(&session{clock: monday("Europe/Berlin"), notes: terminal{io.Discard}})
		if err == nil || !strings.Contains(err.Error(), both) {
			t.Errorf("got %v, want %s", err, both)
		}
	}
}

func FuzzATimeThatIsPrintedCanBeTyped(f *testing.F) {
	zones := []string{"Europe/Berlin", "America/Los_Angeles", "Australia/Lord_Howe", "America/Santiago", "UTC"}
	for text := range typedTimes {
		f.Add(text, uint8(len(text)))
	}
	f.Add("2027-04-04 01:45 +1030", uint8(2))
	f.Fuzz(func(t *testing.T, text string, zone uint8) {
		c := monday(zones[int(zone)%len(zones)])
		first, _, err := c.parse(text)
		if err != nil {
			return
		}
		for _, printed := range []string{c.show(first), c.typed(first)} {
			if again, doubt, err := c.parse(printed); !again.Equal(first) || doubt != "" || err != nil {
				t.Errorf("%q was printed as %q, and that read as %v, %q, %v", text, printed, again, doubt, err)
			}
		}
	})
}

func FuzzAPartThatIsPrintedCanBeTyped(f *testing.F) {
	for _, seed := range []string{"site=south,hosts=2", `instances=8, cores=4,"cpu_model=Xeon, Gold",splittable`, `label=a,"label=b\,c",speed=1.5`, "hosts", "-h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		first, err := parsePart(text)
		want, unsendable := json.Marshal(first)
		if err != nil || unsendable != nil || string(want) == "{}" || strings.ContainsFunc(text, steers) {
			return
		}
		again, err := parsePart(partFlag(first))
		if got, _ := json.Marshal(again); err != nil || string(got) != string(want) {
			t.Errorf("%q was printed as %q, and that read as %s, %v", text, partFlag(first), got, err)
		}
	})
}

func FuzzAnyTextIsSafeInACommandAndInJSON(f *testing.F) {
	for _, seed := range []string{"Wing test", "it's $(here)", "\x1b]0;title\a", "\u009b2J\u202e", "~", "a=b", "two\nlines", "{a,b}*"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !models.IsText(text) {
			t.Skip("the API carries only text")
		}
		var command, document strings.Builder
		terminal{&command}.line("%s", quote(text))
		if words, err := shell.Fields(command.String(), func(string) string { return "expanded" }); err != nil || !reflect.DeepEqual(words, []string{text}) {
			t.Errorf("a shell reads %q as %q, %v", command.String(), words, err)
		}
		body, _ := json.Marshal(text)
		terminal{&document}.json(body)
		var decoded string
		if err := json.Unmarshal([]byte(document.String()), &decoded); err != nil || decoded != text {
			t.Errorf("%q decodes to %q, %v", document.String(), decoded, err)
		}
		if all := strings.TrimSuffix(command.String(), "\n") + strings.TrimSuffix(document.String(), "\n"); !utf8.ValidString(all) || strings.ContainsFunc(all, steers) {
			t.Errorf("printed %q", all)
		}
	})
}
