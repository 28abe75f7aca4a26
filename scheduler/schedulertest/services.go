package schedulertest

import (
	"github.com/berth-portal/berth/scheduler/inventory/communities"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
)

// Federation gives the service that applies files.
func (w *World) Federation() *federation.Service { return federation.New(w.Store, w.Calendar, w.Disks) }

// Sites gives that service.
func (w *World) Sites() *sites.Service { return sites.New(w.Store, w.Calendar) }

// Pools gives that service.
func (w *World) Pools() *pools.Service { return pools.New(w.Store, w.Calendar) }

// Communities gives that service.
func (w *World) Communities() *communities.Service { return communities.New(w.Store, w.Calendar) }

// Contracts gives that service.
func (w *World) Contracts() *contracts.Service { return contracts.New(w.Store, w.Calendar) }

// Images gives that service.
func (w *World) Images() *images.Service { return images.New(w.Store, w.Calendar, w.Clock, w.Disks) }

// Datasets gives that service, which can move nothing.
func (w *World) Datasets() *datasets.Service { return datasets.New(w.Store, w.Calendar, w.Clock, nil) }
