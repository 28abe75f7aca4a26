package images

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// Managed finds an image, by its name or a version's, that the actor may change.
func Managed(inv *models.Inventory, actor models.Actor, name string) (*models.Image, error) {
	image := inv.ImageNamed(name)
	if image == nil || !image.SeenBy(actor) {
		return nil, models.ErrNotFound
	}
	return image, actor.Allow(image.ManagedBy(actor))
}

// Edit changes all of an image but whom it is open to. Bookings that were made stay as they are.
func (s *Service) Edit(ctx context.Context, actor models.Actor, spec Spec) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, true, func(e *edit.Edit, c check.Checker) error {
		stored, err := Managed(e.Before, actor, spec.Name)
		if err != nil {
			return err
		}
		image := spec.Check(c)
		image.CommunityID = stored.CommunityID
		CheckReferences(c, e.Before, &image)
		if c.Err() != nil {
			return c.Err()
		}
		return Put(ctx, e, &image)
	})
}

// DeleteVersion takes a version, such as "tiny@3", out of the catalogue. Workers then remove it from the hosts, and its file.
func (s *Service) DeleteVersion(ctx context.Context, actor models.Actor, name string) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, true, func(e *edit.Edit, _ check.Checker) error {
		if _, err := Managed(e.Before, actor, name); err != nil {
			return err
		}
		version := e.Before.VersionNamed(name)
		if version == nil {
			return models.ErrNotFound
		}
		if err := refuseIfVersionNeeded(ctx, e, version); err != nil {
			return err
		}
		e.Note("Deleted image %s", version)
		e.Tx.InventoryChanged()
		for i := range e.Before.Sites {
			if site := &e.Before.Sites[i]; site.Driver.TakesImages() {
				if err := e.Tx.WakeSiteDuty(ctx, site, models.DutyStage, e.Tx.Now); err != nil {
					return err
				}
			}
		}
		if err := e.Tx.WakeDuty(ctx, models.DutyTidy, e.Tx.Now); err != nil {
			return err
		}
		return e.Tx.DeleteImageVersion(ctx, version.ID)
	})
}

func refuseIfVersionNeeded(ctx context.Context, e *edit.Edit, version *models.ImageVersion) error {
	for _, id := range version.LockedBy {
		contract, err := e.Tx.Contract(ctx, id)
		if err != nil {
			return err
		}
		if !contract.Over(e.Tx.Now) {
			return models.Conflictf("contract %s has frozen %s: unfreeze it on the contract's page, or wait until the contract is over", contract.Name, version)
		}
	}
	bookings, err := e.Tx.BookingsUsing(ctx, version.ID)
	if err != nil {
		return err
	}
	queued, err := e.QueuedNeeding(ctx, edit.AnyPart(func(part models.Part) bool { return part.Image == version.String() }))
	for _, b := range queued {
		bookings = append(bookings, b.ID)
	}
	if err != nil || len(bookings) == 0 {
		return err
	}
	return models.Conflictf("%s is needed by %s, of which the first is number %s: wait until they have ended, or cancel them",
		version, models.Count(len(bookings), "booking"), bookings[0])
}
