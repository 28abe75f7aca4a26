package simulation

import (
	"errors"
	"slices"
	"testing/synctest"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	commands "github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/quote"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// decided is a plan that has yet to be recorded, with the view that one process made it on.
type decided struct {
	process *process
	view    *calendar.View
	plan    *quote.Plan
	// booked is what recording it made.
	booked []*models.Booking
}

// decide plans a booking, a series or a change, and keeps that for later.
func (w *world) decide(p *process) error {
	view := must.Get(p.Calendar.View(p.ctx))
	plan, err := w.somePlan(p, view)
	if err == nil {
		w.decided = append(w.decided, &decided{process: p, view: view, plan: plan})
	}
	return err
}

func (w *world) somePlan(p *process, view *calendar.View) (*quote.Plan, error) {
	if w.chance(65) {
		c, by := w.someone()
		req := w.request(c, nil, nil)
		if req.Start != 0 && w.chance(40) {
			req.Repeat = &models.Repeat{Rule: "FREQ=DAILY;COUNT=3", SkipClashes: true}
		}
		w.say("  by", by.Email, req)
		return quote.Decide(p.ctx, view, by, req)
	}
	b := w.someBooking(nil, scheduled...)
	if b == nil {
		return nil, errNoOccasion
	}
	a := models.Amendment{Duration: new(w.minutes(2, 40))}
	if !b.State.Underway() && w.chance(60) {
		a.Start = new(w.soon(60))
	}
	by := w.keeper(b)
	w.say("  by", by.Email, a)
	if b.SeriesID == 0 {
		return quote.DecideChange(p.ctx, view, by, b, a)
	}
	b, series, err := commands.Reached(p.ctx, view.Store, by, b.ID, models.WholeSeries)
	if err != nil {
		return nil, err
	}
	return quote.DecideSeriesChange(p.ctx, view, by, b, series, a)
}

func (d *decided) record() error {
	ctx := d.process.ctx
	return d.process.Calendar.Commit(ctx, func(tx *calendar.Tx) (err error) {
		if d.plan.Decisions[0].Former != nil {
			_, err = record.Changes(ctx, tx, d.view, d.plan)
			return err
		}
		d.booked, err = record.Bookings(ctx, tx, d.view, d.plan, models.RequestKey{})
		return err
	})
}

// recordStale commits the oldest plan, whatever has happened since it was made.
func (w *world) recordStale(*process) error {
	w.decided = slices.DeleteFunc(w.decided, func(d *decided) bool { return d.process.ctx.Err() != nil })
	if len(w.decided) == 0 {
		return errNoOccasion
	}
	d := w.decided[0]
	w.decided = w.decided[1:]
	w.say("  decided at", d.view.Now(), d.plan.Offer.Request)
	err := d.record()
	if err == nil {
		w.judgeRecorded(d)
	}
	return err
}

// judgeRecorded is for what the audit cannot see: that what was recorded is what was asked for.
func (w *world) judgeRecorded(d *decided) {
	for i, made := range d.plan.Decisions {
		if made.Former != nil {
			w.acknowledge(w.booking(made.Former.ID))
			continue
		}
		b, req := d.booked[i], made.Request
		w.acknowledge(b)
		switch {
		case req.Queued:
		case b.Start < w.now || b.Length() != made.Length():
			w.broken("booking %s was decided for %v, and recorded for %v", b.ID, made.Span, b.Span)
		case b.Start != made.Start && req.Window == models.Span{} && made.Start > w.now && !made.AtOnce:
			w.broken("booking %s was decided for the fixed start %s, and recorded for %s", b.ID, made.Start, b.Start)
		}
	}
}

// crowd has several plans, all made on one view, wait for the committer together. Some seconds may pass meanwhile.
func (w *world) crowd(p *process) error {
	view := must.Get(p.Calendar.View(p.ctx))
	var all []*decided
	for range w.between(3, 10) {
		if plan, err := w.somePlan(p, view); err == nil {
			all = append(all, &decided{process: p, view: view, plan: plan})
		}
	}
	if len(all) < 2 {
		return errNoOccasion
	}
	release, results := make(chan struct{}), make([]error, len(all))
	go func() {
		_ = p.Calendar.Write(p.ctx, func(*calendar.Tx) error {
			<-release
			return errNoOccasion
		})
	}()
	synctest.Wait()
	for i, d := range all {
		go func() { results[i] = d.record() }()
		synctest.Wait()
	}
	if !w.fair {
		w.now = w.now.Add(models.Seconds(w.between(0, 2)))
	}
	close(release)
	synctest.Wait()
	recorded := 0
	for i, d := range all {
		w.say("  in the batch", results[i], d.plan.Offer.Request)
		if results[i] == nil {
			recorded++
			w.judgeRecorded(d)
		} else if !errors.As(results[i], new(models.Conflict)) {
			w.broken("a decision in a batch met a fault: %v", results[i])
		}
	}
	w.tally.outcomes["decisions recorded in batches"] += recorded
	w.tally.outcomes["decisions in batches that were stale"] += len(all) - recorded
	return nil
}
