package usage

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

// QuotaSpec is a quota as the federation file has it.
type QuotaSpec struct {
	Cores                 string            `yaml:"cores"`
	GPUs                  string            `yaml:"gpus"`
	Pools                 map[string]string `yaml:"pools"`
	Credits               string            `yaml:"credits"`
	CoreHours             string            `yaml:"core_hours"`
	Period                string            `yaml:"period"`
	Longest               string            `yaml:"longest"`
	Ahead                 string            `yaml:"ahead"`
	Open                  string            `yaml:"open"`
	ApproveAboveCredits   string            `yaml:"approve_above_credits"`
	ApproveAboveCoreHours string            `yaml:"approve_above_core_hours"`
	ApproveWithin         string            `yaml:"approve_within"`
	Expires               string            `yaml:"expires"`
}

// Check reads the spec, whose pools must be among some.
func (spec QuotaSpec) Check(c check.Checker, level models.QuotaLevel, pools map[string]bool) models.Quota {
	q := models.Quota{Level: level, Expires: c.In("expires").PeriodBound(spec.Expires, models.Day, 0), Limits: models.Limits{
		Cores: given(c.In("cores"), spec.Cores, parseCount), GPUs: given(c.In("gpus"), spec.GPUs, parseCount), Pools: map[string]int{},
		Credits: given(c.In("credits"), spec.Credits, models.ParseCredits), CoreHours: given(c.In("core_hours"), spec.CoreHours, parseCount),
		Period:  valueOr(given(c.In("period"), spec.Period, parsePeriod), ""),
		Longest: given(c.In("longest"), spec.Longest, models.ParseLength), Ahead: given(c.In("ahead"), spec.Ahead, models.ParseLength),
		Open:                  given(c.In("open"), spec.Open, parseCount),
		ApproveAboveCredits:   given(c.In("approve_above_credits"), spec.ApproveAboveCredits, models.ParseCredits),
		ApproveAboveCoreHours: given(c.In("approve_above_core_hours"), spec.ApproveAboveCoreHours, parseCount),
		ApproveWithin:         given(c.In("approve_within"), spec.ApproveWithin, parseDeadline),
	}}
	for _, pool := range slices.Sorted(maps.Keys(spec.Pools)) {
		c.In("pools").In(pool).Known(pools, "pool", pool)
		q.Limits.Pools[pool] = check.Parse(c.In("pools").In(pool), spec.Pools[pool], parseCount)
	}
	if q.Expires != 0 && level != models.MemberQuota {
		c.In("expires").Fail("only a member's exception expires: remove this")
	}
	return q
}

// given is nil for what is left out.
func given[T any](c check.Checker, text string, parse func(string) (T, error)) *T {
	if check.Blank(text) {
		return nil
	}
	return new(check.Parse(c, strings.TrimSpace(text), parse))
}

func parseDeadline(text string) (models.Seconds, error) {
	length, err := models.ParseLength(text)
	if err == nil && !isDeadline(length) {
		err = errors.New(deadlineRange)
	}
	return length, err
}

// QuotaSpecOf writes what binds of a quota: nothing once it has expired, and nothing of a pool that is gone.
func QuotaSpecOf(q models.Quota, pools map[string]bool, now models.Time) QuotaSpec {
	spec := QuotaSpec{Pools: map[string]string{}}
	fields := map[models.Measure]*string{
		models.CoresAtOnce: &spec.Cores, models.GPUsAtOnce: &spec.GPUs, models.CreditsInPeriod: &spec.Credits, models.CoreTimeInPeriod: &spec.CoreHours,
		models.LongestBooking: &spec.Longest, models.FurthestAhead: &spec.Ahead, models.OpenBookings: &spec.Open,
		models.ApprovalByCredits: &spec.ApproveAboveCredits, models.ApprovalByCoreTime: &spec.ApproveAboveCoreHours, models.ApprovalDeadline: &spec.ApproveWithin,
	}
	for _, l := range q.Each() {
		switch {
		case q.Expires != 0 && q.Expires <= now, l.Measure == models.PoolAtOnce && !pools[l.Pool]:
			continue
		case l.Measure == models.PoolAtOnce:
			spec.Pools[l.Pool] = l.Amount(l.Most)
		default:
			*fields[l.Measure] = l.Amount(l.Most)
		}
		if l.Measure == models.CreditsInPeriod || l.Measure == models.CoreTimeInPeriod {
			spec.Period = string(l.Period())
		}
		spec.Expires = check.PeriodBoundText(q.Expires, models.Day)
	}
	return spec
}
