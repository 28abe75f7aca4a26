package inventory

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// Stock gives everything that can be booked, to anyone who is signed in.
func (s *Service) Stock(ctx context.Context, actor models.Actor) (*models.Stock, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	now := models.SpanOf(s.calendar.Now(), 1)
	stock := &models.Stock{Inventory: snapshot.Inventory, FreeInPool: map[models.ID]int{}}
	for _, class := range stock.Classes {
		stock.FreeHosts = append(stock.FreeHosts, snapshot.FreeHosts(class, now))
	}
	for _, pool := range stock.Pools {
		stock.FreeInPool[pool.ID] = snapshot.FreeInPool(pool, now)
	}
	stock.Outages, err = s.store.LastingOutages(ctx)
	return stock, err
}

// FindHosts gives the hosts of a site that a host list names. If it names any
// other, or a retired one, the error is Invalid at the given field.
func FindHosts(inv *models.Inventory, site *models.Site, field, list string) (models.HostSet, error) {
	c := newChecker()
	hosts := c.in(field).hostsOf(inv, site, list)
	return hosts, c.err()
}

// FindPastHosts is FindHosts for the record of what has been, in which retired ones have their place.
func FindPastHosts(inv *models.Inventory, site *models.Site, field, list string) (models.HostSet, error) {
	c := newChecker()
	hosts := c.in(field).hostsAmong(inv.AllHostIDs(site.ID), site, list)
	return hosts, c.err()
}

func (c checker) hostsOf(inv *models.Inventory, site *models.Site, list string) models.HostSet {
	return c.hostsAmong(hostIDs(inv, site), site, list)
}

func (c checker) hostsAmong(byName map[string]models.ID, site *models.Site, list string) models.HostSet {
	var ids []models.ID
	var unknown []string
	for _, name := range c.hostNames(list, map[string]bool{}) {
		if id, found := byName[name]; found {
			ids = append(ids, id)
		} else {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) > 0 {
		c.fail("there is no %s at %s: check the names, leading zeros included", listed(unknown), site.Name)
	}
	return models.HostsOf(ids...)
}

// hostIDs indexes a site's hosts that are not retired.
func hostIDs(inv *models.Inventory, site *models.Site) map[string]models.ID {
	byName := map[string]models.ID{}
	for id := range inv.HostsAt(site.ID).All() {
		byName[inv.Host(id).Name] = id
	}
	return byName
}

// Communities lists them all with their contracts, for operators.
func (s *Service) Communities(ctx context.Context, actor models.Actor) ([]models.CommunityContracts, error) {
	if err := actor.Allow(actor.IsOperator()); err != nil {
		return nil, err
	}
	communities, err := s.store.Communities(ctx)
	if err != nil {
		return nil, err
	}
	contracts, err := s.store.AllContracts(ctx)
	contractsOf := map[models.ID][]models.Contract{}
	for _, contract := range contracts {
		contractsOf[contract.CommunityID] = append(contractsOf[contract.CommunityID], contract)
	}
	all := make([]models.CommunityContracts, len(communities))
	for i, community := range communities {
		all[i] = models.CommunityContracts{Community: community, Contracts: contractsOf[community.ID]}
	}
	return all, err
}
