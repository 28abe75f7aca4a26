package federation

import (
	"context"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/images"
)

// contractEntry adds to a contract what is not one of its terms.
type contractEntry struct {
	contracts.Spec
	Standing     string   `yaml:"standing"`
	FrozenImages []string `yaml:"frozen_images"`
}

func versionLockThing(image, contract string) string {
	return "image " + image + " in contract " + contract
}

// putVersionLocks makes a contract's frozen versions those that the file lists, but for what was frozen or thawed on its page.
func (a *applier) putVersionLocks(ctx context.Context, list check.Checker, contractName string, names []string) error {
	if list.Failed() {
		return nil
	}
	inv, err := a.Tx.Inventory(ctx)
	if err != nil {
		return err
	}
	contract, err := a.Tx.ContractNamed(ctx, contractName)
	if err != nil || contract.Over(a.Tx.Now) {
		return err
	}
	listedAt := map[string]int{}
	for i, name := range names {
		image := inv.ImageNamed(strings.TrimSpace(name))
		if image == nil {
			images.VersionToLock(list.Item(i), inv, contract, name)
			continue
		}
		if _, twice := listedAt[image.Name]; twice {
			list.Item(i).Fail("%s is listed twice: keep one version", image.Name)
		}
		listedAt[image.Name] = i
	}
	for i := range inv.Images {
		image, c, name := &inv.Images[i], list, ""
		if at, listed := listedAt[image.Name]; listed {
			c, name = list.Item(at), strings.TrimSpace(names[at])
		}
		if !a.takesVersionLock(c, contract, image, name) {
			continue
		}
		var version *models.ImageVersion
		if name != "" {
			version = images.VersionToLock(c, inv, contract, name)
		}
		if err := images.LockVersion(ctx, a.Edit, contract, image, version); err != nil {
			return err
		}
	}
	return nil
}

// takesVersionLock merges what the file lists for one image: "tiny@3", "tiny" for any version, or nothing.
func (a *applier) takesVersionLock(c check.Checker, contract *models.Contract, image *models.Image, name string) bool {
	thing, frozen := versionLockThing(image.Name, contract.Name), image.LockedVersion(contract.ID)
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
