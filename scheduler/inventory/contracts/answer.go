package contracts

import (
	"context"
	"fmt"

	"github.com/berth-portal/berth/models"
)

// Accept agrees to the other side's version of that number, which must still be the latest.
// Someone who speaks for both sides may accept their own. It creates or amends the contract, and lists what no longer fits.
func (s *Service) Accept(ctx context.Context, actor models.Actor, name string, number int, note string) (report models.InventoryReport, err error) {
	err = s.write(ctx, actor, name, func(c change) error {
		v, err := c.open(number)
		if err != nil {
			return err
		}
		if v.Side == c.side && !c.BothSides {
			return models.Conflict("this version is your own side's: the other side must accept it")
		}
		if err := c.stillPossible(v); err != nil {
			return err
		}
		if err := c.answer(ctx, models.Accepted, note); err != nil {
			return err
		}
		if report, err = enact(ctx, c.tx, actor, v); err != nil || !c.renewing() {
			return err
		}
		return c.linkRenewal(ctx)
	})
	return report, err
}

// Close breaks a negotiation off at the version of that number. The side that
// began it withdraws, and the other declines. A contract stays as it is.
func (s *Service) Close(ctx context.Context, actor models.Actor, name string, number int, note string) (outcome models.Outcome, err error) {
	err = s.write(ctx, actor, name, func(c change) error {
		v, err := c.open(number)
		if err != nil {
			return err
		}
		outcome = v.Closing(c.side)
		return c.answer(ctx, outcome, note)
	})
	return outcome, err
}

// open gives the version that awaits an answer, if it is the one that the actor saw.
func (c change) open(number int) (models.ContractVersion, error) {
	v := c.Latest()
	switch {
	case v.Number != number:
		return v, stale(v)
	case !c.Negotiating():
		return v, models.Conflictf("version %d awaits no answer: it is marked %s", v.Number, v.Outcome)
	}
	return v, nil
}

// stillPossible checks a version again, since a pool may have gone, or a period moved or passed, while it waited.
func (c change) stillPossible(v models.ContractVersion) error {
	subject, err := c.subject(v.Terms.CarryOver)
	if err != nil {
		return err
	}
	spec := SpecOf(v.Terms)
	spec.Name = v.Name
	checked, invalid := spec.CheckProposal(c.tx.Snapshot().Inventory, subject)
	if len(invalid) == 0 && checked.Terms.Period != v.Terms.Period {
		invalid.Add("end", "the contract has been renewed from its present end")
	}
	if c.Contract == nil && v.Terms.Period.End <= c.tx.Now {
		invalid.Add("end", "it has passed")
	}
	if len(invalid) > 0 {
		return models.Conflictf("version %d can no longer take effect (%s): counter it", v.Number, invalid)
	}
	return nil
}

func (c change) answer(ctx context.Context, outcome models.Outcome, note string) error {
	note, err := checkNote(note)
	if err != nil {
		return err
	}
	if err := c.tx.AnswerVersion(ctx, c.Name, outcome, c.event(c.Community.ID, note)); err != nil {
		return err
	}
	return c.announce(ctx, c.Name, fmt.Sprintf("Version %d of contract %s was %s", c.Latest().Number, c.Name, outcome))
}

// announce logs a move in the negotiation of a contract, and tells the other side.
func (c change) announce(ctx context.Context, name, what string) error {
	others := models.Scope{Role: models.RoleOperator}
	if c.side == models.OperatorSide {
		others = models.Scope{Role: models.RoleAdmin, CommunityID: c.Community.ID}
	}
	if err := c.tx.Log(ctx, c.event(c.Community.ID, what)); err != nil {
		return err
	}
	return c.tx.NotifyHolders(ctx, models.Notice{
		At: c.tx.Now, Kind: models.NoticeContract, Subject: "Contract: " + name, Text: c.actor.Label() + ": " + what + ".", Link: "/contracts/" + name,
	}, others)
}
