package contracts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/calendar"
)

// maxOpen is the most negotiations that one community can have at once.
const maxOpen = 20

// Proposal is terms that one side puts to the other, as they were typed.
type Proposal struct {
	Spec
	// CarryOver is a models.CarryRule, and CarryUpTo its amount. They are read only for a renewal.
	CarryOver, CarryUpTo string
}

// Request asks the operators for a new contract or, from an operator, offers one to the community.
func (s *Service) Request(ctx context.Context, actor models.Actor, communityName string, p Proposal) error {
	if !actor.Known() {
		return models.ErrUnauthenticated
	}
	if !models.IsText(communityName) {
		return models.ErrNotFound
	}
	return s.calendar.Write(ctx, func(tx *calendar.Tx) error {
		community, err := tx.CommunityNamed(ctx, communityName)
		if err != nil {
			return err
		}
		side := actor.SideIn(community.ID)
		if side == "" {
			return models.ErrForbidden
		}
		return change{tx, actor, side, &display.ContractDetail{Community: *community}}.propose(ctx, p)
	})
}

// Renew proposes a new contract, to begin where the one of that name ends.
func (s *Service) Renew(ctx context.Context, actor models.Actor, name string, p Proposal) error {
	return s.write(ctx, actor, name, func(c change) error {
		if c.Contract == nil {
			return models.ErrNotFound
		}
		c.ContractDetail = &display.ContractDetail{Community: c.Community, Renews: c.Contract}
		return c.propose(ctx, p)
	})
}

// Propose puts the next version under a name: an amendment, a counter or a second
// try. After is the number of the last version that its author has seen.
func (s *Service) Propose(ctx context.Context, actor models.Actor, name string, after int, p Proposal) error {
	return s.write(ctx, actor, name, func(c change) error {
		if latest := c.Latest(); latest.Number != after {
			return stale(latest)
		}
		p.Name = name
		return c.propose(ctx, p)
	})
}

func stale(latest models.ContractVersion) error {
	return models.Conflictf("version %d, by %s, is the latest, and is not the one that you saw: read it before you answer", latest.Number, latest.Who)
}

func (c change) propose(ctx context.Context, p Proposal) error {
	if err := c.Community.RefuseIfRetired(); err != nil {
		return err
	}
	v, err := c.check(ctx, p)
	if err != nil {
		return err
	}
	v.CommunityID, v.Outcome = c.Community.ID, models.Proposed
	v.OpenedBy, v.Side, v.Who, v.At = c.side, c.side, c.actor.Label(), c.tx.Now
	if c.renewing() {
		v.RenewsID = c.Renews.ID
	}
	if c.Negotiating() {
		outcome := models.Countered
		v.OpenedBy = c.Latest().OpenedBy
		if c.Latest().Side == c.side {
			outcome = models.Revised
		}
		err = c.tx.AnswerVersion(ctx, v.Name, outcome, c.event(c.Community.ID, ""))
	} else {
		err = c.mayOpen(ctx, v)
	}
	if err != nil {
		return err
	}
	if err := c.tx.AddVersion(ctx, &v); err != nil {
		return err
	}
	return c.announce(ctx, v.Name, fmt.Sprintf("Proposed version %d of contract %s", v.Number, v.Name))
}

// renewing reports whether what is negotiated would become a renewal.
func (c change) renewing() bool { return c.Contract == nil && c.Renews != nil }

// check reads a proposal as the next version, and refuses one that could not take effect or would change nothing.
func (c change) check(ctx context.Context, p Proposal) (models.ContractVersion, error) {
	var invalid models.Invalid
	subject, err := c.subject(p.carryOver(&invalid, c.renewing()))
	if err != nil {
		return models.ContractVersion{}, err
	}
	v, problems := p.CheckProposal(c.tx.Snapshot().Inventory, subject)
	invalid = append(problems, invalid...)
	if c.Contract == nil && v.Terms.Period.End <= c.tx.Now && invalid.For("end") == "" {
		invalid.Add("end", "that is past: choose a later day")
	}
	if c.Name == "" && invalid.For("name") == "" {
		taken, err := c.taken(ctx, v.Name)
		if err != nil {
			return v, err
		}
		if taken {
			invalid.Add("name", "a contract or a request has this name already: choose another")
		}
	}
	if len(invalid) == 0 && (c.Contract != nil || c.Negotiating()) && v.Terms.DifferencesFrom(c.LatestTerms()) == nil {
		invalid.Add("", "these terms are the same as before: change at least one")
	}
	return v, invalid.Err()
}

// subject gives the contract that a version would change. For a new one, it gives a contract with only what is already fixed.
func (c change) subject(carry models.CarryOver) (*models.Contract, error) {
	switch {
	case c.Contract != nil && c.Contract.Standing == models.Ended:
		return nil, models.Conflictf("%s has been ended, and cannot be amended", c.Name)
	case c.Contract != nil:
		return c.Contract, nil
	case c.Renews == nil:
		return &models.Contract{}, nil
	case c.Renews.Standing == models.Ended:
		return nil, models.Conflictf("%s has been ended, and cannot be renewed: ask for a new contract", c.Renews.Name)
	case c.Renews.RenewalID != 0:
		return nil, models.Conflictf("%s has a renewal already", c.Renews.Name)
	case c.Renews.Period.End == models.Forever:
		return nil, models.Conflictf("%s has no end for a renewal to begin at: amend it to have one", c.Renews.Name)
	}
	return &models.Contract{Terms: models.Terms{Period: models.Span{Start: c.Renews.Period.End}, CarryOver: carry}}, nil
}

func (p Proposal) carryOver(invalid *models.Invalid, renewing bool) models.CarryOver {
	if !renewing {
		return models.CarryOver{}
	}
	carry := models.CarryOver{Rule: models.CarryRule(p.CarryOver)}
	switch carry.Rule {
	case models.CarryUpTo:
		var err error
		if carry.Limit, err = models.ParseCredits(p.CarryUpTo); err != nil {
			invalid.Add("carry_up_to", "%s", err)
		}
	case models.CarryNothing, models.CarryAll:
		if strings.TrimSpace(p.CarryUpTo) != "" {
			invalid.Add("carry_up_to", "choose to carry over up to an amount, or leave this empty")
		}
	default:
		invalid.Add("carry_over", "choose from nothing, all, up-to")
		carry.Rule = models.CarryNothing
	}
	return carry
}

// taken reports whether a contract, or another community's request, has the name. A community may reuse that of its own failed request.
func (c change) taken(ctx context.Context, name string) (bool, error) {
	names, err := c.tx.Names(ctx, "contract")
	if err != nil || slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) }) {
		return true, err
	}
	latest, err := ifAny(c.tx.LatestVersion(ctx, name))
	return latest != nil && latest.CommunityID != c.Community.ID, err
}

func (c change) mayOpen(ctx context.Context, v models.ContractVersion) error {
	open, err := c.tx.OpenVersions(ctx, c.Community.ID)
	if err != nil {
		return err
	}
	if len(open) >= maxOpen {
		return models.Conflictf("%s has %d proposals that await an answer: settle or withdraw one first", c.Community.Name, len(open))
	}
	for _, other := range open {
		if c.renewing() && other.RenewsID == v.RenewsID {
			return models.Conflictf("%s is proposed as the renewal already: answer or withdraw that", other.Name)
		}
	}
	return nil
}
