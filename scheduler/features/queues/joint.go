package queues

import (
	"context"
	"errors"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/queuepolicy"
)

// queueAt gives the site under which a site's queue is kept: its own, or the first of those that share the joint one.
func queueAt(inv *models.Inventory, site models.ID) models.ID {
	if policyAt(inv.Site(site)) == models.Joint {
		return inv.JointSites()[0].ID
	}
	return site
}

// jointSiteNames names the sites of the joint queue, if a site is one of them.
func jointSiteNames(inv *models.Inventory, site *models.Site) (names []string) {
	if policyAt(site) == models.Joint {
		for _, joint := range inv.JointSites() {
			names = append(names, joint.Name)
		}
	}
	return names
}

func (p *pass) queueOf(w *waiting) models.ID {
	return queueAt(p.machine.snapshot.Inventory, w.Queue.SiteID)
}

// openTo lets work that may go anywhere use every site of its queue, and those where nobody waits.
func (p *pass) openTo(w *waiting) func(site models.ID) bool {
	inv, own, queues := p.machine.snapshot.Inventory, p.queueOf(w), p.queues
	return func(site models.ID) bool { return queueAt(inv, site) == own || queues[queueAt(inv, site)] == nil }
}

// startJointly places together, and starts, those that it can of the jobs that the joint queue has chosen. It gives the
// others, which are to be placed one at a time, and whether the queue should choose again from what then is on the calendar.
func (p *pass) startJointly(ctx context.Context, q *queuepolicy.Queue, chosen []*queuepolicy.Job) (others []*queuepolicy.Job, again bool, err error) {
	var together []*queuepolicy.Job
	for _, j := range chosen {
		if _, ok := p.machine.candidates[j.ID]; ok {
			together = append(together, j)
		} else {
			others = append(others, j)
		}
	}
	selection, selected := p.selectFrom(q, together)
	if len(selected) == 0 {
		p.putBack(q, together)
		return others, false, nil
	}
	// One that a quota or a budget holds back must not be given the hosts that others would gain from.
	greedy := selection.Greedy()
	refused, err := p.wouldBeRefused(ctx, &selection, selected, greedy)
	if err == nil && refused == nil {
		answer := selection.Solve(p.solving, p.Solver, selection.Improve(p.solving, greedy))
		refused, err = p.commit(ctx, &selection, selected, answer)
	}
	p.putBack(q, slices.DeleteFunc(together, func(j *queuepolicy.Job) bool { return p.started[p.byID[j.ID]] || slices.Contains(refused, j) }))
	return append(others, refused...), p.solving.Err() == nil, err
}

// selectFrom takes the jobs in turn, on the room that the calendar, the other queues and an overdue head leave.
func (p *pass) selectFrom(q *queuepolicy.Queue, jobs []*queuepolicy.Job) (selection coalloc.Selection, selected []*queuepolicy.Job) {
	m, headsSlot := p.machine, models.Forever
	if len(jobs) > 0 && len(q.Jobs) > 0 && q.Protects(q.Jobs[0], p.now) {
		headsSlot = m.Earliest(q.Jobs[0], p.now)
	}
	for _, j := range jobs {
		m.claims[j.ID].Release()
		defer m.claims[j.ID].Hold()
	}
	selection = m.federation.Select()
	for _, j := range jobs {
		// The slot binds only those that pass the head. One that is ahead of it may need longer than the queue allowed for.
		if headsSlot < models.Forever && !j.Precedes(q.Jobs[0]) {
			m.Hold(q.Jobs[0], headsSlot)
			defer m.Release(q.Jobs[0], headsSlot)
			headsSlot = models.Forever
		}
		c := m.candidates[j.ID]
		for _, spared := range [][]*models.Class{c.spared(m.snapshot.Inventory), nil} {
			if selection.Full() {
				return selection, selected
			}
			with, fits := m.federation.selectWith(selection, c, c.Queue.Profile.Bandwidth, func(d plan.Demand, class *models.Class) int {
				if slices.Contains(spared, class) {
					return 0
				}
				return min(m.snapshot.Room(d, class), m.tally.Room(d, class))
			})
			if fits {
				selection, selected = with, append(selected, j)
				break
			}
		}
	}
	return selection, selected
}

// putBack has jobs that the queue chose wait after all.
func (p *pass) putBack(q *queuepolicy.Queue, jobs []*queuepolicy.Job) {
	for _, j := range jobs {
		p.machine.Release(j, p.now)
		q.Submit(j)
	}
}

func (p *pass) wouldBeRefused(ctx context.Context, s *coalloc.Selection, jobs []*queuepolicy.Job, allocation coalloc.Allocation) (refused []*queuepolicy.Job, err error) {
	for i, j := range jobs {
		w := p.byID[j.ID]
		waiter, err := quote.NewWaiter(ctx, p.view, w.Booking, p.openTo(w))
		if _, never := errors.AsType[models.Invalid](err); err != nil && !never {
			return nil, err
		}
		if err != nil || !waiter.CouldStartOn(p.machine.federation.allotment(s, allocation, i)) {
			refused = append(refused, j)
		}
	}
	return refused, nil
}

// commit gives the jobs whose hosts the booking service would not give them, as when another booking has just taken those.
func (p *pass) commit(ctx context.Context, s *coalloc.Selection, jobs []*queuepolicy.Job, answer coalloc.Answer) (refused []*queuepolicy.Job, err error) {
	for i, j := range jobs {
		w, given := p.byID[j.ID], p.machine.federation.allotment(s, answer.Allocation, i)
		if answer.Unsolved != nil {
			given.Unsolved = answer.Unsolved.Error()
		}
		if err := p.StartOn(ctx, w.ID, p.openTo(w), given); errors.As(err, new(*models.Refusal)) {
			refused = append(refused, j)
		} else if err != nil {
			return nil, err
		} else {
			p.started[w] = true
		}
	}
	return refused, nil
}
