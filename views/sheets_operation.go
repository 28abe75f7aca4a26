package views

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
)

func maintenanceSheet() sheet[MaintenanceRow] {
	return sheet[MaintenanceRow]{"maintenance", []string{"Reason", "Site", "What is closed", "Start", "End"}, func(p MaintenanceRow) []any {
		return []any{p.Reason, siteName(p.Site), p.what(), p.Start, p.End}
	}}
}

func outageSheet() sheet[OutageRow] {
	return sheet[OutageRow]{"outages", []string{"Reason", "What was down", "Start", "End", "Recorded by", "Withdrawn"}, func(d OutageRow) []any {
		return []any{d.Reason, d.what(), d.Start, d.End, d.RecordedBy, d.Withdrawn}
	}}
}

func outageCreditSheet() sheet[display.OutageCredit] {
	return sheet[display.OutageCredit]{"credits", []string{"Booking", "Name", "Community", "Owner", "Start", "End", "Credited"}, func(r display.OutageCredit) []any {
		return []any{r.ID, r.Name, r.Community.Name, r.Owner.Label(), r.Start, r.End, -r.Credit()}
	}}
}

func stepSheet(trouble display.TroubledSteps) sheet[models.Step] {
	return sheet[models.Step]{"steps", []string{"For", "What is wrong", "Error", "Failures", "Due"}, func(s models.Step) []any {
		name, wrong := dutyNames[s.Duty], "late"
		if s.BookingID != 0 {
			name = trouble.Bookings[s.BookingID].Name
		}
		if s.Failures > 0 {
			wrong = "failed"
		}
		return []any{name, wrong, s.Error, s.Failures, s.Due}
	}}
}

func findingSheet() sheet[display.HostFinding] {
	hardware := func(h *models.Host) string {
		if h == nil {
			return ""
		}
		return hardwareText(h.Hardware)
	}
	return sheet[display.HostFinding]{"differences", []string{"Host", "In the inventory", "At the site"}, func(f display.HostFinding) []any {
		return []any{cmp.Or(f.Found, f.Known).Name, hardware(f.Known), hardware(f.Found)}
	}}
}

func machineSheet(stock *display.InventoryStatus) sheet[display.SlotInUse] {
	return sheet[display.SlotInUse]{"machines", []string{"Booking", "Name", "Machine", "Host", "Shared"}, func(m display.SlotInUse) []any {
		return []any{m.BookingID, m.Booking, slotText(m.Slot), stock.Host(m.HostID).Name, m.Shared}
	}}
}

func adviceRows(c *display.SiteCondition) (rows [][]string) {
	for _, advice := range c.Advice {
		rows = append(rows, []string{advice.Booking, slotText(advice.Slot), cmp.Or(advice.Target, &models.Host{}).Name, advice.Reason})
	}
	return rows
}

func strayRows(survey models.Survey) (rows [][]string) {
	for _, thing := range survey.Foreign {
		rows = append(rows, []string{thing.Name, thing.Host, "not Berth's", ""})
	}
	for _, orphan := range survey.Orphans {
		kind := "orphan"
		if orphan.Unknown {
			kind = "not accounted for"
		}
		rows = append(rows, []string{orphan.Name, orphan.Host, kind, orphan.Problem})
	}
	return rows
}

func claimSheet() sheet[models.ClaimTotal] {
	columns := []string{"Outcome", "Tries", "Seconds gained", "Core-seconds gained", "Seconds wasted", "Core-seconds wasted"}
	return sheet[models.ClaimTotal]{"claims", columns, func(t models.ClaimTotal) []any {
		return []any{t.Outcome, t.Tries, int64(t.Gained), t.GainedCores, int64(t.Wasted), t.WastedCores}
	}}
}

func replaySheet() sheet[models.Replay] {
	return sheet[models.Replay]{"replays", []string{"Replay", "State", "Asked"}, func(r models.Replay) []any {
		_, state := replayState(&r)
		return []any{r.Name, state, r.AskedAt}
	}}
}

func trialSheet() sheet[models.Trial] {
	columns := []string{"Policy", "Jobs", "Mean wait in seconds", "Longest wait in seconds", "Mean slowdown", "Utilisation"}
	return sheet[models.Trial]{"policies", columns, func(t models.Trial) []any {
		return []any{t.Policy, t.Jobs, t.MeanWait, int64(t.MaxWait), t.MeanSlowdown, t.Utilisation}
	}}
}

func revenueSheet(provider string) sheet[display.SiteMonth] {
	return sheet[display.SiteMonth]{"revenue-" + provider, totalsColumns("Month", "Utilisation"), func(m display.SiteMonth) []any {
		var shares []string
		for _, u := range m.Utilisation {
			shares = append(shares, fmt.Sprintf("%s %s%%", u.Of, models.Percent(u.Held, u.Capacity)))
		}
		return totalsValues(m.Totals, m.Month.String(), strings.Join(shares, ", "))
	}}
}

func attainmentSheet() sheet[display.ContractMonth] {
	return sheet[display.ContractMonth]{"attainment", totalsColumns("Month", "Bookings", "Breached", "Seconds owed", "Seconds lost"), func(m display.ContractMonth) []any {
		return totalsValues(m.Totals, m.Month.String(), m.Judged, m.Breached, int64(m.Owed), int64(m.Lost))
	}}
}

func totalsColumns(first ...string) []string {
	return append(first, "Charges", "Fees", "Unusable time", "Penalties", "Net")
}

func totalsValues(t display.Totals, first ...any) []any {
	return append(first, t.Charges, t.Fees, t.Unusable, t.Penalties, t.Net())
}
