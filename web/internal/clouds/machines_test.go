//go:build full

package clouds

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/libvirt/libvirttest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/apptest"
)

const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"

func TestMachinesRunByTheStartOnAnImageThatIsSentOnce(t *testing.T) {
	c := newCloud(t)
	portal := apptest.Start(t, apptest.Options{Federation: c.federation("10s")})
	c.Client = apptest.Client{Address: portal.Address, Token: portal.Token("member@example.org")}
	image := libvirttest.Sector(t, models.Raw)
	c.upload(image)

	first := c.book(`"hosts": 2`)
	c.until(first, "both guests have booted", func(b booking) bool { return b.booted(2) })
	if late := time.Since(first.Start); late > 0 || !c.hosts[0].holdsImage() || !c.hosts[1].holdsImage() {
		t.Fatalf("they booted %s after the start", late)
	}
	c.end(c.untilActive(first))

	before := c.uploaded()
	second := c.until(c.book(`"hosts": 2`), "both guests have booted", func(b booking) bool { return b.booted(2) })
	// Only the seeds are sent.
	if size, sent := int64(len(image.Content)), c.uploaded()-before; before < 2*size || before > 3*size || sent > size/2 {
		t.Errorf("of an image of %d bytes, the first booking sent %d and the second %d", size, before, sent)
	}
	c.end(second)
}

func TestAGuestHasItsOwnersKeyAndMigratesWhileItRuns(t *testing.T) {
	t.Parallel()
	c := newCloud(t)
	portal := apptest.Start(t, apptest.Options{Federation: c.federation("2s")})
	c.Client = apptest.Client{Address: portal.Address, Token: portal.Token("member@example.org")}
	member, err := portal.Access.Authenticate(t.Context(), models.Token, c.Token)
	must.OK(t, err)
	_, err = portal.Access.AddSSHKeys(t.Context(), member, key)
	must.OK(t, err)
	c.upload(libvirttest.Linux(t, models.QCOW2))

	b := c.untilActive(c.book(`"instances": 1, "memory": "192MiB"`))
	was := b.machines()[0]
	if !strings.Contains(was.Console, key) || !strings.Contains(was.SSH, "debian@127.0.0.1") {
		t.Fatalf("%+v", was)
	}

	id, err := models.ParseID(b.ID)
	must.OK(t, err)
	stored, err := portal.Store.BookingWithHolds(t.Context(), id)
	must.OK(t, err)
	target, err := portal.Survey().Migrate(t.Context(), models.System(), "cloud", id, stored.Slots()[0])
	must.OK(t, err)
	there := func(b booking) bool { return b.machines()[0].Host == target.Name && b.machines()[0].State == "running" }
	ticks := strings.Count(c.until(b, "it has moved", there).machines()[0].Console, "tick")
	b = c.until(b, "it goes on there", func(b booking) bool { return there(b) && strings.Count(b.machines()[0].Console, "tick") > ticks })
	for _, h := range c.hosts {
		if slices.Contains(h.Guests(), was.Name) != (h.Name == target.Name) || target.Name == was.Host || !b.booted(1) {
			t.Fatalf("%s has %q, and the booking %+v", h.Name, h.Guests(), b)
		}
	}
	if last := c.end(b).machines()[0]; last.State != "gone" || !strings.Contains(last.Console, "POWER-OFF") {
		t.Errorf("at the end: %+v", last)
	}
}

func TestWorkersKilledDuringATransferAndABootLeaveNoDuplicateAndNoOrphan(t *testing.T) {
	t.Parallel()
	c, in := newCloud(t), apptest.Install(t, true)
	in.Admin(c.federation("2s"), "apply", "-")
	c.Client = apptest.Client{Address: in.Serve("--no-workers").Address, Token: in.Admin("", "token", "member@example.org")}
	c.upload(libvirttest.Sector(t, models.Raw))
	b, h := c.book(`"hosts": 2`), c.hosts[0]
	killAt := func(point string, matches func(procedure uint32, packet []byte) bool) {
		worker, killed := make(chan apptest.Process, 1), make(chan struct{})
		h.trap.Store(&trap{matches, func() { (<-worker).Kill(); close(killed) }})
		worker <- in.Worker()
		select {
		case <-killed:
		case <-time.After(time.Minute):
			t.Fatalf("no worker got as far as %s", point)
		}
	}

	killAt("half the image", func(uint32, []byte) bool { return h.uploaded.Load() > int64(400*models.KiB) })
	if len(h.Files()) != 1 || h.holdsImage() {
		t.Fatalf("halfway through the transfer, the host has %q", h.Files())
	}
	killAt("the seed", func(procedure uint32, packet []byte) bool {
		return procedure == uploadVolume && bytes.Contains(packet, []byte(".seed"))
	})
	if len(h.Guests()) != 1 || len(h.Running()) != 0 {
		t.Fatalf("halfway through making the guest, the host has %q", h.Guests())
	}
	killAt("the boot", func(procedure uint32, _ []byte) bool { return procedure == bootDomain })

	in.Worker()
	b = c.untilActive(b)
	for _, h := range c.hosts {
		if len(h.Guests()) != 1 || len(h.Running()) != 1 || !b.booted(2) {
			t.Fatalf("%s has %q, and the booking %+v", h.Name, h.Guests(), b)
		}
	}
	c.end(b)
	in.Admin("", "check")
}

func TestQueuedMachinesGiveWayAndBootAgain(t *testing.T) {
	t.Parallel()
	c := newCloud(t)
	federation := strings.NewReplacer("    hosts:", "    grace: 1s\n    hosts:", "tier: gold}", "tier: gold, default: true}, {name: physics-bronze, tier: bronze}")
	portal := apptest.Start(t, apptest.Options{Federation: federation.Replace(c.federation("2s"))})
	c.Client = apptest.Client{Address: portal.Address, Token: portal.Token("member@example.org")}
	c.upload(libvirttest.Sector(t, models.Raw))

	var bronze, gold booking
	c.call(http.MethodPost, "/bookings", `{"contract": "physics-bronze", "queued": true, "parts": [{"image": "tiny", "hosts": 2}]}`, &bronze)
	first := c.untilActive(bronze).machines()[0].Name
	c.call(http.MethodPost, "/bookings", `{"urgent": true, "duration": "10m", "parts": [{"image": "tiny", "hosts": 1}]}`, &gold)
	gold = c.untilActive(gold)
	c.until(bronze, "the victim waits", func(b booking) bool { return b.State == "queued" })
	if guests := slices.Concat(c.hosts[0].Guests(), c.hosts[1].Guests()); !slices.Equal(guests, []string{gold.machines()[0].Name}) {
		t.Fatalf("the hosts have %q", guests)
	}

	c.call(http.MethodDelete, "/bookings/"+gold.ID, "", new(any))
	bronze = c.untilActive(bronze)
	if !bronze.booted(2) || bronze.machines()[0].Name == first {
		t.Errorf("its second run is %+v", bronze)
	}
	c.end(bronze)
}
