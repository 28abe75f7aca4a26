package form_test

import (
	"net/url"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/models"
)

func typed(text string, zone *time.Location) *form.Reader {
	return form.New(url.Values{"field": {text}}, zone)
}

func TestLengthsAsPeopleWriteThem(t *testing.T) {
	const wrong = 0
	for text, want := range map[string]models.Seconds{
		"2h": 7200, " 90 min ": 5400, "1.5 Hours": 5400, "1h30m": 5400, "2 days, 4 h": 52 * 3600, "1 week": 7 * 86400, "45s": 45,
		"2": wrong, "1,5 h": wrong, "-1h": wrong, "0 h": wrong, "0.5 s": wrong, "1 month": wrong, "1h30": wrong, "999999999 weeks": wrong,
	} {
		r := typed(text, time.UTC)
		if got := r.Length("field"); got != want || (r.Err() != nil) != (want == wrong) {
			t.Errorf("%q read as %d with %v, want %d", text, got, r.Err(), want)
		}
	}
}

func TestEveryLengthShownReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := models.Seconds(rapid.Int64Range(1, int64(models.MaxDuration)).Draw(t, "length"))
		if got := typed(models.LengthText(length), time.UTC).Length("field"); got != length {
			t.Fatalf("%q read as %d", models.LengthText(length), got)
		}
	})
}

func TestLocalTimes(t *testing.T) {
	for _, c := range []struct{ zone, text, want, note string }{
		{"Europe/Berlin", "2027-03-22 09:00", "2027-03-22T08:00:00Z", ""},
		{"Europe/Berlin", "2027-03-22T09:00:30", "2027-03-22T08:00:30Z", ""},
		{"Europe/Berlin", "2027-03-22T09:00:00-05:00", "2027-03-22T14:00:00Z", ""},
		{"Europe/Berlin", "2027-03-28T01:59", "2027-03-28T00:59:00Z", ""},
		{"Europe/Berlin", "2027-03-28T02:00", "2027-03-28T01:00:00Z", "does not exist"},
		{"Europe/Berlin", "2027-03-28T03:00", "2027-03-28T01:00:00Z", ""},
		{"Europe/Berlin", "2027-10-31T02:59", "2027-10-31T00:59:00Z", "comes twice"},
		{"Europe/Berlin", "2027-10-31T03:00", "2027-10-31T02:00:00Z", ""},
		{"America/Los_Angeles", "2027-03-14T02:30", "2027-03-14T10:30:00Z", "will use 03:30 PDT"},
		{"America/Los_Angeles", "2027-11-07T01:30", "2027-11-07T08:30:00Z", "the first, 01:30 PDT"},
		{"Australia/Lord_Howe", "2027-10-03T02:15", "2027-10-02T15:45:00Z", "will use 02:45"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		r := typed(c.text, zone)
		got, note := r.Time("field").String(), r.Notes["field"]
		if got != c.want || !strings.Contains(note, c.note) || (note == "") != (c.note == "") {
			t.Errorf("%s in %s read as %s with %q, want %s with %q", c.text, c.zone, got, note, c.want, c.note)
		}
	}
}
