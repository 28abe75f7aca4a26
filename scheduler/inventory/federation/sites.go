package federation

import (
	"context"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/accounts"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
)

func (a *applier) sites(ctx context.Context) error {
	demo, err := a.Tx.IsDemo(ctx)
	if err != nil {
		return err
	}
	a.siteNames = edit.SiteNames(a.Before)
	for _, site := range a.Before.Sites {
		a.siteIDs[site.Name] = site.ID
	}
	described, room := map[string]bool{}, check.MaxHosts
	taken := edit.NewTakenNames("site", slices.Sorted(maps.Keys(a.siteNames)))
	for i, entry := range a.file.Sites {
		c := a.file.check.In("sites").Item(i)
		site := a.mergeSite(ctx, c, entry, demo)
		if site.Retired {
			if c.In("retired").Flag(entry.Retired) && entry.Hosts != nil {
				c.In("hosts").Fail("a retired site has none: remove them")
			}
			a.retiredSites[site.Name], entry.Hosts, entry.Logins = true, nil, nil
		}
		a.Report.Ineffective = append(a.Report.Ineffective, ineffectiveSettings(&site)...)
		c.In("name").Unique(described, site.Name)
		taken.Use(c.In("name"), site.Name)
		a.siteNames[site.Name] = true
		if err := checkDriverChange(ctx, a.Edit, c.In("driver"), site); err != nil {
			return err
		}
		checkDataChange(a.Edit, c.In("data").In("folder"), site)
		groups := sites.CheckHostGroups(c.In("hosts"), site.Driver, entry.Hosts, &room)
		a.checkHeadroom(c.In("headroom").In("hosts"), site, groups)
		if groups, err = a.mergeHosts(ctx, c.In("hosts"), site.Name, entry.Hosts, groups); err != nil {
			return err
		}
		logins := checkLogins(c.In("logins"), site, entry.Logins)
		operators := checkHolders(c, "operators", entry.Operators, "operator_groups", entry.OperatorGroups)
		a.later(func() error {
			if err := a.putSite(ctx, &site, groups); err != nil {
				return err
			}
			if !site.Retired {
				if err := a.putLogins(ctx, c.In("logins"), &site, logins); err != nil {
					return err
				}
			}
			return a.putHolders(ctx, models.Scope{Role: models.RoleSiteOperator, SiteID: site.ID}, site.Name, operators)
		})
	}
	return nil
}

func (a *applier) putSite(ctx context.Context, site *models.Site, groups []sites.HostGroup) error {
	if err := sites.Put(ctx, a.Edit, site); err != nil {
		return err
	}
	a.siteIDs[site.Name] = site.ID
	if err := sites.PutHosts(ctx, a.Edit, site, groups); err != nil {
		return err
	}
	return a.releaseAccounts(ctx, site)
}

func (a *applier) mergeSite(ctx context.Context, c check.Checker, entry siteEntry, demo bool) models.Site {
	site := entry.check(c, demo)
	m, stored := a.merger(c, "site "+site.Name), a.Before.SiteNamed(site.Name)
	entry.Spec = sites.SpecOf(&site)
	if stored == nil {
		m.adds(entry.Spec)
	} else {
		m.merge(&entry.Spec, sites.SpecOf(stored), func(c check.Checker) { site = entry.check(c, demo) })
		if site.Driver == stored.Driver {
			accounts.KeepAdded(&site.Settings.Slurm, stored.Settings.Slurm)
		}
	}
	wasRetired := stored != nil && stored.Retired
	site.Retired = m.takesRetired(entry.Retired, wasRetired)
	a.putRetiredLast(ctx, models.SiteNoun, site.Name, wasRetired, site.Retired)
	if site.Retired {
		return site.WithoutDriver()
	}
	return site
}

