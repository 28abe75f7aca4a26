package quote

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
)

// Bound is a time that another booking sets. The zero bound is none.
type Bound struct {
	At   models.Time
	Name string
}

// OrLater gives the later of two.
func (b Bound) OrLater(other Bound) Bound {
	if other.At > b.At {
		return other
	}
	return b
}

// follow checks what a new booking depends on, and finds when that ends.
func (o *Order) follow(ctx context.Context, view View) error {
	before, err := neighbours(ctx, view, o.After, earlierOf)
	if err != nil {
		return err
	}
	var invalid models.Invalid
	for i, d := range o.After {
		field := map[bool]string{false: "after", true: "after_any"}[d.AnyEnd]
		found := slices.IndexFunc(before, func(n models.Neighbour) bool { return n.ID == d.AfterID && n.CommunityID == o.community.ID })
		if found < 0 {
			invalid.Add(field, "%s has no booking %s; give the numbers of its bookings", o.community.Name, d.AfterID)
			continue
		}
		switch b := &before[found].Booking; {
		case slices.ContainsFunc(o.After[:i], func(other models.Dependency) bool { return other.AfterID == d.AfterID }):
			invalid.Add(field, "booking %s is named twice; name it once", b.ID)
		case b.State.Final() && !d.AnyEnd && !b.Succeeded():
			invalid.Add(field, "“%s” %s, so nothing can follow its success; leave it out", b.Name, Fate(b))
		case b.EndedOutOfTurn && !o.Queued:
			invalid.Add(field, "“%s” %s, and what it waited for has yet to end; follow that instead, or queue this booking", b.Name, Fate(b))
		case b.State.Final() || o.Queued:
		case b.Queue != nil:
			invalid.Add(field, "nobody knows when the queued “%s” will end; queue this booking too", b.Name)
		case b.Inside != 0:
			invalid.Add(field, "“%s” moves and grows with its block; queue this booking", b.Name)
		case !b.ChangeableBy(o.asker):
			// It would stop the other's owner from moving or extending it.
			invalid.Add(field, "“%s” is someone else's, and may still change; queue this booking, or ask an admin to book it", b.Name)
		default:
			o.notBefore = o.notBefore.OrLater(Bound{b.End, b.Name})
		}
	}
	return invalid.Err()
}

// keepInOrder binds a change of a booking by what it depends on, and by what depends on it.
func (o *Order) keepInOrder(ctx context.Context, view View, b *models.Booking) error {
	if b.Queue != nil {
		return nil // It starts only when they have ended, and only queued work can depend on it.
	}
	n, err := NeighboursOf(ctx, view, b)
	for _, before := range n.Awaited() {
		end := before.End
		if before.Unscheduled() {
			end = lifecycle.Begins(b) // It missed its claim and is queued again, so there is no reason to expect it sooner.
		}
		o.notBefore = o.notBefore.OrLater(Bound{end, before.Name})
	}
	for _, after := range n.After {
		if begins := lifecycle.Begins(&after.Booking); !after.State.Final() && !after.Unscheduled() && (o.endBy.At == 0 || begins < o.endBy.At) {
			o.endBy = Bound{begins, after.Name}
		}
	}
	return err
}

func (g gate) judgeDependencies(o *obstacles, offer *models.Offer) {
	if g.notBefore.At != 0 {
		// What it runs is launched while its hosts get ready, so that too must wait.
		if first := g.notBefore.At.Add(g.lead(offer)); offer.Start < first {
			o.add(models.Shortage{
				What: "time before its start", Needed: models.Seconds(first - g.now).String(), Free: models.Seconds(max(0, offer.Start-g.now)).String(),
				Limit: "it depends on “" + g.notBefore.Name + "”", Frees: first,
			}, first)
		}
	}
	if by := g.endBy; by.At != 0 && offer.End > max(by.At, g.changing.End) {
		o.add(models.Shortage{
			What: "time before “" + by.Name + "” begins", Needed: offer.Length().String(), Free: models.Seconds(max(0, by.At-offer.Start)).String(),
			Limit: "that depends on this booking, so move it first",
		}, models.Forever)
	}
}

// leeway is the part of the window in which Berth is free to place the booking.
func (o *Order) leeway() models.Span {
	if o.Window == (models.Span{}) {
		return o.Window
	}
	return models.Span{Start: max(o.Window.Start, o.notBefore.At), End: o.Window.End}
}

// Fate says how a booking came to no success.
func Fate(b *models.Booking) string {
	switch b.State {
	case models.Done:
		return "was stopped before it had finished"
	case models.Failed:
		return "failed"
	}
	return "was " + string(b.State)
}

// NeighboursOf reads the bookings that one depends on, and those that depend on it.
func NeighboursOf(ctx context.Context, view BookingReader, b *models.Booking) (n models.Neighbours, err error) {
	if b.Dependent {
		before, err := view.DependenciesOf(ctx, b.ID)
		if err != nil {
			return n, err
		}
		if n.Before, err = neighbours(ctx, view, before, earlierOf); err != nil {
			return n, err
		}
	}
	if !b.Followed {
		return n, nil
	}
	after, err := view.DependenciesOn(ctx, b.ID)
	if err != nil {
		return n, err
	}
	n.After, err = neighbours(ctx, view, after, func(d models.Dependency) models.ID { return d.BookingID })
	return n, err
}

func earlierOf(d models.Dependency) models.ID { return d.AfterID }

// neighbours reads the bookings at one end of some dependencies.
func neighbours(ctx context.Context, view BookingReader, dependencies []models.Dependency, end func(models.Dependency) models.ID) (found []models.Neighbour, err error) {
	if len(dependencies) == 0 {
		return nil, nil
	}
	ids, anyEnd := []models.ID{}, map[models.ID]bool{}
	for _, d := range dependencies {
		ids, anyEnd[end(d)] = append(ids, end(d)), d.AnyEnd
	}
	bookings, err := view.Bookings(ctx, models.BookingFilter{IDs: ids})
	for _, b := range bookings {
		found = append(found, models.Neighbour{Booking: b, AnyEnd: anyEnd[b.ID]})
	}
	return found, err
}
