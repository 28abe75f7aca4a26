package runner_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/audit"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/runner"
)

// faultyCloud has the machines of one booking, on hosts that fail on cue.
type faultyCloud struct {
	site.Surveyor
	now      func() models.Time
	machines map[int]models.Machine // by rank
	bootedAt map[int]models.Time
	broken   []string
	// byOwnWord says that those machines report themselves broken.
	byOwnWord bool
	removed   []string
	dead      string
	// slow is a host whose machine does not finish shutting down. Meanwhile the site cannot be observed.
	slow       string
	noMigrate  bool
	bootTakes  models.Seconds
	startError error
}

func (f *faultyCloud) Start(_ context.Context, work site.Work) error {
	for _, slot := range work.Slots {
		m, there := f.machines[slot.Rank]
		switch {
		case slot.From != nil && f.noMigrate:
			m.Trouble = "the link is down"
		case slot.From != nil:
			m.Host = slot.Host.Name
		case !there || m.Host != slot.Host.Name:
			m, f.bootedAt[slot.Rank] = models.Machine{Rank: slot.Rank, Host: slot.Host.Name}, f.now().Add(f.bootTakes)
		}
		f.machines[slot.Rank] = m
	}
	return f.startError
}

func (f *faultyCloud) Observe(_ context.Context, work site.Work) (seen models.Observation, _ error) {
	if f.slow != "" {
		return seen, errors.New("timed out")
	}
	running := 0
	for _, slot := range work.Slots {
		m, there := f.machines[slot.Rank]
		switch {
		case !there || m.Host != slot.Host.Name && slot.From == nil:
			continue
		case slices.Contains(f.broken, m.Host):
			m.State, m.Trouble, m.MembersFault = models.Broken, "no space left", f.byOwnWord
		case f.now() < f.bootedAt[slot.Rank]:
			m.State = models.Booting
		default:
			m.State, m.Console = models.Running, "berth: ready\n"
			running++
		}
		seen.Machines = append(seen.Machines, m)
	}
	seen.Present, seen.Ready = seen.Machines != nil, running == len(work.Slots)
	return seen, nil
}

func (f *faultyCloud) Stop(_ context.Context, work site.Work) (seen models.Observation, err error) {
	for _, slot := range work.Slots {
		switch slot.Host.Name {
		case f.dead:
			err = errors.New("no route to host")
		case f.slow:
			seen.Machines = append(seen.Machines, models.Machine{Rank: slot.Rank, Host: f.slow, State: models.Stopping})
		default:
			delete(f.machines, slot.Rank)
		}
	}
	return seen, err
}

func (f *faultyCloud) Remove(_ context.Context, _ models.Site, _ []models.Host, made site.Made) error {
	f.removed = append(f.removed, made.Host)
	if f.machines[made.Rank].Host == made.Host {
		delete(f.machines, made.Rank)
	}
	return nil
}

type cloudWorld struct {
	*world
	cloud  *faultyCloud
	staged bool
}

// newCloudWorld has three hosts, whose cores cost a credit a second.
func newCloudWorld(t *testing.T) *cloudWorld {
	w := &cloudWorld{staged: true, world: newWorld(t, `
sites:
  - {name: cloud, driver: libvirt, boot_time: 20s, hosts: [{names: "h[1-3]", cores: 2, memory: 4GiB, uri: "qemu+ssh://{host}/system"}]}
communities:
  - {name: physics, members: [member@example.org], contracts: [{name: physics-silver, tier: silver, default: true, prices: {core_hour: 3600}}]}`)}
	version := w.AddImage("os", diskstest.Raw("os", 1024))
	w.cloud = &faultyCloud{now: w.Calendar.Now, bootTakes: 8, machines: map[int]models.Machine{}, bootedAt: map[int]models.Time{}}
	w.runner.Drivers[models.DriverLibvirt] = w.cloud
	w.runner.SiteDuties = map[models.Duty]runner.SiteDuty{
		models.DutySurvey: func(context.Context, models.ID) (models.Time, error) { return models.Forever, nil },
		models.DutyStage: func(ctx context.Context, at models.ID) (models.Time, error) {
			return w.Calendar.Now() + 1, w.Calendar.Write(ctx, func(tx *calendar.Tx) error {
				if !w.staged {
					return nil
				}
				return tx.Apply(ctx, models.Edit{Cache: []models.Cached{{VersionID: version.ID, Hosts: tx.Snapshot().Inventory.HostsAt(at)}}})
			})
		},
	}
	return w
}

// boot books machines from second 30 to second 130.
func (w *cloudWorld) boot(instances, cores int) *models.Booking {
	part := models.Part{Instances: instances, Size: models.Size{Cores: cores}, Image: "os"}
	return must.Get(w.bookings.Book(w.Context(), w.member, models.Request{Start: w.zero.Add(30), Duration: 100, Parts: []models.Part{part}}, ""))
}

