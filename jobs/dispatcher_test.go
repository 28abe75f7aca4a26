package jobs

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

// dueSteps stay due, since no worker takes them.
type dueSteps struct {
	Steps
	due []models.Step
}

func (s *dueSteps) Due(context.Context) ([]models.Step, error) { return s.due, nil }

func TestAStepIsSentAgainOnlyWhenItsTaskIsNoLongerWaiting(t *testing.T) {
	server := miniredis.RunT(t)
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer func() { _ = client.Close() }()
	steps := &dueSteps{}
	for id := range models.ID(2*stepsPerTask + 1) {
		steps.due = append(steps.due, models.Step{ID: id + 1})
	}
	d, now := newDispatcher(client, steps, slog.New(slog.DiscardHandler)), time.Unix(1_800_000_000, 0)
	expect := func(when string, seconds, tasks int) []*asynq.TaskInfo {
		t.Helper()
		for range seconds {
			now = now.Add(time.Second)
			must.Do(d.pass(t.Context(), now))
		}
		waiting := must.Get(d.inspector.ListPendingTasks(sharedQueue))
		if len(waiting) != tasks {
			t.Fatalf("%s, %d tasks are waiting, not %d", when, len(waiting), tasks)
		}
		return waiting
	}
	expect("after a minute without a worker", 60, 3)

	server.FlushAll()
	expect("a second after Redis was emptied", 1, 3)
	waiting := expect("a minute after that", 60, 3)

	must.Do(d.inspector.DeleteTask(sharedQueue, waiting[0].ID))
	waiting = expect("after a worker took one and leased nothing", 1, 3)

	// Asynq archives the task of a worker that was killed, and its ID stays taken.
	must.Do(d.inspector.ArchiveTask(sharedQueue, waiting[0].ID))
	expect("after a worker was killed with one", 1, 3)

	steps.due[0].LeasedUntil = models.TimeOf(now)
	expect("after a lease ran out", 5, 4)
}

// slowSteps run until the worker stops. One is due at a time, so each has a task of its own.
type slowSteps struct {
	lock  sync.Mutex
	taken []models.ID
	all   int
	stop  func()
}

func (s *slowSteps) Due(context.Context) ([]models.Step, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if len(s.taken) >= s.all {
		s.stop()
		return nil, nil
	}
	return []models.Step{{ID: models.ID(len(s.taken) + 1)}}, nil
}

func (s *slowSteps) Take(ctx context.Context, ids []models.ID) (func() error, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.taken = slices.Compact(append(s.taken, ids...))
	return func() error { <-ctx.Done(); return nil }, nil
}

func TestSlowStepsKeepNoTaskWaiting(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: miniredis.RunT(t).Addr()})
	defer func() { _ = client.Close() }()
	ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
	defer stop()
	steps := &slowSteps{all: concurrency + 2, stop: stop}
	must.Do(work(ctx, client, "one", steps, slog.New(slog.DiscardHandler), time.Millisecond))
	if len(steps.taken) != steps.all {
		t.Errorf("of %d steps, only %v were taken", steps.all, steps.taken)
	}
}
