package models

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Reservation is what a site has secured for a booking, as it was read back from there.
type Reservation struct {
	ID        ID
	BookingID ID
	SiteID    ID
	// Name is what the site calls it.
	Name string
	Span
	// Slots are those of one part that it covers. It has none if it is for licences alone.
	Slots []Slot `gorm:"serializer:json"`
	// Cores has how many it has of each host, and is nil if it has them whole.
	Cores map[ID]int `gorm:"serializer:json"`
	// Licences go by the site's names for them.
	Licences map[string]int `gorm:"serializer:json"`
	// Partition is one that has all its hosts, and MaxTime how long the owner's jobs may run there, if that is limited.
	Partition string `gorm:"column:partition_name"`
	MaxTime   Seconds
	// Options are what else sbatch must be told, for a job to fit in it.
	Options []string `gorm:"serializer:json"`
	// Admitted are the logins that it admits, if it is a block's that is only for those who have a seat.
	Admitted []string `gorm:"serializer:json"`
	// PutOff says that it starts after its booking, since the cluster is closed until then.
	PutOff bool
	// Idle says that no job is using it.
	Idle bool
}

// Covers reports whether the reservation has a slot, where that now is.
func (r *Reservation) Covers(slot Slot) bool {
	return slices.ContainsFunc(r.Slots, func(s Slot) bool { return s.Is(slot) && s.HostID == slot.HostID })
}

// Cluster is what was last learned of a site that reserves.
type Cluster struct {
	SiteID ID `gorm:"primaryKey;autoIncrement:false"`
	// Lead is how long ahead bookings are secured. Zero is at once.
	Lead Seconds `gorm:"column:lead_time"`
	// Licences has the total of each, by the site's name for it.
	Licences map[string]int `gorm:"serializer:json"`
	// Problem says why the last pass fell short.
	Problem string
	// Commands would have been run, but for a pause or a dry run.
	Commands []string `gorm:"serializer:json"`
	// Closures go by the IDs of their maintenance.
	Closures map[ID]Closure `gorm:"serializer:json"`
	// Claims is filled in for the page of a site that cannot reserve.
	Claims []ClaimTotal `gorm:"-"`
	// Reading is filled in for the site's page.
	Reading RulesReading `gorm:"-"`
}

// LicenceList writes licences as Slurm reads them: ansys:1,matlab:2.
func LicenceList(licences map[string]int) string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(licences)) {
		items = append(items, name+":"+strconv.Itoa(licences[name]))
	}
	return strings.Join(items, ",")
}
