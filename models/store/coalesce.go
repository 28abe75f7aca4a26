package store

import (
	"context"
	"slices"
	"sync"
)

// coalescer runs one query for all who ask while its last is under way. Every request makes a few
// small queries, whose round trips would cost a busy database more than all its writing does.
// Each answer is from a query that began after it was asked for.
type coalescer[K comparable, V any] struct {
	joining, running sync.Mutex
	next             *flight[K, V]
}

type flight[K comparable, V any] struct {
	once    sync.Once
	keys    []K
	answers map[K]V
	err     error
}

// ask gives the zero value for a key that has no answer. In a transaction the query is its own.
func (c *coalescer[K, V]) ask(ctx context.Context, s *Store, key K, query func(context.Context, []K) (map[K]V, error)) (V, error) {
	if c == nil || s.in(ctx) != s {
		answers, err := query(ctx, []K{key})
		return answers[key], err
	}
	c.joining.Lock()
	if c.next == nil {
		c.next = new(flight[K, V])
	}
	f := c.next
	if !slices.Contains(f.keys, key) {
		f.keys = append(f.keys, key)
	}
	if len(f.keys) == batchSize {
		c.next = nil
	}
	c.joining.Unlock()
	f.once.Do(func() {
		// It outlives the caller that happened to begin it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lockTimeout)
		defer cancel()
		c.running.Lock()
		defer c.running.Unlock()
		c.close(f)
		f.answers, f.err = query(ctx, f.keys)
	})
	return f.answers[key], f.err
}

// close lets nobody else join a flight.
func (c *coalescer[K, V]) close(f *flight[K, V]) {
	c.joining.Lock()
	defer c.joining.Unlock()
	if c.next == f {
		c.next = nil
	}
}
