package simulation

import (
	"bytes"
	"context"
	"database/sql"
	_ "embed"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/jonboulle/clockwork"
	"modernc.org/sqlite"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/workers/licences"
	"github.com/berth-portal/berth/scheduler/workers/reservations"
	"github.com/berth-portal/berth/scheduler/workers/runner"
	"github.com/berth-portal/berth/scheduler/workers/survey"
	"github.com/berth-portal/berth/web/internal/app"
)

//go:embed testdata/federation.yaml
var federationFile string

// world is one run: Berth, its sites, and what an onlooker knows of both.
type world struct {
	t *testing.T
	*rand.Rand
	now, began models.Time
	// fair runs have no fault, and every step on time, so they are held to more.
	fair bool
	// healed is set once a run has begun to wind down.
	healed bool

	folder    string
	processes [2]*process
	// store and db are the onlooker's own connections.
	store *store.Store
	db    *sql.DB

	people
	workers
	estate
	onlooker

	// decided are the plans that have yet to be recorded, the oldest first.
	decided []*decided

	tally *tally
	// done counts the operations, and accepted has the kinds that this run has seen succeed.
	done     int
	accepted map[string]bool
	lines    []line
	failure  string
}

type people struct {
	operator    models.Actor
	communities []*community
}

type community struct {
	models.Community
	admin, member models.Actor
	// terms are the names of the short contracts that it has asked for.
	terms []string
}

func newWorld(t *testing.T, seed uint64, total *tally) *world {
	w := &world{t: t, Rand: rand.New(rand.NewPCG(seed, 0)), fair: seed%4 == 0, folder: t.TempDir(), tally: total, accepted: map[string]bool{}}
	// The evenings before the clocks change, a month ends and a year ends, and a plain morning.
	w.now = models.TimeOf(must.Get(time.Parse(time.DateTime, pick(w, "2027-03-27 22:00:00", "2027-03-31 22:00:00", "2027-12-31 22:00:00", "2027-06-07 08:00:00"))))
	w.began = w.now
	w.processes = [2]*process{w.boot(), w.boot()}
	path := filepath.Join(w.folder, "berth.db")
	w.store, w.db = must.Get(store.OpenSQLite(t.Context(), path)), sql.OpenDB(must.Get(sqlite.NewConnector(path)))
	w.db.SetMaxOpenConns(1)
	t.Cleanup(func() {
		w.processes[0].kill()
		w.processes[1].kill()
		_, _ = w.store.Close(), w.db.Close()
	})
	w.workers, w.estate, w.onlooker = newWorkers(), newEstate(), newOnlooker(w.db)

	p := w.processes[0]
	file := federationFile
	if w.fair {
		file = strings.ReplaceAll(file, "cache: 8KiB", "cache: 1MiB")
	}
	must.Get(p.Federation.Apply(p.ctx, models.System(), "federation.yaml", strings.NewReader(file)))
	w.operator = w.actor("operator")
	for _, names := range [][3]string{{"physics", "lead", "member"}, {"biology", "head", "other"}} {
		w.communities = append(w.communities, &community{Community: *must.Get(w.store.CommunityNamed(p.ctx, names[0])), admin: w.actor(names[1]), member: w.actor(names[2])})
	}
	for _, c := range w.communities {
		_, _, err := p.Instruments.Train(p.ctx, w.operator, "confocal", c.member.Email, "")
		must.Do(err)
	}
	for _, name := range imageNames {
		must.Do(w.addVersion(p, name))
	}
	return w
}

func (w *world) actor(name string) models.Actor {
	return must.Get(w.store.Actor(w.t.Context(), must.Get(w.store.PersonByEmail(w.t.Context(), name+"@example.org")).ID))
}

var imageNames = []string{"small", "other", "licensed"}

// addVersion gives a disk of which a host has room for two.
func (w *world) addVersion(p *process, name string) error {
	spec := images.VersionSpec{Spec: images.Spec{Name: name}, New: w.inventory().ImageNamed(name) == nil}
	if name == "licensed" {
		spec.Licence = "solver"
	}
	_, _, err := p.Images.AddVersion(p.ctx, w.operator, spec, bytes.NewReader(diskstest.Raw(fmt.Sprint(name, w.done), 4096)))
	return err
}

func (w *world) inventory() *models.Inventory {
	return must.Get(w.processes[0].Calendar.Snapshot(w.t.Context())).Inventory
}

