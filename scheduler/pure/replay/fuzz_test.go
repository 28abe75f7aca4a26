package replay

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
)

func FuzzWorkloads(f *testing.F) {
	fuzzLogs(f, workload, zipped(workload), "; MaxProcs: 1e9\r"+swf(1, 1e12, 1e10, 1e9, -1, -1))
}

func FuzzAccounting(f *testing.F) {
	fuzzLogs(f, accounting, strings.ReplaceAll(accounting, "|", ","), "JobID Submit     Elapsed  NCPUS\n----- ---------- -------- -----\n1_2   1800000000 00:01:00 4\n")
}

// fuzzLogs holds every log that is read to being one that can be replayed.
func fuzzLogs(f *testing.F, seeds ...string) {
	for _, text := range seeds {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		log, err := Read(strings.NewReader(text), 0)
		if err != nil {
			return
		}
		for _, j := range log.Jobs {
			if j.Run <= 0 || j.Run > j.Estimate || j.Estimate > maxLength || j.Width < 1 || j.Width > log.Processors || j.Submitted < 0 || j.Submitted > maxTime {
				t.Fatalf("%+v is no job for %d processors", j, log.Processors)
			}
		}
		for i, start := range Starts(log.Jobs, log.Processors, models.EASY) {
			if start < log.Jobs[i].Submitted || start >= models.Forever {
				t.Fatalf("%+v starts at %d", log.Jobs[i], start)
			}
		}
	})
}
