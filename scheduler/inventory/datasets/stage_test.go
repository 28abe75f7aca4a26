package datasets_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/movers"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
)

func TestWorkGoesToItsDataOrTheDataArrivesFirst(t *testing.T) {
	w := newWorld(t)
	near := w.book(w.reading("", 3*hour, "a"))
	equal(w, "site, though work has more room", near.Seating[0].Part.Site, "east")
	equal(w, "transfers", len(near.Transfers()), 0)
	w.book(w.reading("east", 3*hour))

	far := w.book(w.reading("", 3*hour, "a"))
	transfer := far.Transfers()[0]
	equal(w, "site, with east full", far.Seating[0].Part.Site, "work")
	equal(w, "time on the link, an hour early", transfer.Span, models.SpanOf(w.zero.Add(2*hour-1004), 1002))
	equal(w, "free on the link", w.freeOnLink(transfer.Span), 0)
	equal(w, "longest transfer", far.LongestTransfer(), 1004)

	w.runUntil(2*hour - 1005)
	w.expectStaged("")
	w.runUntil(2*hour - 1004)
	w.expectStaged("a")
	equal(w, "free on the link once it has arrived", w.freeOnLink(transfer.Span), 800)
	w.runUntil(5 * hour)
	w.expectHistory(far, "Copied a from east to work, and verified it", "Started", "Done")
	equal(w, "started", w.reread(far).StartedAt, far.Start)

	w.expectStaged("a")
	again := w.book(w.reading("work", 5*hour, "a"))
	equal(w, "a start with the cached copy", again.Start, w.Calendar.Now())
	equal(w, "transfers with the cached copy", len(again.Transfers()), 0)
}

func TestAnotherReplicaIsTriedAfterAFailure(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*world)
		why   string
	}{
		"gone": {func(w *world) { must.OK(w, os.RemoveAll(w.root+"/east/b")) }, "/east/b"},
		"corrupt": {func(w *world) {
			w.write("east/b/events/first", "the events of B")
			digest := must.Get(movers.Shell{}.Digest(w.Context(), w.stock().SiteNamed("west"), w.root+"/west/b"))
			w.apply("datasets: [{name: b, size: 90GB, sha256: " + digest + "}]")
		}, "what arrived has the SHA-256"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c.spoil(w)
			b := w.book(w.reading("work", 3*hour, "b"))
			equal(w, "first source", b.Transfers()[0].Inputs[0].Source, "east")
			w.runUntil(3 * hour)
			w.expectHistory(b, "Copying b from east to work failed", c.why, "Copied b from west to work", "Started")
			w.expectStaged("b")
			equal(w, "started", w.reread(b).StartedAt, b.Start)
		})
	}
}

func TestATransferThatDamagesTheDataIsGivenUpUncharged(t *testing.T) {
	w := newWorld(t, `sites: [{name: work, data: {folder: ROOT/work, space: 200GB, transfer: [sh, -c, 'cp -R "$0" "$1" && echo more >>"$1/a/events/first"', "{source}", "{target}"]}}]`,
		"communities: [{name: physics, members: [member@example.org], contracts: [{name: physics-silver, prices: {core_hour: 1}}]}]")
	b := w.book(w.reading("work", 3*hour, "a"))
	w.runUntil(3*hour - 1)
	b = w.reread(b)
	equal(w, "state", b.State, models.Failed)
	equal(w, "cost", b.Cost, 0)
	equal(w, "tries", strings.Count(w.history(b), "to work failed"), 3)
	w.expectHistory(b, "a could not be copied to work: what arrived has the SHA-256")
	w.expectStaged("")
}

func TestATransferThatWasCutOffGoesOnFromWhatArrived(t *testing.T) {
	// The first run copies all and then fails. A later one copies nothing, and so succeeds only if that is still there.
	w := newWorld(t, `sites: [{name: work, data: {folder: ROOT/work, space: 200GB, transfer: [sh, -c, '[ -e ROOT/cut ] || { touch ROOT/cut; cp -R "$0" "$1"; exit 1; }', "{source}", "{target}"]}}]`)
	b := w.book(w.reading("work", 3*hour, "a"))
	w.runUntil(3 * hour)
	w.expectHistory(b, "Copying a from east to work failed", "Copied a from east to work", "Started")
	w.expectStaged("a")
}

