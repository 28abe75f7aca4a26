package plan

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
)

func withImage(part models.Part) models.Part {
	part.Image = "os@1"
	return part
}

func (c *imageSite) cache(hosts ...models.ID) {
	c.Snapshot = c.Apply(models.Edit{Cache: []models.Cached{{VersionID: 7, Hosts: models.HostsOf(hosts...)}}})
}

func TestACachedImageStartsSooner(t *testing.T) {
	c := newImageSite(t, 0, slices.Repeat([]models.Hardware{twoNodes}, 4)...)
	two := withImage(models.Part{Hosts: 2})
	if soonest := c.Soonest(c.demand(10, two)); soonest != 100+3+5 {
		t.Errorf("two transfers, a second to begin them and the boot end at %d", soonest)
	}
	if lack := c.Explain(c.demand(10, two), 106); len(lack.Shortages) != 1 || lack.Shortages[0].What != "time to send the image" {
		t.Errorf("explained as %v", lack.Shortages)
	}
	c.cache(2, 4)
	own := c.book(105, 10, two)
	if len(own) != 1 || !slices.Equal(own[0].Hosts, models.HostsOf(2, 4)) || !own[0].Pinned || own[0].Staging.Length() != 0 {
		t.Errorf("it should be pinned to the hosts that have the image, and need no link: %+v", own)
	}
	if own := c.book(500, 10, two); own[0].Pinned || own[0].Staging != (models.Span{Start: 492, End: 495}) {
		t.Errorf("a part that is far off may be re-seated, so it needs time for all its hosts: %+v", own)
	}
}

func TestTheCacheDrawsInstancesOnlyUntilTheHostIsFull(t *testing.T) {
	c := newImageSite(t, 400, twoNodes, twoNodes, twoNodes)
	c.cache(2, 3)
	if own := c.book(500, 10, withImage(sharing(3, 4, ""))); !slices.Equal(models.HostsHeld(own), models.HostsOf(2, 3)) {
		t.Errorf("one host was overcommitted while another with the image stood empty: %+v", own)
	}
}

func TestTheLinkIsKeptForEveryTransferAndNeverTwice(t *testing.T) {
	var waited int
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 3))
		c := newImageSite(t, 0, slices.Repeat([]models.Hardware{twoNodes}, 6)...)
		c.cache(models.ID(1+r.IntN(6)), models.ID(1+r.IntN(6)))
		for range 12 {
			part := withImage([]models.Part{{Hosts: 1 + r.IntN(3)}, sharing(1+r.IntN(3), 4, "")}[r.IntN(2)])
			d, from := c.demand(models.Seconds(1+r.IntN(4)), part), 100+models.Time(r.IntN(40))
			want := from
			for _, fits := c.Fits(d, want); !fits; _, fits = c.Fits(d, want) {
				want++
			}
			if fit, _ := c.Earliest(d, from, 1000); fit.Start != want {
				t.Fatalf("seed %d: earliest from %d is %d, not %d", seed, from, fit.Start, want)
			}
			if want > from {
				waited++
			}
			own := c.book(want, d.Length, part)
			needy := models.HostsHeld(own)
			if own[0].Pinned {
				needy = needy.Without(c.Cached(7))
			}
			if s := own[0].Staging; s.Length() < models.Seconds(needy.Len()) || len(needy) > 0 && (s.Start < 100 || s.End > own[0].Start) {
				t.Fatalf("seed %d: %v cannot be reached in time: %+v", seed, needy, own)
			}
			for _, other := range c.holds {
				if other.BookingID != own[0].BookingID && other.Staging.Overlaps(own[0].Staging) {
					t.Fatalf("seed %d: the link is kept for both %+v and %+v", seed, other, own[0])
				}
			}
		}
	}
	atLeast(t, "waits", waited, 50)
}

func TestAnInstanceAvoidsAHostWhoseCacheIsTakenUp(t *testing.T) {
	c := newImageSite(t, 0, twoNodes, twoNodes)
	c.book(500, 10, withImage(sharing(1, 1, "")))
	other := sharing(1, 1, "")
	other.Image = "os@2"
	if hosts := models.HostsHeld(c.book(500, 10, other)); !slices.Equal(hosts, models.HostsOf(2)) {
		t.Errorf("a host with room for one image got two: %v", hosts)
	}
}

func TestAnImageIsDisturbedOnlyOnItsLinkOrInItsCaches(t *testing.T) {
	c := newImageSite(t, 0, slices.Repeat([]models.Hardware{twoNodes}, 4)...)
	hold := func(host models.ID, start models.Time, staging models.Span) []models.Hold {
		return []models.Hold{{SiteID: 1, Span: models.SpanOf(start, 10), Hosts: models.HostsOf(host), VersionID: 7, Staging: staging, Pinned: true}}
	}
	mine := models.Edit{Put: hold(1, 500, models.SpanOf(490, 5))}
	for name, other := range map[string]struct {
		models.Edit
		disturbs bool
	}{
		"sent at the same time":   {models.Edit{Put: hold(2, 600, models.SpanOf(494, 5))}, true},
		"sent just before":        {models.Edit{Put: hold(2, 500, models.SpanOf(485, 5))}, false},
		"evicted from its host":   {models.Edit{Uncache: []models.Cached{{VersionID: 7, Hosts: models.HostsOf(1)}}}, true},
		"evicted from another":    {models.Edit{Uncache: []models.Cached{{VersionID: 7, Hosts: models.HostsOf(2)}}}, false},
		"another version evicted": {models.Edit{Uncache: []models.Cached{{VersionID: 8, Hosts: models.HostsOf(1)}}}, false},
	} {
		if got := c.ChangesOf([]models.Edit{other.Edit}).Disturb(mine); got != other.disturbs {
			t.Errorf("%s: disturbed is %v", name, got)
		}
	}
}
