package app

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/berth-portal/berth/jobs"
	"github.com/berth-portal/berth/jobs/drivers/libvirt"
	"github.com/berth-portal/berth/jobs/drivers/manual"
	"github.com/berth-portal/berth/jobs/drivers/openstack"
	"github.com/berth-portal/berth/jobs/drivers/slurm"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar/guard"
	"github.com/berth-portal/berth/scheduler/features/notices"
	"github.com/berth-portal/berth/scheduler/inventory/accounts"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/charging"
	"github.com/berth-portal/berth/scheduler/workers/licences"
	"github.com/berth-portal/berth/scheduler/workers/runner"
)

// Work runs the workers until the context ends, and then gives nil once they have stopped.
func (a *App) Work(ctx context.Context) error {
	options, stop, err := a.redis()
	if err != nil {
		return err
	}
	defer stop()
	client := redis.NewClient(options)
	defer func() { _ = client.Close() }()
	a.Log.Info("working", "worker", a.Settings.WorkerName)
	defer a.Log.Info("the workers have stopped")
	ctx, cancel := context.WithCancel(ctx)
	var freshening sync.WaitGroup
	defer freshening.Wait()
	defer cancel()
	freshening.Go(func() { a.keepCalendarFresh(ctx) })
	return jobs.Work(ctx, client, a.Settings.WorkerName, a.Runner(), a.Log)
}

func (a *App) keepCalendarFresh(ctx context.Context) {
	a.Calendar.KeepFresh(ctx, func(err error) { a.Log.WarnContext(ctx, "the calendar could not be brought up to date", "error", err) })
}

// Runner gives what runs this process's steps.
func (a *App) Runner() *runner.Runner {
	telling := a.Notices()
	r := &runner.Runner{
		Store: a.Store, Calendar: a.Calendar, Clock: a.Clock, Worker: a.Settings.WorkerName, Hurry: 100 * time.Millisecond,
		Began: a.metrics.Began, Portal: a.Sessions.Portal,
		Drivers: map[models.Driver]site.Driver{
			models.DriverLibvirt:   libvirt.Driver{Clock: a.Clock},
			models.DriverOpenStack: new(openstack.Driver),
			models.DriverManual:    manual.Driver{},
			models.DriverSlurm:     new(slurm.Driver),
			models.DriverLocal:     a.localDriver(),
		},
		Duties: map[models.Duty]runner.Duty{
			// Whatever frees room wakes this at once; the interval is for hosts that are added.
			models.DutyReplace:  {Every: models.Minute, Run: inTurn(a.Maintenance.Rescue, a.Waitlist.ServeWaitingList, a.Windows.MoveEarlier)},
			models.DutyHandOver: {Every: models.Minute, Run: a.Contracts.HandOver},
			models.DutyLicences: {Every: licences.Tick, Run: a.Licences.Poll},
			models.DutyReplay:   {Every: models.Hour, Run: a.Comparisons.Run},
			models.DutyFetch:    {Every: models.Hour, Run: a.Images.Fetch},
			models.DutyTidy:     {Every: models.Hour, Run: inTurn(a.Calendar.Tidy, a.Access.Tidy, a.Bookings.Tidy, a.Waitlist.Tidy, a.Licences.Tidy, a.Images.Tidy, telling.Tidy, guard.NewReceipts(a.Store, a.Clock).Tidy)},

			models.DutyNotices:   {Every: notices.Tick, Run: telling.Pass},
			models.DutyReminders: {Every: models.Minute, Run: telling.Remind},
			models.DutyMail:      {Every: models.Minute, Run: telling.Send},
		},
	}
	r.Duties[models.DutySave] = runner.Duty{Every: models.Hour, Run: a.Images.Save(r.Drivers)}
	following := &accounts.Service{Store: a.Store, Calendar: a.Calendar, Accountant: slurm.Driver{}}
	r.SiteDuties = map[models.Duty]runner.SiteDuty{
		models.DutyStage:    a.Reservations.UnlessPaused(a.Images.Stage(r.Drivers, record.Evacuate)),
		models.DutyData:     a.Reservations.UnlessPaused(a.Datasets.Stage),
		models.DutyQueue:    func(ctx context.Context, _ models.ID) (models.Time, error) { return a.Queues.Pass(ctx) },
		models.DutyReserve:  a.Reservations.Run,
		models.DutyRules:    a.Reservations.ReadRules,
		models.DutyFollow:   following.Follow,
		models.DutyCharge:   (&charging.Service{Store: a.Store, Calendar: a.Calendar, Accountant: slurm.Driver{}, Follow: following.Follow}).Run,
		models.DutySurvey:   a.survey(r.Drivers).Run,
		models.DutyEstimate: r.Estimate,
	}
	return r
}

func inTurn(tasks ...func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		for _, task := range tasks {
			err = errors.Join(err, task(ctx))
		}
		return err
	}
}
