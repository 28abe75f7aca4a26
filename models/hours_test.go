package models

import (
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestHoursGiveTheNextStartThatFits(t *testing.T) {
	at := func(text string) Time {
		local, err := time.ParseInLocation("01-02 15:04 2006", text+" 2027", Zone("Europe/Berlin"))
		if err != nil {
			return Forever
		}
		return TimeOf(local)
	}
	// 22 March 2027 is a Monday, and the clocks go forward on Sunday the 28th.
	for _, c := range []struct {
		hours, from string
		length      Seconds
		want        string
	}{
		{"Mon-Fri 08:00-18:00", "03-22 09:00", 9 * Hour, "03-22 09:00"},
		{"Mon-Fri 08:00-18:00", "03-22 09:01", 9 * Hour, "03-23 08:00"},
		{"Monday – Friday 8:00–18:00", "03-26 17:30", Hour, "03-29 08:00"},
		{"Mon-Fri 08:00-18:00", "03-22 00:00", 11 * Hour, "never"},
		{"Mon-Fri 20:00-06:00", "03-27 01:00", 5 * Hour, "03-27 01:00"},
		{"Fri 20:00-24:00; Sat-Sun, Mon 00:00-06:00", "03-22 05:00", Hour, "03-22 05:00"},
		{"Sat-Sun", "03-22 00:00", 48 * Hour, "04-03 00:00"},
		{"Tue-Mon", "03-22 12:00", 30 * Day, "03-22 12:00"},
		{"", "03-22 12:00", Day, "03-22 12:00"},
	} {
		hours, err := ParseHours(c.hours, "Europe/Berlin")
		if got := hours.Next(at(c.from), c.length); err != nil || got != at(c.want) {
			t.Errorf("%q from %s for %s: got %v, %v", c.hours, c.from, c.length, got, err)
		}
	}
	for _, bad := range []string{"weekdays", "Mon 8-18", "Mon 08:00-25:00", "Mon 08:60-10:00", ","} {
		if _, err := ParseHours(bad, "UTC"); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestDaysInAListShareTheirTimes(t *testing.T) {
	const threeDays = "Mon 09:00-17:00, Wed 09:00-17:00, Fri 09:00-17:00"
	for typed, meant := range map[string]string{
		"Mon,Wed,Fri 09:00-17:00":                     threeDays,
		"Mon, Wed, Fri 9:00-17:00":                    threeDays,
		"Monday, Wednesday and Friday: 9:00 to 17:00": threeDays,
		"Mon/Wed/Fri 09:00-17:00":                     threeDays,
		"Mon-Tue,Thu 09:00-17:00":                     "Mon-Tue 09:00-17:00, Thu 09:00-17:00",
		"Mon-Fri 08:00-18:00, Sat, Sun 10:00-14:00":   "Mon-Fri 08:00-18:00, Sat-Sun 10:00-14:00",
		"Mon,Tue 09:00-12:00, 13:00-17:00":            "Mon-Tue 09:00-12:00, Mon-Tue 13:00-17:00",
		"Sat-Sun, Mon-Fri 20:00-6:00":                 "Sat-Sun 00:00-24:00, Mon-Fri 20:00-06:00",
		"Mon-Fri 08:00-18:00, Sat":                    "Mon-Fri 08:00-18:00, Sat 00:00-24:00",
		"Sat-Sun,Wed 10:00-14:00":                     "Sat-Sun 10:00-14:00, Wed 10:00-14:00",
		"Mon-Fri 08:00-18:00, Fri 18:00-22:00":        "Mon-Thu 08:00-18:00, Fri 08:00-22:00",
		"Mon-Fri all day, Sat 09:00-12:00":            "Mon-Fri 00:00-24:00, Sat 09:00-12:00",
	} {
		got, err := ParseHours(typed, "UTC")
		if want, _ := ParseHours(meant, "UTC"); err != nil || got.Always() || !slices.Equal(got.Open, want.Open) {
			t.Errorf("%q: got %v, %v; want %v", typed, got.Open, err, want.Open)
		}
	}
}

func TestHoursWithTwoMeaningsAreRefusedWithBoth(t *testing.T) {
	for typed, both := range map[string]string{
		"Mon-Fri, Sat 09:00-12:00":             `write "Mon-Fri all day, Sat 09:00-12:00" or "Mon-Fri 09:00-12:00, Sat 09:00-12:00"`,
		"Mon; Wed 09:00-17:00":                 "Mon could be open all day, or 09:00-17:00",
		"Sat-Sun, Mon-Wed 09:00-17:00":         "Sat-Sun could be open all day, or 09:00-17:00",
		"Mon-Fri 9:00-12:00, 1:00-5:30":        "write 13:00-17:30 or 01:00-05:30",
		"Mon-Fri 08:00-18:00; Fri 08:00-12:00": `"Fri 08:00-12:00" could add to "Mon-Fri 08:00-18:00" or take its place`,
		"Mon-Fri 9:00-5:00":                    "write 17:00 or 05:00",
	} {
		if _, err := ParseHours(typed, "UTC"); err == nil || !strings.Contains(err.Error(), both) {
			t.Errorf("%q: got %v, want %s", typed, err, both)
		}
	}
}

func TestStoredHoursAreWrittenAsTheyAreKept(t *testing.T) {
	for typed, kept := range map[string]string{
		"Mon,Wed,Fri 9:00-17:00":               "Mon all day, Wed all day, Fri 09:00-17:00",
		"Mon-Fri 08:00-18:00; Fri 08:00-12:00": "Mon-Fri 08:00-18:00",
		"Sun 9:00-5:00, Mon 9:00-12:00":        "Mon 00:00-05:00, 09:00-12:00, Sun 09:00-24:00",
		"Mon-Sun, Sat 09:00-12:00":             "Mon-Sun all day",
	} {
		stored, err := ParseHours(kept, "UTC")
		stored.Text = typed
		if err != nil || !stored.Doubtful() || stored.String() != kept+" (UTC)" {
			t.Errorf("%q is written as %s, %v", typed, stored, err)
		}
	}
}
