package survey_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/reservations"
)

func TestOrphansAreRemovedAndAllElseIsLeft(t *testing.T) {
	w := newWorld(t, "")
	live, over := w.Boot(instances(1, 1)), w.Book(models.Day, instances(1, 1))
	must.Get(booking.New(w.Store, w.Calendar).Cancel(t.Context(), w.Actor("member@example.org"), over.ID))
	w.Site.Foreign = []site.Foreign{{Host: "h2", Name: "theirs"}}
	w.Site.Made = append(w.Site.Made,
		site.Made{UID: "unknown", Host: "h1", Name: "unknown"},
		site.Made{UID: over.UID, Host: "h1", Name: "over"},
		site.Made{UID: live.UID, Host: "h3", Name: "misplaced"},
		site.Made{UID: live.UID, Rank: 5, Host: "h1", Name: "surplus"},
		site.Made{UID: live.UID, Name: "unplaced"})
	w.run(pass)
	w.equal("after one pass", w.atSite(), "[misplaced@h3 surplus@h1 unknown@h1 unplaced@ vm1-0@h1]")
	w.run(pass)
	w.equal("after two", w.atSite(), "[surplus@h1 unknown@h1 unplaced@ vm1-0@h1]")
	w.equal("logged", []int{w.logged(over, "Removed the orphan over from h1 at cloud"), w.logged(live, "Removed the orphan")}, "[1 1]")
	w.equal("reported", w.condition().Foreign, "[{h2 theirs}]")
}

func TestAMachineThatMigratesDuringASurveyIsNoOrphan(t *testing.T) {
	w := newWorld(t, "")
	b := w.Boot(instances(1, 1))
	w.Site.AfterSurvey = func() {
		must.Get(w.Survey.Migrate(t.Context(), w.operator, "cloud", b.ID, w.reread(b).Slots()[0]))
		w.Bed.Run(0)
		w.equal("it has settled", w.reread(b).Slots()[0].InPlace(), true)
	}
	w.run(3 * pass)
	w.equal("afterwards", []any{w.seats(b), w.atSite(), w.condition().Orphans}, "[active h2 [vm1-0@h2] []]")
}

func TestWhatBelongsToAnUnknownBookingGoesOnlyWhenAnOperatorAsks(t *testing.T) {
	w := newWorld(t, "")
	w.Site.Made = []site.Made{{UID: "today", Host: "h1", Name: "a"}, {UID: "today", Rank: 1, Host: "h2", Name: "b"}}
	w.run(10 * pass)
	waiting := w.condition().Unknown()
	w.equal("left and listed", []any{w.atSite(), len(waiting)}, "[[a@h1 b@h2] 2]")

	w.pause(true)
	must.OK(w, w.Survey.RemoveUnknown(t.Context(), w.operator, "cloud", []string{waiting[1].Key()}))
	w.run(2 * pass)
	w.equal("afterwards", []any{w.atSite(), len(w.condition().Unknown()), w.condition().Removals}, "[[a@h1] 1 []]")
	if err := w.Survey.RemoveUnknown(t.Context(), w.operator, "cloud", []string{waiting[1].Key()}); !errors.As(err, new(models.Conflict)) {
		t.Errorf("asking again: %v", err)
	}
}

func TestAMachineThatIsAstrayStaysUntilAnOperatorAsksOrItsBookingEnds(t *testing.T) {
	w := newWorld(t, "")
	live := w.Boot(instances(1, 1))
	w.Site.Made[0].Host = "h2"
	w.Site.Made = append(w.Site.Made, site.Made{UID: live.UID, Rank: 1, Host: "h3", Name: "added"})
	survey := func(passes int) {
		for range passes {
			must.Get(w.Survey.Run(t.Context(), live.SiteOf(0)))
		}
	}
	survey(5)
	waiting := w.condition().Unknown()
	w.equal("left and listed", []any{w.atSite(), len(waiting)}, "[[added@h3 vm1-0@h2] 2]")

	must.OK(w, w.Survey.RemoveUnknown(t.Context(), w.operator, "cloud", []string{waiting[1].Key()}))
	survey(1)
	w.equal("once asked", w.atSite(), "[vm1-0@h2]")
	must.Get(booking.New(w.Store, w.Calendar).Cancel(t.Context(), w.Actor("member@example.org"), live.ID))
	w.run(3 * pass)
	w.equal("once its booking is over", w.atSite(), "[]")
}

func TestManyUnknownMachinesKeepNoOrphanFromBeingRemoved(t *testing.T) {
	w := newWorld(t, "")
	over := w.Book(models.Day, instances(1, 1))
	must.Get(booking.New(w.Store, w.Calendar).Cancel(t.Context(), w.Actor("member@example.org"), over.ID))
	for rank := range 150 {
		w.Site.Made = append(w.Site.Made, site.Made{UID: "today", Rank: rank, Host: "h1", Name: fmt.Sprint("today", rank)})
	}
	w.Site.Made = append(w.Site.Made, site.Made{UID: over.UID, Host: "h1", Name: "over"})
	w.run(pass)
	w.equal("left", len(w.Site.Made), 150)
}

func (w *world) pause(paused bool) {
	must.OK(w, (&reservations.Service{Store: w.Store, Calendar: w.Calendar}).Pause(w.Context(), w.operator, "cloud", paused))
}

func TestAPausedCloudKeepsItsOrphansAndStartsNothingUntilItIsResumed(t *testing.T) {
	w := newWorld(t, "")
	live := w.Boot(instances(1, 1))
	w.pause(true)
	w.Site.Made = append(w.Site.Made, site.Made{UID: live.UID, Host: "h3", Name: "twin"})
	next := w.Book(pass, instances(1, 1))
	w.run(5 * models.Minute)
	w.equal("paused", []any{w.atSite(), w.reread(next).State, len(w.condition().Orphans)}, "[[twin@h3 vm1-0@h1] confirmed 1]")
	shown := must.Get(booking.New(w.Store, w.Calendar).Get(t.Context(), models.System(), next.ID)).Securing
	w.equal("its owner reads", shown[0].Text(models.Time.String), "cloud is paused by its operators, and nothing starts or stops there until that ends.")

	w.pause(false)
	w.run(pass)
	w.equal("resumed", []any{len(w.atSite()), slices.Contains(w.atSite(), "twin@h3"), w.reread(next).State}, "[2 false active]")
}
