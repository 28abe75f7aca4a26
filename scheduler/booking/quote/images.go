package quote

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

const (
	// memoryPerCore is what a machine gets that was given no memory.
	memoryPerCore = models.GiB
	leastMemory   = 16 * models.MiB
)

// resolveImages names the version of each part's image, and adds the seats of their licences.
func (o *Order) resolveImages(inv *models.Inventory) error {
	if !slices.ContainsFunc(o.Parts, func(p models.Part) bool { return p.Image != "" }) {
		if o.UserData != "" {
			return models.InvalidField("user_data", "user data is for machines; choose an image, or leave it out")
		}
		return nil
	}
	var invalid models.Invalid
	o.Parts = slices.Clone(o.Parts)
	seats := map[string]int{}
	for i := range o.Parts {
		part := &o.Parts[i]
		if part.Image == "" {
			continue
		}
		version, problem := o.versionOf(inv, part.Image)
		if problem != "" {
			invalid.Add(fmt.Sprintf("parts[%d].image", i), "%s", problem)
			continue
		}
		part.Image = version.String()
		if part.Instances > 0 {
			part.Memory = cmp.Or(part.Memory, models.Bytes(part.Cores)*memoryPerCore)
		}
		if part.Instances > 0 && part.Memory < leastMemory {
			invalid.Add(fmt.Sprintf("parts[%d].memory", i), "a machine needs at least %s", leastMemory)
		}
		if licence := inv.ImageNamed(part.Image).Licence; licence != "" && o.changing == nil {
			seats[licence] += part.Hosts + part.Instances
		}
	}
	if len(seats) > 0 {
		// Seats that were asked for count towards the images', so that an offer's own request costs the same.
		for pool, asked := range o.Pools {
			seats[pool] = max(seats[pool], asked)
		}
		o.Pools = seats
	}
	return invalid.Err()
}

func (o *Order) versionOf(inv *models.Inventory, name string) (version *models.ImageVersion, problem string) {
	image := inv.ImageNamed(name)
	if image == nil || !image.OpenTo(o.community.ID) && o.changing == nil {
		return nil, fmt.Sprintf("there is no image %.80q for %s; %s", name, o.community.Name, imagesOf(inv, o.community.ID))
	}
	usual := image.VersionFor(o.contract.ID)
	version = usual
	if strings.Contains(name, "@") {
		version = inv.VersionNamed(name)
	}
	switch {
	case usual == nil:
		return nil, fmt.Sprintf("%s has no version yet; upload one, or choose another image", image.Name)
	case version == nil:
		return nil, fmt.Sprintf("there is no version %.80q; use %s, or leave the number out", name, usual)
	case version != usual && image.LockedVersion(o.contract.ID) != nil && o.changing == nil:
		return nil, fmt.Sprintf("%s has frozen %s; leave the number out, or use another contract", o.contract.Name, usual)
	}
	return version, ""
}

func imagesOf(inv *models.Inventory, community models.ID) string {
	var names []string
	for _, image := range inv.Images {
		if image.OpenTo(community) && len(image.Versions) > 0 {
			names = append(names, image.Name)
		}
	}
	if names == nil {
		return "add one to the catalogue first"
	}
	return fmt.Sprintf("use one of %.300s", strings.Join(names, ", "))
}

// unsuited says why a part's image, or its lack of one, keeps it from a site, if it does.
func (o *Order) unsuited(inv *models.Inventory, part models.Part, site *models.Site) string {
	switch version := inv.VersionNamed(part.Image); {
	case part.Image == "" && site.Driver.Boots():
		return fmt.Sprintf("%s boots machines, and needs an image; %s", site.Name, imagesOf(inv, o.community.ID))
	case version == nil:
	case !site.Driver.TakesImages():
		return site.Name + " does not run images; leave the image out, or choose a cloud site"
	case version.Size > site.Settings.Images.Cache:
		return fmt.Sprintf("%s is larger than the %s that a host at %s keeps for images; use a smaller one, or ask its operator", version, site.Settings.Images.Cache, site.Name)
	case site.Driver.Boots() && version.DiskSize > site.Settings.Images.Disk:
		return fmt.Sprintf("%s has a disk larger than the %s that %s gives a machine; use a smaller one, or ask its operator", version, site.Settings.Images.Disk, site.Name)
	}
	return ""
}
