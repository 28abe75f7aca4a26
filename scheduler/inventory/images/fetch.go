package images

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
)

const (
	// maxFetches bounds those that one person has waiting, or failed and not dismissed.
	maxFetches = 10
	// longestFetch keeps a server that trickles from holding up the others for ever.
	longestFetch = 6 * time.Hour
)

// Intake says what may come into the catalogue: the largest file, and the addresses under which files may be fetched.
func (s *Service) Intake() (limit models.Bytes, sources []string) {
	return s.disks.Limit, s.disks.Sources.Listed()
}

// AskFetch has a worker fetch the spec's source, which is an address on the allow-list.
func (s *Service) AskFetch(ctx context.Context, actor models.Actor, spec VersionSpec) error {
	if err := s.CheckVersion(ctx, actor, spec); err != nil {
		return err
	}
	fetch := &models.Fetch{Duty: models.DutyFetch, Image: strings.TrimSpace(spec.Name), Address: models.Storable(spec.Source)}
	if err := s.disks.Sources.Check(fetch.Address); err != nil {
		return models.InvalidField("address", "%s", err)
	}
	spec.Source = disks.Shown(fetch.Address)
	return s.enqueue(ctx, actor, fetch, fetchSpec{VersionSpec: spec})
}

// fetchSpec is what a fetch keeps of its request.
type fetchSpec struct {
	VersionSpec
	// Machine is set if that is where the file comes from.
	Machine *models.Machine `json:",omitempty"`
}

func (s *Service) enqueue(ctx context.Context, actor models.Actor, fetch *models.Fetch, spec fetchSpec) error {
	text, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	fetch.PersonID, fetch.AskedAt, fetch.Spec = actor.ID, s.calendar.Now(), string(text)
	return s.store.Transaction(ctx, func(tx *store.Store) error {
		own, err := tx.Fetches(ctx, actor.ID)
		if err != nil {
			return err
		}
		if len(own) >= maxFetches {
			return models.Conflictf("you have %d fetches waiting or failed: wait for one, or dismiss one on the catalogue's page", len(own))
		}
		return tx.AddFetch(ctx, fetch)
	})
}

// Fetches gives the actor's fetches that are unfinished or have failed. An operator gets everyone's.
func (s *Service) Fetches(ctx context.Context, actor models.Actor) ([]models.Fetch, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	if actor.IsOperator() {
		actor.ID = 0
	}
	fetches, err := s.store.Fetches(ctx, actor.ID)
	if err != nil {
		return nil, err
	}
	for i := range fetches {
		fetches[i].Address = disks.Shown(fetches[i].Address)
	}
	if actor.Proof.CommunityID == 0 {
		return fetches, nil
	}
	// A token that is kept to a community learns of no other's.
	kept, err := s.store.Community(ctx, actor.Proof.CommunityID)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(fetches, func(f models.Fetch) bool {
		var spec fetchSpec
		return json.Unmarshal([]byte(f.Spec), &spec) != nil || spec.Community != kept.Name
	}), nil
}

// FindFetch gives one of Fetches.
func (s *Service) FindFetch(ctx context.Context, actor models.Actor, id models.ID) (*models.Fetch, error) {
	fetches, err := s.Fetches(ctx, actor)
	if fetch := models.Find(fetches, func(f *models.Fetch) bool { return f.ID == id }); fetch != nil || err != nil {
		return fetch, err
	}
	return nil, models.ErrNotFound
}

// DropFetch stops a fetch, or dismisses one that has failed.
func (s *Service) DropFetch(ctx context.Context, actor models.Actor, id models.ID) error {
	if _, err := s.FindFetch(ctx, actor, id); err != nil {
		return err
	}
	return s.store.Transaction(ctx, func(tx *store.Store) error { return tx.DeleteFetch(ctx, id) })
}

// opener gives a fetch's file to keep.
type opener func(ctx context.Context, fetch *models.Fetch, spec fetchSpec, keep func(io.Reader, models.Bytes) error) error

// Fetch is the duty that downloads from addresses.
func (s *Service) Fetch(ctx context.Context) error {
	return s.carryOut(ctx, models.DutyFetch, func(ctx context.Context, fetch *models.Fetch, _ fetchSpec, keep func(io.Reader, models.Bytes) error) error {
		body, size, err := s.disks.Download(ctx, fetch.Address)
		if err != nil {
			return err
		}
		defer func() { _ = body.Close() }()
		return keep(body, size)
	})
}

// carryOut takes a duty's fetches one after another. One that a killed worker left begins again.
func (s *Service) carryOut(ctx context.Context, duty models.Duty, open opener) error {
	for {
		fetch, err := s.store.NextFetch(ctx, duty)
		if errors.Is(err, models.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		if fetch.Error, err = explained(s.download(ctx, fetch, open)); err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		err = s.store.Transaction(ctx, func(tx *store.Store) (err error) {
			if fetch.Error == "" {
				return tx.DeleteFetch(ctx, fetch.ID)
			}
			_, err = tx.NoteFetch(ctx, fetch)
			return err
		})
		if err != nil {
			return err
		}
	}
}

// explained gives the reason for a failure that whoever asked can mend. Any other is Berth's own, and comes back as the error.
func explained(err error) (why string, fault error) {
	if invalid, is := errors.AsType[models.Invalid](err); is {
		return models.Storable(invalid[0].Message), nil
	}
	switch {
	case errors.As(err, new(disks.Refused)), errors.As(err, new(models.Conflict)):
		return models.Storable(err.Error()), nil
	case errors.Is(err, models.ErrForbidden):
		return "you may no longer add to this image", nil
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("it took more than %.0f hours: download the file yourself, and send that", longestFetch.Hours()), nil
	}
	return "", err
}

func (s *Service) download(ctx context.Context, fetch *models.Fetch, open opener) error {
	var spec fetchSpec
	if err := json.Unmarshal([]byte(fetch.Spec), &spec); err != nil {
		return err
	}
	actor, err := s.store.Actor(ctx, fetch.PersonID)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, longestFetch)
	defer cancel()
	return open(ctx, fetch, spec, func(body io.Reader, size models.Bytes) error {
		fetch.Size, fetch.Received = max(0, size), 0
		_, _, err := s.AddVersion(ctx, actor.At(s.calendar.Now()), spec.VersionSpec, &progressReader{Service: s, ctx: ctx, body: body, fetch: fetch})
		return err
	})
}

// progressReader is a download that stores its progress once a second, and ends if its fetch was dropped.
type progressReader struct {
	*Service
	ctx   context.Context
	body  io.Reader
	fetch *models.Fetch
	at    models.Time
}

func (r *progressReader) Read(p []byte) (int, error) {
	n, readErr := r.body.Read(p)
	r.fetch.Received += models.Bytes(n)
	if now := r.calendar.Now(); now != r.at || readErr != nil {
		r.at = now
		err := r.store.Transaction(r.ctx, func(tx *store.Store) error {
			wanted, err := tx.NoteFetch(r.ctx, r.fetch)
			if err == nil && !wanted {
				return disks.Refused("it was stopped")
			}
			return err
		})
		if err != nil {
			return n, err
		}
	}
	return n, readErr
}
