package federation

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/communities"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
)

// Export writes the installation as a file that applies to it with no change. Its comments say what a file cannot say.
func (s *Service) Export(ctx context.Context, actor models.Actor) ([]byte, error) {
	if err := actor.Allow(actor.IsOperator()); err != nil {
		return nil, err
	}
	var x *exporter
	err := s.store.View(ctx, func(st *store.Store) (err error) {
		x, err = export(ctx, st, s.calendar.Now())
		return err
	})
	if err != nil {
		return nil, err
	}
	return x.write(append([]string{"This installation, for `berth admin apply`. It is no backup: it has no bookings, and no history."}, x.notes...))
}

// exporter fills in a file from what is stored.
type exporter struct {
	federation
	st    *store.Store
	inv   *models.Inventory
	now   models.Time
	rules []models.GroupRule
	notes []string
	// invited are the roles that only a page has given, but for plain members', who come and go.
	invited []string
}

func export(ctx context.Context, st *store.Store, now models.Time) (x *exporter, err error) {
	x = &exporter{st: st, now: now}
	if x.inv, err = st.Inventory(ctx); err != nil {
		return nil, err
	}
	if x.rules, err = st.GroupRules(ctx); err != nil {
		return nil, err
	}
	if x.Operators, x.OperatorGroups, err = x.holders(ctx, models.Scope{Role: models.RoleOperator}, "the portal"); err != nil {
		return nil, err
	}
	for _, section := range []func(context.Context) error{x.sites, x.templates, x.communities, x.images} {
		if err := section(ctx); err != nil {
			return nil, err
		}
	}
	x.pools()
	x.datasets()
	for _, application := range x.inv.Applications {
		x.Applications = append(x.Applications, applicationSpecOf(application))
	}
	x.Limits.Ahead, x.Unit = models.Limit{Measure: models.FurthestAhead}.Amount(int64(x.inv.Ahead)), x.inv.Unit
	return x, nil
}

func (x *exporter) note(format string, args ...any) {
	x.notes = append(x.notes, fmt.Sprintf(format, args...))
}

// holders leaves out the people whom a group or a cluster's accounts give the role, and will again.
func (x *exporter) holders(ctx context.Context, scope models.Scope, of string) (emails, groups []string, _ error) {
	holders, err := x.st.HoldersOf(ctx, scope)
	for _, holder := range holders {
		switch filed := models.Find(holder.Grants, func(g *models.Grant) bool { return g.Source == models.SourceFile }); {
		case filed == nil && !hasGrantFrom(holder, models.SourceInvitation):
		case holder.Email != "":
			emails = append(emails, holder.Email)
			if filed == nil && scope.Role != models.RoleMember {
				x.invited = append(x.invited, roleThing(scope, holder.Email, of))
			}
		case filed != nil:
			emails = append(emails, filed.Basis)
		default:
			x.note("%s is left out as %s, for want of an address.", holder.Label(), scope.Role)
		}
	}
	for _, rule := range x.rules {
		if rule.Scope == scope {
			groups = append(groups, rule.Group)
		}
	}
	return check.SortedSet(emails), check.SortedSet(groups), err
}

func (x *exporter) sites(ctx context.Context) (err error) {
	for i := range x.inv.Sites {
		site := &x.inv.Sites[i]
		hosts := x.inv.Hosts(x.inv.HostsAt(site.ID))
		entry := siteEntryOf(site)
		entry.Hosts = hostEntriesOf(hosts)
		if entry.Operators, entry.OperatorGroups, err = x.holders(ctx, models.Scope{Role: models.RoleSiteOperator, SiteID: site.ID}, site.Name); err != nil {
			return err
		}
		logins, err := x.st.LoginsAt(ctx, site.ID)
		if err != nil {
			return err
		}
		entry.Logins = map[string]string{}
		for _, login := range logins {
			if given := login.Source == models.SourceFile || login.Source == models.SourceInvitation; given && login.Person.Email != "" && site.Driver.NeedsLogin() {
				entry.Logins[login.Person.Email] = login.Name
			}
		}
		x.Sites = append(x.Sites, entry)
	}
	return nil
}

func (x *exporter) pools() {
	for i := range x.inv.Pools {
		pool := &x.inv.Pools[i]
		entry := poolEntry{pools.SpecOf(x.inv, pool), pools.ServerSpecOf(pool.Server)}
		for community, most := range entry.Entitled {
			entry.Entitled[community] = cmp.Or(most, "all")
		}
		x.Pools = append(x.Pools, entry)
	}
}

