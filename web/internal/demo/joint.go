package demo

import (
	"context"
	"time"

	"github.com/berth-portal/berth/models"
)

// queueJointly has three kinds of work arrive together, yesterday morning, at the queue that north and south share. They need more than north's fast hosts.
func (s seeder) queueJointly(ctx context.Context, day int) error {
	if day != -1 {
		return nil
	}
	if err := s.runUntil(ctx, s.day(day).Add(6*time.Hour+30*time.Minute)); err != nil {
		return err
	}
	for _, work := range []struct {
		name      string
		hosts     int
		computing float64
		bandwidth models.Bandwidth
	}{
		{"Sort probe data", 4, 0.1, 100},
		{"Large-eddy run", 12, 0.95, 2000},
		{"Blade shapes", 16, 0.7, 200},
	} {
		err := s.book(ctx, "member", models.Request{
			Name: work.name, Contract: "aerodynamics-bronze", Queued: true, Duration: 2 * models.Hour,
			Parts:   []models.Part{{Hosts: work.hosts, Size: models.Size{Cores: 16}, Splittable: true}},
			Profile: models.Profile{Computing: &work.computing, Bandwidth: work.bandwidth},
		}, false)
		if err != nil {
			return err
		}
	}
	_, err := s.Queues.Pass(ctx)
	return err
}
