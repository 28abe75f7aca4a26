package runner

import (
	"context"
	"errors"
	"reflect"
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
	surroundings
	// acted is the last situation in which it acted on the sites.
	acted situation
	// siteError is the first in the present state. It is not the end of a visit: time moves a booking on even while a site is silent.
	siteError error
	// stopped is what the sites last answered when they were asked to stop it.
	stopped []models.Observation
	// hostsAreClear stays true for as long as the booking has the same holds.
	hostsAreClear bool
	// launched and ready have when each part was started and became ready, as far as
	// this visit knows. They are nil until the booking is seen starting.
	launched, ready []models.Time
}

func (v *visit) run(ctx context.Context) (next models.Time, err error) {
	if v.booking, err = v.Store.BookingWithHolds(ctx, v.lease.step.BookingID); err != nil {
		return models.Forever, err
	}
	next, err = v.loop(ctx)
	if err = errors.Join(err, v.siteError); err != nil {
		// No back-off may make the end late.
		if next = v.booking.End; next <= v.Calendar.Now() {
			next = models.Forever
		}
	}
	return next, err
}

// situation is what must change before a visit acts on the sites again.
// What has not happened by the next look is left for the next step.
type situation struct{ sequence, launchable, starts, stops int }

// maxHurry bounds how long a visit goes on looking at a session that is getting ready.
const maxHurry = 15 * time.Second

// loop goes on until the booking must wait.
func (v *visit) loop(ctx context.Context) (models.Time, error) {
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
		select {
		case <-ctx.Done():
			return next, nil
		case <-v.Clock.After(v.Hurry):
		}
		// It may have been cancelled meanwhile.
		if v.booking, err = v.reread(ctx); err != nil {
			return 0, err
		}
	}
	return models.Forever, nil
}

func (v *visit) reread(ctx context.Context) (*models.Booking, error) {
	current, err := v.Store.BookingWithHolds(ctx, v.booking.ID)
	if err != nil {
		return v.booking, err
	}
	v.hostsAreClear = v.hostsAreClear && current.Sequence == v.booking.Sequence
	return current, nil
}

// round observes, and does one thing. If there is nothing to do, it says until when, and whether somebody is waiting.
func (v *visit) round(ctx context.Context) (next models.Time, hurry bool, err error) {
	snapshot, err := v.Calendar.Snapshot(ctx)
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
	now := situation{v.booking.Sequence, v.launchable(), len(decision.Start), len(decision.Stop)}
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

func (v *visit) facts(ctx context.Context, snapshot *plan.Snapshot) (f lifecycle.Facts, err error) {
	b := v.booking
	f = lifecycle.Facts{Failures: v.lease.step.Failures, Error: v.lease.step.Error, StopFailed: v.acted.stops > 0 && v.siteError != nil, Stopped: v.stopped}
	if err := v.readSurroundings(ctx, snapshot.Inventory); err != nil {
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
	if f.Now = v.Calendar.Now(); b.State == models.Ending {
		v.noteSuccessors(snapshot, f.Now)
	}
	if b.State == models.Confirmed {
		f.Closed = snapshot.Reopening(b.Current(), f.Now)
	}
	for _, slot := range b.Moved {
		if !slot.Settled() && !slices.Contains(f.Moving, slot.Part) {
			f.Moving = append(f.Moving, slot.Part)
		}
	}
	if b.State == models.Confirmed || b.State == models.Starting || f.Moving != nil {
		f.Blocked, err = v.blocked(ctx, f.Now)
		f.Unstaged, f.Unsecured = unstaged(snapshot, b), v.unsecured(snapshot.Inventory)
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
func (v *visit) blocked(ctx context.Context, now models.Time) (parts []int, err error) {
	if v.hostsAreClear {
		return nil, nil
	}
	lingering, err := v.Store.LingeringHolds(ctx, max(now, v.booking.Start))
	for _, h := range v.booking.Current() {
		inTheWay := func(last models.Hold) bool { return last.End <= h.Start && last.Hosts.Shared(h.Hosts) > 0 }
		if h.PoolID == 0 && !slices.Contains(parts, h.Part) && (now < h.Start || slices.ContainsFunc(lingering, inTheWay)) {
			parts = append(parts, h.Part)
		}
	}
	v.hostsAreClear = parts == nil && err == nil
	return parts, err
}

func (v *visit) move(ctx context.Context, move lifecycle.Move) error {
	return v.write(ctx, func(tx *calendar.Tx, b *models.Booking) error { return record.Move(ctx, tx, models.System(), b, move) })
}

// write makes a change if the booking is still as it was when that was decided.
// Either way the visit goes on with the booking as it now is.
func (v *visit) write(ctx context.Context, change func(*calendar.Tx, *models.Booking) error) error {
	var current *models.Booking
	err := v.Calendar.Write(ctx, func(tx *calendar.Tx) (err error) {
		if err := v.lease.renew(ctx, tx.Store); err != nil {
			return err
		}
		if current, err = tx.BookingWithHolds(ctx, v.booking.ID); err != nil {
			return err
		}
		// Re-seating changes the holds, and not the sequence.
		if current.Sequence != v.booking.Sequence || !reflect.DeepEqual(current.Holds, v.booking.Holds) {
			v.hostsAreClear = false
			return nil
		}
		v.stampReady(current)
		return change(tx, current)
	})
	if err == nil {
		v.hostsAreClear = v.hostsAreClear && current.Moved == nil
		v.booking, v.siteError = current, nil
	}
	return err
}
