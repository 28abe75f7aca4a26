package replay

import (
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

// TestStartsAreTheReferences compares with other simulators' schedules: NAME.POLICY.csv.gz beside NAME.swf.gz.
func TestStartsAreTheReferences(t *testing.T) {
	folder := cmp.Or(os.Getenv("TRACES"), "../../../../shared/data/traces")
	references, _ := filepath.Glob(filepath.Join(folder, "*.*.csv.gz"))
	if len(references) == 0 {
		t.Skipf("no reference schedules in %s: the logs are other people's, and not part of Berth; set TRACES to their folder", folder)
	}
	for _, path := range references {
		t.Run(filepath.Base(path), func(t *testing.T) {
			name, policy, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), ".csv.gz"), ".")
			log := must.Get(Read(open(t, filepath.Join(folder, name+".swf.gz")), 0))
			want := map[string]string{}
			for _, row := range must.Get(csv.NewReader(must.Get(gzip.NewReader(open(t, path)))).ReadAll())[1:] {
				want[row[0]] = row[1]
			}
			if len(log.Jobs) != len(want) {
				t.Fatalf("%d jobs, want %d", len(log.Jobs), len(want))
			}
			for i, start := range Starts(log.Jobs, log.Processors, models.Policy(policy)) {
				if job := strconv.FormatInt(log.Jobs[i].Number, 10); strconv.FormatInt(int64(start), 10) != want[job] {
					t.Fatalf("job %s starts at %d, want %s", job, start, want[job])
				}
			}
		})
	}
}

func open(t *testing.T, path string) *os.File {
	file := must.Get(os.Open(path))
	t.Cleanup(func() { _ = file.Close() })
	return file
}
