package images

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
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

// CheckReferences refuses the classes and the licence that an inventory lacks. A class that
// the image has already may stay, so that retiring hosts does not block every later change.
func CheckReferences(c check.Checker, inv *models.Inventory, image *models.Image) {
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

// TakenNames gives the names that images have.
func TakenNames(inv *models.Inventory) edit.TakenNames {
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
