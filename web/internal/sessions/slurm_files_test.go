//go:build full

package sessions

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func TestFilesAndLogsOnSlurm(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "")
	name := "files-" + rand.Text()
	folder := "/sites/cluster/files/" + name
	t.Cleanup(func() { _ = os.RemoveAll("/home/" + slurmtest.Member + "/" + name) })
	c.tryFolder(folder)
	c.expect(c.files("lead", http.MethodGet, "/sites/cluster/files", ""), http.StatusForbidden, "no login")

	c.expect(c.files("member", http.MethodPut, folder+"/-in put", "12345"), http.StatusCreated, "")
	c.expect(c.files("member", http.MethodPut, folder+"/tables/a", "a"), http.StatusCreated, "")
	expectIn(t, c.asMember("~/"+name, `stat -c %U ./-in*; mkfifo pipe; ln -s tables link; ln -s /root closed`), slurmtest.Member)
	c.expect(c.files("member", http.MethodGet, folder+"/pipe", ""), http.StatusConflict, "neither a file nor a folder")
	c.expect(c.files("member", http.MethodPut, folder+"/closed/x", "x"), http.StatusForbidden, "your login")
	c.expect(c.files("member", http.MethodGet, folder+"/link/a", ""), http.StatusOK, "a")
	c.expect(c.files("member", http.MethodDelete, folder+"/link", ""), http.StatusNoContent, "")

	script := must.Get(json.Marshal("#!/bin/bash\nseq 30000\nuntil [ -e go ]; do sleep 0.1; done\ncat ./-in* tables/a >result\necho changed >tables/a\necho the end >&2"))
	b := c.awaitState(c.book(now(fmt.Sprintf(`"script": %s, "inputs": ["%s/-in put", "%[2]s/tables/"], "parts": [{"instances": 1}]`, script, name))), "active")
	run := "/bookings/" + b.ID
	apptest.Await(t, "the log is whole while it runs", func() bool { return c.files("member", http.MethodGet, run+"/log", "").Text == numbers(30000) })
	c.expect(c.files("member", http.MethodPut, run+"/files/go", ""), http.StatusCreated, "")
	b = c.awaitState(b, "done")
	if log := c.files("member", http.MethodGet, run+"/log", ""); log.Text != numbers(30000)+"the end\n" {
		t.Errorf("the log has %d bytes, and ends with %q", len(log.Text), log.Text[max(0, len(log.Text)-100):])
	}
	expectIn(t, c.output(b), "the end")
	if got, want := c.names(run+"/files"), []string{"tables", "-in put", "berth-" + b.ID + ".log", "go", "result"}; !slices.Equal(got, want) {
		t.Errorf("the run has %q", got)
	}
	c.expect(c.files("member", http.MethodGet, run+"/files/result", ""), http.StatusOK, "12345a")
	if original := c.files("member", http.MethodGet, folder+"/tables/a", ""); original.Text != "a" {
		t.Errorf("the run changed its input's original to %q", original.Text)
	}

	plain := c.awaitState(c.book(now(`"script": "pwd", "parts": [{"instances": 1}]`)), "done")
	c.expect(c.files("member", http.MethodGet, "/bookings/"+plain.ID+"/log", ""), http.StatusOK, "/home/"+slurmtest.Member+"\n")
	c.expect(c.files("member", http.MethodGet, "/bookings/"+plain.ID+"/files", ""), http.StatusConflict, "no folder of its own")

	apptest.Await(t, "the cluster is seen to lack Jupyter", func() bool {
		_, text := c.as("member").Call(t, http.MethodPost, "/offers", now(`"application": "jupyter", "parts": [{"instances": 1}]`))
		return strings.Contains(string(text), "cluster has no jupyter-lab")
	})
}

func TestAnUploadThatFindsTheDiskFullLeavesNothing(t *testing.T) {
	t.Parallel()
	cluster := slurmtest.Start(t, 3)
	// No file that Berth's commands write can have more than 1 MiB.
	c := serveCluster(t, cluster, "", fmt.Sprintf(`command_prefix: [bash, -c, 'trap "" XFSZ; ulimit -f 1024; exec "$@"', bash, %s]`, cluster.Prefix))
	name := "full-" + rand.Text()
	t.Cleanup(func() { _ = os.RemoveAll("/home/" + slurmtest.Member + "/" + name) })
	file := "/sites/cluster/files/" + name + "/data"
	c.expect(c.files("member", http.MethodPut, file, "kept"), http.StatusCreated, "")
	c.expect(c.files("member", http.MethodPut, file, strings.Repeat("x", 1100<<10)), http.StatusConflict, "may be full")
	c.expect(c.files("member", http.MethodGet, file, ""), http.StatusOK, "kept")
	if got := c.names("/sites/cluster/files/" + name); !slices.Equal(got, []string{"data"}) {
		t.Errorf("the folder has %q", got)
	}
}
