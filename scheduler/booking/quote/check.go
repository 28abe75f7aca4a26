package quote

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

const (
	// maxRedone bounds the parts that one check places again, since it holds the lock.
	maxRedone = 128
	// priceStands is how long a decision keeps a price, and a time to be approved in, that depend on when it was made.
	priceStands = models.Minute
)

// Check gives the plan as it stands on a later view, or models.ErrStale if it must be made again.
// A decision whose holds nothing has come near keeps them, and is only judged against the quotas and the budget as they
// now are. The others, if they are few, are placed again at their times. If the changes since are not known, that is all of them.
// Placing stops once overdue gives an error.
func (p *Plan) Check(ctx context.Context, view View, since *plan.Changes, overdue func() error) (*Plan, error) {
	decisions, err := withCurrentBookings(ctx, view, p.Decisions)
	if err != nil {
		return nil, err
	}
	postponed, err := withCurrentBookings(ctx, view, p.Postponed)
	if err != nil {
		return nil, err
	}
	disturbed, err := p.disturbed(ctx, view, since, slices.Concat(decisions, postponed))
	if err != nil {
		return nil, stale(err)
	}
	// Choosing who makes way is too long a search for under the lock.
	if postponed != nil && (slices.Contains(disturbed, true) || !stillPostponable(postponed, view.Now())) {
		return nil, models.ErrStale
	}
	t := NewTrial(view)
	var kept, redone []int
	var asMade []*Decision
	parts := 0
	for i, d := range decisions {
		if disturbed[i] {
			redone, parts = append(redone, i), parts+max(1, len(d.gate.Parts))
		} else {
			kept, asMade = append(kept, i), append(asMade, d)
		}
	}
	if parts > maxRedone {
		return nil, models.ErrStale
	}
	if kept != nil {
		if err := p.keep(ctx, t, asMade, postponed); err != nil {
			return nil, err
		}
	}
	for _, i := range redone {
		if err := overdue(); err != nil {
			return nil, err
		}
		d, err := decisions[i].again(ctx, t, overdue)
		if err != nil {
			return nil, stale(err)
		}
		t.Take(d)
	}
	checked := t.Plan()
	taken := slices.Clone(checked.Decisions)
	for n, i := range slices.Concat(kept, redone) {
		checked.Decisions[i] = taken[n]
	}
	if p.MaxCost != nil && checked.Cost() > *p.MaxCost {
		return nil, models.ErrStale
	}
	return checked, p.checkApprovalOfWhole(ctx, view, checked)
}

// checkApprovalOfWhole gives models.ErrStale for a workflow that has come to need an approval of more than it asks one for.
func (p *Plan) checkApprovalOfWhole(ctx context.Context, view View, checked *Plan) (err error) {
	if len(p.Decisions) < 2 {
		return nil
	}
	g := p.Decisions[len(p.Decisions)-1].gate
	if !g.inWorkflow {
		return nil
	}
	if g.terms, err = g.termsOn(ctx, view); err != nil {
		return err
	}
	planned, whole := p.Size(), checked.Size()
	isAskedFor := g.workflow != nil && whole.Cost <= planned.Cost && whole.CoreTime <= planned.CoreTime
	if !isAskedFor && g.NeedsApproval(checked.End(), whole) {
		return models.ErrStale
	}
	return nil
}

// termsOn gives the terms of the same contract and owner on a later view.
func (g gate) termsOn(ctx context.Context, view View) (terms, error) {
	contract, err := view.Contract(ctx, g.contract.ID)
	if err != nil {
		return terms{}, err
	}
	return termsOf(ctx, view, contract, g.owner)
}

// stale has a request that is refused under the lock made again, so that it is explained outside it.
func stale(err error) error {
	if errors.Is(err, ErrNoRoom) || errors.Is(err, models.ErrForbidden) || errors.As(err, new(models.Invalid)) || errors.As(err, new(models.Conflict)) {
		return models.ErrStale
	}
	return err
}

// withCurrentBookings gives some decisions with the bookings that they change as those are now stored.
func withCurrentBookings(ctx context.Context, view View, planned []*Decision) ([]*Decision, error) {
	var ids []models.ID
	for _, d := range planned {
		if d.Former != nil {
			ids = append(ids, d.Former.ID)
		}
	}
	if ids == nil {
		return planned, nil
	}
	stored, err := view.Bookings(ctx, models.BookingFilter{IDs: ids})
	if err != nil {
		return nil, err
	}
	current := map[models.ID]*models.Booking{}
	for i := range stored {
		current[stored[i].ID] = &stored[i]
	}
	var decisions []*Decision
	for _, made := range planned {
		d := *made
		d.Former = current[made.Former.ID]
		if d.Former.Sequence != made.Former.Sequence {
			return nil, models.ErrStale
		}
		FillInSeating(view.Snapshot().Inventory, d.Former)
		decisions = append(decisions, &d)
	}
	return decisions, nil
}

