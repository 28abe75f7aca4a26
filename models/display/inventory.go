package display

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// InventoryStatus is the inventory, with how much of it is free at one instant.
type InventoryStatus struct {
	*models.Inventory
	// FreeHosts is indexed like the classes.
	FreeHosts  []int
	FreeInPool map[models.ID]int
	// Outages are those that last.
	Outages []models.Outage
}

// OutagesOf gives the outages that keep a pool from being used.
func (s *InventoryStatus) OutagesOf(pool models.Pool) []models.Outage {
	return slices.DeleteFunc(slices.Clone(s.Outages), func(o models.Outage) bool { return !o.Takes(models.Hold{PoolID: pool.ID, SiteID: pool.SiteID}) })
}

// OutagesAt gives the outages of a site or of its hosts.
func (s *InventoryStatus) OutagesAt(site models.ID) []models.Outage {
	return slices.DeleteFunc(slices.Clone(s.Outages), func(o models.Outage) bool { return o.SiteID != site || o.PoolID != 0 })
}

// CommunityContracts is a community with its contracts.
type CommunityContracts struct {
	models.Community
	Contracts []models.Contract
}
