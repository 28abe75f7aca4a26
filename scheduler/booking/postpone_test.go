package booking_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/booking/bookingtest"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/waitlist"
)

// withDiscount takes a tenth off for a window of twice the length.
func withDiscount(t *testing.T) *World {
	w := NewWorld(t)
	w.SetTerms(func(c *models.Contract) {
		c.Budget, c.Prices.Steering = nil, models.Steering{WindowDiscount: 10, WindowTimes: 2}
	})
	return w
}

func TestADiscountedBookingMovesLaterToAdmitAnother(t *testing.T) {
	w := withDiscount(t)
	offered := must.Get(w.Offers(w.Context(), w.Member, InWindow(South(4, 0, 2), 50, 60)))[0]
	Equal(w, "its offer warns", offered.MayMoveLater && slices.Contains(offered.Warnings(), models.MayMoveLaterText), true)
	flexible, wanted := w.MustBook(offered.Request), South(3, 51, 54)

	verify := w.Unchanged()
	first := must.Get(w.Offers(w.Context(), w.Member, wanted))[0]
	Equal(w, "the first offer", fmt.Sprint(first.Span, first.Postpones), fmt.Sprint(Between(51, 54), 1))
	verify()

	Equal(w, "the newcomer", w.MustBook(wanted).Span, Between(51, 54))
	moved := w.Reread(flexible)
	Equal(w, "the flexible booking", fmt.Sprint(moved.Span, moved.Cost, moved.Sequence), fmt.Sprint(Between(54, 56), flexible.Cost, 1))
	w.ExpectCommitted("259.2")
	lines := must.Get(w.Store.EventsOf(w.Context(), flexible.ID))
	last := lines[len(lines)-1]
	Equal(w, "its owner is told", last.Untold == models.NoticeMoved && strings.Contains(last.What, "same price"), true)
}

func TestWhatMayNotMoveLaterStays(t *testing.T) {
	change := func(edit func(*models.Booking)) func(*World, *models.Booking) {
		return func(w *World, b *models.Booking) {
			edit(b)
			w.Write(func(tx *calendar.Tx) error { return tx.SaveBooking(w.Context(), b) })
		}
	}
	for name, c := range map[string]struct {
		windowEnd float64
		prepare   func(*World, *models.Booking)
	}{
		"no discount":            {53.5, func(*World, *models.Booking) {}},
		"booked before the rule": {60, change(func(b *models.Booking) { b.MayMoveLater = false })},
		"priced anew without it": {60, change(func(b *models.Booking) { b.Items = b.Items[:1] })},
		"in its last day":        {60, func(w *World, _ *models.Booking) { w.SetClock(At(26)) }},
		"no room left":           {60, func(w *World, _ *models.Booking) { w.MustBook(South(1, 52.5, 59)) }},
		"moved by its owner": {60, func(w *World, b *models.Booking) {
			must.OK(w, w.TryAmend(b, models.Amendment{Start: new(At(50) + 1)}))
		}},
		"pinned": {60, func(w *World, b *models.Booking) {
			w.Write(func(tx *calendar.Tx) error { return tx.Apply(w.Context(), record.Pinning(b.Holds)) })
		}},
		"followed closely": {60, func(w *World, b *models.Booking) {
			next := AtSite("north", 1, 52, 53)
			next.After = []models.Dependency{{AfterID: b.ID}}
			w.MustBook(next)
		}},
		"over its quota at the later time": {60, func(w *World, _ *models.Booking) {
			w.MustBook(AtSite("north", 1, 52, 60))
			w.SetQuota(models.CommunityQuota, models.Limits{Cores: new(80)})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := withDiscount(t)
			c.prepare(w, w.MustBook(InWindow(South(4, 0, 2), 50, c.windowEnd)))
			verify := w.Unchanged()
			_ = w.Refusal(South(1, 50.5, 51))
			verify()
		})
	}
}

func TestABookingFromTheWaitingListMovesLaterOnlyIfItsEntrySaidSo(t *testing.T) {
	for _, said := range []bool{true, false} {
		t.Run(fmt.Sprint(said), func(t *testing.T) {
			w := withDiscount(t)
			list, inTheWay := waitlist.New(w.Store, w.Calendar), w.MustBook(South(4, 50, 60))
			entry := must.Get(list.Wait(w.Context(), w.Member, models.Wait{Request: InWindow(South(4, 0, 2), 50, 60)}))
			Equal(w, "a new entry says so", entry.MayMoveLater, true)
			entry.MayMoveLater = said
			w.Write(func(tx *calendar.Tx) error { return tx.SaveWait(w.Context(), entry) })
			must.Get(w.Cancel(w.Context(), w.Member, inTheWay.ID))
			Equal(w, "it may move", w.Reread(must.Get(list.BookWait(w.Context(), w.Member, entry.ID))).Postponable(), said)
		})
	}
}

func TestABookingIsNotMovedPastOneThatFollowsIt(t *testing.T) {
	w := withDiscount(t)
	w.MustBook(South(4, 50, 51))
	first := w.MustBook(InWindow(South(2, 0, 1), 50, 60))
	next := South(4, 51, 53)
	next.After = []models.Dependency{{AfterID: first.ID}}
	_ = w.Refusal(next)
	Equal(w, "start", w.Reread(first).Start, At(51))
}

