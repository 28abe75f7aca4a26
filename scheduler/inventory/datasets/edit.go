package datasets

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// plainPath needs no quoting, whatever a site's transfer command does with it.
var plainPath = regexp.MustCompile(`^[A-Za-z0-9/._+=@-]+$`)

// Add adds a dataset with its first replica. It is for the operators of that replica's site.
func (s *Service) Add(ctx context.Context, actor models.Actor, spec Spec, first ReplicaSpec) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, actor.OperatesAny(), func(e *edit.Edit, c check.Checker) error {
		refs, err := e.ReadReferences(ctx)
		if err != nil {
			return err
		}
		dataset := spec.Check(c, refs)
		if err := e.CheckNewName(ctx, c, "dataset", dataset.Name); err != nil {
			return err
		}
		return addReplica(ctx, e, c, dataset, first)
	})
}

// PutReplica adds a replica of a dataset, or gives it another path. The actor must operate the site and, to add one, manage the dataset.
func (s *Service) PutReplica(ctx context.Context, actor models.Actor, name string, spec ReplicaSpec) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, true, func(e *edit.Edit, c check.Checker) error {
		dataset, managed, err := seenDataset(ctx, e, name)
		if err != nil {
			return err
		}
		// Otherwise one site's operator could pass off other bytes as anyone's dataset.
		if !managed && dataset.ReplicaAt(strings.TrimSpace(spec.Site)) == nil {
			return models.ErrForbidden
		}
		return addReplica(ctx, e, c, *dataset, spec)
	})
}

// addReplica takes a path from a page or the API. A worker will read it, so it must lie where the federation file allows.
func addReplica(ctx context.Context, e *edit.Edit, c check.Checker, dataset models.Dataset, spec ReplicaSpec) error {
	replica := spec.Check(c, edit.SiteNames(e.Before))
	switch site := e.Before.SiteNamed(replica.Site); {
	case site == nil:
	case !e.Actor.Operates(site.ID):
		return models.ErrForbidden
	case len(site.Settings.Data.Roots) == 0:
		c.In("site").Fail("%s has no data.roots in the federation file, so only that file can add a replica there", site.Name)
	case !plainPath.MatchString(replica.Path):
		c.In("path").Reject(spec.Path, "use only letters, digits and / . _ + = @ -, or add it in the federation file")
	case !slices.ContainsFunc(site.Settings.Data.Roots, func(root string) bool { return check.PathWithin(root, replica.Path) }):
		c.In("path").Reject(spec.Path, "give a path under "+strings.Join(site.Settings.Data.Roots, " or "))
	default:
		CheckOutsideCache(c.In("path"), replica, site)
	}
	if err := c.Err(); err != nil {
		return err
	}
	dataset.Replicas = WithReplica(dataset.Replicas, replica)
	return Put(ctx, e, dataset)
}

func seenDataset(ctx context.Context, e *edit.Edit, name string) (dataset *models.Dataset, managed bool, err error) {
	communities, err := e.Tx.Communities(ctx)
	if err != nil {
		return nil, false, err
	}
	dataset = e.Before.DatasetNamed(name)
	if dataset == nil || !dataset.SeenBy(e.Actor, e.Before, communities) {
		return nil, false, models.ErrNotFound
	}
	return dataset, dataset.ManagedBy(e.Actor, communities), nil
}

func managedDataset(ctx context.Context, e *edit.Edit, name string) (*models.Dataset, error) {
	dataset, managed, err := seenDataset(ctx, e, name)
	if err == nil && !managed {
		return nil, models.ErrForbidden
	}
	return dataset, err
}

// Edit changes all of the dataset that the spec names but its replicas. Only an operator can give it another owner.
func (s *Service) Edit(ctx context.Context, actor models.Actor, spec Spec) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, true, func(e *edit.Edit, c check.Checker) error {
		stored, err := managedDataset(ctx, e, spec.Name)
		if err != nil {
			return err
		}
		refs, err := e.ReadReferences(ctx)
		if err != nil {
			return err
		}
		dataset := spec.Check(c, refs)
		dataset.Replicas = stored.Replicas
		if dataset.Owner != stored.Owner && !actor.IsOperator() {
			c.In("owner").Fail("only an operator can give a dataset another owner: write %s", stored.Owner)
		}
		CheckContentChange(e, c, &dataset)
		if c.Err() != nil {
			return c.Err()
		}
		return Put(ctx, e, dataset)
	})
}

// RemoveReplica takes a replica out of the catalogue, and leaves its files alone. It answers *models.InUse while a booking needs it.
func (s *Service) RemoveReplica(ctx context.Context, actor models.Actor, name, siteName string) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, true, func(e *edit.Edit, _ check.Checker) error {
		stored, managed, err := seenDataset(ctx, e, name)
		if err != nil {
			return err
		}
		site := e.Before.SiteNamed(siteName)
		switch {
		case stored.ReplicaAt(siteName) == nil:
			return models.ErrNotFound
		case !managed && !actor.Operates(site.ID):
			return models.ErrForbidden
		case len(stored.Replicas) == 1:
			return models.Conflictf("this is the only replica of %s: add another first, or remove the dataset", name)
		}
		needs := func(r plan.Reader) bool {
			return r.SiteID == site.ID || r.Source == siteName && !e.Tx.Snapshot().Has(r.CopyOf)
		}
		readsThere := edit.AnyPart(func(part models.Part) bool { return part.Site == siteName && slices.Contains(part.Datasets, name) })
		if err := e.RefuseIfNeeded(ctx, "The replica at "+siteName, readersOf(e, name, needs), readsThere); err != nil {
			return err
		}
		dataset := *stored
		dataset.Replicas = withoutReplica(stored.Replicas, siteName)
		return Put(ctx, e, dataset)
	})
}

// Remove takes a dataset out of the catalogue, and has its staged copies removed. Its replicas' files
// are left alone. It answers *models.InUse while a booking reads it.
func (s *Service) Remove(ctx context.Context, actor models.Actor, name string) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, true, func(e *edit.Edit, _ check.Checker) error {
		dataset, err := managedDataset(ctx, e, name)
		if err != nil {
			return err
		}
		reads := edit.AnyPart(func(part models.Part) bool { return slices.Contains(part.Datasets, name) })
		if err := e.RefuseIfNeeded(ctx, name, readersOf(e, name, anyReader), reads); err != nil {
			return err
		}
		e.Note("Removed dataset %s", name)
		if err := reviewCopies(ctx, e, name, true); err != nil {
			return err
		}
		return e.Tx.DeleteDataset(ctx, dataset.ID)
	})
}
