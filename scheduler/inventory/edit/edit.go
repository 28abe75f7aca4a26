// Package edit is what every change to the inventory shares: its transaction, its report and log, and
// the list of bookings that no longer fit. It never cancels a booking, and knows no noun's rules.
package edit

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/check"
)

// Edit is one change to the inventory, under the calendar lock.
type Edit struct {
	Tx    *calendar.Tx
	Actor models.Actor
	// Before is the inventory as the edit found it.
	Before *models.Inventory
	Report models.InventoryReport
	// Altered are the hosts that it has given other hardware.
	Altered models.HostSet
	// Unreported commits an edit that has nothing to report.
	Unreported bool
	// unread has the bookings that ReadExcesses has yet to read, by their place in the report.
	unread map[int][]models.ID
	// sites has the site that each change is about, if one.
	sites map[string]models.ID
	// communities has the same for the changes that a community's admins may read.
	communities map[string]models.ID
}

// ErrUnchanged rolls back an edit that found nothing to do, or was a dry run, so that it leaves no trace.
var ErrUnchanged = errors.New("nothing changed")

// Write commits all that change does, with a line in the log for each thing, or none of it.
func Write(ctx context.Context, cal *calendar.Calendar, actor models.Actor, change func(*Edit) error) (models.InventoryReport, error) {
	var e *Edit
	err := cal.Write(ctx, func(tx *calendar.Tx) error {
		e = &Edit{Tx: tx, Actor: actor, Before: tx.Snapshot().Inventory}
		if err := change(e); err != nil {
			return err
		}
		if err := e.AdjustCalendar(ctx); err != nil {
			return err
		}
		if len(e.Report.Changes) == 0 && !e.Unreported {
			return ErrUnchanged
		}
		return e.Log(ctx)
	})
	if err != nil && !errors.Is(err, ErrUnchanged) {
		return models.InventoryReport{}, err
	}
	if len(e.unread) == 0 {
		return e.Report, nil
	}
	view, err := cal.View(ctx)
	if err == nil {
		err = e.ReadExcesses(ctx, view.Store)
	}
	return e.Report, err
}

// Log writes each change in the report to the portal's log.
func (e *Edit) Log(ctx context.Context) error {
	for _, what := range e.Report.Changes {
		event := models.NewEvent(e.Tx.Now, e.Actor, what).AtSite(e.sites[what])
		event.CommunityID = e.communities[what]
		if err := e.Tx.Log(ctx, event); err != nil {
			return err
		}
	}
	return nil
}

// WriteAs is Write for a form, whose sender must have a role.
func WriteAs(ctx context.Context, cal *calendar.Calendar, actor models.Actor, hasRole bool, change func(*Edit, check.Checker) error) (models.InventoryReport, error) {
	if err := actor.Allow(hasRole); err != nil {
		return models.InventoryReport{}, err
	}
	return Write(ctx, cal, actor, func(e *Edit) error { return change(e, check.New()) })
}

// Note adds a change to the report.
func (e *Edit) Note(format string, args ...any) {
	e.Report.Changes = append(e.Report.Changes, fmt.Sprintf(format, args...))
}

// NoteFor adds a change that a community's admins may read in the log.
func (e *Edit) NoteFor(community models.ID, what string) {
	if e.communities == nil {
		e.communities = map[string]models.ID{}
	}
	e.Report.Changes, e.communities[what] = append(e.Report.Changes, what), community
}

// About marks the changes that are noted until done is called as a site's, for its operators to read. A new site has its ID by then.
func (e *Edit) About(site *models.ID) (done func()) {
	first := len(e.Report.Changes)
	return func() {
		if e.sites == nil {
			e.sites = map[string]models.ID{}
		}
		for _, what := range e.Report.Changes[first:] {
			e.sites[what] = *site
		}
	}
}

// FromNow is all the time that can still be booked.
func (e *Edit) FromNow() models.Span { return models.Span{Start: e.Tx.Now, End: models.Forever} }
