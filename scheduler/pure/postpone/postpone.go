// Package postpone chooses which flexible bookings to move later in their windows, so that a booking which would be
// refused fits. The portal and replay both drive it. It knows the calendar only through what fits there.
package postpone

import (
	"cmp"
	"slices"
	"sort"

	"github.com/berth-portal/berth/models"
)

const (
	// Notice is how far off a booking's start must be. Calendar apps may take that long to reread a feed.
	Notice = models.Day
	// MaxMoved bounds the bookings that move for one request, since all are written under the calendar's lock.
	MaxMoved = 50
	// maxQuestions bounds how often one search asks whether the newcomer fits.
	maxQuestions = 500
)

// Booking is one whose owner has agreed that it may move later.
type Booking struct {
	ID    models.ID
	Start models.Time
	// Held includes the time to get ready and to clear up.
	Held models.Span
	// Slack is how much of its window lies after its end.
	Slack  models.Seconds
	Pinned bool
}

// CanMove reports whether it is still free to.
func (b Booking) CanMove(now models.Time) bool {
	return !b.Pinned && b.Slack > 0 && b.Start > now.Add(Notice)
}

// Calendar has a newcomer in mind that does not fit. It never changes: each answer comes with another calendar.
type Calendar[C any] interface {
	// Admit takes some bookings off, and gives the newcomer its earliest place. Held is the time that it then takes.
	Admit(without []Booking) (after C, held models.Span, fits bool)
	// PutBackLater gives a booking that was taken off the earliest place in its window that is later than the one it had.
	PutBackLater(b Booking) (after C, fits bool)
}

// MakeWay gives the calendar with the newcomer on it and some bookings moved, of which none could have stayed.
// If moving any one booking would do, it finds a way. It never moves one booking to make room for another that moves.
func MakeWay[C Calendar[C]](c C, now models.Time, flexible []Booking) (after C, found bool) {
	s := search[C]{calendar: c}
	movable := slices.DeleteFunc(slices.Clone(flexible), func(b Booking) bool { return !b.CanMove(now) })
	for len(movable) > 0 && s.questions < maxQuestions {
		inTheWay := s.inTheWay(movable)
		if inTheWay == nil || len(inTheWay) > MaxMoved {
			break
		}
		moved, stuck := s.move(inTheWay)
		if stuck == nil {
			return moved, true
		}
		movable = slices.DeleteFunc(movable, func(b Booking) bool { return b.ID == stuck.ID })
	}
	return after, false
}

type search[C Calendar[C]] struct {
	calendar  C
	questions int
}

func (s *search[C]) fitsWithout(bookings []Booking) bool {
	s.questions++
	_, _, fits := s.calendar.Admit(bookings)
	return fits
}

// inTheWay takes bookings off in turn until the newcomer fits, and then spares each that it can. It gives nil if all are not enough.
func (s *search[C]) inTheWay(movable []Booking) []Booking {
	_, held, fits := s.calendar.Admit(movable)
	if !fits {
		return nil
	}
	// Those at the newcomer's time come first. Then the most slack, which is the likeliest to find room, and then the newest.
	slices.SortFunc(movable, func(a, b Booking) int {
		return cmp.Or(cmp.Compare(distance(a.Held, held), distance(b.Held, held)), cmp.Compare(b.Slack, a.Slack), cmp.Compare(b.ID, a.ID))
	})
	enough := 1 + sort.Search(len(movable)-1, func(i int) bool { return s.fitsWithout(movable[:i+1]) })
	taken := slices.Clone(movable[:enough])
	for i := len(taken) - 2; i >= 0; i-- { // The last was needed.
		if others := slices.Delete(slices.Clone(taken), i, i+1); s.fitsWithout(others) {
			taken = others
		}
	}
	return taken
}

// distance is zero for spans that overlap.
func distance(a, b models.Span) models.Time { return max(0, a.Start-b.End+1, b.Start-a.End+1) }

// move admits the newcomer and puts the bookings back, the one whose window ends first going first. It stops at one that finds no room.
func (s *search[C]) move(taken []Booking) (after C, stuck *Booking) {
	s.questions += len(taken)
	after, _, fits := s.calendar.Admit(taken)
	if !fits {
		return after, &taken[0]
	}
	slices.SortStableFunc(taken, func(a, b Booking) int { return cmp.Compare(a.Held.End.Add(a.Slack), b.Held.End.Add(b.Slack)) })
	for i := range taken {
		if after, fits = after.PutBackLater(taken[i]); !fits {
			return after, &taken[i]
		}
	}
	return after, nil
}