func (x *exporter) datasets() {
	for i := range x.inv.Datasets {
		dataset := &x.inv.Datasets[i]
		entry := datasetEntry{Spec: datasets.SpecOf(dataset)}
		for _, replica := range dataset.Replicas {
			entry.Replicas = append(entry.Replicas, datasets.ReplicaSpec{Site: replica.Site, Path: replica.Path})
		}
		if entry.Replicas == nil {
			x.note("The dataset %s is left out, since it has no replica.", dataset.Name)
			continue
		}
		x.Datasets = append(x.Datasets, entry)
	}
}

// images names each one's latest file as it lies in the data folder. Applying reads that only where the installation lacks it.
func (x *exporter) images(ctx context.Context) error {
	for i := range x.inv.Images {
		image := &x.inv.Images[i]
		latest := image.VersionFor(0)
		if latest == nil {
			x.note("The image %s is left out, since it has no version.", image.Name)
			continue
		}
		entry := imageEntry{images.SpecOf(image), "images/" + latest.Digest, latest.Digest}
		if image.CommunityID != 0 {
			community, err := x.st.Community(ctx, image.CommunityID)
			if err != nil {
				return err
			}
			entry.Community = community.Name
		}
		x.Images = append(x.Images, entry)
	}
	if x.Images != nil {
		x.note("To apply it to another installation, put it beside a copy of the data folder's images folder. Only each image's latest version goes along.")
	}
	return nil
}

func (x *exporter) templates(ctx context.Context) error {
	templates, err := x.st.Templates(ctx)
	for _, template := range templates {
		template.Terms = withPools(template.Terms, edit.PoolNames(x.inv))
		x.Templates = append(x.Templates, contracts.TemplateSpecOf(&template))
	}
	return err
}

func (x *exporter) communities(ctx context.Context) error {
	all, err := x.st.Communities(ctx)
	if err != nil {
		return err
	}
	poolNames := edit.PoolNames(x.inv)
	for _, community := range all {
		entry := communityEntry{Spec: communities.SpecOf(&community), Retired: check.TextOf(community.Retired)}
		if entry.Admins, entry.AdminGroups, err = x.holders(ctx, models.Scope{Role: models.RoleAdmin, CommunityID: community.ID}, community.Name); err != nil {
			return err
		}
		if entry.Members, entry.MemberGroups, err = x.holders(ctx, models.Scope{Role: models.RoleMember, CommunityID: community.ID}, community.Name); err != nil {
			return err
		}
		if entry.Quotas, err = x.quotas(ctx, community, poolNames); err != nil {
			return err
		}
		theirs, err := x.st.ContractsOf(ctx, community.ID)
		if err != nil {
			return err
		}
		for i := range theirs {
			entry.Contracts = append(entry.Contracts, x.contract(&theirs[i], poolNames))
		}
		x.Communities = append(x.Communities, entry)
	}
	return nil
}

// quotas leaves out the exceptions that former members have left behind.
func (x *exporter) quotas(ctx context.Context, community models.Community, poolNames map[string]bool) (map[string]usage.QuotaSpec, error) {
	quotas, err := storedQuotas(ctx, x.st, community.Name, poolNames, x.now)
	if err != nil {
		return nil, err
	}
	members, err := x.st.Members(ctx, community.ID)
	isMember := make(map[string]bool, len(members))
	for _, member := range members {
		isMember[member.Email] = true
	}
	maps.DeleteFunc(quotas, func(who string, _ usage.QuotaSpec) bool { return levelOf(who) == models.MemberQuota && !isMember[who] })
	return quotas, err
}

func (x *exporter) contract(c *models.Contract, poolNames map[string]bool) contractEntry {
	entry := contractEntry{Spec: contracts.SpecOf(withPools(c.Agreed(), poolNames)), Standing: cmp.Or(string(c.Standing), inForce)}
	entry.Name, entry.Default = c.Name, check.TextOf(c.Default && !c.Over(x.now))
	for i := range x.inv.Images {
		if image := &x.inv.Images[i]; image.LockedVersion(c.ID) != nil && !c.Over(x.now) {
			entry.FrozenImages = append(entry.FrozenImages, image.Name)
		}
	}
	if c.Restricted {
		x.note("The contract %s is kept to chosen members, which a file cannot say.", c.Name)
	}
	if c.IsRenewal() {
		x.note("The contract %s is a renewal. In another installation it stands alone, with nothing carried over.", c.Name)
	}
	return entry
}