func TestACopyThatOutgrowsItsSizeIsRefused(t *testing.T) {
	w := newWorld(t, "datasets: [{name: a, size: 10B}]")
	b := w.book(w.reading("work", 3*hour, "a"))
	w.runUntil(3 * hour)
	w.expectHistory(b, "it is larger than the 10 B that the catalogue gives it")
	w.expectStaged("")
}

func TestTheCacheEvictsTheLeastRecentlyUsedAndNeverWhatIsKept(t *testing.T) {
	w := newWorld(t)
	w.book(w.reading("work", 2*hour, "a"))
	w.book(w.reading("work", 4*hour, "b"))
	w.runUntil(6 * hour)
	w.expectStaged("a b")
	w.book(w.reading("work", 30*hour, "a")) // It counts on the older copy.
	w.book(w.reading("work", 9*hour, "c"))
	w.runUntil(11 * hour)
	w.expectStaged("a c")
	w.runUntil(32 * hour)
	w.book(w.reading("work", 35*hour, "b"))
	w.runUntil(37 * hour)
	w.expectStaged("a b")
	w.apply(`sites: [{name: work, data: {folder: ROOT/work, space: 100GB, transfer: [cp, -R, "{source}", "{target}"]}}]`)
	w.runUntil(37 * hour)
	w.expectStaged("b")
}

func TestErasure(t *testing.T) {
	for name, file := range map[string]string{
		"by the dataset":  "datasets: [{name: a, size: 90GB, erase: true}]",
		"by the contract": "communities: [{name: physics, members: [member@example.org], contracts: [{name: physics-silver, data: {erase: true}}]}]",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, file)
			b := w.book(w.reading("work", 2*hour, "a"))
			w.runUntil(2*hour + 1)
			w.expectStaged("a")
			later := w.book(w.reading("work", 9*hour, "a"))
			equal(w, "transfers of one that begins after the erasure", len(later.Transfers()), 1)
			w.runUntil(3*hour + 1)
			w.expectStaged("")
			w.expectHistory(b, "Done", "Erased the copy of a at work")

			w.runUntil(8 * hour)
			w.expectStaged("a")
			must.Get(w.bookings.Cancel(w.Context(), w.Actor("member@example.org"), later.ID))
			w.runUntil(8 * hour)
			w.expectStaged("")
			equal(w, "the replica", string(must.Get(os.ReadFile(w.root+"/east/a/events/first"))), "the events of a")
		})
	}
}

func TestBookingsShareATransferWhichOutlivesEither(t *testing.T) {
	w := newWorld(t)
	first, second := w.book(w.reading("work", 1100, "a")), w.book(w.reading("work", 1100, "a"))
	span := first.Transfers()[0].Span
	equal(w, "the second's time on the link", second.Transfers()[0].Span, span)
	must.Get(w.bookings.Cancel(w.Context(), w.Actor("member@example.org"), first.ID))
	equal(w, "free on the link", w.freeOnLink(span), 0)
	w.runUntil(1100)
	equal(w, "state", w.reread(second).State, models.Active)
	w.expectStaged("a")
}

func TestALostCopyIsNoticedAndReplacedBeforeTheStart(t *testing.T) {
	w := newWorld(t)
	w.book(w.reading("work", 2*hour, "a"))
	w.runUntil(4 * hour)
	b := w.book(w.reading("work", 20*hour, "a"))
	w.runUntil(5 * hour)
	must.OK(w, os.RemoveAll(w.staged("a")))
	w.runUntil(20 * hour)
	w.expectHistory(b, "The copy of a at work was lost", "Copied a from east", "Started")
	w.expectStaged("a")
}

func TestATimeOnTheLinkThatWasMissedIsBookedAgain(t *testing.T) {
	w := newWorld(t)
	b := w.book(w.reading("work", 3*hour, "a"))
	taken := models.Request{Start: w.zero.Add(2 * hour), Duration: hour + 600, Pools: map[string]int{"east-work": 800}}
	w.book(taken)
	w.setClock(taken.Start) // No worker has run.
	w.runUntil(3*hour + 599)
	equal(w, "state while another has the link", w.reread(b).State, models.Confirmed)
	w.expectStaged("")
	w.audit()
	w.runUntil(3*hour + 600)
	equal(w, "state", w.reread(b).State, models.Active)
}

