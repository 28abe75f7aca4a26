//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/berth-portal/berth/models/must"
)

// cpuTime gives what all of a process's threads have used so far.
func cpuTime(process int) (sum time.Duration) {
	for _, file := range must.Get(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", process))) {
		var used int64
		must.Get(fmt.Sscan(string(must.Get(os.ReadFile(file))), &used))
		sum += time.Duration(used)
	}
	return sum
}

// megabytes reads one of the sizes in a process's status, such as VmRSS.
func megabytes(process int, field string) int {
	_, rest, _ := strings.Cut(string(must.Get(os.ReadFile(fmt.Sprintf("/proc/%d/status", process)))), field+":")
	var kibibytes int
	must.Get(fmt.Sscan(rest, &kibibytes))
	return kibibytes * 1024 / 1e6
}

func peakMemory(process int) string { return fmt.Sprintf("%d MB", megabytes(process, "VmHWM")) }

// resetPeakMemory makes a process's peak what it uses now.
func resetPeakMemory(process int) {
	must.Do(os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", process), []byte("5"), 0))
}
