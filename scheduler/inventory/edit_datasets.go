package inventory

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// plainPath needs no quoting, whatever a site's transfer command does with it.
var plainPath = regexp.MustCompile(`^[A-Za-z0-9/._+=@-]+$`)

// AddDataset adds a dataset with its first replica. It is for the operators of that replica's site.
func (s *Service) AddDataset(ctx context.Context, actor models.Actor, spec DatasetSpec, first ReplicaSpec) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, actor.OperatesAny(), func(e *edit, c checker) error {
		around, err := e.surroundings(ctx)
		if err != nil {
			return err
		}
		dataset := spec.check(c, around)
		if err := e.checkNewName(ctx, c, "dataset", dataset.Name); err != nil {
			return err
		}
		return e.addReplica(ctx, c, dataset, first)
	})
}

// PutReplica adds a replica of a dataset, or gives it another path. The actor must operate the site and, to add one, manage the dataset.
func (s *Service) PutReplica(ctx context.Context, actor models.Actor, name string, spec ReplicaSpec) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, true, func(e *edit, c checker) error {
		dataset, managed, err := e.seenDataset(ctx, name)
		if err != nil {
			return err
		}
		// Otherwise one site's operator could pass off other bytes as anyone's dataset.
		if !managed && dataset.ReplicaAt(strings.TrimSpace(spec.Site)) == nil {
			return models.ErrForbidden
		}
		return e.addReplica(ctx, c, *dataset, spec)
	})
}

// addReplica takes a path from a page or the API. A worker will read it, so it must lie where the federation file allows.
func (e *edit) addReplica(ctx context.Context, c checker, dataset models.Dataset, spec ReplicaSpec) error {
	replica := spec.check(c, siteNames(e.before))
	switch site := e.before.SiteNamed(replica.Site); {
	case site == nil:
	case !e.actor.Operates(site.ID):
		return models.ErrForbidden
	case len(site.Settings.Data.Roots) == 0:
		c.in("site").fail("%s has no data.roots in the federation file, so only that file can add a replica there", site.Name)
	case !plainPath.MatchString(replica.Path):
		c.in("path").reject(spec.Path, "use only letters, digits and / . _ + = @ -, or add it in the federation file")
	case !slices.ContainsFunc(site.Settings.Data.Roots, func(root string) bool { return within(root, replica.Path) }):
		c.in("path").reject(spec.Path, "give a path under "+strings.Join(site.Settings.Data.Roots, " or "))
	default:
		c.in("path").checkOutsideCache(replica, site)
	}
	if err := c.err(); err != nil {
		return err
	}
	dataset.Replicas = withReplica(dataset.Replicas, replica)
	return e.putDataset(ctx, dataset)
}

func (e *edit) seenDataset(ctx context.Context, name string) (dataset *models.Dataset, managed bool, err error) {
	communities, err := e.tx.Communities(ctx)
	if err != nil {
		return nil, false, err
	}
	if dataset = e.before.DatasetNamed(name); dataset == nil || !dataset.SeenBy(e.actor, e.before, communities) {
		return nil, false, models.ErrNotFound
	}
	return dataset, dataset.ManagedBy(e.actor, communities), nil
}

func (e *edit) managedDataset(ctx context.Context, name string) (*models.Dataset, error) {
	dataset, managed, err := e.seenDataset(ctx, name)
	if err == nil && !managed {
		return nil, models.ErrForbidden
	}
	return dataset, err
}

// EditDataset changes all of the dataset that the spec names but its replicas. Only an operator can give it another owner.
func (s *Service) EditDataset(ctx context.Context, actor models.Actor, spec DatasetSpec) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, true, func(e *edit, c checker) error {
		stored, err := e.managedDataset(ctx, spec.Name)
		if err != nil {
			return err
		}
		around, err := e.surroundings(ctx)
		if err != nil {
			return err
		}
		dataset := spec.check(c, around)
		if dataset.Replicas = stored.Replicas; dataset.Owner != stored.Owner && !actor.IsOperator() {
			c.in("owner").fail("only an operator can give a dataset another owner: write %s", stored.Owner)
		}
		if e.checkContentChange(c, &dataset); c.err() != nil {
			return c.err()
		}
		return e.putDataset(ctx, dataset)
	})
}

// RemoveReplica takes a replica out of the catalogue, and leaves its files alone. It answers *models.InUse while a booking needs it.
func (s *Service) RemoveReplica(ctx context.Context, actor models.Actor, name, siteName string) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, true, func(e *edit, _ checker) error {
		stored, managed, err := e.seenDataset(ctx, name)
		if err != nil {
			return err
		}
		site := e.before.SiteNamed(siteName)
		switch {
		case stored.ReplicaAt(siteName) == nil:
			return models.ErrNotFound
		case !managed && !actor.Operates(site.ID):
			return models.ErrForbidden
		case len(stored.Replicas) == 1:
			return models.Conflictf("this is the only replica of %s: add another first, or remove the dataset", name)
		}
		needs := func(r plan.Reader) bool {
			return r.SiteID == site.ID || r.Source == siteName && !e.tx.Snapshot().Has(r.CopyOf)
		}
		readsThere := anyPart(func(part models.Part) bool { return part.Site == siteName && slices.Contains(part.Datasets, name) })
		if err := e.refuseIfNeeded(ctx, "The replica at "+siteName, e.readersOf(name, needs), readsThere); err != nil {
			return err
		}
		dataset := *stored
		dataset.Replicas = withoutReplica(stored.Replicas, siteName)
		return e.putDataset(ctx, dataset)
	})
}

// RemoveDataset takes a dataset out of the catalogue, and has its staged copies removed. Its replicas' files
// are left alone. It answers *models.InUse while a booking reads it.
func (s *Service) RemoveDataset(ctx context.Context, actor models.Actor, name string) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, true, func(e *edit, _ checker) error {
		dataset, err := e.managedDataset(ctx, name)
		if err != nil {
			return err
		}
		reads := anyPart(func(part models.Part) bool { return slices.Contains(part.Datasets, name) })
		if err := e.refuseIfNeeded(ctx, name, e.readersOf(name, anyReader), reads); err != nil {
			return err
		}
		e.note("Removed dataset %s", name)
		if err := e.reviewCopies(ctx, name, true); err != nil {
			return err
		}
		return e.tx.DeleteDataset(ctx, dataset.ID)
	})
}
