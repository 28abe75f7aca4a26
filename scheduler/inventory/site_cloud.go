package inventory

import (
	"cmp"
	"math"
	"strconv"

	"github.com/berth-portal/berth/models"
)

// cloudEntry is what a site says of its instances and images, whichever driver it has.
type cloudEntry struct {
	Overcommit string `yaml:"overcommit"`
	Images     struct {
		Bandwidth string `yaml:"bandwidth"`
		AtOnce    string `yaml:"at_once"`
		Cache     string `yaml:"cache"`
		Disk      string `yaml:"disk"`
		Ahead     string `yaml:"ahead"`
		Forecast  string `yaml:"forecast"`
	} `yaml:"images"`
	Migration struct {
		Automatic  string `yaml:"automatic"`
		Contention string `yaml:"contention"`
		For        string `yaml:"for"`
	} `yaml:"migration"`
}

func (entry cloudEntry) check(c checker, driver models.Driver) (settings models.SiteSettings) {
	if !blank(entry.Overcommit) {
		settings.Overcommit = int(math.Round(100 * c.in("overcommit").factor(entry.Overcommit, 1, 32)))
	}
	images, migration := c.in("images"), c.in("migration")
	if driver.TakesImages() {
		settings.Images = models.ImageSettings{
			Bandwidth: parsed(images.in("bandwidth"), cmp.Or(entry.Images.Bandwidth, "1Gb/s"), models.ParseBandwidth),
			AtOnce:    images.in("at_once").number(cmp.Or(entry.Images.AtOnce, "4"), 1, 64),
			Cache:     parsed(images.in("cache"), cmp.Or(entry.Images.Cache, "100GiB"), models.ParseBytes),
			Disk:      parsed(images.in("disk"), cmp.Or(entry.Images.Disk, "200GiB"), models.ParseBytes),
			Ahead:     images.in("ahead").length(cmp.Or(entry.Images.Ahead, "1h"), 0, 7*models.Day),
			// What Nova has been asked to cache cannot be cut off for a booking.
			Forecast: images.in("forecast").flag(cmp.Or(entry.Images.Forecast, strconv.FormatBool(driver != models.DriverOpenStack))),
		}
	} else {
		images.unused(entry.Images, "the local, libvirt and openstack drivers")
	}
	if driver.Boots() {
		settings.Migration = models.MigrationSettings{
			Automatic:  migration.in("automatic").flag(entry.Migration.Automatic),
			Contention: migration.in("contention").number(cmp.Or(entry.Migration.Contention, "20"), 1, 100),
			For:        migration.in("for").length(cmp.Or(entry.Migration.For, "5m"), 0, models.Day),
		}
	} else {
		migration.unused(entry.Migration, "the libvirt and openstack drivers")
	}
	return settings
}
