package datasets

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
	"github.com/berth-portal/berth/scheduler/pure/staging"
)

// triesEach is how often a replica is tried before it is given up.
const triesEach = 3

// supply sees to a dataset that bookings are waiting for. A transfer begins only within its hold on a link.
func (s *siteState) supply(dataset *models.Dataset) action {
	c := s.copyOf(dataset)
	switch {
	case dataset.Rules.Forbids(s.site.Name):
		return s.givingUp(dataset, fmt.Sprintf("%s may no longer be read at %s", dataset.Name, s.site.Name))
	case s.tasks[dataset.Name] != nil || c.State == models.DataRemoving:
		return nil
	}
	holds := slices.DeleteFunc(s.transfers(dataset.Name), func(h models.Hold) bool {
		missed := s.now > h.Start.Add(max(5, h.Length()/10))
		return missed || dataset.ReplicaAt(h.Inputs[0].Source) == nil || !s.site.Stages() || s.snapshot.Closed(h)
	})
	if len(holds) == 0 {
		return func(ctx context.Context, tx *calendar.Tx) (*task, error) { return nil, s.replan(ctx, tx, dataset, c) }
	}
	first := slices.MinFunc(holds, func(a, b models.Hold) int { return cmp.Compare(a.Start, b.Start) })
	if !s.due(first.Start) {
		return nil
	}
	if _, counted := s.copies[dataset.Name]; !counted && s.taken(true)+dataset.Size > s.site.Settings.Data.Space {
		return s.evict(dataset.Size)
	}
	afresh := c.Source != "" && c.Source != first.Inputs[0].Source
	c.State, c.Since, c.Source, c.Moved = models.DataMoving, s.now, first.Inputs[0].Source, 0
	c, _ = s.withErasure(c)
	t := &task{kind: fetches, site: s.site, copy: c, dataset: dataset, source: s.snapshot.Inventory.SiteNamed(c.Source), rate: models.Bandwidth(first.Amount), afresh: afresh}
	return func(ctx context.Context, tx *calendar.Tx) (*task, error) { return t, save(ctx, tx, c) }
}

// replan holds a link anew, after a failure, a lost copy or a time that was missed. It prefers the replicas that have failed least.
func (s *siteState) replan(ctx context.Context, tx *calendar.Tx, dataset *models.Dataset, c models.DatasetCopy) error {
	if err := release(ctx, tx, s.transfersOfWaiting(c.CopyOf)); err != nil {
		return err
	}
	community, err := tx.Community(ctx, s.waiting[dataset.Name][0].CommunityID)
	if err != nil {
		return err
	}
	routes := plan.Routes(s.snapshot.Inventory, dataset, s.site, community.Name)
	transfer, found := s.nextTry(tx.Snapshot(), routes, dataset, c)
	why := fmt.Sprintf("%s could not be copied to %s: %s", dataset.Name, s.site.Name, cmp.Or(c.Error, "no link from a replica has time for it"))
	readers := s.readers[dataset.Name]
	return s.eachWaiting(ctx, tx, dataset, func(b *models.Booking) error {
		if !found || transfer.End >= b.End {
			return record.Fail(ctx, tx, b, cmp.Or(c.FaultOf, s.site.ID), why)
		}
		transfer.BookingID, transfer.Part = b.ID, readers[slices.IndexFunc(readers, func(r plan.Reader) bool { return r.BookingID == b.ID })].Part
		return tx.Apply(ctx, models.Edit{Put: []models.Hold{transfer}})
	})
}

// eachWaiting reads each booking anew, since the failure of one cancels those that depend on it.
func (s *siteState) eachWaiting(ctx context.Context, tx *calendar.Tx, dataset *models.Dataset, do func(*models.Booking) error) error {
	for _, earlier := range s.waiting[dataset.Name] {
		b, err := tx.BookingWithHolds(ctx, earlier.ID)
		if err == nil && waits(b) {
			err = do(b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *siteState) nextTry(snapshot *plan.Snapshot, routes []plan.Route, dataset *models.Dataset, c models.DatasetCopy) (models.Hold, bool) {
	first, last := models.Forever, models.Time(0)
	for _, b := range s.waiting[dataset.Name] {
		first, last = min(first, b.Start), max(last, b.End)
	}
	failures := map[string]int{}
	for _, source := range c.Failed {
		failures[source]++
	}
	for tries := range triesEach {
		from := s.now
		if tries > 0 {
			from = from.Add(staging.BackOff(tries, models.Seconds(first-s.now)))
		}
		least := slices.DeleteFunc(slices.Clone(routes), func(r plan.Route) bool { return failures[r.Source] != tries })
		if transfer, found := snapshot.FirstTransfer(least, dataset, s.site, from); found && transfer.End < last {
			return transfer, true
		}
	}
	return models.Hold{}, false
}

// transfersOfWaiting gives the waiting bookings' holds on links for a copy, those that are over included.
func (s *siteState) transfersOfWaiting(of models.CopyOf) (holds []models.Hold) {
	for _, b := range s.waiting[of.Dataset] {
		holds = append(holds, slices.DeleteFunc(b.Transfers(), func(h models.Hold) bool { return h.Inputs[0].CopyOf != of })...)
	}
	return holds
}

// givingUp gives the action that fails the waiting bookings, without blaming the site.
func (s *siteState) givingUp(dataset *models.Dataset, why string) action {
	return func(ctx context.Context, tx *calendar.Tx) (*task, error) {
		return nil, s.eachWaiting(ctx, tx, dataset, func(b *models.Booking) error { return record.Fail(ctx, tx, b, 0, why) })
	}
}
