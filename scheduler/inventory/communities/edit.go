package communities

import (
	"context"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// Add adds a community with no members and no contract.
func (s *Service) Add(ctx context.Context, actor models.Actor, spec Spec) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, actor.IsOperator(), func(e *edit.Edit, c check.Checker) error {
		community := spec.Check(c)
		if err := e.CheckNewName(ctx, c, "community", community.Name); err != nil {
			return err
		}
		if err := c.Err(); err != nil {
			return err
		}
		return Put(ctx, e, &community)
	})
}

// Edit changes the community that the spec names.
func (s *Service) Edit(ctx context.Context, actor models.Actor, spec Spec) (models.InventoryReport, error) {
	return edit.WriteAs(ctx, s.calendar, actor, actor.IsOperator(), func(e *edit.Edit, c check.Checker) error {
		if _, err := e.CommunityNamed(ctx, spec.Name); err != nil {
			return err
		}
		community := spec.Check(c)
		if err := c.Err(); err != nil {
			return err
		}
		return Put(ctx, e, &community)
	})
}

// List lists them all with their contracts, for operators.
func (s *Service) List(ctx context.Context, actor models.Actor) ([]display.CommunityContracts, error) {
	if err := actor.Allow(actor.IsOperator()); err != nil {
		return nil, err
	}
	communities, err := s.store.Communities(ctx)
	if err != nil {
		return nil, err
	}
	contracts, err := s.store.AllContracts(ctx)
	contractsOf := map[models.ID][]models.Contract{}
	for _, contract := range contracts {
		contractsOf[contract.CommunityID] = append(contractsOf[contract.CommunityID], contract)
	}
	all := make([]display.CommunityContracts, len(communities))
	for i, community := range communities {
		all[i] = display.CommunityContracts{Community: community, Contracts: contractsOf[community.ID]}
	}
	return all, err
}
