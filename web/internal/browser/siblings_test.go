//go:build full

package browser_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func TestMain(m *testing.M) {
	apptest.ServeEchoIfAsked()
	m.Run()
}

// tryAll is run by a session's page. It gives what it has managed to read, or to open.
const tryAll = `(async (portal, sibling) => {
  const got = [];
  const loads = (tag, address) => new Promise((resolve) => {
    const element = Object.assign(document.createElement(tag), { src: address, onerror: () => resolve(null), onload: () => resolve(element) });
    document.body.append(element);
    // A frame that is given a download never loads.
    if (tag === "iframe") setTimeout(resolve, 500);
  });
  for (const address of [portal + "/bookings/2", portal + "/bookings/2/open/echo", portal + "/bookings/2/log", sibling + "/secret?Access-Control-Allow-Credentials=true&Access-Control-Allow-Origin=" + origin]) {
    for (const mode of ["cors", "no-cors"]) await fetch(address, { credentials: "include", mode }).then(() => got.push(mode + " " + address), () => {});
    if (await loads("script", address)) got.push("script " + address);
    await loads("iframe", address);
  }
  for (const address of [portal + "/bookings/2/name", sibling + "/secret"]) {
    await fetch(address, { method: "POST", credentials: "include", mode: "no-cors", body: new URLSearchParams({ name: "Taken" }) }).catch(() => {});
  }
  await new Promise((resolve) => Object.assign(new WebSocket(sibling.replace("https", "wss") + "/socket"), { onopen: () => resolve(got.push("socket")), onerror: resolve }));
  await fetch("/headers?Clear-Site-Data=%%22cookies%%22&Set-Cookie=own=1;Domain=example.org");
  for (const name of ["berth_flash", "__Host-berth_flash", "berth-pass", "__Host-berth-pass", "__Host-berth-login"]) document.cookie = name + "=Planted; Domain=example.org; Path=/; Secure";
  const sent = await (await fetch("/headers")).text();
  if (sent.includes("berth-") || document.cookie.includes("__Host")) got.push(sent);
  window.got = "got: " + got.join(", ");
})(%q, %q), true`

// Under localhost every name is a site of its own, which would hide all of this. Here the browser sends all cookies everywhere.
func TestASessionsPageCanNeitherReadNorDriveThePortalOrAnotherSession(t *testing.T) {
	const public = "https://berth.example.org"
	folder := must.Get(os.MkdirTemp("/tmp", "berth-echo")) //nolint:usetesting // other accounts cannot enter the test's own
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	must.OK(t, os.Chmod(folder, 0o755))
	must.OK(t, os.WriteFile(folder+"/echo", must.Get(os.ReadFile(must.Get(os.Executable()))), 0o755))
	portal := apptest.Start(t, apptest.Options{
		Settings: app.Settings{PublicURL: public, SessionsURL: "https://*.sessions.example.org"},
		Federation: "sites: [{name: lab, driver: local, local: {user: nobody}, hosts: [{names: l1, cores: 2, memory: 1GiB}]}]\n" +
			"communities: [{name: physics, members: [member@example.org], contracts: [{name: physics}]}]\napplications:" +
			strings.Replace(apptest.EchoApplication, "$BERTH_PROGRAM", folder+"/echo", 1),
	})
	member := must.Get(portal.Access.Authenticate(t.Context(), models.Token, portal.Token("member@example.org")))
	must.OK(t, portal.Store.Transaction(t.Context(), func(tx *store.Store) error {
		return tx.CreateCredential(t.Context(), &models.Credential{PersonID: member.ID, Kind: models.Login, Digest: fmt.Sprintf("%x", sha256.Sum256([]byte("secret"))), ExpiresAt: models.Forever})
	}))
	behind := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(portal.Address)))
	front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/as-member" {
			w.Header().Set("Set-Cookie", "__Host-berth-login=secret; Path=/; Secure; HttpOnly; SameSite=Lax")
			return
		}
		behind.ServeHTTP(w, r)
	}))
	defer front.Close()

	b := startChromium(t, false, chromedp.Flag("ignore-certificate-errors", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * "+front.Listener.Addr().String()))
	b.do(chromedp.Navigate(public + "/as-member"))
	var origins []string
	for range 2 {
		request := models.Request{Name: "Mine", Start: models.TimeOf(time.Now()), Duration: 5 * models.Minute, Parts: []models.Part{{Instances: 1}}}
		request.Application = "echo"
		booked := must.Get(portal.Bookings.Book(t.Context(), member, request, ""))
		defer func() {
			must.Get(portal.Bookings.Cancel(t.Context(), member, booked.ID))
			apptest.Await(t, "it is over", func() bool { return must.Get(portal.Store.BookingWithHolds(t.Context(), booked.ID)).State.Final() })
		}()
		b.do(chromedp.Navigate(public + models.LinkPath(booked.ID, "echo")))
		b.expect("h1", "Echo")
		origins = append(origins, run(b, chromedp.Evaluate[string]("origin")))
	}

	b.do(chromedp.Navigate(origins[0] + "/page"))
	b.until(fmt.Sprintf(tryAll, public, origins[1]))
	b.until("Boolean(window.got)")
	if got := run(b, chromedp.Evaluate[string]("window.got")); got != "got: " {
		t.Error(got)
	}
	b.do(chromedp.Navigate(origins[1] + "/asked"))
	if asked := run(b, chromedp.Evaluate[string]("document.body.innerText")); asked != "0" {
		t.Errorf("the other session, asked how often it was reached, says %q", asked)
	}
	// Its own page can do what was tried, so the tries were sound.
	b.do(chromedp.Navigate(origins[1] + "/page"))
	b.until(`(window.socket ??= new WebSocket("/socket")).readyState === WebSocket.OPEN`)
	b.do(chromedp.Navigate(public + "/bookings/2"))
	b.expect("h1", "Mine")
	b.expect("#run-files", "Its folder is empty")
	b.until(`!document.body.innerText.includes("Planted")`)
}
