package coalloc

import "github.com/berth-portal/berth/models"

// Lateness is how far from its placement to its start a booking first claims its hosts, in percent.
// At zero it claims at once.
type Lateness int

// firstLateness is that of a booking which has never been queued again.
const firstLateness Lateness = 75

// LatenessAfter is that of a booking whose last try has failed so many times.
func LatenessAfter(failures int) Lateness { return max(0, firstLateness-25*Lateness(failures)) }

// Timetable says when to claim hosts at a site that cannot reserve them. Claiming late leaves them to
// the site's own users while the data is on its way, at the risk that those users take them.
type Timetable struct {
	// Start is Placed plus the longest transfer.
	Placed, Start models.Time
	Lateness      Lateness
}

// First is the time of the first try.
func (t Timetable) First() models.Time { return t.toward(t.Placed) }

// Next is the time of the try after one that missed. The last is at the start: after
// that there is none, and the booking releases everything and is queued again.
func (t Timetable) Next(missed models.Time) (at models.Time, ok bool) {
	if missed >= t.Start {
		return 0, false
	}
	if t.Lateness <= 0 {
		return t.Start, true
	}
	return t.toward(missed), true
}

// toward rounds up, so that tries reach the start.
func (t Timetable) toward(from models.Time) models.Time {
	return from + ((t.Start-from)*models.Time(t.Lateness)+99)/100
}

// CanMove reports whether a part that missed may go to a site that its data would take so long to reach.
func (t Timetable) CanMove(now models.Time, transfer models.Seconds) bool {
	return now.Add(transfer) <= t.Start
}

// Account gives, for a part claimed at some time, how long its hosts were left to others and how long they stood idle.
func (t Timetable) Account(claimed models.Time) (gained, wasted models.Seconds) {
	claimed = min(max(claimed, t.Placed), t.Start)
	return models.Seconds(claimed - t.Placed), models.Seconds(t.Start - claimed)
}
