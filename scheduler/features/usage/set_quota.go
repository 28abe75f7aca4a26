package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// SetQuota replaces the quota at one level. Operators set a community's, and
// its admins set its members' within that. A quota with no limits is removed.
func (s *Service) SetQuota(ctx context.Context, actor models.Actor, name string, q models.Quota) error {
	return s.write(ctx, actor, name, func(tx *calendar.Tx, b *communityState) (string, error) {
		if _, err := b.find(q.Level, q.PersonID); err != nil {
			return "", err
		}
		if q.Level == models.CommunityQuota && !actor.IsOperator() {
			return "", fmt.Errorf("%w: only an operator can change the limits of a whole community", models.ErrForbidden)
		}
		if err := b.check(&q); err != nil {
			return "", err
		}
		who := ""
		if q.Level == models.MemberQuota {
			who = b.member(q.PersonID).Label()
		}
		return QuotaLine(q, who, name), b.put(ctx, tx, actor, q)
	})
}

// QuotaLine says for the log that a quota was set. Who is the member, if it is an exception.
func QuotaLine(q models.Quota, who, community string) string {
	whom := map[models.QuotaLevel]string{models.CommunityQuota: "the whole of", models.DefaultQuota: "each member of", models.MemberQuota: who + " in"}[q.Level]
	var limits []string
	for _, l := range q.Each() {
		limits = append(limits, l.String())
	}
	return fmt.Sprintf("Set the quota for %s %s: %s", whom, community, cmp.Or(strings.Join(limits, "; "), "none"))
}

// put stores some quotas, and has them in the books.
func (b *communityState) put(ctx context.Context, tx *calendar.Tx, actor models.Actor, quotas ...models.Quota) (err error) {
	for _, q := range quotas {
		q.CommunityID, q.SetBy, q.SetAt = b.community.ID, actor.Label(), tx.Now
		if err := tx.PutQuota(ctx, q); err != nil {
			return err
		}
	}
	if b.quotas, err = tx.QuotasOf(ctx, b.community.ID); err != nil {
		return err
	}
	return tx.RoomFreed(ctx, tx.Now)
}

// PutQuotas stores some that have been checked, as part of a larger edit, and lists the bookings that are then over the limits.
func PutQuotas(ctx context.Context, tx *calendar.Tx, actor models.Actor, name string, quotas []models.Quota) ([]models.Excess, error) {
	b, err := open(ctx, tx.Store, tx.Snapshot(), tx.Now, actor, name)
	if err != nil {
		return nil, err
	}
	if err := b.put(ctx, tx, actor, quotas...); err != nil {
		return nil, err
	}
	over := b.over(models.DefaultQuota, 0)
	return b.listOver(ctx, tx, append(over, slices.DeleteFunc(b.over(models.CommunityQuota, 0), func(use *models.Use) bool { return slices.Contains(over, use) })...))
}

func (b *communityState) listOver(ctx context.Context, tx *calendar.Tx, over []*models.Use) ([]models.Excess, error) {
	if len(over) == 0 {
		return nil, nil
	}
	bookings, err := soonest(ctx, tx.Store, over)
	return []models.Excess{{What: fmt.Sprintf("%s has %s over its limits", b.community.Name, models.Count(len(over), "booking")), Bookings: bookings}}, err
}

// CapMembers gives some members the same limit on credits, or with nil lets the default hold for them. Their other limits stay.
func (s *Service) CapMembers(ctx context.Context, actor models.Actor, name string, people []models.ID, credits *models.Credits, period models.Period) (report models.InventoryReport, _ error) {
	err := s.write(ctx, actor, name, func(tx *calendar.Tx, b *communityState) (_ string, err error) {
		limit, chosen := models.Quota{Level: models.MemberQuota, Limits: models.Limits{Credits: credits, Period: period}}, map[models.ID]bool{}
		if err := b.check(&limit); err != nil {
			return "", err
		}
		for _, id := range people {
			chosen[id] = true
		}
		quotas, err := b.capped(chosen, limit.Limits)
		if err != nil {
			return "", err
		}
		if err := b.put(ctx, tx, actor, quotas...); err != nil {
			return "", err
		}
		over := slices.DeleteFunc(b.over(models.DefaultQuota, 0), func(use *models.Use) bool { return !chosen[use.PersonID] })
		report.Excesses, err = b.listOver(ctx, tx, over)
		what := "the default"
		if credits != nil {
			what = limit.Each()[0].String()
		}
		report.Changes = []string{fmt.Sprintf("Capped %s of %s: %s", models.Count(len(chosen), "member"), name, what)}
		return report.Changes[0], err
	})
	return report, err
}

