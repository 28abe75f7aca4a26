package sessions_test

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

func TestOutputIsForThoseWhoMayChangeOrConnect(t *testing.T) {
	w := NewWorld(t, LendingSites, strings.Replace(SmallBudget, "[member@example.org]", "[member@example.org, colleague@example.org]", 1))
	req := AtSite("burst", 1, 10, 11)
	req.Application = "mpi"
	b := w.MustBook(req)
	must.OK(w, w.Store.SaveProcesses(w.Context(), []models.Process{{BookingID: b.ID, Output: "private"}}))
	expect := func(who, want string) {
		Equal(w, "the output for "+who, must.Get(w.Sessions().Processes(w.Context(), w.Actor(who+"@example.org"), b.ID))[0].Output, want)
	}
	expect("member", "private")
	expect("lead", "private")
	expect("colleague", "")
	for _, added := range []bool{true, false} {
		must.OK(w, w.Sessions().LetConnect(w.Context(), w.Member, b.ID, w.Actor("colleague@example.org").ID, added))
		expect("colleague", map[bool]string{true: "private"}[added])
	}
}
