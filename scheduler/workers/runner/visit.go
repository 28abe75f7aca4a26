package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/site"
)

// visit is one run of the loop for one booking.
type visit struct {
	*Runner
	lease   *lease
	booking *models.Booking
	// view is the calendar for the next round, if one came with the booking.
	view *view
	// gate is that of the booking's sites, at which it waits in the turn of person, its owner.
	gate   *gate
	person models.ID
	bookingContext
	// removedStep says that it has made the booking final, which leaves no step to release.
	removedStep bool
	// acted is the last situation in which it acted on the sites.
	acted actedState
	// siteError is the first in the present state. It is not the end of a visit: time moves a booking on even while a site is silent.
	siteError error
	// stopped is what the sites last answered when they were asked to stop it.
	stopped []models.Observation
	// hostsAreClear stays true for as long as the booking has the same holds.
	hostsAreClear bool
	// launched and ready have when each part was started and became ready, as far as
	// this visit knows. They are nil until the booking is seen starting.
	launched, ready, firstWorker []models.Time
}

// run gives the step's next time. With an error, that is the latest that a retry may be.
func (v *visit) run(ctx context.Context) (next models.Time, err error) {
	if v.booking == nil {
		if v.booking, err = v.Store.BookingWithHolds(ctx, v.lease.step.BookingID); err != nil {
			return models.Forever, err
		}
	}
	v.gate, v.person = v.gateOf(v.booking), v.booking.OwnerID
	v.gate.enter(v.person)
	defer v.gate.leave(v.person)
	v.pause(v.booking.ID)
	next, err = v.loop(ctx)
	if err = errors.Join(err, v.siteError); err != nil {
		// A retry comes at the booking's end at the latest, however long the back-off.
		next = v.booking.End
		if next <= v.Calendar.Now() {
			next = models.Forever
		}
	}
	return next, err
}

// gateOf is the same for all bookings at the same sites, so that a slow site keeps only its own waiting.
func (r *Runner) gateOf(b *models.Booking) *gate {
	var sites []models.ID
	for _, h := range b.Holds {
		if h.PoolID == 0 {
			sites = append(sites, h.SiteID)
		}
	}
	for _, p := range b.Placeholders() {
		sites = append(sites, p.SiteID)
	}
	slices.Sort(sites)
	g, _ := r.gates.LoadOrStore(fmt.Sprint(slices.Compact(sites)), newGate())
	return g.(*gate)
}

// aside lets another visit be busy with the sites while this one only waits.
func (v *visit) aside(wait func()) {
	v.gate.leave(v.person)
	wait()
	v.gate.enter(v.person)
	v.pause(v.booking.ID)
}

// actedState is what must change before a visit acts on the sites again.
// What has not happened by the next look is left for the next step.
type actedState struct{ sequence, launchable, starts, stops int }

// maxHurry bounds how long a visit goes on looking at a session that is getting ready.
const maxHurry = 15 * time.Second

// maxLookGap bounds how long one of many sessions that get ready together goes unseen.
const maxLookGap = 3 * time.Second

// loop goes on until the booking must wait.
func (v *visit) loop(ctx context.Context) (models.Time, error) {
	isCounted := false
	for began := v.Clock.Now(); !v.booking.State.Final(); {
		next, hurry, err := v.round(ctx)
		if err != nil {
			return 0, err
		}
		if next == 0 {
			continue
		}
		if !hurry || v.Hurry == 0 || v.siteError != nil || v.Clock.Since(began) > maxHurry {
			return next, v.saveReady(ctx)
		}
		if !isCounted {
			isCounted = true
			v.gate.hurrying.Add(1)
			defer v.gate.hurrying.Add(-1)
		}
		// A whole class asks no more of a site than one member does.
		if goOn := v.sleep(ctx, min(v.Hurry*time.Duration(v.gate.hurrying.Load()), max(v.Hurry, maxLookGap))); !goOn {
			return next, nil
		}
		// It may have been cancelled meanwhile.
		if err := v.reread(ctx); err != nil {
			return 0, err
		}
	}
	return models.Forever, nil
}

// sleep reports whether the time passed before the context ended.
func (v *visit) sleep(ctx context.Context, d time.Duration) (passed bool) {
	v.aside(func() {
		select {
		case <-ctx.Done():
		case <-v.Clock.After(d):
			passed = true
		}
	})
	return passed
}

func (v *visit) reread(ctx context.Context) error {
	current, err := v.Store.BookingWithHolds(ctx, v.booking.ID)
	if err != nil {
		return err
	}
	v.hostsAreClear = v.hostsAreClear && sameRevision(current, v.booking)
	v.booking = current
	return nil
}

// takeView gives the calendar for one round.
func (v *visit) takeView(ctx context.Context) (*view, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	shared := v.view
	v.view = nil
	switch {
	case shared == nil:
	case v.Clock.Since(shared.takenAt) <= freshFor:
		return shared, nil
	default:
		if err := v.reread(ctx); err != nil {
			return nil, err
		}
	}
	return v.look(ctx)
}

