package inventory

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
)

const (
	maxBootTime = models.Day
	markLength  = 8
)

var unixAccount = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9._-]{0,31}$`)

// SiteSpec is a site as an operator types it. Its driver and that driver's
// settings are not here: they come from the federation file alone.
type SiteSpec struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	TimeZone    string `yaml:"time_zone"`
	BootTime    string `yaml:"boot_time"`
	Queue       string `yaml:"queue"`
	Uplink      string `yaml:"uplink"`
}

// specOfSite writes what a page can set of a site. Checking the spec gives that back.
func specOfSite(site *models.Site) SiteSpec {
	spec := SiteSpec{
		Name: site.Name, Description: site.Description, TimeZone: site.TimeZone,
		BootTime: site.BootTime.String(), Queue: string(cmp.Or(site.Settings.Policy, models.Adaptive)),
	}
	if site.Settings.Uplink != 0 {
		spec.Uplink = site.Settings.Uplink.String()
	}
	return spec
}

// checkQueue comes once the site has its driver.
func (spec SiteSpec) checkQueue(c checker, site *models.Site) {
	site.Settings.Policy = choice(c.in("queue"), orElse(spec.Queue, string(models.Adaptive)), models.PoliciesAt(site.Driver)...)
	if site.Settings.Uplink = 0; !blank(spec.Uplink) {
		site.Settings.Uplink = parsed(c.in("uplink"), spec.Uplink, models.ParseBandwidth)
	}
}

func (spec SiteSpec) check(c checker) models.Site {
	site := models.Site{
		Name:        c.in("name").name(spec.Name),
		Description: c.in("description").text(spec.Description, maxDescriptionLength),
		Driver:      models.DriverManual,
		Settings:    models.SiteSettings{Grace: models.Minute},
		TimeZone:    cmp.Or(strings.TrimSpace(spec.TimeZone), "UTC"),
	}
	// "Local" would mean something else in each process.
	if _, err := time.LoadLocation(site.TimeZone); err != nil || site.TimeZone == "Local" {
		c.in("time_zone").reject(spec.TimeZone, "write a zone's name, such as Europe/Berlin or UTC")
	}
	if !blank(spec.BootTime) {
		site.BootTime = c.in("boot_time").length(spec.BootTime, 0, maxBootTime)
	}
	return site
}

func (entry siteEntry) check(c checker, demo bool) models.Site {
	site := entry.SiteSpec.check(c)
	if !blank(entry.Driver) {
		site.Driver = choice(c.in("driver"), entry.Driver, models.DriverManual, models.DriverLocal, models.DriverSlurm, models.DriverLibvirt, models.DriverOpenStack)
	}
	if site.Driver.Boots() && blank(entry.BootTime) {
		site.BootTime = models.Minute
	}
	site.Settings = entry.cloudEntry.check(c, site.Driver)
	entry.policyEntry.check(c, &site)
	entry.checkQueue(c, &site)
	site.Settings.Data = entry.Data.check(c.in("data"))
	if site.Driver == models.DriverSlurm {
		site.Settings.Slurm = entry.Slurm.check(c.in("slurm"))
	} else {
		c.in("slurm").unused(entry.Slurm, "the slurm driver")
	}
	if site.Driver == models.DriverLibvirt {
		site.Settings.Libvirt = entry.Libvirt.check(c.in("libvirt"))
	} else {
		c.in("libvirt").unused(entry.Libvirt, "the libvirt driver")
	}
	if site.Driver == models.DriverOpenStack {
		site.Settings.OpenStack = entry.OpenStack.check(c.in("openstack"))
	} else {
		c.in("openstack").unused(entry.OpenStack, "the openstack driver")
	}
	local := models.LocalSettings{
		User:   strings.TrimSpace(entry.Local.User),
		Worker: c.in("local").in("worker").text(entry.Local.Worker, maxLineLength),
	}
	switch {
	case site.Driver != models.DriverLocal && local != models.LocalSettings{}:
		c.in("local").fail("these settings are for the local driver: add driver: local, or remove them")
	case site.Driver != models.DriverLocal, demo && local.User == "":
	case local.User == "root" || !unixAccount.MatchString(local.User):
		c.in("local").in("user").reject(local.User, "name a Unix account that is kept for applications, neither root nor Berth's own")
	}
	site.Settings.Local = local
	return site
}

// checkDriverChange keeps a site with the driver that must end what it has started.
func (e *edit) checkDriverChange(ctx context.Context, c checker, site models.Site) error {
	stored := e.before.SiteNamed(site.Name)
	if stored != nil {
		// Jobs and reservations are found again whatever the other settings say.
		given := site.Settings.Slurm
		site.Settings.Slurm = stored.Settings.Slurm
		slurm := &site.Settings.Slurm
		slurm.Conf, slurm.CommandPrefix, slurm.ReserveOnly, slurm.CannotReserve = given.Conf, given.CommandPrefix, given.ReserveOnly, given.CannotReserve
	}
	if stored == nil || stored.Driver == models.DriverManual || stored.Driver == site.Driver && reflect.DeepEqual(stored.Settings.DriverSettings, site.Settings.DriverSettings) {
		return nil
	}
	underway, err := e.tx.Bookings(ctx, models.BookingFilter{
		SiteID: stored.ID, States: []models.State{models.Starting, models.Active, models.Ending}, Limit: 1,
	})
	if len(underway) > 0 {
		c.fail("booking %s is under way at %s: change the driver or its settings once nothing runs there", underway[0].ID, site.Name)
	}
	return err
}

// putSite creates or updates the site of that name, and gives it its ID.
func (e *edit) putSite(ctx context.Context, site *models.Site) error {
	if stored := e.before.SiteNamed(site.Name); stored == nil {
		site.Mark = strings.ToLower(rand.Text()[:markLength])
		e.note("Added site %s", site.Name)
	} else {
		site.ID = stored.ID
		var d differences
		d.compare("description", stored.Description, site.Description)
		d.compare("driver", stored.Driver, site.Driver)
		d.compare("time zone", stored.TimeZone, site.TimeZone)
		d.compare("boot time", stored.BootTime, site.BootTime)
		d.compareSettings(stored.Settings, site.Settings)
		if !e.noteChanges("site "+site.Name, d) {
			return nil
		}
		if err := e.lowerOvercommit(ctx, stored, site); err != nil {
			return err
		}
	}
	e.tx.InventoryChanged()
	if err := e.tx.SaveSite(ctx, site); err != nil {
		return err
	}
	// Its copies may no longer fit, or belong in another folder.
	if stored := e.before.SiteNamed(site.Name); stored != nil && stored.Stages() {
		if err := e.tx.WakeSiteDuty(ctx, site, models.DutyData, e.tx.Now); err != nil {
			return err
		}
	}
	// A site that no longer reserves has a last pass, to forget what its cluster told of.
	if stored := e.before.SiteNamed(site.Name); site.Driver.Reserves() || stored != nil && stored.Driver.Reserves() {
		if err := e.tx.WakeSiteDuty(ctx, site, models.DutyReserve, e.tx.Now); err != nil {
			return err
		}
	}
	if !site.Driver.Boots() && !site.Driver.Reserves() {
		return nil
	}
	return e.tx.WakeSiteDuty(ctx, site, models.DutySurvey, e.tx.Now)
}

// compareSettings goes by the settings' stored form, so that none can be forgotten.
func (d *differences) compareSettings(from, to models.SiteSettings) {
	before, after := map[string]any{}, map[string]any{}
	flatten(before, "", reflect.ValueOf(from))
	flatten(after, "", reflect.ValueOf(to))
	for _, name := range slices.Sorted(maps.Keys(after)) {
		d.compare(name, before[name], after[name])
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

func siteNames(inv *models.Inventory) map[string]bool {
	names := map[string]bool{}
	for _, site := range inv.Sites {
		names[site.Name] = true
	}
	return names
}
