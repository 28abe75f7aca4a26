package doctor

import (
	"context"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/web/internal/app"
)

const (
	siteTimeout = time.Minute
	// maxLogins bounds those that are tried at a site. What is wrong with one is mostly wrong with all.
	maxLogins = 3
)

type tester interface {
	Test(ctx context.Context, at models.Site, hosts []models.Host) []models.Check
}

type memberTester interface {
	TestMember(ctx context.Context, at models.Site, login string) models.Check
}

func (e examination) checkSites(ctx context.Context, a *app.App) error {
	inv, err := a.Store.Inventory(ctx)
	if err != nil {
		return err
	}
	if len(inv.Sites) == 0 {
		e.say(Note, "Sites", "there are none; describe them in a federation file, and run berth admin apply on it")
	}
	if len(inv.JointSites()) > 0 && a.Queues.Solver == nil {
		e.say(Note, "Solver", "joint allocation will use its greedy rule alone; install cbc (Debian's coinor-cbc)")
	}
	drivers := a.Runner().Drivers
	for _, at := range inv.Sites {
		logins, err := a.Store.LoginsAt(ctx, at.ID)
		if err != nil {
			return err
		}
		e.checkSite(ctx, drivers[at.Driver], at, inv.Hosts(inv.HostsAt(at.ID)), logins)
		survey, err := a.Store.SurveyOf(ctx, at.ID)
		if err != nil {
			return err
		}
		if unknown := survey.Unknown(); len(unknown) > 0 {
			e.say(Note, "Site "+at.Name, "it has %s that Berth cannot account for; see to that at %s/sites/%s", models.Count(len(unknown), "item"), e.settings.Public(), at.Name)
		}
	}
	return nil
}

func (e examination) checkSite(ctx context.Context, driver site.Driver, at models.Site, hosts []models.Host, logins []models.SiteLogin) {
	subject := "Site " + at.Name
	if worker := at.Settings.Local.Worker; worker != "" && worker != e.settings.WorkerName {
		e.say(Note, subject, "it belongs to the worker %s, and this is %s; run berth doctor there", worker, e.settings.WorkerName)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	passed := true
	report := func(check models.Check) {
		if check.Problem == "" {
			e.say(OK, subject, "%s", check.What)
		} else {
			passed = false
			e.say(Failed, subject, "%s: %s", check.What, check.Problem)
		}
	}
	if driver, tests := driver.(tester); tests {
		for _, check := range driver.Test(ctx, at, hosts) {
			report(check)
		}
	} else {
		e.say(OK, subject, "the %s driver calls nothing", at.Driver)
	}
	if driver, submits := driver.(memberTester); submits && passed && !at.Settings.Slurm.ReserveOnly {
		for _, login := range logins[:min(len(logins), maxLogins)] {
			report(driver.TestMember(ctx, at, login.Name))
		}
	}
	if len(hosts) == 0 {
		e.say(Note, subject, "it has no hosts; list them in the federation file, or discover them at %s/sites/%s", e.settings.Public(), at.Name)
	}
	if at.Driver.NeedsLogin() && len(logins) == 0 {
		e.say(Note, subject, "nobody could use a reservation there; give members their logins, under logins in the federation file or on the site's page")
	}
	if at.IsPaused() {
		e.say(Note, subject, "it is paused, so nothing starts there; run berth admin resume %s", at.Name)
	}
	if at.Settings.Slurm.DryRun {
		e.say(Note, subject, "it is in a dry run; remove slurm.dry_run, and this will also test the right to reserve")
	}
}
