// Package site is the contract between Berth and its drivers. A driver is told
// hosts and times, and never chooses; it knows nothing of the calendar.
package site

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// Work is one part of a booking, on hosts that are pinned.
type Work struct {
	Site      models.Site
	BookingID models.ID
	// UID is the booking's. It is unique across installations, so drivers name what they make by it.
	UID  string
	Part int
	models.Span
	// Slots has an entry for each whole host, or each instance.
	Slots []Slot
	// Application is nil if the booking runs none.
	Application *models.Application
	// Licences are those that the booking holds and whose server has an address, in order of name.
	Licences []Licence
	// Image is on every host of the slots before Start is called. It is nil if the part has none.
	Image *models.ImageVersion
	Guest Guest
}

// Guest is what a machine is told through cloud-init.
type Guest struct {
	// Keys, each a line of authorized_keys, go to the account Login.
	Login string
	Keys  []string
	// UserData is the member's own, in any form that cloud-init reads. It may be empty.
	UserData string
}

// Slot is a whole host or an instance on one, with what it may use.
type Slot struct {
	Rank int
	Host models.Host
	models.Size
	// Whole says that nothing else of Berth's is on the host.
	Whole bool
	// Pins are a dedicated instance's cores, numbered from zero, NUMA node by NUMA node.
	Pins []int
	// From is where the slot's machine runs until Start has live-migrated it to Host.
	From *models.Host
}

// Driver carries out decisions at one kind of site. Any call may be repeated,
// by another process too, and must touch only what Berth made. An error means
// that trying again may help; a part that cannot be had is an observation's Failure.
// The sitetest package holds a driver to all this.
type Driver interface {
	// Start begins whatever of the work has not begun, and migrates the machines whose
	// slots say so. It need not wait until the work is ready.
	Start(ctx context.Context, work Work) error
	// Observe reports on the work, whether or not it was ever started.
	Observe(ctx context.Context, work Work) (models.Observation, error)
	// Stop ends the work, removes what Start made, and reports the last of it.
	// Work that is already gone counts as stopped.
	Stop(ctx context.Context, work Work) (models.Observation, error)
}
