package store

import (
	"context"
	"encoding/json"

	"github.com/berth-portal/berth/models"
)

func (s *Store) fillInRules(ctx context.Context, sites []models.Site) error {
	var rows []struct {
		SiteID models.ID
		Rules  *models.ClusterRules `gorm:"serializer:json"`
	}
	if err := s.with(ctx).Raw("SELECT site_id, rules FROM cluster_rules").Scan(&rows).Error; err != nil {
		return err
	}
	for _, row := range rows {
		if site := models.Find(sites, func(site *models.Site) bool { return site.ID == row.SiteID }); site.Driver.MakesReservations() {
			site.Rules = row.Rules
		}
	}
	return nil
}

// SaveClusterRules stores a cluster's rules, which are part of the inventory.
func (s *Store) SaveClusterRules(ctx context.Context, site models.ID, rules *models.ClusterRules) error {
	text, err := json.Marshal(rules)
	if err != nil {
		return err
	}
	return s.with(ctx).Exec(`INSERT INTO cluster_rules (site_id, rules, read_at, problem, checked) VALUES (?, ?, 0, '', '')
		ON CONFLICT (site_id) DO UPDATE SET rules = excluded.rules`, site, string(text)).Error
}

// RulesReading gives how the reading of a cluster's rules stands. It is the zero value until they have been stored.
func (s *Store) RulesReading(ctx context.Context, site models.ID) (reading models.RulesReading, err error) {
	err = s.with(ctx).Raw("SELECT read_at, problem, checked FROM cluster_rules WHERE site_id = ?", site).Scan(&reading).Error
	return reading, err
}

// NoteRulesRead stores when all of a cluster's rules were read.
func (s *Store) NoteRulesRead(ctx context.Context, site models.ID, at models.Time) error {
	return s.write(ctx, "UPDATE cluster_rules SET read_at = ?, problem = '' WHERE site_id = ?", at, site)
}

// NoteAccountingProblem stores why its accounting database could not be read.
func (s *Store) NoteAccountingProblem(ctx context.Context, site models.ID, problem string) error {
	return s.write(ctx, "UPDATE cluster_rules SET problem = ? WHERE site_id = ?", problem, site)
}

// NoteRulesChecked stores a digest of what its bookings have been checked against.
func (s *Store) NoteRulesChecked(ctx context.Context, site models.ID, digest string) error {
	return s.write(ctx, "UPDATE cluster_rules SET checked = ? WHERE site_id = ?", digest, site)
}

// ForgetClusterRules is for a site that is no longer a cluster.
func (s *Store) ForgetClusterRules(ctx context.Context, site models.ID) error {
	for _, table := range []string{"cluster_rules", "capped_jobs"} {
		if err := s.with(ctx).Exec("DELETE FROM "+table+" WHERE site_id = ?", site).Error; err != nil {
			return err
		}
	}
	return nil
}

// CappedJobs gives those of a site that a filter takes in, and that may run beyond a time.
func (s *Store) CappedJobs(ctx context.Context, site models.ID, f models.CappedJobFilter, after models.Time) ([]models.CappedJob, error) {
	whose := s.with(ctx).Where("login = ?", f.Login)
	for column, names := range map[string][]string{"account": f.Accounts, "qos": f.QOS, "partition_name": f.Partitions} {
		if names != nil {
			whose = whose.Or(column+" IN ?", names)
		}
	}
	return all[models.CappedJob](s.with(ctx).Where("site_id = ? AND ends_at > ?", site, after).Where(whose).Order("job"))
}

// CappedJobEnds gives the end of each capped job of a site, by its ID there.
func (s *Store) CappedJobEnds(ctx context.Context, site models.ID) (map[string]models.Time, error) {
	rows, err := s.with(ctx).Raw("SELECT job, ends_at FROM capped_jobs WHERE site_id = ?", site).Rows()
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	ends := map[string]models.Time{}
	for rows.Next() {
		var job string
		var end int64
		if err := rows.Scan(&job, &end); err != nil {
			return nil, err
		}
		ends[job] = models.Time(end)
	}
	return ends, rows.Err()
}

// DeleteCappedJobs removes some of a site's, by their IDs there.
func (s *Store) DeleteCappedJobs(ctx context.Context, site models.ID, jobs []string) error {
	for _, job := range jobs {
		if err := s.write(ctx, "DELETE FROM capped_jobs WHERE site_id = ? AND job = ?", site, job); err != nil {
			return err
		}
	}
	return nil
}

// AddCappedJobs stores some of a site's.
func (s *Store) AddCappedJobs(ctx context.Context, site models.ID, jobs []models.CappedJob) error {
	for i := range jobs {
		j := &jobs[i]
		resources, err := json.Marshal(j.Resources)
		if err != nil {
			return err
		}
		nodes, err := json.Marshal(j.Nodes)
		if err != nil {
			return err
		}
		err = s.write(ctx, "INSERT INTO capped_jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
			site, j.Job, j.Login, j.Account, j.QOS, j.Partition, j.End, string(resources), string(nodes))
		if err != nil {
			return err
		}
	}
	return nil
}
