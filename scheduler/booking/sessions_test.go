package booking_test

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

func TestMPIRunsWithinOnePart(t *testing.T) {
	w := newWorld(t, lendingSites)
	req := atSite("burst", 1, 10, 11)
	req.Application = "mpi"
	w.book(req)
	req.Parts = append(req.Parts, models.Part{Site: "burst", Instances: 1})
	defer w.unchanged()()
	w.expectInvalid(w.try(req), "application", "mpi runs within one part")
}

func TestOutputIsForThoseWhoMayChangeOrConnect(t *testing.T) {
	w := newWorld(t, lendingSites, strings.Replace(smallBudget, "[member@example.org]", "[member@example.org, colleague@example.org]", 1))
	req := atSite("burst", 1, 10, 11)
	req.Application = "mpi"
	b := w.book(req)
	must.OK(w, w.Store.SaveProcesses(w.Context(), []models.Process{{BookingID: b.ID, Output: "private"}}))
	expect := func(who, want string) {
		equal(w, "the output for "+who, must.Get(w.Sessions().Processes(w.Context(), w.Actor(who+"@example.org"), b.ID))[0].Output, want)
	}
	expect("member", "private")
	expect("lead", "private")
	expect("colleague", "")
	for _, added := range []bool{true, false} {
		must.OK(w, w.Sessions().LetConnect(w.Context(), w.member, b.ID, w.Actor("colleague@example.org").ID, added))
		expect("colleague", map[bool]string{true: "private"}[added])
	}
}

func TestAddedWorkersCountInAQuotaForAllOfTheSession(t *testing.T) {
	w := newWorld(t, `
sites: [{name: lab, driver: local, local: {user: apps}, hosts: [{names: l1, cores: 8, memory: 1GiB}]}]
applications: [{name: pool, elastic: true, master: {run: master}, worker: {run: worker}}]`)
	limit := models.Quota{Level: models.CommunityQuota, Limits: models.Limits{Cores: new(19)}}
	must.OK(w, usage.New(w.Store, w.Calendar).SetQuota(w.Context(), models.System(), "physics", limit))
	w.book(south(1, 9, 10))
	b := w.book(models.Request{Start: at(9), Duration: 2 * models.Hour, Application: "pool", Parts: []models.Part{{Site: "lab", Instances: 2}}})
	w.begin(b)
	w.setClock(at(10.5))
	_, err := w.Resize(w.Context(), w.member, b.ID, 4)
	equal(w, "when it is short", errorOf[*models.Refusal](w, err).Shortages[0].Span, between(9, 10))
	must.Get(w.Resize(w.Context(), w.member, b.ID, 3))
}

func TestASessionThatIsOverBeforeItsStartPaysForOneSecond(t *testing.T) {
	w := newWorld(t, `
sites: [{name: lab, driver: local, local: {user: apps}, hosts: [{names: l1, cores: 8, memory: 1GiB}]}]
applications: [{name: pool, elastic: true, startup: 5m, master: {run: master}, worker: {run: worker}}]`)
	b := w.book(models.Request{Start: at(8), Duration: models.Hour, Application: "pool", Parts: []models.Part{{Site: "lab", Instances: 2}}})
	under := func(change func(*calendar.Tx, *models.Booking) error) {
		must.OK(w, w.Calendar.Write(w.Context(), func(tx *calendar.Tx) error { return change(tx, must.Get(tx.BookingWithHolds(w.Context(), b.ID))) }))
	}
	moveTo := func(state, outcome models.State) {
		under(func(tx *calendar.Tx, b *models.Booking) error {
			return record.Move(w.Context(), tx, models.System(), b, lifecycle.Move{To: state, Outcome: outcome})
		})
	}
	moveTo(models.Starting, "")
	moveTo(models.Active, "")
	w.setClock(at(8) + 3)
	// Its holds begin anew in the very second in which it ends.
	under(func(tx *calendar.Tx, b *models.Booking) error {
		return record.ReleaseWorker(w.Context(), tx, b, b.Slots()[1])
	})
	moveTo(models.Ending, models.Done)
	equal(w, "its time", must.Get(w.Store.BookingWithHolds(w.Context(), b.ID)).Span, models.SpanOf(at(8)+3, 1))
}
