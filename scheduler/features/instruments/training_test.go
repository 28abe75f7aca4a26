package instruments_test

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

func TestOnlyTheTrainedBookAndTheOthersAreToldWhomToAsk(t *testing.T) {
	f := newFacility(t, "training: true")
	f.ExpectInvalid(f.TryBook(microscope(9, 10)), "pools.microscope", "ask north-operator@example.org")
	_, _, err := f.Instruments().Train(f.Context(), f.Actor("lead@example.org"), "microscope", "member@example.org", "")
	f.forbids(nil, err)

	f.trainMember("2027-03-01")
	b := f.MustBook(microscope(21, 23))
	f.ExpectInvalid(f.TryBook(microscope(33, 34)), "pools.microscope", "counts until 2027-03-01T23:00:00Z")
	f.ExpectInvalid(f.TryAmend(b, models.Amendment{Duration: new(3 * Hour)}), "pools.microscope", "to renew it")
	_, err = f.Sharing().HandOver(f.Context(), f.Actor("lead@example.org"), b.ID, "lead@example.org", models.ThisOne)
	f.says(err, "trained")

	uncovered := must.Get(f.Instruments().Untrain(f.Context(), f.manager, "microscope", "member@example.org"))
	if len(uncovered) != 1 || f.Reread(b).State != models.Confirmed {
		t.Errorf("taking the member off lists %v, and leaves the booking %s", uncovered, f.Reread(b).State)
	}
}

func TestASeriesStopsWhereTrainingEnds(t *testing.T) {
	f := newFacility(t, "training: true, contact: the imaging desk")
	f.trainMember("2027-03-02")
	f.says(f.TryBook(Repeating(microscope(9, 10), "FREQ=DAILY;COUNT=3")), "the imaging desk")
	f.MustBook(Repeating(microscope(9, 10), "FREQ=DAILY;COUNT=2"))
}

func TestASpreadsheetTrainsEveryoneOrNobody(t *testing.T) {
	f := newFacility(t, "training: true")
	bring := func(file string, accept bool) (*display.Import, error) {
		return f.Instruments().ImportTrained(f.Context(), f.manager, "microscope", strings.NewReader(file), func(*display.Import) bool { return accept })
	}
	trained := func() int { return len(must.Get(f.Instruments().Trained(f.Context(), f.manager, "microscope"))) }
	const good = "E-mail;Valid until\r\nMember@example.org;2027-06-30\r\nnew@example.org;\r\n"

	_, err := bring(good+"nobody;2027-06-30\r\nother@example.org;soon\r\nnew@example.org;\r\n", true)
	for _, fault := range []string{`"nobody" cannot be used`, `"soon" cannot be used`, "is in row 3 too"} {
		f.says(err, fault)
	}
	Equal(f.World, "changes in a preview", len(must.Get(bring(good, false)).Changes), 2)
	Equal(f.World, "trained before any import", trained(), 0)

	must.Get(bring(good, true))
	Equal(f.World, "trained", trained(), 2)
	f.MustBook(microscope(9, 10))

	var exported strings.Builder
	must.OK(t, must.Get(f.Instruments().ExportTrained(f.Context(), f.manager, "microscope")).WriteForSpreadsheets(&exported))
	if again := must.Get(bring(exported.String(), true)); again.Unchanged != 2 || again.Changes != nil {
		t.Errorf("the export, imported again, gives %+v", again)
	}
}
