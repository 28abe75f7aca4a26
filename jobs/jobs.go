// Package jobs delivers due steps to workers through Asynq. It decides nothing
// and remembers nothing: the database says what is due, so whatever Redis loses
// is found again.
package jobs

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/berth-portal/berth/models"
)

const (
	taskStep    = "step"
	sharedQueue = "steps"
	// concurrency is how many tasks may be taking their steps at once. A task ends there, and its steps run on.
	concurrency = 4
	// pollInterval is how often the dispatcher looks at the database, and an idle worker at Redis.
	pollInterval = 100 * time.Millisecond
	// stopTimeout is how long running steps may go on when the worker stops.
	// Those that are then cut off have releaseTimeout to hand their steps back.
	stopTimeout, releaseTimeout = 8 * time.Second, 4 * time.Second
)

// Steps is what a worker runs.
type Steps interface {
	// Due lists steps in the order in which they should be sent.
	Due(ctx context.Context) ([]models.Step, error)
	// Take leases those of some steps that are still due, and gives what runs them.
	Take(ctx context.Context, steps []models.ID) (run func() error, err error)
}

// Work dispatches and runs steps until the context ends. Any number of
// processes may do so at once.
func Work(ctx context.Context, client redis.UniversalClient, worker string, steps Steps, log *slog.Logger) error {
	return work(ctx, client, worker, steps, log, stopTimeout)
}

func work(ctx context.Context, client redis.UniversalClient, worker string, steps Steps, log *slog.Logger, grace time.Duration) error {
	// Steps that are running when the worker stops have some time to finish.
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
	// Steps outlive their task, so that no number of slow ones keeps the next task waiting.
	var taken sync.WaitGroup
	err := server.Start(asynq.HandlerFunc(func(_ context.Context, task *asynq.Task) error {
		// Retries are kept in the step's row. To Asynq every task succeeds, so it archives none.
		run, err := take(running, steps, task)
		if err != nil {
			log.Warn("steps could not be taken, and will be sent again", "error", err)
			return nil
		}
		taken.Go(func() {
			if err := run(); err != nil {
				log.Warn("a step failed, and will be tried again", "error", err)
			}
		})
		return nil
	}))
	if err != nil {
		return fmt.Errorf("start the worker: %w", err)
	}
	newDispatcher(client, steps, log).run(ctx)
	defer time.AfterFunc(grace, cutOff).Stop()
	giveUp := time.After(grace + releaseTimeout)
	server.Shutdown()
	ended := make(chan struct{})
	go func() {
		taken.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-giveUp:
	}
	return nil
}

// take reads a task, which is the IDs of its steps with spaces between them.
func take(ctx context.Context, steps Steps, task *asynq.Task) (run func() error, err error) {
	var ids []models.ID
	for field := range strings.FieldsSeq(string(task.Payload())) {
		id, err := models.ParseID(field)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return steps.Take(ctx, ids)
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
