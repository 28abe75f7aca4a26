package sessions

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// A core costs a credit a second. A session that is later than start_within fails, so that leaves room for a crowded machine.
const community = `
communities:
  - name: physics
    admins: [lead@example.org]
    members: [member@example.org, colleague@example.org]
    contracts: [{name: physics-silver, tier: silver, prices: {core_hour: 3600}, guarantees: {start_within: 3m, penalty: 10}}]
`

type portal struct {
	*testing.T
	*apptest.Running
}

type answer struct {
	ID, State, Reason, Cost string
	Start                   time.Time
	Connect                 map[string]string
	Links                   []string
	Workers                 struct{ Total, Ready int }
	Parts                   []struct {
		Site, Reservation string
		Hosts             []string
		ReadyAt           time.Time `json:"ready_at"`
	}
}

// start serves a federation whose local sites run as the test's own account. At the test's end the books must be right.
func start(t *testing.T, federation string) portal { return startWith(t, federation+community) }

func startWith(t *testing.T, federation string) portal {
	p := portal{t, apptest.Start(t, apptest.Options{Settings: app.Settings{Demo: true}, Federation: federation})}
	t.Cleanup(func() {
		rows, err := p.Store.AllRows(context.WithoutCancel(t.Context()))
		if err != nil {
			t.Fatal(err)
		}
		if report := audit.Check(rows, p.Calendar.Now()); len(report.Breaches) > 0 {
			t.Error(report.Breaches)
		}
	})
	return p
}

func (p portal) as(who string) apptest.Client {
	return apptest.Client{Address: p.Address + "/api/v1", Token: p.Token(who + "@example.org")}
}

func (p portal) actor(who string) models.Actor {
	person, err := p.Store.PersonHolding(p.Context(), who+"@example.org")
	if err != nil {
		p.Fatal(err)
	}
	actor, err := p.Store.Actor(p.Context(), person.ID)
	if err != nil {
		p.Fatal(err)
	}
	return actor
}

func (p portal) call(who, method, path, body string, want int, into any) string {
	p.Helper()
	status, text := p.as(who).Call(p.T, method, path, body)
	if status != want {
		p.Fatalf("%s %s: %d, want %d: %s", method, path, status, want, text)
	}
	if into != nil {
		if err := json.Unmarshal(text, into); err != nil {
			p.Fatal(err)
		}
	}
	return string(text)
}

// now is a request for ten minutes from now, with more fields.
func now(fields string) string {
	return fmt.Sprintf(`{"start": %q, "duration": "10m", %s}`, time.Now().Format(time.RFC3339), fields)
}

func (p portal) book(request string) (b answer) {
	p.Helper()
	p.call("member", http.MethodPost, "/bookings", request, http.StatusCreated, &b)
	return b
}

func (p portal) await(b answer, what string, condition func(answer) bool) answer {
	p.Helper()
	member := p.as("member")
	var text []byte
	defer func() {
		if p.Failed() {
			p.Logf("the booking was last seen as %s", text)
		}
	}()
	apptest.Await(p.T, what, func() bool {
		_, text = member.Call(p.T, http.MethodGet, "/bookings/"+b.ID, "")
		b = answer{ID: b.ID}
		if err := json.Unmarshal(text, &b); err != nil {
			p.Fatal(err)
		}
		if !condition(b) && (b.State == "failed" || b.State == "done") {
			p.Fatalf("it is %s (%s), before %s\n%s", b.State, b.Reason, what, p.output(b))
		}
		return condition(b)
	})
	return b
}

func (p portal) awaitState(b answer, state string) answer {
	p.Helper()
	return p.await(b, "it is "+state, func(b answer) bool { return b.State == state })
}

func (p portal) output(b answer) string {
	var processes struct{ Items []struct{ Output string } }
	p.call("member", http.MethodGet, "/bookings/"+b.ID+"/processes", "", http.StatusOK, &processes)
	var all strings.Builder
	for _, process := range processes.Items {
		all.WriteString(process.Output)
	}
	return all.String()
}

func (p portal) end(b answer) answer {
	p.Helper()
	p.call("member", http.MethodDelete, "/bookings/"+b.ID, "", http.StatusOK, nil)
	b = p.awaitState(b, "done")
	p.expectNoProcess(b)
	return b
}

// expectNoProcess asks the kernel.
func (p portal) expectNoProcess(b answer) {
	p.Helper()
	id, _ := models.ParseID(b.ID)
	stored, err := p.Store.BookingWithHolds(p.Context(), id)
	if err != nil {
		p.Fatal(err)
	}
	apptest.Await(p.T, "no process is left", func() bool {
		files, _ := filepath.Glob("/proc/[0-9]*/environ")
		return !slices.ContainsFunc(files, func(file string) bool {
			environment, _ := os.ReadFile(file)
			return bytes.Contains(environment, []byte("BERTH_BOOKING_UID="+stored.UID))
		})
	})
}
