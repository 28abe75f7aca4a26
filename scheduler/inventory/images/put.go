package images

import (
	"cmp"
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// Put creates or updates the image of that name, and gives it its ID and its versions.
func Put(ctx context.Context, e *edit.Edit, image *models.Image) error {
	if stored := e.Before.ImageNamed(image.Name); stored != nil {
		image.ID, image.OwnerID, image.Versions = stored.ID, stored.OwnerID, stored.Versions
		var d edit.Differences
		d.Compare("description", stored.Description, image.Description)
		d.Compare("classes", stored.Classes, image.Classes)
		d.Compare("licence", stored.Licence, image.Licence)
		d.Compare("login", stored.Login, image.Login)
		if !e.NoteChanges("image "+image.Name, d) && stored.CommunityID == image.CommunityID {
			return nil
		}
	}
	e.Tx.InventoryChanged()
	return e.Tx.SaveImage(ctx, image)
}

// PutVersion adds a file as an image's next version, unless it is the latest already. It does not keep the file.
func PutVersion(ctx context.Context, e *edit.Edit, image *models.Image, arrival *disks.Arrival, source string, fromFile bool) (*models.ImageVersion, error) {
	if latest := image.VersionFor(0); latest != nil && latest.Digest == arrival.Digest {
		return latest, nil
	}
	version := &models.ImageVersion{
		ImageID: image.ID, Image: image.Name, Digest: arrival.Digest, Format: arrival.Format, Size: arrival.Size, DiskSize: arrival.DiskSize,
		Source: cmp.Or(check.Printable(source), "an upload"), AddedBy: e.Actor.Label(), PersonID: e.Actor.ID, AddedAt: e.Tx.Now, FromFile: fromFile,
	}
	if err := e.Tx.AddImageVersion(ctx, version); err != nil {
		return nil, err
	}
	e.Tx.InventoryChanged()
	e.Note("Added image %s (%s, %s, SHA-256 %s)", version, version.Format, version.Size.Rounded(), version.Digest)
	return version, nil
}
