package quote

import (
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/postpone"
)

const (
	// maxPostponable bounds the flexible bookings that are read for one newcomer.
	maxPostponable = 200
	// maxWaysMade bounds the occurrences of a series for which others are asked to make way.
	maxWaysMade = 32
)

// newcomer is a booking, or a change to one, for which there is no room.
type newcomer struct {
	gate
	// during is all the time that it could have.
	during models.Span
	decide func(*Trial) (*Decision, error)
}

// makeWay takes the newcomer's decision, with the moves of the flexible bookings that make room for it.
// If there is no way, it leaves the trial as it was and gives ErrNoRoom.
func (t *Trial) makeWay(ctx context.Context, n newcomer) (*Decision, error) {
	soonest := t.Now().Add(postpone.Notice)
	contested := n.contested()
	if n.Queued || n.block != nil || contested.End.Add(models.Hour) <= soonest || t.waysMade == maxWaysMade {
		return nil, ErrNoRoom
	}
	t.waysMade++
	stored, err := t.PostponableBookings(ctx, soonest, contested, maxPostponable)
	if err != nil {
		return nil, err
	}
	search := &waySearch{ctx: ctx, newcomer: n, stored: map[models.ID]*models.Booking{}}
	var flexible []postpone.Booking
	for i := range stored {
		if b := &stored[i]; b.Postponable() && relocatable(b) && !slices.Contains(t.bookings, b.ID) && !n.restsOn(b) {
			search.stored[b.ID], flexible = b, append(flexible, asFlexible(b))
		}
	}
	way, found := postpone.MakeWay(whatIf{search, t, nil}, t.Now(), flexible)
	switch {
	case search.err != nil:
		return nil, search.err
	case !found || way.trial.postponed() > postpone.MaxMoved:
		return nil, ErrNoRoom
	}
	way.admitted.Postpones = way.trial.postponed() - t.postponed()
	*t = *way.trial
	return way.admitted, nil
}

func (n newcomer) contested() models.Contested {
	c := models.Contested{Span: n.during}
	for i := range n.snapshot.Inventory.Sites {
		site := &n.snapshot.Inventory.Sites[i]
		if slices.ContainsFunc(n.Parts, func(p models.Part) bool { return p.Site == "" || p.Site == site.Name }) {
			c.Sites, c.Start = append(c.Sites, site.ID), min(c.Start, n.during.Start.Add(-site.Boot()-n.startup(site)))
		}
	}
	for _, pool := range n.pools {
		held := pool.Held(n.during)
		c.Pools, c.Start, c.End = append(c.Pools, pool.ID), min(c.Start, held.Start), max(c.End, held.End)
	}
	return c
}

// restsOn reports whether the newcomer is that booking, or may have been given its time by that booking's end.
func (n newcomer) restsOn(b *models.Booking) bool {
	if n.changing != nil {
		return n.changing.ID == b.ID || n.changing.Dependent && b.Followed
	}
	return slices.ContainsFunc(n.After, func(d models.Dependency) bool { return d.AfterID == b.ID })
}

func asFlexible(b *models.Booking) postpone.Booking {
	return postpone.Booking{
		ID: b.ID, Start: b.Start, Held: extent(b.Span, b.Holds), Slack: models.Seconds(b.Window.End - b.End),
		Pinned: slices.ContainsFunc(b.Holds, func(h models.Hold) bool { return h.Pinned }),
	}
}

// extent widens a booking's span to all that it holds, but for the transfers of its data.
func extent(span models.Span, holds []models.Hold) models.Span {
	for i := range holds {
		if h := &holds[i]; !h.IsTransfer() {
			span.Start, span.End = min(span.Start, h.Start), max(span.End, h.End)
		}
	}
	return span
}

// waySearch is what all the calendars of one search share.
type waySearch struct {
	ctx context.Context
	newcomer
	stored map[models.ID]*models.Booking
	// err is the first that was not for want of room. It ends the search.
	err error
}

