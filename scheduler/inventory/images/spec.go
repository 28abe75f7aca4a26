package images

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// A login goes into cloud-init's data and an ssh line.
var plainLogin = regexp.MustCompile(`^[a-z_][a-z0-9_-]{0,31}$`)

// Spec is an image as people type it.
type Spec struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	// Community is blank for a public image.
	Community string   `yaml:"community"`
	Classes   []string `yaml:"classes"`
	Licence   string   `yaml:"licence"`
	Login     string   `yaml:"login"`
}

// Check reads all that can be judged without the inventory.
func (spec Spec) Check(c check.Checker) models.Image {
	image := models.Image{
		Name:        c.In("name").Name(spec.Name),
		Description: c.In("description").Text(spec.Description, check.MaxDescriptionLength),
		Licence:     strings.TrimSpace(spec.Licence),
		Login:       strings.TrimSpace(spec.Login),
	}
	if image.Login != "" && !plainLogin.MatchString(image.Login) {
		c.In("login").Reject(image.Login, "write an account's name, of up to 32 small letters, digits, hyphens and underscores")
	}
	for _, class := range spec.Classes {
		image.Classes = append(image.Classes, strings.TrimSpace(class))
	}
	image.Classes = check.SortedSet(image.Classes)
	return image
}

// CheckImageIn refuses the classes and the licence that an inventory lacks. A class that
// the image has already may stay, so that retiring hosts does not block every later change.
func CheckImageIn(c check.Checker, inv *models.Inventory, image *models.Image) {
	classes, licences := map[string]bool{}, map[string]bool{}
	for _, class := range inv.Classes {
		classes[class.Name] = true
	}
	stored := inv.ImageNamed(image.Name)
	for _, class := range image.Classes {
		if stored == nil || !slices.Contains(stored.Classes, class) {
			c.In("classes").Known(classes, "class", class)
		}
	}
	for _, pool := range inv.Pools {
		if pool.Kind == models.PoolLicence {
			licences[pool.Name] = true
		}
	}
	if image.Licence != "" {
		c.In("licence").Known(licences, "licence pool", image.Licence)
	}
}

// PutImage creates or updates the image of that name, and gives it its ID and its versions.
func PutImage(ctx context.Context, e *edit.Edit, image *models.Image) error {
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

func ImageNames(inv *models.Inventory) edit.TakenNames {
	names := make([]string, len(inv.Images))
	for i, image := range inv.Images {
		names[i] = image.Name
	}
	return edit.NewTakenNames("image", names)
}

// SpecOf writes what a page can change of an image. Checking the spec gives that back.
func SpecOf(image *models.Image) Spec {
	return Spec{Name: image.Name, Description: image.Description, Classes: image.Classes, Licence: image.Licence, Login: image.Login}
}
