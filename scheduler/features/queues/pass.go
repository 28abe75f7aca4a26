package queues

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/pure/coalloc"
	"github.com/berth-portal/berth/scheduler/pure/queuepolicy"
)

const (
	// every is how often a pass is made though nothing has woken it: priorities age, and rules and hosts change.
	every = models.Seconds(30)
	// maxRounds bounds how often one pass begins again, having found that a rule holds some booking back.
	maxRounds = 8
	// waitingListFirst is the longest that a pass stands back for the waiting list to be served.
	waitingListFirst = models.Seconds(5)
	// remembered is how many past runs, at all sites, the adaptive order learns from.
	remembered = 2 * queuepolicy.Remembered
)

// pass is one look at all the queues.
type pass struct {
	*Service
	now  models.Time
	last *models.Forecasts
	runs []store.Run
	// freed says that something has ended since the last pass.
	freed bool
	// held says why some kinds of booking may not start now. They are passed over, so that they hold up nobody else.
	held    map[string]string
	started map[*waiting]bool
	// solving ends when the time for joint allocation is up.
	solving context.Context

	// view is the calendar that the queues were last laid out on.
	view    quote.View
	machine *machine
	queues  map[models.ID]*queuepolicy.Queue // by queueAt
	byID    map[int64]*waiting
}

// Pass starts what fits, and stores what it foresees for the rest. It gives the time for the next.
func (s *Service) Pass(ctx context.Context) (next models.Time, err error) {
	s.passing.Lock()
	defer s.passing.Unlock()
	solving, cancel := context.WithTimeout(ctx, coalloc.Limit)
	defer cancel()
	p := &pass{Service: s, now: s.calendar.Now(), held: map[string]string{}, started: map[*waiting]bool{}, solving: solving}
	// Room that has been freed goes first to the work that was cut short for it, and then to the waiting list.
	if err := s.Regain(ctx); err != nil {
		return 0, err
	}
	if first, err := s.store.WaitingListIsDue(ctx, p.now.Add(-waitingListFirst), p.now); first || err != nil {
		return p.now + 1, err
	}
	end, err := s.previous.noRoom.Begin(ctx, s.store, p.now)
	if err != nil {
		return 0, err
	}
	defer end()
	all, err := s.load(ctx)
	if err != nil {
		return 0, err
	}
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil || s.previous.stands(snapshot, all, p.now) {
		return s.previous.next, err
	}
	s.previous.next = 0
	if p.last, err = s.store.Forecasts(ctx); err != nil || len(all)+len(p.last.Entries) == 0 {
		return p.now.Add(models.Hour), err
	}
	lastEnd, err := s.store.LastEnd(ctx, p.last.LastEnd)
	if err != nil {
		return 0, err
	}
	if err := s.readShares(ctx, p.now); err != nil {
		return 0, err
	}
	if p.runs, err = s.store.LatestRuns(ctx, remembered); err != nil {
		return 0, err
	}
	p.freed = lastEnd != p.last.LastEnd || p.now >= p.last.At.Add(every)
	all, jobs, next, err := p.submitJobs(ctx, all)
	if err != nil {
		return 0, err
	}
	for round, again := 0, true; again && round < maxRounds; round++ {
		if err := p.layOut(ctx, all); err != nil {
			return 0, err
		}
		if all, again, err = p.start(ctx, all); err != nil {
			return 0, err
		}
	}
	forecasts := &models.Forecasts{At: p.now, LastEnd: lastEnd, Entries: withJobs(p.forecast(all), jobs)}
	next = min(next, p.now.Add(every))
	for _, f := range forecasts.Entries {
		next = min(next, max(f.Begins, p.now+1))
	}
	if err := s.store.Transaction(ctx, func(tx *store.Store) error { return tx.SaveForecasts(ctx, forecasts) }); err != nil {
		return next, err
	}
	// What a rule holds back, and a job in a site's own queue, can go on without any room being freed.
	if len(p.held)+len(jobs) == 0 {
		s.previous.note(snapshot.Inventory, all, p.now, next)
	}
	return next, nil
}

// layOut puts the bookings in their queues, on a fresh copy of the calendar.
func (p *pass) layOut(ctx context.Context, all []*waiting) error {
	view, err := p.calendar.View(ctx)
	if err != nil {
		return err
	}
	snapshot, err := p.waitlist.WithHeadStarts(ctx, view)
	if err != nil {
		return err
	}
	p.view = quote.Supposing(view, snapshot, p.now)
	p.machine, p.queues, p.byID = newMachine(snapshot, p.now), map[models.ID]*queuepolicy.Queue{}, map[int64]*waiting{}
	if err := p.openQueues(ctx, all); err != nil {
		return err
	}
	slots := map[models.ID]models.Time{}
	for _, f := range p.last.Entries {
		slots[f.BookingID] = f.Begins
	}
	waiters := map[string]*quote.Waiter{}
	for _, w := range all {
		if waiters[w.kind] == nil && p.held[w.kind] == "" {
			if waiters[w.kind], err = p.waiterFor(ctx, w); err != nil {
				return err
			}
		}
		if p.held[w.kind] == "" {
			p.submit(w, waiters[w.kind], slots[w.ID])
		}
	}
	return nil
}

