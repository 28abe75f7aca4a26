package simulation

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"text/tabwriter"
)

var (
	firstSeed  = flag.Uint64("seed", 1, "the first seed")
	seeds      = flag.Uint64("seeds", 4, "how many seeds to run; one alone is not expected to do everything")
	operations = flag.Int("operations", 1200, "how many operations each seed has before it winds down")
	auditEvery = flag.Int("audit-every", 250, "the operations from one audit to the next")
	story      = flag.Int("story", 30, "how many of its last lines a run that fails prints")
)

const spareSeeds = 8

func TestPromises(t *testing.T) {
	// An interrupt ends a long run after the present seed, with what it has counted so far.
	running, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	defer stop()
	total := newTally()
	// Any change to Berth makes other runs of the same seeds, so a few more may be needed for everything to happen.
	unmet := func() bool { return *seeds > 1 && !t.Failed() && total.missing() != nil }
	for seed := *firstSeed; running.Err() == nil && (seed < *firstSeed+*seeds || unmet() && seed < *firstSeed+*seeds+spareSeeds); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { simulate(t, seed, *operations, total) })
	}
	t.Log("\n" + total.String())
	if unmet() {
		t.Errorf("these never happened, so nothing is known of them: %s", strings.Join(total.missing(), "; "))
	}
}

func TestASeedDecidesTheRun(t *testing.T) {
	first, again := simulate(t, *firstSeed, *operations/4, newTally()), simulate(t, *firstSeed, *operations/4, newTally())
	for i := range min(len(first), len(again)) {
		if first[i].String() != again[i].String() {
			t.Fatalf("line %d differs:\n%s\n%s", i, first[i], again[i])
		}
	}
	if len(first) != len(again) {
		t.Fatalf("one run has %d lines, and the other %d", len(first), len(again))
	}
}

// simulate gives the run's story. The bubble lets it wait until every goroutine of a step is at a site.
func simulate(t *testing.T, seed uint64, operations int, total *tally) (lines []line) {
	cryptotest.SetGlobalRandom(t, seed)
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, seed, total)
		w.run(operations)
		lines = w.lines
		if w.failure == "" {
			return
		}
		var text strings.Builder
		for _, l := range lines[max(0, len(lines)-*story):] {
			fmt.Fprintln(&text, l)
		}
		t.Errorf("\n%s\nseed %d broke a promise: %s\nrepeat it with: go test ./web/internal/simulation -run Promises -seed %d -seeds 1 -operations %d -audit-every %d",
			&text, seed, w.failure, seed, operations, *auditEvery)
	})
	return lines
}

// tally counts what the runs have done.
type tally struct {
	accepted, refused map[string]int
	// outcomes are what Berth did by itself.
	outcomes map[string]int
}

func newTally() *tally { return &tally{map[string]int{}, map[string]int{}, map[string]int{}} }

func (t *tally) missing() (names []string) {
	for _, name := range slices.Concat(namesOf(kinds()), deliveries) {
		if t.accepted[name] == 0 {
			names = append(names, name)
		}
	}
	for _, o := range outcomes {
		if t.outcomes[o.name] == 0 && !o.rare {
			names = append(names, o.name)
		}
	}
	return names
}

func (t *tally) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	all := 0
	for _, group := range []struct {
		name  string
		kinds []string
	}{{"requests", namesOf(requests())}, {"events", namesOf(events())}, {"steps", deliveries}} {
		var accepted, refused int
		_, _ = fmt.Fprintf(table, "%s\taccepted\trefused\n", group.name)
		for _, name := range group.kinds {
			accepted, refused = accepted+t.accepted[name], refused+t.refused[name]
			_, _ = fmt.Fprintf(table, "  %s\t%d\t%d\n", name, t.accepted[name], t.refused[name])
		}
		_, _ = fmt.Fprintf(table, "  all %s\t%d\t%d\n", group.name, accepted, refused)
		all += accepted + refused
	}
	_, _ = fmt.Fprintf(table, "all operations\t%d\t\noutcomes\t\t\n", all)
	for _, name := range slices.Sorted(maps.Keys(t.outcomes)) {
		_, _ = fmt.Fprintf(table, "  %s\t%d\t\n", name, t.outcomes[name])
	}
	_ = table.Flush()
	return text.String()
}
