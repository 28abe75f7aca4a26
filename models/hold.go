package models

import "slices"

// Hold is an amount of a pool, or a set of hosts, over a span. It belongs to a
// booking, to maintenance or, for what is in use outside Berth, to neither.
// A booking's holds cover boot time too, and stay
// after its end as the record of what it had.
type Hold struct {
	ID            ID `json:"id"`
	BookingID     ID `json:"booking,omitempty"`
	MaintenanceID ID `json:"maintenance,omitempty"`
	// BlockID is set for a seat's, which takes its room from that block's holds, and none from the calendar.
	BlockID ID `json:"block,omitempty"`
	// Outside holds stand for seats or hosts that others are using.
	Outside bool `json:"outside,omitempty"`
	// ReporterID is the cluster that told of that use. It is none where a licence server did.
	ReporterID ID `json:"reporter,omitempty"`
	Span

	// SiteID is the site of the hosts, or of the pool if it has one.
	SiteID ID `json:"site,omitempty"`

	PoolID ID  `json:"pool,omitempty"`
	Amount int `json:"amount,omitempty"`

	// Part is the index of the booking's part that the hosts serve.
	Part  int     `json:"part,omitempty"`
	Hosts HostSet `gorm:"type:text" json:"hosts,omitempty"`
	// Instances is how many run on each of the hosts, each of Size. Zero holds the hosts whole.
	Instances int `json:"instances,omitempty"`
	Size
	// Pinned hosts have been named to a driver, and no longer change.
	Pinned bool `json:"pinned,omitempty"`
	// Pins are the cores of dedicated instances, one after another, and the same on each host.
	Pins []int `gorm:"serializer:json" json:"pins,omitempty"`
	// Yield is set if the booking may be preempted.
	Yield *Yield `gorm:"serializer:json" json:"yield,omitempty"`
	// Vacated holds are where a booking was before its slots were moved.
	Vacated bool `json:"vacated,omitempty"`

	// VersionID is the image that the hosts need by the start. Staging is the time on the site's
	// link that is kept for sending it, and the same in all of a part's holds; it is zero once that is not needed.
	VersionID ID   `json:"version,omitempty"`
	Staging   Span `gorm:"embedded;embeddedPrefix:staging_" json:"staging,omitzero"`
	// Inputs are the datasets that the hosts read, the same in all of a part's holds; or the one that a link carries.
	Inputs []Input `gorm:"serializer:json" json:"inputs,omitempty"`
}

// SharesCores reports whether the hold is for instances that may be overcommitted.
func (h *Hold) SharesCores() bool { return h.Instances > 0 && len(h.Pins) == 0 }

// PinsOf gives the cores of one of the instances on each host, or none if they are shared.
func (h *Hold) PinsOf(instance int) []int {
	if len(h.Pins) == 0 {
		return nil
	}
	return h.Pins[instance*h.Cores : (instance+1)*h.Cores]
}

// Edit is a change to the calendar: holds that go, as they were, and holds that come.
type Edit struct {
	Drop []Hold `json:"drop,omitempty"`
	Put  []Hold `json:"put,omitempty"`
	// Uncount and Count do the same for what quotas count, which is stored with the bookings.
	Uncount *Use `json:"uncount,omitempty"`
	Count   *Use `json:"count,omitempty"`
	// Outside adds to what quotas count of outside jobs.
	Outside []OutsideUse `json:"outside,omitempty"`
	// Uncache and Cache do the same for the images that hosts hold, which are stored as copies.
	Uncache []Cached `json:"uncache,omitempty"`
	Cache   []Cached `json:"cache,omitempty"`
	// Unstock and Stock do the same for the staged copies of datasets.
	Unstock []CopyOf `json:"unstock,omitempty"`
	Stock   []CopyOf `json:"stock,omitempty"`
}

// Change is what one transaction under the calendar lock did. Processes replay
// changes to keep their snapshot of the calendar current.
type Change struct {
	Version int64 `gorm:"primaryKey;autoIncrement:false"`
	At      Time
	Edits   []Edit `gorm:"serializer:json"`
	// Posted is how its entries in the ledger moved the balances.
	Posted Balances `gorm:"serializer:json"`
	// Reload says that the inventory changed, and must be read again.
	Reload bool
}

// HostsHeld are the hosts of any of the holds.
func HostsHeld(holds []Hold) (hosts HostSet) {
	for _, h := range holds {
		hosts = hosts.Union(h.Hosts)
	}
	return hosts
}

// Joined adds a hold to others of its part. It becomes one with any that takes the same of each host.
func Joined(holds []Hold, h Hold) []Hold {
	i := slices.IndexFunc(holds, func(other Hold) bool { return other.Instances == h.Instances && slices.Equal(other.Pins, h.Pins) })
	if i < 0 {
		return append(holds, h)
	}
	holds[i].Hosts = holds[i].Hosts.Union(h.Hosts)
	return holds
}
