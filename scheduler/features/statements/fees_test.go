package statements_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/features/usage"
)

// A host at south costs 16 credits an hour, and half of that to cancel.
const withFee = "prices: {core_hour: 1}\nsteering: {cancel_fee: 50}"

func (w *world) cost(b *models.Booking) string {
	return must.Get(w.bookings.Get(w.Context(), w.member, b.ID)).Cost.String()
}

// release checks that the preview names the refund, and lets the booking end.
func (w *world) release(by models.Actor, b *models.Booking) {
	w.Helper()
	preview := must.Get(w.bookings.PreviewCancel(w.Context(), by, b.ID, ""))
	must.Get(w.bookings.Cancel(w.Context(), by, b.ID))
	w.runUntil(models.Seconds(w.Calendar.Now()-w.zero) + 5)
	w.expect("cost", w.cost(b), (preview[0].Cost - preview.Refund()).String())
}

func TestGivingUpTimeNeverCostsLessThanTheFee(t *testing.T) {
	for name, c := range map[string]struct {
		do         func(*world, *models.Booking)
		cost, fees string
	}{
		"moved to now and released": {func(w *world, b *models.Booking) {
			must.Get(w.bookings.Amend(w.Context(), w.member, b.ID, models.Amendment{Start: new(w.at(-1))}))
			w.runUntil(8)
			w.release(w.member, b)
		}, "16", "15.96"},
		"cancelled just after its start, before a worker has seen it": {func(w *world, b *models.Booking) {
			w.sleepUntil(102)
			w.release(w.member, b)
		}, "16", "16"},
		"released after a quarter of its time": {func(w *world, b *models.Booking) {
			w.runUntil(1900)
			w.release(w.member, b)
		}, "16", "8"},
		"released when it has cost more than the fee": {func(w *world, b *models.Booking) {
			w.runUntil(5500)
			w.release(w.member, b)
		}, "24", "0"},
		"shortened once it has started": {func(w *world, b *models.Booking) {
			w.runUntil(101)
			_, err := w.bookings.Amend(w.Context(), w.member, b.ID, models.Amendment{Duration: new(models.Minute)})
			w.expect("refused", errors.As(err, new(models.Invalid)), "true")
			must.Get(w.bookings.Amend(w.Context(), w.member, b.ID, models.Amendment{Duration: new(models.Hour)}))
			w.release(w.member, b)
		}, "16", "15.995556"},
		"released by an operator": {func(w *world, b *models.Booking) {
			w.runUntil(1900)
			w.release(w.operator, b)
		}, "8", "0"},
		"released during an outage": {func(w *world, b *models.Booking) {
			w.runUntil(1900)
			must.Get(w.save(w.outageOf("south", models.Span{Start: w.at(1000)})))
			w.release(w.member, b)
		}, "4", "0"},
		"ended by itself": {func(w *world, b *models.Booking) {
			w.runUntil(1900)
			w.sites.crashed[b.ID] = true
			w.look(b)
		}, "8", "0"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, withFee)
			b := w.book(100, 7300, "south")
			c.do(w, b)
			w.expect("cost", w.cost(b), c.cost)
			w.expect("used", w.balanced().Used, c.cost)
			w.expect("fees", w.statement(w.march).Fees+w.feesOfApril(), c.fees)
		})
	}
}

func (w *world) feesOfApril() models.Credits {
	if models.MonthOf(w.Calendar.Now()) < w.april {
		return 0
	}
	return w.statement(w.april).Fees
}

func TestWorkThatWasBookedForNowOwesNoFee(t *testing.T) {
	w := newWorld(t, withFee)
	b := w.book(-1, 7199, "south")
	w.runUntil(1799)
	w.release(w.member, b)
	w.expect("cost", w.cost(b), "8")
}

func TestFeesCountInCapsAndMembersUseAddsUpToTheContracts(t *testing.T) {
	w := newWorld(t, withFee)
	usages, lead := usage.New(w.Store, w.Calendar), w.Actor("lead@example.org")
	must.Get(0, usages.SetQuota(w.Context(), lead, "physics", models.Quota{Level: models.DefaultQuota, Limits: models.Limits{Credits: new(20 * models.Credit)}}))
	for range 3 {
		must.Get(w.bookings.Cancel(w.Context(), w.member, w.book(0, 1800, "south").ID))
	}
	must.Get(w.bookings.Book(w.Context(), lead, w.request(0, 900, "south"), ""))
	// Another process counts the same from the stored rows.
	for _, bookings := range []*booking.Service{w.bookings, booking.New(w.Store, calendar.New(w.Store, w.Clock))} {
		_, err := bookings.Book(w.Context(), w.member, w.request(0, 2700, "south"), "")
		w.expect("refusal", strings.Contains(fmt.Sprint(err), "credits in the quota: 12 needed, 8 free"), "true")
	}
	overview, c := must.Get(usages.Overview(w.Context(), lead, "physics", 0, 0)), w.balanced()
	w.expect("members' total", []any{overview.Total().Used, overview.Total().Committed}, fmt.Sprint([]any{c.Used, c.Committed}))
	i := slices.IndexFunc(overview.People, func(m display.MemberUse) bool { return m.ID == w.member.ID })
	w.expect("the member's", overview.People[i].Used, "12")
	w.expect("the burn-down's rate over a week", overview.Contracts[0].PerDay, "1.714285")
}

