package booking

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/lifecycle"
	"github.com/berth-portal/berth/scheduler/pure/session"
)

// bound is a time that another booking sets. The zero bound is none.
type bound struct {
	at   models.Time
	name string
}

func (b bound) orLater(other bound) bound {
	if other.at > b.at {
		return other
	}
	return b
}

// follow checks what a new booking depends on, and finds when that ends.
func (o *order) follow(ctx context.Context, st *store.Store) error {
	before, err := neighbours(ctx, st, o.After, earlierOf)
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
			invalid.Add(field, "“%s” %s, so nothing can follow its success; leave it out", b.Name, fate(b))
		case b.EndedOutOfTurn && !o.Queued:
			invalid.Add(field, "“%s” %s, and what it waited for has yet to end; follow that instead, or queue this booking", b.Name, fate(b))
		case b.State.Final() || o.Queued:
		case b.Queue != nil:
			invalid.Add(field, "nobody knows when the queued “%s” will end; queue this booking too", b.Name)
		case !b.ChangeableBy(o.asker):
			// It would stop the other's owner from moving or extending it.
			invalid.Add(field, "“%s” is someone else's, and may still change; queue this booking, or ask an admin to book it", b.Name)
		default:
			o.notBefore = o.notBefore.orLater(bound{b.End, b.Name})
		}
	}
	return invalid.Err()
}

// keepInOrder binds a change of a booking by what it depends on, and by what depends on it.
func (o *order) keepInOrder(ctx context.Context, st *store.Store, b *models.Booking) error {
	if b.Queue != nil {
		return nil // It starts only when they have ended, and only queued work can depend on it.
	}
	n, err := neighboursOf(ctx, st, b)
	for _, before := range n.Awaited() {
		end := before.End
		if before.Unscheduled() {
			end = lifecycle.Begins(b) // It missed its claim and is queued again, so there is no reason to expect it sooner.
		}
		o.notBefore = o.notBefore.orLater(bound{end, before.Name})
	}
	for _, after := range n.After {
		if begins := lifecycle.Begins(&after.Booking); !after.State.Final() && !after.Unscheduled() && (o.endBy.at == 0 || begins < o.endBy.at) {
			o.endBy = bound{begins, after.Name}
		}
	}
	return err
}

func (g gate) judgeDependencies(o *obstacles, offer *models.Offer) {
	if g.notBefore.at != 0 {
		// What it runs is launched while its hosts get ready, so that too must wait.
		if first := g.notBefore.at.Add(g.lead(offer)); offer.Start < first {
			o.add(models.Shortage{
				What: "time before its start", Needed: models.Seconds(first - g.now).String(), Free: models.Seconds(max(0, offer.Start-g.now)).String(),
				Limit: "it depends on “" + g.notBefore.name + "”", Frees: first,
			}, first)
		}
	}
	if by := g.endBy; by.at != 0 && offer.End > max(by.at, g.changing.End) {
		o.add(models.Shortage{
			What: "time before “" + by.name + "” begins", Needed: offer.Length().String(), Free: models.Seconds(max(0, by.at-offer.Start)).String(),
			Limit: "that depends on this booking, so move it first",
		}, models.Forever)
	}
}

// leeway is the part of the window in which Berth is free to place the booking.
func (o *order) leeway() models.Span {
	if o.Window == (models.Span{}) {
		return o.Window
	}
	return models.Span{Start: max(o.Window.Start, o.notBefore.at), End: o.Window.End}
}

func dependenciesOf(b *models.Booking, after []models.Dependency) []models.Dependency {
	dependencies := slices.Clone(after)
	for i := range dependencies {
		dependencies[i].BookingID = b.ID
	}
	return dependencies
}

// tellDependants follows a booking's end. What needed a success that did not come is cancelled at no cost, and so on down the graph.
// What goes because someone cancelled the booking has gone before it, with its fees.
func tellDependants(ctx context.Context, tx *calendar.Tx, by models.Actor, ended *models.Booking) error {
	outOfTurn := false
	if ended.Dependent {
		var err error
		if outOfTurn, err = tx.NoteTurn(ctx, ended.ID); err != nil {
			return err
		}
	}
	dependencies, err := tx.DependenciesOn(ctx, ended.ID)
	if err != nil || len(dependencies) == 0 {
		return err
	}
	for _, d := range dependencies {
		if d.AnyEnd || ended.Succeeded() {
			continue
		}
		// Each is read anew, since the end of one may have cancelled the next.
		b, err := tx.BookingWithHolds(ctx, d.BookingID)
		if err == nil && b.Cancellable() {
			b.CancelFee = 0
			err = callOff(ctx, tx, by, b, lacksSuccessOf(ended))
		}
		if err != nil {
			return err
		}
	}
	if outOfTurn {
		return nil
	}
	return releaseDependants(ctx, tx, ended.ID)
}

