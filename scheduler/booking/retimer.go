package booking

import (
	"context"
	"errors"
	"slices"
	"sort"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
)

// retimer plans other times for one booking on one snapshot. It writes nothing.
type retimer struct {
	booking *models.Booking
	// order is the booking as a request, with no time chosen.
	order order
	// snapshot has the booking's holds, but does not count it against quotas.
	snapshot *plan.Snapshot
	now      models.Time
	wanted   models.Span
	// deadline is that of the booking's workflow, if it has one.
	deadline models.Time
}

func newRetimer(ctx context.Context, st *store.Store, snapshot *plan.Snapshot, now models.Time, actor models.Actor, id models.ID, a models.Amendment) (*retimer, error) {
	b, err := changeable(ctx, st, actor, id)
	if err != nil {
		return nil, err
	}
	r := &retimer{booking: b, snapshot: snapshot.Apply(models.Edit{Uncount: b.Counted}), now: now}
	if r.wanted, err = wantedSpan(b, a, now); err != nil {
		return nil, err
	}
	seat(snapshot.Inventory, b)
	if r.order, err = reorder(ctx, st, b); err != nil {
		return nil, err
	}
	if b.WorkflowID != 0 {
		workflow, err := st.Workflow(ctx, b.WorkflowID)
		if err != nil {
			return nil, err
		}
		r.deadline = workflow.Window.End
	}
	r.order.asker, r.order.MaxCost = actor, a.MaxCost
	if r.wanted.Start != b.Start || r.wanted.End > b.End {
		err = mayUse(ctx, st, actor, r.order.payerAt(now))
	}
	return r, err
}

// reorder gives the order that would replace a booking.
func reorder(ctx context.Context, st *store.Store, b *models.Booking) (order, error) {
	p, err := payerOf(ctx, st, b)
	if err != nil {
		return order{}, err
	}
	o := p.reorder(b)
	err = o.keepInOrder(ctx, st, b)
	return o, err
}

// payer is the same for all of one member's bookings on one contract.
type payer struct {
	terms
	community *models.Community
}

func payerOf(ctx context.Context, st *store.Store, b *models.Booking) (p payer, err error) {
	if p.community, err = st.Community(ctx, b.CommunityID); err != nil {
		return p, err
	}
	contract, err := st.Contract(ctx, b.ContractID)
	if err != nil {
		return p, err
	}
	p.terms, err = termsOf(ctx, st, contract, b.OwnerID)
	return p, err
}

// reorder has the contract as the booking sees it: at the prices agreed, with its own cost to spend again.
func (p payer) reorder(b *models.Booking) order {
	contract := *p.contract
	contract.Prices = b.Prices
	contract.Committed -= b.Cost
	if free := contract.Free(); free != nil && *free < b.Cost {
		// The budget was lowered. What is already committed stays the booking's.
		contract.Committed -= b.Cost - *free
	}
	p.contract = &contract
	return order{Request: b.Again(), terms: p.terms, community: *p.community, owner: b.OwnerID, changing: b}
}

func (r *retimer) gate(span models.Span) gate {
	o := r.order
	o.Start, o.Duration = span.Start, span.Length()
	return newGate(r.snapshot, r.now, o)
}

func (r *retimer) plan(span models.Span) (models.Offer, models.Edit, error) {
	offer, edit, _, err := r.planWithQuoter(span)
	return offer, edit, err
}

// planWithQuoter also gives the quoter that placed the booking anew, if one did.
func (r *retimer) planWithQuoter(span models.Span) (models.Offer, models.Edit, *quoter, error) {
	offer, edit, q, err := r.place(span)
	if err != nil {
		return offer, edit, q, err
	}
	if fee := cancelFee(r.snapshot, r.booking, r.order.asker, r.now); offer.Cost < fee {
		instead := "so near its start, cancelling this booking costs %s credits, and it cannot be cut to less than that; keep more of it, or cancel it"
		if r.booking.StartedAt != 0 {
			instead = "releasing this booking costs at least its cancellation fee of %s credits, and it cannot be cut to less than that; keep more of it, or release it"
		}
		return offer, edit, q, models.InvalidField("duration", instead, fee)
	}
	r.sayConsequences(&offer)
	return offer, edit, q, nil
}

// sayConsequences fills in what a change brings with it besides its time and its price.
func (r *retimer) sayConsequences(offer *models.Offer) {
	offer.Payer, offer.PayerFree = r.order.payerAt(r.now).Name, nil
	offer.CancelFee = feeAfter(r.snapshot, r.booking, offer, r.order.asker, r.now)
	if r.deadline != 0 && offer.End > max(r.deadline, r.booking.End) {
		offer.MissesDeadline = r.deadline
	}
}

