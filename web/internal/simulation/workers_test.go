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
	"github.com/berth-portal/berth/scheduler/workers/runner"
)

// The ways in which a step reaches a worker. One that fails counts as refused.
const (
	onTime = "on time"
	late   = "late"
	twice  = "again, or too early"
	slow   = "while others go on"
	frozen = "to a worker that freezes past its lease"
	killed = "to a worker that is killed"
	// together counts the transactions in which a worker recorded the changes of several bookings.
	together = "with others, in one transaction"
)

var deliveries = []string{onTime, late, twice, slow, frozen, killed, together}

// maxRounds bounds how often steps may wake each other within one second.
const maxRounds = 60

// maxTogether is below what a worker lets through to one site, so that the seed alone orders the steps of a task.
const maxTogether = 12

// recording is the call at which a worker is about to record the changes that are waiting.
const recording = "recording"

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
	taken    []models.Step
	counting *sync.Mutex
}

func newWorkers() workers {
	return workers{lock: new(sync.Mutex), counting: new(sync.Mutex), lastRun: map[models.ID]int64{}}
}

func (w *world) countWrite(_, _ time.Duration) {
	// The writers of one commit are answered together.
	w.counting.Lock()
	defer w.counting.Unlock()
	w.writes++
	if w.writes == maxWrites {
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

// deliver runs a task to its end, or to its worker's.
func (w *world) deliver(p *process, how string, steps ...models.Step) {
	outer := w.waiting
	w.waiting, w.depth, w.writes = nil, w.depth+1, 0
	var ids []models.ID
	for _, step := range steps {
		w.say("step", how+":", string(step.Duty), cmp.Or(step.BookingID, step.SiteID))
		ids = append(ids, step.ID)
	}
	worker := p.runner
	if len(steps) > 1 {
		worker = w.inTurns(worker)
	}
	var err error
	go func() { err = worker.Run(p.ctx, ids...) }()
	for last, others := "", 0; ; {
		synctest.Wait()
		if len(w.waiting) == 0 {
			break
		}
		if last == recording && how != killed && len(w.waiting) > others+1 {
			w.count(together, nil)
		}
		c := w.nextCall()
		if how != killed && (c.inStep || w.depth == 1 && !w.healed && w.chance(10)) {
			how = w.interrupt(p, pick(w, steps...), c)
			if how == killed {
				must.Do(w.restart(p))
			}
		}
		// A dead worker's recording goes on, to find its database closed and let its visits end.
		last, others = c.name, len(w.waiting)
		c.goOn <- how != killed || c.name == recording
	}
	w.waiting, w.depth = outer, w.depth-1
	if how == killed {
		err = nil
	}
	w.count(how, err)
	if err != nil {
		w.say("  failed:", err)
		if !onlyFaults(err) {
			w.broken("a step failed through no fault of a site's: %v", err)
		}
	}
	w.readLog()
}

// inTurns gives a worker whose steps go on one at a time, in the seed's order.
func (w *world) inTurns(r *runner.Runner) *runner.Runner {
	return &runner.Runner{
		Store: r.Store, Calendar: r.Calendar, Clock: r.Clock, Worker: r.Worker, Drivers: r.Drivers,
		Pause: func(booking models.ID) {
			if booking == 0 {
				w.await(recording, false)
			} else {
				w.await("booking "+booking.String(), false)
			}
		},
	}
}

// nextCall mostly leaves recording until last, so that changes gather for it.
func (w *world) nextCall() *call {
	slices.SortStableFunc(w.waiting, func(a, b *call) int { return cmp.Compare(a.name, b.name) })
	i := w.IntN(len(w.waiting))
	if w.waiting[i].name == recording && w.chance(80) {
		i = (i + 1) % len(w.waiting)
	}
	c := w.waiting[i]
	w.waiting = slices.Delete(w.waiting, i, i+1)
	return c
}

// interrupt is what happens while a site takes its time over an answer.
func (w *world) interrupt(p *process, step models.Step, c *call) (how string) {
	w.say("  waits at", c.name)
	w.readLog()
	switch {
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
	w.favourite = 0
	if how == frozen {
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
		var task []models.Step
		for _, step := range due {
			cameRound := step.Duty != "" && w.lastRun[step.ID] == step.Serial
			putOff[step.ID] = w.rough() && (w.chance(10) || cameRound && w.chance(60))
			if putOff[step.ID] || w.failure != "" {
				continue
			}
			w.lastRun[step.ID], w.taken = step.Serial+1, append(w.taken[max(0, len(w.taken)-20):], step)
			if step.BookingID != 0 && len(task) < maxTogether && w.chance(80) {
				task = append(task, step)
				continue
			}
			w.deliver(worker(), w.punctuality(step), step)
			if w.chance(3) {
				w.deliver(worker(), twice, pick(w, w.taken...))
			}
		}
		if task != nil && w.failure == "" {
			w.deliver(worker(), w.punctuality(task[0]), task...)
		}
	}
}

func (w *world) punctuality(step models.Step) string {
	if step.Due == w.now {
		return onTime
	}
	return late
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

// sleep is long enough for bookings to be missed whole, and for every cache to be too old. One process then loads its own anew.
func (w *world) sleep(p *process) error {
	w.now = w.now.Add(pick(w, w.minutes(5, 30), w.minutes(5, 30), models.Day-w.minutes(0, 60), models.Day+models.Minute))
	return p.Calendar.Freshen(p.ctx)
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
