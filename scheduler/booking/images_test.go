package booking_test

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
)

const cloudSite = `
sites:
  - name: cloud
    driver: libvirt
    boot_time: 30s
    images: {bandwidth: 1Mb/s, cache: 2MiB}
    hosts:
      - {names: "h[1-2]", cores: 4, memory: 8GiB, uri: "qemu+ssh://{host}/system"}
      - {names: big, cores: 8, memory: 64GiB, uri: "qemu+ssh://big/system"}
`

func machines(n int, image string) models.Request {
	return models.Request{Start: At(12), Duration: models.Hour, Parts: []models.Part{{Instances: n, Image: image}}}
}

func TestABookingNamesItsVersionAndHoldsTheImagesLicence(t *testing.T) {
	w := NewWorld(t, cloudSite)
	w.AddImage("cfd", diskstest.Raw("one", 1024), "licence: solver")
	w.AddImage("cfd", diskstest.Raw("two", 1024), "licence: solver")
	b := w.MustBook(machines(3, "cfd"))
	Equal(w, "image", b.Parts[0].Image, "cfd@2")
	Equal(w, "site", b.Seating[0].Part.Site, "cloud")
	Equal(w, "memory", b.Parts[0].Memory, models.GiB)
	Equal(w, "seats", b.Pools["solver"], 3)
	again := b.Again()
	again.Start = At(12)
	Equal(w, "seats when booked again", w.MustBook(again).Pools["solver"], 3)
	Equal(w, "an earlier version", w.MustBook(machines(1, "cfd@1")).Parts[0].Image, "cfd@1")
	Equal(w, "what is short", ErrorAs[*models.Refusal](w, w.TryBook(machines(4, "cfd"))).Shortages[0].What, "solver seats")

	w.Apply("communities: [{name: physics, members: [member@example.org], contracts: [{name: physics-silver, tier: silver, default: true, frozen_images: [cfd@1]}]}]")
	Equal(w, "the frozen version", w.MustBook(machines(1, "cfd")).Parts[0].Image, "cfd@1")
	if problem := ErrorAs[models.Invalid](w, w.TryBook(machines(1, "cfd@2"))).For("parts[0].image"); !strings.Contains(problem, "has frozen cfd@1") {
		t.Error(problem)
	}
}

func TestAnImageThatCannotBeHadIsRefusedWithTheFix(t *testing.T) {
	w := NewWorld(t, cloudSite)
	w.AddImage("os", diskstest.Raw("os", 1024))
	w.AddImage("secret", diskstest.Raw("secret", 1024), "community: biology")
	w.AddImage("large", diskstest.Raw("large", 3<<20))
	w.AddImage("picky", diskstest.Raw("picky", 1024), "classes: [8c-64GiB]")
	for _, test := range []struct{ site, image, want string }{
		{"", "secret", `there is no image "secret" for physics; use one of large, os, picky`},
		{"", "os@4", "use os@1"},
		{"cloud", "", "needs an image"},
		{"north", "os", "north does not run images"},
		{"cloud", "large", "larger than the 2MiB"},
	} {
		req := machines(1, test.image)
		req.Parts[0].Site = test.site
		if problem := ErrorAs[models.Invalid](w, w.TryBook(req)).For("parts[0].image"); !strings.Contains(problem, test.want) {
			t.Errorf("%s at %s: %q", test.image, test.site, problem)
		}
	}
	Equal(w, "the host of an image that is limited to a class", w.MustBook(machines(1, "picky")).Seating[0].Hosts[0], "big")
}

func TestNowMeansOnceTheImageCanHaveArrivedAndBooted(t *testing.T) {
	w := NewWorld(t, cloudSite)
	w.AddImage("os", diskstest.Raw("os", 1_250_304)) // Just over ten seconds on the link.
	req, now := machines(1, "os"), w.Calendar.Now()
	req.Start = now.Add(35)
	refusal := ErrorAs[*models.Refusal](w, w.TryBook(req))
	Equal(w, "what is short", refusal.Shortages[0].What, "time to get ready")
	Equal(w, "the alternative", refusal.Alternatives[0].Start, now.Add(12+30))
	req.Start = now
	Equal(w, "the first start", w.MustBook(req).Start, now.Add(12+30))
}
