package models

// Shelf is the catalogue as one person may see it.
type Shelf struct {
	*Inventory
	Seen []Image
	// Communities are those that they may add an image for.
	Communities []Community
}

// CommunityOf names the community that an image is private to. It is empty for a public one.
func (s *Shelf) CommunityOf(image *Image) string {
	if community := find(s.Communities, func(c *Community) bool { return c.ID == image.CommunityID }); community != nil {
		return community.Name
	}
	return ""
}

// Placed is the copies of a version that are alike on some hosts of a site.
type Placed struct {
	ImageCopy
	// Hosts is a host list.
	Site, Hosts string
	// Version is empty if it was deleted, or is not for the viewer to know of.
	Version string
}

// Moving reports whether the copies are on their way to their hosts, or off them.
func (p Placed) Moving() bool { return !p.State.There() && p.State != CopyFailed }

// Whereabouts is an image with the hosts that hold it.
type Whereabouts struct {
	*Shelf
	Image  Image
	Copies []Placed
	// FrozenBy names contracts, by version.
	FrozenBy map[ID][]string
}

// Caches is what a site's hosts hold.
type Caches struct {
	*Shelf
	Site   Site
	Copies []Placed
	Use    []CacheUse
	// Guesses are for the site's operators.
	Guesses *Guesses
}

// CacheUse is how much each host of a host list holds.
type CacheUse struct {
	Hosts  string
	Images int
	Used   Bytes
}

// Delivered is how far the image of one part of a booking has come.
type Delivered struct {
	Version ImageVersion
	Site    string
	// From is the earliest that it is sent. Once the hosts are pinned, Copies covers them all.
	From   Time
	Copies []Placed
}

// OpenToAdd reports whether the shelf's viewer may add an image of any kind.
func (s *Shelf) OpenToAdd(viewer Actor) bool { return viewer.IsOperator() || len(s.Communities) > 0 }
