package waitlist

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// ServeWaitingList goes through the entries, first come, first served. It books or tells of those that now fit,
// and closes those that never will. It plans on snapshots, and takes the lock only where an entry changes.
func (s *Service) ServeWaitingList(ctx context.Context) error {
	open, err := s.store.OpenWaits(ctx)
	var ahead []models.Wait
	for _, w := range open {
		if failure := s.serve(ctx, &w, ahead); !errors.As(failure, new(models.Conflict)) { // Its owner was quicker.
			err = errors.Join(err, failure)
		}
		if w.Outcome == "" && s.calendar.Now() < w.ToldAt.Add(models.HeadStart) {
			ahead = append(ahead, w)
		}
	}
	return err
}

// serve leaves room for the entries ahead, whose owners have just been told.
func (s *Service) serve(ctx context.Context, w *models.Wait, ahead []models.Wait) error {
	now := s.calendar.Now()
	if now >= w.Expires {
		w.Outcome = models.WaitExpired
		return s.tell(ctx, w, "No longer waiting", "It was not booked before your entry expired.")
	}
	owner, offer, err := s.offerBehind(ctx, w, nil)
	if err == nil && w.ToldAt == 0 && ahead != nil {
		_, offer, err = s.offerBehind(ctx, w, ahead)
	}
	invalid, ruledOut := errors.AsType[models.Invalid](err)
	switch {
	case ruledOut:
		w.Outcome, w.Reason = models.WaitDropped, invalid[0].Message
		return s.tell(ctx, w, "No longer waiting", "It can no longer be booked: "+w.Reason+".")
	case errors.Is(err, models.ErrForbidden):
		w.Outcome, w.Reason = models.WaitDropped, "you may no longer book with "+w.Request.Contract
		return s.tell(ctx, w, "No longer waiting", "It can no longer be booked: "+w.Reason+".")
	case errors.Is(err, quote.ErrNoRoom) && w.ToldAt != 0:
		w.ToldAt, w.Freed, w.Cost = 0, models.Span{}, 0
		return s.tell(ctx, w, "", "")
	case errors.Is(err, quote.ErrNoRoom):
		return nil
	case err != nil:
		return err
	case w.Automatic && offer.Cost <= *w.Request.MaxCost:
		if _, err = s.bookWait(ctx, owner, w, offer.Start); errors.Is(err, quote.ErrNoRoom) {
			return nil
		}
		w.Outcome = models.WaitBooked
		return err
	case w.ToldAt != 0:
		return nil
	}
	w.ToldAt, w.Freed, w.Cost = now, offer.Span, offer.Cost
	text := fmt.Sprintf("It can be had now, for %s credits. Nothing is held for you, but those behind you on the list wait %d minutes.", w.Cost, models.HeadStart/models.Minute)
	if w.Automatic {
		text = fmt.Sprintf("It was not booked, since you allowed %s credits. %s", w.Request.MaxCost, text)
	}
	return s.tell(ctx, w, "Slot freed", text)
}

// offerBehind finds what an entry could have, at any price, once some others have had theirs.
func (s *Service) offerBehind(ctx context.Context, w *models.Wait, ahead []models.Wait) (models.Actor, models.Offer, error) {
	view, err := s.calendar.View(ctx)
	if err != nil {
		return models.Actor{}, models.Offer{}, err
	}
	return s.tryWait(ctx, s.TrialAfter(ctx, view, ahead), w)
}

// tell stores what has become of an entry, with a notice if there is a subject for one.
func (s *Service) tell(ctx context.Context, w *models.Wait, subject, text string) error {
	return s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		stored, err := openWait(ctx, tx.Store, models.Actor{Person: models.Person{ID: w.PersonID}}, w.ID)
		if err != nil {
			return err
		}
		stored.ToldAt, stored.Freed, stored.Cost, stored.Outcome, stored.Reason = w.ToldAt, w.Freed, w.Cost, w.Outcome, w.Reason
		if w.Outcome != "" {
			stored.ClosedAt = tx.Now
		}
		if err := tx.SaveWait(ctx, stored); err != nil || subject == "" {
			return err
		}
		return tx.Notify(ctx, models.Notice{
			At: tx.Now, Kind: models.NoticeSlotFreed, Subject: subject + ": " + w.Request.Name, Text: text, Link: "/waiting-list",
			Span: cmp.Or(w.Freed, w.Request.Bounds()),
		}, w.PersonID)
	})
}
