package survey

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/site"
)

// hostsAsked is how many look for a replica, so that one which has lost the site's storage does not speak for all.
const hostsAsked = 3

// noteReplicas finds which of the site's replicas its machines can mount. One that is a folder is not looked at again.
func (p *pass) noteReplicas(ctx context.Context, reports []site.HostReport) error {
	mounter, can := p.surveyor.(site.Mounter)
	if !can || !p.site.Settings.Libvirt.ShareData {
		return nil
	}
	var paths []string
	for _, dataset := range p.inventory.Datasets {
		if replica := dataset.ReplicaAt(p.site.Name); replica != nil && replica.Found != models.Folder {
			paths = append(paths, replica.Path)
		}
	}
	found := p.findFolders(ctx, mounter, reports, paths)
	if p.changedDatasets(p.inventory, found) == nil {
		return nil
	}
	return p.Calendar.Write(ctx, func(tx *calendar.Tx) error {
		for _, dataset := range p.changedDatasets(tx.Snapshot().Inventory, found) {
			tx.InventoryChanged()
			if err := tx.SaveDataset(ctx, &dataset); err != nil {
				return err
			}
			if replica := dataset.ReplicaAt(p.site.Name); replica.Found == models.NoFolder {
				news := fmt.Sprintf("Site %s is not offered for work that reads %s, since its hosts find no folder at %s", p.site.Name, dataset.Name, replica.Path)
				if err := tx.Log(ctx, models.NewEvent(tx.Now, models.System(), news).AtSite(p.site.ID)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// findFolders gives what is at each path, or nothing if no host answers.
func (p *pass) findFolders(ctx context.Context, mounter site.Mounter, reports []site.HostReport, paths []string) map[string]models.ReplicaForm {
	ctx, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	found, byName := map[string]models.ReplicaForm{}, reportsByName(reports)
	up := slices.DeleteFunc(slices.Clone(p.hosts), func(h models.Host) bool { return byName[h.Name].Down != "" })
	for _, host := range up[:min(len(up), hostsAsked)] {
		if len(paths) == 0 {
			break
		}
		folders, err := mounter.Folders(ctx, *p.site, host, paths)
		if err != nil {
			continue
		}
		for _, path := range paths {
			found[path] = models.NoFolder
		}
		for _, path := range folders {
			found[path] = models.Folder
		}
		paths = slices.DeleteFunc(paths, func(path string) bool { return found[path] == models.Folder })
	}
	return found
}

// changedDatasets gives copies of those whose replica at the site is not as was last found.
func (p *pass) changedDatasets(inv *models.Inventory, found map[string]models.ReplicaForm) (changed []models.Dataset) {
	for _, dataset := range inv.Datasets {
		if replica := dataset.ReplicaAt(p.site.Name); replica != nil && found[replica.Path] != "" && found[replica.Path] != replica.Found {
			dataset.Replicas = slices.Clone(dataset.Replicas)
			dataset.ReplicaAt(p.site.Name).Found = found[replica.Path]
			changed = append(changed, dataset)
		}
	}
	return changed
}
