package app

import (
	"github.com/berth-portal/berth/jobs/drivers/slurm"
	"github.com/berth-portal/berth/scheduler/reservations"
)

// Reservations gives the service that keeps Slurm sites in step with the calendar.
func (a *App) Reservations() *reservations.Service {
	return &reservations.Service{Store: a.Store, Calendar: a.Calendar, Reserver: slurm.Driver{}}
}
