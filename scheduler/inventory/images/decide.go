package images

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/staging"
)

// errYielded ends a transfer through no fault of its own.
var errYielded = errors.New("it gave way to another transfer")

// decide acts until nothing is left to do but wait. It looks without the lock,
// and whatever it finds to do it decides again under the lock.
func (run *dutyRun) decide(ctx context.Context) (err error) {
	for {
		if run.serial, err = run.store.SiteDutySerial(ctx, run.site, models.DutyStage); err != nil {
			return err
		}
		if run.snapshot, err = run.calendar.Snapshot(ctx); err != nil {
			return err
		}
		if err := run.refreshForecast(ctx); err != nil {
			return err
		}
		s, d, err := run.look(ctx, run.store, run.snapshot, run.calendar.Now())
		if err != nil {
			return err
		}
		run.next = min(d.Next, s.nextRipe)
		if d.Idle() && len(s.ripe)+len(s.staged())+len(s.used()) == 0 {
			return nil
		}
		var begun []*task
		err = run.write(ctx, func(tx *calendar.Tx) (err error) {
			d, begun, err = run.commit(ctx, tx)
			return err
		})
		if err != nil {
			return err
		}
		for _, key := range d.Yield {
			run.loop.Tasks[key].yielding = true
			run.loop.Cancel(key, errYielded)
		}
		for _, t := range begun {
			run.start(ctx, t)
		}
	}
}

func (run *dutyRun) look(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time) (*siteState, staging.Decision, error) {
	at := snapshot.Inventory.Site(run.site)
	if at == nil {
		return nil, staging.Decision{}, models.ErrNotFound
	}
	s, err := readSituation(ctx, st, snapshot, at, now)
	if err != nil {
		return nil, staging.Decision{}, err
	}
	for _, t := range run.loop.Tasks {
		s.Tasks = append(s.Tasks, t.Task)
	}
	s.Likely = slices.DeleteFunc(slices.Clone(run.likely), func(w staging.Want) bool { return snapshot.Inventory.Host(w.HostID) == nil })
	d := staging.Decide(s.Site)
	d.Yield = slices.DeleteFunc(d.Yield, func(key models.CopyKey) bool { return run.loop.Tasks[key].yielding })
	return s, d, nil
}

// commit stores a decision, and gives the tasks to start once it is committed.
func (run *dutyRun) commit(ctx context.Context, tx *calendar.Tx) (staging.Decision, []*task, error) {
	s, d, err := run.look(ctx, tx.Store, tx.Snapshot(), tx.Now)
	if err != nil {
		return d, nil, err
	}
	// Pinning changes what is wanted, and use what is evicted, so the rest waits for the next decision.
	if used := s.used(); len(s.ripe)+len(used) > 0 {
		if err := changeHolds(ctx, tx, s.ripe, func(h *models.Hold) { h.Pinned = true }); err != nil {
			return staging.Decision{}, nil, err
		}
		return staging.Decision{}, nil, run.noteUse(ctx, tx, used)
	}
	if err := releaseLink(ctx, tx, s); err != nil {
		return d, nil, err
	}
	if err := saveCopies(ctx, tx, s.changedBy(d, run.site)...); err != nil {
		return d, nil, err
	}
	begun, err := run.tasksOf(ctx, tx, s, d)
	if err != nil {
		return d, nil, err
	}
	return d, begun, run.giveUp(ctx, tx, s, d.GiveUp)
}

// noteUse stores the copies that bookings need, and counts those that a forecast had sent as its hits.
func (run *dutyRun) noteUse(ctx context.Context, tx *calendar.Tx, used []models.ImageCopy) error {
	var hits models.Guesses
	for i := range used {
		if c := &used[i]; c.Origin == models.ByForecast {
			c.Origin, hits.Hits, hits.Used = models.ForBooking, hits.Hits+1, hits.Used+c.Size
		}
	}
	if err := saveCopies(ctx, tx, used...); err != nil {
		return err
	}
	return tx.CountGuesses(ctx, run.site, hits)
}

func changeHolds(ctx context.Context, tx *calendar.Tx, holds []*models.Hold, change func(*models.Hold)) error {
	var edit models.Edit
	for i, h := range holds {
		edit.Drop, edit.Put = append(edit.Drop, *h), append(edit.Put, *h)
		change(&edit.Put[i])
	}
	return tx.Apply(ctx, edit)
}

// releaseLink gives back the time that was kept for parts that have their image.
func releaseLink(ctx context.Context, tx *calendar.Tx, s *siteState) error {
	return changeHolds(ctx, tx, s.staged(), func(h *models.Hold) { h.Staging = models.Span{} })
}

// changedBy gives the copies as a decision leaves them.
func (s *siteState) changedBy(d staging.Decision, site models.ID) (changed []models.ImageCopy) {
	for _, key := range d.Evict {
		changed = append(changed, evicted(s.copies[key], s.Now))
	}
	for _, key := range d.Cleared {
		c := s.copies[key]
		c.Full = false
		changed = append(changed, c)
	}
	for _, w := range d.Send {
		last := s.copyFor(w, site)
		c := moved(last, models.CopySending, s.Now)
		switch {
		case d.Guessed:
			c.Origin = models.ByForecast
		case c.Origin == models.ByForecast:
			c.Origin = models.ForBooking
		case last.State == models.CopyWaiting:
			c.Failures, c.Error = last.Failures, last.Error
		}
		changed = append(changed, c)
	}
	for _, failure := range d.GiveUp {
		c := moved(s.copyFor(failure.Want, site), models.CopyFailed, s.Now)
		c.Error = failure.Why
		changed = append(changed, c)
	}
	return changed
}

func (s *siteState) copyFor(w staging.Want, site models.ID) models.ImageCopy {
	if c, stored := s.copies[w.CopyKey]; stored {
		return c
	}
	return models.ImageCopy{CopyKey: w.CopyKey, SiteID: site, Origin: models.ForBooking, Size: w.Size}
}

// giveUp moves each booking off the hosts that its image cannot reach.
func (run *dutyRun) giveUp(ctx context.Context, tx *calendar.Tx, s *siteState, failures []staging.Failure) error {
	if len(failures) == 0 {
		return nil
	}
	whys := map[models.CopyKey]string{}
	for _, failure := range failures {
		whys[failure.CopyKey] = failure.Why
	}
	inv, lost, reasons := s.snapshot.Inventory, map[models.ID]models.HostSet{}, map[models.ID]string{}
	for _, h := range s.pinned {
		for _, key := range s.keysOf(h) {
			if why := whys[key]; why != "" && !s.stays(h.BookingID, key.HostID) {
				lost[h.BookingID] = lost[h.BookingID].Union(models.HostsOf(key.HostID))
				reasons[h.BookingID] = fmt.Sprintf("%s could not be sent to %s: %s", inv.Version(h.VersionID), inv.Host(key.HostID).Name, why)
			}
		}
	}
	for _, booking := range slices.Sorted(maps.Keys(lost)) {
		if err := run.evacuate(ctx, tx, booking, lost[booking], reasons[booking]); err != nil {
			return err
		}
	}
	return nil
}
