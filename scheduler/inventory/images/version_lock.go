package images

import (
	"context"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// VersionToLock reads "tiny@3", or "tiny" for the version that the contract gets now.
func VersionToLock(c check.Checker, inv *models.Inventory, contract *models.Contract, name string) (version *models.ImageVersion) {
	name = strings.TrimSpace(name)
	if image := inv.ImageNamed(name); image != nil && image.OpenTo(contract.CommunityID) {
		version = inv.VersionNamed(name)
		if name == image.Name {
			version = image.VersionFor(contract.ID)
		}
	}
	if version == nil {
		c.Reject(name, "name an image that the community may book, such as debian, or one of its versions, such as debian@2")
	}
	return version
}

// LockVersion sets, or with no version lifts, the version that a contract gets. Pages and the file call that freezing it.
// A renewal that is yet to take over follows.
func LockVersion(ctx context.Context, e *edit.Edit, contract *models.Contract, image *models.Image, version *models.ImageVersion) error {
	var id models.ID
	switch frozen := image.LockedVersion(contract.ID); {
	case version == nil && frozen == nil, version != nil && frozen != nil && version.ID == frozen.ID:
		return nil
	case version == nil:
		e.Note("Unfroze %s in contract %s", frozen, contract.Name)
	default:
		id = version.ID
		e.Note("Froze %s in contract %s", version, contract.Name)
	}
	e.Tx.InventoryChanged()
	if err := e.Tx.LockVersion(ctx, contract.ID, image.ID, id); err != nil || contract.RenewalID == 0 {
		return err
	}
	renewal, err := e.Tx.Contract(ctx, contract.RenewalID)
	if err != nil {
		return err
	}
	return LockVersion(ctx, e, renewal, image, version)
}

// LockVersion gives a contract's later bookings one version of an image, or with unlock the latest again.
func (s *Service) LockVersion(ctx context.Context, actor models.Actor, contractName, imageName string, unlock bool) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, true, func(e *edit.Edit, c check.Checker) error {
		contract, _, err := e.ContractNamed(ctx, contractName)
		switch {
		case err != nil:
			return err
		case contract.ID == 0 || !actor.Sees(contract.CommunityID):
			return models.ErrNotFound
		case !actor.Administers(contract.CommunityID):
			return models.ErrForbidden
		case contract.Over(e.Tx.Now):
			return models.Conflictf("%s is over, so its environment no longer changes", contract.Name)
		}
		version := VersionToLock(c.In("image"), e.Before, contract, imageName)
		if version == nil {
			return c.Err()
		}
		image := e.Before.ImageNamed(version.Image)
		if unlock {
			version = nil
		}
		return LockVersion(ctx, e, contract, image, version)
	})
}
