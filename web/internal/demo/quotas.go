package demo

import (
	"context"
	"errors"

	"github.com/berth-portal/berth/models"
)

// setQuotas comes after the bookings, and leaves one that waits for the admin's approval.
func (s seeder) setQuotas(ctx context.Context) error {
	operator, noOperator := s.actor(ctx, "operator")
	lead, noLead := s.actor(ctx, "lead")
	member, noMember := s.actor(ctx, "member")
	if err := errors.Join(noOperator, noLead, noMember); err != nil {
		return err
	}
	const community = "aerodynamics"
	quotas := s.Usage
	if err := quotas.SetQuota(ctx, operator, community, models.Quota{Level: models.CommunityQuota, Limits: models.Limits{
		Cores: new(1024), GPUs: new(8), CoreHours: new(80_000),
	}}); err != nil {
		return err
	}
	if err := quotas.SetQuota(ctx, lead, community, models.Quota{Level: models.DefaultQuota, Limits: models.Limits{
		Cores: new(384), Credits: new(8000 * models.Credit), Longest: new(3 * models.Day), ApproveAboveCredits: new(1000 * models.Credit),
	}}); err != nil {
		return err
	}
	if err := quotas.SetQuota(ctx, lead, community, models.Quota{
		Level: models.MemberQuota, PersonID: member.ID, Limits: models.Limits{Cores: new(640)}, Expires: models.TimeOf(s.day(45)),
	}); err != nil {
		return err
	}
	return s.book(ctx, "member", models.Request{
		Name: "Full aircraft, fine mesh", Duration: 60 * models.Hour, Parts: []models.Part{hosts("north", 6)},
		Window: models.Span{Start: models.TimeOf(s.day(8)), End: models.TimeOf(s.day(daysAhead))},
	}, false)
}
