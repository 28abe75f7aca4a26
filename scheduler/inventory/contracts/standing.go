package contracts

import (
	"cmp"
	"context"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// Suspend stops new bookings until an operator resumes the contract. What is booked stays.
func (s *Service) Suspend(ctx context.Context, actor models.Actor, name, note string) error {
	return s.write(ctx, actor, name, func(c change) error { return c.setStanding(ctx, models.Suspended, note) })
}

// Resume lets a suspended contract take bookings again.
func (s *Service) Resume(ctx context.Context, actor models.Actor, name, note string) error {
	return s.write(ctx, actor, name, func(c change) error { return c.setStanding(ctx, models.InForce, note) })
}

// End stops new bookings for good, and is open to either side. What is booked stays.
func (s *Service) End(ctx context.Context, actor models.Actor, name, note string) error {
	return s.write(ctx, actor, name, func(c change) error { return c.setStanding(ctx, models.Ended, note) })
}

// PutStanding is for an operator's edit, and does nothing to a contract that has that standing.
func PutStanding(ctx context.Context, e *edit.Edit, name string, to models.Standing) error {
	detail, err := readDetail(ctx, e.Tx.Store, e.Actor, name, e.Tx.Now)
	if err != nil || detail.Contract.Standing == to {
		return err
	}
	e.Note("Changed contract %s: %s", name, doneTo(to))
	return change{e.Tx, e.Actor, models.OperatorSide, detail}.setStanding(ctx, to, "")
}

func doneTo(standing models.Standing) string { return cmp.Or(string(standing), "resumed") }

func (c change) setStanding(ctx context.Context, to models.Standing, note string) error {
	name, done := c.Name, doneTo(to)
	switch {
	case c.Contract == nil:
		return models.ErrNotFound
	case to != models.Ended && c.side != models.OperatorSide:
		return models.ErrForbidden
	case c.Contract.Standing == models.Ended:
		return models.Conflictf("%s has been ended, which is final", name)
	case c.Contract.Standing == to:
		return models.Conflictf("%s has been %s already", name, done)
	}
	note, err := checkNote(note)
	if err != nil {
		return err
	}
	c.Contract.Standing = to
	if to == models.Ended {
		if err := c.lapseProposals(ctx); err != nil {
			return err
		}
	}
	what := strings.TrimSuffix(name+" was "+done+": "+note, ": ")
	if err := c.record(ctx, c.Contract, what); err != nil {
		return err
	}
	return c.tellOfStanding(ctx, done, what)
}

// tellOfStanding tells all members, since any of them may be about to book, and the operators if it was not their doing.
func (c change) tellOfStanding(ctx context.Context, done, what string) error {
	consequence := "It takes no new bookings. What is booked stays."
	if c.Contract.Standing == models.InForce {
		consequence = "It takes bookings again."
	}
	roles := []models.Scope{{Role: models.RoleAdmin, CommunityID: c.Community.ID}, {Role: models.RoleMember, CommunityID: c.Community.ID}}
	if c.side == models.CommunitySide {
		roles = append(roles, models.Scope{Role: models.RoleOperator})
	}
	return c.tx.NotifyHolders(ctx, models.Notice{
		At: c.tx.Now, Kind: models.NoticeContract, Subject: "Contract " + done + ": " + c.Name, Link: "/contracts/" + c.Name,
		Text: c.actor.Label() + ": " + strings.TrimSuffix(what, ".") + ".\n" + consequence,
	}, roles...)
}

// lapseProposals lets the open proposals of a contract that is being ended lapse. A renewal that
// was agreed stands, and still takes over the default and the budget at its time.
func (c change) lapseProposals(ctx context.Context) error {
	c.Contract.Default = c.Contract.Default && c.Renewal != nil
	overtaken := []string{c.Name}
	if c.ProposedRenewal != nil {
		overtaken = append(overtaken, c.ProposedRenewal.Name)
	}
	for _, name := range overtaken {
		if err := c.tx.AnswerVersion(ctx, name, models.Lapsed, c.event(c.Community.ID, c.Name+" was ended.")); err != nil {
			return err
		}
	}
	if c.Renews == nil || c.Renews.HandedOver != 0 {
		return nil
	}
	c.Renews.RenewalID, c.Renews.Default = 0, c.Renews.Default && c.Renews.Standing != models.Ended
	return c.record(ctx, c.Renews, c.Renews.Name+" is no longer renewed: "+c.Name+" was ended before it took over")
}

// ChooseDefault makes a contract the one that pays for its community's bookings that name none.
func (s *Service) ChooseDefault(ctx context.Context, actor models.Actor, name string) error {
	return s.write(ctx, actor, name, func(c change) error {
		switch {
		case c.Contract == nil:
			return models.ErrNotFound
		case c.Contract.Over(c.tx.Now):
			return models.Conflictf("%s is over, and cannot be the default", name)
		case c.Contract.Default:
			return nil
		}
		if err := c.tx.SetDefaultContract(ctx, c.Community.ID, c.Contract.ID); err != nil {
			return err
		}
		c.Contract.Default = true
		return c.record(ctx, c.Contract, name+" was made the default")
	})
}
