package simulation

import (
	"errors"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

// asked is a request, with what came of it.
type asked struct {
	by      models.Actor
	request models.Request
	key     string
	booking models.ID
}

func booking(timing, shape ingredient) func(*world, *process) error {
	return func(w *world, p *process) error {
		c, by := w.someone()
		return w.book(p, by, w.request(c, timing, shape))
	}
}

// book may ask the other process for a quote first, which must then be what is booked.
func (w *world) book(p *process, by models.Actor, req models.Request) error {
	w.say("  by", by.Email, req)
	var quote *models.Offer
	var quoteErr error
	if w.chance(25) {
		quote, quoteErr = w.other(p).Bookings.Quote(p.ctx, by, req)
	}
	key := fmt.Sprint("key-", len(w.lines))
	b, err := p.Bookings.Book(p.ctx, by, req, key)
	if quote != nil && err != nil || quoteErr != nil && err == nil {
		w.broken("a quote answered %v, and booking it answered %v", quoteErr, err)
	}
	if refusal, refused := errors.AsType[*models.Refusal](err); refused {
		w.tryAlternatives(p, by, refusal)
		w.lastRefused = asked{by: by, request: req}
	}
	if err != nil {
		return err
	}
	if quote != nil && req.Repeat == nil && (quote.Cost != b.Cost || !req.Queued && quote.Span != b.Span) {
		w.broken("%v for %s was quoted, and %v for %s was booked", quote.Span, quote.Cost, b.Span, b.Cost)
	}
	if req.MaxCost != nil && max(b.Cost, models.CostOf(b.Occurrences)) > *req.MaxCost {
		w.broken("booking %s costs more than the %s that was agreed", b.ID, req.MaxCost)
	}
	w.acknowledge(b)
	w.booked = append(w.booked, asked{by, req, key, b.ID})
	return nil
}

func (w *world) tryAlternatives(p *process, by models.Actor, refusal *models.Refusal) {
	for _, offer := range refusal.Alternatives {
		if again, err := p.Bookings.Quote(p.ctx, by, offer.Request); err != nil {
			w.say("  alternative", offer.Request)
			w.broken("“%v” offers an alternative that is refused too: %v", refusal, err)
		} else if again.Span != offer.Span {
			w.say("  alternative", offer.Request)
			w.broken("an alternative is offered for %v, and asking for it gives %v", offer.Span, again.Span)
		}
	}
}

// takeAlternative asks for much, so as to be refused.
func (w *world) takeAlternative(p *process) error {
	c, by := w.someone()
	req := w.request(c, pick[ingredient](w, fixed, urgent), nil)
	w.say("  instead of", req)
	_, err := p.Bookings.Quote(p.ctx, by, req)
	refusal, refused := errors.AsType[*models.Refusal](err)
	if !refused || refusal.Alternatives == nil {
		return errNoOccasion
	}
	return w.take(p, by, pick(w, refusal.Alternatives...))
}

func (w *world) takeOffer(p *process) error {
	c, by := w.someone()
	req := w.request(c, nil, nil)
	w.say("  for", req)
	offers, err := p.Bookings.Offers(p.ctx, by, req)
	if err != nil {
		return err
	}
	return w.take(p, by, pick(w, offers...))
}

func (w *world) take(p *process, by models.Actor, offer models.Offer) error {
	err := w.book(w.other(p), by, offer.Request)
	if err != nil {
		w.broken("what was just offered cannot be booked: %v", err)
	}
	return err
}

// repeatRequest is a client that never heard the answer, and tries again at any later time.
func (w *world) repeatRequest(p *process) error {
	if len(w.booked) == 0 {
		return errNoOccasion
	}
	first, before := pick(w, w.booked...), w.dataVersion()
	if b, err := p.Bookings.Book(p.ctx, first.by, first.request, first.key); err != nil || b.ID != first.booking || w.dataVersion() != before {
		w.broken("repeating the request for booking %s did not just give that again (%v)", first.booking, err)
	}
	return nil
}

func (w *world) bookSeries(p *process) error {
	c, by := w.someone()
	req := w.request(c, fixed, nil)
	req.Repeat = &models.Repeat{
		Rule: fmt.Sprint("FREQ=DAILY;COUNT=", w.between(2, 3)), TimeZone: pick(w, "UTC", "Europe/Berlin"), SkipClashes: w.chance(50), Alike: w.chance(20),
	}
	return w.book(p, by, req)
}

func (w *world) bookAfter(p *process) error {
	before := w.someBooking(nil, models.Pending, models.Queued, models.Confirmed, models.Active)
	if before == nil {
		return errNoOccasion
	}
	req := w.request(w.communityOf(before), pick[ingredient](w, fixed, flexible, queued), nil)
	req.After = []models.Dependency{{AfterID: before.ID, AnyEnd: w.chance(40)}}
	return w.book(p, w.keeper(before), req)
}

func (w *world) bookWorkflow(p *process) error {
	c, by := w.someone()
	req := models.WorkflowRequest{Contract: c.Name + "-silver", Window: models.SpanOf(w.soon(20), w.minutes(30, 180))}
	if w.chance(40) {
		req = models.WorkflowRequest{Contract: c.Name + "-" + pick(w, "bronze", "silver"), Queued: true}
	}
	for i := range w.between(2, 3) {
		item := models.WorkflowItem{Name: fmt.Sprint("item ", i), Runs: pick(w, 0, 0, 2)}
		if i > 0 && w.chance(60) {
			item.After = []string{req.Items[w.IntN(i)].Name}
		} else if i > 0 {
			item.AfterAny = []string{req.Items[w.IntN(i)].Name}
		}
		req.Items, req.Requests = append(req.Items, item), append(req.Requests, w.request(c, fixed, nil))
	}
	w.say("  by", by.Email, req)
	workflow, err := p.Workflows.BookWorkflow(p.ctx, by, req, "")
	if refusal, refused := errors.AsType[*models.Refusal](err); refused && refusal.Alternatives != nil {
		req.Window.End = refusal.Alternatives[0].End
		if _, err := p.Workflows.QuoteWorkflow(p.ctx, by, req); err != nil {
			w.broken("a workflow is offered the deadline %s, which is refused too: %v", req.Window.End, err)
		}
	}
	if err != nil {
		return err
	}
	for i := range workflow.Bookings {
		b := &workflow.Bookings[i]
		w.acknowledge(b)
		if !req.Queued && b.End > req.Window.End {
			w.broken("booking %s ends after its workflow's deadline", b.ID)
		}
	}
	return nil
}

func (w *world) joinWaitingList(p *process) error {
	last := w.lastRefused
	w.lastRefused = (asked{})
	if last.request.LatestStart() <= w.now {
		return errNoOccasion
	}
	w.say("  by", last.by.Email, last.request)
	_, err := p.Waitlist.Wait(p.ctx, last.by, models.Wait{Request: last.request, Automatic: w.chance(40)})
	return err
}

// someWait prefers an entry whose owner has been told.
func (w *world) someWait(p *process) (wait *models.Wait, owner models.Actor) {
	open := must.Get(w.store.OpenWaits(p.ctx))
	for i := range open {
		if wait == nil || open[i].ToldAt != 0 {
			wait = &open[i]
		}
	}
	if wait != nil {
		owner = must.Get(w.store.Actor(p.ctx, wait.PersonID))
	}
	return wait, owner
}

func (w *world) bookWait(p *process) error {
	wait, owner := w.someWait(p)
	if wait == nil || wait.ToldAt == 0 && w.chance(80) {
		return errNoOccasion
	}
	b, err := p.Waitlist.BookWait(p.ctx, owner, wait.ID)
	if err == nil {
		w.acknowledge(b)
	}
	return err
}

func (w *world) leaveWaitingList(p *process) error {
	wait, owner := w.someWait(p)
	if wait == nil {
		return errNoOccasion
	}
	_, err := p.Waitlist.WithdrawWait(p.ctx, owner, wait.ID)
	return err
}
