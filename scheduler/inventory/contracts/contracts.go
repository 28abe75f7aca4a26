// Package contracts lets communities and operators agree contracts, and amend,
// suspend, end and renew them. Terms from pages and from the federation file
// are checked and stored here alike. It never cancels or moves a booking, and enforces nothing on one.
package contracts

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// Service reads and changes contracts.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
}

// New gives the service.
func New(st *store.Store, cal *calendar.Calendar) *Service { return &Service{st, cal} }

// Get reads a contract. Another community's is not found.
func (s *Service) Get(ctx context.Context, actor models.Actor, name string) (*models.Contract, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	if !models.IsText(name) {
		return nil, models.ErrNotFound
	}
	contract, err := s.store.ContractNamed(ctx, name)
	if err == nil && !actor.Sees(contract.CommunityID) {
		return nil, models.ErrNotFound
	}
	return contract, err
}

// List gives the contracts that the actor can book with, by name.
func (s *Service) List(ctx context.Context, actor models.Actor) ([]models.Contract, error) {
	if !actor.Known() {
		return nil, models.ErrUnauthenticated
	}
	return s.store.ContractsOf(ctx, actor.Communities()...)
}

// change is one side's action on a contract, under the calendar lock.
type change struct {
	tx    *calendar.Tx
	actor models.Actor
	side  models.Side
	*display.ContractDetail
}

// write runs an action on the contract, or the request, of that name, for someone on either side of it.
func (s *Service) write(ctx context.Context, actor models.Actor, name string, act func(change) error) error {
	if !actor.Known() {
		return models.ErrUnauthenticated
	}
	return s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		detail, err := readDetail(ctx, tx.Store, actor, name, tx.Now)
		if err != nil {
			return err
		}
		side := actor.SideIn(detail.Community.ID)
		if side == "" {
			return models.ErrForbidden
		}
		return act(change{tx, actor, side, detail})
	})
}

func (c change) event(community models.ID, what string) models.Event {
	event := models.NewEvent(c.tx.Now, c.actor, what)
	event.CommunityID = community
	return event
}

// record saves a contract, with a line in its history.
func (c change) record(ctx context.Context, contract *models.Contract, what string) error {
	if err := c.tx.SaveContract(ctx, contract); err != nil {
		return err
	}
	event := c.event(contract.CommunityID, what)
	event.ContractID = contract.ID
	return c.tx.Log(ctx, event)
}
