package cli

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// mostGarbage is how far the heap may grow between collections. Go lets it double, which
// under a large calendar, whose memory is never garbage, would take gigabytes for nothing.
const mostGarbage = 200 << 20

// boundGarbage keeps to that until the context ends, unless the operator has set GOGC.
func boundGarbage(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for percent := 100; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		metrics.Read(live)
		if wanted := growthPercent(live[0].Value.Uint64()); wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
	}
}

// growthPercent is never under a tenth, at which collecting would take most of the time.
func growthPercent(live uint64) int { return int(max(10, 100*mostGarbage/max(live, mostGarbage))) }
