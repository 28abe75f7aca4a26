package booking_test

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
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
	w.ok(w.Store.SaveProcesses(w.Context(), []models.Process{{BookingID: b.ID, Output: "private"}}))
	expect := func(who, want string) {
		equal(w, "the output for "+who, must(w.Processes(w.Context(), w.Actor(who+"@example.org"), b.ID))[0].Output, want)
	}
	expect("member", "private")
	expect("lead", "private")
	expect("colleague", "")
	for _, added := range []bool{true, false} {
		w.ok(w.Share(w.Context(), w.member, b.ID, w.Actor("colleague@example.org").ID, added))
		expect("colleague", map[bool]string{true: "private"}[added])
	}
}
