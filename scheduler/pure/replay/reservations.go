package replay

import (
	"maps"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/postpone"
	"github.com/berth-portal/berth/scheduler/pure/timeline"
)

// reserve gives a reservation that has arrived the earliest slot in its window. If there is none, those that
// have agreed to may move later for it, as in the portal. It reports whether the reservation was accepted.
func (r *run) reserve(i int) bool {
	before := reservations{run: r, used: r.pool.used, newcomer: i}
	after, _, fits := before.Admit(nil)
	if !fits {
		// Nothing moves back, so one that cannot move now never will.
		r.flexible = slices.DeleteFunc(r.flexible, func(k int) bool { return !r.asFlexible(k).CanMove(r.pool.now) })
		var flexible []postpone.Booking
		for _, k := range r.flexible {
			flexible = append(flexible, r.asFlexible(k))
		}
		if after, fits = postpone.MakeWay(before, r.pool.now, flexible); !fits {
			return false
		}
	}
	for _, k := range slices.Sorted(maps.Keys(after.slots)) {
		j := &r.jobs[k]
		if k != i {
			r.pool.add(models.SpanOf(r.starts[k], j.Estimate), -j.Width)
			r.queue.Freed()
		}
		r.pool.add(models.SpanOf(after.slots[k], j.Estimate), j.Width)
		r.start(k, after.slots[k])
	}
	if r.jobs[i].MayMoveLater {
		r.flexible = append(r.flexible, i)
	}
	return true
}

func (r *run) asFlexible(i int) postpone.Booking {
	held := models.SpanOf(r.starts[i], r.jobs[i].Estimate)
	return postpone.Booking{ID: models.ID(i), Start: held.Start, Held: held, Slack: models.Seconds(r.jobs[i].Window.End - held.End)}
}

// reservations is a replay's postpone.Calendar. It names jobs by their places in the log.
type reservations struct {
	*run
	used     *timeline.Timeline
	newcomer int
	// slots are the starts that it has given.
	slots map[int]models.Time
}

func (c reservations) Admit(without []postpone.Booking) (reservations, models.Span, bool) {
	c.used = c.used.Fork()
	for _, b := range without {
		c.used.Add(b.Held, -c.jobs[b.ID].Width)
	}
	j := &c.jobs[c.newcomer]
	after, fits := c.place(c.newcomer, max(j.Window.Start, j.Submitted))
	return after, models.SpanOf(after.slots[c.newcomer], j.Estimate), fits
}

func (c reservations) PutBackLater(b postpone.Booking) (reservations, bool) {
	return c.place(int(b.ID), b.Start+1)
}

func (c reservations) place(i int, from models.Time) (reservations, bool) {
	j := &c.jobs[i]
	slot := models.SpanOf(c.used.Earliest(from, j.Estimate, c.pool.size-j.Width), j.Estimate)
	if slot.End > j.Window.End {
		return c, false
	}
	slots := map[int]models.Time{i: slot.Start}
	maps.Copy(slots, c.slots)
	c.used, c.slots = c.used.Fork(), slots
	c.used.Add(slot, j.Width)
	return c, true
}
