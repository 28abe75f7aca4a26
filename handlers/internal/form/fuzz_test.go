package form_test

import (
	"net/url"
	"testing"
	_ "time/tzdata" // as in the program, whatever zones the machine has

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/models"
)

// A form that comes back, with what was typed or linked in its field, still means the same time.
func FuzzTypedTimes(f *testing.F) {
	for _, text := range []string{"2027-03-22 09:00", "2027-03-28T02:30", "2027-10-31 02:30:15", "2027-03-22", "2027-03-22T09:00:00-06:00", "2027-10-31T01:30:00Z", "22.3.2027"} {
		f.Add(text)
	}
	zone := models.Zone("Europe/Berlin")
	f.Fuzz(func(t *testing.T, text string) {
		first := form.New(url.Values{"start": {text}}, zone)
		meant := first.Time("start")
		if first.Err() != nil {
			return
		}
		// A field has no offset, so of a time that comes twice it means the first, and must say so.
		second := form.New(first.Values, zone)
		if again := second.Time("start"); second.Err() != nil || again != meant && second.Notes["start"] == "" {
			t.Errorf("%q is %s, and the field's %q is %s, %v", text, meant, first.Values.Get("start"), again, second.Err())
		}
	})
}