func TestMaintenanceOverAStartMakesItLateAndThePreviewSaysWhatThatCosts(t *testing.T) {
	w := newWorld(t, "prices: {core_hour: 1}\nguarantees: {start_within: 5m, penalty: 10}")
	closures, south := maintenance.New(w.Store, w.Calendar), w.inventory().SiteNamed("south").ID
	for _, c := range []struct {
		start, closed models.Seconds
		want          string
	}{{100, 225, "done 225 1 0"}, {10_000, 900, "done 900 4 3.2"}, {20_000, 7200, "failed 7200 32 3.2"}} {
		b := w.book(c.start, c.start+7200, "south")
		m := models.Maintenance{SiteID: south, Whole: true, Span: w.span(c.start-50, c.start+c.closed), Reason: "Power"}
		foreseen := must.Get(closures.Preview(w.Context(), w.operator, m)).Stranded[0]
		must.Get(closures.Schedule(w.Context(), w.operator, &m))
		w.runUntil(c.start + 7300)
		b = must.Get(w.bookings.Get(w.Context(), w.member, b.ID))
		v := must.Get(w.bookings.Verdict(w.Context(), w.member, b))
		state := map[bool]models.State{false: models.Done, true: models.Failed}[foreseen.Fails]
		w.expect("foreseen", fmt.Sprintf("%s %d %s %s", state, foreseen.Lost, foreseen.Uncharged, foreseen.Penalty), c.want)
		w.expect("judged", fmt.Sprintf("%s %d %s %s", b.State, v.Lost, 32*models.Credit-b.Cost, v.Penalty), c.want)
		w.expect("start", b.StartedAt, foreseen.StartsAt.String())
	}
	w.balanced()
	w.expect("the federation's share", w.revenue()["federation"], "0")
}

func TestABookingThatWaitsForMaintenanceStartsWhenThatIsEndedEarly(t *testing.T) {
	w := newWorld(t, "prices: {core_hour: 1}")
	closures, b := maintenance.New(w.Store, w.Calendar), w.book(100, 7300, "south", "wind-tunnel")
	m := models.Maintenance{PoolID: w.inventory().PoolNamed("wind-tunnel").ID, Whole: true, Span: w.span(0, 3700), Reason: "Fan"}
	must.Get(closures.Schedule(w.Context(), w.operator, &m))
	w.runUntil(1000)
	must.Get(0, closures.Remove(w.Context(), w.operator, m.ID))
	w.runUntil(8000)
	w.expect("cost", w.cost(b), "28")
	w.balanced()
}

func TestThePreviewOfMaintenanceOnPartOfAPoolSaysWhoGetsTheRest(t *testing.T) {
	w := newWorld(t, "prices: {pool_hour: {solver: 4}}\nguarantees: {start_within: 5m, penalty: 10}")
	closures := maintenance.New(w.Store, w.Calendar)
	w.book(100, 3700, "solver")
	w.book(200, 2000, "solver")
	w.book(1900, 7300, "solver")
	m := models.Maintenance{PoolID: w.inventory().PoolNamed("solver").ID, Amount: 9, Span: w.span(0, 9000), Reason: "Upgrade"}
	preview := must.Get(closures.Preview(w.Context(), w.operator, m))
	must.Get(closures.Schedule(w.Context(), w.operator, &m))
	w.runUntil(9000)
	var states []models.State
	for _, foreseen := range preview.Stranded {
		b := must.Get(w.bookings.Get(w.Context(), w.member, foreseen.ID))
		v := must.Get(w.bookings.Verdict(w.Context(), w.member, b))
		w.expect("foreseen", fmt.Sprint(foreseen.Fails, foreseen.Lost, foreseen.Uncharged, foreseen.Penalty),
			fmt.Sprint(b.State == models.Failed, v.Lost, foreseen.Cost-b.Cost, v.Penalty))
		states = append(states, b.State)
	}
	w.expect("states", states, "[done failed done]")
	w.expect("the late start", preview.Stranded[2].StartsAt, w.at(3700).String())
}
