package lifecycle

import (
	"fmt"

	"github.com/berth-portal/berth/models"
)

// Watched is what follows from the use of an active booking, and from its end drawing near.
type Watched struct {
	// Delivery is the booking's as it should now be, and Warning what to tell its owner, if anything.
	Delivery models.Delivery
	Changed  bool
	Warning  string
	// Move is set if it is to be released.
	Move Move
	// Next is when to look again, if nothing changes.
	Next models.Time
}

// Watch warns a session of its end, and releases a booking that stays unused after a warning.
// The policy is zero where nothing is released, or its use cannot be seen.
func Watch(b *models.Booking, now models.Time, policy models.IdleSettings, idle bool) Watched {
	w := Watched{Delivery: *b.Delivery, Next: models.Forever}
	d := &w.Delivery
	warnAt := d.IdleSince.Add(policy.After - policy.Warning)
	idle = idle && policy.After > 0
	switch {
	case !idle:
		w.Changed, d.IdleSince, d.ReleaseAt = d.IdleSince != 0, 0, 0
	case d.IdleSince == 0:
		w.Changed, d.IdleSince = true, max(now, b.Start)
	case d.ReleaseAt == 0 && now >= warnAt:
		// The whole warning is given, however late Berth is with it.
		w.Changed, d.ReleaseAt = true, now.Add(policy.Warning)
		w.Warning = fmt.Sprintf("Nobody is using it, so it will be released in %s unless somebody does", policy.Warning)
	case d.ReleaseAt == 0:
		w.Next = warnAt
	case now < d.ReleaseAt:
		w.Next = d.ReleaseAt
	default:
		w.Move = Move{To: models.Ending, Outcome: models.Done, Why: fmt.Sprintf("Released, since nobody used it for %s", models.Seconds(now-d.IdleSince))}
	}
	switch {
	case !b.IsSession() || b.Endless() || d.WarnedOfEnd == b.End || w.Warning != "":
	case now >= b.WarnAt():
		w.Changed, d.WarnedOfEnd = true, b.End
		w.Warning = fmt.Sprintf("It ends in %s; save your work, or extend it", models.Seconds(b.End-now))
	default:
		w.Next = min(w.Next, b.WarnAt())
	}
	return w
}
