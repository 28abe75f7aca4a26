//go:build bench

package bench

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/libvirt/libvirttest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// TestRelay sends real bytes to real libvirt hosts over ssh, on links that are slow enough for two cores not to be the limit.
func TestRelay(t *testing.T) {
	const size = 96 * models.MiB
	network := libvirttest.NewNetwork(t, "20mbit")
	var hosts []*libvirttest.Host
	var entries []string
	for i := range cloudHosts {
		h := libvirttest.Start(t, fmt.Sprint("h", i+1))
		network.Plug(h)
		hosts, entries = append(hosts, h), append(entries, fmt.Sprintf("{names: %s, cores: 2, memory: 1GiB, uri: %q}", h.Name, h.URI))
	}
	in := apptest.Install(t, false)
	in.Admin(fmt.Sprintf(`
sites: [{name: cloud, driver: libvirt, libvirt: {domain_type: qemu}, images: {bandwidth: 20Mb/s, forecast: false, relay: %s}, hosts: [%s]}]
communities: [{name: c, members: %s, contracts: [{name: c-silver, default: true}]}]
`, must.Get(json.Marshal(network.Relay())), strings.Join(entries, ", "), member(0)), "apply", "-")
	portal := in.Serve()
	c := apptest.Client{Address: portal.Address + "/api/v1", Token: in.Admin("", "token", member(0))}
	call := func(method, path, body string) {
		if status, answer := c.Call(t, method, path, body); status != http.StatusCreated {
			t.Fatalf("%s: %d %s", path, status, answer)
		}
	}
	verified := func() (n int) {
		for _, h := range hosts {
			n += len(must.Get(filepath.Glob(h.Pool() + "/*.verified")))
		}
		return n
	}
	// send books some hosts with a new image, and gives the time until all have verified their copies.
	send := func(image string, to int, in time.Duration) time.Duration {
		disk := make([]byte, size)
		must.Get(rand.Read(disk[4096:]))
		call(http.MethodPut, "/images/"+image+"?community=c", string(disk))
		before, began := verified(), time.Now()
		resetPeakMemory(portal.ID)
		call(http.MethodPost, "/bookings", fmt.Sprintf(`{"start": %q, "duration": "5m", "parts": [{"hosts": %d, "image": %q}]}`, began.Add(in).Format(time.RFC3339), to, image))
		for ; verified() < before+to; time.Sleep(200 * time.Millisecond) {
			if time.Since(began) > 10*time.Minute {
				t.Fatalf("%d of %d hosts have it", verified()-before, to)
			}
		}
		return time.Since(began)
	}
	one, sent := send("one", 1, 20*time.Minute), network.SentByPortal()
	memory := peakMemory(portal.ID)
	all := send("all", cloudHosts, 40*time.Minute)
	fmt.Printf("relay: %.2f transfers\n", all.Seconds()/one.Seconds())
	report(t, fmt.Sprintf("%s to %d hosts", size, cloudHosts), fmt.Sprintf("%v; one host %v", rounded(all), rounded(one)), "twice one host's")
	report(t, "The portal's link carried", fmt.Sprintf("%.2f times the image", float64(network.SentByPortal()-sent)/float64(size)), "once")
	report(t, "The portal's peak memory", fmt.Sprintf("%s; one host %s", peakMemory(portal.ID), memory), "")
}
