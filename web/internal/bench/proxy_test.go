//go:build bench

package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// startPeer puts JupyterHub's proxy before the same application, with the same key.
func startPeer(t *testing.T, keys, target string) (process int, _ *apptest.Visitor) {
	folder, address := t.TempDir(), freeAddress(t)
	if output, err := exec.CommandContext(t.Context(), "npm", "install", "--silent", "--prefix", folder, "configurable-http-proxy@5.3.0").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	port := func(address string) string { return strings.TrimPrefix(address, "127.0.0.1:") }
	// The certificate names no host. Berth checks none either.
	must.OK(t, os.WriteFile(folder+"/any-name.js", []byte(`require("tls").checkServerIdentity = () => {};`), 0o600))
	peer := exec.CommandContext(t.Context(), "node", "--require", folder+"/any-name.js", folder+"/node_modules/.bin/configurable-http-proxy", "--ip", "127.0.0.1", "--port", port(address),
		"--api-ip", "127.0.0.1", "--api-port", port(freeAddress(t)), "--default-target", target, "--log-level", "error",
		"--client-ssl-key", keys+"/key.pem", "--client-ssl-cert", keys+"/certificate.pem", "--client-ssl-ca", keys+"/certificate.pem")
	must.OK(t, peer.Start())
	t.Cleanup(func() { _ = peer.Wait() })
	awaitListener(t.Context(), t, address)
	visitor := apptest.NewVisitor(t, address)
	visitor.Origin = "http://" + address
	return peer.Process.Pid, visitor
}

// cpuOfFetching gives a process's for some requests of a size, on so many connections.
func cpuOfFetching(t *testing.T, process int, v *apptest.Visitor, connections, requests int, size int64) time.Duration {
	before := cpuTime(process)
	var all sync.WaitGroup
	for range connections {
		all.Go(func() {
			for range requests / connections {
				answer, err := v.Do(must.Get(http.NewRequestWithContext(t.Context(), http.MethodGet, fmt.Sprint(v.Origin, "/bytes?n=", size), nil)))
				if err != nil {
					t.Error(err)
					return
				}
				if n, err := io.Copy(io.Discard, answer.Body); n != size || answer.Body.Close() != nil {
					t.Errorf("%s, %d bytes, %v", answer.Status, n, err)
					return
				}
			}
		})
	}
	all.Wait()
	if t.Failed() {
		t.FailNow()
	}
	return cpuTime(process) - before
}

func TestProxy(t *testing.T) {
	folder := must.Get(os.MkdirTemp("/tmp", "berth-echo")) //nolint:usetesting // other accounts cannot enter the test's own
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	must.OK(t, os.Chmod(folder, 0o777))
	must.OK(t, os.WriteFile(folder+"/echo", must.Get(os.ReadFile(must.Get(os.Executable()))), 0o755))
	in := apptest.Install(t, false)
	in.Admin(fmt.Sprintf("sites: [{name: lab, driver: local, local: {user: nobody}, hosts: [{names: l1, cores: 2, memory: 1GiB}]}]\n"+
		"communities: [{name: c, members: [%s, %s], contracts: [{name: c}]}]\napplications:", member(0), member(1))+
		strings.Replace(apptest.EchoApplication, `exec "$BERTH_PROGRAM" serve-echo`, fmt.Sprintf(`cp -f "$BERTH_DIR"/*.pem %s; %[1]s/echo serve-echo | tee %[1]s/port`, folder), 1), "apply", "-")
	portal := in.Serve()
	startEcho := func(who int) *liveSession {
		session := &liveSession{t: t, c: apptest.Client{Address: portal.Address, Token: in.Admin("", "token", member(who))}}
		session.startNow("echo")
		return session
	}
	session := startEcho(0)
	defer session.end()
	own := session.open("echo")
	peerID, peer := startPeer(t, folder, "https://127.0.0.1:"+strings.Fields(string(must.Get(os.ReadFile(folder + "/port"))))[1])

	for _, load := range []struct {
		what                  string
		connections, requests int
		size                  int64
	}{{"CPU for a request of 1 kB", 16, 16_000, 1000}, {"CPU for each GB", 1, 1, 1e9}} {
		var ours, theirs timings
		for range 5 {
			ours = append(ours, cpuOfFetching(t, portal.ID, own, load.connections, load.requests, load.size)/time.Duration(load.requests))
			theirs = append(theirs, cpuOfFetching(t, peerID, peer, load.connections, load.requests, load.size)/time.Duration(load.requests))
		}
		a, b := ours.percentile(50), theirs.percentile(50)
		report(t, load.what, fmt.Sprintf("%v, against %v: %.2f", a, b, float64(a)/float64(b)), "Half")
	}

	before := megabytes(portal.ID, "VmRSS")
	resetPeakMemory(portal.ID)
	cpuOfFetching(t, portal.ID, own, 1, 1, 10e9)
	report(t, "10 GB through it", fmt.Sprintf("adds %d MB", megabytes(portal.ID, "VmHWM")-before), "20 MB")

	// A notebook's tab keeps two WebSockets. One person may have 512 open.
	second := startEcho(1)
	defer second.end()
	sessions := []*liveSession{session, second}
	before = megabytes(portal.ID, "VmRSS")
	for tab := range 500 {
		visitor := sessions[tab%2].open("echo")
		for range 2 {
			conn := visitor.Socket("/socket")
			must.OK(t, conn.Write(t.Context(), websocket.MessageText, make([]byte, 8000)))
			_, _, err := conn.Read(t.Context())
			must.OK(t, err)
		}
		visitor.CloseIdleConnections()
	}
	cpu := cpuTime(portal.ID)
	time.Sleep(10 * time.Second)
	report(t, "500 open notebooks", fmt.Sprintf("add %d MB, and take %v of CPU a second", megabytes(portal.ID, "VmRSS")-before, rounded((cpuTime(portal.ID)-cpu)/10)), "100 MB")
}
