package federation

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

// cloudEntry is what a site says of its instances and images, whichever driver it has.
type cloudEntry struct {
	Overcommit string `yaml:"overcommit"`
	Images     struct {
		Bandwidth string          `yaml:"bandwidth"`
		AtOnce    string          `yaml:"at_once"`
		Cache     string          `yaml:"cache"`
		Disk      string          `yaml:"disk"`
		Ahead     string          `yaml:"ahead"`
		Forecast  string          `yaml:"forecast"`
		Relay     check.Arguments `yaml:"relay"`
	} `yaml:"images"`
	Migration struct {
		Automatic  string `yaml:"automatic"`
		Contention string `yaml:"contention"`
		For        string `yaml:"for"`
	} `yaml:"migration"`
}

func (entry cloudEntry) check(c check.Checker, driver models.Driver) (settings models.SiteSettings) {
	if !check.Blank(entry.Overcommit) {
		settings.Overcommit = int(math.Round(100 * c.In("overcommit").Factor(entry.Overcommit, 1, 32)))
	}
	images, migration := c.In("images"), c.In("migration")
	if driver.TakesImages() {
		settings.Images = models.ImageSettings{
			Bandwidth: check.Parse(images.In("bandwidth"), cmp.Or(entry.Images.Bandwidth, "1Gb/s"), models.ParseBandwidth),
			AtOnce:    images.In("at_once").Number(cmp.Or(entry.Images.AtOnce, "4"), 1, 64),
			Cache:     check.Parse(images.In("cache"), cmp.Or(entry.Images.Cache, "100GiB"), models.ParseBytes),
			Disk:      check.Parse(images.In("disk"), cmp.Or(entry.Images.Disk, "200GiB"), models.ParseBytes),
			Ahead:     images.In("ahead").Length(cmp.Or(entry.Images.Ahead, "1h"), 0, 7*models.Day),
			// What Nova has been asked to cache cannot be cut off for a booking.
			Forecast: images.In("forecast").Flag(cmp.Or(entry.Images.Forecast, strconv.FormatBool(driver != models.DriverOpenStack))),
		}
		settings.Images.Relay = relayCommand(images.In("relay"), entry.Images.Relay, driver)
	} else {
		images.Unused(entry.Images, "the local, libvirt and openstack drivers")
	}
	if driver.Boots() {
		settings.Migration = models.MigrationSettings{
			Automatic:  migration.In("automatic").Flag(entry.Migration.Automatic),
			Contention: migration.In("contention").Number(cmp.Or(entry.Migration.Contention, "20"), 1, 100),
			For:        migration.In("for").Length(cmp.Or(entry.Migration.For, "5m"), 0, models.Day),
		}
	} else {
		migration.Unused(entry.Migration, "the libvirt and openstack drivers")
	}
	return settings
}

func relayCommand(c check.Checker, command check.Arguments, driver models.Driver) []string {
	switch {
	case command == nil:
		return nil
	case driver != models.DriverLibvirt:
		c.Unused(command, "the libvirt driver")
	case !strings.Contains(strings.Join(c.Command(command), " "), models.HostPlaceholder):
		c.Fail(`put {host} where a host's name goes, in quotes, such as [ssh, -o, BatchMode=yes, "root@{host}"]`)
	}
	return command
}
