package models

import (
	"cmp"
	"slices"
)

// Survey is what was last seen when a site was compared with the calendar.
type Survey struct {
	SiteID ID `gorm:"primaryKey;autoIncrement:false"`
	// At is when the site last answered.
	At Time
	// Silence says why it has not answered since SilentSince.
	Silence     string
	SilentSince Time
	// Foreign are the first of the ForeignCount things on its hosts that Berth did not make.
	Foreign      []Stray `gorm:"column:foreign_things;serializer:json"`
	ForeignCount int
	// Orphans are Berth's own that the calendar has no place for.
	Orphans []Orphan `gorm:"serializer:json"`
}

// Unknown gives the orphans that wait for an operator.
func (s Survey) Unknown() []Orphan {
	return slices.DeleteFunc(slices.Clone(s.Orphans), func(o Orphan) bool { return !o.Unknown })
}

// Stray is something at a site that the calendar does not account for.
type Stray struct {
	Host string `json:"host,omitempty"`
	Name string `json:"name"`
}

// Key tells it from the site's other strays.
func (s Stray) Key() string { return s.Name + " " + s.Host }

// Orphan is a stray that Berth made.
type Orphan struct {
	Stray
	// Unknown says that its booking is not stored, or is under way and has no such machine there, so that only an operator has it removed.
	Unknown bool `json:"unknown,omitempty"`
	// Login is the account whose jobs it is.
	Login string `json:"login,omitempty"`
	// Removed says that the site has been told to remove it, and Problem why that failed.
	Removed bool   `json:"removed,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// HostState is how a host was when its site last answered.
type HostState struct {
	HostID ID `gorm:"primaryKey;autoIncrement:false"`
	SiteID ID
	// Fault says why the host was missed, in so many passes in a row since MissedSince.
	Fault       string
	Misses      int
	MissedSince Time
	// OutageID is set while it is marked down, and MaintenanceID while that or draining closes it.
	OutageID, MaintenanceID ID
	// Drained is the site's reason for giving it no more, and DrainedBy an operator who has asked for the same.
	Drained, DrainedBy string
	// Contention is in percent. It has been too high since ContendedSince, unless that is zero.
	Contention     int
	ContendedSince Time
}

// Down reports whether the host has been marked down.
func (h HostState) Down() bool { return h.OutageID != 0 }

// Draining reports whether the site or an operator wants the host emptied.
func (h HostState) Draining() bool { return cmp.Or(h.Drained, h.DrainedBy) != "" }

// Question is something that an operator can have a worker ask a site.
type Question string

// The questions.
const (
	TestConnection Question = "test"
	DiscoverHosts  Question = "discover"
)

// Inquiry is the last time that a question was asked of a site, with the answer once there is one.
type Inquiry struct {
	SiteID   ID       `gorm:"primaryKey;autoIncrement:false"`
	Question Question `gorm:"primaryKey"`
	// Serial rises with each asking, so that an answer is not taken for a later one's.
	Serial              int
	AskedAt, AnsweredAt Time
	Checks              []Check `gorm:"serializer:json"`
	Hosts               []Host  `gorm:"serializer:json"`
	// Problem says why no hosts could be discovered.
	Problem string
}

// Waiting reports whether the question is yet to be answered.
func (i *Inquiry) Waiting() bool { return i != nil && i.AnsweredAt == 0 }

// SlotMigration is when a slot's machine was last told to migrate.
type SlotMigration struct {
	BookingID  ID  `gorm:"primaryKey;autoIncrement:false"`
	Part, Rank int `gorm:"primaryKey;autoIncrement:false"`
	FromID     ID
	At         Time
}
