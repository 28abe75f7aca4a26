package survey_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/site"
)

func TestOrphansAreRemovedAndAllElseIsLeft(t *testing.T) {
	w := newWorld(t, "")
	live, over := w.Boot(instances(1, 1)), w.Book(models.Day, instances(1, 1))
	must(booking.New(w.Store, w.Calendar).Cancel(t.Context(), w.Actor("member@example.org"), over.ID))
	w.Site.Foreign = []site.Foreign{{Host: "h2", Name: "theirs"}}
	w.Site.Made = append(w.Site.Made,
		site.Made{UID: "unknown", Host: "h1", Name: "unknown"},
		site.Made{UID: over.UID, Host: "h1", Name: "over"},
		site.Made{UID: live.UID, Host: "h3", Name: "misplaced"},
		site.Made{UID: live.UID, Rank: 5, Host: "h1", Name: "surplus"},
		site.Made{UID: live.UID, Name: "unplaced"})
	w.run(pass)
	w.equal("after one pass", w.atSite(), "[misplaced@h3 surplus@h1 unplaced@ vm1-0@h1]")
	w.run(pass)
	w.equal("after two", w.atSite(), "[unplaced@ vm1-0@h1]")
	w.equal("logged", []int{w.logged(over, "Removed the orphan over from h1 at cloud"), w.logged(live, "Removed the orphan")}, "[1 2]")
	w.equal("reported", w.condition().Foreign, "[{h2 theirs}]")
}

func TestAMachineThatMigratesDuringASurveyIsNoOrphan(t *testing.T) {
	w := newWorld(t, "")
	b := w.Boot(instances(1, 1))
	w.Site.AfterSurvey = func() {
		must(w.Survey.Migrate(t.Context(), w.operator, "cloud", b.ID, w.reread(b).Slots()[0]))
		w.Bed.Run(0)
		w.equal("it has settled", w.reread(b).Slots()[0].Settled(), true)
	}
	w.run(3 * pass)
	w.equal("afterwards", []any{w.seats(b), w.atSite(), w.condition().Orphans}, "[active h2 [vm1-0@h2] []]")
}
