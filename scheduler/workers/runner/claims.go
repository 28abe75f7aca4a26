package runner

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// tendClaims keeps a booking from beginning anywhere until it has all its nodes at the sites that cannot reserve. Its results are as tendPlaceholders'.
func (v *visit) tendClaims(ctx context.Context, inv *models.Inventory) (next models.Time, tended bool, err error) {
	b, now := v.booking, v.Calendar.Now()
	change := func(do func(context.Context, *calendar.Tx, *models.Booking) error) (models.Time, bool, error) {
		return 0, true, v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error { return do(ctx, tx, b) })
	}
	trying := slices.ContainsFunc(b.Placeholders(), func(p models.Placeholder) bool { return !p.Taken() })
	switch {
	case b.State == models.Confirmed && b.Claiming != nil && b.Claiming.GivenUp != 0:
		return change(record.QueueAgain)
	case record.ClaimsAreStale(inv, b):
		return change(record.RetimeClaims)
	case b.State != models.Confirmed || b.Claiming == nil || now >= b.End && !trying:
		return 0, false, nil
	}
	next = models.Forever
	for _, part := range b.ClaimedParts(inv) {
		at, err := v.tendClaim(ctx, inv, part)
		// If the booking was written or read anew, the round begins again.
		if at == 0 || err != nil || v.booking != b {
			return 0, true, err
		}
		next = min(next, at)
	}
	return next, next != models.Forever, nil
}

// tendClaim gives the time at which one part next needs it: zero for at once, and Forever if the part is ready to begin.
func (v *visit) tendClaim(ctx context.Context, inv *models.Inventory, part int) (next models.Time, err error) {
	b, now := v.booking, v.Calendar.Now()
	c, p, at := b.Claiming, b.PlaceholderOf(part), inv.Site(b.SiteOf(part))
	switch {
	case p == nil && now < c.Next[part]:
		return c.Next[part], nil
	case p == nil && at.Halted():
		return min(now.Add(at.Settings.Slurm.Poll()), max(b.End, now+1)), nil
	case p == nil:
		return 0, v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error { return record.TryClaim(ctx, tx, b, part) })
	case p.Taken() && now >= c.Start:
		return models.Forever, nil
	}
	seen, heard, err := v.claim(ctx, inv, *p)
	if err != nil {
		return 0, err
	}
	miss := record.Miss{Why: cmp.Or(seen.Failure, seen.Gone), Hopeless: seen.Failure != ""}
	switch {
	case miss.Why != "":
	case p.Taken():
		return min(c.Start, now.Add(at.Settings.Slurm.Poll())), nil
	case seen.Tasks != nil && now < b.End:
		err = v.write(ctx, func(tx *calendar.Tx, b *models.Booking) (err error) {
			b.PlaceholderOf(part).Job = seen.Job
			miss.Why, err = record.KeepClaim(ctx, tx, b, part, seen.Tasks, seen.Until)
			return err
		})
		if err != nil || miss.Why == "" {
			return 0, err
		}
	case now < min(b.End, deadline(c, at, noted(*p, seen, now))):
		if heard {
			_, err = v.note(ctx, at, *p, seen)
		}
		return now + 1, err
	case !heard:
		miss.Why = "the site did not answer"
	default:
		miss.Why = "its job did not start in time, and Slurm's reason was " + cmp.Or(seen.Why, "not given")
	}
	return 0, v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error { return record.MissClaim(ctx, tx, b, part, miss) })
}

// deadline is when a try has missed. One that lasts until the start is the last, and has its whole time from then.
func deadline(c *models.Claiming, at *models.Site, p models.Placeholder) models.Time {
	end := p.AskedAt.Add(at.ClaimWait())
	if end >= c.Start {
		end = max(end, c.Start.Add(at.ClaimWait()))
	}
	if p.RanAt != 0 {
		end = max(end, p.RanAt.Add(clearWithin))
	}
	return end
}
