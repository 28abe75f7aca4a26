package cli_test

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/web/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"berth": func() { os.Exit(cli.Run(os.Args[1:])) }})
}

func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("BERTH_DATA", filepath.Join(env.WorkDir, "data"))
			env.Setenv("BERTH_LISTEN", "127.0.0.1:0")
			env.Setenv("TOMORROW", time.Now().AddDate(0, 0, 1).UTC().Format(time.RFC3339))
			deploy, err := filepath.Abs("../../../deploy")
			if err != nil {
				return err
			}
			env.Setenv("DEPLOY", deploy)
			return os.WriteFile(filepath.Join(env.WorkDir, "federation.yaml"), []byte(schedulertest.Federation), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"await": await, "await-metric": awaitMetric, "keep": keep, "http": request, "mode": mode, "misplace-credit": misplaceCredit,
		},
	})
}

// await FILE waits until the portal that prints to the file is ready, and sets $URL.
func await(ts *testscript.TestScript, _ bool, args []string) {
	listening := regexp.MustCompile(`listening on (\S+)\n`)
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		printed, _ := os.ReadFile(ts.MkAbs(args[0]))
		if match := listening.FindSubmatch(printed); match != nil {
			ts.Setenv("URL", string(match[1]))
			if strings.HasPrefix(send(ts, "GET", "/readyz", "", nil), "200") {
				return
			}
		}
	}
	ts.Fatalf("the portal did not become ready")
}

// http METHOD PATH BODY [HEADER:VALUE...] prints the status and the body of the portal's answer.
func request(ts *testscript.TestScript, _ bool, args []string) {
	_, err := io.WriteString(ts.Stdout(), send(ts, args[0], args[1], args[2], args[3:]))
	ts.Check(err)
}

func send(ts *testscript.TestScript, method, path, body string, headers []string) string {
	r, err := http.NewRequest(method, ts.Getenv("URL")+path, strings.NewReader(body)) //nolint:noctx // a script has no context
	ts.Check(err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ":")
		r.Header.Set(name, value)
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(r)
	ts.Check(err)
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	ts.Check(err)
	return response.Status + "\n" + string(answer)
}

// await-metric PATTERN scrapes $URL until a line matches, and prints that scrape.
func awaitMetric(ts *testscript.TestScript, _ bool, args []string) {
	wanted := regexp.MustCompile("(?m)" + args[0])
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if scraped := send(ts, "GET", "/metrics", "", nil); wanted.MatchString(scraped) {
			_, err := io.WriteString(ts.Stdout(), scraped)
			ts.Check(err)
			return
		}
	}
	ts.Fatalf("no metric came to match")
}

// keep NAME [PATTERN] puts what the last command printed in a variable, or what the pattern's group finds there.
func keep(ts *testscript.TestScript, _ bool, args []string) {
	text := strings.TrimSpace(ts.ReadFile("stdout"))
	if len(args) > 1 {
		found := regexp.MustCompile(args[1]).FindStringSubmatch(text)
		if found == nil {
			ts.Fatalf("nothing matches")
		}
		text = found[1]
	}
	ts.Setenv(args[0], text)
}

// mode FILE MODE compares a file's permissions.
func mode(ts *testscript.TestScript, _ bool, args []string) {
	info, err := os.Stat(ts.MkAbs(args[0]))
	ts.Check(err)
	if got := info.Mode().String(); got != args[1] {
		ts.Fatalf("%s has mode %s", args[0], got)
	}
}

// misplace-credit commits a credit of the first contract to no booking.
func misplaceCredit(ts *testscript.TestScript, _ bool, _ []string) {
	st, err := store.OpenSQLite(context.Background(), ts.MkAbs("data/berth.db"))
	ts.Check(err)
	ts.Check(st.Post(context.Background(), models.LedgerEntry{ContractID: 1, Kind: models.EntryCommit, Committed: models.Credit}))
	ts.Check(st.Close())
}
