//go:build bench

package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/berth-portal/berth/web/internal/apptest"
)

var table = tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)

func TestMain(m *testing.M) {
	apptest.ServeEchoIfAsked()
	_, _ = fmt.Fprintln(table, "Benchmark\tWhat\tMeasured\tTarget")
	code := m.Run()
	fmt.Println()
	_ = table.Flush()
	os.Exit(code)
}

// report adds a figure to the table, under the benchmark's name. It also prints it at once,
// so that a run that is stopped has not been for nothing.
func report(t *testing.T, what, measured, target string) {
	name, _, _ := strings.Cut(strings.TrimPrefix(t.Name(), "Test"), "/")
	fmt.Printf("    %s: %s\n", what, measured)
	_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", name, what, measured, target)
}

type timings []time.Duration

func (ts *timings) time(work func()) {
	began := time.Now()
	work()
	*ts = append(*ts, time.Since(began))
}

func (ts timings) mean() time.Duration {
	var sum time.Duration
	for _, t := range ts {
		sum += t
	}
	return rounded(sum / time.Duration(len(ts)))
}

func (ts timings) percentile(p int) time.Duration {
	return rounded(slices.Sorted(slices.Values(ts))[(len(ts)-1)*p/100])
}

// rounded keeps three digits.
func rounded(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

// onBoth runs a measurement on each database.
func onBoth(t *testing.T, measure func(t *testing.T, database string, shared bool)) {
	t.Run("SQLite", func(t *testing.T) { measure(t, "SQLite", false) })
	t.Run("PostgreSQL", func(t *testing.T) { measure(t, "PostgreSQL", true) })
}

// federation has one site of equal hosts, and some communities that each have ten members and a budget.
func federation(hosts, communities int) string {
	text := fmt.Sprintf("sites:\n  - {name: big, driver: manual, hosts: [{names: 'n[1-%d]', cores: 32, memory: 128GiB}]}\ncommunities:\n", hosts)
	for c := range communities {
		text += fmt.Sprintf("  - name: c%d\n    contracts: [{name: c%d-silver, tier: silver, default: true, budget: 100000000000, prices: {core_hour: 1}}]\n    members:\n", c, c)
		for m := range 10 {
			text += "      - " + member(10*c+m) + "\n"
		}
	}
	return text
}

func member(i int) string { return fmt.Sprintf("member%d@example.org", i) }
