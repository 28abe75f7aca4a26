package datasets

import (
	"context"
	"errors"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// listenEvery is how often a duty that is busy looks whether it has been woken.
const listenEvery = 200 * time.Millisecond

// errUnchanged rolls back a write that has nothing to store.
var errUnchanged = errors.New("nothing changed")

// shift is one run of a site's duty. Its tasks are the only ones that are alive at
// the site, so a copy that is stored as moving, and has none, is a killed worker's.
type shift struct {
	*Service
	site  models.ID
	tasks map[string]*task // by dataset
	ended chan *task

	// serial is the duty's when the last decision was made, which stands until next.
	serial int64
	next   models.Time
}

// Stage is one site's duty. It returns once nothing is under way there, with the time at which it is next needed.
func (s *Service) Stage(ctx context.Context, site models.ID) (models.Time, error) {
	sh := &shift{Service: s, site: site, tasks: map[string]*task{}, ended: make(chan *task)}
	defer sh.abandon()
	err := sh.run(ctx)
	return sh.next, err
}

func (sh *shift) run(ctx context.Context) (err error) {
	ticker := sh.clock.NewTicker(listenEvery)
	defer ticker.Stop()
	for stale := true; err == nil; {
		if stale {
			if err := sh.decide(ctx); err != nil || len(sh.tasks) == 0 {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case t := <-sh.ended:
			delete(sh.tasks, t.copy.Dataset)
			stale, err = true, ctx.Err()
			if err == nil {
				err = sh.write(ctx, func(tx *calendar.Tx, s *situation) error { return s.finish(ctx, tx, t) })
			}
		case <-ticker.Chan():
			var serial int64
			serial, err = sh.store.SiteDutySerial(ctx, sh.site, models.DutyData)
			stale = serial != sh.serial || sh.calendar.Now() >= sh.next
		}
	}
	return err
}

// decide acts until nothing is left to do but wait. It looks without the lock, and whatever it finds to do it decides again under the lock.
func (sh *shift) decide(ctx context.Context) (err error) {
	for {
		if sh.serial, err = sh.store.SiteDutySerial(ctx, sh.site, models.DutyData); err != nil {
			return err
		}
		snapshot, err := sh.calendar.Snapshot(ctx)
		if err != nil {
			return err
		}
		s, err := sh.look(ctx, sh.store, snapshot, sh.calendar.Now())
		if err != nil {
			return err
		}
		for name, t := range sh.tasks {
			if t.kind != removes && s.copies[name].State == models.DataRemoving {
				t.cancel(errUnwanted)
			}
		}
		if s.nextAction() == nil {
			sh.next = s.next
			return nil
		}
		var begun *task
		err = sh.write(ctx, func(tx *calendar.Tx, s *situation) (err error) {
			act := s.nextAction()
			if act == nil {
				return errUnchanged
			}
			begun, err = act(ctx, tx)
			return err
		})
		if err != nil {
			return err
		}
		if begun != nil {
			sh.start(ctx, begun)
		}
	}
}

func (sh *shift) write(ctx context.Context, change func(*calendar.Tx, *situation) error) error {
	err := sh.calendar.Write(ctx, func(tx *calendar.Tx) error {
		s, err := sh.look(ctx, tx.Store, tx.Snapshot(), tx.Now)
		if err != nil {
			return err
		}
		return change(tx, s)
	})
	if errors.Is(err, errUnchanged) {
		return nil
	}
	return err
}

// abandon cuts off what is still under way. The next shift takes it up.
func (sh *shift) abandon() {
	for _, t := range sh.tasks {
		t.cancel(context.Canceled)
	}
	for range sh.tasks {
		<-sh.ended
	}
}
