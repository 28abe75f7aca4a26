package inventory

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/placement"
)

// Work that waits in a queue holds nothing yet, so the calendar does not show what it needs. Without that it would be cancelled.

// queuedNeeding gives the bookings without a time, awaiting approval or not, that a test accepts.
func (e *edit) queuedNeeding(ctx context.Context, needs func(*models.Booking) bool) ([]models.Booking, error) {
	bookings, err := e.tx.Bookings(ctx, models.BookingFilter{States: []models.State{models.Pending, models.Queued}})
	return slices.DeleteFunc(bookings, func(b models.Booking) bool { return !b.Unscheduled() || !needs(&b) }), err
}

func anyPart(needs func(models.Part) bool) func(*models.Booking) bool {
	return func(b *models.Booking) bool { return slices.ContainsFunc(b.Parts, needs) }
}

// refuseIfNeeded answers *models.InUse if there are holds of bookings, or queued ones that a test accepts.
func (e *edit) refuseIfNeeded(ctx context.Context, what string, holds []*models.Hold, needs func(*models.Booking) bool) error {
	holders, err := e.bookingsOf(ctx, holds)
	if err != nil {
		return err
	}
	queued, err := e.queuedNeeding(ctx, needs)
	if err != nil || len(holders)+len(queued) == 0 {
		return err
	}
	return &models.InUse{What: what, Bookings: append(holders, queued...)}
}

// needsHosts tests for a part that has enough hosts of its kind, and would not without some.
func (e *edit) needsHosts(leaving models.HostSet) func(*models.Booking) bool {
	return anyPart(func(part models.Part) bool {
		wish := &placement.Wish{Part: part, MayUseHeadroom: true}
		if image := e.before.ImageNamed(part.Image); image != nil {
			wish.Classes = image.Classes
		}
		classes := e.before.Classes
		if site := e.before.SiteNamed(part.Site); site != nil {
			classes = e.before.ClassesAt(site.ID)
		}
		var room, lost int
		for _, class := range new(placement.Tally).Filter(wish, classes) {
			each := e.slotsOn(class, part)
			room, lost = room+each*class.Hosts.Len(), lost+each*class.Hosts.Shared(leaving)
		}
		asked := part.Hosts + part.Instances
		return room >= asked && room-lost < asked
	})
}

// slotsOn counts the hosts or instances of a part that one empty host of a class can be.
func (e *edit) slotsOn(class *models.Class, part models.Part) int {
	if part.WholeHosts() > 0 {
		return 1
	}
	site := e.before.Site(class.SiteID)
	slots := site.CoreLoad(class.Cores, false) / site.CoreLoad(max(1, part.Cores), part.Sharing != models.Dedicated)
	if part.Memory > 0 {
		slots = min(slots, int(class.Memory/part.Memory))
	}
	if part.GPUs > 0 {
		slots = min(slots, class.GPUs/part.GPUs)
	}
	return slots
}
