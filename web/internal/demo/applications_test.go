package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
	"github.com/berth-portal/berth/web/internal/demo/notepad"
)

func TestTheLabHasTheApplicationsThatAreInstalled(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	for _, step := range []struct{ program, want string }{
		{"root", "[estimate-pi, notepad, primes, read-data]"}, {"mpirun", "[estimate-pi, notepad, primes, read-data, mpi]"}, {"proofserv", "[estimate-pi, notepad, primes, read-data, mpi, proof, proof-lite]"},
	} {
		if err := os.WriteFile(filepath.Join(folder, step.program), nil, 0o700); err != nil {
			t.Fatal(err)
		}
		if got := withInstalled("applications: [estimate-pi]"); !strings.Contains(got, step.want+"\n") || !strings.Contains(got, folder) {
			t.Errorf("with %s: %s", step.program, got)
		}
	}
}

func TestTheMasterOfEstimatePiAddsUpAllItsWorkers(t *testing.T) {
	portal := apptest.Start(t, apptest.Options{Settings: app.Settings{Demo: true}, Federation: withInstalled(federation)})
	member := apptest.Client{Address: portal.Address + "/api/v1", Token: portal.Token("member@example.org")}
	var b struct {
		ID, State string
		Connect   map[string]string
	}
	call := func(method, path, body string) {
		if status, text := member.Call(t, method, path, body); status >= 300 || json.Unmarshal(text, &b) != nil {
			t.Fatalf("%d %s", status, text)
		}
	}
	await := func(state string) {
		apptest.Await(t, "it is "+state, func() bool { call(http.MethodGet, "/bookings/"+b.ID, ""); return b.State == state })
	}
	call(http.MethodPost, "/bookings", fmt.Sprintf(`{"start": %q, "duration": "2m", "application": "estimate-pi", "parts": [{"instances": 3}]}`, time.Now().Format(time.RFC3339)))
	await("active")
	apptest.Await(t, "the instructions show an estimate", func() bool {
		shown, _ := exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(b.Connect["shell"], " -f", "", 1)).Output()
		return strings.Contains(string(shown), "from 3 workers: pi is about 3.1")
	})
	call(http.MethodDelete, "/bookings/"+b.ID, "")
	await("done")
}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "notepad" {
		panic(notepad.Serve(context.Background(), os.Stdout))
	}
	m.Run()
}

func TestWhatIsSavedInTheNotepadIsAmongTheRunsFiles(t *testing.T) {
	portal := apptest.Start(t, apptest.Options{Settings: app.Settings{Demo: true}, Federation: withInstalled(federation)})
	member := apptest.Client{Address: portal.Address + "/api/v1", Token: portal.Token("member@example.org")}
	member.Call(t, http.MethodPost, "/bookings", `{"application": "notepad", "start": "`+time.Now().Format(time.RFC3339)+`", "duration": "5m", "parts": [{"instances": 1}]}`)
	var ticket struct{ URL string }
	apptest.Await(t, "it can be opened", func() bool {
		status, answer := member.Call(t, http.MethodPost, "/bookings/1/links/notepad", "")
		return status == http.StatusOK && json.Unmarshal(answer, &ticket) == nil
	})
	visitor := apptest.NewVisitor(t, portal.Address)
	visitor.Open(ticket.URL)
	if page := visitor.Ask(http.MethodPost, "/", "notes=<b>", "Content-Type", "application/x-www-form-urlencoded"); !strings.Contains(page.Text, "&lt;b&gt;</textarea>") {
		t.Error(page)
	}
	member.Call(t, http.MethodDelete, "/bookings/1", "")
	apptest.Await(t, "it is over", func() bool { return must.Get(portal.Store.BookingWithHolds(t.Context(), 1)).State.Final() })
	actor := must.Get(portal.Access.Authenticate(t.Context(), models.Token, member.Token))
	if _, notes := member.Call(t, http.MethodGet, "/bookings/1/files/notes.txt", ""); string(notes) != "<b>" || len(must.Get(portal.Files.LocalRuns(t.Context(), actor))) != 1 {
		t.Errorf("the notes are %q", notes)
	}
}
