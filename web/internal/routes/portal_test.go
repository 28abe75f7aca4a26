package routes_test

import (
	"database/sql"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
	"github.com/berth-portal/berth/web/internal/demo"
)

// portal is the demo, which can be put back as it was before the walk.
type portal struct {
	t       *testing.T
	clock   *clockwork.FakeClock
	options apptest.Options
	running *apptest.Running
	logins  map[string]string
	tokens  map[string]string
	// subjects fill in the routes' parameters.
	subjects *strings.Replacer

	saved   []byte
	db      *sql.DB
	version int
}

func startPortal(t *testing.T) *portal {
	clock := clockwork.NewFakeClockAt(time.Date(2027, 3, 1, 8, 0, 0, 0, time.UTC))
	p := &portal{t: t, clock: clock, logins: map[string]string{}, tokens: map[string]string{}}
	p.options = apptest.Options{Settings: app.Settings{Demo: true, Data: t.TempDir(), ImageSources: "https://images.example.org/"}, Clock: clock, NoWorkers: true}
	p.start()
	return p
}

func (p *portal) signIn(role string) {
	identity := models.Identity{Issuer: "https://id.example.org", Subject: role, VerifiedEmail: role + "@example.org"}
	p.logins[role] = must.Get(p.running.Access.SignIn(p.t.Context(), identity)).Secret
	p.tokens[role] = p.running.Token(identity.VerifiedEmail)
}

// newEmptyPortal has only what a federation file gives it, and its operator signed in.
func newEmptyPortal(t *testing.T, file string) *portal {
	p := startPortal(t)
	t.Cleanup(p.stop)
	must.Get(p.apply(file, federation.ApplyOptions{}))
	p.signIn("operator")
	return p
}

func newPortal(t *testing.T) *portal {
	p := startPortal(t)
	if err := demo.Seed(t.Context(), p.running.App); err != nil {
		t.Fatal(err)
	}
	for _, role := range roles[1:] {
		p.signIn(role)
	}
	p.addSubjects()
	for _, role := range roles {
		// These record that a credential was used and notices were read, and make the person's feed.
		p.ask(role, http.MethodGet, "/notices", "")
		p.ask(role, http.MethodGet, "/api/v1/me", "")
	}
	p.subjects = p.findSubjects()
	p.stop()
	p.saved = must.Get(os.ReadFile(p.database()))
	p.start()
	t.Cleanup(func() { p.stop() })
	return p
}

func (p *portal) database() string { return filepath.Join(p.options.Settings.Data, "demo", "berth.db") }

func (p *portal) start() {
	p.running = apptest.Start(p.t, p.options)
	for p.ask("stranger", http.MethodGet, "/readyz", "").Code != http.StatusOK {
		runtime.Gosched()
	}
	p.db = must.Get(sql.Open("sqlite", p.database()))
	p.db.SetMaxOpenConns(1) // The version below is one connection's.
	p.changed()
}

func (p *portal) stop() {
	p.running.Stop()
	must.Get(0, p.db.Close())
	must.Get(0, p.running.Close())
}

func (p *portal) restart() {
	p.stop()
	must.Get(0, os.WriteFile(p.database(), p.saved, 0o600))
	p.start()
}

// changed reports whether anything was committed since it was last called.
func (p *portal) changed() bool {
	before := p.version
	must.Get(0, p.db.QueryRowContext(p.t.Context(), "PRAGMA data_version").Scan(&p.version))
	return p.version != before
}

func (p *portal) ask(role, method, path, form string) *httptest.ResponseRecorder {
	api := strings.HasPrefix(path, "/api/")
	if method == http.MethodGet && form != "" {
		path, form = path+"?"+form, ""
	}
	kind := "application/x-www-form-urlencoded"
	if fields, is := strings.CutPrefix(form, multipartForm); is {
		kind, form = asMultipart(fields)
	} else if api {
		kind = "application/json"
	}
	request := httptest.NewRequestWithContext(p.t.Context(), method, p.running.Address+path, strings.NewReader(form))
	request.Header.Set("Content-Type", kind)
	request.RemoteAddr = "127.0.0.1:1"
	if token, known := p.tokens[role]; known && api {
		request.Header.Set("Authorization", "Bearer "+token)
	} else if known {
		request.AddCookie(&http.Cookie{Name: "berth-login", Value: p.logins[role]})
	}
	answer := httptest.NewRecorder()
	p.running.Routes.ServeHTTP(answer, request)
	return answer
}

// multipartForm comes before the fields of a form that could have a file. One called file is that.
const multipartForm = "multipart:"

func asMultipart(fields string) (kind, body string) {
	var text strings.Builder
	w := multipart.NewWriter(&text)
	for field := range strings.SplitSeq(fields, "&") {
		name, value, _ := strings.Cut(field, "=")
		value = must.Get(url.QueryUnescape(value))
		if name == "file" {
			must.Get(io.WriteString(must.Get(w.CreateFormFile(name, "file.csv")), value))
		} else {
			must.Get(0, w.WriteField(name, value))
		}
	}
	must.Get(0, w.Close())
	return w.FormDataContentType(), text.String()
}
