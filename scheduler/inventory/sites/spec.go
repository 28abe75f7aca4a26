package sites

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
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

// CheckQueue comes once the site has its driver.
func (spec Spec) CheckQueue(c check.Checker, site *models.Site) {
	site.Settings.Policy = check.Choice(c.In("queue"), check.OrElse(spec.Queue, string(models.Adaptive)), models.PoliciesAt(site.Driver)...)
	if site.Settings.Uplink = 0; !check.Blank(spec.Uplink) {
		site.Settings.Uplink = check.Parse(c.In("uplink"), spec.Uplink, models.ParseBandwidth)
	}
}

func (spec Spec) Check(c check.Checker) models.Site {
	site := models.Site{
		Name:        c.In("name").Name(spec.Name),
		Description: c.In("description").Text(spec.Description, check.MaxDescriptionLength),
		Driver:      models.DriverManual,
		Settings:    models.SiteSettings{Grace: models.Minute},
		TimeZone:    cmp.Or(strings.TrimSpace(spec.TimeZone), "UTC"),
	}
	// "Local" would mean something else in each process.
	if _, err := time.LoadLocation(site.TimeZone); err != nil || site.TimeZone == "Local" {
		c.In("time_zone").Reject(spec.TimeZone, "write a zone's name, such as Europe/Berlin or UTC")
	}
	if !check.Blank(spec.BootTime) {
		site.BootTime = c.In("boot_time").Length(spec.BootTime, 0, maxBootTime)
	}
	return site
}

// PutSite creates or updates the site of that name, and gives it its ID.
func PutSite(ctx context.Context, e *edit.Edit, site *models.Site) error {
	if stored := e.Before.SiteNamed(site.Name); stored == nil {
		site.Mark = strings.ToLower(rand.Text()[:markLength])
		e.Note("Added site %s", site.Name)
	} else {
		site.ID = stored.ID
		var d edit.Differences
		d.Compare("description", stored.Description, site.Description)
		d.Compare("driver", stored.Driver, site.Driver)
		d.Compare("time zone", stored.TimeZone, site.TimeZone)
		d.Compare("boot time", stored.BootTime, site.BootTime)
		compareSettings(&d, stored.Settings, site.Settings)
		if !e.NoteChanges("site "+site.Name, d) {
			return nil
		}
		if err := lowerOvercommit(ctx, e, stored, site); err != nil {
			return err
		}
	}
	e.Tx.InventoryChanged()
	if err := e.Tx.SaveSite(ctx, site); err != nil {
		return err
	}
	// Its copies may no longer fit, or belong in another folder.
	if stored := e.Before.SiteNamed(site.Name); stored != nil && stored.Stages() {
		if err := e.Tx.WakeSiteDuty(ctx, site, models.DutyData, e.Tx.Now); err != nil {
			return err
		}
	}
	// A site that no longer reserves has a last pass, to forget what its cluster told of.
	if stored := e.Before.SiteNamed(site.Name); site.Driver.MakesReservations() || stored != nil && stored.Driver.MakesReservations() {
		if err := e.Tx.WakeSiteDuty(ctx, site, models.DutyReserve, e.Tx.Now); err != nil {
			return err
		}
	}
	if !site.Driver.CanSurvey() {
		return nil
	}
	return e.Tx.WakeSiteDuty(ctx, site, models.DutySurvey, e.Tx.Now)
}

// compareSettings goes by the settings' stored form, so that none can be forgotten.
func compareSettings(d *edit.Differences, from, to models.SiteSettings) {
	before, after := map[string]any{}, map[string]any{}
	flatten(before, "", reflect.ValueOf(from))
	flatten(after, "", reflect.ValueOf(to))
	for _, name := range slices.Sorted(maps.Keys(after)) {
		d.Compare(name, before[name], after[name])
	}
}

func flatten(into map[string]any, path string, value reflect.Value) {
	if value.Kind() != reflect.Struct {
		into[path] = value.Interface()
		return
	}
	for field, inner := range value.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		flatten(into, strings.TrimSpace(path+" "+name), inner)
	}
}
