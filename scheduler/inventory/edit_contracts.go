package inventory

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// AddContract gives a community another contract, without asking it.
func (s *Service) AddContract(ctx context.Context, actor models.Actor, community string, spec ContractSpec) (models.InventoryReport, error) {
	return s.saveContract(ctx, actor, community, spec, true)
}

// EditContract changes the terms of the contract that the spec names, without
// asking its community. Its bookings keep their prices.
func (s *Service) EditContract(ctx context.Context, actor models.Actor, community string, spec ContractSpec) (models.InventoryReport, error) {
	return s.saveContract(ctx, actor, community, spec, false)
}

func (s *Service) saveContract(ctx context.Context, actor models.Actor, communityName string, spec ContractSpec, isNew bool) (models.InventoryReport, error) {
	return s.writeAs(ctx, actor, actor.IsOperator(), func(e *edit, c checker) error {
		community, err := e.communityNamed(ctx, communityName)
		if err != nil {
			return err
		}
		stored, owner, err := e.contractNamed(ctx, spec.Name)
		if err != nil {
			return err
		}
		if !isNew && owner != community.Name {
			return models.ErrNotFound
		}
		v := spec.check(c, catalogueOf(e.before), stored)
		if isNew && owner != "" {
			c.in("name").fail("there is a contract %s already: choose another name, or edit that one", v.Name)
		}
		taken, err := storedNames(ctx, e.tx.Store, "contract")
		if err != nil {
			return err
		}
		taken.use(c.in("name"), v.Name)
		if err := c.err(); err != nil {
			return err
		}
		contract, err := e.impose(ctx, community, v)
		if err != nil || !isNew {
			return err
		}
		return e.offerAsDefault(ctx, contract)
	})
}

// offerAsDefault makes a new contract the default, unless its community has another that is not over.
func (e *edit) offerAsDefault(ctx context.Context, contract *models.Contract) error {
	siblings, err := e.tx.ContractsOf(ctx, contract.CommunityID)
	if err != nil || slices.ContainsFunc(siblings, func(c models.Contract) bool { return c.ID != contract.ID && !c.Over(e.tx.Now) }) {
		return err
	}
	return e.putDefault(ctx, contract, true)
}

// Check reads the spec as a proposal for a contract, which may be the zero one, by the rules of the federation file.
func (spec ContractSpec) Check(inv *models.Inventory, contract *models.Contract) (models.ContractVersion, models.Invalid) {
	c := newChecker()
	v := spec.check(c, catalogueOf(inv), contract)
	return v, withoutConsequences(*c.problems)
}

// CheckNote reads what one side of a contract writes to the other.
func CheckNote(text string) (string, error) {
	c := newChecker()
	note := c.in("note").text(text, maxDescriptionLength)
	return note, c.err()
}

// Enact makes an accepted version its contract's terms, and lists what no
// longer fits them. The caller has authorised the actor and checked the version.
func Enact(ctx context.Context, tx *calendar.Tx, actor models.Actor, v models.ContractVersion) (models.InventoryReport, error) {
	e := &edit{tx: tx, actor: actor, before: tx.Snapshot().Inventory}
	community, err := tx.Community(ctx, v.CommunityID)
	if err != nil {
		return e.report, err
	}
	stored, _, err := e.contractNamed(ctx, v.Name)
	if err != nil {
		return e.report, err
	}
	contract, _, err := e.putTerms(ctx, community, v)
	if err == nil && stored.ID == 0 && !contract.IsRenewal() {
		err = e.offerAsDefault(ctx, contract)
	}
	if err != nil {
		return e.report, err
	}
	return e.report, e.log(ctx)
}
