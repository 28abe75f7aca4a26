package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// ApplyOptions change how a federation file is applied.
type ApplyOptions struct {
	// DryRun reports what would change, and changes nothing.
	DryRun bool
	// Overwrite lets every value in the file win over what was changed on pages.
	Overwrite bool
}

// ErrBothChanged comes with the list of values that were changed both in the file and on a page.
var ErrBothChanged = errors.New("the file conflicts with changes made on pages")

// Apply is ApplyWith no options.
func (s *Service) Apply(ctx context.Context, actor models.Actor, fileName string, r io.Reader) (models.InventoryReport, error) {
	return s.ApplyWith(ctx, actor, fileName, r, ApplyOptions{})
}

// ApplyWith makes all the changes that a federation file has had since it was last applied, or
// none, and then lists every fault or conflict with its line. It deletes nothing but the roles
// and logins that the file no longer gives. The file decides which commands Berth runs, so
// it must never come through HTTP.
func (s *Service) ApplyWith(ctx context.Context, actor models.Actor, fileName string, r io.Reader, options ApplyOptions) (models.InventoryReport, error) {
	if err := actor.Allow(actor.IsOperator()); err != nil {
		return models.InventoryReport{}, err
	}
	f, err := readFile(fileName, r)
	if err != nil {
		return models.InventoryReport{}, err
	}
	arrivals, err := s.receiveImages(ctx, f)
	for _, arrival := range arrivals {
		defer arrival.Discard()
	}
	if err != nil {
		return models.InventoryReport{}, err
	}
	return s.write(ctx, actor, func(e *edit) error {
		a := &applier{edit: e, ApplyOptions: options, file: f, arrivals: arrivals, siteIDs: map[string]models.ID{}}
		a.readHistories = func() (map[string]history, error) { return e.histories(ctx) }
		if err := a.checkAndWrite(ctx); err != nil {
			return err
		}
		if options.DryRun {
			return cmp.Or(e.followInventory(ctx), errUnchanged)
		}
		return a.keepAll(ctx)
	})
}

// applier checks a file section by section, and queues the writes that are
// made once the whole of it has proved right.
type applier struct {
	*edit
	ApplyOptions
	file   *file
	writes []func() error
	// arrivals are the files of the images, in the order of their entries.
	arrivals []*disks.Arrival
	// keptArrivals are those that a version has.
	keptArrivals []*disks.Arrival
	// freezes wait until the images that they name are written.
	freezes   []func() error
	lostRoles []lostRole

	record    record
	conflicts models.Invalid
	// histories are nil until a thing without a record needs them.
	histories     map[string]history
	readHistories func() (map[string]history, error)
	historyErr    error

	// siteNames and poolNames are all that will exist, stored or described.
	siteNames, poolNames map[string]bool
	// siteIDs gains the new sites as they are written.
	siteIDs map[string]models.ID
}

func (a *applier) checkAndWrite(ctx context.Context) (err error) {
	if a.record, err = loadRecord(ctx, a.tx.Store); err != nil {
		return err
	}
	// Someone may be signing in to claim an address that the file names.
	if err := a.tx.LockPeople(ctx); err != nil {
		return err
	}
	for _, checkSection := range []func(context.Context) error{a.sites, a.pools, a.applications, a.templates, a.communities, a.images, a.datasets, a.operators, a.limits, a.checkPolicyNames} {
		if err := checkSection(ctx); err != nil {
			return err
		}
	}
	if err := a.refusal(); err != nil {
		return err
	}
	for _, write := range a.writes {
		if err := write(); err != nil {
			return err
		}
	}
	// Some things can be judged only once others are written.
	return a.refusal()
}

func (a *applier) refusal() error {
	switch {
	case a.historyErr != nil:
		return a.historyErr
	case a.file.check.failed():
		return a.file.err()
	case len(a.conflicts) > 0:
		return errors.Join(a.file.list(a.conflicts), ErrBothChanged)
	}
	return nil
}

// keepAll comes last, so that a file with any fault leaves no image's file behind.
func (a *applier) keepAll(ctx context.Context) (err error) {
	if err := a.tellOfLostRoles(ctx); err != nil {
		return err
	}
	if a.changedUnseen, err = a.record.save(ctx, a.tx.Store); err != nil {
		return err
	}
	for _, arrival := range a.keptArrivals {
		if err := arrival.Keep(); err != nil {
			return err
		}
	}
	return nil
}

