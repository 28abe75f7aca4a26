package replay

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/berth-portal/berth/models"
)

// compared has uplinks of 100 Mb/s, over which a dataset takes 100 s.
func compared(t *testing.T, study models.Study, sites string, jobs ...Job) map[string]models.StrategyResult {
	t.Helper()
	testbed, err := models.ParseTestbed(string(study), sites, "100Mb/s", "1250MB")
	if err != nil {
		t.Fatal(err)
	}
	showings := map[string]models.StrategyResult{}
	for _, s := range (Comparison{Testbed: testbed, Jobs: jobs}).Strategies() {
		if showings[s.Name], err = s.Try(t.Context(), func(int) {}); err != nil {
			t.Fatal(err)
		}
	}
	return showings
}

func logged(number, user int64, submitted models.Time, width int, run models.Seconds) Job {
	return Job{Number: number, User: user, Submitted: submitted, Width: width, Run: run, Estimate: run}
}

func expect(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 1e-6 {
		t.Errorf("%s is %g, want %g", what, got, want)
	}
}

func TestJointAllocationWeighsWhoGainsFromFastHosts(t *testing.T) {
	// Job 20 computes for half of its time, and job 4 for nine tenths. Neither talks.
	got := compared(t, models.StudyJoint, "2x2,3x1", logged(20, 1, 0, 2, 1000), logged(4, 2, 0, 2, 1000))
	expect(t, "on the fastest", got["joint selection, fewest-sites on fastest hosts"].Response, (750+1000)/2)
	expect(t, "jointly", got["joint, local search"].Response, (1000+550)/2)
}

func TestJobsOnAFullUplinkSlowEachOtherOnlyWhileBothRun(t *testing.T) {
	// Each computes for half of its time, and puts 100 Mb/s on its uplinks. Each is split, and they share one site.
	jobs := []Job{logged(10, 1, 0, 4, 1000), logged(30, 1, 100, 4, 200)}
	got := compared(t, models.StudyJoint, "3,3,3", jobs...)
	// The second takes 300 s at a stretch of 1.5, in which the first loses 100 s.
	expect(t, "one at a time", got["first come, fewest-sites"].Response, (1100+300)/2)
	// Joint allocation overloads no uplink, so the second waits.
	expect(t, "the joint wait", got["joint, local search"].MaxWait, 900)
}

func TestTheBaselinesOrders(t *testing.T) {
	// They all wait for the first, and at speed 1 run as logged.
	got := compared(t, models.StudyJoint, "2,2",
		logged(0, 1, 0, 4, 100), logged(4, 1, 0, 3, 300), logged(8, 1, 0, 4, 200), logged(12, 1, 0, 1, 400))
	for order, waits := range map[string]float64{
		"first come": 100 + 400 + 600, "shortest first": 100 + 300 + 300, "biggest first": 100 + 300 + 300, "first that fits": 100 + 100 + 500,
	} {
		expect(t, order, got[order+", worst-fit"].Wait, waits/4)
	}
}

func TestCloseToFilesSparesTheTransfer(t *testing.T) {
	// User 1's dataset is at the smaller site. The second job finds that full, and its data must come first.
	got := compared(t, models.StudyFiles, "8,2", logged(1, 1, 0, 2, 1000), logged(2, 1, 0, 2, 1000))
	expect(t, "close-to-files' wait", got["close-to-files"].Wait, (0+100)/2)
	expect(t, "close-to-files' bytes", got["close-to-files"].Moved, 1250e6)
	expect(t, "worst-fit's wait", got["worst-fit"].Wait, (100+200)/2)
}

func TestClaimingLateLeavesHostsToLocalUsers(t *testing.T) {
	// Job 1 needs site 0, and its data from site 1. Job 4 is a local user's at site 0.
	grid := logged(1, 1, 0, 4, 1000)
	for name, c := range map[string]struct {
		localRun                      models.Seconds
		wait, gained, wasted, requeue float64
	}{
		"the first try succeeds": {50, 100, 75, 25, 0},
		"the second does":        {80, 100, 94, 6, 0},
		// It is placed again at 510, and then claims half way.
		"none does": {500, 610, 100 + 50, 50, 1},
	} {
		got := compared(t, models.StudyClaiming, "4,1", grid, logged(4, 2, 10, 4, c.localRun))
		late, atOnce := got["incremental claiming"], got["claiming at once"]
		expect(t, name+": the wait", late.Wait, c.wait)
		expect(t, name+": gained", late.Gained, 4*c.gained)
		expect(t, name+": wasted", late.Wasted, 4*c.wasted)
		expect(t, name+": queued again", float64(late.Requeued), c.requeue)
		expect(t, name+": the local wait", late.LocalWait, 0)
		expect(t, name+": wasted at once", atOnce.Wasted, 4*100)
		expect(t, name+": the local wait at once", atOnce.LocalWait, 1090)
	}
}

func TestAPartThatMissesMovesToItsData(t *testing.T) {
	// Job 1 keeps job 3 from their data until 50, and a local user then takes the other site.
	got := compared(t, models.StudyClaiming, "2,2", logged(1, 1, 0, 2, 50), logged(3, 1, 0, 2, 1000), logged(4, 2, 10, 2, 5000))["incremental claiming"]
	expect(t, "the longest wait", got.MaxWait, 100)
	expect(t, "queued again", float64(got.Requeued), 0)
}

func TestEveryStrategyCompletesEveryJob(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	for range 10 {
		var jobs []Job
		for n := range int64(150) {
			j := logged(2*n+1, r.Int64N(5)-1, models.Time(r.IntN(20_000)), 1+r.IntN(1+r.IntN(60)), models.Seconds(1+r.IntN(2000)))
			j.Estimate += models.Seconds(r.IntN(2000))
			jobs = append(jobs, j)
		}
		for n := range int64(50) { // More at one moment than one selection takes.
			jobs = append(jobs, logged(1000+n, 1, 0, 1, 500))
		}
		for _, study := range []models.Study{models.StudyJoint, models.StudyFiles, models.StudyClaiming} {
			want := len(jobs)
			if study == models.StudyClaiming {
				want -= 25
			}
			for name, s := range compared(t, study, "20x1.6,25x0.7,15x1", jobs...) {
				if s.Jobs != want || s.Wait < 0 || s.Response <= s.Wait {
					t.Fatalf("%s: %+v", name, s)
				}
			}
		}
	}
}

func TestAStudyStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, study := range models.Studies() {
		testbed, _ := models.ParseTestbed(string(study), "1,1", "1Gb/s", "1GB")
		for _, s := range (Comparison{Testbed: testbed, Jobs: []Job{logged(1, 1, 0, 1, 1)}}).Strategies() {
			if _, err := s.Try(ctx, func(int) {}); !errors.Is(err, context.Canceled) {
				t.Errorf("%s: got %v", s.Name, err)
			}
		}
	}
}
