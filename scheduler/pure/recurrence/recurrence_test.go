package recurrence_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/recurrence"
)

func expand(rule, start, zoneName string) (string, error) {
	zone := models.Zone(zoneName)
	first, _ := time.ParseInLocation("2006-01-02 15:04", start, zone)
	starts, err := recurrence.Expand(rule, models.TimeOf(first), zone)
	var texts []string
	for _, s := range starts {
		texts = append(texts, s.At.UTC().Format("01-02 15:04")+map[bool]string{true: "!"}[s.Note != ""])
	}
	return strings.Join(texts, ", "), err
}

func TestOccurrencesKeepTheTimeOnTheClocks(t *testing.T) {
	for _, c := range []struct{ rule, start, zone, utc string }{
		{"FREQ=WEEKLY;COUNT=3", "2027-03-22 09:00", "Europe/Berlin", "03-22 08:00, 03-29 07:00, 04-05 07:00"},
		{"FREQ=DAILY;UNTIL=20270710", "2027-07-08 20:00", "America/Los_Angeles", "07-09 03:00, 07-10 03:00, 07-11 03:00"},
		{"FREQ=DAILY;UNTIL=20270710T030000Z", "2027-07-08 20:00", "America/Los_Angeles", "07-09 03:00, 07-10 03:00"},
		{"FREQ=DAILY;COUNT=3", "2027-03-27 02:30", "Europe/Berlin", "03-27 01:30, 03-28 01:30!, 03-29 00:30"},
		{"FREQ=DAILY;COUNT=2", "2027-10-30 02:30", "Europe/Berlin", "10-30 00:30, 10-31 00:30!"},
		{"FREQ=MONTHLY;COUNT=3", "2027-01-31 09:00", "UTC", "01-31 09:00, 03-31 09:00, 05-31 09:00"},
		{" rrule:freq=monthly;byday=-1fr;count=2; ", "2027-03-01 09:00", "UTC", "03-26 09:00, 04-30 09:00"},
		{"FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=29;COUNT=1", "2027-03-01 09:00", "UTC", "02-29 09:00"},
		{"FREQ=WEEKLY;BYDAY=MO,WE,FR;BYSETPOS=2;COUNT=3", "2027-02-16 09:00", "UTC", "02-17 09:00, 02-24 09:00, 03-03 09:00"},
		{"FREQ=WEEKLY;BYDAY=MO,WE,FR;BYSETPOS=1;COUNT=2", "2027-02-16 09:00", "UTC", "02-22 09:00, 03-01 09:00"},
		{"FREQ=WEEKLY;INTERVAL=2;WKST=SU;BYDAY=SU,WE;BYSETPOS=2;COUNT=2", "2027-02-16 09:00", "UTC", "02-17 09:00, 03-03 09:00"},
		{"FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1;COUNT=1", "2027-02-16 09:00", "UTC", "03-01 09:00"},
		{"FREQ=MONTHLY;BYDAY=MO,-1FR;COUNT=3", "2027-02-16 09:00", "UTC", "02-22 09:00, 02-26 09:00, 03-01 09:00"},
		{"FREQ=YEARLY;BYWEEKNO=20;COUNT=2", "2027-02-16 09:00", "UTC", "05-18 09:00, 05-16 09:00"},
	} {
		if got, err := expand(c.rule, c.start, c.zone); got != c.utc || err != nil {
			t.Errorf("%s: %s, %v; want %s", c.rule, got, err, c.utc)
		}
	}
}

var refused = map[string]string{
	"FREQ=HOURLY;INTERVAL=2;BYHOUR=9;COUNT=2":            "at most once a day",
	"FREQ=DAILY;BYHOUR=9,17;COUNT=2":                     "at most once a day",
	"FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30;COUNT=2":         "no dates",
	"FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30;UNTIL=20280101":  "no dates",
	"FREQ=DAILY;UNTIL=20200101":                          "no dates",
	"FREQ=DAILY":                                         "never ends",
	"FREQ=DAILY;COUNT=2;UNTIL=20280101":                  "not both",
	"FREQ=DAILY;COUNT=1001":                              "from 1 to 1000",
	"FREQ=DAILY;INTERVAL=0;COUNT=2":                      "INTERVAL from 1",
	"FREQ=DAILY;UNTIL=20291125":                          "at most 1000 occ",
	"FREQ=MONTHLY;BYDAY=9MO;COUNT=2":                     "at most five",
	"DTSTART:20270301T080000Z\nRRULE:FREQ=DAILY;COUNT=2": "leave DTSTART out",
	"FREQ=WEEKLY;BYDAY=2TU;COUNT=2":                      "use FREQ=MONTHLY, or an INTERVAL",
	"FREQ=WEEKLY;BYDAY=MO;BYDAY=TU;COUNT=2":              "once",
	"every Monday":                                       "write it like",
	"FREQ=DAILY;BYMONTH=13;COUNT=2":                      "write it like",
	strings.Repeat("X", models.MaxRuleLength+1):          "at most 1000 characters",
}

func TestBadRulesAreRefusedWithTheFix(t *testing.T) {
	for rule, want := range refused {
		if _, err := expand(rule, "2027-03-01 08:00", "UTC"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: %v, want %q", rule, err, want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	for rule := range refused {
		f.Add(rule)
	}
	f.Add("FREQ=YEARLY;BYWEEKNO=53,-1;BYDAY=53SU,-53MO;BYYEARDAY=366;BYSETPOS=-1;WKST=SU;COUNT=1")
	f.Add("FREQ=YEARLY;BYDAY=SU,1MO;COUNT=200")
	f.Add("FREQ=MONTHLY;BYDAY=SU,1MO;COUNT=200")
	f.Add("FREQ=MONTHLY;BYDAY=5SU,-5MO;COUNT=9")
	f.Fuzz(func(t *testing.T, rule string) {
		const first = models.Time(1_803_888_000)
		starts, err := recurrence.Expand(rule, first, time.UTC)
		for i, s := range starts {
			if err != nil || s.At < first || i > 0 && s.At < starts[i-1].At.Add(models.Day) {
				t.Fatalf("%q gives %v, %v", rule, starts, err)
			}
		}
	})
}

func BenchmarkARuleWithNoDates(b *testing.B) {
	for b.Loop() {
		_, _ = expand("FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30;COUNT=2", "2027-03-01 08:00", "UTC")
	}
}
