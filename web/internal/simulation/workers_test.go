package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
)

// The ways in which a step reaches a worker. One that fails counts as refused.
const (
	onTime = "on time"
	late   = "late"
	twice  = "again, or too early"
	slow   = "while others go on"
	frozen = "to a worker that freezes past its lease"
	killed = "to a worker that is killed"
)

var deliveries = []string{onTime, late, twice, slow, frozen, killed}

// maxRounds bounds how often steps may wake each other within one second.
const maxRounds = 60

// maxWrites bounds how often one step may take the calendar's lock, so that one that spins fails its run and does not hang it.
const maxWrites = 2000

// workers stands in for Asynq.
type workers struct {
	// waiting are the calls at which the goroutines of the step being delivered have stopped.
	waiting []*call
	lock    *sync.Mutex
	// depth counts the steps that have been begun and not ended.
	depth int
	// writes counts the uses of the calendar's lock since the last step began.
	writes int
	// lastRun has each duty's serial after its last run, which tells one that was woken from one that has only come round.
	lastRun map[models.ID]int64
	// taken are steps that were delivered lately.
	taken []models.Step
}

func newWorkers() workers { return workers{lock: new(sync.Mutex), lastRun: map[models.ID]int64{}} }

func (w *world) countWrite(_, _ time.Duration) {
	if w.writes++; w.writes == maxWrites {
		panic("a step writes without end")
	}
}

// call is a goroutine that waits at a site. Only one goes on at a time, in the seed's order.
type call struct {
	name string
	// inStep is for a call on the step's own goroutine, at which the worker can be killed.
	inStep bool
	goOn   chan bool
}

func (w *world) await(name string, inStep bool) {
	c := &call{name, inStep, make(chan bool)}
	w.lock.Lock()
	w.waiting = append(w.waiting, c)
	w.lock.Unlock()
	if alive := <-c.goOn; !alive {
		runtime.Goexit()
	}
}

// deliver runs a step to its end, or to its worker's.
func (w *world) deliver(p *process, step models.Step, how string) {
	outer := w.waiting
	w.waiting, w.depth, w.writes = nil, w.depth+1, 0
	w.say("step", how+":", string(step.Duty), cmp.Or(step.BookingID, step.SiteID))
	var err error
	go func() { err = p.runner.Run(p.ctx, step.ID) }()
	for synctest.Wait(); len(w.waiting) > 0; synctest.Wait() {
		slices.SortFunc(w.waiting, func(a, b *call) int { return cmp.Compare(a.name, b.name) })
		i := w.IntN(len(w.waiting))
		c := w.waiting[i]
		if w.waiting = slices.Delete(w.waiting, i, i+1); c.inStep || w.depth == 1 && !w.healed && w.chance(10) {
			how = w.interrupt(p, step, c)
		}
		c.goOn <- how != killed
	}
	if w.waiting, w.depth = outer, w.depth-1; how == killed {
		must.Do(w.restart(p))
	}
	if w.count(how, err); err != nil {
		w.say("  failed:", err)
		if !onlyFaults(err) {
			w.broken("a step failed through no fault of a site's: %v", err)
		}
	}
	w.readLog()
}

// interrupt is what happens while a site takes its time over an answer.
func (w *world) interrupt(p *process, step models.Step, c *call) (how string) {
	w.say("  waits at", c.name)
	switch w.readLog(); {
	case c.inStep && !w.fair && w.chance(15):
		w.say("  and is killed")
		return killed
	case step.BookingID != 0 && !w.fair && w.chance(30):
		how = frozen
		w.now = w.now.Add(models.Seconds(w.between(4, 10)))
	default:
		how = slow
	}
	// What somebody does to the very booking is the likeliest to matter.
	w.favourite = step.BookingID
	for range w.between(1, 3) {
		w.perform(w.choose(requests()))
	}
	if w.favourite = 0; how == frozen {
		w.guarded(func() { w.deliverDue(func() *process { return w.other(p) }) })
	}
	w.say("  goes on from", c.name)
	return how
}

func (w *world) other(p *process) *process {
	if p == w.processes[0] {
		return w.processes[1]
	}
	return w.processes[0]
}

func (w *world) anyProcess() *process { return pick(w, w.processes[:]...) }

