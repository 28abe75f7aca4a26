package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/berth-portal/berth/jobs"
	"github.com/berth-portal/berth/jobs/drivers/libvirt"
	"github.com/berth-portal/berth/jobs/drivers/local"
	"github.com/berth-portal/berth/jobs/drivers/manual"
	"github.com/berth-portal/berth/jobs/drivers/openstack"
	"github.com/berth-portal/berth/jobs/drivers/slurm"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/licences"
	"github.com/berth-portal/berth/scheduler/notices"
	"github.com/berth-portal/berth/scheduler/runner"
	"github.com/berth-portal/berth/scheduler/site"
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
	return jobs.Work(ctx, client, a.Settings.WorkerName, a.Runner(), a.Log)
}

// Runner gives what runs this process's steps.
func (a *App) Runner() *runner.Runner {
	telling := a.Notices()
	r := &runner.Runner{
		Store: a.Store, Calendar: a.Calendar, Clock: a.Clock, Worker: a.Settings.WorkerName, Hurry: 100 * time.Millisecond,
		Drivers: map[models.Driver]site.Driver{
			models.DriverLibvirt:   libvirt.Driver{Clock: a.Clock},
			models.DriverOpenStack: new(openstack.Driver),
			models.DriverManual:    manual.Driver{},
			models.DriverSlurm:     new(slurm.Driver),
			models.DriverLocal:     local.Driver{Folder: filepath.Join(a.Settings.Data, "local"), AllowOwnAccount: a.Settings.Demo},
		},
		Duties: map[models.Duty]runner.Duty{
			// Whatever frees room wakes this at once; the interval is for hosts that are added.
			models.DutyReplace:  {Every: models.Minute, Run: inTurn(a.Maintenance.Rescue, a.Bookings.ServeWaitingList, a.Bookings.Replace)},
			models.DutyHandOver: {Every: models.Minute, Run: a.Contracts.HandOver},
			models.DutyLicences: {Every: licences.Tick, Run: a.Licences.Poll},
			models.DutyReplay:   {Every: models.Hour, Run: a.Replays.Run},
			models.DutyFetch:    {Every: models.Hour, Run: a.Images.Fetch},
			models.DutyTidy:     {Every: models.Hour, Run: inTurn(a.Calendar.Tidy, a.Access.Tidy, a.Licences.Tidy, a.Images.Tidy, telling.Tidy)},

			models.DutyNotices:   {Every: notices.Tick, Run: telling.Pass},
			models.DutyReminders: {Every: models.Minute, Run: telling.Remind},
			models.DutyMail:      {Every: models.Minute, Run: telling.Send},
		},
	}
	r.SiteDuties = map[models.Duty]runner.SiteDuty{
		models.DutyStage:   a.Images.Stage(r.Drivers, booking.Evacuate),
		models.DutyData:    a.Datasets().Stage,
		models.DutyQueue:   func(ctx context.Context, _ models.ID) (models.Time, error) { return a.Queues.Pass(ctx) },
		models.DutyReserve: a.Reservations().Run,
		models.DutySurvey:  a.survey(r.Drivers).Run,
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

// redis says how to reach Redis, starting one in this process if none is set.
func (a *App) redis() (options *redis.Options, stop func(), err error) {
	if a.Settings.RedisURL != "" {
		// The parser's own message may repeat the password.
		if options, err = redis.ParseURL(a.Settings.RedisURL); err != nil {
			return nil, nil, errors.New("BERTH_REDIS_URL: write it as redis://:password@host:6379/0, rediss://… or unix:///path")
		}
		return options, func() {}, nil
	}
	server, password := miniredis.NewMiniRedis(), rand.Text()
	server.RequireAuth(password)
	if err := server.Start(); err != nil {
		return nil, nil, fmt.Errorf("start the in-process Redis: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go expireKeys(ctx, server)
	return &redis.Options{Addr: server.Addr(), Password: password}, func() { cancel(); server.Close() }, nil
}

// expireKeys passes the time for miniredis, whose keys would otherwise live for ever.
func expireKeys(ctx context.Context, server *miniredis.Miniredis) {
	for ticks := time.Tick(time.Second); ; server.FastForward(time.Second) {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}
