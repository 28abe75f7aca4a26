package quote

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
)

// changer plans other times for one booking on one snapshot. It writes nothing.
type changer struct {
	booking *models.Booking
	// order is the booking as a request, with no time chosen.
	order Order
	// snapshot has the booking's holds, but does not count it against quotas.
	snapshot  *plan.Snapshot
	now       models.Time
	wanted    models.Span
	amendment models.Amendment
	// deadline is that of the booking's workflow, if it has one.
	deadline models.Time
}

func newChange(ctx context.Context, view View, actor models.Actor, b *models.Booking, a models.Amendment) (_ *changer, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	b = b.Clone()
	r := &changer{booking: b, amendment: a, snapshot: view.Snapshot().Apply(models.Edit{Uncount: b.Counted}), now: view.Now()}
	if r.wanted, err = wantedSpan(b, a, r.now); err != nil {
		return nil, err
	}
	isManager := b.ManagedBy(actor)
	if isManager {
		if err := admitManager(b, a, r.wanted); err != nil {
			return nil, err
		}
	}
	FillInSeating(r.snapshot.Inventory, b)
	if r.order, err = reorder(ctx, view, b); err != nil {
		return nil, err
	}
	if b.WorkflowID != 0 {
		workflow, err := view.Workflow(ctx, b.WorkflowID)
		if err != nil {
			return nil, err
		}
		r.deadline = workflow.Window.End
	}
	r.order.asker, r.order.MaxCost = actor, a.MaxCost
	if in := r.order.block; in != nil {
		r.snapshot = in.room.Apply(models.Edit{Put: slices.DeleteFunc(b.Current(), func(h models.Hold) bool { return !in.room.HasHostsOf(h) })})
	} else if isManager {
		r.order.keepSites(r.snapshot.Inventory, b)
		r.order.repriced, r.order.MaxCost = true, new(min(b.Cost, *cmp.Or(a.MaxCost, &b.Cost)))
	} else if r.wanted.Start != b.Start || r.wanted.End > b.End {
		err = MayUse(ctx, view, actor, r.order.payerAt(r.now))
	}
	return r, err
}

// DecideChange plans an amendment to a booking that the actor may change. If it does not fit, the error is a *models.Refusal.
func DecideChange(ctx context.Context, view View, actor models.Actor, b *models.Booking, a models.Amendment) (*Plan, error) {
	r, err := newChange(ctx, view, actor, b, a)
	if err != nil {
		return nil, err
	}
	d, err := r.decide(b)
	if errors.Is(err, ErrNoRoom) {
		if p, err := planWithWayMade(ctx, view, r.asNewcomer(b)); !errors.Is(err, ErrNoRoom) {
			return p, err
		}
		err = r.refusal(ctx)
	}
	if f, is := errors.AsType[*forbidden](err); is && r.wanted.Start == b.Start {
		err = f.refusal(r.longestExtension())
	}
	if err != nil {
		return nil, err
	}
	return alone(view, d), nil
}

// decide takes the booking as it is stored, since a trial may have given the change's own copy other holds.
func (r *changer) decide(stored *models.Booking) (*Decision, error) {
	d, err := r.plan(r.wanted)
	if err != nil {
		return nil, err
	}
	d.Former, d.change = stored, r
	if r.amendment.Freeze && !stored.Frozen {
		b := r.changed(d)
		b.Items = d.Items
		if b.Frozen && b.Discounted() {
			return nil, models.Conflict("this booking has a discount for letting Berth move it, so it cannot be frozen; move it to a fixed time, at the full price")
		}
	}
	return d, nil
}

// changed gives the booking with all that follows from a decision, but for its time, its holds and its price.
func (r *changer) changed(d *Decision) *models.Booking {
	b := d.Former.Clone()
	if d.Span != b.Span {
		b.CancelFee = max(b.CancelFee, CancelFee(r.snapshot, b, r.order.asker, r.now))
		b.ForNow = b.ForNow && d.Start == b.Start
		if b.CheckIn != nil && d.Start != b.Start {
			b.CheckIn.Unchosen = false
		}
		if d.Former.OverruledBy(r.order.asker) {
			b.ExcuseOwner()
		}
		r.gate(r.wanted).await(b, &d.Offer)
		if b.Queue != nil {
			b.Queue.Length = b.Queue.Unstretched(d.Length())
		} else if d.Start != b.Start || b.Timing == models.Flexible && d.End > b.Window.End {
			b.Timing, b.Window = models.Fixed, models.Span{}
		}
	}
	if r.amendment.Name != nil {
		b.Name = *r.amendment.Name
	}
	b.Frozen = b.Frozen || r.amendment.Freeze && b.Timing == models.Flexible
	return b
}

// plan finds the booking another span, or gives ErrNoRoom.
func (r *changer) plan(span models.Span) (*Decision, error) {
	d, err := r.place(span)
	if err != nil {
		return nil, err
	}
	if fee := CancelFee(r.snapshot, r.booking, r.order.asker, r.now); d.Cost < fee && d.Span != r.booking.Span {
		instead := "so near its start, cancelling this booking costs %s credits, and it cannot be cut to less than that; keep more of it, or cancel it"
		if r.booking.StartedAt != 0 {
			instead = "releasing this booking costs at least its cancellation fee of %s credits, and it cannot be cut to less than that; keep more of it, or release it"
		}
		return nil, models.InvalidField("duration", instead, fee)
	}
	r.sayConsequences(&d.Offer)
	return d, nil
}