// onlyFaults reports whether all that went wrong is what the simulation broke.
func onlyFaults(err error) bool {
	switch wrapper := err.(type) { //nolint:errorlint // It walks the tree itself.
	case interface{ Unwrap() []error }:
		return !slices.ContainsFunc(wrapper.Unwrap(), func(err error) bool { return !onlyFaults(err) })
	case interface{ Unwrap() error }:
		return onlyFaults(wrapper.Unwrap())
	}
	return errors.Is(err, errFault) || errors.As(err, new(*site.Refusal))
}

// deliverDue gives out the steps that are due, in any order, until none is left. In rough weather it puts some off.
func (w *world) deliverDue(worker func() *process) {
	putOff := map[models.ID]bool{}
	for round := 0; w.failure == ""; round++ {
		due := slices.DeleteFunc(must.Get(worker().runner.Due(w.t.Context())), func(s models.Step) bool { return putOff[s.ID] })
		if len(due) == 0 {
			return
		}
		if round == maxRounds {
			w.broken("steps keep waking each other: %+v", due)
		}
		w.Shuffle(len(due), func(i, j int) { due[i], due[j] = due[j], due[i] })
		for _, step := range due {
			cameRound := step.Duty != "" && w.lastRun[step.ID] == step.Serial
			if putOff[step.ID] = w.rough() && (w.chance(10) || cameRound && w.chance(60)); putOff[step.ID] || w.failure != "" {
				continue
			}
			w.lastRun[step.ID], w.taken = step.Serial+1, append(w.taken[max(0, len(w.taken)-20):], step)
			w.deliver(worker(), step, map[bool]string{true: onTime, false: late}[step.Due == w.now])
			if w.chance(3) {
				w.deliver(worker(), pick(w, w.taken...), twice)
			}
		}
	}
}

func (w *world) rough() bool { return !w.fair && !w.healed }

// passTime goes on to the next step, if the weather is fair. Otherwise it may go past some.
func (w *world) passTime(*process) error {
	w.deliverDue(w.anyProcess)
	until := w.now.Add(models.Seconds(pick(w, 1, 1, 2, 5, 15, 30, 60, 120, 300)))
	if next := w.nextStep(w.fair); w.fair || next > w.now && w.chance(70) {
		until = min(until, max(next, w.now+1))
	}
	w.now = until
	w.deliverDue(w.anyProcess)
	return nil
}

func (w *world) nextStep(dutiesToo bool) (next models.Time) {
	must.Do(w.db.QueryRowContext(w.t.Context(), "SELECT COALESCE(MIN(due), ?) FROM steps WHERE ? OR booking_id IS NOT NULL", models.Forever, dutiesToo).Scan(&next))
	return next
}

// sleep is long enough for bookings to be missed whole, and for every cache to be too old.
func (w *world) sleep(*process) error {
	w.now = w.now.Add(pick(w, w.minutes(5, 30), w.minutes(5, 30), models.Day-w.minutes(0, 60), models.Day+models.Minute))
	return nil
}

func (w *world) restart(p *process) error {
	p.kill()
	w.processes[slices.Index(w.processes[:], p)] = w.boot()
	return nil
}

// windDown mends the sites, and lets all that is booked run out, in strides too long to be fair. Then nothing may be left.
func (w *world) windDown() {
	w.say("winding down")
	w.heal()
	for began := w.now; w.failure == ""; {
		w.deliverDue(w.anyProcess)
		open := w.open()
		if open == nil {
			break
		}
		// What waits in a queue, or has no end, is given a while.
		if w.now > began.Add(models.Hour) {
			w.cancelUnending(open)
		}
		if w.now > began.Add(10*models.Day) {
			w.broken("bookings %v never end", open)
		}
		w.now = min(max(w.now.Add(w.minutes(2, 15)), w.nextStep(false)), w.now.Add(models.Day))
	}
	// A survey takes two passes over an orphan.
	for range 3 {
		w.now = w.now.Add(20 * models.Minute)
		w.deliverDue(w.anyProcess)
	}
	w.audit()
	if left := w.leftovers(); left != nil {
		w.broken("every booking is over, and the sites still have %s", strings.Join(left, ", "))
	}
}

func (w *world) open() (ids []models.ID) {
	for id, state := range w.states {
		if state != "" && !state.Final() {
			ids = append(ids, models.ID(id))
		}
	}
	return ids
}

func (w *world) cancelUnending(open []models.ID) {
	for _, id := range open {
		if b := w.booking(id); b.State == models.Queued || b.Endless() && b.State == models.Active {
			w.say(fmt.Sprint("cancel ", id))
			must.Get(w.anyProcess().Bookings.Cancel(w.t.Context(), w.operator, id))
		}
	}
	w.readLog()
}
