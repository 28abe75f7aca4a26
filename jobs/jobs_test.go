package jobs

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/berth-portal/berth/models"
)

// oneStep is due until it has begun.
type oneStep struct {
	begun atomic.Bool
	run   func(context.Context)
}

func (s *oneStep) Due(context.Context) ([]models.Step, error) {
	if s.begun.Load() {
		return nil, nil
	}
	return []models.Step{{ID: 1}}, nil
}

func (s *oneStep) Take(ctx context.Context, _ []models.ID) (func() error, error) {
	first := !s.begun.Swap(true)
	return func() error {
		if first {
			s.run(ctx)
		}
		return nil
	}, nil
}

func TestAWorkerThatStopsWaitsForItsSteps(t *testing.T) {
	for name, c := range map[string]struct {
		grace, takes time.Duration
		cutOff       bool
	}{
		"one that ends in time is left to": {time.Minute, 300 * time.Millisecond, false},
		"a long one is cut off":            {time.Millisecond, time.Hour, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, signal := context.WithCancel(t.Context())
			var cutOff, released atomic.Bool
			step := &oneStep{run: func(ctx context.Context) {
				signal()
				select {
				case <-time.After(c.takes):
				case <-ctx.Done():
					cutOff.Store(true)
					time.Sleep(300 * time.Millisecond)
				}
				released.Store(true)
			}}
			client := redis.NewClient(&redis.Options{Addr: miniredis.RunT(t).Addr()})
			defer func() { _ = client.Close() }()
			err := work(ctx, client, "one", step, slog.New(slog.DiscardHandler), c.grace)
			if err != nil || !released.Load() || cutOff.Load() != c.cutOff {
				t.Errorf("cut off: %v; over before the worker: %v; %v", cutOff.Load(), released.Load(), err)
			}
		})
	}
}