func (p *pass) openQueues(ctx context.Context, all []*waiting) (err error) {
	inv := p.machine.snapshot.Inventory
	for _, w := range all {
		site := p.queueOf(w)
		if p.queues[site] != nil {
			continue
		}
		q := &queuepolicy.Queue{Policy: policyAt(inv.Site(site))}
		p.queues[site] = q
		if p.freed {
			q.Freed()
		}
		if q.Policy == models.Joint {
			p.machine.federation, err = p.readFederation(ctx, p.machine.snapshot)
		}
	}
	for _, run := range slices.Backward(p.runs) {
		if q := p.queues[queueAt(inv, run.Queue.SiteID)]; q != nil {
			q.Ran(queuepolicy.Run{
				User: int64(run.OwnerID), Width: max(1, run.Cores), Estimate: cmp.Or(run.Queue.Length, run.Took), Waited: max(0, run.Waited), Took: run.Took,
			})
		}
	}
	return err
}

func policyAt(site *models.Site) models.Policy {
	if site == nil {
		return models.Adaptive
	}
	return cmp.Or(site.Settings.Policy, models.Adaptive)
}

func (p *pass) waiterFor(ctx context.Context, w *waiting) (*quote.Waiter, error) {
	waiter, err := quote.NewWaiter(ctx, p.view, w.Booking, p.openTo(w))
	if invalid, never := errors.AsType[models.Invalid](err); never {
		// It can never be had. Trying to start it checks that under the lock, and cancels it.
		p.held[w.kind] = invalid[0].Message
		return nil, p.startOne(ctx, w)
	}
	return waiter, err
}

func (p *pass) submit(w *waiting, waiter *quote.Waiter, slot models.Time) {
	demand := waiter.Demand(w.Length())
	j := &queuepolicy.Job{
		ID: int64(w.ID), User: int64(w.OwnerID), Submitted: w.BookedAt, Estimate: demand.Lead() + demand.Length, Lead: demand.Lead(),
		Width: max(1, w.Cores), Weight: p.shares.weight(w.Booking),
	}
	p.byID[j.ID], p.machine.demands[j.ID], p.machine.shapes[j.ID] = w, demand, shape{w.kind, demand.Length}
	q := p.queues[p.queueOf(w)]
	if q.Policy == models.Joint && w.Policy == "" {
		if tasks, ok := demand.Tasks(); ok {
			p.machine.candidates[j.ID] = candidate{w, demand, tasks}
		}
	}
	// A start that was held in the last pass stays, unless a booking has since been made over it.
	j.HeldStart = max(slot, p.now)
	if q.Policy == models.Conservative && slot != 0 && slot < models.Forever && p.machine.Fits(j, j.HeldStart) {
		j.Held = true
		p.machine.Hold(j, j.HeldStart)
	}
	q.Submit(j)
}

// start gives those that still wait, and whether the queues should choose again, as when any that they chose could not be had.
func (p *pass) start(ctx context.Context, all []*waiting) (left []*waiting, again bool, err error) {
	for _, site := range slices.Sorted(maps.Keys(p.queues)) {
		q := p.queues[site]
		chosen, more := q.Pass(p.machine, p.now), false
		if q.Policy == models.Joint {
			if chosen, more, err = p.startJointly(ctx, q, chosen); err != nil {
				return nil, false, err
			}
		}
		again = again || more
		for _, j := range chosen {
			if w := p.byID[j.ID]; p.held[w.kind] == "" {
				if err := p.startOne(ctx, w); err != nil {
					return nil, false, err
				}
				p.started[w] = p.held[w.kind] == ""
				again = again || !p.started[w]
			}
		}
	}
	return slices.DeleteFunc(all, func(w *waiting) bool { return p.started[w] }), again, nil
}

func (p *pass) startOne(ctx context.Context, w *waiting) error {
	err := p.Start(ctx, w.ID, p.openTo(w))
	refusal, refused := errors.AsType[*models.Refusal](err)
	if !refused {
		return err
	}
	p.held[w.kind] = "the room that is free is in pieces that are too small"
	if len(refusal.Shortages) > 0 {
		p.held[w.kind] = "not enough " + refusal.Shortages[0].String()
	}
	return nil
}

// forecast has an entry for each booking that still waits, queue by queue and in order.
func (p *pass) forecast(all []*waiting) (entries []models.Forecast) {
	// Whether each would fit but for those before it must be asked before they are all laid out.
	why := map[int64]string{}
	for _, q := range p.queues {
		for i, j := range q.Jobs {
			why[j.ID] = p.whyWaiting(q, j, i)
		}
	}
	places := map[models.ID]int{}
	add := func(w *waiting, begins models.Time, lead models.Seconds, why string, standing *models.QueueStanding) {
		site := p.queueOf(w)
		places[site]++
		entries = append(entries, models.Forecast{
			BookingID: w.ID, CommunityID: w.CommunityID, SiteID: site, Place: places[site],
			Begins: begins, Start: min(begins.Add(lead), models.Forever), Why: why, Standing: standing, Weight: p.shares.weight(w.Booking),
		})
	}
	for _, site := range slices.Sorted(maps.Keys(p.queues)) {
		q := p.queues[site]
		for i, begins := range q.Forecast(p.machine, p.now) {
			j := q.Jobs[i]
			if w := p.byID[j.ID]; p.held[w.kind] == "" {
				add(w, begins, j.Lead, why[j.ID], q.Standing(j))
			}
		}
	}
	for _, w := range all {
		if reason := p.held[w.kind]; reason != "" {
			add(w, models.Forever, 0, reason, nil)
		}
	}
	return entries
}

func (p *pass) whyWaiting(q *queuepolicy.Queue, j *queuepolicy.Job, place int) string {
	if p.machine.crowded[p.machine.shapes[j.ID]] {
		return "on the hosts that are free it would overload an uplink"
	}
	if _, _, fits := p.machine.tally.Claim(p.machine.demands[j.ID], p.now); !fits || place == 0 {
		return "there is no room for its whole length yet"
	}
	if q.Policy == models.FCFS {
		return "bookings before it have not started"
	}
	return "starting now would delay a booking before it"
}
