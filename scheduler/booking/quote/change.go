package quote

import (
	"context"
	"errors"
	"slices"
	"sort"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/pricing"
)

// Change plans other times for one booking on one snapshot. It writes nothing.
type Change struct {
	Booking *models.Booking
	// Order is the booking as a request, with no time chosen.
	Order Order
	// Snapshot has the booking's holds, but does not count it against quotas.
	Snapshot *plan.Snapshot
	Now      models.Time
	Wanted   models.Span
	// Deadline is that of the booking's workflow, if it has one.
	Deadline models.Time
}

// Reorder gives the order that would replace a booking.
func Reorder(ctx context.Context, st *store.Store, b *models.Booking) (Order, error) {
	p, err := payerOf(ctx, st, b)
	if err != nil {
		return Order{}, err
	}
	o := p.reorder(b)
	err = o.keepInOrder(ctx, st, b)
	return o, err
}

// payer is the same for all of one member's bookings on one contract.
type payer struct {
	Terms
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
	p.Terms, err = termsOf(ctx, st, contract, b.OwnerID)
	return p, err
}

// reorder has the contract as the booking sees it: at the prices agreed, with its own cost to spend again.
func (p payer) reorder(b *models.Booking) Order {
	contract := *p.PaidBy
	contract.Prices = b.Prices
	contract.Committed -= b.Cost
	if free := contract.Free(); free != nil && *free < b.Cost {
		// The budget was lowered. What is already committed stays the booking's.
		contract.Committed -= b.Cost - *free
	}
	p.PaidBy = &contract
	return Order{Request: b.Again(), Terms: p.Terms, BookedFor: *p.community, Owner: b.OwnerID, changing: b}
}

func (r *Change) GateFor(span models.Span) gate {
	o := r.Order
	o.Start, o.Duration = span.Start, span.Length()
	return NewGate(r.Snapshot, r.Now, o)
}

func (r *Change) Plan(span models.Span) (models.Offer, models.Edit, error) {
	offer, edit, _, err := r.PlanWithQuoter(span)
	return offer, edit, err
}

// PlanWithQuoter also gives the quoter that placed the booking anew, if one did.
func (r *Change) PlanWithQuoter(span models.Span) (models.Offer, models.Edit, *Quoter, error) {
	offer, edit, q, err := r.place(span)
	if err != nil {
		return offer, edit, q, err
	}
	if fee := CancelFee(r.Snapshot, r.Booking, r.Order.Asker, r.Now); offer.Cost < fee {
		instead := "so near its start, cancelling this booking costs %s credits, and it cannot be cut to less than that; keep more of it, or cancel it"
		if r.Booking.StartedAt != 0 {
			instead = "releasing this booking costs at least its cancellation fee of %s credits, and it cannot be cut to less than that; keep more of it, or release it"
		}
		return offer, edit, q, models.InvalidField("duration", instead, fee)
	}
	r.sayConsequences(&offer)
	return offer, edit, q, nil
}

// sayConsequences fills in what a change brings with it besides its time and its price.
func (r *Change) sayConsequences(offer *models.Offer) {
	offer.Payer, offer.PayerFree = r.Order.PayerAt(r.Now).Name, nil
	offer.CancelFee = feeAfter(r.Snapshot, r.Booking, offer, r.Order.Asker, r.Now)
	if r.Deadline != 0 && offer.End > max(r.Deadline, r.Booking.End) {
		offer.MissesDeadline = r.Deadline
	}
}

// place keeps the booking's hosts if its start stays and they can be had.
// Otherwise one that has not begun is placed anew.
func (r *Change) place(span models.Span) (models.Offer, models.Edit, *Quoter, error) {
	if span.Start == r.Booking.Start {
		offer, edit, shortages, err := r.resize(span.End)
		if shortages == nil || r.Booking.State.Underway() || span.Start <= r.Now {
			return offer, edit, nil, err
		}
	}
	anywhere, err := r.quoterFor(span)
	if err != nil {
		return models.Offer{}, models.Edit{}, nil, err
	}
	q := new(*anywhere)
	q.Demand = q.Demand.Like(r.Booking.Holds)
	offer, edit, err := q.Place(q.Starts())
	// Other classes may cost far more, which nobody expects of an extension unless they name the price.
	if errors.Is(err, ErrNoRoom) && (span.Start != r.Booking.Start || r.Order.MaxCost != nil) {
		q = anywhere
		offer, edit, err = q.Place(q.Starts())
	}
	edit.Drop = slices.Concat(r.Booking.Holds, edit.Drop)
	return offer, edit, q, err
}

