// Package site is the contract between Berth and its drivers. A driver is told
// hosts and times, and never chooses; it knows nothing of the calendar.
package site

import (
	"context"
	"io"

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
	// Launches are the scripts of a session, in order of rank. A driver that boots machines finds them in the slots.
	Launches []models.Launch
	// Placeholder, if set, is the serial of the job that has the part's nodes. The launches run in that.
	Placeholder int
	// WantedBy, if set, is when another booking needs one of the hosts. Stop is polite no longer than that.
	WantedBy models.Time
	// ClosedFrom, if set, is when maintenance begins on one of the hosts, before the work's end.
	ClosedFrom models.Time
	// Member is whose work it is.
	Member Member
	// Image is on every host of the slots before Start is called. It is nil if the part has none.
	Image *models.ImageVersion
	Guest Guest
	// LastSeen are the part's machines as they were last observed.
	LastSeen []models.Machine
}

// Member is a booking's owner, as a site knows them.
type Member struct {
	PersonID models.ID
	// Login is empty at a site that has none.
	Login string
	// Account and QOS are the contract's at the site, if it has its own. Tier decides the rest of a job's priority.
	Account, QOS string
	Tier         models.Tier
	// Longest is how long the site lets a job of theirs run on the work's hosts. It is zero if there is no limit.
	Longest models.Seconds
}

// Guest is what a machine is told through cloud-init.
type Guest struct {
	// Keys, each a line of authorized_keys, go to the account Login.
	Login string
	Keys  []string
	// UserData is the member's own, in any form that cloud-init reads. It may be empty.
	UserData string
	// Mounts are folders of its host, each of which it is to have at the same path, read-only.
	Mounts []string
}

// Slot is a whole host or an instance on one, with what it may use.
type Slot struct {
	Rank int
	Host models.Host
	models.Size
	// Whole says that nothing else of Berth's is on the host.
	Whole bool
	// Fabric says that its machine is to have the host's fabric card.
	Fabric bool
	// PerGPU is set if its one GPU is shared with so many.
	PerGPU int
	// Pins are a dedicated instance's cores, numbered from zero, NUMA node by NUMA node.
	Pins []int
	// From is where the slot's machine runs until Start has live-migrated it to Host.
	From *models.Host
	// Reservation names what a site that reserves has secured for the slot.
	Reservation string
	// Partition is a queue there that has all of the reservation's hosts, if there is one.
	Partition string
	// Script is for a machine to run once it has booted, with bash, with its output on the console.
	Script string
}

// Driver carries out decisions at one kind of site. Any call may be repeated,
// by another process too, and must touch only what Berth made. An error means
// that trying again may help; a part that cannot be had is an observation's Failure.
// At a site that is halted, whatever would change something gives the halt as its error.
// The sitetest package holds a driver to all this.
type Driver interface {
	// Start begins whatever of the work has not begun, and migrates the machines whose
	// slots say so. It ends the launches that say so, and the earlier attempts of the others.
	// It need not wait until the work is ready.
	Start(ctx context.Context, work Work) error
	// Observe reports on the work, whether or not it was ever started. It has a process for each
	// launch that has been begun, and is ready once all have. What they make of that is not its concern.
	Observe(ctx context.Context, work Work) (models.Observation, error)
	// Stop ends the work, removes what Start made, and reports the last of it.
	// Work that is already gone counts as stopped.
	Stop(ctx context.Context, work Work) (models.Observation, error)
}

// Warner is a driver that can tell work that it is about to be stopped.
type Warner interface {
	// Warn has SIGTERM sent to the work's processes, and does not wait for them. A machine is told to shut down, which does that.
	Warn(ctx context.Context, work Work) error
}

// Saver is a driver that can copy a machine's disk.
type Saver interface {
	// Save gives the disk, as it is at one moment, to keep, as an image that needs no other. Whatever comes of it, the machine goes on as it was.
	Save(ctx context.Context, at models.Site, host models.Host, m models.Machine, keep func(disk io.Reader, size models.Bytes) error) error
}
