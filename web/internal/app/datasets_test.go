//go:build full

package app_test

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

type readingJSON struct {
	ID, State string
	Parts     []struct{ Site string }
	Data      []struct {
		State, Path string
		Moved       int
	}
}

// running reports whether any process names a text among its arguments.
func running(text string) bool {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	return slices.ContainsFunc(lines, func(path string) bool {
		line, _ := os.ReadFile(path)
		return bytes.Contains(line, []byte(text))
	})
}

func TestWithTheDataSiteFullRsyncBringsTheBytesFirst(t *testing.T) {
	in := apptest.Install(t, true)
	// The application runs as another account, which must be able to reach the copy.
	root, err := os.MkdirTemp("/tmp", "berth-data") //nolint:usetesting // The test's own folder is closed to others.
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	events := make([]byte, 4<<20)
	_, _ = rand.Read(events)
	must.OK(t, err)
	must.OK(t, os.Chmod(root, 0o755))
	must.OK(t, os.MkdirAll(root+"/annex/run-3", 0o755))
	must.OK(t, os.WriteFile(root+"/annex/run-3/events", events, 0o644))
	in.Admin(strings.ReplaceAll(`
sites:
  - {name: annex, driver: local, local: {user: nobody}, hosts: [{names: a1, cores: 1, memory: 1GiB}]}
  - name: lab
    driver: local
    local: {user: nobody}
    hosts: [{names: "l[1-4]", cores: 1, memory: 1GiB}]
    data:
      command_prefix: [sh, -c]
      transfer: [rsync, --archive, --delete, --partial, "--bwlimit={kib_per_second}", "{source}", "{target}"]
      folder: ROOT/lab
      space: 1GiB
pools: [{name: line, kind: link, between: [annex, lab], size: 8}]
datasets: [{name: run-3, size: 4MiB, erase: true, replicas: [{site: annex, path: ROOT/annex/run-3}]}]
applications: [{name: read, command: [sh, -c, 'echo "$BERTH_DATASET_RUN_3"; sha256sum <"$BERTH_DATASET_RUN_3/events"']}]
communities: [{name: physics, members: [member@example.org], contracts: [{name: physics-silver}]}]`, "ROOT", root), "apply", "-")
	c := apptest.Client{Address: in.Serve("--no-workers").Address, Token: in.Admin("", "token", "member@example.org")}
	worker := in.Worker()

	const part = `"parts": [{"hosts": 1, "datasets": ["run-3"]}]`
	if near := call[readingJSON](t, c, http.MethodPost, "/bookings", request(time.Now(), "1h", part)); near.Parts[0].Site != "annex" {
		t.Fatalf("with room at annex it went to %s", near.Parts[0].Site)
	}
	far := call[readingJSON](t, c, http.MethodPost, "/bookings", request(time.Now(), "10m", `"application": "read", `+part))
	if far.Parts[0].Site != "lab" {
		t.Fatalf("with annex full it went to %s", far.Parts[0].Site)
	}
	apptest.Await(t, "some of the bytes have arrived", func() bool {
		far = call[readingJSON](t, c, http.MethodGet, "/bookings/"+far.ID, "")
		return far.Data[0].Moved > 0
	})
	if far.State != "confirmed" || far.Data[0].State != "moving" || far.Data[0].Moved >= len(events) || !running(root+"/lab") {
		t.Fatalf("during the transfer it is %+v", far)
	}
	in.Admin("", "check")
	worker.Kill()
	apptest.Await(t, "the killed worker's rsync has stopped", func() bool { return !running(root + "/lab") })
	if files, _ := filepath.Glob(root + "/lab/*/run-3~partial/run-3/events"); len(files) == 1 {
		if partial, _ := os.ReadFile(files[0]); len(partial) == len(events) {
			t.Error("it ran on to its end, unwatched")
		}
	}
	in.Worker()
	awaitAll(t, c, 1, "done")

	processes := call[struct{ Items []struct{ Output string } }](t, c, http.MethodGet, "/bookings/"+far.ID+"/processes", "").Items
	if want := fmt.Sprintf("%s\n%x  -\n", far.Data[0].Path, sha256.Sum256(events)); len(processes) != 1 || processes[0].Output != want {
		t.Errorf("the application printed %q, want %q", processes, want)
	}
	apptest.Await(t, "the copy is erased", func() bool {
		left, _ := filepath.Glob(root + "/lab/*/*")
		return left == nil
	})
	in.Admin("", "check")
}
