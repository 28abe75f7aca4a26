package manual_test

import (
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// A probe brings n of something: things, characters, bytes or seconds.
type probe struct {
	try func(w *world, n int) error
	// costly ones are tried only past their limit, where the message still shows what that is.
	costly bool
}

var (
	limitRow = regexp.MustCompile(`(?m)^\| (.*) \| ([0-9,]+) ?(\w*) \|$`)
	number   = regexp.MustCompile(`[0-9]+`)
	units    = map[string]int{"": 1, "days": int(models.Day), "KiB": 1 << 10, "MiB": 1 << 20, "TiB": 1 << 40}
)

func TestEachLimitIsWhereTheManualSays(t *testing.T) {
	probes := map[string]probe{}
	for _, some := range []map[string]probe{bookingProbes, personProbes, federationProbes, fileProbes, teachingProbes} {
		maps.Copy(probes, some)
	}
	for _, row := range limitRow.FindAllStringSubmatch(read(root+"/docs/limits.md"), -1) {
		what, digits := row[1], strings.ReplaceAll(row[2], ",", "")
		p, known := probes[what]
		delete(probes, what)
		if !known {
			t.Errorf("nothing tries %q", what)
			continue
		}
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			limit := must.Get(strconv.Atoi(digits)) * units[row[3]]
			named := regexp.MustCompile(`(^|[ (])` + digits + ` ?` + row[3] + `\b`)
			refusal := func(n int) string { return strings.ReplaceAll(fmt.Sprint(p.try(newWorld(t), n)), ",0", "0") }
			past := refusal(limit + 1)
			if !named.MatchString(past) {
				t.Errorf("just past %s: %.300s", digits, past)
			}
			if p.costly {
				return
			}
			// It may be refused for something else, as a part of a million hosts is.
			if got := refusal(limit); number.ReplaceAllString(got, "") == number.ReplaceAllString(past, "") {
				t.Errorf("at %s: %.300s", digits, got)
			}
		})
	}
	for what := range probes {
		t.Errorf("the manual has no %q", what)
	}
}

type world struct {
	*apptest.Running
	t      *testing.T
	member models.Actor
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, Running: apptest.Start(t, apptest.Options{
		Settings: app.Settings{ImageSources: "https://images.example.org/"}, Federation: schedulertest.Federation, NoWorkers: true,
		Clock: clockwork.NewFakeClockAt(time.Date(2027, time.March, 1, 8, 0, 0, 0, time.UTC)),
	})}
	w.member = w.actor("member@example.org")
	return w
}

func (w *world) actor(email string) models.Actor {
	return must.Get(w.Store.Actor(w.t.Context(), must.Get(w.Store.PersonByEmail(w.t.Context(), email)).ID))
}

func text(n int) string { return strings.Repeat("a", n) }

// numbered gives n different texts, from a format with a number in it.
func numbered(format string, n int) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprintf(format, i)
	}
	return texts
}

// times does something n times, and stops at an error.
func times(n int, do func(i int) error) (err error) {
	for i := 0; i < n && err == nil; i++ {
		err = do(i)
	}
	return err
}