func TestOthersMakeWayForAChangeAndForASeries(t *testing.T) {
	w := withDiscount(t)
	fixed := w.MustBook(South(4, 48, 50))
	flexible, nextDay := w.MustBook(InWindow(South(4, 0, 2), 50, 70)), w.MustBook(InWindow(South(4, 0, 2), 75, 90))
	must.OK(w, w.TryAmend(fixed, models.Amendment{Duration: new(3 * Hour)}))
	Equal(w, "after an extension", w.Reread(flexible).Start, At(51))
	series := w.MustBook(Repeating(South(4, 51, 52), "FREQ=DAILY;COUNT=3"))
	Equal(w, "after a series", fmt.Sprint(len(series.Occurrences), w.Reread(flexible).Start, w.Reread(nextDay).Start), fmt.Sprint(3, At(52), At(76)))
}

func TestAPlanThatMovesOthersIsMadeAgainIfAnythingNearHasChanged(t *testing.T) {
	for name, meanwhile := range map[string]func(*World, *models.Booking){
		"its new time is taken": func(w *World, _ *models.Booking) { w.MustBook(South(1, 52, 53)) },
		"it is cancelled":       func(w *World, b *models.Booking) { must.Get(w.Cancel(w.Context(), w.Member, b.ID)) },
		"its last day begins":   func(w *World, _ *models.Booking) { w.SetClock(At(26)) },
		"something follows it": func(w *World, b *models.Booking) {
			next := AtSite("north", 1, 52, 53)
			next.After = []models.Dependency{{AfterID: b.ID}}
			w.MustBook(next)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := withDiscount(t)
			flexible := w.MustBook(InWindow(South(4, 0, 2), 50, 60))
			w.SetClock(At(26) - 10)
			view := must.Get(w.Calendar.View(w.Context()))
			plan := must.Get(quote.Decide(w.Context(), view, w.Member, South(4, 50, 51)))
			meanwhile(w, flexible)
			err := w.Calendar.Commit(w.Context(), func(tx *calendar.Tx) error {
				_, err := record.Bookings(w.Context(), tx, view, plan, models.RequestKey{})
				return err
			})
			Equal(w, "stale", errors.Is(err, models.ErrStale), true)
		})
	}
}

// hourly is the oracle's calendar: the hosts in use in each hour.
type hourly map[models.Time]int

func (h hourly) add(span models.Span, hosts int) {
	for t := span.Start; t < span.End; t = t.Add(Hour) {
		h[t] += hosts
	}
}

func (h hourly) fits(span models.Span, hosts int) bool {
	for t := span.Start; t < span.End; t = t.Add(Hour) {
		if h[t]+hosts > 4 {
			return false
		}
	}
	return true
}

// oneMoveAdmits tries every later start of every booking that may move.
func oneMoveAdmits(all []*models.Booking, req models.Request, now models.Time) bool {
	wanted := models.SpanOf(req.Start, req.Duration)
	for _, b := range all {
		used := hourly{}
		for _, other := range all {
			if other != b {
				used.add(other.Span, other.Parts[0].Hosts)
			}
		}
		if !b.Discounted() || b.Start <= now.Add(models.Day) || !used.fits(wanted, req.Parts[0].Hosts) {
			continue
		}
		used.add(wanted, req.Parts[0].Hosts)
		for start := b.Start.Add(Hour); start.Add(b.Length()) <= b.Window.End; start = start.Add(Hour) {
			if used.fits(models.SpanOf(start, b.Length()), b.Parts[0].Hosts) {
				return true
			}
		}
	}
	return false
}

func TestMakingWayAgreesWithAnOracle(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w, random, moves := withDiscount(t), rand.New(rand.NewPCG(seed, 21)), 0
			var all []*models.Booking
			for range 60 {
				// The last day ends at hour 32.
				from, hours := float64(28+random.IntN(30)), float64(1+random.IntN(3))
				req := South(1+random.IntN(4), from, from+hours)
				if random.IntN(2) == 0 {
					req = InWindow(req, from, from+hours+float64(random.IntN(20)))
				}
				mustFit := req.Start != 0 && oneMoveAdmits(all, req, At(8))
				b, err := w.Book(w.Context(), w.Member, req, "")
				if err != nil && (mustFit || !errors.As(err, new(*models.Refusal))) {
					t.Fatalf("%v: %v", req, err)
				}
				moves += judgeMoves(w, all, b)
				if err == nil {
					all = append(all, b)
				}
			}
			if moves == 0 {
				t.Error("nothing ever moved")
			}
		})
	}
}

// judgeMoves rereads the bookings after a newcomer, which is nil if it was refused, and counts those that have moved.
func judgeMoves(w *World, all []*models.Booking, newcomer *models.Booking) (moves int) {
	before, after := hourly{}, hourly{}
	for i, was := range all {
		is := w.Reread(was)
		before.add(was.Span, was.Parts[0].Hosts)
		if !after.fits(is.Span, is.Parts[0].Hosts) {
			w.Fatalf("booking %s overfills the site", is.ID)
		}
		after.add(is.Span, is.Parts[0].Hosts)
		all[i] = is
		if is.Span == was.Span {
			continue
		}
		moves++
		inWindow := is.Start > was.Start && is.End <= was.Window.End && is.Length() == was.Length()
		if newcomer == nil || !inWindow || is.Cost != was.Cost || !was.Discounted() || was.Start <= At(32) {
			w.Fatalf("booking %s went from %v for %s to %v for %s, in %v", is.ID, was.Span, was.Cost, is.Span, is.Cost, was.Window)
		}
	}
	if newcomer != nil {
		hosts := newcomer.Parts[0].Hosts
		if !after.fits(newcomer.Span, hosts) || moves > 0 && before.fits(newcomer.Span, hosts) {
			w.Fatalf("booking %s has no room, or needed none of %d moves", newcomer.ID, moves)
		}
	}
	return moves
}
