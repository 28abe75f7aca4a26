package store

import (
	"context"

	"gorm.io/gorm/clause"

	"github.com/berth-portal/berth/models"
)

// SaveProcesses stores what was last seen of some processes.
func (s *Store) SaveProcesses(ctx context.Context, processes []models.Process) error {
	return s.with(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(processes).Error
}

// DeleteProcess forgets the process of a worker that has been dropped.
func (s *Store) DeleteProcess(ctx context.Context, booking models.ID, part, rank int) error {
	return s.with(ctx).Exec("DELETE FROM processes WHERE booking_id = ? AND part = ? AND rank = ?", booking, part, rank).Error
}

// ProcessesOf gives a booking's processes, in order.
func (s *Store) ProcessesOf(ctx context.Context, booking models.ID) ([]models.Process, error) {
	return all[models.Process](s.with(ctx).Where("booking_id = ?", booking).Order("part, rank"))
}

// SaveMachines stores what was last seen of some machines.
func (s *Store) SaveMachines(ctx context.Context, machines []models.Machine) error {
	return s.with(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(machines).Error
}

// MachinesOf gives a booking's machines, in order.
func (s *Store) MachinesOf(ctx context.Context, booking models.ID) ([]models.Machine, error) {
	return all[models.Machine](s.with(ctx).Where("booking_id = ?", booking).Order("part, rank"))
}
