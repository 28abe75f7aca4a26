package statements_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
)

// A second costs 0.32 credits at north, 0.16 at south and 1 in the tunnel.
const (
	prices   = "prices: {core_hour: 36, pool_hour: {wind-tunnel: 3600}}"
	promises = prices + "\nguarantees: {start_within: 10s, spread_within: 5s, availability: 99, penalty: 10}"
)

func (w *world) expect(what string, got any, want string) {
	w.Helper()
	if fmt.Sprint(got) != want {
		w.Errorf("%s: %v, not %s", what, got, want)
	}
}

func (w *world) verdict(b *models.Booking) *models.Verdict {
	return must.Get(w.bookings.Verdict(w.Context(), w.member, must.Get(w.bookings.Get(w.Context(), w.member, b.ID))))
}

func TestBookingCommitsOneRowAndCancellingChargesNothing(t *testing.T) {
	w := newWorld(t, promises)
	b := w.book(models.Day, models.Day+100, "north", "south", "wind-tunnel")
	w.expect("free", w.balanced().Free(), "99852")
	w.expect("rows", len(must.Get(w.Store.AllRows(w.Context())).Ledger), "1")
	must.Get(w.bookings.Cancel(w.Context(), w.member, b.ID))
	w.expect("free", w.balanced().Free(), "100000")
	w.expect("verdict and lines", []any{w.verdict(b), w.statement(w.march).Count}, "[<nil> 0]")
}

func TestABookingOverTheMonthsEndIsSplitAtThePriceAgreed(t *testing.T) {
	w := newWorld(t, prices)
	w.book(3500, 3900, "south")
	w.Apply(federation("prices: {core_hour: 99}"))
	w.runUntil(3700)
	w.expect("March while it runs", []any{w.statement(w.march).Net(), w.statement(w.march).Unfinished}, "[0 1]")
	w.runUntil(3900)
	w.expect("March", []any{w.statement(w.march).Net(), w.statement(w.march).Unfinished}, "[16 0]")
	w.expect("April", []any{w.statement(w.april).Opening, w.statement(w.april).Net(), w.balanced().Used}, "[16 48 64]")
	south := must.Get(w.statements.Revenue(w.Context(), w.operator, models.PerYear.Around(w.zero)))[1]
	w.expect("April's core-seconds at south", south.Months[0].Utilisation[0], "{cores 4800 19200}")
}

func TestASlowSiteBreaksTwoGuaranteesAndPaysOnePenalty(t *testing.T) {
	w := newWorld(t, promises)
	b := w.book(0, 2000, "north", "south")
	w.sites.readyAt[part{b.ID, "south"}] = w.at(15)
	w.runUntil(2000)
	w.expect("findings", w.verdict(b).Findings, "[{start 15s 10s} {spread 15s 5s} {availability 15s 20s}]")
	w.expect("takings", w.statement(w.march).Totals, "{960 0 -7.2 -96}")
	w.expect("revenue", w.revenue(), "map[federation:0 north:640 south:216.8]")
	w.expect("cost", must.Get(w.bookings.Get(w.Context(), w.member, b.ID)).Cost, "952.8")
	w.balanced()
}

func TestWhoseFaultAnEndingIs(t *testing.T) {
	for name, c := range map[string]struct {
		happen func(*world, *models.Booking)
		// want is whether it is a breach, and each provider's revenue.
		want string
	}{
		"Berth is late":   {func(w *world, _ *models.Booking) { w.sleepUntil(50) }, "true map[federation:-48 north:320 south:0]"},
		"Berth is down":   {func(w *world, _ *models.Booking) { w.sleepUntil(1000) }, "true map[federation:-32 north:0 south:0]"},
		"it cannot start": {func(w *world, b *models.Booking) { w.sites.failsAt[part{b.ID, "north"}] = 0 }, "true map[federation:0 north:-32 south:0]"},
		"it is cut short": {func(w *world, b *models.Booking) {
			w.runUntil(500)
			w.sites.failsAt[part{b.ID, "north"}] = 0
			w.look(b)
		}, "true map[federation:0 north:128 south:0]"},
		"its program dies": {func(w *world, b *models.Booking) { w.runUntil(500); w.sites.crashed[b.ID] = true; w.look(b) }, "false map[federation:0 north:160 south:0]"},
		"it is released": {func(w *world, b *models.Booking) {
			w.runUntil(500)
			must.Get(w.bookings.Cancel(w.Context(), w.member, b.ID))
		}, "false map[federation:0 north:160 south:0]"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, promises)
			b := w.book(0, 1000, "north")
			c.happen(w, b)
			w.runUntil(1000)
			w.expect(name, fmt.Sprint(w.verdict(b).Breached, w.revenue()), c.want)
			w.balanced()
		})
	}
}

