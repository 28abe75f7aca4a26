package app

import (
	"github.com/berth-portal/berth/jobs/movers"
	"github.com/berth-portal/berth/scheduler/datasets"
)

// Datasets gives the service that stages them, with the sites' real commands.
func (a *App) Datasets() *datasets.Service {
	return datasets.New(a.Store, a.Calendar, a.Clock, movers.Shell{})
}
