package datasets

import (
	"context"
	"errors"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/dutyloop"
)

// listenEvery is how often a duty that is busy looks whether it has been woken.
const listenEvery = 200 * time.Millisecond

// errUnchanged rolls back a write that has nothing to store.
var errUnchanged = errors.New("nothing changed")

// dutyRun is one run of a site's duty.
type dutyRun struct {
	*Service
	site models.ID
	loop *dutyloop.Loop[string, *task] // by dataset
	// serial is the duty's when the last decision was made, which stands until next.
	serial int64
	next   models.Time
}

// Stage is one site's duty. It returns once nothing is under way there, with the time at which it is next needed.
func (s *Service) Stage(ctx context.Context, site models.ID) (models.Time, error) {
	run := &dutyRun{Service: s, site: site, loop: dutyloop.New[string, *task]()}
	err := run.loop.Run(ctx, s.clock, dutyloop.Duty[*task]{Decide: run.decide, Finish: run.finish, Listen: run.listen, Interval: listenEvery})
	return run.next, err
}

func (run *dutyRun) finish(ctx context.Context, t *task) error {
	return run.write(ctx, func(tx *calendar.Tx, s *siteState) error { return s.finish(ctx, tx, t) })
}

func (run *dutyRun) listen(ctx context.Context) (stale bool, err error) {
	serial, err := run.store.SiteDutySerial(ctx, run.site, models.DutyData)
	return serial != run.serial || run.calendar.Now() >= run.next, err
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
		s, err := look(ctx, run.store, snapshot, run.calendar.Now(), run.site, run.loop.Tasks)
		if err != nil {
			return err
		}
		for name, t := range run.loop.Tasks {
			if t.kind != removes && s.copies[name].State == models.DataRemoving {
				run.loop.Cancel(name, errUnwanted)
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
		s, err := look(ctx, tx.Store, tx.Snapshot(), tx.Now, run.site, run.loop.Tasks)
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
