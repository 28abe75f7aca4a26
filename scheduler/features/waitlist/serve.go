package waitlist

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/calendar/watch"
)

// newsPerTurn bounds the entries that one transaction changes.
const newsPerTurn = 50

// pass is one walk down the list.
type pass struct {
	*Service
	view   *calendar.View
	owners owners
	// behind has room taken for the entries so far that have their head start or have been booked, except those still in ahead.
	behind *quote.Trial
	ahead  []*models.Wait
	news   []news
}

// news is what has become of an entry, with a notice if there is a subject for one.
type news struct {
	*models.Wait
	subject, text string
}

// ServeWaitingList goes through the entries, first come, first served. It books or tells of those that now fit, and closes
// those that never will. It skips those that nothing has made room for, and takes the lock only where an entry changes.
func (s *Service) ServeWaitingList(ctx context.Context) error {
	end, err := s.unmet.Begin(ctx, s.store, s.calendar.Now())
	if err != nil {
		return err
	}
	defer end()
	open, err := s.store.OpenWaits(ctx)
	if err != nil {
		return err
	}
	p := &pass{Service: s, owners: owners{}}
	if p.view, err = s.calendar.View(ctx); err != nil {
		return err
	}
	p.behind = quote.NewTrial(p.view)
	for i := range open {
		if failure := p.serve(ctx, &open[i]); !errors.As(failure, new(models.Conflict)) { // Its owner was quicker.
			err = errors.Join(err, failure)
		}
		if len(p.news) >= newsPerTurn {
			err = errors.Join(err, p.tell(ctx))
		}
	}
	return errors.Join(err, p.tell(ctx)) // One entry's trouble keeps no other from its news.
}

func (p *pass) serve(ctx context.Context, w *models.Wait) error {
	now := p.view.Now()
	if now >= w.Expires {
		p.close(w, models.WaitExpired, "", "It was not booked before your entry expired.")
		return nil
	}
	if w.ToldAt == 0 && p.unmet.Has(w.ID) {
		return nil
	}
	owner, offer, err := p.find(ctx, w)
	invalid, isInvalid := errors.AsType[models.Invalid](err)
	switch {
	case isInvalid:
		p.drop(w, invalid[0].Message)
	case errors.Is(err, models.ErrForbidden):
		p.drop(w, "you may no longer book with "+w.Request.Contract)
	case errors.Is(err, quote.ErrNoRoom):
		if w.ToldAt != 0 {
			w.ToldAt, w.Freed, w.Cost = 0, models.Span{}, 0
			p.news = append(p.news, news{Wait: w})
		}
	case err != nil:
		return err
	case w.Automatic && offer.Cost <= *w.Request.MaxCost:
		return p.book(ctx, owner, w, offer.Start)
	case w.ToldAt == 0:
		w.ToldAt, w.Freed, w.Cost = now, offer.Span, offer.Cost
		p.news = append(p.news, news{w, "Slot freed", slotFreed(w)})
	case now < w.ToldAt.Add(models.HeadStart):
		p.ahead = append(p.ahead, w)
	}
	return nil
}

// find gives what an entry could have, at any price. One that has not been told leaves room for those ahead, and has its own taken for those behind.
func (p *pass) find(ctx context.Context, w *models.Wait) (models.Actor, models.Offer, error) {
	owner, offer, err := p.tryWait(ctx, quote.NewTrial(p.view), p.owners, w)
	if errors.Is(err, quote.ErrNoRoom) {
		p.unmet.Add(w.ID, watch.WantOf(p.view.Snapshot().Inventory, w.Request, w.Request.Bounds()), errors.Is(err, quote.ErrRuledOut))
	}
	if err != nil || w.ToldAt != 0 {
		return owner, offer, err
	}
	for _, told := range p.ahead {
		_, _, _ = p.tryWait(ctx, p.behind, p.owners, told) // One that no longer fits needs no room.
	}
	p.ahead = nil
	return p.tryWait(ctx, p.behind, p.owners, w)
}

func (p *pass) book(ctx context.Context, owner models.Actor, w *models.Wait, from models.Time) (err error) {
	if _, err := p.bookWait(ctx, owner, w, from); err != nil {
		if errors.Is(err, quote.ErrNoRoom) {
			return nil
		}
		return err
	}
	if w.ToldAt != 0 {
		p.ahead = append(p.ahead, w)
	}
	view, err := p.calendar.View(ctx)
	if err == nil {
		p.view = view
	}
	return err
}

func slotFreed(w *models.Wait) string {
	text := fmt.Sprintf("It can be had now, for %s credits. Nothing is held for you, but those behind you on the list wait %d minutes.", w.Cost.Text(), models.HeadStart/models.Minute)
	if w.Automatic {
		return fmt.Sprintf("It was not booked, since you allowed %s credits. %s", w.Request.MaxCost.Text(), text)
	}
	return text
}

func (p *pass) drop(w *models.Wait, reason string) {
	p.close(w, models.WaitDropped, reason, "It can no longer be booked: "+reason+".")
}

func (p *pass) close(w *models.Wait, outcome models.WaitOutcome, reason, text string) {
	w.Outcome, w.Reason = outcome, reason
	p.news = append(p.news, news{w, "No longer waiting", text})
}

// tell stores the news so far.
func (p *pass) tell(ctx context.Context) error {
	all := p.news
	p.news = nil
	if len(all) == 0 {
		return nil
	}
	return p.calendar.Commit(ctx, func(tx *calendar.Tx) error {
		for _, n := range all {
			if err := n.store(ctx, tx); err != nil && !errors.As(err, new(models.Conflict)) { // Its owner was quicker.
				return err
			}
		}
		return nil
	})
}

func (n news) store(ctx context.Context, tx *calendar.Tx) error {
	stored, err := openWait(ctx, tx.Store, models.Actor{Person: models.Person{ID: n.PersonID}}, n.ID)
	if err != nil {
		return err
	}
	stored.ToldAt, stored.Freed, stored.Cost, stored.Outcome, stored.Reason = n.ToldAt, n.Freed, n.Cost, n.Outcome, n.Reason
	if n.Outcome != "" {
		stored.ClosedAt = tx.Now
	}
	if err := tx.SaveWait(ctx, stored); err != nil || n.subject == "" {
		return err
	}
	return tx.Notify(ctx, models.Notice{
		At: tx.Now, Kind: models.NoticeSlotFreed, Subject: n.subject + ": " + n.Request.Name, Text: n.text, Link: "/waiting-list",
		Span: cmp.Or(n.Freed, n.Request.Bounds()),
	}, n.PersonID)
}
