// Package outages records that a site, some hosts or a
// pool could not be used. Each change has the bookings under it judged again.
// It holds nothing on the calendar, and leaves the judging to others.
package outages

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/formats/hostlist"
)

// Service keeps the record of outages.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{st, cal} }

// List finds those of a site, or with 0 of all. Everyone may know of them.
func (s *Service) List(ctx context.Context, actor models.Actor, site models.ID, search models.Search) ([]models.Outage, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	words := search.Words()
	if len(words) == 0 {
		return s.store.Outages(ctx, site, search)
	}
	// An outage stores its hosts as a set of numbers, in which no query could find a name.
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	found, err := s.store.Outages(ctx, site, models.Search{Sort: search.Sort, Descending: search.Descending})
	found = slices.DeleteFunc(found, func(o models.Outage) bool {
		text := strings.ToLower(searchText(snapshot.Inventory, o))
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
	found = found[min(search.Skip, len(found)):]
	return found[:min(cmp.Or(search.Take, len(found)), len(found))], err
}

// searchText has all that an outage's row shows, and the name of each of its hosts.
func searchText(inv *models.Inventory, o models.Outage) string {
	words := []string{o.Reason, o.RecordedBy}
	switch pool, hosts := inv.Pool(o.PoolID), inv.HostNames(o.Hosts); {
	case pool != nil:
		words = append(words, pool.Name)
	case len(hosts) > 0:
		words = append(append(words, hostlist.Compress(hosts), "at"), hosts...)
	default:
		words = append(words, "all of")
	}
	if site := inv.Site(o.SiteID); site != nil {
		words = append(words, site.Name)
	}
	if o.Withdrawn {
		words = append(words, "withdrawn")
	}
	if o.Lasts() {
		words = append(words, "still down since")
	}
	return strings.Join(words, " ")
}

// Get finds one.
func (s *Service) Get(ctx context.Context, actor models.Actor, id models.ID) (*models.Outage, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	return s.store.Outage(ctx, id)
}

// Preview shows what Save would do for each booking, and changes nothing.
func (s *Service) Preview(ctx context.Context, actor models.Actor, o models.Outage) ([]display.OutageCredit, error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	c := change{store: s.store, inventory: snapshot.Inventory, now: s.calendar.Now(), next: &o}
	if err := c.admit(ctx, actor); err != nil {
		return nil, err
	}
	return c.redress(ctx)
}

// Save records an outage or, if it has an ID, corrects, closes or withdraws that
// one. It gives what was credited, less any earlier credits that were taken back.
func (s *Service) Save(ctx context.Context, actor models.Actor, o *models.Outage) (credited models.Credits, err error) {
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		credited, err = Record(ctx, tx, actor, o)
		return err
	})
	return credited, err
}

// Record is Save, within a transaction.
func Record(ctx context.Context, tx *calendar.Tx, actor models.Actor, o *models.Outage) (credited models.Credits, err error) {
	c := change{store: tx.Store, inventory: tx.Snapshot().Inventory, now: tx.Now, next: o}
	if err := c.admit(ctx, actor); err != nil {
		return 0, err
	}
	if err := tx.SaveOutage(ctx, o); err != nil {
		return 0, err
	}
	what := fmt.Sprintf("%s outage %s (%s)", c.verb(), o.ID, o.Reason)
	if credited, err = record.JudgeAgain(ctx, tx, actor, c.bookings, what); err != nil {
		return 0, err
	}
	if err := c.tellRunning(ctx, tx, actor); err != nil {
		return 0, err
	}
	logged := models.NewEvent(tx.Now, actor, what).AtSite(tx.Snapshot().Inventory.SiteOf(o.SiteID, o.PoolID))
	logged.Span = o.Span
	return credited, tx.Log(ctx, logged)
}

// change replaces the last version of an outage, if there is one, with the next.
type change struct {
	store     *store.Store
	inventory *models.Inventory
	now       models.Time

	last, next *models.Outage
	// bookings are those under either version.
	bookings []models.ID
}

// tellRunning tells those whose bookings are under way. Those that have ended hear of their credit, and those to come are reminded.
func (c *change) tellRunning(ctx context.Context, tx *calendar.Tx, actor models.Actor) error {
	running, err := tx.OpenAmong(ctx, c.bookings)
	if err != nil {
		return err
	}
	const credited = ". The time that it loses is credited when it ends"
	what := "What it is using is down: " + c.next.Reason + credited
	switch {
	case c.next.Withdrawn:
		what = "An outage was recorded by mistake, and is withdrawn: " + c.next.Reason
	case !c.next.Lasts():
		what = "An outage of what it is using is over: " + c.next.Reason + credited
	}
	if err := tx.LogForEach(ctx, running, models.NewEvent(tx.Now, actor, what).Telling(models.NoticeOutage)); err != nil {
		return err
	}
	return tx.WakeDuty(ctx, models.DutyReminders, tx.Now)
}

func (c *change) verb() string {
	switch {
	case c.last == nil:
		return "Recorded"
	case c.next.Withdrawn:
		return "Withdrew"
	case c.last.Lasts() && !c.next.Lasts():
		return "Closed"
	}
	return "Corrected"
}

func (c *change) redress(ctx context.Context) ([]display.OutageCredit, error) {
	var all []display.OutageCredit
	for batch := range slices.Chunk(c.bookings, models.MaxPage) {
		bookings, err := c.store.Bookings(ctx, models.BookingFilter{IDs: batch})
		if err != nil {
			return nil, err
		}
		for _, b := range bookings {
			evidence, err := record.LoadEvidence(ctx, c.store, c.inventory, &b, c.now)
			if err != nil {
				return nil, err
			}
			all = append(all, display.OutageCredit{Booking: b, Before: evidence.Verdict(), After: evidence.With(*c.next).Verdict()})
		}
	}
	slices.SortStableFunc(all, func(a, b display.OutageCredit) int { return int(a.Start - b.Start) })
	return all, nil
}
