// Package licences watches licence servers. It keeps the seats that they could
// not give from being promised for an imminent start, warns the bookings that
// may go short, and remembers what was really in use. It never cancels or moves
// a booking, and knows nothing of how a command is run.
package licences

import (
	"context"

	"github.com/jonboulle/clockwork"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// keepSamples is also the furthest back that a chart can look.
const keepSamples = 35 * models.Day

// RunFunc runs a command until the context ends. Output that comes with an error is whole.
type RunFunc func(ctx context.Context, command []string, limit models.Bytes) ([]byte, error)

// Service polls licence servers, and tells what they said.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
	clock    clockwork.Clock
	run      RunFunc
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar, clock clockwork.Clock, run RunFunc) *Service {
	return &Service{store: st, calendar: cal, clock: clock, run: run}
}

// Tidy deletes old samples.
func (s *Service) Tidy(ctx context.Context) error {
	return s.store.Transaction(ctx, func(tx *store.Store) error { return tx.DeleteLicenceSamples(ctx, s.calendar.Now().Add(-keepSamples)) })
}
