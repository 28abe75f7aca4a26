package inventory

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
)

// A login goes into cloud-init's data and an ssh line.
var plainLogin = regexp.MustCompile(`^[a-z_][a-z0-9_-]{0,31}$`)

// ImageSpec is an image as people type it.
type ImageSpec struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	// Community is blank for a public image.
	Community string   `yaml:"community"`
	Classes   []string `yaml:"classes"`
	Licence   string   `yaml:"licence"`
	Login     string   `yaml:"login"`
}

// check reads all that can be judged without the inventory.
func (spec ImageSpec) check(c checker) models.Image {
	image := models.Image{
		Name:        c.in("name").name(spec.Name),
		Description: c.in("description").text(spec.Description, maxDescriptionLength),
		Licence:     strings.TrimSpace(spec.Licence),
		Login:       strings.TrimSpace(spec.Login),
	}
	if image.Login != "" && !plainLogin.MatchString(image.Login) {
		c.in("login").reject(image.Login, "write an account's name, of up to 32 small letters, digits, hyphens and underscores")
	}
	for _, class := range spec.Classes {
		image.Classes = append(image.Classes, strings.TrimSpace(class))
	}
	image.Classes = sortedSet(image.Classes)
	return image
}

// checkImageIn refuses the classes and the licence that an inventory lacks. A class that
// the image has already may stay, so that retiring hosts does not block every later change.
func checkImageIn(c checker, inv *models.Inventory, image *models.Image) {
	classes, licences := map[string]bool{}, map[string]bool{}
	for _, class := range inv.Classes {
		classes[class.Name] = true
	}
	stored := inv.ImageNamed(image.Name)
	for _, class := range image.Classes {
		if stored == nil || !slices.Contains(stored.Classes, class) {
			c.in("classes").known(classes, "class", class)
		}
	}
	for _, pool := range inv.Pools {
		if pool.Kind == models.PoolLicence {
			licences[pool.Name] = true
		}
	}
	if image.Licence != "" {
		c.in("licence").known(licences, "licence pool", image.Licence)
	}
}

func (c checker) digest(text string) string {
	if blank(text) {
		return ""
	}
	return parsed(c, text, models.ParseDigest)
}

// putImage creates or updates the image of that name, and gives it its ID and its versions.
func (e *edit) putImage(ctx context.Context, image *models.Image) error {
	if stored := e.before.ImageNamed(image.Name); stored != nil {
		image.ID, image.OwnerID, image.Versions = stored.ID, stored.OwnerID, stored.Versions
		var d differences
		d.compare("description", stored.Description, image.Description)
		d.compare("classes", stored.Classes, image.Classes)
		d.compare("licence", stored.Licence, image.Licence)
		d.compare("login", stored.Login, image.Login)
		if !e.noteChanges("image "+image.Name, d) && stored.CommunityID == image.CommunityID {
			return nil
		}
	}
	e.tx.InventoryChanged()
	return e.tx.SaveImage(ctx, image)
}

// putVersion adds a file as an image's next version, unless it is the latest already. It does not keep the file.
func (e *edit) putVersion(ctx context.Context, image *models.Image, arrival *disks.Arrival, source string, fromFile bool) (*models.ImageVersion, error) {
	if latest := image.VersionFor(0); latest != nil && latest.Digest == arrival.Digest {
		return latest, nil
	}
	version := &models.ImageVersion{
		ImageID: image.ID, Image: image.Name, Digest: arrival.Digest, Format: arrival.Format, Size: arrival.Size, DiskSize: arrival.DiskSize,
		Source: cmp.Or(printable(source), "an upload"), AddedBy: e.actor.Label(), PersonID: e.actor.ID, AddedAt: e.tx.Now, FromFile: fromFile,
	}
	if err := e.tx.AddImageVersion(ctx, version); err != nil {
		return nil, err
	}
	e.tx.InventoryChanged()
	e.note("Added image %s (%s, %s, SHA-256 %s)", version, version.Format, version.Size.Rounded(), version.Digest)
	return version, nil
}

// printable makes a file's name fit to be stored. It is only ever shown, so nothing is refused for it.
func printable(name string) string {
	runes := []rune(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r < ' ' }), " "))
	return string(runes[:min(len(runes), maxLineLength)])
}

func imageNames(inv *models.Inventory) takenNames {
	names := make([]string, len(inv.Images))
	for i, image := range inv.Images {
		names[i] = image.Name
	}
	return newTakenNames("image", names)
}

// specOfImage writes what a page can change of an image. Checking the spec gives that back.
func specOfImage(image *models.Image) ImageSpec {
	return ImageSpec{Name: image.Name, Description: image.Description, Classes: image.Classes, Licence: image.Licence, Login: image.Login}
}
