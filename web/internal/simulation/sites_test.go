package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// errFault is in every error that a site is made to give.
var errFault = errors.New("a fault at the site")

// calm keeps the looks at work that is running few, so that a run has time for more.
const calm = 3 * models.Minute

// estate is what is really at the sites. Its maps go by the name of a site, a host or a file.
type estate struct {
	things []*thing
	// silent, down and contended say until when.
	silent, down, contended map[string]models.Time
	images                  map[string][]string
	files                   map[string]bool
	seatsTaken              int
	drained                 string
	clusters                map[string]*slurm
}

func newEstate() estate {
	return estate{
		silent: map[string]models.Time{}, down: map[string]models.Time{}, contended: map[string]models.Time{},
		images: map[string][]string{}, files: map[string]bool{}, clusters: map[string]*slurm{"cluster": {}, "shared": {}},
	}
}

// thing is a process, a machine or a slot in use.
type thing struct {
	site, uid           string
	booking             models.ID
	part, rank, attempt int
	hosts               []site.Slot
	readyAt             models.Time
	report              string
	exitCode            *int
	// trouble says how it was lost. On a cloud it is also why a migration failed, if stuck.
	trouble string
	stuck   string
	// offAt is when a machine that is shutting down will be gone.
	offAt models.Time
	// unheard says that its site did not answer when it was to be stopped.
	unheard bool
}

func (t *thing) of(work site.Work) bool { return t.uid == work.UID && t.part == work.Part }

func (t *thing) running() bool { return t.exitCode == nil && t.trouble == "" }

func (t *thing) String() string {
	return fmt.Sprintf("slot %d of part %d of booking %s on %s", t.rank, t.part, t.booking, t.hosts[0].Host.Name)
}

func (w *world) launch(work site.Work, rank, attempt int, slots ...site.Slot) {
	t := &thing{
		site: work.Site.Name, uid: work.UID, booking: work.BookingID, part: work.Part, rank: rank, attempt: attempt,
		hosts: slots, readyAt: w.now, report: "berth: master port=1\nberth: ready\n",
	}
	if w.rough() && w.chance(20) {
		t.readyAt = w.now.Add(models.Seconds(pick(w, 1, 3, 12, 90)))
	}
	if w.rough() && w.chance(3) {
		t.trouble = "it did not come up"
	}
	w.say("  launched", t.String())
	w.judgeLaunch(work, t)
	w.things = append(w.things, t)
}

func (w *world) remove(such func(*thing) bool) { w.things = slices.DeleteFunc(w.things, such) }

// reach is a call to a site. It may fail before it has done anything, or after, and the answer may be long in coming.
func (w *world) reach(at models.Site, name string, do func() error) error {
	if w.now < w.silent[at.Name] || w.rough() && w.chance(2) {
		return fmt.Errorf("%s: %w", name, errFault)
	}
	err := do()
	if w.depth == 1 && !w.healed && w.chance(4) {
		w.await(name+" at "+at.Name, true)
	}
	if err == nil && w.rough() && w.chance(2) {
		return fmt.Errorf("the answer to %s was lost: %w", name, errFault)
	}
	return err
}

// plain is a site that runs a process for each launch. At a manual one, each slot is in use from Start to Stop.
type plain struct{ w *world }

type local struct {
	plain
	imageStore
}

func launchesOf(work site.Work) []models.Launch {
	if work.Site.Driver != models.DriverManual {
		return work.Launches
	}
	var launches []models.Launch
	for _, slot := range work.Slots {
		launches = append(launches, models.Launch{Rank: slot.Rank, Ranks: []int{slot.Rank}, Script: "use"})
	}
	return launches
}

func (w *world) processOf(work site.Work, l models.Launch) *thing {
	if i := slices.IndexFunc(w.things, func(t *thing) bool { return t.of(work) && t.rank == l.Rank && t.attempt == l.Attempt }); i >= 0 {
		return w.things[i]
	}
	return nil
}

func (d plain) Start(_ context.Context, work site.Work) error {
	return d.w.reach(work.Site, "start", func() error { d.start(work); return nil })
}

func (d plain) start(work site.Work) {
	launches := launchesOf(work)
	d.w.remove(func(t *thing) bool {
		return t.of(work) && !slices.ContainsFunc(launches, func(l models.Launch) bool { return l.Rank == t.rank && l.Attempt == t.attempt && !l.Stop })
	})
	for _, l := range launches {
		if l.Script != "" && d.w.processOf(work, l) == nil {
			d.w.launch(work, l.Rank, l.Attempt, slices.DeleteFunc(slices.Clone(work.Slots), func(s site.Slot) bool { return !slices.Contains(l.Ranks, s.Rank) })...)
		}
	}
}

func (d plain) Observe(_ context.Context, work site.Work) (seen models.Observation, err error) {
	err = d.w.reach(work.Site, "observe", func() error { seen = d.observe(work); return nil })
	return seen, err
}

func (d plain) observe(work site.Work) models.Observation {
	seen := models.Observation{Ready: true, Calm: calm, Present: slices.ContainsFunc(d.w.things, func(t *thing) bool { return t.of(work) })}
	for _, l := range launchesOf(work) {
		t := d.w.processOf(work, l)
		switch {
		case t == nil:
			seen.Ready = false
		case work.Launches == nil:
			seen.Ready = seen.Ready && d.w.now >= t.readyAt
			if t.trouble != "" {
				seen.Failure = t.trouble
			}
		default:
			p := models.Process{Rank: t.rank, Attempt: t.attempt, Host: t.hosts[0].Host.Name, Running: t.running(), ExitCode: t.exitCode, Trouble: t.trouble}
			if d.w.now >= t.readyAt && t.trouble == "" {
				p.Report = t.report
			}
			seen.Processes = append(seen.Processes, p)
		}
	}
	return seen
}

func (d plain) Stop(_ context.Context, work site.Work) (models.Observation, error) {
	return d.w.stopping(work, func() (models.Observation, error) {
		d.w.remove(func(t *thing) bool { return t.of(work) })
		return models.Observation{}, nil
	})
}

// stopping is reach for a Stop.
func (w *world) stopping(work site.Work, do func() (models.Observation, error)) (seen models.Observation, err error) {
	heard := false
	err = w.reach(work.Site, "stop", func() (err error) {
		seen, err = do()
		heard = halted(work) == nil
		return err
	})
	for _, t := range w.things {
		t.unheard = t.unheard || t.of(work) && !heard
	}
	return seen, err
}

// Warn only has to be heard.
func (d local) Warn(_ context.Context, work site.Work) error {
	return d.w.reach(work.Site, "warn", func() error { return nil })
}
