package queues_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	. "github.com/berth-portal/berth/scheduler/features/queues/queuestest"
)

// The ordinary site, lab, has eight hosts of speed 1.
const unequalSites = `
sites:
  - {name: lab, queue: joint, uplink: 1Gb/s, grace: 10s}
  - {name: fast, queue: joint, uplink: 1Gb/s, grace: 10s, hosts: [{names: "f[1-4]", cores: 1, memory: 1GiB, speed: 2}]}
`

func newJointWorld(t testing.TB, more ...string) *World {
	w := NewWorld(t, models.Joint)
	for _, file := range append([]string{unequalSites}, more...) {
		w.Apply(file)
	}
	return w
}

func tasks(hosts int, length models.Seconds, computing float64, bandwidth models.Bandwidth) models.Request {
	req := Queued("silver", hosts, length)
	req.Parts[0].Splittable, req.Profile = true, models.Profile{Computing: &computing, Bandwidth: bandwidth}
	return req
}

// together has the workers find them all waiting.
func together(w *World, requests ...models.Request) (bookings []*models.Booking) {
	for _, req := range requests {
		bookings = append(bookings, must.Get(w.Bookings.Book(w.Context(), w.Member, req, "")))
	}
	w.Work()
	return bookings
}

// places has each booking's hosts by site, such as "lab:2+fast:4", or its state if it has none.
func places(w *World, bookings ...*models.Booking) (places []string) {
	for _, b := range bookings {
		var shares []string
		for _, s := range w.Reread(b).Seating {
			shares = append(shares, fmt.Sprintf("%s:%d", s.Part.Site, len(s.Hosts)))
		}
		slices.Sort(shares)
		if w.Reread(b).State == models.Queued {
			shares = []string{"queued"}
		}
		places = append(places, strings.Join(shares, "+"))
	}
	return places
}

func forecast(w *World, b *models.Booking) *models.Forecast {
	return must.Get(w.Queues.Forecast(w.Context(), w.Member, w.Reread(b)))
}

func TestFastHostsGoToTheBookingThatGainsMost(t *testing.T) {
	w := newJointWorld(t)
	all := together(w, tasks(3, 100, 0.1, 0), tasks(3, 1000, 0.9, 0), tasks(1, 10, 0.5, 0))
	w.Equal("places", places(w, all...), "[lab:3 fast:3 fast:1]")
	w.Equal("states", w.States(all...), "[active active active]")
	w.Equal("how", *w.Reread(all[1]).Queue.Allocated, models.Allocated{Beside: 2, Unsolved: "no solver is installed", Speed: 2, Stretch: 0.55})
}

func TestABookingGetsTheClassThatWasChosenForIt(t *testing.T) {
	w := newJointWorld(t, `sites: [{name: lab, queue: joint, hosts: [{names: "q[1-2]", cores: 1, memory: 2GiB, speed: 3}, {names: g, cores: 1, memory: 1GiB, speed: 9, gpus: 1}]}]`)
	b := together(w, tasks(2, 100, 1, 0))[0]
	w.Equal("the fastest hosts without GPUs", w.Reread(b).Seating[0].Hosts, "[q1 q2]")
	w.Equal("all that is left, the GPU host too", places(w, together(w, tasks(13, 100, 1, 0))...), "[fast:4+lab:9]")
}

func TestLargeHostsAndOtherSitesAreTheLastResort(t *testing.T) {
	w := newJointWorld(t, `
sites:
  - {name: lab, queue: joint, hosts: [{names: "big[1-2]", cores: 1, memory: 1TiB}]}
  - {name: apart, hosts: [{names: "a[1-6]", cores: 1, memory: 1GiB, speed: 3}]}`)
	w.Equal("split, not on the large hosts", places(w, together(w, tasks(10, 100, 1, 0))...), "[fast:2+lab:8]")
	w.RunUntil(100)
	w.Equal("not at the other site", places(w, together(w, tasks(4, 100, 1, 0))...), "[fast:4]")
	w.Equal("unless it must", places(w, together(w, tasks(16, 100, 1, 0))...), "[apart:6+lab:10]")
}

