package links

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/berth-portal/berth/models"
)

const (
	// checkEvery bounds how long a change in another process goes unseen. One in this process is seen by the next request.
	checkEvery = time.Second
	// unsureFor is how long open connections outlast a database that does not answer.
	unsureFor = 30 * time.Second
	// forgetAfter is how long an unused visit keeps what it knows of its application.
	forgetAfter = 10 * time.Minute
	// maxOpen bounds one person's requests and WebSockets in one process.
	maxOpen = 512
)

// Visit is the use of one host by the holder of one login or token.
type Visit struct {
	service *Service
	holder
	person models.ID
	// right ends when they have lost it, or the portal stops.
	right context.Context
	end   context.CancelFunc

	checking sync.Mutex
	checked  time.Time
	commits  int64

	finding sync.Mutex
	target  *target

	// These are under the service's lock.
	open int
	left time.Time
}

// Enter admits one request with a pass, which must call leave when it is over. It calls lost if the right ends before that.
func (s *Service) Enter(ctx context.Context, host Host, pass string, lost func()) (v *Visit, leave func(), _ error) {
	text, genuine := s.store.Unseal(passPurpose(host), pass)
	if !genuine {
		return nil, nil, models.ErrUnauthenticated
	}
	kind, digest, _ := strings.Cut(text, " ")
	v, err := s.visitOf(ctx, holder{host, models.Proof{Kind: models.CredentialKind(kind), Digest: digest}})
	if err != nil {
		return nil, nil, err
	}
	if !s.count(v, 1) {
		return nil, nil, models.ErrBusy
	}
	stop := context.AfterFunc(v.right, lost)
	return v, func() {
		stop()
		s.count(v, -1)
	}, nil
}

func (s *Service) visitOf(ctx context.Context, h holder) (*Visit, error) {
	s.mu.Lock()
	v := s.visits[h]
	s.mu.Unlock()
	if v != nil {
		return v, v.check(ctx)
	}
	v = &Visit{service: s, holder: h, checked: s.clock.Now(), commits: s.store.Commits(), left: s.clock.Now()}
	var err error
	if v.person, err = s.decide(ctx, h); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.visits[h] == nil {
		v.right, v.end = context.WithCancel(context.Background())
		s.visits[h] = v
	}
	return s.visits[h], nil
}

func (s *Service) count(v *Visit, change int) (allowed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[v.person]+change > maxOpen {
		return false
	}
	s.open[v.person] += change
	v.open, v.left = v.open+change, s.clock.Now()
	return true
}

// decide reads whether a holder may be at their host now.
func (s *Service) decide(ctx context.Context, h holder) (person models.ID, _ error) {
	now := s.calendar.Now()
	bearer, err := s.store.Bearer(ctx, h.Kind, h.Digest, now)
	if errors.Is(err, models.ErrNotFound) {
		return 0, models.ErrUnauthenticated
	}
	if err != nil {
		return 0, err
	}
	id, name := h.host.Link()
	admission, err := s.store.Admission(ctx, id, bearer.Actor.ID)
	switch {
	case errors.Is(err, models.ErrNotFound), err == nil && hostOf(name, id, admission.UID) != h.host:
		return 0, ErrOver
	case err != nil:
		return 0, err
	case !admission.Admits(bearer.Actor.Present(now)):
		return 0, models.ErrForbidden
	}
	return bearer.Actor.ID, stateError(admission.State)
}

// check decides again unless that has just been done, and ends the visit if the right is lost.
func (v *Visit) check(ctx context.Context) error {
	s := v.service
	v.checking.Lock()
	defer v.checking.Unlock()
	now, commits := s.clock.Now(), s.store.Commits()
	if commits == v.commits && now.Sub(v.checked) < checkEvery && v.right.Err() == nil {
		return nil
	}
	_, err := s.decide(ctx, v.holder)
	if err == nil {
		v.checked, v.commits = now, commits
		return nil
	}
	refused := errors.Is(err, models.ErrUnauthenticated) || errors.Is(err, models.ErrForbidden) || errors.As(err, new(models.Conflict))
	if refused || now.Sub(v.checked) > unsureFor {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.forget(v)
	}
	return err
}

// forget needs the service's lock.
func (s *Service) forget(v *Visit) {
	v.end()
	if s.visits[v.holder] == v {
		delete(s.visits, v.holder)
	}
}

// Watch closes the connections of those who lose their right, until the context ends. It then closes all.
func (s *Service) Watch(ctx context.Context) {
	ticker := s.clock.NewTicker(checkEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ticker.Chan():
		case <-ctx.Done():
		}
		round, cancel := context.WithTimeout(ctx, unsureFor)
		for _, v := range s.inUse(ctx.Err() != nil) {
			_ = v.check(round) // It acts on what it finds.
		}
		cancel()
	}
}

// inUse gives the visits with open requests. It forgets those that have long had none or, when stopping, all.
func (s *Service) inUse(stopping bool) (visits []*Visit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range s.visits {
		if stopping || v.open == 0 && s.clock.Since(v.left) > forgetAfter {
			s.forget(v)
		} else if v.open > 0 {
			visits = append(visits, v)
		}
	}
	return visits
}