// keep reports something that stays as a page left it.
func (a *applier) keep(format string, args ...any) {
	a.report.Kept = append(a.report.Kept, fmt.Sprintf(format, args...))
}

func (a *applier) later(write func() error) { a.writes = append(a.writes, write) }

func (a *applier) sites(ctx context.Context) error {
	demo, err := a.tx.IsDemo(ctx)
	if err != nil {
		return err
	}
	a.siteNames = siteNames(a.before)
	for _, site := range a.before.Sites {
		a.siteIDs[site.Name] = site.ID
	}
	described, room := map[string]bool{}, maxHosts
	taken := newTakenNames("site", slices.Sorted(maps.Keys(a.siteNames)))
	for i, entry := range a.file.Sites {
		c := a.file.check.in("sites").item(i)
		site := a.mergeSite(c, entry, demo)
		c.in("name").once(described, site.Name)
		taken.use(c.in("name"), site.Name)
		a.siteNames[site.Name] = true
		if err := a.checkDriverChange(ctx, c.in("driver"), site); err != nil {
			return err
		}
		a.checkDataChange(c.in("data").in("folder"), site)
		groups := checkHostGroups(c.in("hosts"), site.Driver, entry.Hosts, &room)
		a.checkHeadroom(c.in("headroom").in("hosts"), site, groups)
		if groups, err = a.mergeHosts(ctx, c.in("hosts"), site.Name, entry.Hosts, groups); err != nil {
			return err
		}
		logins := checkLogins(c.in("logins"), site, entry.Logins)
		operators := checkHolders(c, "operators", entry.Operators, "operator_groups", entry.OperatorGroups)
		a.later(func() error {
			if err := a.putSite(ctx, &site); err != nil {
				return err
			}
			a.siteIDs[site.Name] = site.ID
			if err := a.putHosts(ctx, &site, groups); err != nil {
				return err
			}
			if err := a.putLogins(ctx, c.in("logins"), &site, logins); err != nil {
				return err
			}
			return a.putHolders(ctx, models.Scope{Role: models.RoleSiteOperator, SiteID: site.ID}, site.Name, operators)
		})
	}
	return nil
}

func (a *applier) mergeSite(c checker, entry siteEntry, demo bool) models.Site {
	site := entry.check(c, demo)
	m := a.merger(c, "site "+site.Name)
	entry.SiteSpec = specOfSite(&site)
	if stored := a.before.SiteNamed(site.Name); stored == nil {
		m.adds(entry.SiteSpec)
	} else {
		m.merge(&entry.SiteSpec, specOfSite(stored), func(c checker) { site = entry.check(c, demo) })
	}
	return site
}

func (a *applier) applications(ctx context.Context) error {
	var names []string
	for _, application := range session.Applications(a.before) {
		names = append(names, application.Name)
	}
	described, taken := map[string]bool{}, newTakenNames("application", names)
	for i, spec := range a.file.Applications {
		c := a.file.check.in("applications").item(i)
		application := spec.check(c)
		c.in("name").once(described, application.Name)
		taken.use(c.in("name"), application.Name)
		a.later(func() error { return a.putApplication(ctx, application) })
	}
	return nil
}

// operators leaves the portal's operators alone unless the file speaks of them,
// so that a file about one site cannot lock them out.
func (a *applier) operators(ctx context.Context) error {
	if a.file.has("operators") || a.file.has("operator_groups") {
		operators := checkHolders(a.file.check, "operators", a.file.Operators, "operator_groups", a.file.OperatorGroups)
		a.later(func() error {
			return a.putHolders(ctx, models.Scope{Role: models.RoleOperator}, "the portal", operators)
		})
	}
	return nil
}

// limits stay as they are unless the file speaks of them. Lowering one leaves what is booked.
func (a *applier) limits(ctx context.Context) error {
	if !a.file.has("limits") {
		return nil
	}
	c, ahead := a.file.check.in("limits").in("ahead"), models.DefaultAhead
	if text := a.file.Limits.Ahead; text != "" {
		if ahead = parsed(c, text, models.ParseLength); ahead < models.Day || ahead > models.MaxAhead {
			c.reject(text, fmt.Sprintf("write from 1 day to %d days", models.MaxAhead/models.Day))
		}
	}
	if ahead != a.before.Ahead {
		a.later(func() error {
			a.note("Let bookings start up to %s ahead", models.Count(ahead/models.Day, "day"))
			a.tx.InventoryChanged()
			return a.tx.SetAhead(ctx, ahead)
		})
	}
	return nil
}
