package simulation

import (
	"errors"
	"runtime/debug"
	"slices"

	"github.com/berth-portal/berth/models"
)

// kind is one thing that can happen to Berth.
type kind struct {
	name   string
	weight int
	do     func(*world, *process) error
	// harsh ones may cost a booking its time, and are left out of fair runs.
	harsh bool
}

// errNoOccasion says that there was nothing to do it to. It does not count as an operation.
var errNoOccasion = errors.New("no occasion")

// requests are what people ask of the services.
func requests() []kind {
	return []kind{
		{name: "book a fixed start", weight: 12, do: booking(fixed, nil)},
		{name: "book in a window", weight: 10, do: booking(flexible, nil)},
		{name: "book in a window a day ahead", weight: 6, do: booking(aboutADayAhead, nil)},
		{name: "book over a flexible booking", weight: 10, do: (*world).bookOverAFlexibleBooking},
		{name: "queue", weight: 14, do: booking(queued, nil)},
		{name: "book urgently", weight: 8, do: booking(urgent, nil)},
		{name: "book whole hosts", weight: 4, do: booking(nil, wholeHosts)},
		{name: "book instances", weight: 4, do: booking(nil, instances)},
		{name: "book pools", weight: 4, do: booking(nil, withPools)},
		{name: "book machines with an image", weight: 8, do: booking(nil, machines)},
		{name: "book with datasets", weight: 4, do: booking(nil, readers)},
		{name: "book a session", weight: 8, do: booking(nil, session)},
		{name: "book on Slurm", weight: 4, do: booking(nil, onSlurm)},
		{name: "book several parts", weight: 4, do: booking(nil, severalParts)},
		{name: "book a splittable part", weight: 3, do: booking(nil, splittable)},
		{name: "book a block", weight: 6, do: booking(fixed, block)},
		{name: "take a seat in a block", weight: 20, do: (*world).takeSeat},
		{name: "book an instrument with check-in", weight: 6, do: booking(fixed, confocal)},
		{name: "check in", weight: 10, do: (*world).checkIn},
		{name: "record or withdraw training", weight: 3, do: (*world).train},
		{name: "move or cancel as a site's operator", weight: 3, do: (*world).manage},
		{name: "book a series", weight: 3, do: (*world).bookSeries},
		{name: "book after another", weight: 4, do: (*world).bookAfter},
		{name: "book a workflow", weight: 3, do: (*world).bookWorkflow},
		{name: "decide, and record later", weight: 10, do: (*world).decide},
		{name: "record a stale decision", weight: 20, do: (*world).recordStale},
		{name: "record a batch of decisions", weight: 4, do: (*world).crowd},
		{name: "take an offer", weight: 4, do: (*world).takeOffer},
		{name: "take an alternative", weight: 8, do: (*world).takeAlternative},
		{name: "repeat a request", weight: 4, do: (*world).repeatRequest},
		{name: "join the waiting list", weight: 8, do: (*world).joinWaitingList},
		{name: "book from the waiting list", weight: 8, do: (*world).bookWait},
		{name: "leave the waiting list", weight: 1, do: (*world).leaveWaitingList},
		{name: "move", weight: 8, do: (*world).move},
		{name: "extend", weight: 10, do: (*world).extend},
		{name: "shorten", weight: 4, do: (*world).shorten},
		{name: "freeze or rename", weight: 2, do: (*world).freeze},
		{name: "change a series", weight: 2, do: (*world).changeSeries},
		{name: "resize a session", weight: 6, do: (*world).resize},
		{name: "hand a booking over", weight: 3, do: (*world).handOver},
		{name: "cancel", weight: 8, do: cancelling(models.Pending, models.Queued, models.Confirmed, models.Starting, models.Ending)},
		{name: "release early", weight: 4, do: cancelling(models.Active)},
		{name: "try to dodge a fee", weight: 12, do: (*world).dodgeFee},
		{name: "cancel a series", weight: 2, do: (*world).cancelSeries},
		{name: "cancel a workflow", weight: 1, do: (*world).cancelWorkflow},
		{name: "approve", weight: 6, do: (*world).approve},
		{name: "decline", weight: 1, do: (*world).decline},

		{name: "raise in the queue", weight: 1, do: (*world).raise},
		{name: "set a quota", weight: 4, do: (*world).setQuota},
		{name: "ask for a contract", weight: 1, do: (*world).askForContract},
		{name: "ask for a renewal", weight: 2, do: (*world).askForRenewal},
		{name: "accept terms", weight: 4, do: (*world).acceptTerms},
		{name: "suspend, resume or end a contract", weight: 1, do: (*world).changeStanding},
		{name: "change a budget", weight: 2, do: (*world).changeBudget},
		{name: "resize a pool", weight: 2, do: (*world).resizePool, harsh: true},
		{name: "resize hosts", weight: 2, do: (*world).resizeHosts, harsh: true},
		{name: "retire or restore a host", weight: 1, do: (*world).retireHost},
		{name: "apply the federation file", weight: 1, do: (*world).applyFile, harsh: true},
		{name: "add or delete a version of an image", weight: 1, do: (*world).changeImage},
		{name: "order a copy of an image", weight: 1, do: (*world).orderCopy, harsh: true},
		{name: "evict a dataset", weight: 1, do: (*world).evictDataset},
		{name: "plan maintenance", weight: 4, do: (*world).planMaintenance, harsh: true},
		{name: "change maintenance", weight: 2, do: (*world).changeMaintenance, harsh: true},
		{name: "remove maintenance", weight: 2, do: (*world).removeMaintenance, harsh: true},
		{name: "record an outage", weight: 2, do: (*world).recordOutage},
		{name: "close, correct or withdraw an outage", weight: 2, do: (*world).changeOutage},
		{name: "drain a host", weight: 1, do: (*world).drain, harsh: true},
		{name: "migrate a machine", weight: 3, do: (*world).migrate, harsh: true},
		{name: "pause or resume a site", weight: 1, do: (*world).pause, harsh: true},
	}
}

