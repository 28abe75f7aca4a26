package edit

import (
	"context"
	"errors"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

// ContractNamed gives the contract and its community's name, or else the zero contract.
func (e *Edit) ContractNamed(ctx context.Context, name string) (contract *models.Contract, owner string, err error) {
	name = strings.TrimSpace(name)
	if !check.PlainName.MatchString(name) {
		return &models.Contract{}, "", nil
	}
	contract, err = e.Tx.ContractNamed(ctx, name)
	if errors.Is(err, models.ErrNotFound) {
		return &models.Contract{}, "", nil
	}
	if err != nil {
		return nil, "", err
	}
	community, err := e.Tx.Community(ctx, contract.CommunityID)
	if err != nil {
		return nil, "", err
	}
	return contract, community.Name, nil
}

// CommunityNamed finds a community. What could be no name is not sent to the database, which refuses text that is not UTF-8.
func (e *Edit) CommunityNamed(ctx context.Context, name string) (*models.Community, error) {
	if !check.PlainName.MatchString(name) {
		return nil, models.ErrNotFound
	}
	return e.Tx.CommunityNamed(ctx, name)
}

// StoredCommunity gives nil if there is none of that name.
func (e *Edit) StoredCommunity(ctx context.Context, name string) (*models.Community, error) {
	community, err := e.CommunityNamed(ctx, name)
	if errors.Is(err, models.ErrNotFound) {
		return nil, nil
	}
	return community, err
}

// References are the sites and communities that a pool or a dataset may name.
type References struct {
	Sites, Communities map[string]bool
	// Zones has each site's time zone, by the site's name.
	Zones map[string]string
	Now   models.Time
}

// ReadReferences gives them as the edit found them.
func (e *Edit) ReadReferences(ctx context.Context) (References, error) {
	refs := References{Sites: SiteNames(e.Before), Communities: map[string]bool{}, Zones: map[string]string{}, Now: e.Tx.Now}
	for _, site := range e.Before.Sites {
		refs.Zones[site.Name] = site.TimeZone
	}
	communities, err := e.Tx.Communities(ctx)
	for _, community := range communities {
		refs.Communities[community.Name] = true
	}
	return refs, err
}

// SiteName is empty if there is no such site.
func (e *Edit) SiteName(id models.ID) string {
	if site := e.Before.Site(id); site != nil {
		return site.Name
	}
	return ""
}

// PoolNames gives the set of all pools' names.
func PoolNames(inv *models.Inventory) map[string]bool {
	names := map[string]bool{}
	for _, pool := range inv.Pools {
		names[pool.Name] = true
	}
	return names
}

// SiteNames gives the set of all sites' names.
func SiteNames(inv *models.Inventory) map[string]bool {
	names := map[string]bool{}
	for _, site := range inv.Sites {
		names[site.Name] = true
	}
	return names
}
