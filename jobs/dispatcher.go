package jobs

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"log/slog"
	"slices"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/berth-portal/berth/models"
)

const (
	// checkAfter is how long steps may stay due before the dispatcher asks whether their task is still waiting.
	checkAfter = time.Second
	// stepsPerTask are leased and read together.
	stepsPerTask = 250
)

// dispatcher enqueues tasks for the steps that are due.
type dispatcher struct {
	redis     redis.UniversalClient
	client    *asynq.Client
	inspector *asynq.Inspector
	steps     Steps
	log       *slog.Logger

	// sent has the task of each step that was due at the last pass.
	sent map[occasion]*sentTask
}

// occasion is one time that a step needs a worker. Another comes with a new serial, or when a lease runs out.
type occasion struct {
	step        models.ID
	serial      int64
	leasedUntil models.Time
}

func occasionOf(step models.Step) occasion { return occasion{step.ID, step.Serial, step.LeasedUntil} }

type sentTask struct {
	queue, id string
	// seenAt is when it was last known to be waiting.
	seenAt time.Time
	gone   bool
}

func newDispatcher(client redis.UniversalClient, steps Steps, log *slog.Logger) *dispatcher {
	return &dispatcher{
		redis: client, client: asynq.NewClientFromRedisClient(client), inspector: asynq.NewInspectorFromRedisClient(client),
		steps: steps, log: log,
	}
}

func (d *dispatcher) run(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	failing := false
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			err := d.pass(ctx, now)
			if err != nil && !failing && ctx.Err() == nil {
				d.log.ErrorContext(ctx, "steps cannot be dispatched; trying until they can", "error", err)
			} else if err == nil && failing {
				d.log.InfoContext(ctx, "steps are being dispatched again")
			}
			failing = err != nil
		}
	}
}

// pass sends the steps that are due, except those whose task is still waiting.
func (d *dispatcher) pass(ctx context.Context, now time.Time) error {
	due, err := d.steps.Due(ctx)
	if err != nil {
		return err
	}
	sent := make(map[occasion]*sentTask, len(due))
	unsent := map[string][]models.Step{}
	for _, step := range due {
		task := d.sent[occasionOf(step)]
		if err := d.check(task, now); err != nil {
			return err
		}
		if task == nil || task.gone {
			queue := queueOf(step.Worker)
			unsent[queue] = append(unsent[queue], step)
		} else {
			sent[occasionOf(step)] = task
		}
	}
	d.sent = sent
	for queue, steps := range unsent {
		for some := range slices.Chunk(steps, stepsPerTask) {
			if err := d.send(ctx, queue, some, now); err != nil {
				return err
			}
		}
	}
	return nil
}

// check finds out whether Redis has lost a task, or a worker has taken it without leasing its steps, as one that is killed does.
func (d *dispatcher) check(task *sentTask, now time.Time) error {
	if task == nil || task.gone || now.Sub(task.seenAt) < checkAfter {
		return nil
	}
	info, err := d.inspector.GetTaskInfo(task.queue, task.id)
	switch {
	case errors.Is(err, asynq.ErrQueueNotFound):
		// Redis has been emptied. A client names each queue to it only once, and without that no task could be found again.
		task.gone, d.client = true, asynq.NewClientFromRedisClient(d.redis)
	case errors.Is(err, asynq.ErrTaskNotFound):
		task.gone = true
	case err != nil:
		return err
	default:
		task.gone, task.seenAt = info.State != asynq.TaskStatePending, now
	}
	return nil
}

func (d *dispatcher) send(ctx context.Context, queue string, steps []models.Step, now time.Time) error {
	var payload []byte
	// Dispatchers that see the same steps in the same second agree on the ID, and make one task.
	// It differs from one second to the next, since a killed worker's task keeps its ID taken.
	digest := fnv.New64a()
	for _, step := range steps {
		payload = fmt.Appendf(payload, "%d ", step.ID)
		_, _ = fmt.Fprint(digest, occasionOf(step))
	}
	task := &sentTask{queue: queue, id: fmt.Sprintf("%d:%x", now.Unix(), digest.Sum64()), seenAt: now}
	_, err := d.client.EnqueueContext(ctx, asynq.NewTask(taskStep, payload), asynq.TaskID(task.id), asynq.Queue(queue), asynq.MaxRetry(0))
	if err != nil && !errors.Is(err, asynq.ErrTaskIDConflict) {
		return err
	}
	for _, step := range steps {
		d.sent[occasionOf(step)] = task
	}
	return nil
}
