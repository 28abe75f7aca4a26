package quote

import (
	"context"
	"errors"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/quota"
)

// Decision is what one booking would hold, displace and cost, if it were made or changed.
type Decision struct {
	models.Offer
	// Edit gives it its holds, and re-seats others. The holds that are new to it have no ID and no booking.
	Edit models.Edit
	// Former is the booking as it is stored. It is nil for a new one.
	Former *models.Booking

	// gate has the order and the terms that it was judged by. One that asks for no more than the booking has was not judged.
	gate   gate
	judged bool
	// One of these made it, and can make it again, unless it is Berth's own move of a flexible booking.
	quoter         *Quoter
	change         *changer
	isPostponement bool
}

// Plan is some decisions that stand or fall together, such as those for a series.
type Plan struct {
	// Offer is what whoever asked is shown.
	Offer models.Offer
	// Decisions have only their own bookings' holds in their edits.
	Decisions []*Decision
	// Victims are cut short, and the other bookings in Reseating given other hosts, to make the room.
	Victims   []models.Victim
	Reseating models.Edit
	// Postponed are the flexible bookings that move later in their windows, to make the room too.
	Postponed []*Decision
	// MaxCost, if set, bounds what they cost together.
	MaxCost *models.Credits

	// snapshot and now are those of the view that it was made on.
	snapshot *plan.Snapshot
	now      models.Time
}

// Cost is that of all its bookings.
func (p *Plan) Cost() (sum models.Credits) {
	for _, d := range p.Decisions {
		sum += d.Cost
	}
	return sum
}

// Size is that of all its bookings.
func (p *Plan) Size() (whole quota.Size) {
	for _, d := range p.Decisions {
		size := quota.SizeOf(&d.Offer)
		whole.Cost, whole.CoreTime = whole.Cost+size.Cost, whole.CoreTime+size.CoreTime
	}
	return whole
}

// End is that of its last booking.
func (p *Plan) End() (end models.Time) {
	for _, d := range p.Decisions {
		end = max(end, d.End)
	}
	return end
}

// alone makes a plan of one decision.
func alone(view View, d *Decision) *Plan {
	t := NewTrial(view)
	t.Take(d)
	p := t.Plan()
	p.Offer = d.Offer
	return p
}

// Decide plans the booking or the series that someone asks for. If it does not fit, the error is a *models.Refusal.
func Decide(ctx context.Context, view View, actor models.Actor, req models.Request) (*Plan, error) {
	if req.Repeat != nil {
		return decideSeries(ctx, view, actor, req)
	}
	q, err := quoterFor(ctx, view, actor, req)
	if err != nil {
		return nil, withWhatWorks(ctx, view, err)
	}
	d, err := q.Decide(0)
	if err == nil {
		return alone(view, d), nil
	}
	if !errors.Is(err, ErrNoRoom) {
		return nil, err
	}
	p, err := planWithWayMade(ctx, view, q.asNewcomer())
	if errors.Is(err, ErrNoRoom) {
		err = q.explain(ctx, view)
	}
	return p, err
}

// Quote gives the offer that Decide would take, with when its sites would secure it.
func Quote(ctx context.Context, view View, actor models.Actor, req models.Request) (*models.Offer, error) {
	p, err := Decide(ctx, view, actor, req)
	if err != nil {
		return nil, err
	}
	offers := []models.Offer{p.Offer}
	if req.Repeat == nil {
		err = p.Decisions[0].quoter.saySecuring(ctx, view, offers)
	}
	return &offers[0], err
}

// quoterFor checks a request, and finds who pays.
func quoterFor(ctx context.Context, view View, actor models.Actor, req models.Request) (_ *Quoter, err error) {
	if req.Inside != 0 && actor.ID != 0 {
		if req, err = completeSeat(ctx, view, actor, req); err != nil {
			return nil, err
		}
	}
	o, err := NewOrder(actor, req, view.Now())
	if err != nil {
		return nil, err
	}
	if err := o.lookUp(ctx, view); err != nil {
		return nil, err
	}
	q, err := NewQuoter(ctx, view, o)
	// A window goes on under the renewal, if there is no room in it before the contract ends.
	end := o.contract.Period.End
	if !o.flexible() || o.Queued || o.contract.RenewalID == 0 || end.Add(o.Duration) > o.Window.End {
		return q, err
	}
	if err == nil {
		_, err = q.find()
	}
	if err != nil {
		req.Window.Start = end
		return quoterFor(ctx, view, actor, req)
	}
	return q, nil
}

// Asker is who asked for it.
func (d *Decision) Asker() models.Actor { return d.gate.by() }

// Reason is what they have said of a change, if anything.
func (d *Decision) Reason() string { return strings.TrimSpace(d.change.amendment.Reason) }

// Booking gives the booking as it would be. One that changes still has its former time and price, which recording replaces.
func (d *Decision) Booking() *models.Booking {
	if d.Former != nil {
		return d.change.changed(d)
	}
	return d.quoter.booking(&d.Offer)
}

func (q *Quoter) booking(offer *models.Offer) *models.Booking {
	b := &models.Booking{
		Name: q.name(), State: models.Confirmed, Timing: q.timing(), Span: offer.Span,
		OwnerID: q.owner, Owner: q.asker.Person, CommunityID: q.community.ID, Community: q.community, ContractID: q.contract.ID, Contract: *q.contract,
		Parts: offer.Parts, Policy: q.Policy, Pools: q.Pools, Details: q.Details,
		Prices: q.prices(), Guarantees: q.contract.Guarantees, Items: offer.Items, Cost: offer.Cost, Cores: offer.Cores, GPUs: offer.GPUs,
		Eager:  q.atOnce && q.IsSession() && len(q.Pools) == 0, // Pools are not held before the start.
		ForNow: !q.Queued && (q.atOnce || q.flexible() && offer.Start <= q.snapshot.Soonest(q.demand)),
	}
	b.CheckIn, b.Warnings, b.MayMoveLater = q.checkIn(), offer.Warnings(), offer.MayMoveLater
	if q.agent != nil && q.agent.ID != q.owner {
		b.ExcuseOwner()
	}
	q.await(b, offer)
	if q.Queued {
		q.enqueue(b, offer)
	} else if q.flexible() {
		b.Window = q.Window
	}
	return b
}
