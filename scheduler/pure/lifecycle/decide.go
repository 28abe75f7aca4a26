package lifecycle

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
)

// maxStartFailures is how many attempts in a row may fail before a start is
// given up. With the runner's back-off that is about two minutes.
const maxStartFailures = 7

// maxStopFailures is how many may fail before what a dead host has is left for its site's survey to remove.
const maxStopFailures = 4

// berth is the site ID that is blamed for a fault of Berth's own.
const berth models.ID = 0

// Facts are what is known of a booking's surroundings.
type Facts struct {
	Now models.Time
	// Parts are what the sites report, once the booking is underway. A part
	// whose site did not answer is present, and not ready.
	Parts []models.Observation
	// Blocked are the parts that may not start yet: their hold has not begun, or
	// the last booking on one of their hosts has not ended there.
	Blocked []int
	// Unstaged are those of them whose image has not reached all their hosts, and Unsecured those that their site has yet to reserve.
	Unstaged, Unsecured []int
	// Unsupplied are those of them whose datasets have not all reached their site.
	Unsupplied []int
	// Moving are the parts with a slot that is not yet in use on its new host.
	Moving []int
	// Surveyed are the parts at sites where a periodic pass removes what is left behind.
	Surveyed []int
	// Closed says whose maintenance keeps it from beginning, and until when. It is zero if none does.
	Closed models.HoldUp
	// AwaitsOthers says that a booking that it depends on has not ended.
	AwaitsOthers bool
	// HoldsInstrument says that it has an instrument, and so goes on after its application has ended.
	HoldsInstrument bool
	// Failures counts its step's failed attempts in a row; Error is the last one's.
	Failures int
	Error    string
	// StopFailed says that its sites have just been asked to stop it, and one gave an error. Earlier failures may have been its start's.
	StopFailed bool
	// Stopped is what they answered, which still counts if they cannot be observed afterwards.
	Stopped []models.Observation
}

// Decision is one of: a move to make, parts to start or to stop, or nothing until Next.
type Decision struct {
	Move        Move
	Start, Stop []int
	Next        models.Time
	// HeldUp is a wait for maintenance that the booking has yet to record.
	HeldUp models.HoldUp
}

// Decide says what a booking needs now.
func Decide(b *models.Booking, f Facts) Decision {
	switch b.State {
	case models.Pending:
		if f.Now < b.DecideBy {
			return Decision{Next: b.DecideBy}
		}
		return move(models.Cancelled, "It was not approved in time")
	case models.Confirmed:
		return confirmed(b, f)
	case models.Starting:
		return starting(b, f)
	case models.Active:
		return active(b, f)
	case models.Ending:
		return ending(b, f)
	default:
		return Decision{Next: models.Forever}
	}
}

func confirmed(b *models.Booking, f Facts) Decision {
	waiting, forbidding := len(b.Parts) > 0 && len(f.Blocked) == len(b.Parts), b.ClusterRisk(0, models.RiskRule)
	switch {
	case f.Now < Begins(b):
		return Decision{Next: Begins(b)}
	case forbidding != nil:
		return move(models.Failed, "It could not be started: "+forbidding.Reason).blaming(forbidding.SiteID)
	case f.AwaitsOthers && f.Now >= b.End:
		return move(models.Cancelled, "Its time passed before what it depends on had ended")
	case f.AwaitsOthers:
		return f.soon()
	case f.Now >= b.End && f.Unstaged != nil:
		return move(models.Failed, "Its image did not reach the hosts in time").blaming(b.SiteOf(f.Unstaged[0]))
	case f.Now >= b.End && f.Unsupplied != nil:
		return move(models.Failed, "Its data did not reach the site in time").blaming(b.SiteOf(f.Unsupplied[0]))
	case f.Now >= b.End && f.Unsecured != nil:
		return move(models.Failed, "The site did not secure it in time").blaming(b.SiteOf(f.Unsecured[0]))
	case f.Now >= b.End && waiting:
		return move(models.Failed, "The booking before it on these hosts could not be ended in time").blaming(b.SiteOf(0))
	case f.Now >= b.End:
		return move(models.Failed, "Its time passed before Berth could start it").blaming(berth)
	case f.Closed.Until != 0 && UsableAfter(b, f.Closed) >= b.End:
		return move(models.Failed, "What it booked is under maintenance, and there was nowhere to move it to").blaming(f.Closed.SiteID)
	case f.Closed.Until != 0 && f.Closed.Until != b.HeldUpUntil():
		return Decision{HeldUp: f.Closed}
	case f.Closed.Until != 0:
		return Decision{Next: f.Closed.Until}
	case waiting:
		return f.soon()
	default:
		return move(models.Starting, "")
	}
}

// starting is the barrier: a booking is active only once every part is ready.
func starting(b *models.Booking, f Facts) Decision {
	unready := f.parts(func(o models.Observation) bool { return !o.Ready })
	switch failed := f.failed(); {
	case failed != nil:
		return end(models.Failed, "It could not be started: "+f.Parts[failed[0]].Failure).blaming(b.SiteOf(failed[0]))
	case f.Now >= b.End:
		return end(models.Failed, "Its time passed before it was ready").blaming(firstSite(b, slices.Concat(unready, f.Blocked)))
	case unready != nil && f.Failures >= maxStartFailures:
		return end(models.Failed, "It could not be started: "+f.Error).blaming(b.SiteOf(unready[0]))
	case unready != nil || f.Blocked != nil && (f.Now >= b.Start || b.Eager):
		return f.start(unready)
	case f.Now < b.Start && !b.Eager:
		return Decision{Next: min(b.Start, f.nextLook())}
	default:
		return move(models.Active, "")
	}
}

