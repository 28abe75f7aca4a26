package notices

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
)

const (
	// claimLength is longer than sending can take, and is how long a killed worker's mail waits.
	claimLength = 2 * models.Minute
	maxBackOff  = models.Hour
	maxShown    = 2000
)

// Send hands the mail that is due to the server, oldest first. It stops at a fault of the
// server's, which the step's back-off then covers. A mail that is put off has a back-off of its own.
func (s *Service) Send(ctx context.Context) error {
	for s.Sender != nil && ctx.Err() == nil {
		mail, err := s.Store.NextMail(ctx, s.Calendar.Now())
		if errors.Is(err, models.ErrNotFound) {
			return nil
		}
		if err == nil {
			err = s.attempt(ctx, mail)
		}
		if err != nil && !errors.Is(err, store.ErrTaken) {
			return err
		}
	}
	return nil
}

func (s *Service) attempt(ctx context.Context, mail *models.Mail) error {
	err := s.Store.Transaction(ctx, func(tx *store.Store) error {
		return tx.ClaimMail(ctx, mail.ID, models.SpanOf(s.Calendar.Now(), claimLength))
	})
	if err != nil {
		return err
	}
	fault, now := s.Sender.Send(ctx, mail), s.Calendar.Now()
	if fault == nil {
		mail.SentAt, mail.Error = now, ""
	} else {
		mail.Failures, mail.Error = mail.Failures+1, strings.Trim(fmt.Sprintf("%.1000q", fault), `"`)
	}
	if rejection, rejected := errors.AsType[models.Rejection](fault); rejected {
		mail.Due, fault = now.Add(min(models.Minute<<min(mail.Failures-1, 16), maxBackOff)), nil
		if rejection.Permanent {
			mail.Due = models.Forever
		}
	}
	// A mail that has gone must be recorded even while the worker stops, or it would go again.
	ctx = context.WithoutCancel(ctx)
	return errors.Join(fault, s.Store.Transaction(ctx, func(tx *store.Store) error { return tx.SaveAttempt(ctx, mail) }))
}

// Outbox gives operators the mail that has not gone.
func (s *Service) Outbox(ctx context.Context, actor models.Actor) (outbox display.Outbox, err error) {
	if err := actor.Allow(actor.IsOperator()); err != nil {
		return outbox, err
	}
	if s.Sender != nil {
		outbox.Server = s.Sender.Server()
	}
	outbox.Oldest, outbox.Waiting, err = s.Store.UnsentMail(ctx, maxShown)
	return outbox, err
}

// Retry makes all mail that has failed due now, whether or not it was refused for good.
func (s *Service) Retry(ctx context.Context, actor models.Actor) error {
	return s.operate(ctx, actor, "Retried the mail that had failed", func(tx *store.Store, now models.Time) error {
		if err := tx.RetryMail(ctx, now); err != nil {
			return err
		}
		return tx.WakeDuty(ctx, models.DutyMail, now)
	})
}

// Discard gives up a mail. Its notices stay in the inbox.
func (s *Service) Discard(ctx context.Context, actor models.Actor, id models.ID) error {
	return s.operate(ctx, actor, "Discarded mail "+id.String(), func(tx *store.Store, _ models.Time) error {
		found, err := tx.DeleteUnsentMail(ctx, id)
		if err == nil && !found {
			return models.Conflict("that mail has gone in the meantime")
		}
		return err
	})
}

// SendTest has a worker send an operator a mail, by the way that all mail takes.
func (s *Service) SendTest(ctx context.Context, actor models.Actor) error {
	return s.operate(ctx, actor, "Sent a test mail", func(tx *store.Store, now models.Time) error {
		if s.Sender == nil || actor.Email == "" {
			return models.Conflict("a test needs a mail server in BERTH_SMTP_URL, and a verified address of yours")
		}
		if err := tx.WakeDuty(ctx, models.DutyMail, now); err != nil {
			return err
		}
		return tx.AddMail(ctx, &models.Mail{
			At: now, Due: now, Key: rand.Text(), PersonID: actor.ID, Address: actor.Email,
			Subject: "A test from Berth", Body: "Mail from " + s.PublicURL + " reaches you.\n",
		})
	})
}

func (s *Service) operate(ctx context.Context, actor models.Actor, what string, do func(*store.Store, models.Time) error) error {
	if err := actor.Allow(actor.IsOperator()); err != nil {
		return err
	}
	return s.Store.Transaction(ctx, func(tx *store.Store) error {
		now := s.Calendar.Now()
		if err := do(tx, now); err != nil {
			return err
		}
		return tx.Log(ctx, models.NewEvent(now, actor, what))
	})
}

// DemoMail gives what the demo would have sent the actor, and attendees who have no account.
func (s *Service) DemoMail(ctx context.Context, actor models.Actor) ([]models.Mail, error) {
	if actor.ID == 0 {
		return nil, models.ErrUnauthenticated
	}
	if !s.Demo {
		return nil, models.ErrNotFound
	}
	return s.Store.LatestMail(ctx, actor.ID, maxListed)
}
