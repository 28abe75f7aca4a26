//go:build full

package clouds

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/libvirt/libvirttest"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// cloud is a site of two real hosts, as a member sees it through the API.
type cloud struct {
	*testing.T
	apptest.Client
	hosts []*tap
}

type booking struct {
	ID, State, Reason string
	Start             time.Time
	Parts             []struct{ Machines []machine }
}

type machine struct{ Name, Host, State, SSH, Console string }

func newCloud(t *testing.T) *cloud {
	return &cloud{T: t, hosts: []*tap{tapped(t, "h1"), tapped(t, "h2")}}
}

func (c *cloud) federation(bootTime string) string {
	return fmt.Sprintf(`
sites:
  - name: cloud
    driver: libvirt
    libvirt: {domain_type: qemu, ready_text: BOOT-OK, shutdown_grace: 3s}
    boot_time: %s
    hosts:
      - {names: h1, cores: 2, memory: 512MiB, uri: %q}
      - {names: h2, cores: 2, memory: 512MiB, uri: %q}
communities:
  - name: physics
    admins: [member@example.org]
    contracts: [{name: physics-gold, tier: gold}]
`, bootTime, c.hosts[0].uri, c.hosts[1].uri)
}

func (c *cloud) call(method, path, body string, answer any) {
	c.Helper()
	status, text := c.Call(c.T, method, "/api/v1"+path, body)
	if err := json.Unmarshal(text, answer); err != nil && answer != nil || status/100 != 2 {
		c.Fatalf("%s %s: %d %s", method, path, status, text)
	}
}

func (c *cloud) upload(image libvirttest.Image) {
	c.Helper()
	c.call(http.MethodPut, "/images/tiny?community=physics&login=debian&sha256="+image.Version.Digest, string(image.Content), new(any))
}

// book takes the earliest start that is offered.
func (c *cloud) book(part string) (b booking) {
	c.Helper()
	now := time.Now().UTC()
	c.call(http.MethodPost, "/bookings", fmt.Sprintf(`{"window": {"earliest": %q, "latest_end": %q}, "duration": "10m", "parts": [{"image": "tiny", %s}]}`,
		now.Format(time.RFC3339), now.Add(time.Hour).Format(time.RFC3339), part), &b)
	return b
}

func (c *cloud) until(b booking, what string, condition func(booking) bool) (seen booking) {
	c.Helper()
	defer func() {
		if c.Failed() {
			c.Logf("last seen: %+v", seen)
		}
	}()
	apptest.Await(c.T, what, func() bool {
		time.Sleep(100 * time.Millisecond)
		seen = booking{}
		c.call(http.MethodGet, "/bookings/"+b.ID, "", &seen)
		if seen.State == "failed" {
			c.Fatal(seen.Reason)
		}
		return condition(seen)
	})
	return seen
}

func (c *cloud) untilActive(b booking) booking {
	c.Helper()
	return c.until(b, "it is active", func(b booking) bool { return b.State == "active" })
}

// end gives back the rest of a booking, and expects nothing but one whole image to stay on each host.
func (c *cloud) end(b booking) booking {
	c.Helper()
	c.call(http.MethodDelete, "/bookings/"+b.ID, "", new(any))
	b = c.until(b, "it is over", func(b booking) bool { return b.State == "done" || b.State == "cancelled" })
	for _, h := range c.hosts {
		if left := append(h.Guests(), h.Files()...); len(left) != 2 || !h.holdsImage() {
			c.Fatalf("%s is left with %q", h.Name, left)
		}
	}
	return b
}

func (c *cloud) uploaded() int64 { return c.hosts[0].uploaded.Load() + c.hosts[1].uploaded.Load() }

func (t *tap) holdsImage() bool {
	return slices.ContainsFunc(t.Files(), func(name string) bool { return strings.HasSuffix(name, ".verified") })
}

func (b booking) machines() []machine { return b.Parts[0].Machines }

// booted reports whether the booking has so many machines, each of which has booted exactly once.
func (b booking) booted(n int) bool {
	return len(b.machines()) == n && !slices.ContainsFunc(b.machines(), func(m machine) bool { return strings.Count(m.Console, "BOOT-OK") != 1 })
}
