package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// StartJobReading has a site's outside jobs charged from a time on, unless they are already.
func (s *Store) StartJobReading(ctx context.Context, site models.ID, since models.Time) error {
	return s.write(ctx, "INSERT INTO job_readings VALUES (?, ?, ?) ON CONFLICT DO NOTHING", site, since, since)
}

// StopJobReading ends that.
func (s *Store) StopJobReading(ctx context.Context, site models.ID) error {
	return s.write(ctx, "DELETE FROM job_readings WHERE site_id = ?", site)
}

// JobReading gives models.ErrNotFound for a site that does not charge for outside jobs.
func (s *Store) JobReading(ctx context.Context, site models.ID) (*models.JobReading, error) {
	return one[models.JobReading](s.with(ctx).Where("site_id = ?", site))
}

// AdvanceJobReading notes that all jobs up to a time have been dealt with, and forgets the runs that ended before an earlier one.
func (s *Store) AdvanceJobReading(ctx context.Context, site models.ID, until, forgetBefore models.Time) error {
	if err := s.write(ctx, "UPDATE job_readings SET read_until = ? WHERE site_id = ? AND read_until < ?", until, site, until); err != nil {
		return err
	}
	return s.write(ctx, "DELETE FROM charged_runs WHERE site_id = ? AND ended_at < ?", site, forgetBefore)
}

// ChargedRuns gives those that have been charged at a site, among the runs of some jobs.
func (s *Store) ChargedRuns(ctx context.Context, site models.ID, jobs []string) ([]models.JobRun, error) {
	return all[models.JobRun](s.with(ctx).Raw("SELECT job, submitted FROM charged_runs WHERE site_id = ? AND job IN ?", site, jobs))
}

// AddChargedRun fails for one that has been charged before.
func (s *Store) AddChargedRun(ctx context.Context, site models.ID, run models.JobRun, ended models.Time) error {
	return s.write(ctx, "INSERT INTO charged_runs VALUES (?, ?, ?, ?)", site, run.Job, run.Submitted, ended)
}

// NoteOwnJob stores that a booking pays for a job.
func (s *Store) NoteOwnJob(ctx context.Context, site models.ID, job string, at models.Time) error {
	return s.write(ctx, "INSERT INTO own_jobs VALUES (?, ?, ?) ON CONFLICT (site_id, job) DO UPDATE SET seen_at = excluded.seen_at", site, job, at)
}

// OwnJobs gives when each of those jobs at a site was last seen, if that was at or after a time.
func (s *Store) OwnJobs(ctx context.Context, site models.ID, since models.Time) (map[string]models.Time, error) {
	rows, err := all[struct {
		Job    string
		SeenAt models.Time
	}](s.with(ctx).Raw("SELECT job, seen_at FROM own_jobs WHERE site_id = ? AND seen_at >= ?", site, since))
	seen := make(map[string]models.Time, len(rows))
	for _, row := range rows {
		seen[row.Job] = row.SeenAt
	}
	return seen, err
}

const addToOutsideUse = `ON CONFLICT (day, contract_id, person_id)
	DO UPDATE SET cost = outside_uses.cost + excluded.cost, core_time = outside_uses.core_time + excluded.core_time`

// AddOutsideUse adds to a day's sum.
func (s *Store) AddOutsideUse(ctx context.Context, use models.OutsideUse) error {
	return s.write(ctx, "INSERT INTO outside_uses VALUES (?, ?, ?, ?, ?) "+addToOutsideUse, use.Day, use.ContractID, use.PersonID, use.Cost, int64(use.CoreTime))
}

const selectOutsideUses = "SELECT u.*, c.community_id FROM outside_uses u JOIN contracts c ON c.id = u.contract_id"

// OutsideUsesSince gives the sums of the days that end after a time.
func (s *Store) OutsideUsesSince(ctx context.Context, t models.Time) ([]models.OutsideUse, error) {
	return all[models.OutsideUse](s.with(ctx).Raw(selectOutsideUses+" WHERE day > ? ORDER BY day", t.Add(-models.Day)))
}

// movedOutsideUses gives what takes one person's sums off their quotas, and puts them on another's.
func (s *Store) movedOutsideUses(ctx context.Context, from, into models.ID) (moved []models.OutsideUse, _ error) {
	uses, err := all[models.OutsideUse](s.with(ctx).Raw(selectOutsideUses+" WHERE person_id = ?", from))
	for _, use := range uses {
		taken := use
		taken.Cost, taken.CoreTime, use.PersonID = -use.Cost, -use.CoreTime, into
		moved = append(moved, taken, use)
	}
	return moved, err
}
