package reservations

import (
	"cmp"
	"context"
	"maps"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// jobLimits gives the site's JobLimits as the cluster now has them.
func (s *siteState) jobLimits() map[string]models.Seconds {
	limits, longest := map[string]models.Seconds{}, models.Seconds(0)
	for _, partition := range s.cluster.Partitions {
		if partition.MaxTime > 0 {
			limits[partition.Name] = partition.MaxTime
		}
		if s.site.Settings.Slurm.Lends([]string{partition.Name}) && s.reachesHosts(partition) {
			longest = max(longest, cmp.Or(partition.MaxTime, models.MaxDuration))
		}
	}
	if longest > 0 && longest < models.MaxDuration {
		limits[""] = longest
	}
	return limits
}

// learnJobLimits lets work that Slurm would never start be refused when it is booked.
func (p *pass) learnJobLimits(ctx context.Context) error {
	limits := p.jobLimits()
	if p.cluster.Nodes == nil || maps.Equal(limits, p.site.JobLimits) {
		return nil
	}
	return p.Calendar.Write(ctx, func(tx *calendar.Tx) error {
		tx.InventoryChanged()
		return tx.SetJobLimits(ctx, p.site.ID, limits)
	})
}