// place keeps the booking's hosts if its start stays and they can be had.
// Otherwise one that has not begun is placed anew.
func (r *changer) place(span models.Span) (*Decision, error) {
	b := r.booking
	if span == b.Span {
		return &Decision{Offer: r.sameHosts(span, b.Items, b.Cost), gate: r.gate(span)}, nil
	}
	if span.Start == b.Start {
		offer, edit, shortages, err := r.resize(span.End)
		if shortages == nil || b.State.Underway() || span.Start <= r.now {
			return &Decision{Offer: offer, Edit: edit, gate: r.gate(span), judged: span.End > b.End}, err
		}
	}
	anywhere, err := r.quoter(span)
	if err != nil {
		return nil, err
	}
	q := new(*anywhere)
	q.demand = q.demand.Like(b.Holds)
	offer, edit, err := q.place(q.starts())
	// Other classes may cost far more, which nobody expects of an extension unless they name the price.
	if errors.Is(err, ErrNoRoom) && (span.Start != b.Start || r.order.MaxCost != nil) {
		offer, edit, err = anywhere.place(anywhere.starts())
	}
	if err == nil && offer.Span == b.Span {
		return r.place(b.Span) // It was asked for at once, and is as soon as it can be already.
	}
	edit.Drop = slices.Concat(b.Holds, edit.Drop)
	return &Decision{Offer: offer, Edit: edit, gate: q.gate, judged: true}, err
}

func (r *changer) gate(span models.Span) gate {
	o := r.order
	o.Start, o.Duration = span.Start, span.Length()
	return newGate(r.snapshot, r.now, o)
}

// sayConsequences fills in what a change brings with it besides its time and its price.
func (r *changer) sayConsequences(offer *models.Offer) {
	offer.Payer, offer.PayerFree = r.order.payerAt(r.now).Name, nil
	offer.CancelFee = feeAfter(r.snapshot, r.booking, offer, r.order.asker, r.now)
	if r.deadline != 0 && offer.End > max(r.deadline, r.booking.End) {
		offer.MissesDeadline = r.deadline
	}
}

// resize changes only the end. With errNoRoom it says what is short.
func (r *changer) resize(end models.Time) (offer models.Offer, edit models.Edit, shortages []models.Shortage, err error) {
	b := r.booking
	span := models.Span{Start: b.Start, End: end}
	items := pricing.Lengthened(b.Items, b.Length(), span.Length())
	cost, err := Cost(items, span.Length())
	if err != nil {
		return offer, edit, nil, err
	}
	if end >= b.End {
		cost = max(cost, KeptFee(b))
	}
	offer = r.sameHosts(span, items, cost)
	g := r.gate(offer.Span)
	if end <= b.End {
		for _, pool := range g.pools {
			if span.Length() < pool.Rules.Shortest && end < b.End && !b.State.Underway() {
				return offer, edit, nil, models.InvalidField("duration", "%s", tooShort(pool))
			}
		}
		// No other rule stands in the way of less, but less may need less approval.
		g.judgeApprovals(&obstacles{}, &offer, g.limits(end))
		return offer, CutAt(r.snapshot.Inventory, b.Holds, end), nil, nil
	}
	if err := g.admitLonger(end); err != nil {
		return offer, edit, nil, err
	}
	edit, shortages = r.snapshot.Extend(b.Current(), models.Seconds(end-b.End))
	shortages = append(shortages, g.judge(&offer).shortages...)
	if shortages != nil {
		err = ErrNoRoom
	}
	return offer, edit, shortages, err
}

// sameHosts is the offer to keep the booking where it is.
func (r *changer) sameHosts(span models.Span, items []models.CostItem, cost models.Credits) models.Offer {
	b := r.booking
	offer := models.Offer{Span: span, Items: items, Cost: cost, Request: b.Again(), Seating: b.Seating, Cores: b.Cores, GPUs: b.GPUs, Approvals: b.Approvals}
	offer.Request.Start, offer.Request.Duration, offer.Request.MaxCost = span.Start, span.Length(), &cost
	return offer
}

// quoter plans the booking as if it were new, on a calendar without it.
func (r *changer) quoter(span models.Span) (*Quoter, error) {
	return newQuoter(r.snapshot.Apply(models.Edit{Drop: r.booking.Holds}), r.now, r.gate(span).Order)
}

// refusal offers only other times, since those are all that an amendment can ask for.
func (r *changer) refusal(ctx context.Context) error {
	refusal := &models.Refusal{}
	extending := r.wanted.Start == r.booking.Start
	if extending {
		_, _, refusal.Shortages, _ = r.resize(r.wanted.End)
		refusal.Alternatives = r.longestExtension()
	}
	if r.booking.State.Underway() || extending && r.wanted.Start <= r.now {
		return refusal
	}
	q, err := r.quoter(r.wanted)
	if err != nil {
		return refusal
	}
	q.gone = ctx.Err
	anew := q.refusal()
	if err := ctx.Err(); err != nil {
		return err
	}
	if anew.Shortages != nil {
		refusal.Shortages = anew.Shortages
	}
	fee := CancelFee(r.snapshot, r.booking, r.order.asker, r.now)
	for _, offer := range anew.Alternatives {
		if shorter := offer.Length() < r.wanted.Length(); offer.Cost >= fee && (offer.Differs == "" || shorter && !extending) {
			r.sayConsequences(&offer)
			refusal.Alternatives = append(refusal.Alternatives, offer)
		}
	}
	return refusal
}

func (r *changer) longestExtension() []models.Offer {
	unbound := *r
	unbound.order.MaxCost = nil
	var longest []models.Offer
	span := r.booking.Span
	sort.Search(int(r.wanted.End-span.End), func(i int) bool {
		d, err := unbound.plan(models.Span{Start: span.Start, End: span.End.Add(models.Seconds(i + 1))})
		if err == nil {
			longest = []models.Offer{d.Offer} // The search only ever succeeds with longer ones.
		}
		return err != nil
	})
	return longest
}
