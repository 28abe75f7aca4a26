package quote

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// firstTrialID numbers a trial's bookings and holds, far from any that are stored.
const firstTrialID = models.ID(math.MaxInt64 / 2)

// Trial is a view as some decisions would leave it, so that each of several is made on what those before it have left.
type Trial struct {
	View
	// snapshot lacks the pending edits, which are applied when it is next asked for.
	snapshot *plan.Snapshot
	pending  []models.Edit
	// committed is what the decisions add to each contract's commitments.
	committed map[models.ID]models.Credits

	decisions []*Decision
	// bookings has the ID of each decision's booking.
	bookings []models.ID
	victims  []models.Victim
	// net has, by booking, the stored holds that have gone and the holds that it now has instead.
	net    map[models.ID]*models.Edit
	lastID models.ID
	// waysMade counts the searches for flexible bookings to move.
	waysMade int
}

// NewTrial begins one.
func NewTrial(view View) *Trial {
	return &Trial{
		View: view, snapshot: view.Snapshot(), lastID: firstTrialID,
		committed: map[models.ID]models.Credits{}, net: map[models.ID]*models.Edit{},
	}
}

// fork gives a trial that goes on from this one, and leaves it as it is.
func (t *Trial) fork() *Trial {
	t.Snapshot()
	f := *t
	f.decisions, f.bookings, f.victims = slices.Clip(t.decisions), slices.Clip(t.bookings), slices.Clip(t.victims)
	f.committed, f.net = maps.Clone(t.committed), make(map[models.ID]*models.Edit, len(t.net))
	for booking, edit := range t.net {
		f.net[booking] = &models.Edit{Drop: slices.Clone(edit.Drop), Put: slices.Clone(edit.Put)}
	}
	return &f
}

// Snapshot is the calendar with the decisions so far.
func (t *Trial) Snapshot() *plan.Snapshot {
	if t.pending != nil {
		t.snapshot, t.pending = t.snapshot.Apply(t.pending...), nil
	}
	return t.snapshot
}

// Contract gives one with the decisions' costs committed.
func (t *Trial) Contract(ctx context.Context, id models.ID) (*models.Contract, error) {
	contract, err := t.View.Contract(ctx, id)
	if err == nil {
		contract.Committed += t.committed[id]
	}
	return contract, err
}

// Take supposes that a decision, which was made on the trial as it now is, were recorded.
func (t *Trial) Take(d *Decision) {
	t.displace(d.Victims)
	t.suppose(t.count(d), d.Edit)
}

// Try takes the earliest decision for a request from a time on, or gives ErrNoRoom.
func (t *Trial) Try(ctx context.Context, actor models.Actor, req models.Request, from models.Time) (*Decision, error) {
	o, err := NewOrder(actor, req, t.Now())
	if err != nil {
		return nil, err
	}
	q, err := NewQuoter(ctx, t, o)
	if err != nil {
		return nil, err
	}
	d, err := q.Decide(from)
	if err != nil {
		return nil, q.whyNot(err)
	}
	t.Take(d)
	return d, nil
}

func (t *Trial) displace(victims []models.Victim) {
	if victims != nil {
		t.snapshot, t.victims = t.Snapshot().Without(victims, t.Now()), append(t.victims, victims...)
	}
}

// count has a decision count in the quotas and the budget, and gives the ID of its booking.
func (t *Trial) count(d *Decision) models.ID {
	var edit models.Edit
	if b := d.Former; b == nil {
		g, use := &d.gate, d.gate.use(&d.Offer)
		use.BookingID, use.CommunityID, use.PersonID, use.ContractID = t.nextID(), g.community.ID, g.owner, g.contract.ID
		if g.Queued {
			use.Span = models.SpanOf(0, g.Duration)
		}
		t.committed[g.contract.ID] += d.Cost
		t.bookings, edit.Count = append(t.bookings, use.BookingID), &use
	} else {
		if d.Span != b.Span && b.Counted != nil {
			use := *b.Counted
			use.Span, use.Cost, use.Cores, use.GPUs = d.Span, d.Cost, d.Cores, d.GPUs
			edit.Uncount, edit.Count = b.Counted, &use
		}
		t.committed[b.ContractID] += d.Cost - b.Cost
		t.bookings = append(t.bookings, b.ID)
	}
	t.decisions, t.pending = append(t.decisions, d), append(t.pending, edit)
	return t.bookings[len(t.bookings)-1]
}

// suppose makes an edit from the planner, whose new holds are a booking's.
func (t *Trial) suppose(booking models.ID, edit models.Edit) {
	edit.Put = slices.Clone(edit.Put)
	for _, h := range edit.Drop {
		net := t.netOf(h.BookingID)
		if i := slices.IndexFunc(net.Put, func(put models.Hold) bool { return put.ID == h.ID }); i >= 0 {
			net.Put = slices.Delete(net.Put, i, i+1)
		} else {
			net.Drop = append(net.Drop, h)
		}
	}
	for i := range edit.Put {
		h := &edit.Put[i]
		if h.ID == 0 {
			h.ID, h.BookingID = t.nextID(), cmp.Or(h.BookingID, booking)
		}
		net := t.netOf(h.BookingID)
		net.Put = append(net.Put, *h)
	}
	t.pending = append(t.pending, edit)
}

func (t *Trial) nextID() models.ID {
	t.lastID++
	return t.lastID
}

func (t *Trial) netOf(booking models.ID) *models.Edit {
	if t.net[booking] == nil {
		t.net[booking] = new(models.Edit)
	}
	return t.net[booking]
}

// Current gives a stored booking with its holds as the trial has them, which may have re-seated it.
func (t *Trial) Current(stored *models.Booking) *models.Booking {
	b := stored.Clone()
	if net := t.net[b.ID]; net != nil {
		b.Holds = append(slices.DeleteFunc(b.Holds, func(h models.Hold) bool {
			return slices.ContainsFunc(net.Drop, func(gone models.Hold) bool { return gone.ID == h.ID })
		}), net.Put...)
	}
	return b
}

// Plan gives what the decisions come to. However often one re-seated another, each has its last holds,
// so they can be recorded in any order.
func (t *Trial) Plan() *Plan {
	p := &Plan{Victims: t.victims, snapshot: t.View.Snapshot(), now: t.Now()}
	others := maps.Clone(t.net)
	for i, taken := range t.decisions {
		d := *taken
		d.Edit = models.Edit{}
		if d.Former == nil || d.Span != d.Former.Span {
			d.Edit = asStored(*t.netOf(t.bookings[i]), 0)
			delete(others, t.bookings[i])
		}
		if d.isPostponement {
			p.Postponed = append(p.Postponed, &d)
		} else {
			p.Decisions = append(p.Decisions, &d)
		}
	}
	for _, victim := range t.victims {
		delete(others, victim.BookingID) // One that could be re-seated has not begun, and loses all its holds.
	}
	for _, booking := range slices.Sorted(maps.Keys(others)) {
		edit := asStored(*others[booking], booking)
		p.Reseating.Drop, p.Reseating.Put = append(p.Reseating.Drop, edit.Drop...), append(p.Reseating.Put, edit.Put...)
	}
	return p
}

// asStored takes the trial's IDs off the holds that it made, and gives them to a booking.
func asStored(edit models.Edit, booking models.ID) models.Edit {
	edit.Put = slices.Clone(edit.Put)
	for i := range edit.Put {
		if h := &edit.Put[i]; h.ID > firstTrialID {
			h.ID, h.BookingID = 0, booking
		}
	}
	return edit
}
