//go:build bench

package bench

import (
	"fmt"
	"os"
	"testing"

	"github.com/berth-portal/berth/jobs/cbc"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/pure/replay"
)

func comparison(t *testing.T, log string, study models.Study, dataset string) replay.Comparison {
	testbed := must.Get(models.ParseTestbed(string(study), "32x1.6,32x1.3,32x1,32x0.7", "1Gb/s", dataset))
	file := must.Get(os.Open(trace(t, log)))
	defer func() { _ = file.Close() }()
	return replay.Comparison{Testbed: testbed, Jobs: must.Get(replay.Read(file, testbed.Hosts())).Jobs, Solver: cbc.Find()}
}

func showings(t *testing.T, c replay.Comparison) (all []models.StrategyResult) {
	for _, strategy := range c.Strategies() {
		all = append(all, must.Get(strategy.Try(t.Context(), func(int) {})))
	}
	return all
}

func reportJoint(t *testing.T, prefix, target string, all []models.StrategyResult) {
	for _, s := range all {
		measured := fmt.Sprintf("response %.0f s, wait %.0f s, longest %.0f h", s.Response, s.Wait, s.MaxWait/3600)
		if s.Baseline {
			report(t, prefix+s.Strategy, measured, "")
			continue
		}
		measured += fmt.Sprintf(", %.1f%% lower", 100*s.Gain(models.StudyJoint, all))
		if s.Asked > 0 {
			measured += fmt.Sprintf("; asked %d, answered %d, bettered %d", s.Asked, s.Answered, s.Bettered)
		}
		report(t, prefix+s.Strategy, measured, target)
	}
}

func TestJointAllocation(t *testing.T) {
	c := comparison(t, "KTH-SP2", models.StudyJoint, models.DefaultDataset)
	all := showings(t, c)
	reportJoint(t, "", "20% lower", all)

	// Nothing can beat giving each job the whole federation to itself.
	for i := range c.Jobs {
		c.Jobs[i].Submitted = models.Time(i) * models.Time(100*models.Day)
	}
	c.Solver = nil
	apart := c.Strategies()
	bound := must.Get(apart[len(apart)-1].Try(t.Context(), func(int) {}))
	report(t, "Each job alone", fmt.Sprintf("response %.0f s, wait %.0f s, %.1f%% lower", bound.Response, bound.Wait, 100*bound.Gain(models.StudyJoint, all)), "")
}

func TestJointOverloaded(t *testing.T) {
	reportJoint(t, "HPC2N: ", "no higher, and no longer a longest wait", showings(t, comparison(t, "HPC2N-3k", models.StudyJoint, models.DefaultDataset)))
}

func TestJointFilesAndClaiming(t *testing.T) {
	for _, study := range []models.Study{models.StudyFiles, models.StudyClaiming} {
		for _, dataset := range []string{"5GiB", "50GiB", "200GiB"} {
			all := showings(t, comparison(t, "KTH-SP2", study, dataset))
			for _, s := range all {
				measured := fmt.Sprintf("response %.0f s (%+.1f%%), ", s.Response, 100*(s.Response/all[0].Response-1))
				if study == models.StudyFiles {
					measured += fmt.Sprintf("moved %.0f TiB", s.Moved/float64(models.TiB))
				} else {
					measured += fmt.Sprintf("gained %.0f and wasted %.0f host-hours, %d of %d queued again, local wait %.0f s", s.Gained/3600, s.Wasted/3600, s.Requeued, s.Jobs, s.LocalWait)
				}
				report(t, s.Strategy+", "+dataset, measured, "")
			}
		}
	}
}
