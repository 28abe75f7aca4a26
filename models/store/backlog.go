package store

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
)

// Backlog counts from indexes and running sums, so its cost does not grow with the past.
func (s *Store) Backlog(ctx context.Context, now models.Time) (b models.Backlog, err error) {
	// A duty that has never run is due at zero.
	err = s.with(ctx).Raw(`SELECT COUNT(*), COALESCE(? - MIN(NULLIF(due, 0)), 0),
			(SELECT COUNT(*) FROM steps WHERE failures > 0), (SELECT COUNT(*) FROM mails WHERE sent_at = 0)
		FROM steps WHERE due <= ? AND leased_until <= ?`, now, now, now).Row().Scan(&b.DueSteps, &b.LongestWait, &b.FailingSteps, &b.UnsentMail)
	counts := func(query string, args ...any) map[string]int {
		rows, problem := all[struct {
			Name string
			N    int
		}](s.with(ctx).Raw(query, args...))
		err = errors.Join(err, problem)
		byName := map[string]int{}
		for _, row := range rows {
			byName[row.Name] = row.N
		}
		return byName
	}
	open := []models.State{models.Pending, models.Queued, models.Confirmed, models.Starting, models.Active, models.Ending}
	b.Bookings = counts("SELECT state AS name, COUNT(*) AS n FROM bookings WHERE state IN ? GROUP BY state", open)
	for _, state := range open {
		b.Bookings[string(state)] += 0
	}
	b.Breaches = counts("SELECT name, (SELECT CAST(COALESCE(SUM(breached), 0) AS BIGINT) FROM attainments WHERE contract_id = contracts.id) AS n FROM contracts")
	b.HostsDown = counts("SELECT name, (SELECT COUNT(outage_id) FROM host_states WHERE site_id = sites.id) AS n FROM sites")
	b.Silent = counts("SELECT name, (SELECT COUNT(*) FROM surveys WHERE site_id = sites.id AND silence <> '') AS n FROM sites")
	return b, err
}

// HasWorked reports whether any worker has ever done a duty.
func (s *Store) HasWorked(ctx context.Context) (has bool, err error) {
	err = s.with(ctx).Raw("SELECT due > 0 FROM steps WHERE duty = ?", models.DutyHandOver).Row().Scan(&has)
	return has, err
}
