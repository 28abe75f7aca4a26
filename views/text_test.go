package views_test

import (
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func TestAProblemGivesItsTimesInTheViewersZone(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	now := models.TimeOf(time.Date(2027, time.March, 1, 8, 0, 0, 0, time.UTC))
	ctx := views.WithViewer(t.Context(), views.Viewer{Zone: zone, Now: now})
	for message, want := range map[string]string{
		"it runs from " + now.String() + " until " + now.Add(365*models.Day).String(): "It runs from Mon 1 Mar, 09:00 CET until Tue 29 Feb 2028, 09:00 CET.",
		`"2027-03-01T08:00:00Z" is not a length`:                                      `"2027-03-01T08:00:00Z" is not a length.`,
		"no 2027-13-01T08:00:00Z":                                                     "No 2027-13-01T08:00:00Z.",
	} {
		if got := views.ProblemText(ctx, message); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
