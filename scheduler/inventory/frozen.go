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

func frozenThing(image, contract string) string { return "image " + image + " in contract " + contract }

// putFrozen makes a contract's frozen versions those that the file lists, but for what was frozen or thawed on its page.
func (a *applier) putFrozen(ctx context.Context, list checker, contractName string, names []string) error {
	if list.failed() {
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
	listedAt := map[string]int{}
	for i, name := range names {
		image := inv.ImageNamed(strings.TrimSpace(name))
		if image == nil {
			list.item(i).frozen(inv, contract, name)
			continue
		}
		if _, twice := listedAt[image.Name]; twice {
			list.item(i).fail("%s is listed twice: keep one version", image.Name)
		}
		listedAt[image.Name] = i
	}
	for i := range inv.Images {
		image, c, name := &inv.Images[i], list, ""
		if at, listed := listedAt[image.Name]; listed {
			c, name = list.item(at), strings.TrimSpace(names[at])
		}
		if !a.takesFrozen(c, contract, image, name) {
			continue
		}
		var version *models.ImageVersion
		if name != "" {
			version = c.frozen(inv, contract, name)
		}
		if err := a.freeze(ctx, contract, image, version); err != nil {
			return err
		}
	}
	return nil
}

// takesFrozen merges what the file lists for one image: "tiny@3", "tiny" for any version, or nothing.
func (a *applier) takesFrozen(c checker, contract *models.Contract, image *models.Image, name string) bool {
	thing, frozen := frozenThing(image.Name, contract.Name), image.FrozenBy(contract.ID)
	if name == "" && frozen == nil && a.record.last[thing] == nil {
		return false
	}
	m := a.merger(c, thing)
	if m.last == nil && a.history(thing).filedThenChanged() {
		switch line := frozenLine.FindStringSubmatch(a.history(thing).filed); {
		case line[1] == "Unfroze":
			m.assume(nil)
		case name == image.Name:
			m.assume(map[string]string{"version": name})
		default:
			m.assume(map[string]string{"version": line[2]})
		}
	}
	stored := ""
	if frozen != nil {
		stored = frozen.String()
	}
	wasAny := m.last != nil && m.last.Given["version"] == image.Name
	if frozen != nil && stored != name && (name == image.Name || wasAny) {
		stored = image.Name
	}
	return m.takes("version", name, stored)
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
