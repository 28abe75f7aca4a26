package demo

import (
	"context"
	"time"

	"github.com/berth-portal/berth/models"
)

const preemptionDay = -3

// preempt has bronze work fill the lab one evening. An urgent booking stops half of it, which runs again afterwards.
func (s seeder) preempt(ctx context.Context, day int) error {
	if day != preemptionDay {
		return nil
	}
	passAt := func(hour time.Duration) error {
		if err := s.runUntil(ctx, s.day(day).Add(hour)); err != nil {
			return err
		}
		_, err := s.Queues.Pass(ctx)
		return err
	}
	if err := passAt(18 * time.Hour); err != nil {
		return err
	}
	if err := s.book(ctx, "member", bestEffort("Grid study, coarse", hosts("lab", 2), 2*models.Hour), false); err != nil {
		return err
	}
	if err := s.book(ctx, "member", bestEffort("Grid study, fine", hosts("lab", 2), 3*models.Hour), false); err != nil {
		return err
	}
	if err := passAt(18 * time.Hour); err != nil {
		return err
	}
	if err := passAt(19 * time.Hour); err != nil {
		return err
	}
	if err := s.book(ctx, "member", models.Request{
		Name: "Check before the review", Contract: "aerodynamics-gold", Urgent: true, Duration: 20 * models.Minute, Parts: []models.Part{hosts("lab", 2)},
	}, false); err != nil {
		return err
	}
	return passAt(19*time.Hour + 30*time.Minute)
}

// fillQueue leaves work waiting at coast, where only one of these fits at a time.
func (s seeder) fillQueue(ctx context.Context) error {
	if err := s.book(ctx, "lead", bestEffort("Gust loads", hosts("coast", 4), 3*models.Hour), false); err != nil {
		return err
	}
	if err := s.book(ctx, "lead", bestEffort("Flutter margins", hosts("coast", 4), 5*models.Hour), false); err != nil {
		return err
	}
	return s.book(ctx, "member", bestEffort("Drag polar", hosts("coast", 4), 6*models.Hour), false)
}

func bestEffort(name string, part models.Part, length models.Seconds) models.Request {
	return models.Request{Name: name, Contract: "aerodynamics-bronze", Queued: true, Duration: length, Parts: []models.Part{part}}
}
