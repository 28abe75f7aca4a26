package demo

import (
	"context"
	"slices"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
)

// negotiate gives the gold contract an end, and leaves a request that an operator has countered, for its admin to answer.
func (s seeder) negotiate(ctx context.Context) error {
	admin, err := s.actor(ctx, "lead")
	if err != nil {
		return err
	}
	operator, err := s.actor(ctx, "operator")
	if err != nil {
		return err
	}
	if err := s.boundGold(ctx, admin, operator); err != nil {
		return err
	}
	templates, err := s.Contracts.Templates(ctx, admin)
	if err != nil {
		return err
	}
	nights := templates[slices.IndexFunc(templates, func(t models.ContractTemplate) bool { return t.Name == "nights-and-weekends" })]
	p := contracts.Proposal{Spec: contracts.SpecOf(nights.From(s.Calendar.Now()))}
	p.Name, p.Budget, p.Guarantees.StartWithin = "aerodynamics-nights", "40000", "10m"
	p.Note = "For the rotor campaign. The runs are long, and can all wait until the evening."
	if err := s.Contracts.Request(ctx, admin, "aerodynamics", p); err != nil {
		return err
	}
	p.Budget, p.Prices.CoreHour, p.Sites = "25000", "0.05", []string{"south", "coast"}
	p.Note = "The forecasts fill north every night. We can offer the other two sites, at a lower price."
	return s.Contracts.Propose(ctx, operator, p.Name, 1, p)
}

// boundGold is an amendment, since a file cannot say "in 75 days".
func (s seeder) boundGold(ctx context.Context, admin, operator models.Actor) error {
	d, err := s.Contracts.Detail(ctx, operator, "aerodynamics-gold")
	if err != nil {
		return err
	}
	p := contracts.Proposal{Spec: contracts.SpecOf(d.LatestTerms())}
	p.End, p.Note = s.day(75).Format(time.DateOnly), "To end with the wind tunnel campaign. It can be renewed for the next."
	if err := s.Contracts.Propose(ctx, operator, d.Name, d.Latest().Number, p); err != nil {
		return err
	}
	_, err = s.Contracts.Accept(ctx, admin, d.Name, d.Latest().Number+1, "")
	return err
}
