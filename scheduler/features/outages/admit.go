package outages

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth-portal/berth/models"
)

const (
	// maxAge is how long after its start an outage may be recorded.
	maxAge = 366 * models.Day
	// maxBookings bounds how many one change brings under an outage, since all are judged under the calendar lock.
	maxBookings = 2500
)

// admit checks a change and who makes it, completes the outage, and finds the bookings concerned.
func (c *change) admit(ctx context.Context, actor models.Actor) error {
	if !actor.Known() {
		return models.ErrUnauthenticated
	}
	if err := c.findLast(ctx, actor); err != nil {
		return err
	}
	o := c.next
	if o.Withdrawn && c.last != nil {
		*o = *c.last
		o.Withdrawn = true
		return c.findBookings(ctx)
	}
	if pool := c.inventory.Pool(o.PoolID); pool != nil {
		o.SiteID = pool.SiteID
	}
	if !actor.Operates(o.SiteID) {
		return models.ErrForbidden
	}
	if o.End == 0 {
		o.End = models.Forever
	}
	o.Reason, o.RecordedBy, o.RecordedAt, o.Withdrawn = strings.TrimSpace(o.Reason), actor.Label(), c.now, false
	if err := c.check(); err != nil {
		return err
	}
	if err := c.refuseRepeat(ctx); err != nil {
		return err
	}
	return c.findBookings(ctx)
}

func (c *change) findLast(ctx context.Context, actor models.Actor) (err error) {
	if c.next.ID == 0 {
		return nil
	}
	switch c.last, err = c.store.Outage(ctx, c.next.ID); {
	case err != nil:
		return err
	case !actor.Operates(c.last.SiteID):
		return models.ErrForbidden
	case c.last.Withdrawn:
		return models.Conflict("this outage has been withdrawn; record a new one instead")
	}
	return nil
}

func (c *change) check() error {
	var invalid models.Invalid
	o := c.next
	switch {
	case o.PoolID != 0 && c.inventory.Pool(o.PoolID) == nil, o.PoolID == 0 && c.inventory.Site(o.SiteID) == nil:
		invalid.Add("what", "choose a site or a pool from the list")
	case o.PoolID != 0 && len(o.Hosts) > 0:
		invalid.Add("hosts", "a pool has no hosts; leave this empty, and record the hosts' outage separately")
	case slices.ContainsFunc(slices.Collect(o.Hosts.All()), c.isElsewhere):
		invalid.Add("hosts", "name hosts of this site, such as n[01-04]")
	}
	switch {
	case o.Start > c.now:
		invalid.Add("start", "an outage is recorded once it has begun; for the future, plan maintenance")
	case o.Start < c.now.Add(-maxAge) && (c.last == nil || o.Start != c.last.Start):
		invalid.Add("start", "choose a start within the last year")
	case o.End <= o.Start:
		invalid.Add("end", "choose an end after the start")
	case o.End > c.now && !o.Lasts():
		invalid.Add("end", "that is still to come; leave the end empty while the outage lasts, and close it afterwards")
	}
	if o.Reason == "" || !models.IsText(o.Reason) || utf8.RuneCountInString(o.Reason) > models.MaxNameLength {
		invalid.Add("reason", "say what went wrong, for those who were hit, in at most %d characters", models.MaxNameLength)
	}
	return invalid.Err()
}

func (c *change) isElsewhere(id models.ID) bool {
	host := c.inventory.Host(id)
	return host == nil || host.SiteID != c.next.SiteID
}

// refuseRepeat catches a form that is sent twice. The copy would credit nothing, but would outlive a withdrawal.
func (c *change) refuseRepeat(ctx context.Context) error {
	o := c.next
	others, err := c.store.OutagesDuring(ctx, o.Span)
	for _, other := range others {
		if other.ID != o.ID && other.Span == o.Span && other.SiteID == o.SiteID && other.PoolID == o.PoolID && slices.Equal(other.Hosts, o.Hosts) {
			return models.Conflictf("this is already recorded, as outage %s (%s)", other.ID, other.Reason)
		}
	}
	return err
}

func (c *change) findBookings(ctx context.Context) (err error) {
	var before []models.ID
	if c.last != nil {
		if before, err = c.store.BookingsUnder(ctx, *c.last, c.now); err != nil {
			return err
		}
	}
	after, err := c.store.BookingsUnder(ctx, *c.next, c.now)
	c.bookings = slices.Compact(slices.Sorted(slices.Values(slices.Concat(before, after))))
	if added := len(c.bookings) - len(before); added > maxBookings {
		return models.InvalidField("start", "that takes in %d bookings; record it in shorter spans, of at most %d each", added, maxBookings)
	}
	return err
}
