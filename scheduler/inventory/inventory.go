// Package inventory keeps the sites, hosts, pools, communities and contracts as
// operators describe them, in a federation file or on a page. It never cancels
// a booking, and knows nothing of drivers or HTTP.
package inventory

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
)

// Service reads and changes the inventory.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
	disks    disks.Folder
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service {
	return &Service{store: st, calendar: cal}
}

// WithDisks gives a service that can also take images, whose files it keeps in a folder.
func (s *Service) WithDisks(folder disks.Folder) *Service {
	return &Service{store: s.store, calendar: s.calendar, disks: folder}
}

// edit is one change to the inventory, under the calendar lock.
type edit struct {
	tx    *calendar.Tx
	actor models.Actor
	// before is the inventory as the edit found it.
	before *models.Inventory
	report models.InventoryReport
	// altered are the hosts that it has given other hardware.
	altered models.HostSet
	// changedUnseen commits an edit that has nothing to report.
	changedUnseen bool
}

// errUnchanged rolls back an edit that found nothing to do, or was a dry run, so that it leaves no trace.
var errUnchanged = errors.New("nothing changed")

// write commits all that change does, with a line in the log for each thing, or none of it.
func (s *Service) write(ctx context.Context, actor models.Actor, change func(*edit) error) (models.InventoryReport, error) {
	var e *edit
	err := s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		e = &edit{tx: tx, actor: actor, before: tx.Snapshot().Inventory}
		if err := change(e); err != nil {
			return err
		}
		if err := e.followInventory(ctx); err != nil {
			return err
		}
		if len(e.report.Changes) == 0 && !e.changedUnseen {
			return errUnchanged
		}
		return e.log(ctx)
	})
	if err != nil && !errors.Is(err, errUnchanged) {
		return models.InventoryReport{}, err
	}
	return e.report, nil
}

func (e *edit) log(ctx context.Context) error {
	for _, what := range e.report.Changes {
		if err := e.tx.Log(ctx, models.NewEvent(e.tx.Now, e.actor, what)); err != nil {
			return err
		}
	}
	return nil
}

// writeAs is write for a form, whose sender must have a role.
func (s *Service) writeAs(ctx context.Context, actor models.Actor, hasRole bool, change func(*edit, checker) error) (models.InventoryReport, error) {
	if err := actor.Allow(hasRole); err != nil {
		return models.InventoryReport{}, err
	}
	return s.write(ctx, actor, func(e *edit) error { return change(e, newChecker()) })
}

func (e *edit) note(format string, args ...any) {
	e.report.Changes = append(e.report.Changes, fmt.Sprintf(format, args...))
}

// fromNow is all the time that can still be booked.
func (e *edit) fromNow() models.Span { return models.Span{Start: e.tx.Now, End: models.Forever} }

// differences lists how a stored thing is about to change: "size from 10 to 4".
type differences []string

func (d *differences) compare(what string, from, to any) {
	if before, after := shown(from), shown(to); before != after {
		*d = append(*d, fmt.Sprintf("%s from %s to %s", what, before, after))
	}
}

func shown(value any) string {
	if text, isText := value.(string); isText {
		return fmt.Sprintf("%q", text)
	}
	return fmt.Sprint(value)
}

// noteChanges reports the differences, and whether there are any.
func (e *edit) noteChanges(what string, d differences) bool {
	if len(d) > 0 {
		e.note("Changed %s: %s", what, strings.Join(d, ", "))
	}
	return len(d) > 0
}
