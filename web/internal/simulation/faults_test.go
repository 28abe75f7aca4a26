package simulation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func (w *world) someThing(suits func(*thing) bool) *thing {
	suitable := slices.DeleteFunc(slices.Clone(w.things), func(t *thing) bool { return !t.running() || !suits(t) })
	if len(suitable) == 0 {
		return nil
	}
	t := pick(w, suitable...)
	w.say("  in", t.String())
	return t
}

func (w *world) applicationActs(*process) error {
	t := w.someThing(func(t *thing) bool { return w.states[t.booking] == models.Active && w.booking(t.booking).IsSession() })
	if t == nil {
		return errNoOccasion
	}
	if w.chance(50) {
		t.report += pick(w, "berth: idle\n", "berth: busy\n", fmt.Sprintf("berth: checkpoint %d\n", w.done))
		return nil
	}
	for _, other := range w.things {
		if other.uid == t.uid && other.running() {
			other.exitCode = new(0)
		}
	}
	return nil
}

func (w *world) crash(*process) error {
	switch t := w.someThing(func(*thing) bool { return true }); {
	case t == nil:
		return errNoOccasion
	case w.chance(30):
		t.exitCode = new(1)
	default:
		t.trouble = "it crashed"
	}
	return nil
}

// failHost loses all that ran there.
func (w *world) failHost(*process) error {
	name := w.someHost("cloud", "cloud", "cluster", "shared").Name
	w.say("  that is", name)
	w.down[name] = w.now.Add(w.minutes(1, 30))
	for _, t := range w.things {
		if t.on(name) {
			t.trouble = "its host went down"
		}
	}
	for _, c := range w.clusters {
		for _, j := range c.placeholders {
			if j.Tasks[name] > 0 {
				w.end(j, "its node failed")
			}
		}
	}
	return nil
}

func (t *thing) on(host string) bool {
	for _, slot := range t.hosts {
		if slot.Host.Name == host {
			return true
		}
	}
	return false
}

func (w *world) contend(*process) error {
	w.contended[w.someHost("cloud").Name] = w.now.Add(w.minutes(5, 20))
	return nil
}

func (w *world) silence(*process) error {
	name := pick(w, siteNames...)
	w.say("  that is", name)
	w.silent[name] = w.now.Add(pick(w, 5, 40, w.minutes(2, 10)))
	return nil
}

func (w *world) loseCopy(*process) error {
	w.lost = true
	if w.chance(50) && len(w.files) > 0 {
		delete(w.files, pick(w, slices.Sorted(maps.Keys(w.files))...))
	} else {
		delete(w.images, w.someHost("cloud").Name)
	}
	return nil
}

func (w *world) othersCheckOut(*process) error {
	w.seatsTaken = pick(w, 0, 0, 3, 7)
	return nil
}

func (w *world) lmstat(context.Context, []string, models.Bytes) ([]byte, error) {
	w.await("lmstat", false)
	if w.rough() && w.chance(10) {
		return nil, errFault
	}
	return fmt.Appendf(nil, "Users of FLOW:  (Total of 8 licenses issued;  Total of %d licenses in use)\n", w.seatsTaken), nil
}

// heal ends every fault.
func (w *world) heal() {
	w.healed, w.fair, w.seatsTaken = true, false, 0
	clear(w.silent)
	clear(w.down)
	clear(w.contended)
	p := w.anyProcess()
	for !errors.Is(w.leaveWaitingList(p), errNoOccasion) {
		w.say("left the waiting list")
	}
	for _, name := range []string{"cluster", "shared"} {
		must.Do(p.reservations.Pause(p.ctx, w.operator, name, false))
	}
}

// leftovers lists what Berth has made at the sites, but for what it may keep in their caches.
func (w *world) leftovers() (left []string) {
	for _, t := range w.things {
		// On Slurm, a job that is over leaves only its files.
		if w.clusters[t.site] == nil || t.running() {
			left = append(left, t.String())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.clusters)) {
		for _, r := range w.clusters[name].reservations {
			left = append(left, "the reservation "+r.Name)
		}
		for _, j := range w.clusters[name].placeholders {
			if j.Gone == "" {
				left = append(left, fmt.Sprintf("job %s of booking %s", j.Job, j.work.BookingID))
			}
		}
	}
	for _, site := range w.inventory().Sites {
		if w.files[site.Name+w.inventory().DatasetNamed("genomes").PathAt(&site)] {
			left = append(left, "a copy that was to be erased at "+site.Name)
		}
	}
	return left
}
