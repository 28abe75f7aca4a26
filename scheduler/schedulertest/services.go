package schedulertest

import (
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/blocks"
	"github.com/berth-portal/berth/scheduler/features/instruments"
	"github.com/berth-portal/berth/scheduler/features/sessions"
	"github.com/berth-portal/berth/scheduler/features/sharing"
	"github.com/berth-portal/berth/scheduler/features/waitlist"
	"github.com/berth-portal/berth/scheduler/features/windows"
	"github.com/berth-portal/berth/scheduler/features/workflows"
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

// Bookings gives that service.
func (w *World) Bookings() *booking.Service { return booking.New(w.Store, w.Calendar) }

// Workflows gives that service.
func (w *World) Workflows() *workflows.Service {
	return workflows.New(w.Store, w.Calendar, w.Bookings())
}

// Waitlist gives that service.
func (w *World) Waitlist() *waitlist.Service { return waitlist.New(w.Store, w.Calendar) }

// Sharing gives that service.
func (w *World) Sharing() *sharing.Service { return sharing.New(w.Store, w.Calendar, w.Bookings()) }

// Sessions gives that service.
func (w *World) Sessions() *sessions.Service { return sessions.New(w.Store, w.Calendar) }

// Windows gives that service.
func (w *World) Windows() *windows.Service { return windows.New(w.Store, w.Calendar, w.Waitlist()) }

// Blocks gives that service.
func (w *World) Blocks() *blocks.Service { return blocks.New(w.Store, w.Calendar) }

// Instruments gives that service.
func (w *World) Instruments() *instruments.Service { return instruments.New(w.Store, w.Calendar) }
