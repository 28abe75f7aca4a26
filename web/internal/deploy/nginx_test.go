//go:build full

package deploy

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

const public = "https://berth.example.org"

// startNginx runs the example on sockets in a folder, and gives a client that reaches it by the public name.
func startNginx(t *testing.T, portal string) (client *http.Client, logs func() string) {
	// A socket's path must be short, which the test's own folder may not be.
	folder, err := os.MkdirTemp("/tmp", "berth-nginx") //nolint:usetesting // See above.
	must.OK(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	read := func(path string) []byte {
		text, err := os.ReadFile(path)
		must.OK(t, err)
		return text
	}
	run(t, folder, "openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=berth", "-addext", "subjectAltName=DNS:berth.example.org,DNS:*.sessions.example.net", "-keyout", "berth.key", "-out", "berth.pem")
	example := strings.NewReplacer("127.0.0.1:8080", strings.TrimPrefix(portal, "http://"), "listen 80", "listen unix:"+folder+"/80", "listen 443", "listen unix:"+folder+"/443",
		"berth-sessions.", "berth.", "/etc/ssl/certs", folder, "/etc/ssl/private", folder, "/var/log/nginx", folder).Replace(string(read(deploy + "/nginx.conf")))
	whole := "daemon off; master_process off; pid pid; error_log errors.log; events {}\nhttp {\naccess_log off;\n" + example + "}"
	must.OK(t, os.WriteFile(filepath.Join(folder, "nginx.conf"), []byte(whole), 0o600))
	command := []string{"nginx", "-p", folder, "-c", "nginx.conf", "-e", "errors.log"}
	run(t, folder, append(command, "-t")...)
	nginx := exec.CommandContext(t.Context(), command[0], command[1:]...)
	must.OK(t, nginx.Start())
	t.Cleanup(func() { _ = nginx.Wait() })

	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: x509.NewCertPool()}, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", folder+"/443")
	}}
	transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(read(folder + "/berth.pem"))
	apptest.Await(t, "nginx listens", func() bool {
		connection, err := transport.DialContext(t.Context(), "", "")
		return err == nil && connection.Close() == nil
	})
	return &http.Client{Transport: transport}, func() string { return string(read(folder+"/berth.log")) + string(read(folder+"/errors.log")) }
}

func TestThroughNginx(t *testing.T) {
	berth := apptest.Start(t, apptest.Options{Settings: app.Settings{PublicURL: public}, Federation: schedulertest.Federation, NoWorkers: true})
	client, logs := startNginx(t, berth.Address)
	token := berth.Token("operator@example.org")
	call := func(method, address string, body io.Reader, want int) (http.Header, string) {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, address, body)
		must.OK(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := client.Do(request)
		must.OK(t, err)
		defer func() { _ = response.Body.Close() }()
		answer, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode != want {
			t.Fatalf("%s %s: %s %s %v", method, address, response.Status, answer, err)
		}
		return response.Header, string(answer)
	}
	header, me := call(http.MethodGet, public+"/api/v1/me", nil, http.StatusOK)
	if header.Get("Strict-Transport-Security") == "" {
		t.Error("Berth was not told of the TLS")
	}

	// The second half is sent only once Berth has some of the first, so a proxy that buffers would wait for ever.
	disk := diskstest.Raw("large", 32<<20)
	call(http.MethodPut, public+"/api/v1/images/large", io.MultiReader(bytes.NewReader(disk[:16<<20]), pause(func() {
		apptest.Await(t, "the upload is arriving", func() bool {
			arriving, _ := filepath.Glob(filepath.Join(berth.Settings.Data, "images", "arriving-*"))
			return arriving != nil
		})
	}), bytes.NewReader(disk[16<<20:])), http.StatusCreated)

	feed := regexp.MustCompile(public + `/feed/([^".]+)[^"]*`).FindStringSubmatch(me)
	call(http.MethodGet, feed[0], nil, http.StatusOK)
	berth.Stop()
	call(http.MethodGet, feed[0], nil, http.StatusBadGateway)
	call(http.MethodGet, public+"/decline/GUESTSECRET", nil, http.StatusBadGateway)
	call(http.MethodGet, public+"/sign-in/callback?code=CODESECRET", nil, http.StatusBadGateway)
	apptest.Await(t, "nginx has logged them all", func() bool { return strings.Contains(logs(), "/sign-in/callback 502") })
	if text := logs(); strings.Contains(text, feed[1]) || strings.Contains(text, "SECRET") || !strings.Contains(text, " "+header.Get("X-Request-Id")+"\n") {
		t.Errorf("nginx's logs should have Berth's id for the request, and no secret:\n%s", text)
	}
}

// pause is an empty reader that takes its time.
type pause func()

func (p pause) Read([]byte) (int, error) {
	p()
	return 0, io.EOF
}

func TestMain(m *testing.M) {
	apptest.ServeEchoIfAsked()
	m.Run()
}

func TestASessionThroughNginx(t *testing.T) {
	berth := apptest.Start(t, apptest.Options{
		Settings: app.Settings{Demo: true, SessionsURL: "https://*.sessions.example.net"},
		Federation: "sites: [{name: lab, driver: local, hosts: [{names: l1, cores: 1, memory: 1GiB}]}]\n" +
			"communities: [{name: physics, members: [member@example.org], contracts: [{name: physics}]}]\napplications:" + apptest.EchoApplication,
	})
	member := apptest.Client{Address: berth.Address + "/api/v1", Token: berth.Token("member@example.org")}
	member.Call(t, http.MethodPost, "/bookings", `{"application": "echo", "start": "`+time.Now().Format(time.RFC3339)+`", "duration": "5m", "parts": [{"instances": 1}]}`)
	var ticket struct{ URL string }
	apptest.Await(t, "the session is ready", func() bool {
		status, answer := member.Call(t, http.MethodPost, "/bookings/1/links/echo", "")
		return status == http.StatusOK && json.Unmarshal(answer, &ticket) == nil
	})
	client, logs := startNginx(t, berth.Address)
	visitor := apptest.NewVisitor(t, "")
	visitor.Transport = client.Transport
	if reply := visitor.Open(ticket.URL); reply.Status != http.StatusOK {
		t.Fatal(reply)
	}
	conn := visitor.Socket("/socket")
	must.OK(t, conn.Write(t.Context(), websocket.MessageText, []byte("there")))
	if _, back, err := conn.Read(t.Context()); string(back) != "there" {
		t.Errorf("%q, %v", back, err)
	}
	if !strings.Contains(logs(), "/.berth/open 303") || strings.Contains(logs(), "ticket") {
		t.Errorf("the log has:\n%s", logs())
	}
	member.Call(t, http.MethodDelete, "/bookings/1", "")
	apptest.Await(t, "it is over", func() bool { return must.Get(berth.Store.BookingWithHolds(t.Context(), 1)).State.Final() })
}
