//go:build full

package clouds

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/libvirt/libvirttest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// save gives the error of the save, once that is over.
func (c *cloud) save(b booking, image string) string {
	c.Helper()
	var asked struct{ ID string }
	c.call(http.MethodPost, "/bookings/"+b.ID+"/image", fmt.Sprintf(`{"image": %q}`, image), &asked)
	var fetches struct{ Items []struct{ Error string } }
	apptest.Await(c.T, "the save is over", func() bool {
		time.Sleep(100 * time.Millisecond)
		fetches.Items = nil
		c.call(http.MethodGet, "/fetches", "", &fetches)
		return len(fetches.Items) == 0 || fetches.Items[0].Error != ""
	})
	if len(fetches.Items) == 0 {
		return ""
	}
	c.call(http.MethodDelete, "/fetches/"+asked.ID, "", nil)
	return fetches.Items[0].Error
}

func (c *cloud) bootWith(image, script string) booking {
	c.Helper()
	var b booking
	now := time.Now().UTC()
	c.call(http.MethodPost, "/bookings", fmt.Sprintf(`{"window": {"earliest": %q, "latest_end": %q}, "duration": "10m", "user_data": %s, "parts": [{"image": %q, "instances": 1, "memory": "192MiB"}]}`,
		now.Format(time.RFC3339), now.Add(time.Hour).Format(time.RFC3339), must.Get(json.Marshal("#!/bin/sh\n"+script)), image), &b)
	return c.until(c.untilActive(b), "its script has run", func(b booking) bool { return strings.Contains(b.machines()[0].Console, "disk has <") })
}

func TestAMachineIsSavedRunningOrOffWithinTheQuota(t *testing.T) {
	t.Parallel()
	const show = `echo "disk has <$(dd if=/dev/vda bs=1M skip=23 | head -c 5)>"` + "\n"
	write := func(word string) string { return "echo " + word + " | dd of=/dev/vda bs=1M seek=23 conv=fsync\n" }
	c, image := newCloud(t), libvirttest.Linux(t, models.Raw)
	// There is room for the image and two copies.
	portal := apptest.Start(t, apptest.Options{Federation: c.federation("2s"), Settings: app.Settings{CommunityStorage: "80MiB"}})
	c.Client = apptest.Client{Address: portal.Address, Token: portal.Token("member@example.org")}
	c.upload(image)

	first := c.bootWith("tiny", write("first")+show)
	if trouble := c.save(first, "mine"); trouble != "" {
		t.Fatal(trouble)
	}
	second := c.bootWith("mine", show+write("later")+"poweroff -f")
	second = c.until(second, "it is off", func(b booking) bool { return b.machines()[0].State == "off" })
	if trouble := c.save(second, "mine"); trouble != "" || !strings.Contains(second.machines()[0].Console, "disk has <first>") {
		t.Fatal(trouble, second)
	}
	if third := c.bootWith("mine", show); !strings.Contains(third.machines()[0].Console, "disk has <later>") || !strings.Contains(third.machines()[0].SSH, "debian@") {
		t.Fatal(third)
	}
	c.until(second, "it is still off", func(b booking) bool { return b.State == "active" && b.machines()[0].State == "off" && b.booted(1) })

	trouble := c.save(first, "more")
	if status, _ := c.Call(t, http.MethodGet, "/api/v1/images/more", ""); !strings.Contains(trouble, "quota") || status != http.StatusNotFound {
		t.Errorf("over the quota: %q, and the image answers %d", trouble, status)
	}
	ticks := strings.Count(c.untilActive(first).machines()[0].Console, "tick")
	c.until(first, "it runs on", func(b booking) bool { return strings.Count(b.machines()[0].Console, "tick") > ticks })
	if files := strings.Join(append(c.hosts[0].Files(), c.hosts[1].Files()...), " "); strings.Contains(files, ".saved") {
		t.Errorf("the hosts keep %s", files)
	}
}