func (w *cloudWorld) expectOn(b *models.Booking, state models.State, hosts string) *models.Booking {
	w.Helper()
	b = w.expect(b, state, 0)
	if got := strings.Join(b.Seating[0].Hosts, " "); hosts != "" && got != hosts {
		w.Fatalf("it is on %s, not %s", got, hosts)
	}
	if report := audit.Check(must.Get(w.Store.AllRows(w.Context())), w.Calendar.Now()); len(report.Breaches) > 0 {
		w.Fatal(report.Breaches)
	}
	return b
}

func (w *cloudWorld) underLock(change func(*calendar.Tx) error) {
	must.OK(w, w.Calendar.Write(w.Context(), change))
}

func (w *cloudWorld) lose(b *models.Booking) {
	b = must.Get(w.bookings.Get(w.Context(), w.member, b.ID))
	w.underLock(func(tx *calendar.Tx) error {
		return record.Evacuate(w.Context(), tx, b.ID, models.HostsOf(b.Slots()[0].HostID), "A host is down")
	})
}

func TestMachinesWaitForTheirImageAndTeachTheSiteItsBootTime(t *testing.T) {
	w := newCloudWorld(t)
	w.staged = false
	b := w.boot(1, 1)
	w.runUntil(14)
	w.expectOn(b, models.Confirmed, "h1")
	w.staged = true
	w.runUntil(30)
	w.expectOn(b, models.Active, "h1")
	if boot := must.Get(w.Calendar.Snapshot(w.Context())).Inventory.SiteNamed("cloud").Boot(); boot != 12 {
		t.Errorf("after a boot of %d s, offers allow %s", w.cloud.bootTakes, boot)
	}
}

func TestABrokenMachineIsTriedElsewhere(t *testing.T) {
	w := newCloudWorld(t)
	w.cloud.broken = []string{"h1"}
	b := w.boot(2, 2)
	w.runUntil(30)
	w.expectOn(b, models.Active, "h2 h3")
	w.runUntil(131)
	w.expectOn(b, models.Done, "")
	w.expectCharged("400")
}

func TestAMachineThatIsBrokenByItsOwnWordCostsNeitherTheMemberNorTheSite(t *testing.T) {
	w := newCloudWorld(t)
	w.cloud.broken, w.cloud.byOwnWord = []string{"h1", "h2", "h3"}, true
	b := w.boot(1, 1)
	w.runUntil(30)
	if b = w.expectOn(b, models.Failed, ""); b.Delivery.Fault != nil {
		t.Errorf("the site is blamed: %s", b.Reason)
	}
	w.expectCharged("0")
}

func TestWithNoHostLeftItFailsUnchargedWithNothingRunning(t *testing.T) {
	w := newCloudWorld(t)
	w.cloud.broken = []string{"h1", "h3"}
	b := w.boot(2, 2)
	w.runUntil(30)
	b = w.expectOn(b, models.Failed, "")
	if !strings.Contains(b.Reason, "h3: no space left") || len(w.cloud.machines) > 0 {
		t.Errorf("%s, with %v left", b.Reason, w.cloud.machines)
	}
	w.expectCharged("0")
}

func TestAHostThatFailsIsReplacedAndTheLossCredited(t *testing.T) {
	w := newCloudWorld(t)
	b := w.boot(2, 2)
	w.runUntil(50)
	w.lose(b)
	w.expectOn(b, models.Active, "h2 h3")
	w.runUntil(70)
	if m := must.Get(w.bookings.Machines(w.Context(), w.member, b)); m[0].Host != "h3" || m[0].State != models.Running || m[1].Host != "h2" {
		t.Errorf("machines: %+v", m)
	}
	if !slices.Equal(w.cloud.removed, []string{"h1"}) {
		t.Errorf("machines were removed from %v, and not from the host that failed alone", w.cloud.removed)
	}
	must.Get(w.bookings.Amend(w.Context(), w.member, b.ID, models.Amendment{Duration: new(models.Seconds(110))}))
	w.runUntil(141)
	w.expectOn(b, models.Done, "")
	w.expectCharged("408") // 110 s of four cores, less the 8 s of the second boot.
}

func TestADeadHostDoesNotKeepABookingFromEnding(t *testing.T) {
	w := newCloudWorld(t)
	b := w.boot(3, 2)
	w.runUntil(50)
	w.cloud.dead, w.site.stopError = "h1", errors.New("expected")
	w.lose(b)
	w.runUntil(70)
	w.expectOn(b, models.Failed, "")
	w.expectCharged("120")
}

