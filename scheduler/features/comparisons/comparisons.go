// Package comparisons lets operators compare queue policies on a log that they upload, or on a site's
// own history. It keeps the requests and the results; the pure replay package does the work.
package comparisons

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
	"github.com/berth-portal/berth/scheduler/pure/replay"
)

const (
	// MaxUpload is the largest file, as it is sent.
	MaxUpload = 256 * models.MiB
	// maxKept bounds one person's replays, and so the files that wait.
	maxKept = 50
)

// Service takes requests for replays, runs them and keeps their results.
type Service struct {
	// Solver is tried in studies of joint allocation, if it is set.
	Solver coalloc.Solver
	// Quotas bound the logs that wait for a worker.
	Quotas disks.Quotas

	store    *store.Store
	calendar *calendar.Calendar
	uploads  uploads
}

// New gives the service. Uploads wait in a folder that the workers share.
func New(st *store.Store, cal *calendar.Calendar, folder string) *Service {
	return &Service{store: st, calendar: cal, uploads: uploads{folder, MaxUpload}}
}

// Request names a site or brings a file.
type Request struct {
	Site     string
	FileName string
	File     io.Reader
	Policies []models.Policy
	// Processors is 0 for the log's or the site's own.
	Processors int
	// Study, if it is set, takes the place of Policies and Processors. It and the rest are as models.ParseTestbed reads them.
	Study, Sites, Uplink, Dataset string
}

func mayReplay(actor models.Actor) error {
	switch {
	case !actor.Known():
		return models.ErrUnauthenticated
	case !actor.OperatesAny():
		return models.ErrForbidden
	}
	return nil
}

// Sites gives those whose history the actor may replay.
func (s *Service) Sites(ctx context.Context, actor models.Actor) ([]models.Site, error) {
	if err := mayReplay(actor); err != nil {
		return nil, err
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(snapshot.Inventory.Sites), func(site models.Site) bool { return !actor.Operates(site.ID) }), nil
}

// Ask has a worker run a replay. The file is read only once all else is in order.
func (s *Service) Ask(ctx context.Context, actor models.Actor, req Request) (*models.Replay, error) {
	r, err := s.check(ctx, actor, req)
	if err != nil {
		return nil, err
	}
	if req.File != nil {
		// The duty clears up after a process that dies meanwhile.
		if err := s.store.Transaction(ctx, func(tx *store.Store) error { return tx.WakeReplays(ctx, r.AskedAt) }); err != nil {
			return nil, err
		}
		room, err := images.PersonalRoom(ctx, s.store, s.Quotas, actor)
		if err != nil {
			return nil, err
		}
		if r.File, r.FileSize, err = s.uploads.keep(req.File, s.Quotas, room); err != nil {
			return nil, err
		}
	}
	if err := s.store.Transaction(ctx, func(tx *store.Store) error { return s.add(ctx, tx, actor, r) }); err != nil {
		s.uploads.remove(r.File)
		return nil, err
	}
	return r, nil
}

// add checks the room again, since the person may have been sending other files meanwhile.
func (s *Service) add(ctx context.Context, tx *store.Store, actor models.Actor, r *models.Replay) error {
	if err := tx.Lock(ctx); err != nil {
		return err
	}
	room, err := images.PersonalRoom(ctx, tx, s.Quotas, actor)
	if err != nil {
		return err
	}
	if err := room.Fit(r.FileSize); err != nil {
		return err
	}
	return tx.AddReplay(ctx, r)
}

func (s *Service) check(ctx context.Context, actor models.Actor, req Request) (*models.Replay, error) {
	sites, err := s.Sites(ctx, actor)
	if err != nil {
		return nil, err
	}
	r := &models.Replay{PersonID: actor.ID, AskedAt: s.calendar.Now(), Name: shown(req.FileName), Processors: req.Processors}
	var invalid models.Invalid
	switch site := slices.IndexFunc(sites, func(site models.Site) bool { return site.Name == req.Site }); {
	case (req.Site == "") == (req.File == nil):
		invalid.Add("file", "choose either a file or a site's history")
	case site >= 0:
		r.SiteID, r.Name = sites[site].ID, "The history of "+req.Site
	case req.Site != "":
		invalid.Add("site", "choose a site that you operate")
	}
	invalid = append(invalid, compared(r, req)...)
	kept, err := s.store.Replays(ctx)
	if err != nil {
		return nil, err
	}
	if own := slices.DeleteFunc(kept, func(r models.Replay) bool { return r.PersonID != actor.ID || !r.VisibleTo(actor) }); len(own) >= maxKept {
		invalid.Add("", "you have %d replays; delete one first", len(own))
	}
	return r, invalid.Err()
}

// compared fills in what the replay is to compare.
func compared(r *models.Replay, req Request) (invalid models.Invalid) {
	if req.Study != "" {
		testbed, err := models.ParseTestbed(req.Study, req.Sites, req.Uplink, req.Dataset)
		invalid, _ = errors.AsType[models.Invalid](err)
		if req.Processors != 0 {
			invalid.Add("processors", "the sites say how many there are; leave this empty")
		}
		r.Testbed, r.Processors, r.Policies = testbed, testbed.Processors(), []models.Policy{}
		return invalid
	}
	r.Policies = slices.DeleteFunc(models.Policies(), func(p models.Policy) bool { return !slices.Contains(req.Policies, p) })
	if len(r.Policies) == 0 || len(r.Policies) != len(req.Policies) {
		invalid.Add("policies", "choose one or more of the policies")
	}
	if req.Processors < 0 || req.Processors > replay.MaxProcessors {
		invalid.Add("processors", "give a number from 1 to %d, or none", replay.MaxProcessors)
	}
	return invalid
}

// shown makes a file's name, or a message that quotes the file, fit to store.
func shown(text string) string {
	const longest = 300
	runes := []rune(strings.ReplaceAll(text, "\x00", ""))
	return string(runes[:min(len(runes), longest)])
}

// List gives the replays that the actor may see, the latest first, without their trials.
func (s *Service) List(ctx context.Context, actor models.Actor) ([]models.Replay, error) {
	if err := mayReplay(actor); err != nil {
		return nil, err
	}
	all, err := s.store.Replays(ctx)
	return slices.DeleteFunc(all, func(r models.Replay) bool { return !r.VisibleTo(actor) }), err
}

// Get gives a replay with the trials that it has finished.
func (s *Service) Get(ctx context.Context, actor models.Actor, id models.ID) (*models.Replay, error) {
	if err := mayReplay(actor); err != nil {
		return nil, err
	}
	r, err := s.store.Replay(ctx, id)
	if err == nil && !r.VisibleTo(actor) {
		return nil, models.ErrNotFound
	}
	return r, err
}

// Delete forgets a replay, and stops it if it is running.
func (s *Service) Delete(ctx context.Context, actor models.Actor, id models.ID) error {
	r, err := s.Get(ctx, actor, id)
	if err != nil {
		return err
	}
	if err := s.store.Transaction(ctx, func(tx *store.Store) error { return tx.DeleteReplay(ctx, id) }); err != nil {
		return err
	}
	s.uploads.remove(r.File)
	return nil
}
