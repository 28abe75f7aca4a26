package reservations

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/site"
)

// notePaidJobs keeps the jobs in bookings' reservations from being charged as outside ones. A job that
// reaches the accounting database only after its reservation has been deleted is recorded there with none.
func (p *pass) notePaidJobs(ctx context.Context) error {
	if !p.site.Settings.Slurm.ChargeOutsideJobs {
		return nil
	}
	now := p.Calendar.Now()
	var jobs []string
	first := now
	for name, inside := range p.jobsIn {
		for _, job := range inside {
			if job.Running && site.HasBookedNodes(*p.site, name) {
				jobs, first = append(jobs, job.ID), min(first, job.Start)
			}
		}
	}
	if jobs == nil {
		return nil
	}
	noted, err := p.Store.OwnJobs(ctx, p.site.ID, first.Add(-models.Day))
	jobs = slices.DeleteFunc(jobs, func(job string) bool { return noted[job] != 0 })
	if err != nil || len(jobs) == 0 {
		return err
	}
	return p.Store.Transaction(ctx, func(tx *store.Store) error {
		for _, job := range jobs {
			if err := tx.NoteOwnJob(ctx, p.site.ID, job, now); err != nil {
				return err
			}
		}
		return nil
	})
}
