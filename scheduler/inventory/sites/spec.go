package sites

import (
	"cmp"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

const (
	maxBootTime = models.Day
	markLength  = 8
)

// Spec is a site as an operator types it. Its driver and that driver's
// settings are not here: they come from the federation file alone.
type Spec struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	TimeZone    string `yaml:"time_zone"`
	BootTime    string `yaml:"boot_time"`
	Queue       string `yaml:"queue"`
	Uplink      string `yaml:"uplink"`
}

// SpecOf writes what a page can set of a site. Checking the spec gives that back.
func SpecOf(site *models.Site) Spec {
	spec := Spec{
		Name: site.Name, Description: site.Description, TimeZone: site.TimeZone,
		BootTime: site.BootTime.String(), Queue: string(cmp.Or(site.Settings.Policy, models.Adaptive)),
	}
	if site.Settings.Uplink != 0 {
		spec.Uplink = site.Settings.Uplink.String()
	}
	return spec
}

// CheckScheduling reads the queue's policy and the uplink. The site must have its driver, which decides what policies it may have.
func (spec Spec) CheckScheduling(c check.Checker, site *models.Site) {
	site.Settings.Policy = check.Choice(c.In("queue"), check.OrElse(spec.Queue, string(models.Adaptive)), models.PoliciesAt(site.Driver)...)
	site.Settings.Uplink = 0
	if !check.Blank(spec.Uplink) {
		site.Settings.Uplink = check.Parse(c.In("uplink"), spec.Uplink, models.ParseBandwidth)
	}
}

// Check reads all that does not depend on the site's driver.
func (spec Spec) Check(c check.Checker) models.Site {
	site := models.Site{
		Name:        c.In("name").Name(spec.Name),
		Description: c.In("description").Text(spec.Description, check.MaxDescriptionLength),
		Driver:      models.DriverManual,
		Settings:    models.SiteSettings{Grace: models.Minute},
		TimeZone:    c.In("time_zone").ZoneName(spec.TimeZone),
	}
	if !check.Blank(spec.BootTime) {
		site.BootTime = c.In("boot_time").Length(spec.BootTime, 0, maxBootTime)
	}
	return site
}