func TestNoUplinkIsOverloaded(t *testing.T) {
	w := newJointWorld(t)
	// Nine hosts must be split, and send least, 600 Mb/s, with one at fast.
	first := together(w, tasks(9, 100, 1, 600))[0]
	w.Equal("the first", places(w, first), "[fast:1+lab:8]")
	w.Apply(`sites: [{name: lab, queue: joint, uplink: 1Gb/s, hosts: [{names: "x[1-2]", cores: 1, memory: 1GiB}]}]`)
	second, quiet := together(w, tasks(4, 50, 1, 500))[0], together(w, tasks(4, 10, 1, 100))[0]
	w.Equal("the others", places(w, second, quiet), "[queued fast:2+lab:2]")
	w.RunUntil(20)
	w.Equal("why", forecast(w, second).Why, "on the hosts that are free it would overload an uplink")
	w.Equal("the forecast", forecast(w, second).Start-w.Zero, models.Time(100))
	w.RunUntil(101)
	w.Equal("once the first has ended", places(w, second), "[fast:4]")
}

func TestABookingThatMustOverloadAnUplinkStillRuns(t *testing.T) {
	w := newJointWorld(t)
	b := together(w, tasks(9, 100, 0.5, 3000))[0]
	w.Equal("place", places(w, b), "[fast:1+lab:8]")
	w.Equal("stretch", w.Reread(b).Queue.Allocated.Stretch, 2)
}

func TestRoomIsForTheWholeLength(t *testing.T) {
	w := newJointWorld(t)
	later := w.Fixed(500, 4, 100)
	later.Parts[0].Site = "fast"
	w.Book(later)
	w.Equal("places", places(w, together(w, tasks(2, 1000, 1, 0), tasks(2, 400, 1, 0))...), "[lab:2 fast:2]")
}

func TestABookingThatARuleHoldsBackTakesNothingFromOthers(t *testing.T) {
	w := newJointWorld(t)
	heldBack := tasks(4, 1000, 1, 0)
	heldBack.Contract = "gold"
	b := must.Get(w.Bookings.Book(w.Context(), w.Member, heldBack, ""))
	w.Apply(`communities: [{name: physics, contracts: [{name: gold, tier: gold, prices: {core_hour: 3600}, hours: "Sat-Sun"}]}]`)
	w.Equal("places", places(w, b, together(w, tasks(4, 100, 1, 0))[0]), "[queued fast:4]")
}

func TestHostsThatAreTakenWhileTheSolverRunsAreNotGivenTwice(t *testing.T) {
	w := newJointWorld(t)
	w.Queues.Solver = func(context.Context, string) (map[string]float64, error) {
		// This would never return if the pass had the calendar's lock.
		taken := w.Fixed(0, 4, 500)
		taken.Parts[0].Site = "fast"
		_, err := w.Bookings.Book(w.Context(), w.Member, taken, "")
		return nil, errors.Join(err, errors.New("it crashed"))
	}
	all := together(w, tasks(4, 100, 1, 0), tasks(2, 100, 0, 0))
	w.Equal("places", places(w, all...), "[lab:4 lab:2]")
	w.Equal("why not the solver", w.Reread(all[1]).Queue.Allocated.Unsolved, "the solver failed: it crashed")
}

func TestTheJointQueueLetsNothingDelayAHeadThatIsOverdue(t *testing.T) {
	w := newJointWorld(t)
	together(w, tasks(6, 100, 1, 0))
	wide := together(w, tasks(12, 10, 1, 0))[0]
	w.Equal("before", places(w, together(w, tasks(1, 200, 1, 0))...), "[fast:1]")
	if err := w.Queues.Raise(w.Context(), w.Actor("operator@example.org"), wide.ID, true); err != nil {
		t.Fatal(err)
	}
	w.Equal("after", places(w, together(w, tasks(1, 300, 1, 0), tasks(1, 50, 1, 0))...), "[queued fast:1]")
	pages := must.Get(w.Queues.Pages(w.Context(), w.Member, 0, models.Search{}))
	w.Equal("one queue", []any{len(pages), pages[0].Total, len(pages[0].JointSites)}, "[1 2 2]")
	w.RunUntil(201)
	w.Equal("the head", w.Starts(wide), "[200]")
}