// capped gives the exceptions that some members are to have. One period serves both credits and core-hours, so it cannot change under the latter.
func (b *communityState) capped(chosen map[models.ID]bool, limit models.Limits) (quotas []models.Quota, _ error) {
	own := b.exceptions()
	for _, member := range b.members {
		if !chosen[member.ID] {
			continue
		}
		q := own[member.ID]
		if limit.Credits != nil && q.Expires != 0 {
			return nil, models.InvalidField("members", "%s has an exception that expires, and the cap would end with it: change that exception, or leave them out", member.Label())
		}
		q.Level, q.PersonID, q.Limits.Credits = models.MemberQuota, member.ID, limit.Credits
		if had := cmp.Or(q.Limits.Period, models.PerMonth); limit.Credits != nil && q.Limits.CoreHours != nil && had != cmp.Or(limit.Period, models.PerMonth) {
			return nil, models.InvalidField("period", "%s has a limit on core-hours for each %s: choose that period, or leave them out", member.Label(), had)
		} else if limit.Credits != nil {
			q.Limits.Period = limit.Period
		}
		quotas = append(quotas, q)
	}
	switch {
	case len(chosen) == 0:
		return nil, models.InvalidField("members", "choose at least one")
	case len(quotas) < len(chosen):
		return nil, models.Conflict("someone whom you chose has left the community; look at the list again")
	}
	return quotas, nil
}

const deadlineRange = "give the admins between a minute and a year"

func isDeadline(length models.Seconds) bool {
	return length >= models.Minute && length <= models.MaxDuration
}

// greatest keeps every sum of a limit's measure far from overflowing.
const greatest = 1_000_000_000_000

func (b *communityState) check(q *models.Quota) error {
	var invalid models.Invalid
	for field, n := range map[string]*int{"core_hours": q.Limits.CoreHours, "approve_above_core_hours": q.Limits.ApproveAboveCoreHours} {
		if n != nil && (*n < 0 || *n > greatest) {
			return models.InvalidField(field, "use a number from 0 to %d", greatest)
		}
	}
	for _, l := range q.Each() {
		switch above := b.tighter(l); {
		case l.Most < 0:
			invalid.Add(l.Field(), "use 0 or more, or leave it empty for no limit")
		case l.Measure == models.PoolAtOnce && b.snapshot.Inventory.PoolNamed(l.Pool) == nil:
			invalid.Add(l.Field(), "there is no such pool")
		case l.Measure == models.ApprovalDeadline && !isDeadline(models.Seconds(l.Most)):
			invalid.Add(l.Field(), deadlineRange)
		case above != nil:
			invalid.Add(l.Field(), "the whole community has %s, set by %s; use that or less", above, above.Quota.SetBy)
		}
	}
	if err := checkPeriod(q.Limits.Period); err != nil {
		invalid.Add("period", "%s", err)
	}
	if q.Expires != 0 && (q.Level != models.MemberQuota || q.Expires <= b.now) {
		invalid.Add("expires", "only an exception expires, and only in the future; choose a later time, or leave it empty")
	}
	return invalid.Err()
}

func checkPeriod(period models.Period) error {
	if !slices.Contains([]models.Period{"", models.PerDay, models.PerWeek, models.PerMonth, models.PerQuarter, models.PerYear}, period) {
		return errors.New("choose day, week, month, quarter or year")
	}
	return nil
}

// tighter finds the community's limit that a member's would be above.
func (b *communityState) tighter(l models.Limit) *models.Limit {
	if l.Quota.Level == models.CommunityQuota || l.Measure > models.OpenBookings {
		return nil
	}
	perPeriod := l.Measure == models.CreditsInPeriod || l.Measure == models.CoreTimeInPeriod
	for _, above := range b.quota(models.CommunityQuota, 0).Each() {
		if above.Measure == l.Measure && above.Pool == l.Pool && (!perPeriod || above.Period() == l.Period()) && above.Most < l.Most {
			return &above
		}
	}
	return nil
}
