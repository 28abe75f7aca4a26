package sessions

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/features/links"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func TestMain(m *testing.M) {
	apptest.ServeEchoIfAsked()
	m.Run()
}

func echoLab(keys string) string {
	return `sites: [{name: lab, driver: local, hosts: [{names: l1, cores: 8, memory: 8GiB}], ` + keys + "}]\napplications:" + apptest.EchoApplication
}

func (p portal) startEcho(parameters string) answer {
	p.Helper()
	return p.awaitState(p.book(now(`"application": "echo", "parts": [{"instances": 1}], "parameters": {`+parameters+`}`)), "active")
}

func (p portal) ticket(who string, b answer, link string) string {
	p.Helper()
	var ticket struct{ URL string }
	p.call(who, http.MethodPost, "/bookings/"+b.ID+"/links/"+link, "", http.StatusOK, &ticket)
	return ticket.URL
}

func (p portal) open(who string, b answer, link string) *apptest.Visitor {
	p.Helper()
	v := apptest.NewVisitor(p.T, p.Address)
	p.expect(v.Open(p.ticket(who, b, link)), http.StatusOK, "")
	return v
}

func (p portal) expect(reply apptest.Reply, status int, text string) {
	p.Helper()
	if reply.Status != status || !strings.Contains(reply.Text, text) {
		p.Fatalf("want %d with %q, got %d: %.2000s", status, text, reply.Status, reply.Text)
	}
}

func (p portal) expectEcho(conn *websocket.Conn) {
	p.Helper()
	sent := strings.Repeat("long ", 5000)
	must.OK(p.T, conn.Write(p.Context(), websocket.MessageText, []byte(sent)))
	if _, got, err := conn.Read(p.Context()); err != nil || string(got) != sent {
		p.Fatalf("%d bytes, %v", len(got), err)
	}
}

func (p portal) expectClosed(conn *websocket.Conn) {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.Context(), 30*time.Second)
	defer cancel()
	if _, _, err := conn.Read(ctx); err == nil || ctx.Err() != nil {
		p.Fatalf("it is still open: %v", err)
	}
}

func TestATicketWorksOnceAndOnlyAtItsHost(t *testing.T) {
	t.Parallel()
	p := start(t, echoLab(""))
	first, second := p.startEcho(""), p.startEcho("")
	if !slices.Equal(first.Links, []string{"echo"}) {
		t.Errorf("links: %v", first.Links)
	}
	ticket, other := p.ticket("member", first, "echo"), p.open("member", second, "echo")
	v, thief := apptest.NewVisitor(t, p.Address), apptest.NewVisitor(t, p.Address)
	p.expect(thief.Ask(http.MethodGet, other.Origin+must.Get(url.Parse(ticket)).RequestURI(), ""), http.StatusForbidden, "no longer works")
	p.expect(thief.Ask(http.MethodHead, ticket, ""), http.StatusMethodNotAllowed, "")
	p.expect(v.Open(ticket), http.StatusOK, "<h1>Echo")
	p.expect(thief.Open(ticket), http.StatusForbidden, "no longer works")
	p.expect(thief.Ask(http.MethodGet, "/start", ""), http.StatusForbidden, "/bookings/"+first.ID+"/open/echo")

	pass := v.Jar.Cookies(must.Get(url.Parse(v.Origin)))[0]
	p.expect(thief.Ask(http.MethodGet, other.Origin+"/start", "", "Cookie", pass.String()), http.StatusForbidden, "not signed in")
	p.expect(thief.Ask(http.MethodGet, "/start", "", "Cookie", pass.Name+"="+must.Get(url.Parse(ticket)).Query().Get("ticket")), http.StatusForbidden, "not signed in")
	// No page of the portal's is at a session's origin.
	p.expect(thief.Ask(http.MethodGet, "/healthz", ""), http.StatusForbidden, "")
	p.expect(thief.Ask(http.MethodGet, strings.Replace(v.Origin, "echo-", "none-x", 1)+"/healthz", ""), http.StatusNotFound, "no session here")

	late := p.WithClock(clockwork.NewFakeClockAt(time.Now().Add(3 * time.Minute))).Links
	address := must.Get(url.Parse(p.ticket("member", first, "echo")))
	host, _ := late.Origins.HostOf(address.Host)
	if _, _, err := late.Redeem(t.Context(), host, address.Query().Get("ticket")); !errors.Is(err, links.ErrTicket) {
		t.Errorf("an old ticket gives %v", err)
	}

	conn := v.Socket("/socket")
	p.expectEcho(conn)
	p.end(first)
	p.expectClosed(conn)
	p.expect(v.Ask(http.MethodGet, "/start", ""), http.StatusGone, "This session is over")
	expectIn(t, p.call("member", http.MethodPost, "/bookings/"+first.ID+"/links/echo", "", http.StatusConflict, nil), "is over")
	p.call("member", http.MethodPost, "/bookings/"+second.ID+"/links/other", "", http.StatusNotFound, nil)
	p.end(second)
}

