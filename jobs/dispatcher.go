package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/hibiken/asynq"
)

// resendAfter is how long a step may stay due before its task is taken for lost.
const resendAfter = 2 * time.Second

// longestStep replaces Asynq's 30 minutes: a site's duty runs for as long as it has images to send, and cuts off what stalls.
const longestStep = 30 * 24 * time.Hour

// dispatcher enqueues a task for each step that is due.
type dispatcher struct {
	client *asynq.Client
	steps  Steps
	log    *slog.Logger

	// sent has the tasks of the last pass, to spare Redis from hearing of them on every one.
	sent map[string]bool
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

func (d *dispatcher) pass(ctx context.Context, now time.Time) error {
	due, err := d.steps.Due(ctx)
	if err != nil {
		return err
	}
	sent := make(map[string]bool, len(due))
	for _, step := range due {
		// Dispatchers agree on the ID, so only one task is made. It changes with
		// each attempt, since a killed worker's task keeps its ID taken.
		attempt := (now.Unix() - int64(step.Due)) / int64(resendAfter.Seconds())
		id := fmt.Sprintf("%d:%d:%d", step.ID, step.Serial, attempt)
		if sent[id] = true; d.sent[id] {
			continue
		}
		task := asynq.NewTask(taskStep, []byte(step.ID.String()))
		_, err := d.client.EnqueueContext(ctx, task, asynq.TaskID(id), asynq.Queue(queueOf(step.Worker)), asynq.MaxRetry(0), asynq.Timeout(longestStep))
		if err != nil && !errors.Is(err, asynq.ErrTaskIDConflict) {
			return err
		}
	}
	d.sent = sent
	return nil
}
