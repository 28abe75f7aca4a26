package booking_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

func TestMPIRunsWithinOnePart(t *testing.T) {
	w := NewWorld(t, LendingSites)
	req := AtSite("burst", 1, 10, 11)
	req.Application = "mpi"
	w.MustBook(req)
	req.Parts = append(req.Parts, models.Part{Site: "burst", Instances: 1})
	defer w.Unchanged()()
	w.ExpectInvalid(w.TryBook(req), "application", "mpi runs within one part")
}

func TestAddedWorkersCountInAQuotaForAllOfTheSession(t *testing.T) {
	w := NewWorld(t, `
sites: [{name: lab, driver: local, local: {user: apps}, hosts: [{names: l1, cores: 8, memory: 1GiB}]}]
applications: [{name: pool, elastic: true, master: {run: master}, worker: {run: worker}}]`)
	limit := models.Quota{Level: models.CommunityQuota, Limits: models.Limits{Cores: new(19)}}
	must.OK(w, usage.New(w.Store, w.Calendar).SetQuota(w.Context(), models.System(), "physics", limit))
	w.MustBook(South(1, 9, 10))
	b := w.MustBook(models.Request{Start: At(9), Duration: 2 * models.Hour, Details: models.Details{Application: "pool"}, Parts: []models.Part{{Site: "lab", Instances: 2}}})
	w.Begin(b)
	w.SetClock(At(10.5))
	_, err := w.Resize(w.Context(), w.Member, b.ID, 4)
	Equal(w, "when it is short", ErrorAs[*models.Refusal](w, err).Shortages[0].Span, Between(9, 10))
	must.Get(w.Resize(w.Context(), w.Member, b.ID, 3))
}

func TestASessionThatIsOverBeforeItsStartPaysForOneSecond(t *testing.T) {
	w := NewWorld(t, `
sites: [{name: lab, driver: local, local: {user: apps}, hosts: [{names: l1, cores: 8, memory: 1GiB}]}]
applications: [{name: pool, elastic: true, startup: 5m, master: {run: master}, worker: {run: worker}}]`)
	b := w.MustBook(models.Request{Start: At(8), Duration: models.Hour, Details: models.Details{Application: "pool"}, Parts: []models.Part{{Site: "lab", Instances: 2}}})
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
	w.SetClock(At(8) + 3)
	// Its holds begin anew in the very second in which it ends.
	under(func(tx *calendar.Tx, b *models.Booking) error {
		return record.ReleaseWorker(w.Context(), tx, b, b.Slots()[1])
	})
	moveTo(models.Ending, models.Done)
	Equal(w, "its time", must.Get(w.Store.BookingWithHolds(w.Context(), b.ID)).Span, models.SpanOf(At(8)+3, 1))
}
