package licences

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/lmstat"
)

// Tick is how often Poll should be called.
const Tick = models.Seconds(5)

// poll is one run of a command, for all the pools that share it.
type poll struct {
	key   string
	pools []*models.Pool
	due   bool
	// timeout is the longest that any of the pools allows.
	timeout models.Seconds
}

// Poll runs the commands that are due, each on its own, and returns once none
// is running. While a slow one runs it goes on starting the others as they fall due.
func (s *Service) Poll(ctx context.Context) (err error) {
	type result struct {
		key string
		err error
	}
	running, results := map[string]bool{}, make(chan result)
	start := func() {
		due, dueErr := s.due(ctx)
		for _, p := range due {
			if !running[p.key] {
				running[p.key] = true
				go func() { results <- result{p.key, s.ask(ctx, p)} }()
			}
		}
		err = cmp.Or(err, dueErr)
	}
	ticker := s.clock.NewTicker(Tick.Duration())
	defer ticker.Stop()
	for start(); ; {
		err = cmp.Or(err, s.syncWithheld(ctx))
		if len(running) == 0 {
			return err
		}
		select {
		case r := <-results:
			delete(running, r.key)
			err = cmp.Or(err, r.err)
		case <-ticker.Chan():
			// After a fault nothing new starts, so that it is reported once the rest have ended.
			if err == nil {
				start()
			}
		}
	}
}

func (s *Service) due(ctx context.Context) ([]*poll, error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	states, err := s.store.LicenceStates(ctx)
	if err != nil {
		return nil, err
	}
	polls := map[string]*poll{}
	for i := range snapshot.Inventory.Pools {
		pool := &snapshot.Inventory.Pools[i]
		if !pool.Polled() {
			continue
		}
		key := strings.Join(pool.Server.Command, "\x00")
		p := cmp.Or(polls[key], &poll{key: key})
		p.pools, p.timeout = append(p.pools, pool), max(p.timeout, pool.Server.Timeout)
		p.due = p.due || states[pool.ID].PolledAt.Add(pool.Server.Every) <= s.calendar.Now()
		polls[key] = p
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(polls)), func(p *poll) bool { return !p.due }), nil
}

// ask gives an error only if it could not record the answer. A server that is down is no fault of Berth's.
func (s *Service) ask(ctx context.Context, p *poll) (err error) {
	limited, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	answer := Answer{Asked: s.calendar.Now()}
	timer := s.clock.AfterFunc(p.timeout.Duration(), func() { cancel(fmt.Errorf("it gave no answer within %s, and was killed", p.timeout)) })
	output, runErr := s.run(limited, p.pools[0].Server.Command, lmstat.MaxSize)
	timer.Stop()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	answer.Given = s.calendar.Now()
	// Counts are good whatever the exit code, which may only mean that one server of three is down.
	answer.Features, answer.Err = lmstat.Parse(bytes.NewReader(output))
	if answer.Err != nil && runErr != nil {
		if len(output) == 0 {
			answer.Err = fmt.Errorf("the command failed: %w", runErr)
		} else {
			answer.Err = fmt.Errorf("%w (%w)", answer.Err, runErr)
		}
	}
	for _, pool := range p.pools {
		err = errors.Join(err, s.Record(ctx, pool, answer))
	}
	return err
}