func TestAMachineThatIsShuttingDownIsWaitedForBesideADeadHost(t *testing.T) {
	w := newCloudWorld(t)
	b := w.boot(2, 2)
	w.runUntil(50)
	w.cloud.dead, w.cloud.slow, w.site.stopError = "h1", "h2", errors.New("expected")
	must.Get(w.bookings.Cancel(w.Context(), w.member, b.ID))
	w.runUntil(90)
	w.expectOn(b, models.Ending, "")
	w.cloud.slow = ""
	w.runUntil(130)
	w.expectOn(b, models.Done, "")
}

func TestWhatFailedToStartOnOneHostIsStillStoppedOnTheOthers(t *testing.T) {
	w := newCloudWorld(t)
	w.cloud.startError, w.site.startError = errors.New("no route to host"), errors.New("expected")
	w.cloud.bootTakes = models.Hour
	b := w.boot(2, 2)
	w.runUntil(50)
	must.Get(w.bookings.Cancel(w.Context(), w.member, b.ID))
	w.runUntil(50)
	w.expectOn(b, models.Cancelled, "")
	if len(w.cloud.machines) > 0 {
		t.Errorf("left running: %+v", w.cloud.machines)
	}
}

func TestABookingThatEndsInTheSecondOfAMoveIsStillWaitedFor(t *testing.T) {
	w := newCloudWorld(t)
	b := w.boot(1, 2)
	w.runUntil(50)
	w.underLock(func(tx *calendar.Tx) error {
		_, err := record.Migrate(w.Context(), tx, models.System(), b.ID, 0, 0, nil, "it is crowded")
		return err
	})
	w.runUntil(50)
	must.Get(w.bookings.Cancel(w.Context(), w.member, b.ID))
	if lingering := must.Get(w.Store.LingeringHolds(w.Context(), w.zero.Add(51))); len(lingering) != 1 {
		t.Errorf("the next booking on its host would wait for %+v", lingering)
	}
	w.runUntil(50)
	w.expectOn(b, models.Done, "")
}

func TestAMachineHoldsBothHostsWhileItMigrates(t *testing.T) {
	for ends, fails := range map[string]bool{"h2": false, "h1": true} {
		t.Run(ends, func(t *testing.T) {
			w := newCloudWorld(t)
			w.cloud.noMigrate = fails
			b := w.boot(1, 1)
			w.runUntil(50)
			w.underLock(func(tx *calendar.Tx) error {
				_, err := record.Migrate(w.Context(), tx, models.System(), b.ID, 0, 0, nil, "it is crowded")
				return err
			})
			w.expectOn(b, models.Active, "h1 h2")
			w.runUntil(52)
			w.expectOn(b, models.Active, ends)
			if w.cloud.machines[0].Host != ends {
				t.Errorf("the machine is on %s", w.cloud.machines[0].Host)
			}
			w.runUntil(131)
			w.expectOn(b, models.Done, "")
			w.expectCharged("100")
		})
	}
}

func TestMaintenanceMovesABookingThatWasPinnedForItsImage(t *testing.T) {
	w := newCloudWorld(t)
	b, planner := w.boot(1, 1), maintenance.New(w.Store, w.Calendar)
	m := models.Maintenance{SiteID: b.SiteOf(0), Hosts: b.Holds[0].Hosts, Span: b.Span, Reason: "Firmware"}
	foreseen := must.Get(planner.Preview(w.Context(), models.System(), m))
	if impact := must.Get(planner.Schedule(w.Context(), models.System(), &m)); !b.Holds[0].Pinned || len(impact.Reseated) != 1 || len(foreseen.Reseated) != 1 {
		t.Errorf("foreseen %+v, and then %+v", foreseen, impact)
	}
	w.runUntil(30)
	w.expectOn(b, models.Active, "h2")
}

func TestWithNowhereToGoABookingWaitsForAHostThatIsDown(t *testing.T) {
	w := newCloudWorld(t)
	b := w.boot(3, 2)
	for _, moment := range []struct {
		second models.Seconds
		state  models.State
	}{{5, models.Confirmed}, {50, models.Active}} {
		w.runUntil(moment.second)
		w.underLock(func(tx *calendar.Tx) error {
			return record.MoveOffClosedHosts(w.Context(), tx, b.ID, b.Holds[0].Hosts.First(1), "A host is down")
		})
		w.expectOn(b, moment.state, "h1 h2 h3")
	}
}

func TestAHostThatFailedOnceCanServeAgain(t *testing.T) {
	w := newCloudWorld(t)
	b := w.boot(2, 2)
	w.runUntil(40)
	w.lose(b)
	w.runUntil(60)
	w.lose(b)
	w.expectOn(b, models.Active, "h1 h2")
}
