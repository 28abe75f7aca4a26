package federation_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func withQuotas(quotas string) string {
	return "communities: [{name: physics, admins: lead@example.org, members: member@example.org, quotas: {" + quotas + "}}]"
}

func TestAFilesQuotasBindMergeAndAreLifted(t *testing.T) {
	w := bookingtest.NewWorld(t)
	booked := w.MustBook(bookingtest.FromTomorrow(2, 1, 2))
	report := w.Apply(withQuotas("default: {cores: 16, open: 5}"))
	schedulertest.WantChanges(t, report, "Set the quota for each member of physics: at most 16 cores at once; at most 5 open bookings")
	if len(report.Excesses) != 1 || report.Excesses[0].Bookings[0].ID != booked.ID {
		t.Errorf("%+v", report.Excesses)
	}
	_ = w.Refusal(bookingtest.FromTomorrow(2, 3, 4))
	schedulertest.WantChanges(t, w.Apply(withQuotas("default: {cores: 16, open: 5}")))

	onPage := models.Quota{Level: models.DefaultQuota, Limits: models.Limits{Cores: new(64), Open: new(5)}}
	must.OK(t, usage.New(w.Store, w.Calendar).SetQuota(t.Context(), w.Actor("lead@example.org"), "physics", onPage))
	schedulertest.WantChanges(t, w.Apply(withQuotas("default: {cores: 16, open: 6}")), "Set the quota for each member of physics: at most 64 cores at once; at most 6 open bookings")
	if _, err := w.TryApply(withQuotas("default: {cores: 32, open: 6}")); !errors.Is(err, federation.ErrBothChanged) {
		t.Errorf("got %v", err)
	}
	w.Overwrite(withQuotas("default: {cores: 32}"))
	schedulertest.WantChanges(t, w.Apply(withQuotas("")), "Set the quota for each member of physics: none")
	w.MustBook(bookingtest.FromTomorrow(4, 3, 4))
}

func TestAWrongQuotaIsRefusedWithItsKey(t *testing.T) {
	w := schedulertest.New(t, schedulertest.Federation)
	for quotas, want := range map[string]string{
		"everyone: {cores: 1}":                           "quotas.everyone: \"everyone\" cannot be used: write community, default or a member's address",
		"membr@example.org: {cores: 1}":                  "membr@example.org is no member of physics",
		"default: {cores: -1}":                           "quotas.default.cores",
		"default: {credits: \"1,000\"}":                  "quotas.default.credits",
		"default: {pools: {solvr: 1}}":                   "quotas.default.pools.solvr",
		"default: {cpus: 1}":                             "unknown key",
		"default: {credits: 1, period: term}":            "choose day, week",
		"default: {approve_within: 5s}":                  "between a minute and a year",
		"default: {open: 1, expires: 2030-01-01}":        "only a member's exception expires",
		"member@example.org: {}, Member@example.org: {}": "quotas.member@example.org",
	} {
		if _, err := w.TryApply(withQuotas(quotas)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", quotas, err, want)
		}
	}
	schedulertest.WantChanges(t, w.Apply(withQuotas("member@example.org: {open: 1, expires: 2020-01-01}")))
}