// disturbed says of each decision whether what it rests on, other than quotas and money, may have changed.
func (p *Plan) disturbed(ctx context.Context, view View, since *plan.Changes, decisions []*Decision) ([]bool, error) {
	all := slices.Repeat([]bool{true}, len(decisions))
	if since == nil || view.Snapshot().Inventory != p.snapshot.Inventory || view.Now() > p.now.Add(priceStands) {
		return all, nil
	}
	if since.Disturb(p.Reseating) || p.snapshot.VictimsDisturbed(p.Victims, since, view.Now()) {
		return all, nil
	}
	disturbed, redoesData := make([]bool, len(decisions)), false
	for i, d := range decisions {
		// A seat rests on its block and its owner's other seats, and is quick to place.
		disturbed[i] = d.gate.block != nil || since.Disturb(d.Edit) || view.Now() > p.now && d.begins() < view.Now()
		if !disturbed[i] {
			same, err := d.hasSameTerms(ctx, view)
			if err != nil {
				return nil, err
			}
			disturbed[i] = !same
		}
		if disturbed[i] && d.Former != nil {
			return all, nil // The others may have moved into what it was to leave.
		}
		redoesData = redoesData || disturbed[i] && d.readsData()
	}
	// Bookings share the transfers of datasets, so one may rest on another's.
	for i, d := range decisions {
		disturbed[i] = disturbed[i] || redoesData && d.readsData()
	}
	return disturbed, nil
}

func (d *Decision) readsData() bool {
	return slices.ContainsFunc(d.Edit.Put, func(h models.Hold) bool { return len(h.Inputs) > 0 })
}

// begins is the first time that the decision counts on.
func (d *Decision) begins() models.Time {
	first := models.Forever
	switch b := d.Former; {
	case b == nil && !d.gate.Queued, b != nil && d.Start != b.Start:
		first = d.Start
	case b != nil && d.End != b.End:
		first = min(d.End, b.End) - 1
	}
	for i := range d.Edit.Put {
		if h := &d.Edit.Put[i]; h.ID == 0 {
			first = min(first, h.Start, cmp.Or(h.Staging.Start, h.Start))
		}
	}
	return first
}

// orderOn gives the decision's order with the terms, and the bounds that other bookings set, of a later view.
func (d *Decision) orderOn(ctx context.Context, view View) (Order, error) {
	if d.isPostponement {
		return reorder(ctx, view, d.Former)
	}
	if d.Former != nil {
		c, err := newChange(ctx, view, d.gate.asker, d.Former, d.change.amendment)
		if err != nil {
			return Order{}, err
		}
		return c.order, nil
	}
	o := d.quoter.asked
	if err := o.lookUp(ctx, view); err != nil {
		return o, err
	}
	return o, o.follow(ctx, view)
}

func (d *Decision) hasSameTerms(ctx context.Context, view View) (bool, error) {
	o, err := d.orderOn(ctx, view)
	if err != nil {
		return false, err
	}
	if r := d.change; r != nil && CancelFee(view.Snapshot(), d.Former, o.asker, view.Now()) != CancelFee(r.snapshot, d.Former, o.asker, r.now) {
		return false, nil
	}
	return o.notBefore == d.gate.notBefore && o.endBy == d.gate.endBy && o.sameAs(d.gate.terms) && maps.Equal(o.training, d.gate.training), nil
}

// keep takes some decisions as they were made, if the rules still allow them.
func (p *Plan) keep(ctx context.Context, t *Trial, kept, postponed []*Decision) error {
	t.displace(p.Victims)
	// What is postponed is judged last, and meanwhile counts at neither of its times.
	for _, d := range postponed {
		t.suppose(0, models.Edit{Uncount: d.Former.Counted})
	}
	kept = slices.Concat(kept, postponed)
	var bookings []models.ID
	for _, d := range kept {
		if err := d.judgeAgain(ctx, t); err != nil {
			return stale(err)
		}
		bookings = append(bookings, t.count(d))
	}
	// The holds come last, so that they are put on the trial's calendar only if something must be placed on that.
	t.suppose(0, p.Reseating)
	for i, d := range kept {
		t.suppose(bookings[i], d.Edit)
	}
	return nil
}

func (d *Decision) judgeAgain(ctx context.Context, t *Trial) (err error) {
	if !d.judged {
		return nil
	}
	g, offer := d.gate, d.Offer
	if g.terms, err = g.termsOn(ctx, t); err != nil {
		return err
	}
	g.snapshot, g.now = t.Snapshot(), t.Now()
	if b := d.Former; b != nil {
		g.contract, g.snapshot = asSeenBy(b, g.contract), g.snapshot.Apply(models.Edit{Uncount: b.Counted})
	}
	if g.judge(&offer).shortages != nil {
		return ErrNoRoom
	}
	return nil
}

// again makes the decision on a trial. It keeps its time, unless that was the earliest that there was and nothing else rests on it.
func (d *Decision) again(ctx context.Context, t *Trial, overdue func() error) (*Decision, error) {
	if d.Former != nil {
		c, err := newChange(ctx, t, d.gate.asker, t.Current(d.Former), d.change.amendment)
		if err != nil {
			return nil, err
		}
		return c.decide(d.Former)
	}
	q, err := NewQuoter(ctx, t, d.quoter.asked)
	if err != nil {
		return nil, err
	}
	q.gone = overdue
	if q.inWorkflow && !q.Queued {
		return q.decideBetween(d.Start, d.Start)
	}
	return q.Decide(d.Start)
}
