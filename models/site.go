package models

import (
	"cmp"
	"errors"
	"time"
)

// Site is one cluster, cloud or facility.
type Site struct {
	ID   ID
	Name string
	// Mark is on all that Berth makes at the site, so that it never takes another installation's for its own.
	Mark string `gorm:"<-:create"`
	// Folder stands for it in paths, which a renaming must not change.
	Folder      string `gorm:"<-:create"`
	Description string
	Driver      Driver
	TimeZone    string
	// BootTime is how long the site is assumed to need to make hosts usable. See Boot.
	BootTime Seconds
	// Settings come from the federation file only, since they decide what Berth runs.
	Settings SiteSettings `gorm:"serializer:json"`
	// Paused is set by its operators, and by a restore. See Halt.
	Paused bool `gorm:"<-:false"`
	// Retired sites have no hosts, pools or driver, and are kept so that past bookings can name them.
	Retired bool `gorm:"<-:false"`
	// LearnedBoot and LearnedRate, in bytes a second, are zero until the site has shown its own pace.
	LearnedBoot Seconds `gorm:"<-:false"`
	LearnedRate Bytes   `gorm:"<-:false"`
	// LearnedOverhead is what a transfer takes however small the image.
	LearnedOverhead time.Duration `gorm:"<-:false"`
	// Rules are a cluster's own, once they have been read. Only an inventory's sites have them.
	Rules *ClusterRules `gorm:"-"`
}

// IsPaused reports whether a pause is in force.
func (s *Site) IsPaused() bool { return s.Paused && s.Driver.CanPause() }

// Halt says why Berth may change nothing at the site. It is nil if Berth may.
func (s *Site) Halt() error {
	switch {
	case s.IsPaused():
		return errors.New(s.Name + " is paused by its operators")
	case s.Settings.Slurm.DryRun:
		return errors.New(s.Name + " is in a dry run")
	}
	return nil
}

// Halted reports whether the site is paused or in a dry run.
func (s *Site) Halted() bool { return s.Halt() != nil }

// Unhalted gives a copy without its pause or dry run, for a change that an operator has expressly asked for.
func (s *Site) Unhalted() Site {
	unhalted := *s
	unhalted.Paused, unhalted.Settings.Slurm.DryRun = false, false
	return unhalted
}

// Boot is the time that is held before each start.
func (s *Site) Boot() Seconds { return cmp.Or(s.LearnedBoot, s.BootTime) }

// Rate is the bytes a second at which images reach the site's hosts, all transfers together.
func (s *Site) Rate() Bytes { return max(1, cmp.Or(s.LearnedRate, s.Settings.Images.Bandwidth.Rate())) }

// TimeToSend is how long the site's link is held for an image to reach some
// hosts. The extra second is the one in which a worker hears of it.
func (s *Site) TimeToSend(size Bytes, hosts int) Seconds {
	if hosts == 0 {
		return 0
	}
	atOnce, crossings := max(1, s.Settings.Images.AtOnce), hosts
	overhead := time.Duration((hosts+atOnce-1)/atOnce) * s.LearnedOverhead
	if s.Settings.Images.Relays() {
		crossings = (hosts + MaxRelayed - 1) / MaxRelayed
		overhead = time.Duration(crossings)*s.LearnedOverhead + time.Duration(hosts)*RelayHop
	}
	return Seconds((size*Bytes(crossings)+s.Rate()-1)/s.Rate()) + Seconds((overhead+time.Second-1)/time.Second) + 1
}

// CoreLoad puts shared and dedicated cores on one scale, on which a dedicated core weighs more by the site's overcommit.
// A host's capacity is the load of all its cores, taken as dedicated.
func (s *Site) CoreLoad(cores int, shared bool) int {
	if shared {
		return cores * 100
	}
	return cores * max(100, s.Settings.Overcommit)
}

