package inventory

import (
	"context"
	"fmt"
	"io"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/disks"
)

// Apply creates or updates all that a federation file describes, or nothing,
// and then lists every fault with its line. It deletes nothing but the roles
// that the file no longer gives. The file decides which commands Berth runs, so
// it must never come through HTTP.
func (s *Service) Apply(ctx context.Context, actor models.Actor, fileName string, r io.Reader) (models.InventoryReport, error) {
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
		a := &applier{edit: e, file: f, arrivals: arrivals, siteIDs: map[string]models.ID{}}
		for _, checkSection := range []func(context.Context) error{a.sites, a.pools, a.applications, a.templates, a.communities, a.images, a.datasets, a.operators, a.limits, a.checkPolicyNames} {
			if err := checkSection(ctx); err != nil {
				return err
			}
		}
		if err := f.err(); err != nil {
			return err
		}
		// Someone may be signing in to claim an address that the file names.
		if err := e.tx.LockPeople(ctx); err != nil {
			return err
		}
		for _, write := range a.writes {
			if err := write(); err != nil {
				return err
			}
		}
		return a.keepImages()
	})
}

// applier checks a file section by section, and queues the writes that are
// made once the whole of it has proved right.
type applier struct {
	*edit
	file   *file
	writes []func() error
	// arrivals are the files of the images, in the order of their entries.
	arrivals []*disks.Arrival
	// freezes wait until the images that they name are written.
	freezes []func() error

	// siteNames and poolNames are all that will exist, stored or described.
	siteNames, poolNames map[string]bool
	// siteIDs gains the new sites as they are written.
	siteIDs map[string]models.ID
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
	for i, entry := range a.file.Sites {
		c := a.file.check.in("sites").item(i)
		site := entry.check(c, demo)
		c.in("name").once(described, site.Name)
		a.siteNames[site.Name] = true
		if err := a.checkDriverChange(ctx, c.in("driver"), site); err != nil {
			return err
		}
		a.checkDataChange(c.in("data").in("folder"), site)
		groups := checkHostGroups(c.in("hosts"), site.Driver, entry.Hosts, &room)
		a.checkHeadroom(c.in("headroom").in("hosts"), site, groups)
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
			if err := a.putLogins(ctx, &site, logins); err != nil {
				return err
			}
			return a.putHolders(ctx, models.Scope{Role: models.RoleSiteOperator, SiteID: site.ID}, site.Name, operators)
		})
	}
	return nil
}

func (a *applier) applications(ctx context.Context) error {
	described := map[string]bool{}
	for i, spec := range a.file.Applications {
		c := a.file.check.in("applications").item(i)
		application := spec.check(c)
		c.in("name").once(described, application.Name)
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
