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
func (sh *shift) decide(ctx context.Context) (err error) {
	for {
		if sh.serial, err = sh.store.SiteDutySerial(ctx, sh.site, models.DutyStage); err != nil {
			return err
		}
		if sh.snapshot, err = sh.calendar.Snapshot(ctx); err != nil {
			return err
		}
		if err := sh.refreshForecast(ctx); err != nil {
			return err
		}
		s, d, err := sh.look(ctx, sh.store, sh.snapshot, sh.calendar.Now())
		if err != nil {
			return err
		}
		sh.next = min(d.Next, s.nextRipe)
		if d.Idle() && len(s.ripe)+len(s.staged())+len(s.used()) == 0 {
			return nil
		}
		var begun []*task
		err = sh.write(ctx, func(tx *calendar.Tx) (err error) {
			d, begun, err = sh.commit(ctx, tx)
			return err
		})
		if err != nil {
			return err
		}
		for _, key := range d.Yield {
			sh.tasks[key].yielding = true
			sh.tasks[key].cancel(errYielded)
		}
		for _, t := range begun {
			sh.start(ctx, t)
		}
	}
}

func (sh *shift) look(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time) (*situation, staging.Decision, error) {
	at := snapshot.Inventory.Site(sh.site)
	if at == nil {
		return nil, staging.Decision{}, models.ErrNotFound
	}
	s, err := readSituation(ctx, st, snapshot, at, now)
	if err != nil {
		return nil, staging.Decision{}, err
	}
	for _, t := range sh.tasks {
		s.Tasks = append(s.Tasks, t.Task)
	}
	s.Likely = slices.DeleteFunc(slices.Clone(sh.likely), func(w staging.Want) bool { return snapshot.Inventory.Host(w.HostID) == nil })
	d := staging.Decide(s.Site)
	d.Yield = slices.DeleteFunc(d.Yield, func(key models.CopyKey) bool { return sh.tasks[key].yielding })
	return s, d, nil
}

// commit stores a decision, and gives the tasks to start once it is committed.
func (sh *shift) commit(ctx context.Context, tx *calendar.Tx) (staging.Decision, []*task, error) {
	s, d, err := sh.look(ctx, tx.Store, tx.Snapshot(), tx.Now)
	if err != nil {
		return d, nil, err
	}
	// Pinning changes what is wanted, and use what is evicted, so the rest waits for the next decision.
	if used := s.used(); len(s.ripe)+len(used) > 0 {
		if err := changeHolds(ctx, tx, s.ripe, func(h *models.Hold) { h.Pinned = true }); err != nil {
			return staging.Decision{}, nil, err
		}
		return staging.Decision{}, nil, sh.noteUse(ctx, tx, used)
	}
	if err := releaseLink(ctx, tx, s); err != nil {
		return d, nil, err
	}
	if err := saveCopies(ctx, tx, s.changedBy(d, sh.site)...); err != nil {
		return d, nil, err
	}
	begun, err := sh.tasksOf(ctx, tx, s, d)
	if err != nil {
		return d, nil, err
	}
	return d, begun, sh.giveUp(ctx, tx, s, d.GiveUp)
}

// noteUse stores the copies that bookings need, and counts those that a forecast had sent as its hits.
func (sh *shift) noteUse(ctx context.Context, tx *calendar.Tx, used []models.ImageCopy) error {
	var hits models.Guesses
	for i := range used {
		if c := &used[i]; c.Origin == models.ByForecast {
			c.Origin, hits.Hits, hits.Used = models.ForBooking, hits.Hits+1, hits.Used+c.Size
		}
	}
	if err := saveCopies(ctx, tx, used...); err != nil {
		return err
	}
	return tx.CountGuesses(ctx, sh.site, hits)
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
func releaseLink(ctx context.Context, tx *calendar.Tx, s *situation) error {
	return changeHolds(ctx, tx, s.staged(), func(h *models.Hold) { h.Staging = models.Span{} })
}

// changedBy gives the copies as a decision leaves them.
func (s *situation) changedBy(d staging.Decision, site models.ID) (changed []models.ImageCopy) {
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

func (s *situation) copyFor(w staging.Want, site models.ID) models.ImageCopy {
	if c, stored := s.copies[w.CopyKey]; stored {
		return c
	}
	return models.ImageCopy{CopyKey: w.CopyKey, SiteID: site, Origin: models.ForBooking, Size: w.Size}
}

// giveUp moves each booking off the hosts that its image cannot reach.
func (sh *shift) giveUp(ctx context.Context, tx *calendar.Tx, s *situation, failures []staging.Failure) error {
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
		if err := sh.evacuate(ctx, tx, booking, lost[booking], reasons[booking]); err != nil {
			return err
		}
	}
	return nil
}