func (s *waySearch) fits(err error) bool {
	if s.err == nil && !errors.Is(err, ErrNoRoom) && !errors.As(err, new(models.Invalid)) {
		s.err = err
	}
	return err == nil && s.err == nil
}

// whatIf is the portal's postpone.Calendar. A booking that is taken off still counts in quotas, so none moves just to free one.
type whatIf struct {
	*waySearch
	trial    *Trial
	admitted *Decision
}

func (w whatIf) Admit(without []postpone.Booking) (whatIf, models.Span, bool) {
	if !w.fits(w.ctx.Err()) {
		return w, models.Span{}, false
	}
	t := w.trial.fork()
	for _, b := range without {
		t.suppose(b.ID, models.Edit{Drop: t.Current(w.stored[b.ID]).Holds})
	}
	d, err := w.decide(t)
	if !w.fits(err) {
		return w, models.Span{}, false
	}
	t.Take(d)
	own := slices.DeleteFunc(slices.Clone(d.Edit.Put), func(h models.Hold) bool { return h.ID != 0 })
	return whatIf{w.waySearch, t, d}, extent(d.Span, own), true
}

func (w whatIf) PutBackLater(flexible postpone.Booking) (whatIf, bool) {
	t := w.trial.fork()
	d, err := later(w.ctx, t, w.stored[flexible.ID])
	if !w.fits(err) {
		return w, false
	}
	t.Take(d)
	return whatIf{w.waySearch, t, w.admitted}, true
}

// later decides on the next place in its window for a booking whose holds are off the calendar.
func later(ctx context.Context, view View, b *models.Booking) (*Decision, error) {
	owner, err := view.Actor(ctx, b.OwnerID)
	if err != nil {
		return nil, err
	}
	window := models.Span{Start: b.Start + 1, End: min(b.Window.End, membershipEnd(owner, b.CommunityID))}
	if window.Length() < b.Length() {
		return nil, ErrNoRoom
	}
	d, err := retimed(ctx, view, b, window)
	if err != nil {
		return nil, err
	}
	d.isPostponement = true
	return d, nil
}

// postponed counts the bookings that the trial moves later.
func (t *Trial) postponed() (n int) {
	for _, d := range t.decisions {
		if d.isPostponement {
			n++
		}
	}
	return n
}

// asNewcomer is for an order that the quoter has found no room for.
func (q *Quoter) asNewcomer() newcomer {
	first, last := q.starts()
	return newcomer{q.gate, models.Span{Start: first, End: last.Add(q.Duration)}, func(t *Trial) (*Decision, error) {
		o := q.Order
		o.Start, o.pricedOn = q.asked.Start, q.snapshot
		on, err := newQuoter(t.Snapshot(), q.now, o)
		if err != nil {
			return nil, err
		}
		on.asked, on.gone = q.asked, q.gone
		return on.Decide(0)
	}}
}

// asNewcomer is for a change that there is no room for, to a booking as it is stored.
func (r *changer) asNewcomer(stored *models.Booking) newcomer {
	return newcomer{r.gate(r.wanted), r.wanted, func(t *Trial) (*Decision, error) {
		on := *r
		on.snapshot, on.order.pricedOn = t.Snapshot().Apply(models.Edit{Uncount: stored.Counted}), r.snapshot
		return on.decide(stored)
	}}
}

// planWithWayMade is the plan for one newcomer.
func planWithWayMade(ctx context.Context, view View, n newcomer) (*Plan, error) {
	t := NewTrial(view)
	d, err := t.makeWay(ctx, n)
	if err != nil {
		return nil, err
	}
	p := t.Plan()
	p.Offer = d.Offer
	return p, nil
}

// stillPostponable reports whether all that some decisions move are still free to.
func stillPostponable(postponed []*Decision, now models.Time) bool {
	return !slices.ContainsFunc(postponed, func(d *Decision) bool { return !d.Former.Postponable() || !asFlexible(d.Former).CanMove(now) })
}
