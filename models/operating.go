package models

import "slices"

// Stock is the inventory, with how much of it is free at one instant.
type Stock struct {
	*Inventory
	// FreeHosts is indexed like the classes.
	FreeHosts  []int
	FreeInPool map[ID]int
	// Outages are those that last.
	Outages []Outage
}

// OutagesOf gives the outages that keep a pool from being used.
func (s *Stock) OutagesOf(pool Pool) []Outage {
	return slices.DeleteFunc(slices.Clone(s.Outages), func(o Outage) bool { return !o.Takes(Hold{PoolID: pool.ID, SiteID: pool.SiteID}) })
}

// OutagesAt gives the outages of a site or of its hosts.
func (s *Stock) OutagesAt(site ID) []Outage {
	return slices.DeleteFunc(slices.Clone(s.Outages), func(o Outage) bool { return o.SiteID != site || o.PoolID != 0 })
}

// HostsAt gives the hosts of a site that are not retired.
func (inv *Inventory) HostsAt(site ID) HostSet {
	var hosts HostSet
	for _, class := range inv.ClassesAt(site) {
		hosts = hosts.Union(class.Hosts)
	}
	return hosts
}

// CommunityContracts is a community with its contracts.
type CommunityContracts struct {
	Community
	Contracts []Contract
}

// InventoryReport says what a change to sites, hosts, pools or communities did.
type InventoryReport struct {
	// Changes has a sentence for each; none if all was already as described.
	Changes []string
	// Kept lists what a federation file left as it had been changed on a page.
	Kept     []string
	Excesses []Excess
}

// Excess is a limit that was lowered below what is booked. Nothing is cancelled.
type Excess struct {
	What     string
	Bookings []Booking
}

// InUse refuses to remove hosts or a pool that bookings still hold.
type InUse struct {
	What     string
	Bookings []Booking
}

func (e *InUse) Error() string {
	return e.What + " cannot be removed with " + Count(len(e.Bookings), "booking") + " still to end"
}

// Unwrap makes it a Conflict too.
func (e *InUse) Unwrap() error { return Conflict(e.Error()) }
