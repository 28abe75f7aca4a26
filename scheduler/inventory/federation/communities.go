package federation

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/communities"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

type communityEntry struct {
	communities.Spec
	Retired      string                     `yaml:"retired"`
	Admins       []string                   `yaml:"admins"`
	AdminGroups  []string                   `yaml:"admin_groups"`
	Members      []string                   `yaml:"members"`
	MemberGroups []string                   `yaml:"member_groups"`
	Quotas       map[string]usage.QuotaSpec `yaml:"quotas"`
	Contracts    []contractEntry            `yaml:"contracts"`
}

func (a *applier) communities(ctx context.Context) error {
	taken, err := edit.StoredNames(ctx, a.Tx.Store, "community")
	if err != nil {
		return err
	}
	described, contracts := map[string]bool{}, contractsOfFile{described: map[string]bool{}}
	if contracts.taken, err = edit.StoredNames(ctx, a.Tx.Store, "contract"); err != nil {
		return err
	}
	for i, entry := range a.file.Communities {
		c := a.file.check.In("communities").Item(i)
		community, err := a.mergeCommunity(ctx, c, entry)
		if err != nil {
			return err
		}
		c.In("name").Unique(described, community.Name)
		taken.Use(c.In("name"), community.Name)
		admins := checkHolders(c, "admins", entry.Admins, "admin_groups", entry.AdminGroups)
		members := checkHolders(c, "members", entry.Members, "member_groups", entry.MemberGroups)
		a.later(func() error {
			if err := communities.Put(ctx, a.Edit, &community); err != nil {
				return err
			}
			if err := a.putHolders(ctx, models.Scope{Role: models.RoleAdmin, CommunityID: community.ID}, community.Name, admins); err != nil {
				return err
			}
			return a.putHolders(ctx, models.Scope{Role: models.RoleMember, CommunityID: community.ID}, community.Name, members)
		})
		if err := a.quotas(ctx, c.In("quotas"), community.Name, entry); err != nil {
			return err
		}
		if err := a.contracts(ctx, c.In("contracts"), &community, entry.Contracts, contracts); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) mergeCommunity(ctx context.Context, c check.Checker, entry communityEntry) (models.Community, error) {
	community := entry.Check(c)
	m, merged := a.merger(c, "community "+community.Name), communities.SpecOf(&community)
	stored, err := a.StoredCommunity(ctx, community.Name)
	if stored == nil {
		m.adds(merged)
	} else {
		m.merge(&merged, communities.SpecOf(stored), func(c check.Checker) { community = merged.Check(c) })
	}
	wasRetired := stored != nil && stored.Retired
	isRetired := m.takesRetired(entry.Retired, wasRetired)
	community.Retired = wasRetired && isRetired
	a.putRetiredLast(ctx, models.CommunityNoun, community.Name, wasRetired, isRetired)
	return community, err
}
