//go:build guests

package guests

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/libvirt/libvirttest"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// patience allows for two guests that boot one after the other, without KVM.
const patience = 12 * time.Minute

const federation = `
sites:
  - name: cloud
    driver: libvirt
    libvirt: {domain_type: qemu, bridge: br0, share_data: true, shutdown_grace: 1s}
    images: {relay: %[1]s, forecast: false}
    data: {transfer: [rsync, --archive, "{source}", "{target}"], folder: %[3]s/staged, space: 1GiB}
    proxy_command: %[2]s
    boot_time: 100s
    grace: 45s
    hosts:
      - {names: h1, cores: 1, memory: 3GiB, uri: %[4]q}
      - {names: h2, cores: 1, memory: 3GiB, uri: %[5]q}
  - {name: archive}
pools: [{name: uplink, kind: link, between: [cloud, archive], size: 1000}]
datasets:
  - {name: numbers, size: 1MiB, public: true, replicas: [{site: cloud, path: %[3]s/numbers}]}
  - {name: factor, size: 1MiB, public: true, replicas: [{site: archive, path: %[3]s/factor.txt}]}
images: [{name: debian, login: debian, source: %[6]q}]
communities:
  - name: physics
    admins: [member@example.org]
    contracts:
      - {name: gold, tier: gold, default: true, guarantees: {start_within: 30m, spread_within: 30m}}
      - {name: bronze, tier: bronze, guarantees: {start_within: 30m}}
`

type cloud struct {
	*testing.T
	*apptest.Running
	member  apptest.Client
	network *libvirttest.Network
	data    string
}

type booking struct {
	ID, State, Reason, Duration string
	Connect                     map[string]string
	Parts                       []struct {
		Machines []struct {
			Host, State, Address, Console string
			AssumedUp                     bool `json:"assumed_up"`
		}
	}
}

func asJSON(value any) string { return string(must.Get(json.Marshal(value))) }

func newCloud(t *testing.T) cloud {
	// QEMU has an account of its own, which must reach the datasets.
	c := cloud{T: t, network: libvirttest.NewNetwork(t, ""), data: must.Get(os.MkdirTemp("", "berth-data"))} //nolint:usetesting // Only root may enter the test's own folders.
	t.Cleanup(func() { _ = os.RemoveAll(c.data) })
	c.run("sh", "-ec", `cd "$0"; chmod 755 .; mkdir -m 777 numbers; seq 1 50 >numbers/0; seq 51 100 >numbers/1; echo 3 >factor.txt; echo private >secret`, c.data)
	c.network.ServeAddresses()
	h1, h2 := libvirttest.Start(t, "h1"), libvirttest.Start(t, "h2")
	c.network.Plug(h1)
	c.network.Plug(h2)
	proxy := append(c.network.FromPortal(), "busybox", "nc", "{host}", "{port}")
	c.Running = apptest.Start(t, apptest.Options{
		Settings:   app.Settings{Demo: true},
		Federation: fmt.Sprintf(federation, asJSON(c.network.Relay()), asJSON(proxy), c.data, h1.URI, h2.URI, must.Get(filepath.Abs(os.Getenv("BERTH_TEST_GUEST_IMAGE")))),
	})
	c.member = apptest.Client{Address: c.Address + "/api/v1", Token: c.Token("member@example.org")}
	return c
}

// in is the same cloud, for a subtest.
func (c cloud) in(t *testing.T) cloud {
	c.T = t
	return c
}

func (c cloud) run(command ...string) string {
	c.Helper()
	output, err := exec.CommandContext(c.Context(), command[0], command[1:]...).CombinedOutput()
	if err != nil {
		c.Fatalf("%.80q: %v: %s", command, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (c cloud) call(method, path, body string, answer any) {
	c.Helper()
	status, text := c.member.Call(c.T, method, path, body)
	if err := json.Unmarshal(text, answer); err != nil || status/100 != 2 {
		c.Fatalf("%s %s: %d %s", method, path, status, text)
	}
}

// book takes the earliest start, unless the fields give a timing. The booking is ended with the test.
func (c cloud) book(fields string) (b booking) {
	c.Helper()
	if now := time.Now(); !strings.Contains(fields, `"queued"`) && !strings.Contains(fields, `"urgent"`) {
		fields += fmt.Sprintf(`, "window": {"earliest": %q, "latest_end": %q}`, now.Format(time.RFC3339), now.Add(2*time.Hour).Format(time.RFC3339))
	}
	c.call(http.MethodPost, "/bookings", `{"duration": "40m", `+fields+"}", &b)
	return b
}

func (c cloud) end(b booking) {
	c.Helper()
	c.call(http.MethodDelete, "/bookings/"+b.ID, "", new(any))
	c.until(b, "it is over", func(b booking) bool { return b.State == "done" || b.State == "cancelled" })
}

func (c cloud) until(b booking, what string, condition func(booking) bool) booking {
	c.Helper()
	for began := time.Now(); ; time.Sleep(time.Second) {
		var seen booking
		c.call(http.MethodGet, "/bookings/"+b.ID, "", &seen)
		switch {
		case condition(seen):
			c.Logf("%s after %s", what, time.Since(began).Round(time.Second))
			return seen
		case seen.State == "failed" || seen.State == "done" || time.Since(began) > patience:
			c.Fatalf("it never came to be that %s: %+v", what, seen)
		}
	}
}

func (c cloud) untilState(b booking, state string) booking {
	c.Helper()
	return c.until(b, "it is "+state, func(b booking) bool { return b.State == state })
}

func (b booking) printed(text string) bool {
	for _, m := range b.Parts[0].Machines {
		if strings.Contains(m.Console, text) {
			return true
		}
	}
	return false
}
