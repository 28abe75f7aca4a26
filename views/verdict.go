package views

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
)

// ProviderName names a site, or the federation where there is none.
func ProviderName(inv *models.Inventory, site models.ID) string {
	if s := inv.Site(site); s != nil {
		return s.Name
	}
	return "the federation"
}

// findingText says what was measured, beside what was promised.
func findingText(f models.Finding, b *models.Booking, v models.Verdict) (measured, promised string) {
	switch f.Guarantee {
	case models.GuaranteeStart:
		return lengthOr(f.Measured, "Usable %s late", "Usable on time"), "within " + models.LengthText(f.Allowed)
	case models.GuaranteeSpread:
		return lengthOr(f.Measured, "Parts usable %s apart", "Parts usable together"), "within " + models.LengthText(f.Allowed)
	case models.GuaranteeAvailability:
		return fmt.Sprintf("Available for %s%% of its time", models.Percent(v.Owed-v.Lost, v.Owed)), b.Guarantees.Availability.String() + "%"
	case models.GuaranteeDeadline:
		return lengthOr(f.Measured, "%s short at the deadline", "Finished by the deadline"), "all its time"
	}
	return "Failed, with " + models.LengthText(f.Measured) + " undelivered", "to be delivered"
}

func lengthOr(length models.Seconds, format, none string) string {
	if length == 0 {
		return none
	}
	return fmt.Sprintf(format, models.LengthText(length))
}

// lossText says what went wrong, and whose fault it was.
func lossText(inv *models.Inventory, l models.Loss) string {
	who := ProviderName(inv, l.SiteID)
	what := slices.Clone(l.Pools)
	if len(l.Parts) > 0 {
		what = append(what, "hosts")
	}
	switch {
	case l.Cause == models.LostToDelay && l.SiteID == 0:
		return "Berth was late in starting it"
	case l.Cause == models.LostToDelay:
		return "The hosts at " + who + " were not ready"
	case l.Cause == models.LostToFailure:
		return fmt.Sprintf("Failed by %s: %s", who, l.Reason)
	case l.Cause == models.LostToMaintenance:
		return fmt.Sprintf("Maintenance of %s at %s: %s", strings.Join(what, " and "), who, l.Reason)
	}
	return fmt.Sprintf("Outage of %s at %s: %s", strings.Join(what, " and "), who, l.Reason)
}

// jointCostText says who bears the parts that stood idle through another's fault, or is empty if none did.
func jointCostText(inv *models.Inventory, b *models.Booking, v models.Verdict) string {
	var atFault, idle []string
	for _, l := range v.Losses {
		for _, item := range b.Items {
			if l.Cause != models.LostToFailure && item.Adjustment == "" && item.SiteID != l.SiteID {
				atFault, idle = append(atFault, ProviderName(inv, l.SiteID)), append(idle, ProviderName(inv, item.SiteID))
			}
		}
	}
	each := func(names []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " and ")
	}
	switch {
	case idle == nil:
		return ""
	case b.Guarantees.JointCostOn == models.EachProvider:
		return fmt.Sprintf("What %s provided stood idle through the fault of %s. Each provider bears the cost of its own part.", each(idle), each(atFault))
	}
	return fmt.Sprintf("What %s provided stood idle through the fault of %s, which bears its cost.", each(idle), each(atFault))
}

// widthIn is a length's share of the time that a booking was owed, for the strip.
func widthIn(v models.Verdict, length models.Seconds) string {
	return strconv.FormatFloat(100*float64(length)/float64(v.Owed), 'f', 2, 64) + "%"
}

// entryText says what a line of a statement is for.
func entryText(e models.LedgerEntry) string {
	text := map[models.EntryKind]string{
		models.EntryCharge: "Charge", models.EntryFee: "Cancellation fee", models.EntryUnusable: "Unusable time", models.EntryPenalty: "Penalty",
		models.EntryJob: "Own jobs",
	}[e.Kind]
	if e.Kind.IsCredit() && e.Used > 0 {
		return text + ", taken back"
	}
	return text
}

// PaidFor names what an entry pays for. A penalty is for the booking as a whole.
func PaidFor(inv *models.Inventory, e models.LedgerEntry) string {
	switch {
	case e.Pool != "":
		return e.Pool
	case e.Kind == models.EntryPenalty || e.SiteID == 0:
		return "the booking"
	}
	return "hosts at " + ProviderName(inv, e.SiteID)
}
