// Package jobs delivers due steps to workers through Asynq. It decides nothing
// and remembers nothing: the database says what is due, so whatever Redis loses
// is found again.
package jobs

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/berth-portal/berth/models"
)

const (
	taskStep    = "step"
	sharedQueue = "steps"
	concurrency = 16
	// pollInterval is how often the dispatcher looks at the database, and an idle worker at Redis.
	pollInterval = 100 * time.Millisecond
	// stopTimeout is how long running steps may go on when the worker stops.
	// Those that are then cut off have releaseTimeout to hand their steps back.
	stopTimeout, releaseTimeout = 8 * time.Second, 4 * time.Second
)

// Steps is what a worker runs.
type Steps interface {
	Due(ctx context.Context) ([]models.Step, error)
	Run(ctx context.Context, step models.ID) error
}

// Work dispatches and runs steps until the context ends. Any number of
// processes may do so at once.
func Work(ctx context.Context, client redis.UniversalClient, worker string, steps Steps, log *slog.Logger) error {
	return work(ctx, client, worker, steps, log, stopTimeout)
}

func work(ctx context.Context, client redis.UniversalClient, worker string, steps Steps, log *slog.Logger, grace time.Duration) error {
	// Asynq's own cancelling does not wait for the task, which would leave its step leased and its commands running.
	running, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	defer cutOff()
	server := asynq.NewServerFromRedisClient(client, asynq.Config{
		Concurrency:       concurrency,
		Queues:            map[string]int{sharedQueue: 1, queueOf(worker): 1},
		TaskCheckInterval: pollInterval,
		ShutdownTimeout:   grace + releaseTimeout,
		Logger:            asynqLog{log},
		LogLevel:          asynq.WarnLevel,
	})
	err := server.Start(asynq.HandlerFunc(func(_ context.Context, task *asynq.Task) error {
		id, err := models.ParseID(string(task.Payload()))
		if err == nil {
			err = steps.Run(running, id)
		}
		// Retries are kept in the step's row. To Asynq every task succeeds, so it archives none.
		if err != nil {
			log.Warn("a step failed, and will be tried again", "step", id, "error", err)
		}
		return nil
	}))
	if err != nil {
		return fmt.Errorf("start the worker: %w", err)
	}
	d := dispatcher{client: asynq.NewClientFromRedisClient(client), steps: steps, log: log}
	d.run(ctx)
	defer time.AfterFunc(grace, cutOff).Stop()
	server.Shutdown()
	return nil
}

// queueOf names the queue of the steps that only one worker can take.
func queueOf(worker string) string {
	if worker == "" {
		return sharedQueue
	}
	return sharedQueue + ":" + worker
}

// asynqLog sends Asynq's own messages to ours.
type asynqLog struct{ log *slog.Logger }

func (l asynqLog) Debug(args ...any) { l.log.Debug(fmt.Sprint(args...)) }
func (l asynqLog) Info(args ...any)  { l.log.Info(fmt.Sprint(args...)) }
func (l asynqLog) Warn(args ...any)  { l.log.Warn(fmt.Sprint(args...)) }
func (l asynqLog) Error(args ...any) { l.log.Error(fmt.Sprint(args...)) }
func (l asynqLog) Fatal(args ...any) { l.log.Error(fmt.Sprint(args...)) }
