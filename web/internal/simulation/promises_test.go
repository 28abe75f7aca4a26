package simulation

import (
	"cmp"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/site"
)

// onlooker is what is known from Berth's answers and its log.
type onlooker struct {
	version, log *sql.Stmt
	lastLine     models.ID
	// states go by a booking's ID, and follow from the log alone.
	states []models.State
	starts map[models.ID]models.Time
	// promised has each booking as it was last acknowledged.
	promised    map[models.ID]*models.Booking
	debts       map[models.ID]debt
	booked      []asked
	lastRefused asked
	favourite   models.ID
	// lost says that a site has lost a copy, of which Berth may not have heard.
	lost bool
}

func newOnlooker(db *sql.DB) onlooker {
	return onlooker{
		version:  must.Get(db.Prepare("PRAGMA data_version")),                                                                                 //nolint:noctx // It does not wait.
		log:      must.Get(db.Prepare("SELECT id, COALESCE(booking_id, 0), state, what, at, starts_at FROM events WHERE id > ? ORDER BY id")), //nolint:noctx // Nor does this.
		promised: map[models.ID]*models.Booking{},
		starts:   map[models.ID]models.Time{},
		debts:    map[models.ID]debt{},
	}
}

// dataVersion changes whenever any process commits anything.
func (w *world) dataVersion() (version int) {
	must.Do(w.version.QueryRow().Scan(&version)) //nolint:noctx // It does not wait.
	return version
}

func (w *world) acknowledge(b *models.Booking) {
	w.promised[b.ID] = b
	for _, o := range b.Occurrences {
		if other := w.booking(o.BookingID); o.Clash == nil && (other.Span != o.Span || other.Cost != o.Cost) {
			w.broken("booking %s was answered with %v for %s, and has %v for %s", other.ID, o.Span, o.Cost, other.Span, other.Cost)
		} else {
			w.promised[other.ID] = other
		}
	}
}

// judgeRefusal is for promises 2 and 6.
func (w *world) judgeRefusal(err error, versionBefore int) {
	if w.dataVersion() != versionBefore {
		w.broken("a refusal changed the database: %v", err)
	}
	refusal, refused := errors.AsType[*models.Refusal](err)
	switch {
	case refused && len(refusal.Shortages) == 0:
		w.broken("a refusal does not say what is short")
	case refused:
		for _, s := range refusal.Shortages {
			if s.What == "" && s.Limit == "" || s.What != "" && (s.Needed == "" || s.Free == "" || s.Needed == s.Free && s.Limit == "") || s.Length() < 0 {
				w.broken("a refusal does not say what is short, when and by how much: %v", s)
			}
		}
	case !errors.As(err, new(models.Invalid)) && !errors.As(err, new(models.Conflict)) && !errors.Is(err, models.ErrForbidden):
		w.broken("an answer is no refusal, but a fault: %v", err)
	}
}

// outcomes are what Berth does by itself, known by words in its log.
var outcomes = []struct {
	name, words string
	// rare ones are counted, and may be missing from a short run.
	rare bool
}{
	{name: "booking started", words: "active: "},
	{name: "booking done", words: "done: "},
	{name: "booking failed", words: "failed: "},
	{name: "booking cancelled", words: "cancelled: "},
	{name: "booking preempted", words: "preempted: "},
	{name: "left the queue", words: "Left the queue"},
	{name: "renewal took over", words: "took over from"},
	{name: "secured on Slurm", words: "Secured at"},
	{name: "claimed on Slurm", words: "Claimed "},
	{name: "dataset copied", words: "and verified it"},
	{name: "given other hosts", words: "Given other hosts"},
	{name: feeKept},
	{name: "moved later for another", words: postponedWords},
	{name: "released as a no-show", words: "nobody checked in"},
	{name: "a seat followed its block", words: "with its block"},
	{name: "placed jointly", words: "placed by", rare: true},
	{name: "moved earlier in a window", words: "Moved earlier", rare: true},
	{name: "came from the waiting list", words: "from the waiting list", rare: true},
	{name: "machine migrated", words: "Migrated a machine", rare: true},
	{name: "host marked down", words: " is down)", rare: true},
	{name: "orphan removed", words: "Removed the orphan", rare: true},
	{name: "released as idle", words: "since nobody used it", rare: true},
	{name: "credited for an outage", words: " credited", rare: true},
}

// readLog follows each booking's moves, and judges those that are new.
func (w *world) readLog() {
	rows := must.Get(w.log.Query(int64(w.lastLine))) //nolint:noctx // It does not wait.
	var news []models.Event
	for rows.Next() {
		var e models.Event
		must.Do(rows.Scan(&w.lastLine, &e.BookingID, &e.State, &e.What, &e.At, &e.Start))
		news = append(news, e)
	}
	must.Do(rows.Err())
	for _, e := range news {
		text := string(e.State) + ": " + e.What
		w.say("    log", e.BookingID, text)
		for _, o := range outcomes {
			if o.words != "" && strings.Contains(text, o.words) {
				w.tally.outcomes[o.name]++
			}
		}
		if strings.Contains(e.What, postponedWords) {
			w.judgePostponement(e, w.starts[e.BookingID])
		}
		if e.Start != 0 {
			w.starts[e.BookingID] = e.Start
		}
		if e.State != "" {
			w.judgeMove(e)
		}
	}
}

