package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/features/outages"
)

func TestFaultsPlantedInASettlementAreFound(t *testing.T) {
	b := newBook(t)
	b.tamper(b.done, func(s *models.Booking) {
		s.Guarantees = models.Guarantees{Availability: decimal.NewFromInt(99), Penalty: 10}
	})
	down := models.Outage{SiteID: b.done.SiteOf(0), Span: models.SpanOf(b.done.Start.Add(10*models.Minute), 15*models.Minute), Reason: "Power"}
	must.Get(outages.New(b.Store, b.Calendar).Save(t.Context(), models.System(), &down))
	b.wantExcess("")

	entry := func(r *store.Rows, kind models.EntryKind) *models.LedgerEntry {
		return &r.Ledger[slices.IndexFunc(r.Ledger, func(e models.LedgerEntry) bool { return e.Kind == kind })]
	}
	for want, plant := range map[string]func(*store.Rows){
		"has credits for unusable time of 16 in the ledger, and 32 is due": func(r *store.Rows) { r.Verdicts[0].Lost *= 2 },
		"has penalties of 6.4 in the ledger, and 0 is due":                 func(r *store.Rows) { r.Verdicts[0].Breached = false },
		"is done and has no verdict":                                       func(r *store.Rows) { r.Verdicts = nil },
		"lay under outage 1 for 16m":                                       func(r *store.Rows) { r.Outages[0].End += 60 },
		"differs from its charge entries":                                  func(r *store.Rows) { entry(r, models.EntryCharge).BorneBy = 0 },
		"is on the statement for 2027-04":                                  func(r *store.Rows) { e := entry(r, models.EntryCharge); e.Month = e.Month.Add(1) },
		"must be on a statement":                                           func(r *store.Rows) { entry(r, models.EntryPenalty).Month = 0 },
	} {
		b.corrupt = plant
		b.wantBreach(want)
	}

	// Posted properly, a second penalty leaves every balance and total true.
	again := *entry(must.Get(b.Store.AllRows(t.Context())), models.EntryPenalty)
	again.ID, b.corrupt = 0, nil
	must.Do(b.Store.Post(t.Context(), again))
	b.wantBreach("has penalties of 12.8 in the ledger, and 6.4 is due")
}

func TestQuotasAreAuditedAtEveryInstant(t *testing.T) {
	b := newBook(t)
	now, community := b.Calendar.Now(), b.joint.CommunityID
	seats := func(level models.QuotaLevel, most int, setAt models.Time) models.Quota {
		return models.Quota{CommunityID: community, Level: level, SetAt: setAt, Limits: models.Limits{Pools: map[string]int{"solver": most}}}
	}
	with := func(quotas ...models.Quota) { b.corrupt = func(r *store.Rows) { r.Quotas = quotas } }

	with(seats(models.CommunityQuota, 10, 1))
	b.wantExcess("")
	with(seats(models.CommunityQuota, 9, now+1))
	b.wantExcess("community physics may have 9 of solver at once, and has 10")
	with(seats(models.CommunityQuota, 9, now-1))
	b.wantBreach("never overbooked: community physics may have 9 of solver at once, and has 10")
	with(models.Quota{CommunityID: community, Level: models.DefaultQuota, Limits: models.Limits{GPUs: new(7)}})
	b.wantBreach("member@example.org in community physics may have 7 GPUs at once, and has 8")

	exception := seats(models.MemberQuota, 10, 1)
	exception.PersonID, exception.Expires = b.member.ID, b.next.End
	with(seats(models.DefaultQuota, 9, 1), exception)
	b.wantExcess("")
	stricter := exception
	stricter.Limits = seats(models.MemberQuota, 9, 1).Limits
	with(seats(models.DefaultQuota, 10, 1), stricter)
	b.wantExcess("") // They may have ended later, when they were booked.
	stricter.Expires = 0
	with(seats(models.DefaultQuota, 10, 1), stricter)
	b.wantBreach("may have 9 of solver at once, and has 10")
	exception.Expires--
	with(seats(models.DefaultQuota, 9, 1), exception)
	b.wantBreach("by booking " + b.next.ID.String())
}

func TestAnEagerSessionThatWasOverBeforeItsStartTookNoQuota(t *testing.T) {
	b := newBook(t)
	done := must.Get(b.Store.BookingWithHolds(t.Context(), b.done.ID))
	done.End, done.Pools = done.Start+1, map[string]int{"solver": 11}
	for _, done.Eager = range []bool{false, true} {
		must.Do(b.Store.SaveBooking(t.Context(), done))
		rows := must.Get(b.Store.AllRows(t.Context()))
		rows.Quotas = []models.Quota{{CommunityID: done.CommunityID, Level: models.CommunityQuota, Limits: models.Limits{Pools: map[string]int{"solver": 10}}}}
		if found := fmt.Sprint(audit.Check(rows, b.Calendar.Now()).Breaches); strings.Contains(found, "may have 10 of solver at once") == done.Eager {
			t.Errorf("eager %t: %s", done.Eager, found)
		}
	}
}

func TestRemovingAnExceptionLeavesAnExcessAndNoBreach(t *testing.T) {
	b := newBook(t)
	community := b.joint.CommunityID
	must.Do(b.Store.PutQuota(t.Context(), models.Quota{CommunityID: community, Level: models.DefaultQuota, SetAt: 1, Limits: models.Limits{GPUs: new(7)}}))
	must.Do(b.Store.PutQuota(t.Context(), models.Quota{CommunityID: community, Level: models.MemberQuota, PersonID: b.member.ID, SetAt: b.Calendar.Now() + 1}))
	b.wantExcess("may have 7 GPUs at once, and has 8")
}
