package inventory

import (
	"context"
	"strings"

	"github.com/berth-portal/berth/models"
)

// contractEntry adds to a contract what is not one of its terms.
type contractEntry struct {
	ContractSpec
	FrozenImages []string `yaml:"frozen_images"`
}

// putFrozen makes a contract's frozen versions those that the file lists.
func (a *applier) putFrozen(ctx context.Context, list checker, contractName string, names []string) error {
	if len(*list.problems) > 0 {
		return nil
	}
	inv, err := a.tx.Inventory(ctx)
	if err != nil {
		return err
	}
	contract, err := a.tx.ContractNamed(ctx, contractName)
	if err != nil || contract.Over(a.tx.Now) {
		return err
	}
	listed := map[models.ID]*models.ImageVersion{}
	for i, name := range names {
		if version := list.item(i).frozen(inv, contract, name); version != nil {
			if listed[version.ImageID] != nil {
				list.item(i).fail("%s is listed twice: keep one version", version.Image)
			}
			listed[version.ImageID] = version
		}
	}
	for i := range inv.Images {
		if err := a.freeze(ctx, contract, &inv.Images[i], listed[inv.Images[i].ID]); err != nil {
			return err
		}
	}
	return nil
}

// frozen reads "tiny@3", or "tiny" for the version that the contract gets now.
func (c checker) frozen(inv *models.Inventory, contract *models.Contract, name string) (version *models.ImageVersion) {
	name = strings.TrimSpace(name)
	if image := inv.ImageNamed(name); image != nil && image.OpenTo(contract.CommunityID) {
		if version = inv.VersionNamed(name); name == image.Name {
			version = image.VersionFor(contract.ID)
		}
	}
	if version == nil {
		c.reject(name, "name an image that the community may book, such as debian, or one of its versions, such as debian@2")
	}
	return version
}

// freeze sets, or with no version lifts, the version that a contract gets. A renewal that is yet to take over follows.
func (e *edit) freeze(ctx context.Context, contract *models.Contract, image *models.Image, version *models.ImageVersion) error {
	var id models.ID
	switch frozen := image.FrozenBy(contract.ID); {
	case version == nil && frozen == nil, version != nil && frozen != nil && version.ID == frozen.ID:
		return nil
	case version == nil:
		e.note("Unfroze %s in contract %s", frozen, contract.Name)
	default:
		id = version.ID
		e.note("Froze %s in contract %s", version, contract.Name)
	}
	e.tx.InventoryChanged()
	if err := e.tx.Freeze(ctx, contract.ID, image.ID, id); err != nil || contract.RenewalID == 0 {
		return err
	}
	renewal, err := e.tx.Contract(ctx, contract.RenewalID)
	if err != nil {
		return err
	}
	return e.freeze(ctx, renewal, image, version)
}

// Freeze gives a contract's later bookings one version of an image, or with thaw the latest again.
func (s *Service) Freeze(ctx context.Context, actor models.Actor, contractName, imageName string, thaw bool) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, true, func(e *edit, c checker) error {
		contract, _, err := e.contractNamed(ctx, contractName)
		switch {
		case err != nil:
			return err
		case contract.ID == 0 || !actor.Sees(contract.CommunityID):
			return models.ErrNotFound
		case !actor.Administers(contract.CommunityID):
			return models.ErrForbidden
		case contract.Over(e.tx.Now):
			return models.Conflictf("%s is over, so its environment no longer changes", contract.Name)
		}
		version := c.in("image").frozen(e.before, contract, imageName)
		if version == nil {
			return c.err()
		}
		image := e.before.ImageNamed(version.Image)
		if thaw {
			version = nil
		}
		return e.freeze(ctx, contract, image, version)
	})
}
