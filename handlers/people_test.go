package handlers_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/features/feeds"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

// peoplePages serves the profile, community, operator and feed pages.
type peoplePages struct {
	*schedulertest.World
	t      *testing.T
	server *echo.Echo
	access *access.Service
	feeds  *feeds.Service
}

func newPeoplePages(t *testing.T) peoplePages {
	return newPeoplePagesIn(t, schedulertest.New(t, schedulertest.Federation))
}

func newPeoplePagesIn(t *testing.T, w *schedulertest.World) peoplePages {
	server, err := handlers.NewServer(handlers.Config{
		Log: slog.New(slog.DiscardHandler), Now: w.Calendar.Now, Identify: func(next echo.HandlerFunc) echo.HandlerFunc { return next },
	})
	if err != nil {
		t.Fatal(err)
	}
	const public = "https://berth.example.org"
	p := peoplePages{w, t, server, access.New(w.Store, w.Clock), feeds.New(w.Store, w.Calendar)}
	handlers.Profile{Access: p.access, PublicURL: public}.Mount(server)
	handlers.Members{Access: p.access, Sharing: w.Sharing(), Feeds: p.feeds, PublicURL: public}.Mount(server)
	handlers.OperatorPages{Access: p.access}.Mount(server)
	handlers.Feeds{Feeds: p.feeds, PublicURL: public}.Mount(server)
	return p
}

// send gives 401 where a stranger is sent to sign in, to tell that from success.
func (p peoplePages) send(role, route, form string) (status int, body string) {
	var actor models.Actor
	if role != "" {
		actor = p.Actor(role + "@example.org")
	}
	method, path, _ := strings.Cut(route, " ")
	r := httptest.NewRequestWithContext(auth.WithActor(p.t.Context(), actor), method, path, strings.NewReader(form))
	r.Header.Set(echo.HeaderContentType, echo.MIMEApplicationForm)
	w := httptest.NewRecorder()
	p.server.ServeHTTP(w, r)
	if strings.HasPrefix(w.Header().Get(echo.HeaderLocation), "/sign-in") {
		return http.StatusUnauthorized, ""
	}
	return w.Code, w.Body.String()
}

func (p peoplePages) expect(role, route, form string, status int, texts ...string) string {
	p.t.Helper()
	got, body := p.send(role, route, form)
	if got != status {
		p.t.Errorf("%s as %q gave %d, want %d", route, role, got, status)
	}
	for _, text := range texts {
		if !strings.Contains(body, text) {
			p.t.Errorf("%s as %q lacks %q:\n%s", route, role, text, body)
		}
	}
	return body
}

// action finds the last form on a page whose address ends so, as a route.
func (p peoplePages) action(role, page, ending string) string {
	p.t.Helper()
	found := regexp.MustCompile(`action="([^"]*`+ending+`)"`).FindAllStringSubmatch(p.expect(role, "GET "+page, "", http.StatusOK), -1)
	if found == nil {
		p.t.Fatalf("%s has no %s for %s", page, ending, role)
	}
	return "POST " + found[len(found)-1][1]
}

