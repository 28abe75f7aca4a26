package demo

import (
	"cmp"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/web/internal/app"
)

func TestTheDemoHasAPastAndAFutureAndKeepsHavingOne(t *testing.T) {
	var warnings strings.Builder
	// The weeks around this date take in a change of the clocks.
	clock := clockwork.NewFakeClockAt(time.Date(2027, time.March, 24, 13, 5, 7, 0, time.UTC))
	a, err := app.Open(t.Context(), app.Settings{Demo: true, Data: t.TempDir()}, clock, slog.New(slog.NewTextHandler(&warnings, &slog.HandlerOptions{Level: slog.LevelWarn})))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = a.Close() }()
	seed := func() map[models.State]int {
		t.Helper()
		if err := Seed(t.Context(), a); err != nil {
			t.Fatal(err)
		}
		bookings, err := a.Store.Bookings(t.Context(), models.BookingFilter{})
		if err != nil {
			t.Fatal(err)
		}
		counts := map[models.State]int{}
		for _, b := range bookings {
			counts[b.State]++
		}
		return counts
	}

	first := seed()
	if first[models.Done] < 40 || first[models.Confirmed] < 40 || first[models.Cancelled] == 0 || first[models.Failed] > 0 || warnings.Len() > 0 {
		t.Fatalf("%v\n%s", first, &warnings)
	}
	contract, err := a.Store.ContractNamed(t.Context(), "aerodynamics-silver")
	if err != nil {
		t.Fatal(err)
	}
	if breaches, err := a.Store.Breaches(t.Context(), contract.ID, 0, 10); err != nil || len(breaches) < 2 {
		t.Errorf("the late start and the outage made %d breaches: %v", len(breaches), err)
	}
	placed := map[string]string{}
	bookings, err := a.Store.Bookings(t.Context(), models.BookingFilter{})
	for _, b := range bookings {
		for _, in := range b.Inputs() {
			placed[b.Name] = "from " + cmp.Or(in.Source, "its own site")
		}
	}
	if placed["Wing scans, leading edge"] != "from its own site" || placed["Wing scans, trailing edge"] != "from south" {
		t.Errorf("the scans are read %v: %v", placed, err)
	}
	if !slices.ContainsFunc(bookings, func(b models.Booking) bool { return b.Queue != nil && b.Queue.Allocated != nil && len(b.Parts) > 1 }) {
		t.Error("joint allocation split nothing")
	}
	if !slices.ContainsFunc(bookings, func(b models.Booking) bool { return b.Unguaranteed() }) {
		t.Error("nothing is to be claimed")
	}
	if !slices.ContainsFunc(bookings, func(b models.Booking) bool { return b.IsBlock() && b.Contains(a.Calendar.Now()) }) {
		t.Error("no class is under way")
	}
	for _, missed := range []bool{false, true} {
		if !slices.ContainsFunc(bookings, func(b models.Booking) bool {
			return b.State == models.Done && b.CheckIn != nil && b.CheckIn.Missed == missed
		}) {
			t.Error("the microscope has no booking whose check-in was missed:", missed)
		}
	}
	ranAgain := func(b models.Booking) bool {
		return b.State == models.Done && b.Queue != nil && b.Queue.Preemptions == 1
	}
	if first[models.Preempted] != 1 || !slices.ContainsFunc(bookings, ranAgain) || first[models.Queued] != 3 {
		t.Errorf("the queue and its preemption are missing from %v", first)
	}
	if again := seed(); again[models.Confirmed] != first[models.Confirmed] {
		t.Errorf("starting again changed %v to %v", first, again)
	}
	clock.Advance(60 * 24 * time.Hour)
	if later := seed(); later[models.Confirmed] < first[models.Confirmed]+40 {
		t.Errorf("two months later there are only %v", later)
	}
}

func TestTheDemoIsWholeOnEveryDayOfTheWeek(t *testing.T) {
	for day := range 7 {
		now := time.Date(2027, time.January, 25+day, 3*day, 20, 0, 0, time.UTC)
		t.Run(now.Weekday().String(), func(t *testing.T) {
			t.Parallel()
			var warnings strings.Builder
			a, err := app.Open(t.Context(), app.Settings{Demo: true, Data: t.TempDir()}, clockwork.NewFakeClockAt(now), slog.New(slog.NewTextHandler(&warnings, &slog.HandlerOptions{Level: slog.LevelWarn})))
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = a.Close() }()
			if err := Seed(t.Context(), a); err != nil || warnings.Len() > 0 {
				t.Errorf("%v\n%s", err, &warnings)
			}
		})
	}
}