// resize changes only the end. With errNoRoom it says what is short.
func (r *Change) resize(end models.Time) (offer models.Offer, edit models.Edit, shortages []models.Shortage, err error) {
	b := r.Booking
	offer = models.Offer{
		Span: models.Span{Start: b.Start, End: end}, Items: pricing.Lengthened(b.Items, b.Length(), models.Seconds(end-b.Start)), Request: b.Again(),
		Seating: b.Seating, Cores: b.Cores, GPUs: b.GPUs, Approvals: b.Approvals,
	}
	if offer.Cost, err = Cost(offer.Items, offer.Length()); err != nil {
		return offer, edit, nil, err
	}
	if end >= b.End {
		offer.Cost = max(offer.Cost, KeptFee(b))
	}
	offer.Request.Start, offer.Request.Duration, offer.Request.MaxCost = b.Start, offer.Length(), new(offer.Cost)
	g := r.GateFor(offer.Span)
	if end <= b.End {
		// No rule stands in the way of less, but less may need less approval.
		g.judgeApprovals(&obstacles{}, &offer, g.Limits(end))
		return offer, CutAt(r.Snapshot.Inventory, b.Holds, end), nil, nil
	}
	if err := g.AdmitLonger(end); err != nil {
		return offer, edit, nil, err
	}
	edit, shortages = r.Snapshot.Extend(b.Current(), models.Seconds(end-b.End))
	if shortages = append(shortages, g.Judge(&offer).Shortages...); shortages != nil {
		err = ErrNoRoom
	}
	return offer, edit, shortages, err
}

// quoterFor plans the booking as if it were new, on a calendar without it.
func (r *Change) quoterFor(span models.Span) (*Quoter, error) {
	return NewQuoter(r.Snapshot.Apply(models.Edit{Drop: r.Booking.Holds}), r.Now, r.GateFor(span).Order)
}

// Refusal offers only other times, since those are all that an amendment can ask for.
func (r *Change) Refusal() *models.Refusal {
	refusal := &models.Refusal{}
	extending := r.Wanted.Start == r.Booking.Start
	if extending {
		_, _, refusal.Shortages, _ = r.resize(r.Wanted.End)
		refusal.Alternatives = r.longestExtension()
	}
	if r.Booking.State.Underway() || extending && r.Wanted.Start <= r.Now {
		return refusal
	}
	q, err := r.quoterFor(r.Wanted)
	if err != nil {
		return refusal
	}
	anew := q.Refusal()
	if anew.Shortages != nil {
		refusal.Shortages = anew.Shortages
	}
	fee := CancelFee(r.Snapshot, r.Booking, r.Order.Asker, r.Now)
	for _, offer := range anew.Alternatives {
		if shorter := offer.Length() < r.Wanted.Length(); offer.Cost >= fee && (offer.Differs == "" || shorter && !extending) {
			r.sayConsequences(&offer)
			refusal.Alternatives = append(refusal.Alternatives, offer)
		}
	}
	return refusal
}

func (r *Change) longestExtension() []models.Offer {
	unbound := *r
	unbound.Order.MaxCost = nil
	var longest []models.Offer
	span := r.Booking.Span
	sort.Search(int(r.Wanted.End-span.End), func(i int) bool {
		offer, _, err := unbound.Plan(models.Span{Start: span.Start, End: span.End.Add(models.Seconds(i + 1))})
		if err == nil {
			longest = []models.Offer{offer} // The search only ever succeeds with longer ones.
		}
		return err != nil
	})
	return longest
}

// WantedSpan checks an amendment, and gives the time that it asks for.
func WantedSpan(b *models.Booking, a models.Amendment, now models.Time) (models.Span, error) {
	var invalid models.Invalid
	start, length := b.Start, b.Length()
	if a.Name != nil {
		if CheckName(&invalid, "name", *a.Name); strings.TrimSpace(*a.Name) == "" {
			invalid.Add("name", "give the booking a name")
		}
	}
	if a.Duration != nil {
		length = *a.Duration
		checkDuration(&invalid, length)
	}
	if a.Start != nil && *a.Start != start {
		start = *a.Start
		checkStart(&invalid, "start", start, now)
	}
	wanted := models.SpanOf(start, length)
	switch {
	case invalid != nil || wanted == b.Span:
		return wanted, invalid.Err()
	case b.Queue != nil && !b.State.Final() && (b.State != models.Active || b.CutShort()):
		return wanted, models.Conflict("the queue decides this booking's time; cancel it, and book or queue what you need")
	case b.State.Final() || b.State == models.Ending || b.End <= now:
		return wanted, models.Conflict("this booking is over, so its time cannot change; book it again instead")
	case b.State.Underway() && start != b.Start:
		return wanted, models.Conflict("this booking has begun, so it cannot be moved; extend it, shorten it or release it")
	case start == b.Start && wanted.End <= now:
		return wanted, models.InvalidField("duration", "it would end in the past; use more than %s, or release the booking to end it now", models.Seconds(now-start))
	}
	return wanted, nil
}