func TestASplitBookingThatIsPreemptedIsPlacedAnew(t *testing.T) {
	w := newJointWorld(t)
	req := tasks(10, 1000, 1, 10)
	req.Contract = "bronze"
	b := together(w, req)[0]
	w.RunUntil(5)
	w.Book(Urgent(8, 20))
	w.RunUntil(20)
	w.Equal("its parts", w.Reread(b).Parts, req.Parts)
	w.Apply(`sites: [{name: fast, queue: joint, hosts: [{names: "f[1-10]", cores: 1, memory: 1GiB, speed: 2}]}]`)
	w.RunUntil(60)
	w.Equal("its second run", places(w, b), "[fast:10]")
}

func TestWorkStartsAtASiteThatIsSlowerToGetReady(t *testing.T) {
	w := newJointWorld(t, `sites: [{name: fast, queue: joint, boot_time: 30s}]`)
	w.Book(w.Fixed(0, 8, 1000))
	instances := Queued("silver", 0, 100)
	instances.Parts[0].Instances = 2
	all := together(w, tasks(2, 100, 1, 0), instances)
	w.RunUntil(31)
	w.Equal("starts", w.Starts(all...), "[30 30]")
}

func TestAProfileIsCheckedAndFilledInFromTheApplication(t *testing.T) {
	w := newJointWorld(t, `
applications: [{name: flow, command: [flow], computing_share: 0.25, task_bandwidth: 200Mb/s}]
sites: [{name: bench, driver: local, local: {user: apps}, hosts: [{names: b, cores: 1, memory: 1GiB}]}]`)
	req := tasks(1, 100, 0.75, 0)
	req.Application = "flow"
	profile := must.Get(w.Bookings.Book(w.Context(), w.Member, req, "")).Queue.Profile
	w.Equal("profile", []any{profile.ComputingShare(), profile.Bandwidth}, "[0.75 200Mb/s]")

	timed := w.Fixed(0, 1, 100)
	timed.Profile.Bandwidth = 5
	for field, req := range map[string]models.Request{"computing_share": tasks(1, 100, 1.5, 0), "task_bandwidth": timed} {
		_, err := w.Bookings.Book(w.Context(), w.Member, req, "")
		if invalid, _ := errors.AsType[models.Invalid](err); invalid.For(field) == "" {
			t.Errorf("%s: got %v", field, err)
		}
	}
}

func TestTheJointQueueCompletesMixedWorkWithinItsUplinks(t *testing.T) {
	w, random := newJointWorld(t, `sites: [{name: slow, queue: joint, uplink: 1Gb/s, boot_time: 3s, hosts: [{names: "s[1-5]", cores: 1, memory: 1GiB, speed: 0.5}]}]`), rand.New(rand.NewPCG(5, 5))
	var all []*models.Booking
	for round := range models.Seconds(12) {
		var requests []models.Request
		for range 1 + random.IntN(5) {
			requests = append(requests, tasks(1+random.IntN(1+random.IntN(14)), models.Seconds(5+random.IntN(60)), random.Float64(), models.Bandwidth(100*random.IntN(4))))
		}
		all = append(all, together(w, requests...)...)
		w.RunUntil(20 * (round + 1))
	}
	w.RunUntil(models.Hour)
	split := 0
	for i, b := range all {
		all[i] = w.Reread(b)
		split += min(1, len(all[i].Parts)-1)
		if all[i].State != models.Done || all[i].Queue.Allocated == nil {
			t.Fatalf("booking %s is %s, by %v", b.ID, all[i].State, all[i].Queue.Allocated)
		}
	}
	for _, b := range all {
		loads, users := map[string]float64{}, map[string]int{}
		for _, other := range all {
			for _, p := range other.Parts {
				if bandwidth := other.Queue.Profile.Bandwidth; other.Contains(b.Start) && p.SplitOf > 0 && bandwidth > 0 {
					loads[p.Site] += float64(p.Hosts*(p.SplitOf-p.Hosts)) * float64(bandwidth) / float64(p.SplitOf-1)
					users[p.Site]++
				}
			}
		}
		for site, load := range loads {
			if load > 1000.001 && users[site] > 1 {
				t.Errorf("at %d, %d bookings put %g Mb/s on %s", b.Start-w.Zero, users[site], load, site)
			}
		}
	}
	if split < 5 {
		t.Errorf("only %d were split", split)
	}
}

