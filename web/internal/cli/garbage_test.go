package cli

import "testing"

func TestOnlyALargeHeapIsKeptFromDoubling(t *testing.T) {
	for megabytes, want := range map[uint64]int{0: 100, 200: 100, 800: 25, 100_000: 10} {
		if got := growthPercent(megabytes << 20); got != want {
			t.Errorf("%d MiB may grow by %d%%, want %d%%", megabytes, got, want)
		}
	}
}
