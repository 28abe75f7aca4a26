//go:build bench

package bench

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/pure/replay"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// trace gives the path of a log of the Parallel Workloads Archive.
func trace(t *testing.T, name string) string {
	path := filepath.Join(cmp.Or(os.Getenv("TRACES"), "../../../../shared/data/traces"), name+".swf.gz")
	if _, err := os.Stat(path); err != nil {
		report(t, name, "skipped: set TRACES to the logs' folder", "")
		t.Skipf("the logs are other people's, and not part of Berth: %v", err)
	}
	return path
}

func TestReplay(t *testing.T) {
	trace(t, "KTH-SP2")
	in := apptest.Install(t, false)
	for _, c := range []struct {
		log, policy, target string
		runs                int
	}{
		{"KTH-SP2", "easy", "0.09 s", 9}, {"KTH-SP2", "adaptive", "0.3 s", 9}, {"KTH-SP2", "conservative", "0.35 s", 9}, {"CEA-Curie", "easy", "5 s, 500 MB", 3},
	} {
		var wall, cpu timings
		args := []string{"replay", trace(t, c.log), "--policy", c.policy, "--json"}
		for range c.runs {
			cmd := in.Command(args...)
			wall.time(func() { must.Get(cmd.Output()) })
			cpu = append(cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		}
		report(t, c.log+" with "+c.policy, fmt.Sprintf("%v, CPU %v, %d MB", wall.percentile(50), cpu.percentile(50), peakOf(t, in.Command(args...))/1e6), c.target)
	}
}

// peakOf gives a command's most memory in bytes. GNU time starts it, since a child of this process would inherit its peak.
func peakOf(t *testing.T, cmd *exec.Cmd) (bytes int) {
	figure := filepath.Join(t.TempDir(), "peak")
	must.Get(exec.CommandContext(t.Context(), "time", append([]string{"-f", "%M", "-o", figure}, cmd.Args...)...).Output())
	must.Get(fmt.Sscan(string(must.Get(os.ReadFile(figure))), &bytes))
	return bytes * 1024
}

// sample is some jobs of a log, arriving so many times as fast as they did.
type sample struct {
	log      string
	from, to int
	load     float64
}

func TestAdaptiveAgainstEASY(t *testing.T) {
	const end = math.MaxInt
	compare(t, "as logged", []sample{{"KTH-SP2", 0, end, 1}, {"HPC2N-3k", 0, end, 1}, {"MetaCentrum.raw", 0, end, 1}, {"CEA-Curie", 0, end, 1}, {"RICC.raw", 0, end, 1}})
	compare(t, "at higher loads", []sample{
		{"KTH-SP2", 0, end, 1.2}, {"KTH-SP2", 0, end, 1.35}, {"HPC2N-3k", 0, end, 1.8}, {"HPC2N-3k", 0, end, 2.6}, {"NASA-iPSC.raw", 0, end, 1.6}, {"NASA-iPSC.raw", 0, end, 1.9},
	})
}

func compare(t *testing.T, kind string, samples []sample) {
	var logarithms float64
	for _, s := range samples {
		file := must.Get(os.Open(trace(t, s.log)))
		log := must.Get(replay.Read(file, 0))
		_ = file.Close()
		jobs := slices.Clone(log.Jobs[s.from:min(s.to, len(log.Jobs))])
		for i := range jobs {
			jobs[i].Submitted = models.Time(float64(jobs[i].Submitted) / s.load)
		}
		under := func(policy models.Policy) models.Measures {
			return replay.Measure(jobs, replay.Starts(jobs, log.Processors, policy), log.Processors)
		}
		ours, easy := under(models.Adaptive), under(models.EASY)
		logarithms += math.Log(ours.MeanSlowdown / easy.MeanSlowdown)
		report(t, fmt.Sprintf("%s, %d jobs from %d, load %v", s.log, len(jobs), s.from, s.load),
			fmt.Sprintf("slowdown %.2f, mean wait %.2f, longest %.2f of %.0f h", ours.MeanSlowdown/easy.MeanSlowdown, ours.MeanWait/easy.MeanWait,
				float64(ours.MaxWait)/float64(easy.MaxWait), easy.MaxWait.Duration().Hours()), "mean wait 1, longest 1.5")
	}
	report(t, "Geometric mean, "+kind, fmt.Sprintf("slowdown %.2f", math.Exp(logarithms/float64(len(samples)))), "0.40")
}
