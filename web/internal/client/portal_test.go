package client_test

import (
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
	"github.com/berth-portal/berth/web/internal/cli"
)

// TestMain puts berth on the PATH.
func TestMain(m *testing.M) {
	apptest.ServeEchoIfAsked()
	testscript.Main(m, map[string]func(){"berth": func() { os.Exit(cli.Run(os.Args[1:])) }})
}

const publicURL = "https://berth.example.org"

//go:embed testdata/federation.yaml
var federation string

// shiftedClock runs as the real one does, from another day.
type shiftedClock struct {
	clockwork.Clock
	by time.Duration
}

func (c shiftedClock) Now() time.Time                  { return c.Clock.Now().Add(c.by) }
func (c shiftedClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }
func (c shiftedClock) Until(t time.Time) time.Duration { return t.Sub(c.Now()) }

// desk is a member's shell, in a folder of its own, with a real portal behind a proxy.
type desk struct {
	t               *testing.T
	folder, address string
	// toLose is how many more answers to POST requests the proxy loses, after the portal has given them.
	toLose atomic.Int32
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	d := &desk{t: t, folder: t.TempDir()}
	clock := shiftedClock{clockwork.NewRealClock(), time.Until(time.Date(2027, time.March, 1, 8, 0, 0, 0, time.UTC))}
	portal := apptest.Start(t, apptest.Options{Clock: clock, Federation: schedulertest.Federation, Settings: app.Settings{PublicURL: publicURL}})
	more := strings.Replace(federation, "IMAGE", d.write("disk.img", string(diskstest.Raw("solver", 1<<20))), 1)
	if _, err := portal.Federation.Apply(t.Context(), models.System(), "federation.yaml", strings.NewReader(more)); err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: strings.TrimPrefix(portal.Address, "http://")})
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ModifyResponse = func(r *http.Response) error {
		r.Header.Set("Date", clock.Now().UTC().Format(http.TimeFormat))
		if r.Request.Method == http.MethodPost && d.toLose.Add(-1) >= 0 {
			return errors.New("lost")
		}
		return nil
	}
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)
	d.address = front.URL
	d.write("token.txt", portal.Token("member@example.org")+"\n")
	d.write("lead.txt", portal.Token("lead@example.org"))
	d.write("operator.txt", portal.Token("operator@example.org"))
	d.write("other.txt", portal.Token("other@example.org"))
	d.write("job.sh", "srun ./solve\n")
	return d
}

func (d *desk) write(name, content string) string {
	path := filepath.Join(d.folder, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		d.t.Fatal(err)
	}
	return path
}

// follow runs the commands of a transcript in one shell, and compares what each prints, where … stands for
// any text in a line or, alone, for any lines. A command may fail only if the next one looks at its exit code.
func (d *desk) follow(transcript string) {
	d.t.Helper()
	const separator = "\n@@ "
	steps := strings.Split("\n"+strings.TrimSpace(transcript), "\n$ ")[1:]
	var script strings.Builder
	for _, step := range steps {
		command, _, _ := strings.Cut(step, "\n")
		fmt.Fprintf(&script, "%s\ncode=$?; printf '%s%%s\\n' $code; (exit $code)\n", strings.ReplaceAll(command, publicURL, d.address), separator)
	}
	shell := exec.CommandContext(d.t.Context(), "sh", "-c", script.String())
	shell.Dir, shell.Env = d.folder, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.folder, "XDG_CONFIG_HOME=" + d.folder, "TZ=Europe/Berlin"}
	printed, _ := shell.CombinedOutput() // Each command's exit code is judged below.
	rest := strings.ReplaceAll(string(printed), d.address, publicURL)
	for i, step := range steps {
		command, want, _ := strings.Cut(step+"\n", "\n")
		got, after, _ := strings.Cut(rest, separator)
		var code string
		code, rest, _ = strings.Cut(after, "\n")
		pattern := strings.ReplaceAll(regexp.MustCompile(`(?m)^…\n`).ReplaceAllString(regexp.QuoteMeta(want), "(.*\n)*"), "…", ".*")
		expected := code == "0" || i+1 < len(steps) && strings.HasPrefix(steps[i+1], "echo $?")
		if !expected || !regexp.MustCompile("^"+pattern+"$").MatchString(got) {
			d.t.Errorf("$ %s\nexited with %s, and printed\n%swant\n%s", command, code, got, want)
		}
	}
}