// SiteSettings holds what the site's driver needs.
type SiteSettings struct {
	DriverSettings
	// Overcommit is the cores of shared instances that a hundred real ones may carry.
	Overcommit int               `json:"overcommit,omitempty"`
	Images     ImageSettings     `json:"images,omitzero"`
	Data       DataSettings      `json:"data,omitzero"`
	Migration  MigrationSettings `json:"migration,omitzero"`
	// Policy is its queue's, and Grace the time from warning preempted work to stopping it.
	Policy Policy  `json:"policy,omitempty"`
	Grace  Seconds `json:"grace,omitempty"`
	// Uplink is what joint allocation may put on the site's way to the others. Zero is no limit.
	Uplink   Bandwidth        `json:"uplink,omitempty"`
	Lending  Lending          `json:"lending,omitzero"`
	Sessions SessionSettings  `json:"sessions,omitzero"`
	Headroom HeadroomSettings `json:"headroom,omitzero"`
	Idle     IdleSettings     `json:"idle,omitzero"`
}

// DriverSettings say how a site is reached. They cannot change while something runs there.
type DriverSettings struct {
	Local     LocalSettings     `json:"local,omitzero"`
	Slurm     SlurmSettings     `json:"slurm,omitzero"`
	Libvirt   LibvirtSettings   `json:"libvirt,omitzero"`
	OpenStack OpenStackSettings `json:"openstack,omitzero"`
}

// ImageSettings say how images are sent to a site's hosts, and kept there.
type ImageSettings struct {
	// Bandwidth is assumed until the site has shown its own.
	Bandwidth Bandwidth `json:"bandwidth,omitempty"`
	// Relay runs a command on a host, from the worker or from another host. With it, hosts pass images on to each other.
	Relay []string `json:"relay,omitempty"`
	// AtOnce bounds the transfers that run together. A relay is one, to however many hosts.
	AtOnce int `json:"at_once,omitempty"`
	// Cache is the room for images on each host.
	Cache Bytes `json:"cache,omitempty"`
	// Disk is the largest that a machine may have. It can fill all of it, at its neighbours' cost.
	Disk Bytes `json:"disk,omitempty"`
	// Ahead is how long before its time on the link a booking's image may be sent. Its hosts are pinned from then.
	Ahead Seconds `json:"ahead,omitempty"`
	// Forecast sends the images that are likely to be wanted, while the link is idle.
	Forecast bool `json:"forecast,omitempty"`
}

// HostPlaceholder stands for a host's name in a setting.
const HostPlaceholder = "{host}"

// A relay takes in so many hosts at a time, since the worker runs a process for each, and each host adds so much to its time.
const (
	MaxRelayed = 256
	RelayHop   = 200 * time.Millisecond
)

// Relays reports whether hosts pass images on.
func (s ImageSettings) Relays() bool { return len(s.Relay) > 0 }

// MigrationSettings say when shared instances are moved off a host.
type MigrationSettings struct {
	// Automatic carries out the advice that an operator would otherwise be given.
	Automatic bool `json:"automatic,omitempty"`
	// Contention, in percent, is too high once it has lasted For so long.
	Contention int     `json:"contention,omitempty"`
	For        Seconds `json:"for,omitempty"`
}

// LocalSettings say where, and as whom, a local site runs applications.
type LocalSettings struct {
	// User is the Unix account. Only the demo may leave it out.
	User string `json:"user,omitempty"`
	// Worker names the worker on whose machine the processes run. Empty means any.
	Worker string `json:"worker,omitempty"`
}

// RefuseIfRetired is for whatever would give the site something to book.
func (s *Site) RefuseIfRetired() error {
	if s != nil && s.Retired {
		return Conflictf("%s has been retired; an operator can bring it back", s.Name)
	}
	return nil
}

// WithoutDriver gives the site as one at which Berth does nothing.
func (s Site) WithoutDriver() Site {
	s.Driver, s.Settings = DriverManual, SiteSettings{Policy: Adaptive, Grace: Minute}
	return s
}
