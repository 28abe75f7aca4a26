package plan

import (
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
)

// cloud is some sites of equal hosts, each with 16 cores and 64 bytes.
type cloud struct {
	*testing.T
	*Snapshot
	lastID models.ID
}

func newCloud(t *testing.T, sites, hostsEach int) *cloud {
	var all []models.Site
	var hosts []models.Host
	for site := range models.ID(sites) {
		all = append(all, models.Site{ID: site + 1})
		for range hostsEach {
			hosts = append(hosts, models.Host{ID: models.ID(len(hosts) + 1), SiteID: site + 1, Hardware: models.Hardware{Size: models.Size{Cores: 16, Memory: 64}}})
		}
	}
	return &cloud{T: t, Snapshot: NewSnapshot(models.NewInventory(all, hosts, nil), nil)}
}

func instances(n, cores int, memory models.Bytes) models.Part {
	return models.Part{Instances: n, Size: models.Size{Cores: cores, Memory: memory}}
}

func (c *cloud) demand(length models.Seconds, parts ...models.Part) Demand {
	c.Helper()
	d, err := Resolve(c.Inventory, models.Request{Duration: length, Parts: parts}, 0, func(models.Part, *models.Site) bool { return true })
	if err != nil {
		c.Fatal(err)
	}
	return d
}

func (c *cloud) book(start models.Time, length models.Seconds, parts ...models.Part) {
	c.Helper()
	_, edit, ok := c.Place(c.demand(length, parts...), start)
	if !ok {
		c.Fatalf("%v does not fit at %d", parts, start)
	}
	for i := range edit.Put {
		c.lastID++
		edit.Put[i].ID = c.lastID
	}
	c.Snapshot = c.Apply(edit)
}

func TestInstancesOfUnlikeShapesShareHosts(t *testing.T) {
	newCloud(t, 1, 4).book(0, 10, instances(4, 1, 60), instances(4, 8, 1))
}

func TestOpenPartsOfInstancesSpreadOverTheSites(t *testing.T) {
	newCloud(t, 10, 100).book(0, 10, slices.Repeat([]models.Part{instances(1000, 1, 0)}, 10)...)
}

func TestAGapAmongManyInstancesIsFound(t *testing.T) {
	for name, filling := range map[string]models.Part{"cores": instances(4, 16, 0), "memory": instances(4, 1, 64)} {
		c := newCloud(t, 1, 4)
		for hour := range models.Time(400) {
			if hour != 330 {
				c.book(hour*3600, 3600, filling)
			}
		}
		if fit, _ := c.Earliest(c.demand(3600, instances(1, 1, 1)), 0, models.Forever-1); fit.Start != 330*3600 {
			t.Errorf("with the %s taken: got hour %d", name, fit.Start/3600)
		}
	}
}

func TestASearchThatHasToStrideStillEndsWhereTheRoomBegins(t *testing.T) {
	const hours = 1500
	c := newCloud(t, 1, 200)
	for hour := range models.Time(hours) {
		c.book(hour*3600, 3600, instances(200, 1, 64))
	}
	d := c.demand(10*3600, instances(1, 1, 1))
	f := c.fitter(d, 0)
	if f.run() || f.effort*hours < 2*exactEffort {
		t.Fatalf("an effort of %d for each try would not make it stride", f.effort)
	}
	if fit, _ := c.Earliest(d, 0, models.Forever-1); fit.Start != hours*3600 {
		t.Errorf("got %d", fit.Start)
	}
}
