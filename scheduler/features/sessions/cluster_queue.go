package sessions

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
)

const (
	// An estimate is shown again for estimateLasts, and a person has at most maxEstimates in that time. Each makes the cluster's controller plan a job.
	estimateLasts = models.Minute
	maxEstimates  = 10
)

// QueueInstead gives what a cluster's own queue has for a session that no site has room for, and has a worker ask for its estimate.
// It gives nil unless a cluster is full. Of several that could take the job, it chooses the preferred one, or else the first.
func (s *Service) QueueInstead(ctx context.Context, actor models.Actor, req models.Request, preferred string) (*models.ClusterQueue, error) {
	return calendar.Ask(ctx, s.calendar, func(ctx context.Context, view *calendar.View) (*models.ClusterQueue, error) {
		full, err := quote.FullClusters(ctx, view, actor, req)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(full, func(site *models.Site) bool { return site.Name == preferred }); i > 0 {
			full[0], full[i] = full[i], full[0]
		}
		return s.firstQueue(ctx, view, actor, req, full)
	})
}

// Queue is QueueInstead for a session that is queued in any case. It gives nil unless the site has a queue of its own.
func (s *Service) Queue(ctx context.Context, actor models.Actor, req models.Request, siteName string) (*models.ClusterQueue, error) {
	return calendar.Ask(ctx, s.calendar, func(ctx context.Context, view *calendar.View) (*models.ClusterQueue, error) {
		site := view.Snapshot().Inventory.SiteNamed(siteName)
		if site == nil || !site.Driver.HasOwnQueue() || len(req.Parts) != 1 {
			return nil, nil
		}
		return s.firstQueue(ctx, view, actor, req, []*models.Site{site})
	})
}

// firstQueue gives the first that would take the job, or else the first that says why not.
func (s *Service) firstQueue(ctx context.Context, view *calendar.View, actor models.Actor, req models.Request, sites []*models.Site) (refused *models.ClusterQueue, _ error) {
	for _, site := range sites {
		queue, err := quote.QueueAt(ctx, view, actor, req, site)
		if err != nil {
			return nil, err
		}
		if queue.Offer != nil {
			queue.Estimate, err = s.ask(ctx, actor, site, queue.Estimate)
			return &queue, err
		}
		if refused == nil {
			refused = &queue
		}
	}
	return refused, nil
}

// ask runs in its person's turn, so their requests to one process cannot pass the limit together.
func (s *Service) ask(ctx context.Context, actor models.Actor, site *models.Site, e models.Estimate) (models.Estimate, error) {
	job, err := json.Marshal(e.Job)
	if err != nil {
		return e, err
	}
	now := s.calendar.Now()
	e.PersonID, e.AskedAt, e.Digest = actor.ID, now, fmt.Sprintf("%s-%.12x", site.ID, sha256.Sum256(job))
	recent, err := s.store.EstimatesOf(ctx, actor.ID, now.Add(-estimateLasts))
	if err != nil {
		return e, err
	}
	switch same := withDigest(recent, e.Digest); {
	case same != nil:
		return *same, nil
	case e.Job.Among == nil:
		e.AnsweredAt, e.Problem = now, "there are no open hosts to ask about"
		return e, nil
	case len(recent) >= maxEstimates:
		e.AnsweredAt, e.Problem = now, fmt.Sprintf("Berth asks Slurm at most %d times a minute for each person; check again shortly", maxEstimates)
		return e, nil
	}
	return e, s.store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.DeleteEstimates(ctx, now.Add(-estimateLasts)); err != nil {
			return err
		}
		if err := tx.AddEstimate(ctx, e); err != nil {
			return err
		}
		return tx.WakeSiteDuty(ctx, site, models.DutyEstimate, now)
	})
}

// Estimate gives one that the actor has just asked for. Any other is one that never came.
func (s *Service) Estimate(ctx context.Context, actor models.Actor, digest string) (models.Estimate, error) {
	if actor.ID == 0 {
		return models.Estimate{}, models.ErrUnauthenticated
	}
	recent, err := s.store.EstimatesOf(ctx, actor.ID, s.calendar.Now().Add(-estimateLasts))
	if found := withDigest(recent, digest); found != nil {
		return *found, nil
	}
	return models.Estimate{}, err
}

func withDigest(estimates []models.Estimate, digest string) *models.Estimate {
	return models.Find(estimates, func(e *models.Estimate) bool { return e.Digest == digest })
}