func expectIn(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("want %q in:\n%s", want, text)
	}
}

func TestOnlyTheOwnerLetsOthersInAndLosingTheRightClosesConnections(t *testing.T) {
	t.Parallel()
	p := start(t, echoLab(""))
	b := p.startEcho("")
	id := must.Get(models.ParseID(b.ID))
	p.call("member", http.MethodPatch, "/bookings/"+b.ID+"/sharing", `{"co_owners": ["colleague@example.org"]}`, http.StatusOK, nil)
	for _, who := range []string{"colleague", "lead"} {
		p.call(who, http.MethodPost, "/bookings/"+b.ID+"/links/echo", "", http.StatusForbidden, nil)
		if text := p.call(who, http.MethodGet, "/bookings/"+b.ID, "", http.StatusOK, nil); strings.Contains(text, `"links"`) {
			t.Errorf("%s sees %s", who, text)
		}
	}

	must.OK(t, p.Sessions.LetConnect(t.Context(), p.actor("member"), id, p.actor("colleague").ID, true))
	guest, owner := p.open("colleague", b, "echo"), p.open("member", b, "echo")
	guests, owners := guest.Socket("/socket"), owner.Socket("/socket")
	p.expectEcho(guests)
	must.OK(t, p.Sessions.LetConnect(t.Context(), p.actor("member"), id, p.actor("colleague").ID, false))
	p.expectClosed(guests)
	p.expect(guest.Ask(http.MethodGet, "/start", ""), http.StatusForbidden, "no longer use")
	p.expectEcho(owners)

	// The newest token is the one that the owner's ticket was asked for with.
	must.OK(t, p.Access.RevokeToken(t.Context(), p.actor("member"), must.Get(p.Access.Tokens(t.Context(), p.actor("member")))[0].ID))
	p.expect(owner.Ask(http.MethodGet, "/start", ""), http.StatusForbidden, "not signed in")
	p.expectClosed(owners)
	p.end(b)
}

