package queues

import (
	"cmp"
	"context"

	"github.com/shopspring/decimal"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/pure/plan"
)

// Submit has a queued booking's step hand it to its Slurm site, or says what holds it back. Those that were
// submitted before may start at any moment, so they count as if they had. It does not check who is asking.
func (s *Service) Submit(ctx context.Context, id models.ID, submitted []*models.Booking) (why string, err error) {
	err = s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		b, err := tx.BookingWithHolds(ctx, id)
		if err != nil || b.State != models.Queued || !b.IsJob() || len(b.Placeholders()) > 0 {
			return err
		}
		j, err := record.JobOf(ctx, tx, asIfRunning(tx.Snapshot(), tx.Now, submitted), b)
		if j == nil {
			return err
		}
		span, priced := j.Span(), models.Size{Cores: b.Cores, GPUs: b.GPUs}
		held := models.Span{Start: tx.Now, End: span.End}
		among := j.Snapshot.Suited(b.Parts[0], j.Site, priced, underMaintenance(j.Snapshot, j.Site.ID, held))
		if _, why, err = j.Offer(span, priced, decimal.Zero); err != nil {
			return err
		}
		if why = cmp.Or(why, j.HeldBack(held, among, submitted)); why != "" {
			return nil
		}
		record.Ask(tx, b, models.Placeholder{SiteID: j.Site.ID, Among: among, Length: held.Length()})
		return cmp.Or(record.Save(ctx, tx, b), tx.ScheduleStep(ctx, models.Step{BookingID: b.ID, Due: tx.Now}))
	})
	return why, err
}

func asIfRunning(snapshot *plan.Snapshot, now models.Time, waiting []*models.Booking) *plan.Snapshot {
	var edits []models.Edit
	for _, b := range waiting {
		running := *b
		running.Span = models.SpanOf(now, b.Length())
		edit := models.Edit{Count: running.Use()}
		for name, amount := range b.Pools {
			if pool := snapshot.Inventory.PoolNamed(name); pool != nil {
				edit.Put = append(edit.Put, models.Hold{ID: -b.ID, BookingID: b.ID, Span: running.Span, SiteID: pool.SiteID, PoolID: pool.ID, Amount: amount})
			}
		}
		edits = append(edits, edit)
	}
	return snapshot.Apply(edits...)
}

func underMaintenance(snapshot *plan.Snapshot, site models.ID, span models.Span) (hosts models.HostSet) {
	for h := range snapshot.HostHolds(site, span) {
		if h.MaintenanceID != 0 {
			hosts = hosts.Union(h.Hosts)
		}
	}
	return hosts
}
