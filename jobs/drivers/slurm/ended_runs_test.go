package slurm

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func TestReadingRuns(t *testing.T) {
	heading := strings.Join(runColumns(), "|") + "\n"
	runs := must.Get(readRuns(command{"sacct"}, heading+`8|ann|phys|20|23|26|3||n[1-2]|cpu=2,mem=2000M,node=2
8|ann|phys|26|23|40|14|7|n1|cpu=1,mem=1000M,node=1
9|ann|phys|26|None|40|0||None assigned|
`))
	if len(runs) != 2 || runs[0].Length != 3 || len(runs[0].Nodes) != 2 || runs[0].Reservation != "" {
		t.Fatalf("%+v", runs)
	}
	if resized := runs[1]; resized.Span != (models.Span{Start: 26, End: 40}) || resized.Length != 11 || resized.Reservation != "7" {
		t.Errorf("after resizing, and 3 s of suspension: %+v", resized)
	}
	for _, output := range []string{"", heading + "8|ann|phys|20\n", heading + "8|ann|phys|20|23|2027-01-01T00:00:00|3||n1|cpu=2\n", heading + "8|ann|phys|20|23|26|3||n1|cpu=x\n"} {
		if _, err := readRuns(command{"sacct"}, output); err == nil || !strings.Contains(err.Error(), "`sacct`") {
			t.Errorf("%q gives %v", output, err)
		}
	}
}
