package statements_test

import (
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

// The prices do not divide by a second, so that nearly every amount is rounded.
const awkwardTerms = `prices: {core_hour: 0.37, pool_hour: {wind-tunnel: 41.3, solver: 2.9}}
steering: {cancel_fee: 25, cancel_within: 10m}
guarantees: {start_within: 20s, availability: 95, penalty: 15, joint_cost_on: %s}`

// hourly has those prices in millionths, for what world.book takes.
var hourly = map[string]int64{"north": 32 * 370_000, "south": 16 * 370_000, "wind-tunnel": 41_300_000, "solver": 2_900_000}

// trial keeps its own books, second by second, from what it asked for and what it made go wrong.
type trial struct {
	*world
	random *rand.Rand
	made   []*made
	down   []down
	seen   map[string]int
}

type made struct {
	*models.Booking
	what []string
	// due is the end that it had before it was cut short.
	due models.Time
	// fee is what it paid for being released early. It is settled once, when the booking ends.
	fee *models.Credits
}

type down struct {
	*models.Outage
	of string
}

func TestTheBooksAddUpWhateverHappens(t *testing.T) {
	for seed, bearer := range []models.Bearer{models.ProviderAtFault, models.EachProvider} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := &trial{world: newWorld(t, fmt.Sprintf(awkwardTerms, bearer)), random: rand.New(rand.NewPCG(uint64(seed), 3)), seen: map[string]int{}}
			actions := []func(){r.bookOne, r.bookOne, r.bookOne, r.change, r.cancel, r.fail, r.recordOutage, r.correctOutage, r.oversleep}
			for range 160 {
				actions[r.random.IntN(len(actions))]()
				r.runUntil(r.now() + r.upTo(70))
				r.check()
			}
			r.runUntil(r.now() + models.Hour)
			r.check()
			for _, kind := range []string{"committed", "fee", "fee on release", "failure", "unusable", "penalty"} {
				if r.seen[kind] == 0 {
					t.Errorf("the trial met no %s: %v", kind, r.seen)
				}
			}
		})
	}
}

func (r *trial) now() models.Seconds { return models.Seconds(r.Calendar.Now() - r.zero) }

func (r *trial) upTo(most int) models.Seconds { return models.Seconds(1 + r.random.IntN(most)) }

// refused fails the test on anything but an answer to a request that cannot be met.
func (r *trial) refused(err error) bool {
	if err != nil && !errors.As(err, new(*models.Refusal)) && !errors.As(err, new(models.Invalid)) && !errors.As(err, new(models.Conflict)) {
		r.Fatal(err)
	}
	return err != nil
}

func (r *trial) someOf(most int) []string {
	names := []string{"north", "south", "wind-tunnel", "solver"}
	r.random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names[:r.upTo(most)]
}

// open picks a booking that has not ended, or gives nil.
func (r *trial) open() *made {
	open := slices.DeleteFunc(slices.Clone(r.made), func(m *made) bool { return m.State.Final() })
	if len(open) == 0 {
		return nil
	}
	return open[r.random.IntN(len(open))]
}

func (r *trial) bookOne() {
	start, what := r.now()+r.upTo(500), r.someOf(3)
	b, err := r.bookings.Book(r.Context(), r.member, r.request(start, start+60+r.upTo(1200), what...), "")
	if !r.refused(err) {
		r.made = append(r.made, &made{Booking: b, what: what, due: b.End})
		r.sites.readyAt[part{b.ID, "south"}] = b.Start.Add(r.upTo(60) - 30)
	}
}

func (r *trial) change() {
	if m := r.open(); m != nil {
		b, err := r.bookings.Amend(r.Context(), r.member, m.ID, models.Amendment{Duration: new(60 + r.upTo(1200))})
		if !r.refused(err) {
			m.due = b.End
		}
	}
}

