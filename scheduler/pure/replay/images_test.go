package replay_test

import (
	"fmt"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/replay"
)

// Six users take the whole machine in turn, each at their own hour of every day. That is the worst case for caches of five.
func TestForecastsLearnADailyRound(t *testing.T) {
	c := replay.Comparison{Processors: 35, Testbed: &models.Testbed{Study: models.StudyImages, Sites: []models.ModelSite{{Hosts: 35}}, Uplink: 1000, Dataset: 2e9}}
	for n := range int64(60) {
		at := models.Time(n/6)*models.Time(models.Day) + models.Time(n%6*4)*models.Time(models.Hour)
		c.Jobs = append(c.Jobs, replay.Job{Number: n, User: n % 6, Submitted: at, Run: 60, Estimate: 60, Width: 35})
	}
	var got []string
	for _, strategy := range c.Strategies()[:2] {
		s, err := strategy.Try(t.Context(), func(int) {})
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprintf("%s: %d without a wait, the longest %.0f s", s.Strategy, s.Unhindered, s.MaxWait))
	}
	// It takes three days to make a habit.
	if want := "[caches: 0 without a wait, the longest 560 s caches and forecasts: 42 without a wait, the longest 560 s]"; fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
}