func TestASiteThatIsForbiddenAfterwardsGetsNoCopy(t *testing.T) {
	w := newWorld(t)
	w.book(w.reading("work", 2*hour, "b"))
	w.runUntil(4 * hour)
	b := w.book(w.reading("work", 9*hour, "a"))
	report := w.apply("datasets: [{name: a, size: 90GB, forbidden_sites: [work]}, {name: b, size: 90GB, forbidden_sites: [work]}]")
	equal(w, "the booking that is listed", report.Excesses[0].Bookings[0].ID, b.ID)
	w.runUntil(9 * hour)
	equal(w, "reason", w.reread(b).Reason, "a may no longer be read at work")
	w.expectStaged("")
}

func TestProgressIsStoredAndTheNextWorkerGoesOn(t *testing.T) {
	// The first run of the command stops after the bytes, until it is cut off.
	w := newWorld(t, `sites: [{name: work, data: {folder: ROOT/work, space: 200GB, transfer: [sh, -c, 'cp -R "$0" "$1"; mkdir ROOT/once && exec sleep 60; true', "{source}", "{target}"]}}]`)
	b := w.book(w.reading("work", 0, "a"))
	ctx, stop := context.WithCancel(w.Context())
	stopped := make(chan error)
	go func() {
		_, err := w.datasets.Stage(ctx, w.stock().SiteNamed("work").ID)
		stopped <- err
	}()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		supply := must.Get(w.datasets.Deliveries(w.Context(), models.System(), w.reread(b)))[0]
		if _, err := os.Stat(w.root + "/once"); err == nil && supply.State() == "moving" && supply.Copy.Moved == 15 {
			break
		} else if time.Now().After(deadline) {
			w.Fatalf("no progress: %+v", supply.Copy)
		} else if err == nil {
			w.Clock.Advance(100 * time.Millisecond)
		}
	}
	stop()
	w.says(<-stopped, "canceled")
	w.runUntil(hour)
	w.expectHistory(b, "Copied a from east", "Started")
	w.expectStaged("a")
}

func TestMovingABookingMovesItsTransfer(t *testing.T) {
	w := newWorld(t)
	b := w.book(w.reading("work", 3*hour, "a"))
	was, member := b.Transfers()[0].Span, w.Actor("member@example.org")
	b = must.Get(w.bookings.Amend(w.Context(), member, b.ID, models.Amendment{Duration: new(2 * hour)}))
	equal(w, "the transfer after extending", b.Transfers()[0].Span, was)
	b = must.Get(w.bookings.Amend(w.Context(), member, b.ID, models.Amendment{Start: new(w.zero.Add(13 * hour))}))
	equal(w, "the transfer after moving", b.Transfers()[0].Start, was.Start.Add(10*hour))
	equal(w, "free at the old time", w.freeOnLink(was), 800)
	_, err := w.bookings.Amend(w.Context(), member, b.ID, models.Amendment{Start: new(w.zero.Add(60))})
	w.says(err, "time to move a to work")
	w.runUntil(13 * hour)
	equal(w, "state", w.reread(b).State, models.Active)
}

func TestAnExtensionNeedsTheSpaceToo(t *testing.T) {
	w := newWorld(t)
	first := w.book(w.reading("work", 2*hour, "a"))
	w.book(w.reading("work", 9*hour, "b", "c"))
	_, err := w.bookings.Amend(w.Context(), w.Actor("member@example.org"), first.ID, models.Amendment{Duration: new(8 * hour)})
	w.says(err, "kept for other")
	must.Get(w.bookings.Amend(w.Context(), w.Actor("member@example.org"), first.ID, models.Amendment{Duration: new(2 * hour)}))
}

