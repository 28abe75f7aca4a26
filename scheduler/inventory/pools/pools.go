// Package pools keeps the licences, instruments and links, as operators describe them on a page or in a
// federation file. It knows nothing of licence servers' answers, or of HTTP.
package pools

import (
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Service changes pools.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{st, cal} }
