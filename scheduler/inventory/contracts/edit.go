package contracts

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// Add gives a community another contract, without asking it.
func (s *Service) Add(ctx context.Context, actor models.Actor, community string, spec Spec) (models.InventoryReport, error) {
	return s.saveContract(ctx, actor, community, spec, true)
}

// Edit changes the terms of the contract that the spec names, without
// asking its community. Its bookings keep their prices.
func (s *Service) Edit(ctx context.Context, actor models.Actor, community string, spec Spec) (models.InventoryReport, error) {
	return s.saveContract(ctx, actor, community, spec, false)
}

func (s *Service) saveContract(ctx context.Context, actor models.Actor, communityName string, spec Spec, isNew bool) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, actor.IsOperator(), func(e *edit.Edit, c check.Checker) error {
		community, err := e.CommunityNamed(ctx, communityName)
		if err != nil {
			return err
		}
		if err := community.RefuseIfRetired(); err != nil {
			return err
		}
		stored, owner, err := e.ContractNamed(ctx, spec.Name)
		if err != nil {
			return err
		}
		if !isNew && owner != community.Name {
			return models.ErrNotFound
		}
		v := spec.Check(c, knownNamesOf(e.Before), stored)
		if isNew && owner != "" {
			c.In("name").Fail("there is a contract %s already: choose another name, or edit that one", v.Name)
		}
		taken, err := edit.StoredNames(ctx, e.Tx.Store, "contract")
		if err != nil {
			return err
		}
		taken.Use(c.In("name"), v.Name)
		if err := c.Err(); err != nil {
			return err
		}
		contract, err := Impose(ctx, e, community, v)
		if err != nil || !isNew {
			return err
		}
		return offerAsDefault(ctx, e, contract)
	})
}
