package local

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/site/sitetest"
)

// workOf launches a script on each of two hosts. Its processes can be told by $TRIAL.
func workOf(script string) site.Work {
	script = `export TRIAL="$(basename "$(dirname "$(readlink /proc/self/fd/3)")")"; ` + script
	return site.Work{
		Site: models.Site{Name: "lab"}, BookingID: 7, UID: rand.Text(),
		Slots:    []site.Slot{{Host: models.Host{Name: "l1"}}, {Rank: 1, Host: models.Host{Name: "l2"}}},
		Launches: []models.Launch{{Script: script}, {Rank: 1, Script: script}},
	}
}

// await polls, since real processes keep real time.
func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came to be that %s", what)
		}
	}
}

// sleepers counts the work's sleep processes by asking the kernel.
func sleepers(work site.Work) (n int) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		name, _ := os.ReadFile(folder + "/comm")
		environment, _ := os.ReadFile(folder + "/environ")
		if string(name) == "sleep\n" && bytes.Contains(environment, fmt.Appendf(nil, "TRIAL=%s-%d", work.UID, work.Part)) {
			n++
		}
	}
	return n
}

func testContract(t *testing.T, d Driver, work site.Work) {
	if _, err := os.Stat("/proc/self/environ"); err != nil {
		t.Skip("counting processes needs /proc")
	}
	sitetest.Run(t, sitetest.Subject{Open: func() site.Driver { return d }, Work: work, Running: sleepers, Starts: 4, Await: await})
}

func TestContract(t *testing.T) {
	testContract(t, Driver{Folder: t.TempDir(), AllowOwnAccount: true}, workOf("sleep 60 & sleep 60"))
}

// runUntil starts work, and gives the first observation that meets a condition.
func runUntil(t *testing.T, d Driver, work site.Work, condition func(models.Observation) bool) (seen models.Observation) {
	t.Helper()
	if err := d.Start(t.Context(), work); err != nil {
		t.Fatal(err)
	}
	await(t, "the work got that far", func() bool {
		var err error
		if seen, err = d.Observe(t.Context(), work); err != nil {
			t.Fatal(err)
		}
		return condition(seen)
	})
	return seen
}

func finished(seen models.Observation) bool {
	return seen.Ready && !slices.ContainsFunc(seen.Processes, func(p models.Process) bool { return p.Running })
}

func TestOutputReportAndExitCodeArePassedOn(t *testing.T) {
	t.Setenv("BERTH_DATABASE_URL", "secret")
	work := workOf(`printf '%s [%s] \377\000' "$BERTH_ADDRESS" "$BERTH_DATABASE_URL"; echo "berth: ready" >&3; echo oh >&2; sleep 60 & exit 3`)
	got := runUntil(t, Driver{Folder: t.TempDir(), AllowOwnAccount: true}, work, finished).Processes[1]
	if want := "127.0.0.1 [] \uFFFDoh\n"; got.Output != want || *got.ExitCode != 3 || got.Host != "l2" || got.Report != "berth: ready\n" {
		t.Fatalf("got %+v, want the output %q", got, want)
	}
	await(t, "what it left behind has gone", func() bool { return sleepers(work) == 0 })
}

func TestLaunchesWaitBeginAgainAndStopOneByOne(t *testing.T) {
	d, work := Driver{Folder: t.TempDir(), AllowOwnAccount: true}, workOf("sleep 60")
	expect := func(n int) {
		t.Helper()
		runUntil(t, d, work, func(models.Observation) bool { return sleepers(work) == n })
	}
	script := work.Launches[1].Script
	work.Launches[1].Script = ""
	expect(1)
	work.Launches[1].Script = script
	expect(2)
	work.Launches[1].Attempt, work.Launches[1].Script = 1, script+" & sleep 60"
	expect(3)
	work.Launches[1].Stop = true
	expect(1)
	if _, err := d.Stop(t.Context(), work); err != nil {
		t.Fatal(err)
	}
}

func TestOutputIsCutBackOnlyWhenItIsHuge(t *testing.T) {
	d, work := Driver{Folder: t.TempDir(), AllowOwnAccount: true}, workOf("yes | head -c 20000000; echo end")
	output, path := runUntil(t, d, work, finished).Processes[0].Output, d.processes(work)[0].outputPath()
	if size := must.Get(os.Stat(path)).Size(); len(output) > outputShown || !strings.HasSuffix(output, "y\nend\n") || size != 20000004 {
		t.Fatalf("%d bytes shown, %d stored", len(output), size)
	}
	must.OK(t, os.Truncate(path, outputKept+1))
	must.Get(d.Observe(t.Context(), work))
	if size := must.Get(os.Stat(path)).Size(); size != outputShown {
		t.Fatalf("%d bytes stored", size)
	}
}

func TestAProcessThatIgnoresThePoliteSignalIsKilled(t *testing.T) {
	d, work := Driver{Folder: t.TempDir(), AllowOwnAccount: true}, workOf(`trap "" TERM; pwd; sleep 60`)
	seen := runUntil(t, d, work, func(seen models.Observation) bool {
		return seen.Processes[0].Output != "" && seen.Processes[1].Output != ""
	})
	last, err := d.Stop(t.Context(), work)
	if err != nil || last.Present || last.Processes[0].Running || last.Processes[0].Output != seen.Processes[0].Output {
		t.Fatalf("%+v, %v", last, err)
	}
	await(t, "nothing is left", func() bool { return sleepers(work) == 0 })
	if _, err := os.Stat(lastLine(seen.Processes[0].Output)); err == nil {
		t.Error("its working folder is still there")
	}
}

func TestFailuresSayWhy(t *testing.T) {
	asRoot := workOf("true")
	asRoot.Site.Settings.Local.User = "root"
	for want, c := range map[string]struct {
		demo bool
		work site.Work
	}{
		"it was killed":                 {true, workOf("kill -s KILL 0")},
		"names no Unix account":         {false, workOf("true")},
		"is root's or the worker's own": {false, asRoot},
	} {
		d := Driver{Folder: t.TempDir(), AllowOwnAccount: c.demo}
		seen := runUntil(t, d, c.work, func(seen models.Observation) bool { return seen.Failure != "" || finished(seen) })
		if said := fmt.Sprint(seen.Failure, seen.Processes); !strings.Contains(said, want) {
			t.Errorf("got %q, want %q", said, want)
		}
		if last, err := d.Stop(t.Context(), c.work); err != nil || last.Present {
			t.Errorf("%s: stopping gave %+v, %v", want, last, err)
		}
	}
}
