// Package booking has the commands that make, change and end bookings, and reads them. Each command checks who is
// asking, has package quote decide on a view, and has package record store that under the lock. None calls a site.
package booking

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Service makes, reads and changes bookings.
type Service struct {
	// Refused, if set, is told of each booking or change that did not fit.
	Refused func(action string)
	// CheckInputs, if set, refuses a request whose inputs are not at its site.
	CheckInputs func(context.Context, models.Actor, models.Request) error

	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{store: st, calendar: cal} }

// CountRefusal tells Refused of an action's error, if that is a refusal.
func (s *Service) CountRefusal(action string, err error) {
	if s.Refused != nil && errors.As(err, new(*models.Refusal)) {
		s.Refused(action)
	}
}
