package coalloc

import (
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
)

func TestTriesCloseInOnTheStart(t *testing.T) {
	for _, c := range []struct {
		failures int
		start    models.Time
		want     []models.Time
	}{
		{0, 1064, []models.Time{1048, 1060, 1063, 1064}},
		{1, 1008, []models.Time{1004, 1006, 1007, 1008}},
		{2, 1004, []models.Time{1001, 1002, 1003, 1004}},
		{3, 1064, []models.Time{1000, 1064}},
		{9, 1064, []models.Time{1000, 1064}},
		{0, 1000, []models.Time{1000}},
	} {
		table := Timetable{Placed: 1000, Start: c.start, Lateness: LatenessAfter(c.failures)}
		var tries []models.Time
		for at, ok := table.First(), true; ok; at, ok = table.Next(at) {
			tries = append(tries, at)
		}
		if !slices.Equal(tries, c.want) {
			t.Errorf("after %d failures, for a start at %d: tries at %d, want %d", c.failures, c.start, tries, c.want)
		}
	}
}

func TestAClaimDividesTheTransferIntoGainedAndWasted(t *testing.T) {
	table := Timetable{Placed: 1000, Start: 1100, Lateness: firstLateness}
	for claimed, want := range map[models.Time][2]models.Seconds{1075: {75, 25}, 1000: {0, 100}, 1103: {100, 0}} {
		if gained, wasted := table.Account(claimed); [2]models.Seconds{gained, wasted} != want {
			t.Errorf("claimed at %d: gained %d and wasted %d, want %d", claimed, gained, wasted, want)
		}
	}
	if !table.CanMove(1075, 25) || table.CanMove(1075, 26) {
		t.Error("a part may move only if its data arrives by the start")
	}
}
