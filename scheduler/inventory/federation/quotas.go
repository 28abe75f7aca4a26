package federation

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

// quotaThing is given "community", "default" or an address.
func quotaThing(who, community string) string { return "quota for " + who + " of " + community }

// quotas merges each of a community's by itself. One that the file has dropped is lifted, and those that only pages have set stay.
func (a *applier) quotas(ctx context.Context, list check.Checker, name string, entry communityEntry) error {
	stored, err := storedQuotas(ctx, a.Tx.Store, name, a.poolNames, a.Tx.Now)
	if err != nil {
		return err
	}
	given, seen := map[string]usage.QuotaSpec{}, map[string]bool{}
	for _, typed := range slices.Sorted(maps.Keys(entry.Quotas)) {
		who := checkWho(list.In(typed), typed)
		list.In(typed).Unique(seen, who)
		given[who] = usage.QuotaSpecOf(entry.Quotas[typed].Check(list.In(typed), levelOf(who), a.poolNames), a.poolNames, a.Tx.Now)
	}
	for who := range stored {
		if _, listed := given[who]; !listed && a.record.last[quotaThing(who, name)] != nil {
			given[who] = usage.QuotaSpec{}
		}
	}
	changed := map[string]models.Quota{}
	for _, who := range slices.Sorted(maps.Keys(given)) {
		m, merged := a.merger(list.In(who), quotaThing(who, name)), given[who]
		merged.Pools = maps.Collect(maps.All(merged.Pools))
		m.assume(nil)
		m.merge(&merged, stored[who], func(c check.Checker) {
			if !maps.Equal(valuesOf(merged), valuesOf(stored[who])) {
				changed[who] = merged.Check(c, levelOf(who), a.poolNames)
			}
		})
	}
	if len(changed) > 0 {
		a.later(func() error {
			return a.putQuotas(ctx, list, name, changed, len(entry.AdminGroups)+len(entry.MemberGroups) > 0)
		})
	}
	return nil
}

func checkWho(c check.Checker, typed string) string {
	if levelOf(typed) != models.MemberQuota {
		return typed
	}
	email, err := models.ParseEmail(typed)
	if err != nil {
		c.Reject(typed, "write community, default or a member's address")
	}
	return email
}

func levelOf(who string) models.QuotaLevel {
	if level := models.QuotaLevel(who); level == models.CommunityQuota || level == models.DefaultQuota {
		return level
	}
	return models.MemberQuota
}

// storedQuotas gives those that are in force, by whom they bind. It leaves out the exceptions of people with no address.
func storedQuotas(ctx context.Context, st *store.Store, name string, pools map[string]bool, now models.Time) (map[string]usage.QuotaSpec, error) {
	if !check.PlainName.MatchString(name) {
		return nil, nil
	}
	community, err := st.CommunityNamed(ctx, name)
	if errors.Is(err, models.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	quotas, err := st.QuotasOf(ctx, community.ID)
	if err != nil {
		return nil, err
	}
	emails, err := st.AddressesWithQuotas(ctx, community.ID)
	specs := map[string]usage.QuotaSpec{}
	for _, q := range quotas {
		who := string(q.Level)
		if q.Level == models.MemberQuota {
			who = emails[q.PersonID]
		}
		if spec := usage.QuotaSpecOf(q, pools, now); who != "" && len(valuesOf(spec)) > 0 {
			specs[who] = spec
		}
	}
	return specs, err
}

// putQuotas takes an address that is no member's for a slip, unless members come by their groups or a cluster's accounts.
func (a *applier) putQuotas(ctx context.Context, list check.Checker, name string, changed map[string]models.Quota, hasGroups bool) error {
	community, err := a.Tx.CommunityNamed(ctx, name)
	if err != nil {
		return err
	}
	membersComeLater := hasGroups || slices.ContainsFunc(a.file.Sites, func(s siteEntry) bool { return !check.Blank(s.Slurm.FollowAccounts) })
	var quotas []models.Quota
	for _, who := range slices.Sorted(maps.Keys(changed)) {
		q := changed[who]
		if q.Level == models.MemberQuota {
			person, err := a.Tx.PersonByEmail(ctx, who)
			if err != nil {
				return err
			}
			q.PersonID = person.ID
			if _, err := a.Tx.Member(ctx, community.ID, person.ID); errors.Is(err, models.ErrNotFound) && !membersComeLater && len(q.Each()) > 0 {
				list.In(who).Fail("%s is no member of %s: check the address, or add it to members", who, name)
			}
		}
		a.NoteFor(community.ID, usage.QuotaLine(q, who, name))
		quotas = append(quotas, q)
	}
	excesses, err := usage.PutQuotas(ctx, a.Tx, a.Actor, name, quotas)
	a.Report.Excesses = append(a.Report.Excesses, excesses...)
	return err
}
