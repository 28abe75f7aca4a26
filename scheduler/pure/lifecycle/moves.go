// Package lifecycle says which moves a booking may make, and what it needs
// next. It is handed the time and what the sites report, and touches neither.
package lifecycle

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// moves is every legal move. Whatever may exist at a site leaves through ending.
var moves = map[models.State][]models.State{
	models.Pending:   {models.Confirmed, models.Queued, models.Ending, models.Cancelled},
	models.Queued:    {models.Confirmed, models.Ending, models.Cancelled, models.Failed},
	models.Confirmed: {models.Pending, models.Queued, models.Starting, models.Ending, models.Cancelled, models.Failed},
	models.Starting:  {models.Active, models.Ending},
	models.Active:    {models.Ending},
	models.Ending:    {models.Done, models.Cancelled, models.Preempted, models.Failed, models.Queued},
}

// Move is a change of state.
type Move struct {
	To models.State
	// Outcome is the final state that a move to ending leads to.
	Outcome models.State
	// Why is for the booking's owner. It is empty for a move that is on schedule.
	Why string
	// GraceUntil lets a move to ending keep the work until then, having warned it.
	GraceUntil models.Time
	// Completed says that what it ran has ended by itself, and well.
	Completed bool
	// NoShow says that nobody has checked in.
	NoShow bool
	// EndedAt is when the work was over, if a move to ending comes later than that.
	EndedAt models.Time
	// Fault is set if the booking fails through a site's doing, or Berth's.
	Fault *models.Fault
}

// Allows reports whether a booking may go from one state to another.
func Allows(from, to models.State) bool { return slices.Contains(moves[from], to) }

// Begins is when a booking's first hold on hosts does: its start, less any boot time.
func Begins(b *models.Booking) models.Time {
	begins := b.Start
	for _, h := range b.Holds {
		if h.PoolID == 0 {
			begins = min(begins, h.Start)
		}
	}
	return begins
}

// UsableAfter is when a booking can be used if it cannot begin until a wait is over.
func UsableAfter(b *models.Booking, wait models.HoldUp) models.Time {
	return max(b.Start, wait.Until+b.Start-Begins(b))
}

// ProlongAt is when active work that holds less than it would like must get more, or be warned.
func ProlongAt(b *models.Booking) models.Time {
	if b.State != models.Active || !b.CutShort() || b.Holds[0].Yield == nil {
		return models.Forever
	}
	return b.End.Add(-b.Holds[0].Yield.Grace)
}