// releaseAccounts is for a site that stops following its accounts, or takes their users for other people.
func (a *applier) releaseAccounts(ctx context.Context, site *models.Site) error {
	stored := a.Before.SiteNamed(site.Name)
	if stored == nil || !stored.Settings.Slurm.FollowAccounts {
		return nil
	}
	was, is := stored.Settings.Slurm, site.Settings.Slurm
	if is.FollowAccounts && (was.Email == "" || was.Email == is.Email) {
		return nil
	}
	return accounts.Release(ctx, a.Edit, site)
}

// siteEntry adds to a site what only the file may say.
type siteEntry struct {
	sites.Spec
	Retired string `yaml:"retired"`
	Driver  string `yaml:"driver"`
	Local   struct {
		User   string `yaml:"user"`
		Worker string `yaml:"worker"`
	} `yaml:"local"`
	Libvirt   libvirtEntry   `yaml:"libvirt"`
	OpenStack openStackEntry `yaml:"openstack"`
	Slurm     slurmEntry     `yaml:"slurm"`
	Data      dataEntry      `yaml:"data"`
	cloudEntry
	policyEntry
	Operators      []string           `yaml:"operators"`
	OperatorGroups []string           `yaml:"operator_groups"`
	Hosts          []sites.HostsEntry `yaml:"hosts"`
}

var unixAccount = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9._-]{0,31}$`)

func (entry siteEntry) check(c check.Checker, demo bool) models.Site {
	site := entry.Check(c)
	if !check.Blank(entry.Driver) {
		site.Driver = check.Choice(c.In("driver"), entry.Driver, models.DriverManual, models.DriverLocal, models.DriverSlurm, models.DriverLibvirt, models.DriverOpenStack)
	}
	if site.Driver.Boots() && check.Blank(entry.BootTime) {
		site.BootTime = models.Minute
	}
	site.Settings = entry.cloudEntry.check(c, site.Driver)
	entry.policyEntry.check(c, &site)
	entry.CheckScheduling(c, &site)
	site.Settings.Data = entry.Data.check(c.In("data"))
	if site.Driver == models.DriverSlurm {
		site.Settings.Slurm = entry.Slurm.check(c.In("slurm"))
	} else {
		c.In("slurm").Unused(entry.Slurm, "the slurm driver")
	}
	if site.Driver == models.DriverLibvirt {
		site.Settings.Libvirt = entry.Libvirt.check(c.In("libvirt"))
	} else {
		c.In("libvirt").Unused(entry.Libvirt, "the libvirt driver")
	}
	if site.Driver == models.DriverOpenStack {
		site.Settings.OpenStack = entry.OpenStack.check(c.In("openstack"))
	} else {
		c.In("openstack").Unused(entry.OpenStack, "the openstack driver")
	}
	local := models.LocalSettings{
		User:   strings.TrimSpace(entry.Local.User),
		Worker: c.In("local").In("worker").Text(entry.Local.Worker, check.MaxLineLength),
	}
	switch {
	case site.Driver != models.DriverLocal && local != models.LocalSettings{}:
		c.In("local").Fail("these settings are for the local driver: add driver: local, or remove them")
	case site.Driver != models.DriverLocal, demo && local.User == "":
	case local.User == "root" || !unixAccount.MatchString(local.User):
		c.In("local").In("user").Reject(local.User, "name a Unix account that is kept for applications, neither root nor Berth's own")
	}
	site.Settings.Local = local
	return site
}

// checkDriverChange keeps a site with the driver that must end what it has started.
func checkDriverChange(ctx context.Context, e *edit.Edit, c check.Checker, site models.Site) error {
	stored := e.Before.SiteNamed(site.Name)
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
	underway, err := e.Tx.Bookings(ctx, models.BookingFilter{
		SiteID: stored.ID, States: []models.State{models.Starting, models.Active, models.Ending}, Limit: 1,
	})
	if len(underway) > 0 {
		c.Fail("booking %s is under way at %s: change the driver or its settings once nothing runs there", underway[0].ID, site.Name)
	}
	return err
}
