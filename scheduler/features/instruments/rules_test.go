package instruments_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
)

func TestABookingKeepsToTheShortestLengthAndTheGrid(t *testing.T) {
	f := newFacility(t, "shortest: 1h, grid: 30m")
	f.ExpectInvalid(f.TryBook(microscope(9, 9.5)), "duration", "at least 1 h")
	refusal := f.Refusal(microscope(9.25, 10.25))
	f.says(refusal, "start every 30m")
	Equal(f.World, "the alternative's start", refusal.Alternatives[0].Start, At(9.5))
	Equal(f.World, "a flexible start", f.MustBook(InWindow(microscope(0, 1), 12.1, 18)).Start, At(12.5))

	b := f.MustBook(microscope(10, 12))
	f.says(f.TryAmend(b, models.Amendment{Start: new(At(14.25))}), "start every 30m")
	f.ExpectInvalid(f.TryAmend(b, models.Amendment{Duration: new(Hour / 2)}), "duration", "at least 1 h")

	f.SetClock(At(8.25))
	Equal(f.World, "the start of someone who finds it free", f.MustBook(microscope(8.25, 9.25)).Start, At(8.25))
}

func TestClosedDaysAreThoseOfTheSitesClocks(t *testing.T) {
	f := newFacility(t, "closed_days: [2027-03-02..2027-03-03]")
	f.MustBook(microscope(22, 23))
	refusal := f.Refusal(microscope(23, 24))
	f.says(refusal, "closed on 2027-03-02 to 2027-03-03")
	Equal(f.World, "the first start after them", f.MustBook(InWindow(microscope(0, 1), 23, 100)).Start, At(71))

	closed := must.Get(f.Calendar.Snapshot(f.Context())).Inventory.PoolNamed("microscope").Rules.ClosedDuring(Between(0, 168))
	if len(closed) != 1 || closed[0] != Between(23, 71) {
		t.Errorf("the shaded times are %v", closed)
	}
}

func TestQuestionsMustBeAnswered(t *testing.T) {
	f := newFacility(t, "questions: [Cost code, Sample (optional)]")
	req := microscope(9, 10)
	f.ExpectInvalid(f.TryBook(req), "answers.cost_code", "asks for “Cost code”")
	req.Answers = map[string]string{"cost_code": "A12", "colour": "red"}
	f.ExpectInvalid(f.TryBook(req), "answers.colour", "cost_code, sample")
	delete(req.Answers, "colour")
	b := f.MustBook(req)
	must.OK(t, f.TryAmend(b, models.Amendment{Start: new(At(11))}))
	Equal(f.World, "the answer after a move", f.Reread(b).Answers["cost_code"], "A12")
}

func TestBadRulesNameTheirKey(t *testing.T) {
	f := newFacility(t, "")
	for rules, fault := range map[string]string{
		"kind: instrument, site: north, grid: 7m":                         "grid",
		"kind: instrument, site: north, closed_days: [Easter]":            "closed_days",
		"kind: instrument, site: north, questions: [Sample, \"sample?\"]": "asked twice",
		"kind: licence, training: true":                                   "training",
	} {
		_, err := f.TryApply("pools: [{name: new, size: 1, " + rules + "}]")
		f.says(err, fault)
	}
}

func TestTheGridKeepsToTheClocksWhenTheyChange(t *testing.T) {
	rules := models.PoolRules{Grid: 2 * Hour, TimeZone: "Europe/Berlin"}
	const march28 = 27 * 24
	if next := rules.NextOnGrid(At(march28 + 0.5)); next != At(march28+2) {
		t.Errorf("after 01:30 comes %s, which is not 04:00", next)
	}
}