// events happen by themselves.
func events() []kind {
	return []kind{
		{name: "time passes", weight: 70, do: (*world).passTime},
		{name: "all workers are away", weight: 1, do: (*world).sleep, harsh: true},
		{name: "a process restarts", weight: 1, do: (*world).restart},
		{name: "an application ends, idles or checkpoints", weight: 6, do: (*world).applicationActs},
		{name: "a process or a machine crashes", weight: 3, do: (*world).crash, harsh: true},
		{name: "a host fails", weight: 2, do: (*world).failHost, harsh: true},
		{name: "a host is contended", weight: 1, do: (*world).contend, harsh: true},
		{name: "a site falls silent", weight: 2, do: (*world).silence, harsh: true},
		{name: "a site loses a copy", weight: 1, do: (*world).loseCopy, harsh: true},
		{name: "others use a cluster", weight: 3, do: (*world).othersSubmit, harsh: true},
		{name: "a cluster ends a job", weight: 1, do: (*world).endJob, harsh: true},
		{name: "others use licences", weight: 1, do: (*world).othersCheckOut, harsh: true},
	}
}

func kinds() []kind { return append(requests(), events()...) }

func namesOf(kinds []kind) (names []string) {
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

func (w *world) run(operations int) {
	all := kinds()
	for audited := 0; w.done < operations && w.failure == ""; {
		w.perform(w.choose(all))
		if w.done >= audited+*auditEvery {
			audited = w.done
			w.guarded(w.audit)
		}
	}
	w.guarded(w.windDown)
}

// choose favours the kinds that have yet to succeed, so that a short run meets them all.
func (w *world) choose(kinds []kind) (chosen kind) {
	sum := 0
	for _, k := range kinds {
		if k.harsh && w.fair {
			continue
		}
		if !w.accepted[k.name] {
			k.weight += 4
		}
		sum += k.weight
		if w.IntN(sum) < k.weight {
			chosen = k
		}
	}
	return chosen
}

// perform has either process do an operation, and judges the answer.
func (w *world) perform(k kind) {
	w.guarded(func() {
		before, told := w.dataVersion(), len(w.lines)
		w.say(k.name)
		err := k.do(w, pick(w, w.processes[:]...))
		if errors.Is(err, errNoOccasion) {
			w.lines = slices.Delete(w.lines, told, len(w.lines))
			return
		}
		w.count(k.name, err)
		if err != nil {
			w.say("  refused:", err)
			w.judgeRefusal(err, before)
		}
		w.readLog()
	})
}

func (w *world) count(name string, err error) {
	w.done++
	if err != nil {
		w.tally.refused[name]++
	} else {
		w.tally.accepted[name]++
		w.accepted[name] = true
	}
}

// guarded makes a panic one more failure with a seed.
func (w *world) guarded(do func()) {
	defer func() {
		if fault := recover(); fault != nil {
			w.broken("panic: %v\n%s", fault, debug.Stack())
		}
	}()
	if w.failure == "" {
		do()
	}
}
