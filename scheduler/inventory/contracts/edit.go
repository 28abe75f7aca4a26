package contracts

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// AddContract gives a community another contract, without asking it.
func (s *Service) AddContract(ctx context.Context, actor models.Actor, community string, spec Spec) (models.InventoryReport, error) {
	return s.saveContract(ctx, actor, community, spec, true)
}

// EditContract changes the terms of the contract that the spec names, without
// asking its community. Its bookings keep their prices.
func (s *Service) EditContract(ctx context.Context, actor models.Actor, community string, spec Spec) (models.InventoryReport, error) {
	return s.saveContract(ctx, actor, community, spec, false)
}

func (s *Service) saveContract(ctx context.Context, actor models.Actor, communityName string, spec Spec, isNew bool) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, actor.IsOperator(), func(e *edit.Edit, c check.Checker) error {
		community, err := e.CommunityNamed(ctx, communityName)
		if err != nil {
			return err
		}
		stored, owner, err := e.ContractNamed(ctx, spec.Name)
		if err != nil {
			return err
		}
		if !isNew && owner != community.Name {
			return models.ErrNotFound
		}
		v := spec.Check(c, catalogueOf(e.Before), stored)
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

// offerAsDefault makes a new contract the default, unless its community has another that is not over.
func offerAsDefault(ctx context.Context, e *edit.Edit, contract *models.Contract) error {
	siblings, err := e.Tx.ContractsOf(ctx, contract.CommunityID)
	if err != nil || slices.ContainsFunc(siblings, func(c models.Contract) bool { return c.ID != contract.ID && !c.Over(e.Tx.Now) }) {
		return err
	}
	return PutDefault(ctx, e, contract, true)
}

// CheckProposal reads the spec as a proposal for a contract, which may be the zero one, by the rules of the federation file.
func (spec Spec) CheckProposal(inv *models.Inventory, contract *models.Contract) (models.ContractVersion, models.Invalid) {
	c := check.New()
	v := spec.Check(c, catalogueOf(inv), contract)
	return v, check.WithoutConsequences(*c.Problems)
}

// CheckNote reads what one side of a contract writes to the other.
func CheckNote(text string) (string, error) {
	c := check.New()
	note := c.In("note").Text(text, check.MaxDescriptionLength)
	return note, c.Err()
}

// Enact makes an accepted version its contract's terms, and lists what no
// longer fits them. The caller has authorised the actor and checked the version.
func Enact(ctx context.Context, tx *calendar.Tx, actor models.Actor, v models.ContractVersion) (models.InventoryReport, error) {
	e := &edit.Edit{Tx: tx, Actor: actor, Before: tx.Snapshot().Inventory}
	community, err := tx.Community(ctx, v.CommunityID)
	if err != nil {
		return e.Report, err
	}
	stored, _, err := e.ContractNamed(ctx, v.Name)
	if err != nil {
		return e.Report, err
	}
	contract, _, err := putTerms(ctx, e, community, v)
	if err == nil && stored.ID == 0 && !contract.IsRenewal() {
		err = offerAsDefault(ctx, e, contract)
	}
	if err != nil {
		return e.Report, err
	}
	return e.Report, e.Log(ctx)
}