const slowSite = `sites: [{name: slow, queue: joint, uplink: 1Gb/s, hosts: [{names: "s[1-20]", cores: 1, memory: 1GiB, speed: 0.5}]}]`

func TestSlowerHostsAreHeldForLongerAtThePriceThatWasAskedFor(t *testing.T) {
	w := newJointWorld(t, slowSite)
	all := together(w, tasks(20, 100, 0.5, 0), tasks(4, 100, 1, 0))
	slow, fast := w.Reread(all[0]), w.Reread(all[1])
	w.Equal("on slow hosts", []any{slow.Length(), slow.Cost}, "[2m30s 2000]")
	w.Equal("on fast hosts", []any{places(w, fast), fast.Length(), fast.Cost}, "[[fast:4] 1m40s 400]")
	w.RunUntil(149)
	w.Equal("past its own length", w.States(slow), "[active]")
	w.RunUntil(151)
	w.Equal("charged", w.Used("silver"), "2400")
}

func TestSlowerHostsAreNotTakenWhereTheLongerTimeDoesNotFit(t *testing.T) {
	w := newJointWorld(t, slowSite)
	next := w.Fixed(150, 20, 50)
	next.Parts[0].Site = "slow"
	w.Book(next)
	b := together(w, tasks(20, 100, 1, 0))[0]
	w.Equal("while it would run into the booking", w.States(b), "[queued]")
	w.RunUntil(210)
	w.Equal("afterwards", []any{w.Starts(b), w.Reread(b).Length()}, "[[200] 3m20s]")
}

func onlySlowHosts(t *testing.T) *World {
	w := NewWorld(t, models.Joint)
	w.Apply(`sites: [{name: lab, queue: joint, grace: 10s, hosts: [{names: "h[1-8]", cores: 1, memory: 1GiB, speed: 0.5}]}]`)
	return w
}

func TestOverdueBookingsThatEachNeedLongerStartInTurn(t *testing.T) {
	w := onlySlowHosts(t)
	w.Book(w.Fixed(0, 8, 2500))
	all := together(w, tasks(8, 100, 1, 0), tasks(8, 100, 1, 0))
	w.RunUntil(3000)
	w.Equal("starts", w.Starts(all...), "[2500 2700]")
}

func TestAStretchedRunThatIsPreemptedRunsAgainAsItWasAskedFor(t *testing.T) {
	for name, c := range map[string]struct {
		before func(*World, *models.Booking)
		rerun  string
	}{
		"past the length that was asked for": {func(w *World, _ *models.Booking) { w.RunUntil(110) }, "[1 3m20s]"},
		"after it was shortened": {func(w *World, b *models.Booking) {
			w.RunUntil(5)
			must.Get(w.Bookings.Amend(t.Context(), w.Member, b.ID, models.Amendment{Duration: new(models.Seconds(190))}))
		}, "[1 3m10s]"},
	} {
		t.Run(name, func(t *testing.T) {
			w, req := onlySlowHosts(t), tasks(8, 100, 1, 0)
			req.Contract = "bronze"
			b := together(w, req)[0]
			c.before(w, b)
			w.Book(Urgent(8, 20))
			w.RunUntil(600)
			b = w.Reread(b)
			w.Equal("its preemptions, and its last run", []any{b.Queue.Preemptions, b.Length()}, c.rerun)
		})
	}
}