func (r *trial) cancel() {
	if m := r.open(); m != nil {
		_, err := r.bookings.Cancel(r.Context(), r.member, m.ID)
		r.refused(err)
	}
}

func (r *trial) fail() {
	if m := r.open(); m != nil {
		r.sites.failsAt[part{m.ID, m.what[0]}] = 0
		r.look(m.Booking)
	}
}

func (r *trial) oversleep() { r.sleepUntil(r.now() + r.upTo(200)) }

func (r *trial) recordOutage() {
	of, start := r.someOf(1)[0], r.now()-r.upTo(1500)
	o := r.outageOf(of, r.span(start, min(start+r.upTo(300), r.now())))
	if r.random.IntN(5) == 0 {
		o.End = 0
	}
	if _, err := r.save(o); !r.refused(err) {
		r.down = append(r.down, down{o, of})
	}
}

func (r *trial) correctOutage() {
	if len(r.down) == 0 {
		return
	}
	d := r.down[r.random.IntN(len(r.down))]
	o := *d.Outage
	o.End, o.Withdrawn = min(o.Start.Add(r.upTo(300)), r.Calendar.Now()), r.random.IntN(3) == 0
	if _, err := r.save(&o); !r.refused(err) {
		*d.Outage = o
	}
}

func (r *trial) check() {
	var used, committed models.Credits
	for i, b := range must.Get(r.Store.Bookings(r.Context(), models.BookingFilter{})) {
		m := r.made[i]
		m.Booking = &b
		if b.State.Final() {
			used += r.owedFor(m)
		} else {
			committed += m.price(b.Length())
			r.seen["committed"]++
		}
	}
	if c := r.balanced(); c.Used != used || c.Committed != committed || *c.Budget != used+committed+*c.Free() {
		r.Fatalf("at %d, %s is used and %s committed, not %s and %s", r.now(), c.Used, c.Committed, used, committed)
	}
}

func halfUp(numerator, denominator int64) models.Credits {
	n, _ := new(big.Int).SetString(big.NewRat(numerator, denominator).FloatString(0), 10)
	return models.Credits(n.Int64())
}

func (m *made) price(length models.Seconds) models.Credits {
	var rate int64
	for _, name := range m.what {
		rate += hourly[name]
	}
	return halfUp(rate*int64(length), 3600)
}

func (r *trial) isDown(m *made, t models.Time) bool {
	return slices.ContainsFunc(r.down, func(d down) bool {
		return !d.Withdrawn && d.Contains(t) && (slices.Contains(m.what, d.of) || d.of == "south" && slices.Contains(m.what, "wind-tunnel"))
	})
}

func (r *trial) owedFor(m *made) models.Credits {
	booked := models.Seconds(m.due - m.Start)
	if m.State == models.Cancelled {
		if m.EndedAt > m.Start {
			return 0
		}
		r.seen["fee"]++
		return m.CancelFee
	}
	var usable, late models.Seconds
	if m.StartedAt != 0 {
		for t := m.Start; t < m.End && (t < m.StartedAt || r.isDown(m, t)); t++ {
			late++
		}
		for t := m.Start; t < m.End; t++ {
			if !r.isDown(m, t) && (t >= m.StartedAt || late <= 20) {
				usable++
			}
		}
	}
	if m.fee == nil {
		m.fee = new(models.Credits)
		if usable == m.Length() && m.State == models.Done && m.CancelFee > m.price(usable) {
			*m.fee = m.CancelFee - m.price(usable)
			r.seen["fee on release"]++
		}
	}
	penalised := models.Credits(0)
	switch lost := m.Length() - usable; {
	case m.State == models.Failed:
		penalised = m.price(booked)
		r.seen["failure"]++
	case late > 20 || lost*100 > booked*5:
		penalised = m.price(m.Length())
		r.seen["penalty"]++
		fallthrough
	case lost > 0:
		r.seen["unusable"]++
	}
	return m.price(usable) + *m.fee - halfUp(int64(penalised)*15, 100)
}