// makeRoom is plan for the time that is wanted, having cut short any work that must give way to it.
func (r *retimer) makeRoom(ctx context.Context, tx *calendar.Tx) (models.Offer, models.Edit, error) {
	offer, edit, q, err := r.planWithQuoter(r.wanted)
	if err != nil || offer.Victims == nil {
		return offer, edit, err
	}
	if err := cutAllShort(ctx, tx, offer.Victims); err != nil {
		return offer, edit, err
	}
	// The offer stands as it was previewed. Planning again could price the gap that the victims leave.
	edit, err = q.seat(tx.Snapshot().Apply(models.Edit{Drop: r.booking.Holds}), offer)
	edit.Drop = slices.Concat(r.booking.Holds, edit.Drop)
	return offer, edit, err
}

// place keeps the booking's hosts if its start stays and they can be had.
// Otherwise one that has not begun is placed anew.
func (r *retimer) place(span models.Span) (models.Offer, models.Edit, *quoter, error) {
	if span.Start == r.booking.Start {
		offer, edit, shortages, err := r.resize(span.End)
		if shortages == nil || r.booking.State.Underway() || span.Start <= r.now {
			return offer, edit, nil, err
		}
	}
	anywhere, err := r.quoter(span)
	if err != nil {
		return models.Offer{}, models.Edit{}, nil, err
	}
	q := new(*anywhere)
	q.demand = q.demand.Like(r.booking.Holds)
	offer, edit, err := q.place(q.starts())
	// Other classes may cost far more, which nobody expects of an extension unless they name the price.
	if errors.Is(err, errNoRoom) && (span.Start != r.booking.Start || r.order.MaxCost != nil) {
		q = anywhere
		offer, edit, err = q.place(q.starts())
	}
	edit.Drop = slices.Concat(r.booking.Holds, edit.Drop)
	return offer, edit, q, err
}

// resize changes only the end. With errNoRoom it says what is short.
func (r *retimer) resize(end models.Time) (offer models.Offer, edit models.Edit, shortages []models.Shortage, err error) {
	b := r.booking
	offer = models.Offer{
		Span: models.Span{Start: b.Start, End: end}, Items: pricing.Lengthened(b.Items, b.Length(), models.Seconds(end-b.Start)), Request: b.Again(),
		Seating: b.Seating, Cores: b.Cores, GPUs: b.GPUs, Approvals: b.Approvals,
	}
	if offer.Cost, err = cost(offer.Items, offer.Length()); err != nil {
		return offer, edit, nil, err
	}
	if end >= b.End {
		offer.Cost = max(offer.Cost, keptFee(b))
	}
	offer.Request.Start, offer.Request.Duration, offer.Request.MaxCost = b.Start, offer.Length(), new(offer.Cost)
	g := r.gate(offer.Span)
	if end <= b.End {
		// No rule stands in the way of less, but less may need less approval.
		g.judgeApprovals(&obstacles{}, &offer, g.limits(end))
		return offer, cutAt(r.snapshot.Inventory, b.Holds, end), nil, nil
	}
	if err := g.admitLonger(end); err != nil {
		return offer, edit, nil, err
	}
	edit, shortages = r.snapshot.Extend(b.Current(), models.Seconds(end-b.End))
	if shortages = append(shortages, g.judge(&offer).shortages...); shortages != nil {
		err = errNoRoom
	}
	return offer, edit, shortages, err
}

// quoter plans the booking as if it were new, on a calendar without it.
func (r *retimer) quoter(span models.Span) (*quoter, error) {
	return newQuoter(r.snapshot.Apply(models.Edit{Drop: r.booking.Holds}), r.now, r.gate(span).order)
}

// refusal offers only other times, since those are all that an amendment can ask for.
func (r *retimer) refusal() *models.Refusal {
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
	anew := q.refusal()
	if anew.Shortages != nil {
		refusal.Shortages = anew.Shortages
	}
	fee := cancelFee(r.snapshot, r.booking, r.order.asker, r.now)
	for _, offer := range anew.Alternatives {
		if shorter := offer.Length() < r.wanted.Length(); offer.Cost >= fee && (offer.Differs == "" || shorter && !extending) {
			r.sayConsequences(&offer)
			refusal.Alternatives = append(refusal.Alternatives, offer)
		}
	}
	return refusal
}

func (r *retimer) longestExtension() []models.Offer {
	unbound := *r
	unbound.order.MaxCost = nil
	var longest []models.Offer
	span := r.booking.Span
	sort.Search(int(r.wanted.End-span.End), func(i int) bool {
		offer, _, err := unbound.plan(models.Span{Start: span.Start, End: span.End.Add(models.Seconds(i + 1))})
		if err == nil {
			longest = []models.Offer{offer} // The search only ever succeeds with longer ones.
		}
		return err != nil
	})
	return longest
}
