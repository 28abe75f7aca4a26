package booking

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Allotment is the hosts that joint allocation has chosen for a queued booking, and how it did.
type Allotment struct {
	Shares []plan.Share
	models.Allocated
}

// StartOn is Start on the hosts that were chosen on a snapshot. They are checked again, with every rule.
func (s *Service) StartOn(ctx context.Context, id models.ID, also func(site models.ID) bool, given Allotment) error {
	return s.start(ctx, id, also, &given)
}

// CouldStartOn reports whether StartOn would succeed on the waiter's snapshot, for the booking that the waiter was made from.
func (w *Waiter) CouldStartOn(shares []plan.Share) bool {
	_, _, err := w.placeNow(&Allotment{Shares: shares})
	return err == nil
}

// placeNow plans the booking for as soon as the sites can deliver, on the given hosts if there are any.
func (w *Waiter) placeNow(given *Allotment) (models.Offer, models.Edit, error) {
	q := *w.q
	if given != nil {
		var open bool
		if q.demand, q.Parts, open = q.demand.On(given.Shares); !open {
			return models.Offer{}, models.Edit{}, &models.Refusal{}
		}
	}
	q.Start, q.Window = q.snapshot.Prompt(q.demand), models.Span{}
	offer, edit, err := q.place(q.starts())
	if errors.Is(err, errNoRoom) {
		fit, fits := q.fit(q.Start, q.Start)
		err = &models.Refusal{Shortages: q.brokenRules(fit, fits, q.Start)}
	}
	return offer, edit, err
}

// leaveQueue records how a booking got its hosts, and words that for its history.
func leaveQueue(b *models.Booking, given *Allotment) string {
	if given == nil {
		return "Left the queue"
	}
	b.Queue.Allocated = &given.Allocated
	return "Left the queue, placed by " + given.By()
}

// rejoined makes one part again of a booking that joint allocation split, so that it can be placed anew.
func rejoined(b *models.Booking) []models.Part {
	if b.Queue.Allocated == nil || len(b.Parts) == 1 {
		return b.Parts
	}
	part := b.Parts[0]
	if part.Instances > 0 {
		part.Instances = part.SplitOf
	} else {
		part.Hosts = part.SplitOf
	}
	part.Site, part.Splittable, part.SplitOf = "", true, 0
	return []models.Part{part}
}

func checkProfile(invalid *models.Invalid, req models.Request) {
	const onlyQueued = "only queued work is placed jointly; leave this out"
	switch share := req.Profile.ComputingShare(); {
	case req.Profile.Computing != nil && !req.Queued:
		invalid.Add("computing_share", onlyQueued)
	case !(share >= 0 && share <= 1):
		invalid.Add("computing_share", "%v", models.ErrNoShare)
	}
	switch bandwidth := req.Profile.Bandwidth; {
	case bandwidth != 0 && !req.Queued:
		invalid.Add("task_bandwidth", onlyQueued)
	case bandwidth < 0 || bandwidth > models.MaxBandwidth:
		invalid.Add("task_bandwidth", "use a rate such as 100Mb/s")
	}
}
