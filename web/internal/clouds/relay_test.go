//go:build full

package clouds

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-portal/berth/jobs/drivers/libvirt/libvirttest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func TestHostsRelayAnImageOverSSHAndBootFromIt(t *testing.T) {
	t.Parallel()
	c, network := newCloud(t), libvirttest.NewNetwork(t, "")
	for _, h := range c.hosts {
		network.Plug(h.Host)
	}
	relay := fmt.Sprintf("    images: {relay: %s}\n    hosts:", must.Get(json.Marshal(network.Relay())))
	portal := apptest.Start(t, apptest.Options{Federation: strings.Replace(c.federation("2s"), "    hosts:", relay, 1)})
	c.Client = apptest.Client{Address: portal.Address, Token: portal.Token("member@example.org")}
	disk := append(libvirttest.Sector(t, models.Raw).Content, make([]byte, 7*models.MiB)...)
	must.Get(rand.Read(disk[512:]))
	c.call(http.MethodPut, "/images/tiny?community=physics", string(disk), new(any))

	b := c.until(c.book(`"hosts": 2`), "both guests have booted", func(b booking) bool { return b.booted(2) })
	if size, sent := int64(len(disk)), network.SentByPortal(); sent < size || sent > size*5/4 || c.uploaded() > size/8 {
		t.Errorf("of an image of %d bytes, the portal sent %d by the relay and %d through libvirt", size, sent, c.uploaded())
	}
	for _, h := range c.hosts {
		if base := must.Get(os.ReadFile(must.Get(filepath.Glob(h.Pool() + "/*.base"))[0])); !bytes.HasSuffix(base, disk) {
			t.Errorf("%s has other bytes", h.Name)
		}
	}
	c.end(b)
}