func TestALateCreditLeavesAFinalStatementAlone(t *testing.T) {
	w := newWorld(t, promises)
	w.book(0, 1000, "north", "wind-tunnel")
	w.runUntil(2 * models.Hour)
	o := w.outageOf("wind-tunnel", w.span(500, 600))
	w.expect("recorded", must.Get(w.save(o)), "264")
	w.expect("revenue", w.revenue(), "map[federation:0 north:320 south:736]")
	rows := w.statement(w.april).Count
	o.Reason = "The fan"
	w.expect("saved again", []any{must.Get(w.save(o)), w.statement(w.april).Count - rows}, "[0 0]")
	o.End = w.at(700)
	w.expect("lengthened", must.Get(w.save(o)), "132")
	w.expect("attainment", must.Get(w.statements.TrackRecord(w.Context(), w.member, contract, 0, 5)).Months[1].Attainment, "{2027-03 1 1 16m40s 3m20s}")
	o.End = w.at(505)
	w.expect("shortened to within the guarantee", must.Get(w.save(o)), "-389.4")
	w.expect("withdrawn", must.Get(w.save(&models.Outage{ID: o.ID, Withdrawn: true})), "-6.6")
	w.expect("months", []any{w.statement(w.march).Totals, w.statement(w.april).Totals, w.balanced().Used}, "[{1320 0 0 0} {0 0 0 0} 1320]")
	w.expect("attainment", must.Get(w.statements.TrackRecord(w.Context(), w.member, contract, 0, 5)).Months[1].Attainment, "{2027-03 1 0 16m40s 0s}")
}

func TestAnOutageThatLastsCountsUntilItIsClosed(t *testing.T) {
	w := newWorld(t, prices)
	w.book(0, 200, "south")
	running := w.book(0, 1000, "south")
	w.runUntil(150)
	o := w.outageOf("south", models.Span{Start: w.at(100)})
	w.expect("nothing has ended", must.Get(w.save(o)), "0")
	w.runUntil(300)
	w.expect("used", w.balanced().Used, "16")
	w.expect("refund", must.Get(w.bookings.PreviewCancel(w.Context(), w.member, running.ID, "")).Refund(), "144")
	o.End = w.at(150)
	w.expect("closed", must.Get(w.save(o)), "-8")
	w.runUntil(1000)
	w.expect("used", w.balanced().Used, "176")
}

func TestMaintenanceOverAStrandedBookingIsNotCharged(t *testing.T) {
	w := newWorld(t, prices)
	b, service := w.book(0, 1000, "south", "wind-tunnel"), maintenance.New(w.Store, w.Calendar)
	w.runUntil(100)
	m := models.Maintenance{PoolID: w.inventory().PoolNamed("wind-tunnel").ID, Amount: 1, Span: w.span(200, 300), Reason: "Fan"}
	must.Get(service.Schedule(w.Context(), w.operator, &m))
	w.expect("stranded", must.Get(service.CountStranded(w.Context(), w.operator, m)), "1")
	w.runUntil(1000)
	w.expect("uncharged", w.verdict(b).Uncharged, "116")
	w.expect("an outage that overlaps it", must.Get(w.save(w.outageOf("south", w.span(250, 350)))), "58")
	w.balanced()
}

func TestACreditTakenBackMayOverdrawTheBudget(t *testing.T) {
	w := newWorld(t, prices)
	w.book(0, 1000, "wind-tunnel")
	w.runUntil(1000)
	o := w.outageOf("wind-tunnel", w.span(0, 1000))
	must.Get(w.save(o))
	w.book(2000, 102000, "wind-tunnel")
	must.Get(w.save(&models.Outage{ID: o.ID, Withdrawn: true}))
	w.expect("free", w.balanced().Free(), "-1000")
	if _, err := w.bookings.Book(w.Context(), w.member, w.request(2000, 2001, "south"), ""); !errors.As(err, new(*models.Refusal)) {
		t.Errorf("an overdrawn contract took a booking: %v", err)
	}
}

func TestALongMonthIsPaged(t *testing.T) {
	w := newWorld(t, prices)
	b := w.book(0, 1, "south")
	for range 450 {
		must.Get(0, w.Store.Post(w.Context(), models.LedgerEntry{ContractID: b.ContractID, BookingID: b.ID, Kind: models.EntryCharge, Used: models.Credit, Month: w.march}))
	}
	var pages []any
	for after := models.ID(0); len(pages) == 0 || after != 0; {
		s := must.Get(w.statements.Statement(w.Context(), w.member, contract, w.march, after))
		pages, after = append(pages, len(s.Lines), s.Net()), s.Next
	}
	w.expect("lines and total of each page", pages, "[200 450 200 450 50 450]")
	all := len(must.All(w.statements.Lines(w.Context(), w.statement(w.march))))
	w.expect("lines of the CSV", all, "450")
}
