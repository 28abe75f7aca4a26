package hostlist_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/scheduler/formats/hostlist"
)

func TestARangeWithoutBracketsIsDoubted(t *testing.T) {
	for names, want := range map[string]string{
		"c01-c08 login":                     "c01-c08",
		"c01-08 c09-16":                     "c01-08 c09-16",
		"gpu-node1-gpu-node4 n1..4":         "gpu-node1-gpu-node4 n1..4",
		"r01-02 r01-03":                     "",
		"r01-02 r02-01":                     "",
		"compute-0-1 ip-10-0-0-12 rack1-n2": "",
		"c08-c01 n01":                       "",
	} {
		if got := slices.Sorted(maps.Keys(hostlist.Doubts(strings.Fields(names)))); strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", names, got, want)
		}
	}
}