func TestNothingOfBerthsReachesAnApplicationAndNothingOfItsLeavesItsOrigin(t *testing.T) {
	t.Parallel()
	p := start(t, echoLab(""))
	b := p.startEcho("")
	v := p.open("member", b, "echo")
	reply := v.Ask(http.MethodGet, "/headers?Set-Cookie=a=b&Clear-Site-Data=*&Access-Control-Allow-Origin=*&X-Accel-Redirect=/&X-Own=kept", "",
		"Cookie", "own=1; __Host-berth-login=secret; berth_zone=secret", "Authorization", "Bearer secret")
	p.expect(reply, http.StatusOK, `"Cookie":["own=1"]`)
	p.expect(reply, http.StatusOK, strings.TrimPrefix(v.Origin, "http://"))
	if strings.Contains(reply.Text, "secret") || reply.Header.Get("X-Own") != "kept" || reply.Header.Get("Content-Security-Policy") != "frame-ancestors 'self'" {
		t.Error(reply)
	}
	for _, name := range []string{"Set-Cookie", "Clear-Site-Data", "Access-Control-Allow-Origin", "X-Accel-Redirect"} {
		if reply.Header[name] != nil {
			t.Errorf("%s came through", name)
		}
	}
	for _, headers := range [][]string{
		{"Origin", p.Address}, {"Origin", "null"}, {"Origin", p.Address, "Connection", "Upgrade", "Upgrade", "websocket"},
		{"Sec-Fetch-Site", "same-site", "Sec-Fetch-Mode", "no-cors"}, {"Sec-Fetch-Site", "same-site", "Sec-Fetch-Mode", "navigate", "Sec-Fetch-Dest", "iframe"},
	} {
		p.expect(v.Ask(http.MethodGet, "/secret", "", headers...), http.StatusForbidden, "another site")
	}
	p.expect(v.Ask(http.MethodGet, "/asked", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate", "Sec-Fetch-Dest", "document"), http.StatusOK, "0")
	p.end(b)
}

func TestOnlyTheBookedHostIsDialledAndOnlyWhatIsGuardedByTheSessionsKey(t *testing.T) {
	t.Parallel()
	dialled := filepath.Join(t.TempDir(), "dialled")
	p := start(t, echoLab(fmt.Sprintf(`proxy_command: [bash, -c, 'echo $0 >>%s; exec 3<>/dev/tcp/$0/$1; cat <&3 & cat >&3; kill $!', "{host}", "{port}"]`, dialled)))
	b := p.startEcho(`"publish": "address=elsewhere.invalid node=elsewhere.invalid host=elsewhere.invalid"`)
	p.expectEcho(p.open("member", b, "echo").Socket("/socket"))
	if hosts := slices.Compact(strings.Fields(string(must.Get(os.ReadFile(dialled))))); !slices.Equal(hosts, []string{"127.0.0.1"}) {
		t.Errorf("dialled %v", hosts)
	}
	p.end(b)

	// Another's server is on the same host, and would take any certificate.
	var asked atomic.Bool
	other := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Store(true) }))
	other.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	other.StartTLS()
	defer other.Close()
	for _, parameters := range []string{fmt.Sprintf(`"publish": "port=%d"`, other.Listener.Addr().(*net.TCPAddr).Port), `"mode": "unguarded"`} {
		b := p.startEcho(parameters)
		p.expect(apptest.NewVisitor(t, p.Address).Open(p.ticket("member", b, "echo")), http.StatusBadGateway, "cannot be reached")
		p.end(b)
	}
	if asked.Load() {
		t.Error("a request reached another's server")
	}
}

func TestALinkOutlivesThePortal(t *testing.T) {
	t.Parallel()
	options := apptest.Options{Settings: app.Settings{Demo: true, Data: t.TempDir(), SessionsURL: "http://*.sessions.example.net"}, Federation: echoLab("") + community}
	p := portal{t, apptest.Start(t, options)}
	b := p.startEcho("")
	v, ticket := p.open("member", b, "echo"), p.ticket("member", b, "echo")
	conn := v.Socket("/socket")
	p.Stop()
	p.expectClosed(conn)

	p = portal{t, apptest.Start(t, options)}
	v.Portal = p.Address
	p.expectEcho(v.Socket("/socket"))
	p.expect(apptest.NewVisitor(t, p.Address).Open(ticket), http.StatusOK, "<h1>Echo")
	p.end(b)
}

func TestWhereLinksOpen(t *testing.T) {
	for _, c := range []struct{ public, sessions, want string }{
		{"", "", "http://*.localhost:8080"},
		{"https://berth.example.org", "", "none"},
		{"https://berth.example.org", "https://*.Sessions.example.net:443/", "https://*.sessions.example.net"},
		{"https://berth.example.org", "https://*.berth.example.org", "https://*.berth.example.org"},
		{"https://berth.example.org", "https://*.example.org", "takes in the portal's own name"},
		{"https://berth.example.org", "http://*.example.net", "use https"},
		{"https://berth.example.org", "https://sessions.example.net", "BERTH_SESSIONS_URL: write a scheme, a star"},
		{"https://berth.example.org", "https://*.example.net/path", "no path"},
	} {
		got := "none"
		if origins, err := (app.Settings{Listen: "127.0.0.1:8080", PublicURL: c.public, SessionsURL: c.sessions}).Origins(); err != nil {
			got = err.Error()
		} else if origins.Exist() {
			got = origins.String()
		}
		expectIn(t, got, c.want)
	}
}
