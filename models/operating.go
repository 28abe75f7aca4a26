package models

import "slices"

// HostsAt gives the hosts of a site that are not retired.
func (inv *Inventory) HostsAt(site ID) HostSet {
	var hosts HostSet
	for _, class := range inv.ClassesAt(site) {
		hosts = hosts.Union(class.Hosts)
	}
	return hosts
}

// InventoryReport says what a change to sites, hosts, pools or communities did.
type InventoryReport struct {
	// Changes has a sentence for each; none if all was already as described.
	Changes []string
	// Kept lists what a federation file left as it had been changed on a page.
	Kept []string
	// Unfiled lists what was added on pages, and is in no file.
	Unfiled []string
	// Ineffective lists the settings in a federation file that do nothing where they stand.
	Ineffective []string
	Excesses    []Excess
}

// Excess is a limit that was lowered below what is booked. Nothing is cancelled.
type Excess struct {
	What     string
	Bookings []Booking
}

// InUse refuses to remove or retire what bookings still need.
type InUse struct {
	What     string
	Bookings []Booking
}

func (e *InUse) Error() string {
	return e.What + " cannot be removed with " + Count(len(e.Bookings), "booking") + " still to end"
}

// Unwrap makes it a Conflict too.
func (e *InUse) Unwrap() error { return Conflict(e.Error()) }

// OpenSites leaves out those that are retired.
func (inv *Inventory) OpenSites() []Site {
	return slices.DeleteFunc(slices.Clone(inv.Sites), func(s Site) bool { return s.Retired })
}