// releaseDependants wakes what waited for a booking, and what waited for it through others that ended out of turn.
// Queued ones have no step, and the end has woken the queue.
func releaseDependants(ctx context.Context, tx *calendar.Tx, id models.ID) error {
	if err := tx.WakeDependants(ctx, id, tx.Now); err != nil {
		return err
	}
	reached, err := tx.ReachTurns(ctx, id)
	if err != nil {
		return err
	}
	for _, next := range reached {
		if err := releaseDependants(ctx, tx, next); err != nil {
			return err
		}
	}
	return nil
}

// needingSuccessOf reads the open bookings that can only follow a booking's success, but for those that have been seen. It marks them as seen.
func needingSuccessOf(ctx context.Context, st *store.Store, id models.ID, seen map[models.ID]bool) ([]models.Booking, error) {
	dependencies, err := st.DependenciesOn(ctx, id)
	if err != nil {
		return nil, err
	}
	var ids []models.ID
	for _, d := range dependencies {
		if !d.AnyEnd && !seen[d.BookingID] {
			ids, seen[d.BookingID] = append(ids, d.BookingID), true
		}
	}
	if ids == nil {
		return nil, nil
	}
	needy, err := st.Bookings(ctx, models.BookingFilter{IDs: ids})
	return slices.DeleteFunc(needy, func(b models.Booking) bool { return !b.Cancellable() }), err
}

func lacksSuccessOf(b *models.Booking) string {
	return fmt.Sprintf("It depends on “%s”, which %s", b.Name, fate(b))
}

// fate says how a booking came to no success.
func fate(b *models.Booking) string {
	switch b.State {
	case models.Done:
		return "was stopped before it had finished"
	case models.Failed:
		return "failed"
	}
	return "was " + string(b.State)
}

// endsByItself tells batch work from a session that people connect to, whose ordinary end is to be stopped.
func endsByItself(inv *models.Inventory, b *models.Booking) bool {
	if b.Application == "" {
		return b.IsSession()
	}
	application := session.Named(inv, b.Application)
	return application != nil && (len(application.Recipe.Connect) == 0 || b.Run.Parameters[application.Recipe.BatchWith] != "")
}

// Neighbours gives the bookings that one depends on, and those that depend on it, as far as the actor may see them.
func (s *Service) Neighbours(ctx context.Context, actor models.Actor, b *models.Booking) (models.Neighbours, error) {
	if !b.VisibleTo(actor) {
		return models.Neighbours{}, models.ErrNotFound
	}
	n, err := neighboursOf(ctx, s.store, b)
	hidden := func(other models.Neighbour) bool { return !other.VisibleTo(actor) }
	return models.Neighbours{Before: slices.DeleteFunc(n.Before, hidden), After: slices.DeleteFunc(n.After, hidden)}, err
}

func neighboursOf(ctx context.Context, st *store.Store, b *models.Booking) (n models.Neighbours, err error) {
	if b.Dependent {
		before, err := st.DependenciesOf(ctx, b.ID)
		if err != nil {
			return n, err
		}
		if n.Before, err = neighbours(ctx, st, before, earlierOf); err != nil {
			return n, err
		}
	}
	after, failure := st.DependenciesOn(ctx, b.ID)
	n.After, err = neighbours(ctx, st, after, func(d models.Dependency) models.ID { return d.BookingID })
	return n, cmp.Or(failure, err)
}

func earlierOf(d models.Dependency) models.ID { return d.AfterID }

// neighbours reads the bookings at one end of some dependencies.
func neighbours(ctx context.Context, st *store.Store, dependencies []models.Dependency, end func(models.Dependency) models.ID) (found []models.Neighbour, err error) {
	if len(dependencies) == 0 {
		return nil, nil
	}
	ids, anyEnd := []models.ID{}, map[models.ID]bool{}
	for _, d := range dependencies {
		ids, anyEnd[end(d)] = append(ids, end(d)), d.AnyEnd
	}
	bookings, err := st.Bookings(ctx, models.BookingFilter{IDs: ids})
	for _, b := range bookings {
		found = append(found, models.Neighbour{Booking: b, AnyEnd: anyEnd[b.ID]})
	}
	return found, err
}
