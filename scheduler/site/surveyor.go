package site

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// Surveyor is a driver that can look over a whole site. It is given the hosts that Berth knows there.
type Surveyor interface {
	// Test tries what the driver needs, and changes nothing.
	Test(ctx context.Context, site models.Site, hosts []models.Host) []models.Check
	// Discover asks the site which hosts it has. They have no IDs.
	Discover(ctx context.Context, site models.Site, hosts []models.Host) ([]models.Host, error)
	// Survey fails only if the site as a whole does not answer. A host that does not is reported as down.
	Survey(ctx context.Context, site models.Site, hosts []models.Host) (Survey, error)
	// Remove takes away something that a survey found to be Berth's, and all that belongs to it.
	Remove(ctx context.Context, site models.Site, hosts []models.Host, made Made) error
}

// Mounter is a surveyor whose machines mount folders of their hosts.
type Mounter interface {
	// Folders gives those of some paths at which a host has a folder. It changes nothing.
	Folders(ctx context.Context, site models.Site, host models.Host, paths []string) ([]string, error)
}

// Survey is what is at a site.
type Survey struct {
	Hosts []HostReport
	// Made is all that bears the site's mark, images aside.
	Made []Made
	// Foreign is whatever else runs on the hosts.
	Foreign []Foreign
}

// HostReport is how one of Berth's hosts is.
type HostReport struct {
	Name string
	// Down says why the host cannot be used, and Drained why it should take no more.
	Down, Drained string
	// Contention is the share of their time, in percent, that its guests have just spent waiting for a core.
	Contention int
	// Digests are those of the whole images that it holds. It is nil where the site does not tell.
	Digests []string
}

// Made is a machine that Berth made, or what is left of one. On a cluster it is a reservation, or the jobs of one part.
type Made struct {
	// BookingID is set for a reservation, whose name has no UID. Login is set for jobs.
	BookingID models.ID
	Login     string
	// UID, Part and Rank are those of the slot that it was made for.
	UID        string
	Part, Rank int
	// Host is empty if the site has given it none.
	Host string
	// Name is what the site calls it.
	Name string
}

// Foreign is something that Berth did not make, and leaves alone.
type Foreign struct{ Host, Name string }
