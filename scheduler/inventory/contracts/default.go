package contracts

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// PutDefault follows a contract to the renewal that has taken over from it. One that has ended cannot be the default.
func PutDefault(ctx context.Context, e *edit.Edit, contract *models.Contract, isDefault bool) (err error) {
	for isDefault && contract.HandedOver != 0 {
		if contract, err = e.Tx.Contract(ctx, contract.RenewalID); err != nil {
			return err
		}
	}
	if contract.Default == isDefault || isDefault && (contract.Standing == models.Ended || contract.Lapsed(e.Tx.Now)) {
		return nil
	}
	if !isDefault {
		e.Note("Changed contract %s: no longer the default", contract.Name)
		return e.Tx.SetDefaultContract(ctx, contract.CommunityID, 0)
	}
	e.Note("Made contract %s the default", contract.Name)
	return e.Tx.SetDefaultContract(ctx, contract.CommunityID, contract.ID)
}

// offerAsDefault makes a new contract the default, unless its community has another that is not over.
func offerAsDefault(ctx context.Context, e *edit.Edit, contract *models.Contract) error {
	siblings, err := e.Tx.ContractsOf(ctx, contract.CommunityID)
	if err != nil || slices.ContainsFunc(siblings, func(c models.Contract) bool { return c.ID != contract.ID && !c.Over(e.Tx.Now) }) {
		return err
	}
	return PutDefault(ctx, e, contract, true)
}