// process is a portal with its worker, wired as the program wires them, and with a cache of the calendar of its own.
type process struct {
	*app.App
	ctx          context.Context
	cancel       func()
	runner       *runner.Runner
	datasets     *datasets.Service
	reservations *reservations.Service
	survey       *survey.Service
}

func (w *world) boot() *process {
	p := new(process)
	p.ctx, p.cancel = context.WithCancel(w.t.Context())
	still := clock{clockwork.NewFakeClock(), &w.now}
	p.App = must.Get(app.Open(p.ctx, app.Settings{Data: w.folder, WorkerName: "simulated", SurveyEvery: "2m"}, still, slog.New(slog.DiscardHandler)))
	p.Calendar.Locked = w.countWrite
	p.Queues.Solver, p.Licences = nil, licences.New(p.Store, p.Calendar, still, w.lmstat)
	p.datasets = datasets.New(p.Store, p.Calendar, still, mover{w})
	p.reservations = &reservations.Service{Store: p.Store, Calendar: p.Calendar, Reserver: cluster{plain{w}}}

	p.runner = p.Runner()
	r := p.runner
	r.Hurry, r.SiteDuties[models.DutyData] = 0, p.datasets.Stage
	r.SiteDuties[models.DutyReserve], r.SiteDuties[models.DutyRules] = p.reservations.Run, p.reservations.ReadRules
	clear(r.Drivers)
	r.Drivers[models.DriverManual], r.Drivers[models.DriverLocal] = plain{w}, local{plain{w}, imageStore{w}}
	r.Drivers[models.DriverOpenStack], r.Drivers[models.DriverSlurm] = cloud{w, imageStore{w}}, cluster{plain{w}}
	p.survey = p.Survey()
	p.survey.Drivers = r.Drivers
	// Duties that find nothing to do would otherwise be nearly all of a run. Those that are woken still come at once.
	for name, duty := range r.Duties {
		duty.Every = max(duty.Every, 15*models.Minute)
		r.Duties[name] = duty
	}
	return p
}

func (p *process) kill() {
	p.cancel()
	must.Do(p.Close())
}

// clock tells the run's time, and its timers never fire. So a worker that is
// kept waiting at a site is one that has frozen, and does not renew its lease.
type clock struct {
	clockwork.Clock
	now *models.Time
}

func (c clock) Now() time.Time { return c.now.UTC() }

func (c clock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// line is one of a run's story. Its details are only written out if it is read.
type line struct {
	at      models.Time
	what    string
	details []any
}

func (l line) String() string {
	text := l.at.UTC().Format("02 15:04:05 ") + l.what
	for _, detail := range l.details {
		switch detail.(type) {
		case nil:
		case string, error, fmt.Stringer:
			text += fmt.Sprint(" ", detail)
		default:
			var fields any
			must.Do(json.Unmarshal(must.Get(json.Marshal(detail)), &fields))
			text += fmt.Sprint(" ", withoutZeros(fields))
		}
	}
	return text
}

func withoutZeros(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			value[name] = withoutZeros(field)
			if text := fmt.Sprint(value[name]); field == nil || text == "" || text == "0" || text == "false" || text == "map[]" {
				delete(value, name)
			}
		}
	case []any:
		for i := range value {
			value[i] = withoutZeros(value[i])
		}
	case float64:
		return json.Number(must.Get(json.Marshal(value)))
	}
	return value
}

func (w *world) say(what string, details ...any) {
	if w.failure == "" {
		w.lines = append(w.lines, line{w.now, what, details})
	}
}

// broken ends the run, with the first promise that it broke.
func (w *world) broken(format string, args ...any) {
	if w.failure == "" {
		w.failure = fmt.Sprintf(format, args...)
	}
}

func (w *world) chance(percent int) bool { return w.IntN(100) < percent }

func (w *world) between(least, most int) int { return least + w.IntN(most-least+1) }

// minutes are mostly whole, so that bookings meet end to start.
func (w *world) minutes(least, most int) models.Seconds {
	if w.chance(20) {
		return models.Seconds(w.between(60*least, 60*most))
	}
	return models.Minute * models.Seconds(w.between(least, most))
}

// soon is a time in the next minutes, and often on a grid of five.
func (w *world) soon(within int) models.Time {
	t := w.now.Add(w.minutes(0, within))
	if w.chance(60) {
		t += 300 - t%300
	}
	return t
}

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }
