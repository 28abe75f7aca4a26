package simulation

import (
	"errors"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
)

var scheduled = []models.State{models.Pending, models.Confirmed, models.Starting, models.Active}

func (w *world) move(p *process) error {
	return w.amend(p, w.someBooking(nil, models.Pending, models.Confirmed), func(b *models.Booking) models.Amendment {
		return models.Amendment{Start: new(pick(w, w.now, w.soon(60), max(w.now, b.Start.Add(w.minutes(0, 20)-10*models.Minute))))}
	})
}

func (w *world) extend(p *process) error {
	return w.amend(p, w.someBooking(nil, scheduled...), func(b *models.Booking) models.Amendment {
		return models.Amendment{Duration: new(b.Length() + w.minutes(1, 20))}
	})
}

func (w *world) shorten(p *process) error {
	return w.amend(p, w.someBooking(nil, scheduled...), func(b *models.Booking) models.Amendment {
		return models.Amendment{Duration: new(1 + models.Seconds(w.Int64N(int64(b.Length()))))}
	})
}

func (w *world) freeze(p *process) error {
	return w.amend(p, w.someBooking(nil, scheduled...), func(b *models.Booking) models.Amendment {
		return models.Amendment{Name: new(fmt.Sprint("Renamed ", b.Sequence)), Freeze: true}
	})
}

func inSeries(b *models.Booking) bool { return b.SeriesID != 0 }

func (w *world) changeSeries(p *process) error {
	return w.amend(p, w.someBooking(inSeries, models.Pending, models.Confirmed), func(b *models.Booking) models.Amendment {
		return models.Amendment{
			Start: new(b.Start.Add(w.minutes(0, 20))), Duration: new(w.minutes(2, 40)),
			Reach: pick(w, models.AndFollowing, models.WholeSeries), SkipClashes: w.chance(50),
		}
	})
}

// amend has the other process preview the change first, which must then be what is made.
func (w *world) amend(p *process, b *models.Booking, change func(*models.Booking) models.Amendment) error {
	if b == nil {
		return errNoOccasion
	}
	by, a := w.keeper(b), change(b)
	w.say("  by", by.Email, a)
	var preview *models.Offer
	if a.Name == nil && w.chance(30) {
		preview, _ = w.other(p).Bookings.Preview(p.ctx, by, b.ID, a)
	}
	changed, err := p.Bookings.Amend(p.ctx, by, b.ID, a)
	if refusal, refused := errors.AsType[*models.Refusal](err); refused && a.Reach == "" {
		for _, offer := range refusal.Alternatives {
			instead := models.Amendment{Start: &offer.Start, Duration: new(offer.Length()), MaxCost: &offer.Cost}
			if _, err := p.Bookings.Preview(p.ctx, by, b.ID, instead); err != nil {
				w.broken("“%v” offers %v instead, which is refused too: %v", refusal, offer.Span, err)
			}
		}
	}
	switch {
	case err != nil && preview != nil:
		w.broken("a change that was previewed is refused: %v", err)
	case err != nil:
	case preview != nil && a.Reach == "" && (preview.Span != changed.Span || preview.Cost != changed.Cost):
		w.broken("%v for %s was previewed, and the booking has %v for %s", preview.Span, preview.Cost, changed.Span, changed.Cost)
	default:
		w.acknowledge(changed)
		w.noteChange(b, false)
	}
	return err
}

func (w *world) resize(p *process) error {
	b := w.someBooking(func(b *models.Booking) bool { return b.Application == "elastic" }, models.Active)
	if b == nil {
		return errNoOccasion
	}
	changed, err := p.Bookings.Resize(p.ctx, w.keeper(b), b.ID, max(1, len(b.Slots())+pick(w, -2, -1, 1, 2)))
	if err == nil {
		w.acknowledge(changed)
	}
	return err
}

// handOver has the owner offer a booking, an admin give it, or whoever was offered it accept.
func (w *world) handOver(p *process) error {
	b := w.someBooking(nil, append(scheduled, models.Queued)...)
	if b == nil {
		return errNoOccasion
	}
	c := w.communityOf(b)
	to, by := c.member, w.keeper(b)
	if b.OwnerID == to.ID {
		to = c.admin
	}
	if b.OfferedToID == to.ID {
		by = to
	}
	after, err := p.Sharing.HandOver(p.ctx, by, b.ID, to.Email, models.ThisOne)
	if err != nil {
		return err
	}
	hasCode := b.Run.HasMembersCode() || len(b.Run.Parameters) > 0
	if moved := after.OwnerID == to.ID; moved != (by.ID == to.ID || by.ID == c.admin.ID && !hasCode) {
		w.broken("%s handed booking %s to %s, and its owner is person %s", by.Email, b.ID, to.Email, after.OwnerID)
	}
	// Its key was its first owner's.
	w.booked = slices.DeleteFunc(w.booked, func(a asked) bool { return a.booking == b.ID })
	return nil
}

func cancelling(states ...models.State) func(*world, *process) error {
	return func(w *world, p *process) error {
		b := w.someBooking(nil, states...)
		if b == nil {
			return errNoOccasion
		}
		return w.cancel(p, pick(w, w.keeper(b), w.keeper(b), w.operator), b)
	}
}

// cancel holds Berth to all that it says beforehand would go, and to each refund.
func (w *world) cancel(p *process, by models.Actor, b *models.Booking) error {
	preview, previewErr := w.other(p).Bookings.PreviewCancel(p.ctx, by, b.ID, models.ThisOne)
	_, err := p.Bookings.Cancel(p.ctx, by, b.ID)
	if (err == nil) != (previewErr == nil) {
		w.broken("the preview of a cancellation answered %v, and cancelling answered %v", previewErr, err)
	}
	if err != nil {
		return err
	}
	for _, off := range preview {
		switch after := w.booking(off.ID); {
		case !after.State.Final() && after.State != models.Ending:
			w.broken("booking %s was to be cancelled, and is %s", off.ID, after.State)
		case after.State.Final() && off.State != models.Ending && after.Cost != off.Cost-off.Refund:
			w.broken("%s of %s was to come back, and booking %s now costs %s", off.Refund, off.Cost, off.ID, after.Cost)
		}
	}
	if by.BelongsTo(b.CommunityID) && b.State != models.Ending {
		w.noteChange(b, true)
	}
	return nil
}

func (w *world) cancelSeries(p *process) error {
	b := w.someBooking(inSeries, scheduled...)
	if b == nil {
		return errNoOccasion
	}
	_, err := p.Bookings.CancelSeries(p.ctx, w.keeper(b), b.ID, pick(w, models.AndFollowing, models.WholeSeries))
	return err
}

func (w *world) cancelWorkflow(p *process) error {
	b := w.someBooking(func(b *models.Booking) bool { return b.WorkflowID != 0 }, append(scheduled, models.Queued)...)
	if b == nil {
		return errNoOccasion
	}
	_, err := p.Workflows.CancelWorkflow(p.ctx, w.communityOf(b).admin, b.WorkflowID)
	return err
}

func (w *world) approve(p *process) error {
	b := w.someBooking(nil, models.Pending)
	if b == nil {
		return errNoOccasion
	}
	_, err := p.Bookings.Approve(p.ctx, pick(w, w.operator, w.operator, w.communityOf(b).admin), b.ID, b.Sequence)
	return err
}

func (w *world) decline(p *process) error {
	b := w.someBooking(nil, models.Pending)
	if b == nil {
		return errNoOccasion
	}
	_, err := p.Bookings.Decline(p.ctx, w.operator, b.ID, "Not this week")
	return err
}

func (w *world) raise(p *process) error {
	b := w.someBooking(nil, models.Queued)
	if b == nil {
		return errNoOccasion
	}
	return p.Queues.Raise(p.ctx, w.operator, b.ID, !b.Queue.Raised)
}
