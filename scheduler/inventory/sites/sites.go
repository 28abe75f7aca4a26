// Package sites keeps the sites, their hosts and their members' logins, as operators describe them on a
// page or in a federation file. It knows nothing of drivers or HTTP.
package sites

import (
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Service reads and changes sites, hosts and logins.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{st, cal} }