func TestCopiesGoWhenTheyAreEvictedOrTheirDatasetChanges(t *testing.T) {
	w := newWorld(t)
	lead := w.Actor("lead@example.org")
	w.book(w.reading("work", 3*hour, "b", "c"))
	_, err := w.Datasets().RemoveReplica(w.Context(), w.Actor("east@example.org"), "b", "east")
	w.says(err, "The replica at east cannot be removed with 1 booking")
	w.runUntil(3 * hour)
	w.says(w.datasets.Evict(w.Context(), lead, "c", "work"), "a booking reads the copy")
	_, err = w.Datasets().Edit(w.Context(), lead, datasets.Spec{Name: "c", Owner: "physics", Size: "91GB"})
	w.says(err, "has a copy of c planned as it is")
	w.runUntil(5 * hour)
	must.OK(w, w.datasets.Evict(w.Context(), lead, "c", "work"))
	w.runUntil(5 * hour)
	w.expectStaged("b")

	w.book(w.reading("work", 7*hour, "a"))
	w.runUntil(9 * hour)
	w.apply("datasets: [{name: b, size: 91GB}]")
	w.runUntil(9 * hour)
	w.expectStaged("a")
	must.Get(w.Datasets().Remove(w.Context(), models.System(), "a"))
	w.runUntil(9 * hour)
	w.expectStaged("")
	equal(w, "the replica", string(must.Get(os.ReadFile(w.root+"/east/a/events/first"))), "the events of a")
}

func TestATransferThatStallsIsCutOffAndOneThatIsCancelledLeavesNothing(t *testing.T) {
	w := newWorld(t, `sites: [{name: work, data: {folder: ROOT/work, space: 200GB, transfer: [sh, -c, 'cp -R "$0" "$1"; exec sleep 600', "{source}", "{target}"]}}]`)
	b := w.book(w.reading("work", 0, "b"))
	stopped := make(chan error, 1)
	go func() {
		_, err := w.datasets.Stage(w.Context(), w.stock().SiteNamed("work").ID)
		stopped <- err
	}()
	tickUntil := func(what string, holds func() bool) {
		for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
			w.Clock.Advance(time.Second)
			if time.Now().After(deadline) {
				w.Fatalf("gave up waiting until %s:\n%s", what, w.history(b))
			}
		}
	}
	tickUntil("the other replica is tried", func() bool {
		c := must.Get(w.datasets.Deliveries(w.Context(), models.System(), w.reread(b)))[0].Copy
		return c != nil && c.Source == "west" && c.Moved > 0
	})
	w.expectHistory(b, "from east to work failed: nothing moved for 2m")
	must.Get(w.bookings.Cancel(w.Context(), w.Actor("member@example.org"), b.ID))
	tickUntil("the duty has ended", func() bool { return len(stopped) > 0 })
	must.OK(w, <-stopped)
	w.expectStaged("")
}

func TestAWorkflowSharesOneTransferAndFailsOnceWithoutIt(t *testing.T) {
	for name, c := range map[string]struct{ gone, states, staged string }{
		"arrives": {"nothing", "done done done done done done done done done", "a"},
		"is gone": {"east/a", "failed failed failed failed failed failed failed failed cancelled", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "communities: [{name: physics, members: [member@example.org], contracts: [{name: physics-silver, prices: {core_hour: 1}}]}]")
			must.OK(w, os.RemoveAll(w.root+"/"+c.gone))
			run, member := models.Request{Duration: hour, Parts: w.reading("work", 0, "a").Parts}, w.Actor("member@example.org")
			flow := must.Get(w.Workflows().BookWorkflow(w.Context(), member, models.WorkflowRequest{
				Window: models.SpanOf(w.zero, 9*hour), Requests: []models.Request{run, run},
				Items: []models.WorkflowItem{{Name: "sweep", Runs: 8}, {Name: "merge", After: []string{"sweep"}}},
			}, ""))
			w.audit()
			equal(w, "free on the link after the one transfer", w.freeOnLink(models.SpanOf(w.zero.Add(1200), 9*hour)), 800)
			w.runUntil(9 * hour)
			var states []string
			for _, b := range must.Get(w.Workflows().Workflow(w.Context(), member, flow.ID)).Bookings {
				states = append(states, string(b.State))
			}
			equal(w, "states", strings.Join(states, " "), c.states)
			w.expectStaged(c.staged)
		})
	}
}