func TestEveryPeoplePageAnswersEveryRole(t *testing.T) {
	roles := []string{"", "newcomer", "other", "member", "lead", "north-operator", "operator"}
	routes := map[string]struct {
		form     string
		statuses []int
	}{
		"GET /profile":                               {"", []int{401, 200, 200, 200, 200, 200, 200}},
		"POST /profile/time-zone":                    {"time_zone=UTC", []int{401, 303, 303, 303, 303, 303, 303}},
		"POST /profile/tokens":                       {"name=x&days=7", []int{401, 201, 201, 201, 201, 201, 201}},
		"POST /profile/tokens/:id/revoke":            {"", []int{401, 404, 404, 303, 404, 404, 404}},
		"POST /profile/keys":                         {keyForm, []int{401, 303, 303, 303, 303, 303, 303}},
		"POST /profile/keys/:id/remove":              {"", []int{401, 404, 404, 303, 404, 404, 404}},
		"GET /feeds":                                 {"", []int{401, 200, 200, 200, 200, 200, 200}},
		"POST /feeds":                                {"kind=community&name=physics", []int{401, 404, 404, 303, 303, 404, 303}},
		"POST /feeds/:id/revoke":                     {"", []int{401, 404, 404, 303, 404, 404, 404}},
		"GET /audit":                                 {"", []int{401, 403, 403, 403, 200, 200, 200}},
		"GET /communities":                           {"", []int{401, 200, 200, 200, 200, 200, 200}},
		"GET /communities/:name":                     {"", []int{401, 403, 403, 200, 200, 403, 200}},
		"POST /communities/:name/members":            {"email=new@example.org&role=member", []int{401, 403, 403, 403, 303, 403, 303}},
		"POST /communities/:name/members/:id/role":   {"role=admin", []int{401, 403, 403, 403, 303, 403, 303}},
		"POST /communities/:name/members/:id/remove": {"", []int{401, 403, 403, 403, 303, 403, 303}},
		"GET /communities/:name/joining":             {"", []int{401, 403, 403, 403, 200, 403, 200}},
		"POST /communities/:name/links":              {"most=5&expires=2027-04-01T10:00", []int{401, 403, 403, 403, 303, 403, 303}},
		"POST /communities/:name/links/:id/withdraw": {"", []int{401, 403, 403, 403, 303, 403, 303}},
		"POST /communities/:name/requests":           {"", []int{401, 303, 303, 409, 409, 303, 303}},
		// Nobody has this link, or has asked with this ID. The tests in web/internal/routes have some.
		"GET /join/:secret":                    {"", []int{401, 410, 410, 410, 410, 410, 410}},
		"POST /join/:secret":                   {"", []int{401, 410, 410, 410, 410, 410, 410}},
		"POST /communities/:name/requests/:id": {"", []int{401, 403, 403, 403, 409, 403, 409}},
		"GET /operate/operators":               {"", []int{401, 403, 403, 403, 403, 403, 200}},
		"POST /operate/operators":              {"email=new@example.org&role=operator", []int{401, 403, 403, 403, 403, 403, 303}},
		"POST /operate/operators/:id/remove":   {"", []int{401, 403, 403, 403, 403, 403, 303}},
	}
	for i, role := range roles {
		// The member has a token, a key and a feed; a guest is in physics and operates south.
		p := newPeoplePages(t)
		p.expect("member", "POST /profile/tokens", "name=x&days=7", http.StatusCreated)
		p.expect("member", "POST /profile/keys", keyForm, http.StatusSeeOther)
		p.expect("member", "POST /feeds", "kind=person", http.StatusSeeOther)
		p.expect("lead", "POST /communities/physics/members", "email=guest@example.org&role=member", http.StatusSeeOther)
		p.expect("operator", "POST /operate/operators", "email=guest@example.org&role=site-operator&site=south", http.StatusSeeOther)
		remove := p.action("lead", "/communities/physics", "/remove")
		fill := strings.NewReplacer(
			"POST /profile/tokens/:id/revoke", p.action("member", "/profile", "/revoke"),
			"POST /profile/keys/:id/remove", p.action("member", "/profile", "/remove"),
			"POST /feeds/:id/revoke", p.action("member", "/feeds", "/revoke"),
			"POST /operate/operators/:id/remove", p.action("operator", "/operate/operators", "/remove"),
			"POST /communities/:name/members/:id", strings.TrimSuffix(remove, "/remove"),
			":name", "physics", ":id", "999",
		)
		// Removing the guest comes last, since changing their role needs them.
		const last = "POST /communities/:name/members/:id/remove"
		for _, r := range p.server.Routes() {
			route := r.Method + " " + r.Path
			if expected, ok := routes[route]; ok && route != last {
				p.expect(role, fill.Replace(route), expected.form, expected.statuses[i])
			} else if !ok && r.Path != "/static/*" && r.Path != "/favicon.ico" {
				t.Errorf("%s has no expected answers", route)
			}
		}
		p.expect(role, remove, "", routes[last].statuses[i])
	}
}

