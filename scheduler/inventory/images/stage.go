package images

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/dutyloop"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/staging"
	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// listenEvery is how often a duty that is busy looks whether it has been woken.
	listenEvery = 100 * time.Millisecond
	// idleLook bounds the wait for what wakes nobody, such as a cache that was made smaller.
	idleLook = models.Minute
)

// Evacuate gives a booking's slots on some hosts other hosts, or fails the booking, uncharged.
type Evacuate func(ctx context.Context, tx *calendar.Tx, booking models.ID, hosts models.HostSet, why string) error

// Stage gives the duty that sends images to one site's hosts. It returns once nothing is under way.
func (s *Service) Stage(drivers map[models.Driver]site.Driver, evacuate Evacuate) func(context.Context, models.ID) (models.Time, error) {
	return func(ctx context.Context, id models.ID) (models.Time, error) {
		snapshot, err := s.calendar.Snapshot(ctx)
		if err != nil {
			return 0, err
		}
		at := snapshot.Inventory.Site(id)
		if at == nil || !at.Driver.TakesImages() {
			return models.Forever, nil
		}
		stager, can := drivers[at.Driver].(site.Stager)
		if !can {
			return 0, fmt.Errorf("this worker cannot send images with the driver %q", at.Driver)
		}
		run := &dutyRun{Service: s, site: id, stager: stager, evacuate: evacuate, loop: dutyloop.New[models.CopyKey, *task]()}
		err = run.loop.Run(ctx, s.clock, dutyloop.Duty[*task]{Decide: run.decide, Finish: run.finish, Listen: run.listen, Interval: listenEvery})
		return min(run.next, s.calendar.Now().Add(idleLook)), err
	}
}

// dutyRun is one run of a site's duty.
type dutyRun struct {
	*Service
	site     models.ID
	stager   site.Stager
	evacuate Evacuate

	loop  *dutyloop.Loop[models.CopyKey, *task]
	meter meter

	// What the last decision was made on, and until when it stands.
	serial   int64
	snapshot *plan.Snapshot
	likely   []staging.Want
	next     models.Time
	// noted is when progress was last stored.
	noted models.Time
}

// listen reports whether there is cause to decide again, and stores progress once a second.
func (run *dutyRun) listen(ctx context.Context) (stale bool, err error) {
	now := run.calendar.Now()
	serial, err := run.store.SiteDutySerial(ctx, run.site, models.DutyStage)
	stale = serial != run.serial || now >= run.next
	if err != nil || now == run.noted {
		return stale, err
	}
	run.noted = now
	// A cancellation frees the link without waking the duty, so any change to the calendar is cause to decide again.
	snapshot, err := run.calendar.Snapshot(ctx)
	return stale || snapshot != run.snapshot, errors.Join(err, run.noteProgress(ctx, now))
}