func active(b *models.Booking, f Facts) Decision {
	gone := without(f.parts(func(o models.Observation) bool { return !o.Present && !o.Ready }), f.Moving)
	switch failed := f.failed(); {
	case f.Now >= b.End && f.endedAt() >= b.End:
		return f.done("")
	case failed != nil:
		return end(models.Failed, "It was cut short: "+f.Parts[failed[0]].Failure).blaming(b.SiteOf(failed[0]))
	case len(gone) > 0:
		return end(models.Failed, "It was cut short: a site no longer has its part").blaming(b.SiteOf(gone[0]))
	case !f.HoldsInstrument && f.finished():
		d := applicationEnded(f)
		d.Move.EndedAt = f.endedAt()
		return d
	case f.Now >= b.End:
		return f.done("")
	case b.AwaitsCheckIn() && f.Now >= b.CheckInTime().End:
		d := end(models.Done, fmt.Sprintf("Released, since nobody checked in within %s of its start", b.CheckIn.Within))
		d.Move.NoShow, d.Move.EndedAt = true, b.CheckInTime().End
		return d
	case f.Moving != nil:
		return f.start(f.Moving)
	case b.AwaitsCheckIn():
		return Decision{Next: min(b.End, f.nextLook(), b.CheckInTime().End)}
	default:
		return Decision{Next: min(b.End, f.nextLook())}
	}
}

func applicationEnded(f Facts) Decision {
	if p := f.exitedBadly(); p != nil {
		return end(models.Failed, fmt.Sprintf("The application ended with exit code %d on %s", *p.ExitCode, p.Host))
	}
	return f.done("The application finished, so the rest of the time was given back")
}

func (f Facts) done(why string) Decision {
	d := end(models.Done, why)
	d.Move.Completed = f.finished() && f.exitedBadly() == nil
	return d
}

// finished reports whether there is an application, and it has ended by itself in every part.
func (f Facts) finished() bool {
	return len(f.Parts) > 0 && f.parts(func(o models.Observation) bool { return !o.Finished }) == nil
}

func (f Facts) exitedBadly() *models.Process {
	for _, part := range f.Parts {
		if i := slices.IndexFunc(part.Processes, func(p models.Process) bool { return p.ExitCode != nil && *p.ExitCode != 0 }); i >= 0 {
			return &part.Processes[i]
		}
	}
	return nil
}

func ending(b *models.Booking, f Facts) Decision {
	if b.Queue != nil && b.StartedAt != 0 && f.Now < b.End && b.Delivery.Due == b.End {
		return Decision{Next: b.End} // It has been warned, and has its grace.
	}
	present := f.parts(func(o models.Observation) bool { return o.Present })
	shuttingDown := slices.ContainsFunc(slices.Concat(f.Parts, f.Stopped), func(o models.Observation) bool {
		return slices.ContainsFunc(o.Machines, func(m models.Machine) bool { return m.State == models.Stopping })
	})
	givenUp := f.StopFailed && f.Failures >= maxStopFailures && !shuttingDown && len(without(present, f.Surveyed)) == 0
	if present == nil || givenUp {
		return move(b.Outcome, "")
	}
	return Decision{Stop: present, Next: f.soon().Next}
}

func move(to models.State, why string) Decision { return Decision{Move: Move{To: to, Why: why}} }

func end(outcome models.State, why string) Decision {
	return Decision{Move: Move{To: models.Ending, Outcome: outcome, Why: why}}
}

// blaming marks a failure as no doing of the booking's owner.
func (d Decision) blaming(site models.ID) Decision {
	d.Move.Fault = &models.Fault{SiteID: site}
	return d
}

// firstSite is that of the first of the parts that held a booking up. If none did, Berth was late itself.
func firstSite(b *models.Booking, parts []int) models.ID {
	if len(parts) == 0 {
		return berth
	}
	return b.SiteOf(parts[0])
}

// endedAt is when the last part was over, if the sites say so of them all, and otherwise now.
func (f Facts) endedAt() (last models.Time) {
	for _, o := range f.Parts {
		last = max(last, cmp.Or(o.EndedAt, f.Now))
	}
	return cmp.Or(last, f.Now)
}

func (f Facts) soon() Decision { return Decision{Next: f.Now + 1} }

// start starts those of some parts that may be, and looks again soon.
func (f Facts) start(parts []int) Decision {
	return Decision{Start: without(parts, f.Blocked), Next: f.Now + 1}
}

// nextLook is when whatever runs at the sites should be observed again.
func (f Facts) nextLook() models.Time {
	next := models.Forever
	for _, o := range f.Parts {
		if o.Present && !o.Finished {
			next = min(next, f.Now.Add(max(1, o.Calm)))
		}
	}
	return next
}

func without(parts, others []int) []int {
	return slices.DeleteFunc(slices.Clone(parts), func(part int) bool { return slices.Contains(others, part) })
}

func (f Facts) parts(such func(models.Observation) bool) (indexes []int) {
	for i, o := range f.Parts {
		if such(o) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (f Facts) failed() []int {
	return f.parts(func(o models.Observation) bool { return o.Failure != "" })
}