const keyForm = "keys=ssh-ed25519+AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA+<laptop>"

func TestAPublicKeyIsListedAndAPrivateOneNotShownAgain(t *testing.T) {
	p := newPeoplePages(t)
	p.expect("member", "POST /profile/keys", keyForm, http.StatusSeeOther)
	p.expect("member", "GET /profile", "", http.StatusOK, "&lt;laptop&gt;", "SHA256:")
	p.expect("member", "POST /profile/keys", "keys=mistyped", http.StatusUnprocessableEntity, "mistyped", "is not a public key")
	body := p.expect("member", "POST /profile/keys", "keys=-----BEGIN+OPENSSH+PRIVATE+KEY-----%0Ac2VjcmV0", http.StatusUnprocessableEntity, "ends in .pub")
	if strings.Contains(body, "c2VjcmV0") {
		t.Error("the private key is in the answer")
	}
}

func TestATokenIsShownOnce(t *testing.T) {
	p := newPeoplePages(t)
	body := p.expect("member", "POST /profile/tokens", "name=<laptop>&days=7", http.StatusCreated, "&lt;laptop&gt;", "Mon 8 Mar")
	secret := regexp.MustCompile(`berth_[A-Z2-7]+`).FindString(body)
	if actor, err := p.access.Authenticate(t.Context(), models.Token, secret); err != nil || actor.Email != "member@example.org" {
		t.Errorf("%q is %+v's, %v", secret, actor, err)
	}
	if strings.Contains(p.expect("member", "GET /profile", "", http.StatusOK), secret) {
		t.Error("the secret is shown again")
	}
}

func TestPeopleFormsComeBackWithTheirValues(t *testing.T) {
	p := newPeoplePages(t)
	const invalid = http.StatusUnprocessableEntity
	p.expect("member", "POST /profile/time-zone", "time_zone=Berlin", invalid, `value="Berlin"`, "such as Europe/Berlin, or UTC")
	p.expect("member", "POST /profile/tokens", "name=laptop&days=9999", invalid, `value="laptop"`, "from 1 to 366 days")
	p.expect("member", "POST /profile/tokens", "name=a%00&days=7", invalid, "not text")
	p.expect("lead", "POST /communities/physics/members", "email=guest&role=admin", invalid, `value="guest"`, `value="admin" selected`, "one email address")
	p.expect("operator", "POST /operate/operators", "email=a@example.org&role=site-operator", invalid, `value="a@example.org"`, "Choose the site")
	p.expect("other", "POST /communities/physics/members", "email=%00", http.StatusForbidden)
	p.expect("lead", "POST /communities/physics/members/"+p.Actor("member@example.org").ID.String()+"/remove", "", http.StatusConflict, "federation file")
}

func TestANewcomerIsToldHowToJoinAndThenSeesTheCommunity(t *testing.T) {
	p := newPeoplePages(t)
	p.Apply("communities: [{name: chemistry, contact: head@example.org}, {name: geology, contact: 'javascript:alert(1)'}]")
	body := p.expect("newcomer", "GET /communities", "", http.StatusOK, "Join a community", `href="mailto:head@example.org"`)
	if strings.Contains(body, `href="javascript`) || strings.Contains(body, "lead@example.org") {
		t.Errorf("shows too much:\n%s", body)
	}
	p.expect("lead", "POST /communities/physics/members", "role=member&email="+url.QueryEscape("New <Newcomer@example.org>"), http.StatusSeeOther)
	p.expect("newcomer", "POST /feeds", "kind=community&name=physics", http.StatusSeeOther)
	p.expect("newcomer", "GET /communities/physics", "", http.StatusOK,
		"3 members", "from an invitation", "100,000.00 credits", `href="webcal://berth.example.org/feed/`)
}
