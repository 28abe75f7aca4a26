package comparisons

import (
	"cmp"
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/replay"
)

// maxHistory is how many of a site's latest bookings are replayed.
const maxHistory = 500_000

// history makes a log of the bookings that have run at a site, as if all had been queued.
// One that was not queued arrives at its start. A processor is a core.
func (s *Service) history(ctx context.Context, site models.ID, processors int) (*replay.Log, error) {
	snapshot, err := s.calendar.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	runs, err := s.store.PastRuns(ctx, site, maxHistory)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, models.Conflict("no booking has run to its end at this site yet")
	}
	var builder replay.Builder
	width := 0
	for i, run := range runs {
		width += coresOf(snapshot.Inventory, run)
		if i+1 < len(runs) && runs[i+1].BookingID == run.BookingID {
			continue
		}
		if err := builder.Add(recordOf(run, width)); err != nil {
			return nil, inLog(err)
		}
		width = 0
	}
	cores := 0
	for _, class := range snapshot.Inventory.ClassesAt(site) {
		cores += class.Cores * class.Hosts.Len()
	}
	log, err := builder.Log(cmp.Or(processors, cores))
	return log, inLog(err)
}

func coresOf(inv *models.Inventory, run models.PastRun) (cores int) {
	if run.Instances > 0 {
		return run.Hosts.Len() * run.Instances * run.Cores
	}
	for _, host := range inv.Hosts(run.Hosts) {
		cores += host.Cores
	}
	return cores
}

func recordOf(run models.PastRun, width int) replay.Record {
	submitted := run.Start
	if run.Timing == models.BestEffort {
		submitted = run.BookedAt
	}
	return replay.Record{Waited: models.Seconds(run.Start - submitted), Job: replay.Job{
		Number: int64(run.BookingID), User: int64(run.OwnerID), Submitted: submitted, Width: width,
		Run: run.Length(), Estimate: max(run.Asked, run.Length()),
	}}
}