func (w *world) judgeMove(e models.Event) {
	for int(e.BookingID) >= len(w.states) {
		w.states = append(w.states, "")
	}
	from := w.states[e.BookingID]
	w.states[e.BookingID] = e.State
	if from != "" && !lifecycle.Allows(from, e.State) {
		w.broken("booking %s went from %s to %s", e.BookingID, from, e.State)
	}
	switch {
	case e.State == models.Active:
		w.judgeStart(w.booking(e.BookingID))
	case e.State == models.Failed && w.fair:
		// A cluster may give a node to a waiting job in the moment before Berth reserves it.
		// What is booked before the first step has run cannot have been held to rules that were yet to be read.
		b := w.booking(e.BookingID)
		unread := b.BookedAt == w.began && strings.Contains(b.Reason, "Slurm lets")
		if b.Claiming == nil && !strings.Contains(b.Reason, "nodes are busy") && !unread {
			w.broken("booking %s failed, though nothing went wrong: %s", b.ID, b.Reason)
		}
	case e.State == models.Queued:
		delete(w.promised, e.BookingID)
	}
	if from == models.Ending {
		w.judgeEnd(e.BookingID)
	}
}

// judgeStart is for promise 4.
func (w *world) judgeStart(b *models.Booking) {
	switch {
	case b.StartedAt == 0: // It has been queued again since.
	case b.StartedAt < b.Start && !b.Eager:
		w.broken("booking %s became active at %s, before its start at %s", b.ID, b.StartedAt, b.Start)
	case b.StartedAt > b.Start && w.fair && b.Claiming == nil:
		w.broken("booking %s became active at %s, after its start at %s, though nothing went wrong", b.ID, b.StartedAt, b.Start)
	case slices.ContainsFunc(b.Approvals, func(a models.Approval) bool { return a.GivenBy == "" }):
		w.broken("booking %s started without its approval", b.ID)
	}
	for _, d := range must.Get(w.store.DependenciesOf(w.t.Context(), b.ID)) {
		if before := w.booking(d.AfterID); !before.State.Final() || !d.AnyEnd && !before.Succeeded() {
			w.broken("booking %s started, and booking %s, on which it depends, is %s", b.ID, before.ID, before.State)
		}
	}
	for _, slot := range b.Slots() {
		driver := w.inventory().Site(b.SiteOf(slot.Part)).Driver
		there := func(t *thing) bool { return t.uid == b.UID && t.part == slot.Part && t.readyAt <= w.now && t.has(slot) }
		if b.State == models.Active && b.StartedAt == w.now && b.Moved == nil && !b.IsBlock() && (b.IsSession() || driver.Boots() || driver == models.DriverManual) && !slices.ContainsFunc(w.things, there) {
			w.broken("booking %s is active, and slot %d of part %d is not ready", b.ID, slot.Rank, slot.Part)
		}
	}
}

func (t *thing) has(slot models.Slot) bool {
	return slices.ContainsFunc(t.hosts, func(s site.Slot) bool { return s.Rank == slot.Rank && s.Host.ID == slot.HostID })
}

// judgeEnd finds what is left running. On a cloud or a cluster, what a fault kept from being stopped is left to the site's next pass.
func (w *world) judgeEnd(id models.ID) {
	for _, t := range w.things {
		if t.booking == id && t.running() && (w.fair || t.site != "cloud" && w.clusters[t.site] == nil) {
			w.broken("booking %s has ended, and left %s running", id, t)
		}
	}
}

// judgeLaunch holds what a driver is told against the stored booking, and against what is on the hosts.
func (w *world) judgeLaunch(work site.Work, t *thing) {
	b := w.booking(work.BookingID)
	if b.UID != work.UID || !b.State.Underway() {
		w.broken("%s was launched, and the booking is %s", t, b.State)
	}
	for _, slot := range t.hosts {
		held := func(h models.Hold) bool {
			return h.Part == t.part && h.Hosts.Has(slot.Host.ID) && h.Pinned && h.Start <= w.now
		}
		if b.State != models.Ending && !slices.ContainsFunc(b.Holds, held) {
			w.broken("%s was launched before it had %s pinned and held", t, slot.Host.Name)
		}
		if work.Image != nil && !w.lost && !slices.Contains(w.images[slot.Host.Name], work.Image.Digest) {
			w.broken("%s was launched without its image", t)
		}
		if work.Site.Driver.MakesReservations() && slot.Reservation == "" && work.Placeholder == 0 {
			w.broken("%s was launched before the site had secured it", t)
		}
		if other := w.inTheWay(t, slot); other != nil {
			w.broken("%s was launched while %s is still there", t, other)
		}
	}
	for _, name := range b.Parts[t.part].Datasets {
		if dataset := w.inventory().DatasetNamed(name); !w.lost && dataset.ReplicaAt(t.site) == nil && !w.files[t.site+dataset.PathAt(&work.Site)] {
			w.broken("%s was launched without %s", t, name)
		}
	}
}

// inTheWay finds another booking's work that has the host whole, or one of the same dedicated cores.
func (w *world) inTheWay(t *thing, slot site.Slot) *thing {
	for _, other := range w.things {
		if other.uid == t.uid || !other.running() || other.unheard && (other.site == "cloud" || w.clusters[other.site] != nil) {
			continue
		}
		for _, theirs := range other.hosts {
			sameCore := slices.ContainsFunc(slot.Pins, func(core int) bool { return slices.Contains(theirs.Pins, core) })
			if theirs.Host.ID == slot.Host.ID && cmp.Or(slot.Whole, theirs.Whole, sameCore) {
				return other
			}
		}
	}
	return nil
}
