package display

import "github.com/berth-portal/berth/models"

// ImageList is the catalogue as one person may see it.
type ImageList struct {
	*models.Inventory
	Seen []models.Image
	// Communities are those that they may add an image for.
	Communities []models.Community
}

// CommunityOf names the community that an image is private to. It is empty for a public one.
func (s *ImageList) CommunityOf(image *models.Image) string {
	if community := models.Find(s.Communities, func(c *models.Community) bool { return c.ID == image.CommunityID }); community != nil {
		return community.Name
	}
	return ""
}

// CopyGroup is the copies of a version that are alike on some hosts of a site.
type CopyGroup struct {
	models.ImageCopy
	// Hosts is a host list.
	Site, Hosts string
	// Version is empty if it was deleted, or is not for the viewer to know of.
	Version string
}

// Moving reports whether the copies are on their way to their hosts, or off them.
func (p CopyGroup) Moving() bool { return !p.State.There() && p.State != models.CopyFailed }

// ImageDetail is an image with the hosts that hold it.
type ImageDetail struct {
	*ImageList
	Image  models.Image
	Copies []CopyGroup
	// LockedBy names contracts, by version.
	LockedBy map[models.ID][]string
}

// SiteCaches is what a site's hosts hold.
type SiteCaches struct {
	*ImageList
	Site   models.Site
	Copies []CopyGroup
	Use    []CacheUse
	// Guesses are for the site's operators.
	Guesses *models.Guesses
}

// CacheUse is how much each host of a host list holds.
type CacheUse struct {
	Hosts  string
	Images int
	Used   models.Bytes
}

// ImageDelivery is how far the image of one part of a booking has come.
type ImageDelivery struct {
	Version models.ImageVersion
	Site    string
	// From is the earliest that it is sent. Once the hosts are pinned, Copies covers them all.
	From   models.Time
	Copies []CopyGroup
}

// OpenToAdd reports whether the viewer may add an image of any kind.
func (s *ImageList) OpenToAdd(viewer models.Actor) bool {
	return viewer.IsOperator() || len(s.Communities) > 0
}