// round observes, and does one thing. If there is nothing to do, it says until when, and whether somebody is waiting.
func (v *visit) round(ctx context.Context) (next models.Time, hurry bool, err error) {
	snapshot, err := v.takeView(ctx)
	if err != nil {
		return 0, false, err
	}
	if next, tended, err := v.tendPlaceholders(ctx, snapshot.Inventory); tended {
		return next, false, err
	}
	facts, err := v.facts(ctx, snapshot)
	if err != nil {
		return 0, false, err
	}
	v.noteReady(facts)
	if tended, err := v.tendSlots(ctx, snapshot.Inventory, facts.Parts); tended {
		return 0, false, err
	}
	if yielded, err := v.tendYield(ctx, facts.Now); yielded {
		return 0, false, err
	}
	decision := lifecycle.Decide(v.booking, facts)
	decision.Next = min(decision.Next, lifecycle.ProlongAt(v.booking))
	now := actedState{v.booking.Sequence, v.launchable(), len(decision.Start), len(decision.Stop)}
	switch {
	case decision.Move.To != "":
		return 0, false, v.move(ctx, decision.Move)
	case decision.HeldUp.Until != 0:
		return 0, false, v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error {
			return record.AwaitReopening(ctx, tx, b, decision.HeldUp)
		})
	case now.starts+now.stops > 0 && now != v.acted:
		v.acted = now
		return 0, false, v.act(ctx, decision)
	case v.booking.State == models.Active:
		next, err = v.watch(ctx, facts)
		return min(next, decision.Next), v.session != nil && now.starts > 0, err
	}
	return decision.Next, v.session != nil && now.starts > 0, nil
}

func (v *visit) facts(ctx context.Context, seen *view) (f lifecycle.Facts, err error) {
	b, snapshot := v.booking, seen.Snapshot
	f = lifecycle.Facts{Failures: v.lease.step.Failures, Error: v.lease.step.Error, StopFailed: v.acted.stops > 0 && v.siteError != nil, Stopped: v.stopped}
	if err := v.readContext(ctx, snapshot.Inventory); err != nil {
		return f, err
	}
	if f.Parts, err = v.observe(ctx); err != nil {
		return f, err
	}
	if b.Dependent && b.State == models.Confirmed {
		if f.AwaitsOthers, err = v.Store.AwaitsOthers(ctx, b.ID); err != nil {
			return f, err
		}
	}
	f.Now = v.Calendar.Now()
	v.noteClosures(snapshot, f.Now)
	if b.State == models.Ending {
		v.noteSuccessors(snapshot, f.Now)
	}
	if b.State == models.Confirmed {
		f.Closed = snapshot.Reopening(b.Current(), f.Now)
		if err := v.awaitBlock(ctx, snapshot, &f); err != nil {
			return f, err
		}
	}
	for _, slot := range b.Moved {
		if !slot.InPlace() && !slices.Contains(f.Moving, slot.Part) {
			f.Moving = append(f.Moving, slot.Part)
		}
	}
	if b.State == models.Confirmed || b.State == models.Starting || f.Moving != nil {
		f.Blocked, err = v.blocked(ctx, seen, f.Now)
		f.Unstaged, f.Unsecured = unstaged(snapshot, b), append(v.unsecured(snapshot.Inventory), v.unadmitted()...)
		f.Unsupplied = unsupplied(snapshot, b)
		f.Blocked = slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.Blocked, f.Unstaged, f.Unsupplied, f.Unsecured))))
	}
	for i, work := range v.works {
		if _, surveys := v.Drivers[work.Site.Driver].(site.Surveyor); surveys && work.Placeholder == 0 {
			f.Surveyed = append(f.Surveyed, i)
		}
	}
	f.HoldsInstrument = slices.ContainsFunc(b.Holds, func(h models.Hold) bool {
		return h.PoolID != 0 && snapshot.Inventory.Pool(h.PoolID).Kind == models.PoolInstrument
	})
	return f, err
}

// awaitBlock holds a seat up with its block, which is not paid for until it has begun.
func (v *visit) awaitBlock(ctx context.Context, snapshot *plan.Snapshot, f *lifecycle.Facts) error {
	if v.booking.Inside == 0 {
		return nil
	}
	block, err := v.Store.BookingWithHolds(ctx, v.booking.Inside)
	if err != nil || block.State.Underway() {
		return err
	}
	if closed := snapshot.Reopening(block.Current(), f.Now); closed.Until > f.Closed.Until {
		f.Closed = closed
	}
	f.AwaitsOthers = f.Closed.Until == 0 && f.Now > block.Start
	return nil
}

// unstaged finds the parts whose image is not yet on all their hosts.
func unstaged(snapshot *plan.Snapshot, b *models.Booking) (parts []int) {
	for _, h := range b.Current() {
		if h.VersionID != 0 && len(h.Hosts.Without(snapshot.Cached(h.VersionID))) > 0 {
			parts = append(parts, h.Part)
		}
	}
	return parts
}

// unsupplied finds the parts whose datasets are not yet all at their site.
func unsupplied(snapshot *plan.Snapshot, b *models.Booking) (parts []int) {
	for _, h := range b.Current() {
		if slices.ContainsFunc(h.Inputs, func(in models.Input) bool { return !snapshot.Has(in.CopyOf) }) {
			parts = append(parts, h.Part)
		}
	}
	return parts
}

// blocked finds the parts whose hold has not begun, or on whose hosts a booking that should have left is still there.
func (v *visit) blocked(ctx context.Context, seen *view, now models.Time) (parts []int, err error) {
	if v.hostsAreClear {
		return nil, nil
	}
	for _, h := range v.booking.Current() {
		if h.PoolID != 0 || slices.Contains(parts, h.Part) {
			continue
		}
		if now < h.Start {
			parts = append(parts, h.Part)
			continue
		}
		occupied, err := seen.occupiedAt(ctx, v.Store, h.Start, max(now, v.booking.Start))
		if err != nil {
			return nil, err
		}
		if occupied.Shared(h.Hosts) > 0 {
			parts = append(parts, h.Part)
		}
	}
	v.hostsAreClear = parts == nil
	return parts, nil
}
