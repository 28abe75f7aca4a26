package files

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/pkg/sftp"
	"golang.org/x/sync/semaphore"

	"github.com/berth-portal/berth/models"
)

const (
	// atOnce bounds one person's connections to one site, from one process. Each serves one request at a time.
	atOnce         = 8
	connectTimeout = 30 * time.Second
	// keepIdle spares a page that follows a log from logging in each time. keepInAll is when sudo is asked again all the same.
	keepIdle  = 30 * time.Second
	keepInAll = 5 * time.Minute
	// tidyTime is for removing a part of a file once its sender has gone. After that the connection is closed, which ends any wait.
	tidyTime = 10 * time.Second
)

// account is as whom, and where, a connection acts.
type account struct {
	site, person models.ID
	login        string
}

type connection struct {
	*sftp.Client
	stream io.Closer
	opened time.Time
	lost   atomic.Bool
	// expiry is set while it is idle.
	expiry clockwork.Timer
}

type connections struct {
	turns *semaphore.Weighted
	idle  []*connection
}

type pool struct {
	clock    clockwork.Clock
	mu       sync.Mutex
	accounts map[account]*connections
}

// connect gives a connection that is the caller's alone until they call done.
func (s *Service) connect(ctx context.Context, l location) (_ *sftp.Client, done func(), _ error) {
	limited, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	of := s.pool.of(account{l.site.ID, l.member.PersonID, l.member.Login})
	if of.turns.Acquire(limited, 1) != nil {
		return nil, nil, models.ErrBusy
	}
	c := s.pool.take(of)
	if c == nil {
		var err error
		if c, err = s.dial(limited, l); err != nil {
			of.turns.Release(1)
			return nil, nil, l.explain(err)
		}
	}
	stop := context.AfterFunc(ctx, func() { s.pool.clock.AfterFunc(tidyTime, func() { _ = c.stream.Close() }) })
	done = func() {
		defer of.turns.Release(1)
		if stop() && s.pool.clock.Since(c.opened) < keepInAll {
			s.pool.put(of, c)
		} else {
			_ = c.stream.Close()
		}
	}
	if err := l.refuseLinks(c.Client); err != nil {
		done()
		return nil, nil, err
	}
	return c.Client, done, nil
}

func (s *Service) dial(ctx context.Context, l location) (*connection, error) {
	stream, err := s.servers[l.site.Driver].ServeFiles(ctx, *l.site, l.member)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = stream.Close() })()
	client, err := sftp.NewClientPipe(stream, stream)
	if err != nil {
		return nil, errors.Join(err, stream.Close())
	}
	c := &connection{Client: client, stream: stream, opened: s.pool.clock.Now()}
	go func() {
		_ = client.Wait()
		c.lost.Store(true)
		_ = stream.Close()
	}()
	return c, nil
}

func (p *pool) of(a account) *connections {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.accounts[a] == nil {
		p.accounts[a] = &connections{turns: semaphore.NewWeighted(atOnce)}
	}
	return p.accounts[a]
}

// take gives an idle connection that has not been lost meanwhile, or nil.
func (p *pool) take(of *connections) *connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(of.idle) > 0 {
		c := of.idle[len(of.idle)-1]
		of.idle = of.idle[:len(of.idle)-1]
		if c.expiry.Stop() && !c.lost.Load() {
			return c
		}
	}
	return nil
}

func (p *pool) put(of *connections, c *connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	of.idle = append(of.idle, c)
	c.expiry = p.clock.AfterFunc(keepIdle, func() { _ = c.stream.Close() })
}

// Close ends the connections that are idle.
func (s *Service) Close() {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	for _, of := range s.pool.accounts {
		for _, c := range of.idle {
			_ = c.stream.Close()
		}
	}
}
