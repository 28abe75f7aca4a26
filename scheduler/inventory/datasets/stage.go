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

// dutyRun is one run of a site's duty. Its tasks are the only ones that are alive at
// the site, so a copy that is stored as moving, and has none, is a killed worker's.
type dutyRun struct {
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
	run := &dutyRun{Service: s, site: site, tasks: map[string]*task{}, ended: make(chan *task)}
	defer run.abandon()
	err := run.run(ctx)
	return run.next, err
}

func (run *dutyRun) run(ctx context.Context) (err error) {
	ticker := run.clock.NewTicker(listenEvery)
	defer ticker.Stop()
	for stale := true; err == nil; {
		if stale {
			if err := run.decide(ctx); err != nil || len(run.tasks) == 0 {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case t := <-run.ended:
			delete(run.tasks, t.copy.Dataset)
			stale, err = true, ctx.Err()
			if err == nil {
				err = run.write(ctx, func(tx *calendar.Tx, s *siteState) error { return s.finish(ctx, tx, t) })
			}
		case <-ticker.Chan():
			var serial int64
			serial, err = run.store.SiteDutySerial(ctx, run.site, models.DutyData)
			stale = serial != run.serial || run.calendar.Now() >= run.next
		}
	}
	return err
}

// decide acts until nothing is left to do but wait. It looks without the lock, and whatever it finds to do it decides again under the lock.
func (run *dutyRun) decide(ctx context.Context) (err error) {
	for {
		if run.serial, err = run.store.SiteDutySerial(ctx, run.site, models.DutyData); err != nil {
			return err
		}
		snapshot, err := run.calendar.Snapshot(ctx)
		if err != nil {
			return err
		}
		s, err := run.look(ctx, run.store, snapshot, run.calendar.Now())
		if err != nil {
			return err
		}
		for name, t := range run.tasks {
			if t.kind != removes && s.copies[name].State == models.DataRemoving {
				t.cancel(errUnwanted)
			}
		}
		if s.nextAction() == nil {
			run.next = s.next
			return nil
		}
		var begun *task
		err = run.write(ctx, func(tx *calendar.Tx, s *siteState) (err error) {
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
			run.start(ctx, begun)
		}
	}
}

func (run *dutyRun) write(ctx context.Context, change func(*calendar.Tx, *siteState) error) error {
	err := run.calendar.Write(ctx, func(tx *calendar.Tx) error {
		s, err := run.look(ctx, tx.Store, tx.Snapshot(), tx.Now)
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

// abandon cuts off what is still under way. The next run takes it up.
func (run *dutyRun) abandon() {
	for _, t := range run.tasks {
		t.cancel(context.Canceled)
	}
	for range run.tasks {
		<-run.ended
	}
}
