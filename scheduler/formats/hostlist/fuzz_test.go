package hostlist_test

import (
	"slices"
	"testing"

	"github.com/berth-portal/berth/scheduler/formats/hostlist"
)

func FuzzWhatIsExpandedCompressesToTheSameNames(f *testing.F) {
	for _, list := range []string{"r[1-2]n[08-10],login", "n[9-11,009] n9", "n[0-999999999]", "[1-3][0-1]", "a12345678901,a12345678902", "n[1", "n[2-1]"} {
		f.Add(list)
	}
	distinct := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	f.Fuzz(func(t *testing.T, list string) {
		const limit = 300
		names, err := hostlist.Expand(list, limit)
		if err != nil {
			return
		}
		short := hostlist.Compress(names)
		if again, err := hostlist.Expand(short, limit); err != nil || len(names) > limit || !slices.Equal(slices.Sorted(slices.Values(again)), distinct(names)) {
			t.Errorf("%q has %q, and %q has %q, %v", list, names, short, again, err)
		}
	})
}
