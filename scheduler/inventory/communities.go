package inventory

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
)

// CommunitySpec is a community as an operator types it.
type CommunitySpec struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Contact     string `yaml:"contact"`
}

func (spec CommunitySpec) check(c checker) models.Community {
	return models.Community{
		Name:        c.in("name").name(spec.Name),
		Description: c.in("description").text(spec.Description, maxDescriptionLength),
		Contact:     c.in("contact").text(spec.Contact, maxDescriptionLength),
	}
}

// putCommunity creates or updates the community of that name, and gives it its ID.
func (e *edit) putCommunity(ctx context.Context, community *models.Community) error {
	stored, err := e.tx.CommunityNamed(ctx, community.Name)
	switch {
	case errors.Is(err, models.ErrNotFound):
		e.note("Added community %s", community.Name)
	case err != nil:
		return err
	default:
		community.ID = stored.ID
		var d differences
		d.compare("description", stored.Description, community.Description)
		d.compare("contact", stored.Contact, community.Contact)
		if !e.noteChanges("community "+community.Name, d) {
			return nil
		}
	}
	return e.tx.SaveCommunity(ctx, community)
}

type communityEntry struct {
	CommunitySpec
	Admins       []string        `yaml:"admins"`
	AdminGroups  []string        `yaml:"admin_groups"`
	Members      []string        `yaml:"members"`
	MemberGroups []string        `yaml:"member_groups"`
	Contracts    []contractEntry `yaml:"contracts"`
}

func (a *applier) communities(ctx context.Context) error {
	taken, err := storedNames(ctx, a.tx.Store, "community")
	if err != nil {
		return err
	}
	described, contracts := map[string]bool{}, contractsOfFile{described: map[string]bool{}}
	if contracts.taken, err = storedNames(ctx, a.tx.Store, "contract"); err != nil {
		return err
	}
	for i, entry := range a.file.Communities {
		c := a.file.check.in("communities").item(i)
		community, err := a.mergeCommunity(ctx, c, entry.CommunitySpec)
		if err != nil {
			return err
		}
		c.in("name").once(described, community.Name)
		taken.use(c.in("name"), community.Name)
		admins := checkHolders(c, "admins", entry.Admins, "admin_groups", entry.AdminGroups)
		members := checkHolders(c, "members", entry.Members, "member_groups", entry.MemberGroups)
		a.later(func() error {
			if err := a.putCommunity(ctx, &community); err != nil {
				return err
			}
			if err := a.putHolders(ctx, models.Scope{Role: models.RoleAdmin, CommunityID: community.ID}, community.Name, admins); err != nil {
				return err
			}
			return a.putHolders(ctx, models.Scope{Role: models.RoleMember, CommunityID: community.ID}, community.Name, members)
		})
		if err := a.contracts(ctx, c.in("contracts"), &community, entry.Contracts, contracts); err != nil {
			return err
		}
	}
	return nil
}

func specOfCommunity(c *models.Community) CommunitySpec {
	return CommunitySpec{Name: c.Name, Description: c.Description, Contact: c.Contact}
}

func (a *applier) mergeCommunity(ctx context.Context, c checker, spec CommunitySpec) (models.Community, error) {
	community := spec.check(c)
	m, merged := a.merger(c, "community "+community.Name), specOfCommunity(&community)
	stored, err := a.storedCommunity(ctx, community.Name)
	if stored == nil {
		m.adds(merged)
		return community, err
	}
	m.merge(&merged, specOfCommunity(stored), func(c checker) { community = merged.check(c) })
	return community, nil
}
