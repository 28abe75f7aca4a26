// Package notices tells people what has happened, in their inbox and by mail.
// A service either calls the store's Notify in its own transaction, or marks a
// line of a booking's log as untold. Workers do the rest, outside the calendar
// lock. It changes no booking, and knows nothing of SMTP.
package notices

import (
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

const (
	// Tick is how often workers look for something to tell.
	Tick models.Seconds = 2
	// mostUnseen is where the count of unseen notices stops.
	mostUnseen = 100

	keepNotices = 90 * models.Day
	keepMail    = 7 * models.Day
)

// Sender hands mail to a server.
type Sender interface {
	// Send gives a models.Rejection for a fault of the one mail. Any other error is the server's.
	Send(ctx context.Context, mail *models.Mail) error
	Server() string
	From() string
}

// Service reads and delivers notices.
type Service struct {
	Store     *store.Store
	Calendar  *calendar.Calendar
	PublicURL string
	// Sender is nil where no mail is sent. The demo has none, and keeps its mail to be shown.
	Sender Sender
	Demo   bool
}

// Mails reports whether notices become mail.
func (s *Service) Mails() bool { return s.Sender != nil || s.Demo }

// Pass turns the log into notices, and makes mail of the notices that have waited long enough for others to join them.
// Each of its steps has transactions of its own, and runs even if another has failed.
func (s *Service) Pass(ctx context.Context) error {
	return errors.Join(s.relay(ctx), s.clear(ctx, watchedClosely), s.compose(ctx))
}

// Tidy deletes what is too old to be read again.
func (s *Service) Tidy(ctx context.Context) error {
	now := s.Calendar.Now()
	return s.Store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.DeleteOldWarnings(ctx); err != nil {
			return err
		}
		return tx.DeleteOldNotices(ctx, now.Add(-keepNotices), now.Add(-keepMail), now)
	})
}

// once commits work, unless it turns out that another worker has done it.
func (s *Service) once(ctx context.Context, work func(tx *store.Store) error) error {
	if err := s.Store.Transaction(ctx, work); !errors.Is(err, store.ErrTaken) {
		return err
	}
	return nil
}

// Inbox gives the actor's notices that a search finds, of one kind if that is known, newest first.
// They are seen from now on, but for the last that was asked for, which only tells that more follow.
func (s *Service) Inbox(ctx context.Context, actor models.Actor, kind models.NoticeKind, search models.Search) ([]models.Notice, error) {
	if actor.ID == 0 {
		return nil, models.ErrUnauthenticated
	}
	found, err := s.Store.Inbox(ctx, actor.ID, kind.Topic().Kind, search)
	var unseen []models.ID
	for i, n := range found {
		if !n.Seen && i != search.Take-1 {
			unseen = append(unseen, n.ID)
		}
	}
	if err != nil || unseen == nil {
		return found, err
	}
	return found, s.Store.Transaction(ctx, func(tx *store.Store) error { return tx.MarkSeen(ctx, actor.ID, unseen) })
}

// SeeAll marks all the actor's notices as seen.
func (s *Service) SeeAll(ctx context.Context, actor models.Actor) error {
	if actor.ID == 0 {
		return models.ErrUnauthenticated
	}
	return s.Store.Transaction(ctx, func(tx *store.Store) error { return tx.MarkSeen(ctx, actor.ID, nil) })
}

// Unseen counts the actor's new notices, up to mostUnseen.
func (s *Service) Unseen(ctx context.Context, actor models.Actor) (int, error) {
	if actor.ID == 0 {
		return 0, nil
	}
	return s.Store.Unseen(ctx, actor.ID, mostUnseen)
}

// Choices gives how the actor gets each kind of notice.
func (s *Service) Choices(ctx context.Context, actor models.Actor) (choices []models.NoticeChoice, err error) {
	if actor.ID == 0 {
		return nil, models.ErrUnauthenticated
	}
	made, err := s.Store.NoticeChoices(ctx, actor.ID)
	for _, topic := range models.NoticeTopics() {
		choice := models.NoticeChoice{PersonID: actor.ID, Kind: topic.Kind, Portal: true, Mail: true}
		if i := slices.IndexFunc(made, func(c models.NoticeChoice) bool { return c.Kind == topic.Kind }); i >= 0 {
			choice = made[i]
		}
		choices = append(choices, choice)
	}
	return choices, err
}

// Choose stores how the actor wants each kind of notice from now on.
func (s *Service) Choose(ctx context.Context, actor models.Actor, wanted func(models.NoticeKind) (portal, mail bool)) error {
	choices, err := s.Choices(ctx, actor)
	if err != nil {
		return err
	}
	for i := range choices {
		choices[i].Portal, choices[i].Mail = wanted(choices[i].Kind)
	}
	return s.Store.Transaction(ctx, func(tx *store.Store) error { return tx.SaveNoticeChoices(ctx, choices) })
}

// Guest finds the attendee whom a link was mailed to. The secret is their only credential.
func (s *Service) Guest(ctx context.Context, secret string) (*models.Guest, error) {
	if !models.IsText(secret) {
		return nil, models.ErrNotFound
	}
	return s.Store.GuestWithSecret(ctx, secret)
}

// Decline stops all mail to that attendee, or lets it come again.
func (s *Service) Decline(ctx context.Context, secret string, declined bool) (*models.Guest, error) {
	guest, err := s.Guest(ctx, secret)
	if err != nil {
		return nil, err
	}
	guest.Declined = declined
	return guest, s.Store.Transaction(ctx, func(tx *store.Store) error { return tx.SaveGuest(ctx, guest) })
}
