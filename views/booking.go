package views

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// BookingPath is that of a booking's page.
func BookingPath(id models.ID) string { return "/bookings/" + id.String() }

// contents writes "4 hosts at north + 2 × solver".
func contents(inv *models.Inventory, details *models.Details, seating []models.Seating, pools map[string]int) string {
	var things []string
	for _, seat := range seating {
		things = append(things, details.Describe(seat.Part))
	}
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		things = append(things, poolShare(inv, name, pools[name]))
	}
	return strings.Join(things, " + ")
}

// sitesOf lists where the parts and the pools are, for the sake of their clocks.
func sitesOf(inv *models.Inventory, seating []models.Seating, pools map[string]int) []models.Site {
	return slices.DeleteFunc(slices.Clone(inv.Sites), func(site models.Site) bool {
		hasPart := slices.ContainsFunc(seating, func(s models.Seating) bool { return s.Part.Site == site.Name })
		return !hasPart && !slices.ContainsFunc(inv.Pools, func(p models.Pool) bool { return p.SiteID == site.ID && pools[p.Name] > 0 })
	})
}

func movable(b *models.Booking) bool {
	return b.State == models.Confirmed && b.Timing == models.Flexible && !b.Frozen
}

func cancellable(ctx context.Context, b *models.Booking) bool {
	return b.RetimeableBy(ViewerOf(ctx).Actor) && b.Cancellable()
}

// retimeable reports whether the viewer may still change the booking's time.
func retimeable(ctx context.Context, b *models.Booking) bool {
	return cancellable(ctx, b) && (b.Queue == nil || b.State == models.Active && !b.CutShort())
}

// outlook says what comes next for a booking, or how it ended.
func outlook(ctx context.Context, b *models.Booking) string {
	now := ViewerOf(ctx).Now
	switch {
	case b.Reason != "" && b.Reason != "Cancelled" && b.Fee > 0:
		return Sentence(b.Reason + ", for a fee of " + CreditsText(ctx, b.Fee))
	case b.Reason != "" && b.Reason != "Cancelled":
		return Sentence(b.Reason)
	case b.State == models.Confirmed && b.HeldUpUntil() > max(now, b.Start):
		return "Starts when the maintenance is over, at " + TimeText(ctx, b.HeldUpUntil()) + ". The time until then is not charged."
	case b.State == models.Queued:
		return "Starts when there is room."
	case b.State == models.Active && b.Endless() && b.WantedUntil == 0:
		return "Runs until it is released or preempted, or its budget runs out."
	case b.State == models.Active && b.CutShort():
		return "Will be preempted in " + roughly(max(0, models.Seconds(b.End-now))) + ", if the room is still needed."
	case b.State == models.Active && b.End > now:
		return "Ends in " + roughly(models.Seconds(b.End-now)) + "."
	case b.State == models.Active, b.State == models.Ending:
		return "Ends now."
	case b.State == models.Pending:
		return "Waits for approval."
	case b.State == models.Cancelled && b.TotalCost() > b.Cost:
		return "Cancelled. Only its earlier runs were charged."
	case b.State == models.Cancelled && b.Cost > 0:
		return "Cancelled near its start, for a fee of " + CreditsText(ctx, b.Cost) + "."
	case b.State == models.Cancelled:
		return "Cancelled. Nothing was charged."
	case b.State.Final():
		return "Ended " + TimeText(ctx, b.End) + "."
	case b.Start < now-1:
		return "It is late, and Berth is still getting it ready."
	case b.Start <= now:
		return "Starts now."
	}
	return "Starts in " + roughly(models.Seconds(b.Start-now)) + "."
}

// roughly writes a length to the precision that matters at its size.
func roughly(length models.Seconds) string {
	unit := models.Seconds(1)
	switch {
	case length >= 2*models.Day:
		unit = models.Day
	case length >= 6*models.Hour:
		unit = models.Hour
	case length >= models.Minute:
		unit = models.Minute
	}
	return models.LengthText((length + unit/2) / unit * unit)
}

// costChange says what a change does to a booking's price.
func costChange(ctx context.Context, before, after models.Credits) string {
	switch {
	case after > before:
		return CreditsText(ctx, after-before) + " more"
	case after < before:
		return CreditsText(ctx, before-after) + " back"
	}
	return "Same price"
}

func itemText(inv *models.Inventory, item models.CostItem) string {
	if site := inv.Site(item.SiteID); item.Adjustment != "" && site != nil {
		return item.What + " at " + site.Name
	} else if site != nil && item.Units < 0 {
		return models.Count(-item.Units, item.What) + " dropped at " + site.Name + ", " + models.LengthText(item.From) + " in"
	} else if site != nil && item.From > 0 {
		return models.Count(item.Units, item.What) + " added at " + site.Name + ", " + models.LengthText(item.From) + " in"
	} else if site != nil && item.PoolID == 0 {
		return models.Count(item.Units, item.What) + " at " + site.Name
	}
	return poolShare(inv, item.What, item.Units)
}

func processStatus(p models.Process, state models.State) (colouring, string) {
	switch {
	case p.Waiting && !state.Final():
		return toneInfo, "waiting"
	case p.Running && !p.Progress.Ready && !state.Final():
		return toneInfo, "starting"
	case p.Running && !state.Final():
		return toneGood, "running"
	case p.Trouble != "":
		return toneBad, "lost"
	case p.ExitCode == nil:
		return tonePlain, "stopped"
	case *p.ExitCode == 0:
		return tonePlain, "finished"
	}
	return toneBad, fmt.Sprintf("exit code %d", *p.ExitCode)
}

// address adds pairs of names and values to a path, leaving out empty values.
func address(path string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

func cancelVerb(b *models.Booking) string {
	if b.State == models.Active && b.IsSession() {
		return "End session"
	}
	if b.State == models.Active {
		return "Release early"
	}
	return "Cancel"
}
